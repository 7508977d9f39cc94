"""A latent treatment or outcome, which only a model of its indicators can reach."""

from dagovb.graph.dag import DAG


def latent_ends(dag: DAG) -> tuple[str, ...]:
    """Those of the treatment and the outcome that are latent."""
    return tuple(node for node in (*dag.treatments, *dag.outcomes) if node in dag.latent)


def indicators(dag: DAG, end: str) -> set[str]:
    """The measured nodes that an end causes through latent nodes alone, the other end aside."""
    graph, ends = dag.structure, {*dag.treatments, *dag.outcomes}
    factors = graph.descendants([end], avoiding=ends.union(dag.observed) - {end})
    return {child for factor in factors for child in graph.children[factor]} - dag.latent - ends


def as_if_measured(dag: DAG) -> DAG:
    """Without the latent mark on each end that has indicators, unless it is one of several."""
    single = dag.latent & {dag.treatment, dag.outcome}
    indicated = {end for end in single if indicators(dag, end)}
    return dag.replace(latent=dag.latent - indicated) if indicated else dag
