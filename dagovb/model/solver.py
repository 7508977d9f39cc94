"""Least squares within a box, by the method of Levenberg and Marquardt.

The searches for bounds solve hundreds of small problems, most with no residual at the solution and
more unknowns than equations. scipy's `least_squares` stays strictly inside the box, so it reaches
the corners where these solutions lie only slowly.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

EXACT = 1e-14
"""A sum of squares below this is zero."""
_PLAIN_STEPS, _MOST_STEPS = 8, 150
_MOST_DAMPING = 1e7


class Evaluated(Protocol):
    theta: Floats
    residuals: Floats
    squares: float
    is_unfinished: bool

    def jacobian(self) -> Floats: ...


Solved = TypeVar("Solved", bound=Evaluated)


def minimise(
    evaluate: Callable[[Floats], Solved], start: Floats, low: Floats, high: Floats, stall: float
) -> Solved:
    """A local minimum. It stops once two steps in a row gain less than the share `stall`.

    If its steps run out first, the point `is_unfinished`.
    """
    movable, damping, slow_steps = low < high, 0.1, 0
    curvature, before = None, None
    with np.errstate(all="ignore"):  # a step into overflow is merely refused
        point = evaluate(np.clip(start, low, high))
        for count in range(_MOST_STEPS):
            if not EXACT <= point.squares < np.inf or slow_steps == 2:
                break
            theta, size, slopes = point.theta, point.squares**0.5, point.jacobian()
            if count > _PLAIN_STEPS and before:
                change = point.residuals @ (slopes - before[1]) / size
                curvature = _updated(curvature, theta - before[0], change)
            scale, before = np.maximum(1, abs(theta)), (theta, slopes)
            jacobian = slopes * scale
            second_order = None if curvature is None else size * curvature * np.outer(scale, scale)
            free = movable & np.where(point.residuals @ jacobian > 0, theta > low, theta < high)
            room = (low - theta) / scale, (high - theta) / scale
            while True:
                # Damping in proportion to the residual keeps convergence fast at a singular root.
                step_for = partial(_step, jacobian, free, room, damping * size, second_order)
                step = step_for(point.residuals)
                trial = evaluate(np.clip(theta + step * scale, low, high))
                if count > _PLAIN_STEPS and point.squares <= trial.squares < np.inf:
                    # In a narrow, curved valley a straight step climbs the wall. So aim it again,
                    # allowing for what the residuals did beyond their slopes.
                    bent = step_for(trial.residuals - jacobian @ step)
                    trial = evaluate(np.clip(theta + bent * scale, low, high))
                if trial.squares < point.squares:
                    break
                if (damping := damping * 8) > _MOST_DAMPING or not step.any():
                    return point
            slow_steps = slow_steps + 1 if trial.squares > (1 - stall) * point.squares else 0
            point, damping = trial, max(damping / 4, 1e-6)
        else:
            point.is_unfinished = True
    return point


def _updated(curvature: Floats | None, step: Floats, change: Floats) -> Floats | None:
    """A BFGS estimate of the residuals' second derivatives, for each unit of their size.

    Without it, a search along a curved edge of the possible models can take thousands of steps.
    """
    gain = step @ change
    if not gain > 1e-3 * np.linalg.norm(step) * np.linalg.norm(change):
        return curvature
    if curvature is None:
        return np.outer(change, change / gain)
    known = curvature @ step
    return (
        curvature
        + np.outer(change, change / gain)
        - np.outer(known, known / (step @ known + 1e-300))
    )


def _step(
    jacobian: Floats,
    free: NDArray[Any],
    room: tuple[Floats, Floats],
    ridge: float,
    second_order: Floats | None,
    residuals: Floats,
) -> Floats:
    """A parameter that would leave the box stops at its wall, and the rest are solved again."""
    step, moving = np.zeros(len(free)), np.flatnonzero(free)
    while len(moving):
        columns, step[moving] = jacobian[:, moving], 0
        is_underdetermined = len(moving) > len(residuals) and second_order is None
        square = columns @ columns.T if is_underdetermined else columns.T @ columns
        known = residuals if is_underdetermined else residuals @ columns
        if second_order is not None:
            square = square + second_order[moving][:, moving]
            known = known + second_order[moving] @ step
        square.flat[:: len(square) + 1] += ridge
        try:
            solved = np.linalg.solve(square, known)
        except np.linalg.LinAlgError:
            break
        wanted = -(solved @ columns if is_underdetermined else solved)
        step[moving] = allowed = np.minimum(np.maximum(wanted, room[0][moving]), room[1][moving])
        stopped = allowed != wanted
        if not stopped.any():
            break
        residuals = residuals + columns[:, stopped] @ allowed[stopped]
        moving = moving[~stopped]
    return step
