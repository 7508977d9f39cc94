"""Practice problems. A story gives the names and the signs, and `predict_bias` the answer."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Any

from dagovb.bias.predict import predict_bias
from dagovb.bias.prediction import Prediction
from dagovb.errors import DagovbError
from dagovb.formats import to_text
from dagovb.graph.dag import DAG
from dagovb.limits import whole_number
from dagovb.result import Result, above
from dagovb.simulation.verification import Verification, as_guess, verify_prediction

# Each story has a treatment; an outcome; a cause of the treatment alone; two confounders; a proxy
# of the first confounder; a mediator; and a collider. The signs are those of the node's edges,
# with the treatment's first.
_STORIES = (
    "schooling, pay +, distance to college -, ability ++, local demand for manual work -+, "
    "childhood test performance +, job rank ++, social status ++",
    "exercise, blood pressure -, distance to a gym -, age -+, family history of hypertension ++, "
    "grey hair +, body weight -+, the cost of health insurance -+",
    "fertiliser use, crop yield +, the price of fertiliser -, soil quality -+, farming skill ++, "
    "the number of earthworms +, leaf growth ++, farm profit -+",
    "police presence, crime -, national funding for police +, gang activity ++, town wealth +-, "
    "graffiti +, the risk of arrest +-, the feeling of safety +-",
    "class size, reading skill -, the birth rate +, school funding -+, teacher quality ++, "
    "spending on sports +, individual attention -+, parent satisfaction -+",
    "advertising, revenue +, the price of airtime -, seasonal demand ++, competition +-, "
    "traffic in the high street +, brand awareness ++, profit -+",
    "screen time, sleep -, internet speed +, stress +-, spare time ++, "
    "nail biting +, alertness at bedtime +-, exam performance -+",
    "coffee drinking, pulse rate +, the price of coffee -, smoking ++, income +-, "
    "coughing +, adrenaline ++, restlessness ++",
)


@dataclass(frozen=True, repr=False)
class Quiz(Result):
    """A problem: which way is the regression with these `controls` biased, under this `dag`?"""

    dag: DAG
    controls: tuple[str, ...]
    level: int
    seed: int

    words = "quizzes:problem"
    facts = ("level", "seed", "controls")

    def answer(self, guess: str) -> Marking:
        """Mark a guess of "upward", "downward", "no bias" or "ambiguous"."""
        return Marking(as_guess(guess, "guess"), predict_bias(self.dag, self.controls))

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"dag": to_text(self.dag)}

    def _repr_html_(self) -> str:
        try:
            picture = above("diagram.drawing:draw")(self.dag, self.controls, highlight=False)
            return f"{self.to_html()}\n{picture.to_html()}"
        except DagovbError:  # without Graphviz, the story says it all
            return self.to_html()


@dataclass(frozen=True, repr=False)
class Marking(Result):
    """Whether a guess is `correct`, with the `prediction` and its `verification` as the reasons."""

    guess: str
    prediction: Prediction

    words = "quizzes:marking"
    facts = ("correct", "guess", "prediction", "verification")

    def __bool__(self) -> bool:
        return self.correct

    @property
    def correct(self) -> bool:
        return self.guess == self.prediction.sign

    @cached_property
    def verification(self) -> Verification:
        return verify_prediction(self.prediction, seed=0, progress=False)


def quiz(*, seed: int = 0, level: int = 1) -> Quiz:
    """A practice problem on the direction of a bias. Each `seed` always gives the same one.

    Level 1 has one omitted variable, level 2 bad controls, and level 3 proxies and colliders.

    >>> problem = dv.quiz(seed=1, level=2)
    >>> problem.answer(dv.predict_bias(problem.dag, problem.controls).sign).correct
    True
    """
    seed, level = whole_number("seed", seed, 0), as_level(level)
    random = Random(3 * seed + level)
    # Choosing the answer first makes each equally likely, so that no guess pays.
    wanted = random.choice(["+", "-", "0"] if level == 1 else ["+", "-", "0", "ambiguous"])
    while True:
        dag, controls = _problem(random, level)
        if predict_bias(dag, controls).sign == wanted:
            return Quiz(dag, controls, level, seed)


def as_level(level: object) -> int:
    if (number := whole_number("level", level, 1)) > 3:
        raise DagovbError(f"There is no level {level}. Use 1, 2 or 3.")
    return number


def story(random: Random) -> tuple[str, dict[str, str]]:
    """A treatment, and the other nodes in their order, each with its signs."""
    x, *rest = random.choice(_STORIES).split(", ")
    return x, dict(part.rsplit(" ", 1) for part in rest)


def _problem(random: Random, level: int) -> tuple[DAG, tuple[str, ...]]:
    x, signs = story(random)
    y, cause, first, second, proxy, mediator, collider = signs
    pairs = {
        y: [(x, y)],
        cause: [(cause, x)],
        first: [(first, x), (first, y)],
        second: [(second, x), (second, y)],
        proxy: [(first, proxy)],
        mediator: [(x, mediator), (mediator, y)],
        collider: [(x, collider), (y, collider)],
    }
    if level == 1:
        nodes = [random.choice([cause, first, second])]
    elif level == 2:
        nodes = [random.choice([first, second]), mediator]
    else:
        nodes = [first, proxy, collider]
    latent = [first] if level == 3 and random.random() < 0.7 else []
    measured = [node for node in nodes if node not in latent]
    controls = random.sample(measured, random.randint(1, 2)) if level > 1 else []
    edges = [
        (*pair, sign) for v in (y, *nodes) for pair, sign in zip(pairs[v], signs[v], strict=True)
    ]
    return DAG(edges, latent=latent, treatment=x, outcome=y), tuple(sorted(controls))
