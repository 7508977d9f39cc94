"""A limit on a search that is counted in work, so that it stops at one point on every machine."""

import math
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(eq=False)
class Work:
    """How much is `left`. The unit is the work of trying one small model.

    A search goes on while some is left, and a fit that has begun is finished. `report` is told of
    all that is spent.
    """

    left: float = math.inf
    report: Callable[[float], object] | None = None

    def spend(self, amount: float) -> None:
        self.left -= amount
        if self.report:
            self.report(amount)

    @property
    def is_used_up(self) -> bool:
        return self.left <= 0
