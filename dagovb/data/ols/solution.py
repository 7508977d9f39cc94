"""One regression solved from a design's triangle, with collinear columns found and named."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dagovb.data.ols.design import Design, triangular
from dagovb.data.sample.column_values import Array
from dagovb.data.sample.variables import Variable
from dagovb.errors import DagovbError
from dagovb.render.phrases import count, listing


class CollinearTreatment(DagovbError):
    """The controls determine the treatment exactly."""


@dataclass(frozen=True, eq=False)
class Solution:
    """Everything here is a vector or matrix of loadings on the columns of `design`.

    Applied to the rows, `residual` gives the residuals, and `basis` gives orthonormal columns that
    span the `kept` regressors. The treatment is the last of them.
    """

    design: Design
    kept: list[int]
    residual: Array
    basis: Array
    residual_squares: float
    df_resid: int

    @property
    def classical_se(self) -> float:
        """That of the last regressor."""
        noise = np.sqrt(self.residual_squares / self.df_resid)
        return float(noise * abs(self.basis[-1, self.kept[-1]]))

    @property
    def nested(self) -> int:
        """How many coefficients are effects that are nested in the clusters."""
        design = self.design
        absorbed = design.absorbed_rank(design.nested)
        return absorbed + sum(design.owners[column] in design.nested for column in self.kept)

    def influence(self, columns: Sequence[int]) -> Array:
        """Applied to the rows, how much each row's outcome counts in these coefficients."""
        return np.asarray(self.basis[:, list(columns)].T @ self.basis)

    def leverage(self, rows: slice, block: Array) -> Array:
        """The leverage of each row in one of the design's blocks."""
        return np.asarray(np.square(self.basis @ block).sum(0) + self.design.group_leverage(rows))


def solve(
    design: Design, outcome: Variable, treatment: Variable | None, controls: Sequence[Variable]
) -> Solution:
    """Of two collinear controls, the later is left out. A collinear treatment is an error."""
    variables = [
        variable
        for variable in (*controls, treatment)
        if variable and variable not in design.absorbed
    ]
    columns = [column for variable in variables for column in design.spans[variable]]
    kept = columns if design.well_conditioned else _independent(design, columns)
    lost = treatment is not None and columns[-1] not in kept
    df_resid = design.sample.observations - 1 - len(kept) - design.absorbed_rank(design.absorbed)
    if df_resid - lost < 1:
        raise _too_few_rows(design, [*controls, *([treatment] if treatment else [])])
    if lost:
        raise _collinear(design, kept, columns[-1])
    return solved(design, outcome, kept, df_resid)


def solved(design: Design, outcome: Variable, kept: list[int], df_resid: int) -> Solution:
    """The regression on columns that are known to be independent."""
    target = design.spans[outcome].start
    triangle = triangular(design.triangle[:, [*kept, target]])
    inverse = np.linalg.inv(triangle[:-1, :-1])
    residual, basis = np.zeros(design.width), np.zeros((len(kept), design.width))
    residual[kept] = -inverse @ triangle[:-1, -1]
    residual[target] += 1
    basis[:, kept] = inverse.T
    return Solution(design, kept, residual, basis, float(triangle[-1, -1] ** 2), df_resid)


def _independent(design: Design, columns: list[int]) -> list[int]:
    """Gram–Schmidt in order, passing over each column whose residual is only rounding error."""
    kept: list[int] = []
    axes, loadings = np.zeros((2, len(columns), design.width))
    for column in columns:
        rest, loading = design.triangle[:, column].copy(), np.zeros(design.width)
        loading[column] = 1
        for _ in range(2):  # the second round removes what rounding left of the first
            along = axes[: len(kept)] @ rest
            rest -= along @ axes[: len(kept)]
            loading -= along @ loadings[: len(kept)]
        length = np.linalg.norm(rest)
        if length > np.linalg.norm(loading * design.noise):
            axes[len(kept)], loadings[len(kept)] = rest / length, loading / length
            kept.append(column)
    return kept


def _collinear(design: Design, kept: list[int], treatment: int) -> DagovbError:
    triangle = triangular(design.triangle[:, [*kept, treatment]])
    slopes = np.linalg.solve(triangle[:-1, :-1], triangle[:-1, -1])
    parts = np.abs(slopes) * np.sqrt(design.total_squares[kept])
    noise = design.noise[treatment] + np.abs(slopes) @ design.noise[kept]
    small = 1e-6 * np.sqrt(design.total_squares[treatment]) + noise
    culprits = [design.owners[c].name for c, part in zip(kept, parts, strict=True) if part > small]
    for factor, effects in design.level_effects.items():
        if np.ptp(effects[treatment] - slopes @ effects[kept]) * np.sqrt(design.sample.n) > small:
            culprits.append(factor.name)
    # On an unconnected panel, what is one set's effect alone shows in the other sets too.
    alone = [factor.name for factor in design.effects if factor.is_within(design.owners[treatment])]
    names = list(map(repr, dict.fromkeys(alone[:1] if len(culprits) > 1 and alone else culprits)))
    return CollinearTreatment(
        f"The treatment {design.names[treatment]!r} is exactly collinear with "
        f"{listing(names) or 'the intercept'}, so its coefficient can't be estimated. "
        + (f"Drop {'one of those' if names[1:] else names[0]}." if names else "Centre it.")
    )


def _too_few_rows(design: Design, variables: list[Variable]) -> DagovbError:
    names = [
        repr(variable.name) + (f" ({variable.width:,} dummies)" if variable.width > 1 else "")
        for variable in sorted(variables, key=lambda variable: -variable.width)
    ]
    return DagovbError(
        f"Too few rows: {design.sample.observations:,} can be used, for "
        f"{count(1 + sum(variable.width for variable in variables), 'coefficient')}, those of "
        f"{listing([*names, 'the intercept'])}. Drop some controls, or add rows."
    )
