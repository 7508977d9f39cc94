"""Several estimates side by side: one for each treatment, or for each level of a moderator."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from dagovb.data.estimate_result import Estimate
from dagovb.data.sample.common_sample import Sample
from dagovb.errors import DagovbError
from dagovb.reasoning.joint import Joint
from dagovb.result import Plotted, Tabulated, frame, plain_data


class EffectRow(NamedTuple):
    """`low` and `high` are the ends of the effect's interval, and NaN if it has none."""

    level: Any
    estimate: float
    se: float
    low: float
    high: float
    verdict: str
    n: int


@dataclass(frozen=True, repr=False, eq=False)
class Effects(Joint, Tabulated, Plotted):
    """`result[key]` is the `Estimate` for one treatment, or at one level of the `moderator`.

    `p_value` is that of the test that the estimates at all levels are the same. A moderator that
    `is_continuous` has its mean and one standard deviation either side for levels. If the
    treatment's effect `is_curved`, the test compares the levels at the same value of the treatment.
    """

    parts: Mapping[Any, Estimate]
    moderator: str | None = None
    whole: Sample | None = None
    p_value: float | None = None
    is_continuous: bool = False
    is_curved: bool = False

    words = "several:effects"
    tabulation = "effects"
    picture = "effects:forest"
    facts = ("moderator", "p_value", "parts")

    def __post_init__(self) -> None:
        if any(isinstance(part, Effects) for part in self.parts.values()):
            raise DagovbError("by= takes one treatment. Name the others in held=.")

    @property
    def first(self) -> Estimate:
        return next(iter(self.parts.values()))

    @property
    def sample(self) -> Sample:
        """The rows of all the levels together."""
        return self.whole or self.first.sample

    @property
    def rows(self) -> list[EffectRow]:
        return [_row(level, part) for level, part in self.parts.items()]

    def to_frame(self) -> pd.DataFrame:
        return frame(
            self.rows, ["level" if self.moderator else "treatment", *EffectRow._fields[1:]]
        )

    def to_dict(self) -> dict[str, Any]:
        return {"rows": plain_data(self.rows)} | super().to_dict()


def _row(level: Any, part: Estimate) -> EffectRow:
    estimate, se = (math.nan if value is None else value for value in (part.estimate, part.se))
    low, high = part.interval or (math.nan, math.nan)
    return EffectRow(level, estimate, se, low, high, part.verdict, part.n)
