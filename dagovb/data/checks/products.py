"""Whether the rows bear out a product of average slopes.

The average of a product is the product of the averages only if the slopes do not vary together.
"""

from collections.abc import Callable, Collection, Sequence

import numpy as np

from dagovb.data.checks.flexible_fit import FEWEST_TO_CHECK
from dagovb.data.checks.flexible_terms import interactions
from dagovb.data.checks.levels import FEWEST_ROWS
from dagovb.data.checks.linearity import MATERIAL
from dagovb.data.ols.joint_test import CLEAR_P, joint_test
from dagovb.data.ols.regression import Regression, regress
from dagovb.data.sample.column_values import Array
from dagovb.data.sample.polynomial_estimate import PolynomialEstimate
from dagovb.data.sample.variables import Variable, weighted_mean
from dagovb.errors import DagovbError
from dagovb.reasoning.adjustment import Reason
from dagovb.render.phrases import number


def uneven_slopes(
    point: PolynomialEstimate, fits: Sequence[Regression], earlier: Collection[str]
) -> Reason | None:
    """Why the product can't be trusted, if its factors vary together with the `earlier` terms."""
    sample = point.sample
    if sample.n < FEWEST_TO_CHECK or sample.published or not point.has_error:
        return None
    found = [_slopes_by_row(fit, earlier) for fit in fits]

    def gap(rows: list[Array]) -> float:
        values = np.array(
            [part.estimate + own for part, own in zip(point.parts, rows, strict=True)]
        )
        return float(weighted_mean(point.formula(values), sample.row_weights)[0]) - point.estimate

    def is_material(gap: float) -> bool:
        return abs(gap) > max(MATERIAL * abs(point.estimate + gap), point.se)

    if not is_material(gap([rows for rows, _ in found])):
        return None
    if not is_material(clear := gap([rows * is_clear() for rows, is_clear in found])):
        return None
    return Reason(
        "not linear",
        "The data are not linear: the slopes vary together from one kind of person to another. "
        f"Allowing for that changes the estimate materially, to {number(point.estimate + clear)}.",
    )


def _slopes_by_row(fit: Regression, earlier: Collection[str]) -> tuple[Array, Callable[[], bool]]:
    """Each row's slope less the average, and a test of whether they clearly differ."""
    sample, treatment = fit.sample, fit.regressors[0]
    terms = interactions(sample, treatment, [v for v in fit.controls if v.name in earlier], ())
    added, even = [term.variable for term in terms], (np.zeros(sample.n), bool)
    if not terms or len(terms) * FEWEST_ROWS > sample.n:
        return even
    try:
        uneven = regress(sample, fit.outcome, treatment, [*fit.controls, *added])
    except DagovbError:
        return even
    rows = np.sum([uneven.slopes(t.variable)[0] * t.slope for t in terms], axis=0)
    return rows, lambda: (test := joint_test(uneven, added)) is not None and test.p_value < CLEAR_P


def uneven_mediation(onward: Regression, treatment: Variable) -> Reason | None:
    """Why no product gives the effect, if a mediator's `onward` effect varies with the treatment.

    The slopes are compared one standard deviation either side of the treatment's mean.
    """
    sample, mediator = onward.sample, onward.regressors[0]
    if treatment.width != 1 or sample.n < FEWEST_TO_CHECK or sample.published:
        return None
    values = sample.centred(Variable(treatment.name, treatment.values))
    product = Variable("product", values / values.std() * sample.centred(mediator))
    try:
        fit = regress(sample, onward.outcome, product, onward.regressors)
    except DagovbError:
        return None
    if not fit.p_value < CLEAR_P or abs(fit.estimate) <= MATERIAL * abs(onward.estimate):
        return None
    low, high = (number(fit.slopes(mediator)[0] + way * fit.estimate, 3) for way in (-1, 1))
    return Reason(
        "not linear",
        f"The data are not linear: the slope on {mediator.name} is {low} where {treatment.name} is "
        f"low, and {high} where it is high. So no one product of slopes is the effect.",
    )
