"""Checks on the numbers that steer a simulation."""

import math
from numbers import Real
from typing import Any

import numpy as np

from dagovb.errors import DagovbError


def whole_number(name: str, value: Any, least: int) -> int:
    """Accepts 1e6 as well as 1_000_000."""
    if isinstance(value, bool) or finite_number(name, value) < least or value != int(value):
        raise DagovbError(f"{name}={value!r} must be a whole number, at least {least}.")
    return int(value)


def finite_number(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not -1e300 < float(value) < math.inf:
        raise DagovbError(f"{name}={value!r} must be a finite number.")
    return float(value)


def stream(seed: int, *purpose: int) -> np.random.Generator:
    """An independent stream of random numbers for each purpose that one seed serves."""
    sequence = np.random.SeedSequence(whole_number("seed", seed, 0), spawn_key=purpose)
    return np.random.Generator(np.random.SFC64(sequence))
