"""How far a binary hidden confounder can move a ratio, whatever its prevalence.

Within a level of the controls, let its odds ratios be a with the treatment and b with the outcome.
A risk among the treated is then at most

    B(a, b) = ((√(ab) + 1) / (√a + √b))²

times what the untreated would have had in their place (Lee 2011). Lee's b is a risk ratio, which an
odds ratio can only exceed.

B also bounds the factor by which the odds of the outcome move, when the odds of the confounder move
by a (Yanagawa 1984). The population lies between the two arms, so they differ from it by aᵗ and
a¹⁻ᵗ. Since log B is concave in log a, an odds ratio is off by at most B(√a, b)².
"""

import math
from collections.abc import Set
from itertools import product
from typing import NamedTuple

from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG
from dagovb.graph.weight import UNSIGNED, Weight
from dagovb.reasoning.question import Question
from dagovb.reasoning.reach import separated
from dagovb.reasoning.separators import is_valid
from dagovb.render.phrases import listing


class Confounder(NamedTuple):
    """Its log odds ratios `on_treatment` and `on_outcome`."""

    name: str
    on_treatment: Weight
    on_outcome: Weight

    @classmethod
    def of(cls, question: Question, stated: DAG, controls: Set[str]) -> "Confounder | None":
        """None if no unmeasured node has an odds ratio. An error if those can't be used."""
        x, y, graph = question.treatment, question.outcome, question.graph
        sized = sorted({u for u, _, _ in stated.with_odds_ratios} & question.dag.latent)
        if not sized:
            return None
        if not question.has_binary_ends or x in question.vectors:
            raise DagovbError(
                f"The odds ratios of {sized[0]!r} bound a bias only if {x} and {y} each have two "
                "values. State its sizes with std=, or as signs."
            )
        name = next((u for u in sized if is_valid(question, frozenset({u, *controls}))), None)
        if name is None:
            raise DagovbError(
                "Odds ratios bound the bias from one hidden confounder, and measuring "
                f"{listing(sized, last='or')} would still leave a biasing path open. Merge the "
                "hidden causes into one node, or state only their signs."
            )
        if name not in question.dag.binary:
            raise DagovbError(
                f"An odds ratio for one unit of {name!r} sets no limit unless it has two values. "
                "If it has, give it kind=binary."
            )
        rest, given = graph.without_arrows(name, [x, y]), question.conditioned(controls)
        if not (separated(rest, name, x, given) and separated(rest, name, y, given | {x})):
            raise DagovbError(
                f"{name!r} is related to {x} or {y} by more than its two arrows into them, so "
                "their odds ratios are not its whole strength. Draw each whole effect as one arrow."
            )
        arrows = stated.structure.children[name]
        on_x, on_y = (arrows.get(end, UNSIGNED) for end in (x, y))
        return cls(name, *(size if size.odds else size.sign_only for size in (on_x, on_y)))

    def log_factors(self, *, of_odds: bool) -> tuple[float, float]:
        """The logarithms of the least and the greatest factor by which it can bias a ratio."""
        corners = product(*((size.low, size.high) for size in (self.on_treatment, self.on_outcome)))
        factors = [2 * log_factor(a / 2, b) if of_odds else log_factor(a, b) for a, b in corners]
        return min(0, *factors), max(0, *factors)


def log_factor(a: float, b: float) -> float:
    """log B, from the logarithms of the two ratios. It is negative if they go opposite ways.

    >>> round(math.exp(log_factor(math.log(3), math.log(3))), 4)
    1.3333
    """
    small, large = sorted([abs(a) / 2, abs(b) / 2])
    if not 0 < small < math.inf:
        size = small
    else:
        size = 2 * (
            small + math.log1p(math.exp(-small - large)) - math.log1p(math.exp(small - large))
        )
    return size if (a > 0) == (b > 0) else -size
