"""Controls that are made from the treatment, such as `t:age` or `t^2`.

Beside such a term, the treatment's coefficient is its effect where age, or t itself, is 0. Nobody
asks for that. Taking the term's mean derivative times the treatment out of it changes no fitted
value, and makes the coefficient the average effect.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from dagovb.data.sample.column_values import Array
from dagovb.data.sample.lookup import Headers, ParsedTerm
from dagovb.data.sample.variables import Variable, weighted_mean
from dagovb.errors import DagovbError

_ROWS_COMPARED, _FEWEST_COMPARED = 100, 5
_PARALLEL = 1 - 1e-9  # a cosine, which allows for columns that were saved with five digits


def made_from(treatment: str, parsed: Mapping[str, ParsedTerm], controls: list[str]) -> list[str]:
    """The controls that use the treatment's column. A treatment that is a product has none."""
    own = parsed[treatment]
    if own.factors or own.power > 1:
        return []
    return [name for name in controls if own.header in (parsed[name].header, *parsed[name].factors)]


def centred_term(
    term: Variable, treatment: Variable, headers: Headers, rows: Array, weights: Array | None
) -> Variable:
    own = headers.find(treatment.name)
    assert own is not None
    factors = headers.factors(term.name)
    powers = [parsed for parsed in factors.values() if parsed.header == own.header]
    if term.levels is not None or len(powers) != 1 or powers[0]._replace(power=1) != own:
        raise DagovbError(
            f"The control {term.name} is made from the treatment, so holding it fixed leaves the "
            f"coefficient no meaning. Only powers of {treatment.name}, and its products with "
            "numbers or with two labels, can be controls."
        )
    others = [parsed for parsed in factors.values() if parsed.header != own.header]
    rest = headers.multiplied(term.name, others)[rows] if others else 1
    power, x = powers[0].power, treatment.values.astype(float)
    slope = weighted_mean(power * x ** (power - 1) * rest, weights)[0]
    if others:  # made afresh, since treated= may have recoded the treatment
        return Variable(term.name, x**power * rest - slope * x)
    return Variable(term.name, term.values - slope * x, None, term.precise - slope * (x - x[0]))


def ready_made(
    treatment: Variable, controls: Sequence[Variable], weights: Array | None
) -> dict[str, Variable]:
    """The columns of the data that are a multiple of t², or of t times another control, centred."""
    numbers = [control for control in controls if control.levels is None]
    rows = np.flatnonzero(treatment.values[: _ROWS_COMPARED * 50])[:_ROWS_COMPARED]
    if not numbers or len(rows) < _FEWEST_COMPARED:
        return {}
    factors, x = [*numbers, treatment], treatment.values
    columns = np.array([factor.values[rows] for factor in factors], float)
    cosines = abs(_of_length_one(columns[:-1]) @ _of_length_one(columns * x[rows]).T)
    found = {}
    for own, other in np.argwhere(cosines > _PARALLEL).tolist():
        term, factor = numbers[own], factors[other]
        product = np.multiply(x, factor.values, dtype=float)
        if (
            term is not factor
            and _is_multiple(term.values, product)
            and not _is_level(term, factor)
        ):
            multiple = term.values @ product / (product @ product)
            slope = (
                multiple * weighted_mean(factor.values, weights)[0] * (1 + (factor is treatment))
            )
            found[term.name] = Variable(term.name, term.values - slope * x)
    return found


def _is_multiple(a: Array, b: Array) -> bool:
    """Any two columns with huge means are nearly parallel, so the centred ones must be too."""
    pair = np.array([a, b], float)
    units = map(_of_length_one, (pair, pair - pair.mean(axis=1, keepdims=True)))
    return all(abs(first @ second) > _PARALLEL for first, second in units)


def _is_level(term: Variable, factor: Variable) -> bool:
    """Whether the product is the treatment or the factor over again, and so no interaction."""
    return factor.is_constant or np.array_equal(term.values, factor.values)


def _of_length_one(rows: Array) -> Array:
    scaled = rows / abs(rows).max(axis=1, keepdims=True).clip(1e-300)
    return np.asarray(scaled / np.linalg.norm(scaled, axis=1, keepdims=True).clip(1e-300))
