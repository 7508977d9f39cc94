"""The DAG with every arrow added that the sizes do not need to be missing.

The data speak for the measured part of the graph, and the user for the unmeasured part. So the
measured nodes are all joined, in causal order, and what is drawn at a hidden node is kept. Two
kinds of measured node also keep their missing arrows, since their sizes would mean nothing without:
a latent node's proxy that has a size, and a *leaky instrument*, which has a size on an arrow into
the outcome or a mediator.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, product

from dagovb.data.matching.node_columns import NodeColumns
from dagovb.data.routes.route import Start
from dagovb.data.structural.path_model import as_imposed
from dagovb.data.structural.whole_units import measured_causes, sized_proxies
from dagovb.data.study import Study
from dagovb.graph.dag import DAG
from dagovb.graph.edge import Edge


@dataclass(frozen=True, eq=False)
class Relaxed:
    start: Start

    @cached_property
    def study(self) -> Study:
        """On the same rows. Nodes that are joined to everything have become background."""
        study, sample = self.start.study, self.start.sample
        data = study.data[sample.usable] if sample.dropped else study.data
        columns = {node: study.nodes.terms[node] for node in self._order}
        nodes = NodeColumns(self._dag, data, columns, made_up=bool(study.published))
        background = tuple(self.start.terms(self.background))
        target = self.start.question.target
        if target.named:  # a held node that is gone is background, or has no bearing on the outcome
            target = replace(target, held=target.named.intersection(self._order))
        return replace(
            study,
            nodes=nodes,
            data=data,
            target=target,
            background=background,
            kept_for=frozenset(),
        )

    @cached_property
    def drawn(self) -> DAG:
        dag = as_imposed(self.start.study)
        return dag.replace(latent=set(dag.nodes) - self.start.measured - dag.selected, adjusted=())

    @cached_property
    def proxies(self) -> dict[str, str]:
        """For each latent node, the proxy with the largest size, if that is an earlier node."""
        found = {
            u: [v for v in sized if v in self.start.earlier]
            for u, sized in sized_proxies(self.drawn).items()
        }
        return {latent: sized[0] for latent, sized in found.items() if sized}

    @property
    def kept_proxies(self) -> list[str]:
        return sorted(set(self.proxies.values()))

    @cached_property
    def leaky(self) -> frozenset[str]:
        after = self.start.question.causal | {self.start.question.outcome}
        sized = (edge for edge in self.drawn.edges if edge.known.has_size)
        return self.start.earlier & {edge.source for edge in sized if edge.target in after}

    @cached_property
    def background(self) -> frozenset[str]:
        """The exogenous nodes of which nothing is stated that could bear on the effect."""
        start, drawn = self.start, self.drawn
        sized = (edge for edge in drawn.edges if edge.known.has_size)
        stated = {edge.source for edge in sized if edge.target not in start.exogenous}
        return start.exogenous - stated - measured_causes(drawn, drawn.latent - self.proxies.keys())

    @property
    def has_statements(self) -> bool:
        """Whether any sign, size or reliability is left that could bound the effect."""
        dag = self._dag
        signed = (
            edge
            for edge in dag.edges
            if edge.weight != "?" and not dag.latent.isdisjoint(edge.ends)
        )
        links = (link for link in dag.bidirected if link.weight != "?")
        return bool(dag.sizes or dag.noisy or any(signed) or any(links))

    @cached_property
    def _later(self) -> set[str]:
        """The measured mediators, unless their paths can be summed into one arrow."""
        question, graph = self.start.question, self.drawn.structure
        x, y = question.treatment, question.outcome
        between = graph.ancestors([y]) & graph.descendants([x]) - {x, y}
        unusual = self.drawn.latent | self.start.hidden | self.leaky
        is_touched = any(v in unusual or unusual & graph.parents[v].keys() for v in between)
        is_split = question.target.held or question.target.through
        return between & self.start.measured if is_touched or is_split else set()

    @cached_property
    def _order(self) -> list[str]:
        """The measured nodes that remain: exogenous ones first, and the outcome late."""
        import networkx as nx

        start, (x, y) = self.start, (self.start.question.treatment, self.start.question.outcome)
        ranks = dict.fromkeys(start.earlier, 1) | dict.fromkeys(start.exogenous, 0) | {x: 2, y: 4}
        ranks |= dict.fromkeys(self._later, 3)
        graph: nx.DiGraph[str] = nx.DiGraph([edge.ends for edge in self.drawn.edges])
        graph.add_nodes_from(self.drawn.nodes)
        order = nx.lexicographical_topological_sort(graph, key=lambda v: (ranks.get(v, -1), v))
        return [node for node in order if node in ranks and node not in self.background]

    @cached_property
    def _dag(self) -> DAG:
        start, drawn, graph = self.start, self.drawn, self.drawn.structure
        latent = drawn.latent & graph.ancestors(self._order)
        kept = latent.union(self._order)

        def imposed(edge: Edge) -> Edge:
            is_free = edge.source in start.earlier and not edge.known.has_size
            is_free |= edge.target in start.exogenous or edge.known.is_zero
            return edge._replace(weight="?") if is_free else edge

        arrows = (
            edge for edge in drawn.edges if kept.issuperset(edge.ends) and not edge.known.is_zero
        )
        edges = {edge.ends: imposed(edge) for edge in arrows}
        joined = [node for node in self._order if node not in self.proxies.values()]
        added = [
            (a, b)
            for a, b in combinations(joined, 2)
            if a not in self.leaky or b in start.exogenous
        ]
        set_aside_roots = (v for v in latent & start.study.set_aside if not graph.parents[v])
        causes = (start.exogenous & kept) - self.leaky
        added += product(sorted(causes), sorted({*self.proxies, *set_aside_roots} & latent))
        return DAG(
            [*edges.values(), *(ends for ends in added if ends not in edges)],
            bidirected=[link for link in drawn.bidirected if kept.issuperset(link.ends)],
            nodes={node: drawn.attributes_of(node) for node in sorted(kept)},
            latent=latent,
            treatment=start.question.treatment,
            outcome=start.question.outcome,
        )
