"""The error in a published table's covariances that comes from printing few digits.

A number that is rounded to a step h is off by an amount that is uniform within ±h/2, and so has the
variance h²/12. With two decimals, that is the sampling variance of a correlation in 120,000 rows.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_FEWEST_DECIMALS, _FEWEST_DIGITS = 2, 3  # so that .9 is taken for .90
_MOST_DIGITS = 8


@dataclass(frozen=True, eq=False)
class Rounding:
    """Each covariance in the `table` has an independent error, whose sd is in `of_cells`.

    Each standard deviation has a relative one, in `of_sds`. The variables in question are
    combinations of the table's, with the weights in the rows of `weights`.
    """

    table: Floats
    of_cells: Floats
    of_sds: Floats
    weights: Floats

    @classmethod
    def of(cls, table: Floats) -> "Rounding":
        """As the table's digits show. It was printed as correlations, or else as covariances."""
        sds, identity = np.sqrt(table.diagonal()), np.eye(len(table))
        scale, of_sds = np.outer(sds, sds), np.zeros(len(sds))
        if step := _decimal_step(table / scale):
            steps = step * scale * (1 - identity)
            of_sds = of_sds if np.allclose(sds, 1) else _steps(sds) / sds
        else:
            steps = _steps(table)
        return cls(table, steps / 12**0.5, of_sds / 12**0.5, identity)

    def combined(self, weights: Floats) -> "Rounding":
        """For the combinations of the present variables that the rows of `weights` give."""
        return replace(self, weights=weights @ self.weights)

    def errors(self, left: Floats, right: Floats) -> Floats:
        """The error in the covariance of each combination in `left` with the same row of `right`.

        It has a column for each independent source, so its product with its transpose is the
        covariance of these errors. Covariance is bilinear: with the weights a and b, it is aᵀSb.
        """
        a, b = left @ self.weights, right @ self.weights
        i, j = np.nonzero(np.triu(self.of_cells))
        from_cells = (a[:, i] * b[:, j] + (i != j) * a[:, j] * b[:, i]) * self.of_cells[i, j]
        from_sds = (a * (b @ self.table) + b * (a @ self.table)) * self.of_sds
        return np.hstack([from_cells, from_sds])


def _steps(numbers: Floats) -> Floats:
    """The value of each number's last digit. They share a number of decimals, or one of digits."""
    shown = np.where(numbers == 0, abs(numbers[numbers != 0]).min(), abs(numbers))
    sizes = 10 ** np.floor(np.log10(shown) + 1e-12)
    by_digits = _decimal_step(numbers / sizes, _FEWEST_DIGITS - 1) * sizes
    return np.asarray(np.maximum(_decimal_step(numbers), by_digits))


def _decimal_step(numbers: Floats, fewest: int = _FEWEST_DECIMALS) -> float:
    """That of the last decimal which any of the numbers uses, or 0 if they are not rounded."""
    for decimals in range(fewest, _MOST_DIGITS):
        if np.allclose(numbers, numbers.round(decimals), rtol=1e-12, atol=0):
            return 10.0**-decimals
    return 0.0
