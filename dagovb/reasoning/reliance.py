"""Which of a DAG's implications an estimate rests on, and which it could do without.

Real data reject some implication of nearly every DAG. That matters for an estimate only if the
arrow that is missing could open a biasing path.
"""

from dataclasses import dataclass
from functools import cached_property

from dagovb.graph.dag import DAG
from dagovb.reasoning.independence import Independence, d_separated
from dagovb.reasoning.missing_arrows import MissingArrows
from dagovb.reasoning.question import Question


def with_correlated_roots(dag: DAG) -> DAG:
    """The DAG with one latent cause of all its measured nodes that have no parents."""
    cause = max(dag.nodes, key=len) + "'"
    roots = (node for node in dag.observed if not dag.structure.parents[node])
    edges = [*dag.edges, *((cause, root) for root in roots)]
    return dag.replace(edges=edges).with_node(cause, latent=True)


@dataclass(frozen=True)
class Reliance:
    """What a regression with these `controls` relies on."""

    question: Question
    controls: tuple[str, ...]

    @cached_property
    def relaxed(self) -> Question:
        """The DAG with an arrow from each control to every later node before the treatment.

        An arrow out of an exactly measured control changes no bias, since all that it adds to
        other nodes is a multiple of that control. The controls are put as early as they can be.
        """
        import networkx as nx

        question, dag = self.question, self.question.dag
        later = question.graph.descendants([question.treatment, question.outcome])
        earlier = set(dag.observed) - later - dag.selected
        sources = earlier.intersection(self.controls) - dag.noisy
        drawn: nx.DiGraph[str] = nx.DiGraph([edge.ends for edge in dag.edges])
        drawn.add_nodes_from(dag.nodes)
        ranked = nx.lexicographical_topological_sort(drawn, key=lambda v: (v not in sources, v))
        order = [node for node in ranked if node in earlier]
        added = [(a, b) for i, a in enumerate(order) if a in sources for b in order[i + 1 :]]
        return question.asked_of(dag.replace(edges=[*dag.edges, *added]))

    def rests_on(self, claim: Independence) -> bool:
        """Whether an arrow that would break this claim of `relaxed` could also add a bias.

        The arrows tried are those between its two nodes, and a hidden cause of the two ends.
        """
        a, b = claim.a, claim.b
        drawn, missing = self.question.graph, self._missing
        # Only the drawn arrows rule a direction out, since the added ones may run either way.
        arrows = [(u, v) for u, v in ((a, b), (b, a)) if v not in drawn.ancestors([u])]
        if missing.link_biases(a, b) or any(missing.arrow_biases(*ends) for ends in arrows):
            return True
        return not d_separated(self._confounded, a, b, claim.given)

    @cached_property
    def _missing(self) -> MissingArrows:
        return MissingArrows(self.relaxed, self.controls)

    @cached_property
    def _confounded(self) -> DAG:
        question = self.relaxed
        return question.dag.with_edge(question.treatment, question.outcome, bidirected=True)
