"""How often a verdict is materially wrong in each family of models with binary variables."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator

from benchmarks.tables import Row, section
from dagovb.reasoning.adjustment import default_method
from tests.binary_models import Case, cases

_MODELS = int(os.environ.get("DAGOVB_GRAPHS", 20_000))


def run() -> Iterator[str]:
    tallies: dict[str, dict[tuple, Counter]] = defaultdict(lambda: defaultdict(Counter))
    for seed in range(_MODELS):
        for case in cases(seed):
            for table, family in _families(case):
                tallies[table][family].update(
                    verdicts=1,
                    linear_wrong=case.linear_is_wrong,
                    stated=case.is_stated,
                    wrong=case.is_wrong,
                )
    note = f"{_MODELS:,} random graphs. Errors are per 1,000 verdicts."
    for table, families in tallies.items():
        yield section(table, note, [_row(*family) for family in sorted(families.items())])


def _families(case: Case) -> Iterator[tuple[str, tuple]]:
    bias = case.bias
    dag = bias.question.dag

    def kind(node: str) -> str:
        return "binary" if node in dag.binary else "continuous"

    ends = ("treatment", kind(dag.treatment)), ("outcome", kind(dag.outcome))
    if bias.method == default_method(bias.question) and case.scale == "difference":
        dummies = "yes" if dag.binary.intersection(bias.controls) else "no"
        sample = ("binary controls", dummies), ("selected", "yes" if dag.selected else "no")
        yield "Binary variables, with the default estimator", (*ends, *sample)
    else:
        estimator = ("method", bias.method), ("scale", case.scale)
        yield "Binary variables, with another estimator", (ends[1], *estimator)
    if bias.withheld:
        yield "What is withheld", (("reason", bias.withheld),)


def _row(family: tuple, tally: Counter) -> Row:
    stated = tally["stated"]
    return {
        **dict(family),
        "verdicts": f"{tally['verdicts']:,}",
        "linear rule wrong": f"{1000 * tally['linear_wrong'] / tally['verdicts']:.1f}",
        "withheld": f"{1 - stated / tally['verdicts']:.0%}",
        "stated and wrong": f"{1000 * tally['wrong'] / stated:.1f}" if stated else "",
    }
