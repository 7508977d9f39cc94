"""Putting a predicted bias to the test, by simulation and regression."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from tqdm import tqdm

from dagovb import limits
from dagovb.bias.predict import predict_bias
from dagovb.bias.prediction import Prediction
from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG
from dagovb.graph.node import Names
from dagovb.limits import whole_number
from dagovb.reasoning.joint import for_each_treatment
from dagovb.reasoning.target import Effect
from dagovb.result import Plotted, frame, plain_data
from dagovb.simulation.candidates import SAMPLES_PER_MODEL, models_to_try
from dagovb.simulation.trial import Trial, run_trial

if TYPE_CHECKING:
    import pandas as pd

Status = Literal["confirmed", "contradicted", "inconclusive"]

_EXPECTATIONS = {
    "+": "+",
    "upward": "+",
    "-": "-",
    "−": "-",
    "downward": "-",
    "0": "0",
    "none": "0",
    "no bias": "0",
    "ambiguous": "ambiguous",
}
_ROWS, _ROWS_FOR_ODDS = 1000, 3000  # an odds ratio is noisier
_REPLICATIONS, _DEFAULT_CELLS = 600, 40_000_000
_COLUMNS = ("expected", "true_effect", "mean_estimate", "bias", "low", "high", "margin", "observed")


@dataclass(frozen=True, repr=False, eq=False)
class Verification(Plotted):
    """Whether simulated regressions bear out a prediction, or the user's own guess, `expect`.

    There is one of the `trials` for each numeric model, and `expected` has the sign that each
    should show. `true_effect`, `mean_estimate`, `bias` and `interval` are the first trial's. Where
    the bias can go either way, it `tries_both_ways`: a model biased upward, and one downward.
    The result is true only if it is confirmed.
    """

    prediction: Prediction
    expect: str | None
    trials: tuple[Trial, ...]
    expected: tuple[str, ...]
    n: int
    replications: int
    seed: int
    tries_both_ways: bool = False

    words = "simulations:verification"
    picture = "distribution:plot"
    facts = ("status", "expect", "method", "among_selected", "range", "n", "replications", "seed")

    def __bool__(self) -> bool:
        return self.status == "confirmed"

    @cached_property
    def status(self) -> Status:
        if self.expect != "ambiguous":
            return self._status
        if {trial.observed for trial in self.trials} >= {"+", "-"}:
            return "confirmed"
        # No simulation can rule out the other direction, but a proof that it bears out can.
        is_settled = self.prediction.direction in ("+", "-", "0") and self._status == "confirmed"
        return "contradicted" if is_settled else "inconclusive"

    @property
    def _status(self) -> Status:
        pairs = list(zip(self.trials, self.expected, strict=True))
        if any(self._refutes(trial, sign) for trial, sign in pairs):
            return "contradicted"
        if self.expect == "0" and not (self.prediction.valid or self._truly_unbiased):
            return "inconclusive"  # the bias is real, only too small to see
        agreeing = sum(trial.observed == sign for trial, sign in pairs)
        # A model may be too faint to show a direction, but "no bias" and both witnesses must.
        needed = (len(pairs) + 1) // 2 if set(self.expected) in ({"+"}, {"-"}) else len(pairs)
        return "confirmed" if agreeing >= needed else "inconclusive"

    @property
    def among_selected(self) -> bool:
        """Whether the true effects are those among the selected, which a valid set then gives."""
        return _is_about_selected(self.prediction, self.expect)

    @property
    def method(self) -> str:
        return self.prediction.method

    @property
    def range(self) -> tuple[float, float] | None:
        """The predicted range of the bias, if every model is tested against it."""
        prediction = self.prediction
        if self.expect or prediction.value is not None or not prediction.is_exact:
            return None
        sized = prediction.sized
        return sized.short.ends if sized and sized.short.is_complete else None

    @property
    def tries_witnesses(self) -> bool:
        return any(self.trials[0].model is witness for witness in self.prediction.witnesses)

    @property
    def takes_default_noise(self) -> bool:
        """Whether it tests raw sizes, in models that have 1 for each unstated noise_sd."""
        prediction = self.prediction
        if not (prediction.question.dag.sizes and prediction.unstated_noises):
            return False
        sds = (t.model.noise_sd(node) for t in self.trials for node in prediction.unstated_noises)
        return all(sd in (None, 1) for sd in sds)

    @property
    def true_effect(self) -> float:
        return self.trials[0].true_effect

    @property
    def mean_estimate(self) -> float:
        return self.trials[0].mean_estimate

    @property
    def bias(self) -> float:
        return self.trials[0].bias

    @property
    def interval(self) -> tuple[float, float]:
        return self.trials[0].interval

    @cached_property
    def fit(self) -> Any:
        """statsmodels' regression on one sample from the first model, with HC1 errors."""
        from statsmodels.discrete.discrete_model import Logit
        from statsmodels.regression.linear_model import OLS

        from dagovb.simulation.sampling import simulate

        question, model = self.prediction.question, self.trials[0].model
        data = simulate(model, self.n, seed=self.seed)
        controls = [node for node in self.prediction.controls if node not in model.selected]
        design = data[[question.treatment, *controls]].astype(float)
        constant = "const"
        while constant in design:
            constant += "_"
        design.insert(0, constant, 1.0)
        if question.is_odds:
            return Logit(data[question.outcome], design).fit(cov_type="HC1", disp=False)
        return OLS(data[question.outcome], design).fit(cov_type="HC1", use_t=True)

    @property
    def _truly_unbiased(self) -> bool:
        return self.prediction.direction_with_default_noise == "0"

    def _refutes(self, trial: Trial, sign: str) -> bool:
        exact = self.prediction.value
        if self.expect is None and exact is not None:
            return not trial.interval[0] <= exact <= trial.interval[1]
        if self.range and (trial.interval[1] < self.range[0] or trial.interval[0] > self.range[1]):
            return True
        if trial.observed == "0":
            # A bias within the margin could still be real, unless the graph rules it out too.
            return sign in ("+", "-") and self._truly_unbiased
        return "?" not in (sign, trial.observed) and trial.observed != sign

    def to_frame(self) -> pd.DataFrame:
        return frame(self._rows(), _COLUMNS)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"trials": plain_data(self._rows())}

    def _rows(self) -> list[dict[str, Any]]:
        rows = (
            (sign, t.true_effect, t.mean_estimate, t.bias, *t.interval, t.margin, t.observed)
            for t, sign in zip(self.trials, self.expected, strict=True)
        )
        return [dict(zip(_COLUMNS, row, strict=True)) for row in rows]


