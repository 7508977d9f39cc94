"""Controls that are made from the treatment, such as `t:age` or `t^2`.

Beside such a term, the treatment's coefficient is its effect where age, or t itself, is 0. Nobody
asks for that. Taking the term's mean derivative times the treatment out of it changes no fitted
value, and makes the coefficient the average effect.
"""

from collections.abc import Mapping

from dagovb.data.sample.column_values import Array
from dagovb.data.sample.lookup import Headers, ParsedTerm
from dagovb.data.sample.variables import Variable, weighted_mean
from dagovb.errors import DagovbError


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
