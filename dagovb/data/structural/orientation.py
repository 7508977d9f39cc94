"""Which values of a latent treatment or outcome are the high ones.

Turning a latent node upside down flips all its edges, and the effect, but changes no covariance.
Only a signed arrow to an indicator tells the two apart, and only if that arrow is clearly there.
"""

from dataclasses import replace
from functools import cache

from dagovb.data.structural.model_fit import ModelFit
from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG
from dagovb.reasoning.latent_ends import indicators, latent_ends


def refuse_unoriented(model: DAG) -> None:
    """In the `model`, a node with no usable column is latent, and one with no order is unsigned."""
    signed = _signed_part(model) if latent_ends(model) else model
    for end in latent_ends(model):
        if not (measured := indicators(model, end)):
            raise DagovbError(
                f"{end!r} is latent, and the data have no usable column for any of its indicators. "
                "Name their columns with columns=."
            )
        if not indicators(signed, end):
            raise DagovbError(
                f"Nothing says which values of {end!r} are high, so its effect has no sign. Put a "
                f"sign on the way from it to a numeric indicator, such as {min(measured)!r}, as in "
                "f -> a [+]. In lavaan's syntax, leave out NA*."
            )


def faintly_oriented(fit: ModelFit, alpha: float) -> tuple[str, ...]:
    """The latent ends that could be upside down, as the signed arrows below them could be 0.

    A wrong sign adds to the misses of the interval, so this test is ten times as strict.
    """
    signed = _signed_part(fit.family.dag)
    graph, ends = signed.structure, {signed.treatment, signed.outcome}

    @cache
    def could_turn(node: str) -> bool:
        if node not in signed.latent:
            return False
        firm = {
            ("edge", (node, v)) for v in graph.children[node].keys() - ends if not could_turn(v)
        }
        family = fit.family
        for arrow in (p for p in fit.family.parameters if p.key in firm):
            if not arrow.low <= 0 <= arrow.high:
                return False
            family = family.with_parameter(arrow.fixed_at(0.0))
        nearest = replace(fit.problem, family=family).solve(fit.point.theta)
        return fit.could_explain(nearest, alpha / 10)

    return tuple(filter(could_turn, latent_ends(signed)))


def _signed_part(dag: DAG) -> DAG:
    return dag.replace(edges=[edge for edge in dag.edges if edge.known.symbol in "+-"])