@for_each_treatment()
def verify(
    dag: DAG,
    controls: Names | None = None,
    *,
    effect: Effect = "total",
    held: Names | None = None,
    through: Names | None = None,
    method: str | None = None,
    expect: str | None = None,
    n: int | None = None,
    replications: int | None = None,
    seed: int = 0,
    progress: bool = True,
) -> Verification:
    """Simulate from the DAG's equations, regress, and compare the bias with the prediction.

    It runs the estimator that `estimate` would, or the one that `method` names.
    `expect` ("+", "-", "0" or "ambiguous") tests your own guess instead, and a wrong one gets the
    reason. There are `replications` samples in all (600, or fewer in a large graph), of `n` rows
    each (1,000, or more for an odds ratio or with many controls). A run that takes over two seconds
    shows its `progress`.

    >>> dag = dv.parse("u -> {x y} [+]  x -> y [+]", treatment="x", outcome="y")
    >>> dv.verify(dag).status, dv.verify(dag, expect="-").status
    ('confirmed', 'contradicted')
    """
    prediction = predict_bias(
        dag, controls, effect=effect, held=held, through=through, method=method
    )
    return verify_prediction(prediction, expect, n, replications, seed=seed, progress=progress)


def verify_prediction(
    prediction: Prediction,
    expect: str | None = None,
    n: int | None = None,
    replications: int | None = None,
    *,
    seed: int,
    progress: bool = True,
) -> Verification:
    expect = None if expect is None else as_guess(expect, "expect")
    guess = None if expect == "ambiguous" else expect  # the sign to look for in every model
    longest = prediction.subtracted or prediction.estimand
    width = len(longest.nodes)
    regressors = len(longest.given - prediction.question.dag.selected) + 2
    usual = _ROWS_FOR_ODDS if prediction.question.is_odds else _ROWS
    n = whole_number("n", max(usual, 2 * regressors) if n is None else n, regressors + 4)
    if replications is None:
        cells = n * (width + regressors**2 // 100)
        replications = max(SAMPLES_PER_MODEL, min(_REPLICATIONS, _DEFAULT_CELLS // cells))
    replications = whole_number("replications", replications, 2)
    limits.refuse_above(limits.CELLS_IN_MEMORY // 10, replications, "replications")
    limits.refuse_above(limits.CELLS_IN_MEMORY // 4, n * width, "cells in one sample", "Lower n.")
    limits.refuse_above(limits.CELLS_STREAMED, n * width * replications, "cells to simulate")

    seed = whole_number("seed", seed, 0)
    models, predicted = models_to_try(prediction, n, replications, expect)
    both_ways = predicted == ["+", "-"] and not prediction.toward_zero
    expected, trials = tuple(guess or sign for sign in predicted), []
    with tqdm(total=replications, unit="sample", delay=2, leave=False, disable=not progress) as bar:
        for index, (model, sign) in enumerate(zip(models, expected, strict=True)):
            trial = run_trial(
                model,
                prediction,
                among_selected=_is_about_selected(prediction, expect),
                n=n,
                samples=len(range(index, replications, len(models))),
                seed=(seed, index),
                advance=bar.update,
            )
            trials.append(replace(trial, allows_small_bias=sign == "0" and not prediction.is_exact))
    return Verification(
        prediction, expect, tuple(trials), expected, n, replications, seed, both_ways
    )


def as_guess(guess: object, name: str) -> str:
    """The guess as a verdict is written: a sign, or "ambiguous"."""
    if (text := str(guess).strip().lower()) not in _EXPECTATIONS:
        raise DagovbError(
            f'{name}={guess!r} is unknown. Use "+" (upward), "-" (downward), "0" (none) or '
            '"ambiguous".'
        )
    return _EXPECTATIONS[text]


def _is_about_selected(prediction: Prediction, expect: str | None) -> bool:
    return prediction.withheld == "among the selected" and expect is None
