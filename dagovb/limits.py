"""The limits on what users may pass: sizes far above real use, and the ranges of options."""

import math
from numbers import Real
from typing import Any

from dagovb.errors import DagovbError

GRAPH_FILE_BYTES = 20_000_000
NODES = 100_000
EDGES = 500_000
NODES_IN_PAIRS = 1_000
ATTRIBUTES = 5_000_000
NESTING = 100
DATA_FILE_BYTES = 10_000_000_000
CELLS_IN_MEMORY = 250_000_000
CELLS_STREAMED = 20_000_000_000
REGRESSION_COLUMNS = 3_000
WEIGHTING_COLUMNS = 300
STATSMODELS_CELLS = 40_000_000
INSTRUMENTS = 200
FORMULA_LENGTH = 100_000
FORMULA_TERMS = 10_000
BYTES_SENT = 100_000_000
TREATMENT_LEVELS = 100
PROBLEMS = 100
LOCAL_TESTS = 50_000
SIZED_NODES = 60
SIZED_COLUMNS = 50
SIZED_PARAMETERS = 600
DIAGRAM_NODES = 150
DIAGRAM_EDGES = 400
EDITOR_REQUEST_BYTES = 2_000_000
NOTEBOOK_DIAGRAM_SIZE = 150  # nodes, or edges


class TooMany(DagovbError):
    """The input is beyond one of the limits."""


def refuse_above(limit: int, count: int, what: str, cure: str = "") -> None:
    """Raise if there are more than `limit` of `what`."""
    if count > limit:
        raise TooMany(f"Too many {what}: {count:,}, and the limit is {limit:,}. {cure}".strip())


def whole_number(name: str, value: Any, least: int) -> int:
    """Accepts 1e6 as well as 1_000_000."""
    if isinstance(value, bool) or finite_number(name, value) < least or value != int(value):
        raise DagovbError(f"{name}={value!r} must be a whole number, at least {least}.")
    return int(value)


def finite_number(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not -1e300 < float(value) < math.inf:
        raise DagovbError(f"{name}={value!r} must be a finite number.")
    return float(value)
