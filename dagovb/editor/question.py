"""The question that a graph asks. A graph that is still being drawn may ask none."""

from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG
from dagovb.reasoning.question import Question
from dagovb.reasoning.target import Effect


def question_in(dag: DAG, effect: Effect) -> tuple[Question | None, str]:
    """The question, or what the graph lacks to ask one."""
    ends = {"treatment": dag.treatment, "outcome": dag.outcome}
    if lacking := [f"one {role}" for role, node in ends.items() if node is None]:
        return None, f"To see the bias, mark {' and '.join(lacking)}."
    try:
        question = Question.of(dag, effect)
        question.controls(None)
    except DagovbError as error:
        return None, str(error)
    return question, ""


def meaning(dag: DAG) -> str:
    """All that an answer can depend on. A move, or a new comment, leaves it as it is."""
    nodes = [(v, sorted((dag.attributes_of(v) | {"pos": ""}).items())) for v in sorted(dag.nodes)]
    edges = [sorted(edge[:3] for edge in kind) for kind in (dag.edges, dag.bidirected)]
    return repr([nodes, edges, *map(sorted, dag.marks.values())])
