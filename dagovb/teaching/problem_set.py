"""A sheet of problems with its key, from the built-in stories or from a teacher's DAG."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from random import Random
from typing import Literal

from dagovb import limits
from dagovb.bias.predict import predict_bias
from dagovb.errors import DagovbError
from dagovb.files import FilePath
from dagovb.graph.dag import DAG
from dagovb.limits import whole_number
from dagovb.model.estimand import Estimand
from dagovb.model.linear import LinearModel
from dagovb.reasoning.question import Question
from dagovb.reasoning.sets import adjustment_sets
from dagovb.reasoning.vector_rules import signs_only
from dagovb.render import html, latex, pages
from dagovb.result import Result, above, save_document
from dagovb.simulation.parameters import parameterize
from dagovb.teaching.quiz import Quiz, as_level, quiz, story

_TITLE = "Which way is the regression biased?"
_ONE_CALCULATION_IN = 4
_TRIES = 300
_MOST_CONTROLS = 4


@dataclass(frozen=True)
class Calculation:
    """One of the numbers in short = long + π × γ is `asked` for, and the other three are given."""

    treatment: str
    outcome: str
    omitted: str
    long: float
    pi: float
    gamma: float
    asked: Literal["short", "long"]

    @property
    def short(self) -> float:
        return round(self.long + self.pi * self.gamma, 10)

    @property
    def answer(self) -> float:
        return self.short if self.asked == "short" else self.long


@dataclass(frozen=True, repr=False)
class ProblemSet(Result):
    """The `problems` and then their key. `dag` is the teacher's own graph, if there is one."""

    problems: tuple[Quiz | Calculation, ...]
    dag: DAG | None

    words = "quizzes:problem_set"
    facts = ("problems", "answers")

    @property
    def answers(self) -> tuple[str | float, ...]:
        """For each problem, the sign of the bias or the number."""
        return tuple(
            p.answer if isinstance(p, Calculation) else predict_bias(p.dag, p.controls).sign
            for p in self.problems
        )

    def save(self, path: FilePath) -> None:
        """Write the format that the extension names: .html, .md or .tex."""
        save_document(self, path)

    def to_html(self) -> str:
        return pages.html_page(_TITLE, self._repr_html_())

    def to_latex(self) -> str:
        sheet, key = map(latex.render, above("wording.quizzes:sheet_and_key")(self))
        return pages.latex_page(_TITLE, f"{sheet}\n\\newpage\n{key}")

    def _repr_html_(self) -> str:
        sheet, key = map(html.render, above("wording.quizzes:sheet_and_key")(self))
        return f'{sheet}\n<div style="break-before: page">{key}</div>'


def problem_set(
    dag: DAG | None = None, *, count: int = 10, level: int | None = None, seed: int = 0
) -> ProblemSet:
    """`count` different problems with their key. Every fourth asks for a number, from π and γ.

    They come from the built-in stories, at one `level` or else rising through all three. Or they
    are about your own `dag`, which needs a sign on every edge, each with other controls. A number
    is then asked for only if some node is a direct cause of both ends.

    >>> len(dv.problem_set(count=5).answers)
    5
    >>> dv.problem_set(count=5).save("set.tex")
    """
    count, random = whole_number("count", count, 1), Random(whole_number("seed", seed, 0))
    limits.refuse_above(limits.PROBLEMS, count, "problems")
    if dag is not None and level is not None:
        raise DagovbError("level= is for the built-in stories. Leave it out with your own DAG.")
    own = None if dag is None else _about(dag, random, seed)
    problems: list[Quiz | Calculation] = []
    for place in range(count):
        source = dag or _story_of_one_confounder(random)
        is_due = (place + 1) % _ONE_CALCULATION_IN == 0
        if is_due and (found := _calculation(source, random)):
            problems.append(found)
            continue
        rank = 1 + 3 * place // count if level is None else as_level(level)
        stories = (quiz(seed=random.randrange(10**6), level=rank) for _ in range(_TRIES))
        fresh = (problem for problem in own or stories if not _is_among(problem, problems))
        if (problem := next(fresh, None)) is None:
            raise DagovbError(f"Different problems run out after {place}. Ask for fewer.")
        problems.append(problem)
    return ProblemSet(tuple(problems), dag)


def _is_among(problem: Quiz, others: list[Quiz | Calculation]) -> bool:
    quizzes = (other for other in others if isinstance(other, Quiz))
    return any((other.dag, other.controls) == (problem.dag, problem.controls) for other in quizzes)


def _about(dag: DAG, random: Random, seed: int) -> Iterator[Quiz]:
    """Sets of controls, taken from each answer in turn so that no guess pays."""
    question = Question.of(dag)
    if unsigned := [edge for edge in dag.all_edges if edge.known.symbol == "?"]:
        raise DagovbError(
            f"The edge from {unsigned[0].source} to {unsigned[0].target} has no sign, and a "
            "student needs one on every edge. Add [+] or [-]."
        )
    if dag.noisy or dag.binary:
        raise DagovbError(
            f"Problems are about linear models, and {min(dag.noisy | dag.binary)!r} is binary, "
            "selected or measured with error. Remove that from this graph."
        )
    dag = signs_only(dag.replace(adjusted=()))
    nodes = sorted(set(dag.observed) - {question.treatment, question.outcome})
    sizes = range(min(len(nodes), _MOST_CONTROLS) + 1)
    drawn = (random.sample(nodes, random.choice(sizes)) for _ in range(_TRIES))
    valid = islice(adjustment_sets(dag), _MOST_CONTROLS)
    by_answer: dict[str, list[Quiz]] = {}
    for controls in dict.fromkeys(tuple(sorted(nodes)) for nodes in chain(valid, drawn)):
        if (sign := predict_bias(dag, controls).sign) != "undecided":
            by_answer.setdefault(sign, []).append(Quiz(dag, controls, 0, seed))
    rounds = [[p for p in row if p] for row in zip_longest(*by_answer.values())]
    return chain.from_iterable(random.sample(row, len(row)) for row in rounds)


def _story_of_one_confounder(random: Random) -> DAG:
    x, signs = story(random)
    y, _, *others = signs
    omitted = random.choice(others[:2])
    edges = [(x, y, signs[y]), (omitted, x, signs[omitted][0]), (omitted, y, signs[omitted][1])]
    return DAG(edges, treatment=x, outcome=y)


def _calculation(dag: DAG, random: Random) -> Calculation | None:
    """The numbers are those of one model with the DAG's signs. None if it has no confounder."""
    (x, y), parents = (*dag.treatments, *dag.outcomes), dag.structure.parents
    if not (confounders := sorted(parents[x].keys() & parents[y] & set(dag.nodes))):
        return None
    omitted = random.choice(confounders)
    model = parameterize(signs_only(dag), seed=random.randrange(10**6))

    def coefficient(regressor: str, outcome: str, *controls: str) -> float:
        held = frozenset([outcome])
        wanted = Estimand(model.structure, regressor, outcome, frozenset(controls), held)
        linear = LinearModel.of(model, wanted.nodes)
        value = float(linear.precisely(lambda: linear.coefficient(wanted)))
        return round(value, 1) or float(f"{value:.1g}")

    long, gamma = coefficient(x, y, omitted), coefficient(omitted, y, x)
    pi = coefficient(x, omitted)
    return Calculation(x, y, omitted, long, pi, gamma, random.choice(["short", "long"]))
