"""Effects with some nodes held fixed, against exact arithmetic."""

import random

from dagovb.bias.prediction import Prediction
from dagovb.reasoning.claim import Claim
from dagovb.reasoning.question import Question
from dagovb.reasoning.target import Target
from tests.oracle import Exact, symbol
from tests.random_graphs import candidates, random_controls, random_dag


def effect_with(held, model):
    moved = {model.dag.treatment: 1}
    for node in model.order[model.order.index(model.dag.treatment) + 1 :]:
        pushes = (model.weights.get((u, node), 0) * by for u, by in moved.items())
        moved[node] = 0 if node in held else sum(pushes)
    return moved.get(model.dag.outcome, 0)


def test_the_verdict_holds_whichever_nodes_are_held():
    rng, seen = random.Random(0), set()
    for _ in range(300):
        dag = random_dag(rng, (4, 7), signs=rng.choice(["+", "+-"]))
        held = frozenset(node for node in candidates(dag) if rng.random() < 0.4)
        controls = sorted(held.union(random_controls(rng, dag)))
        question = Question(dag, Target(dag.treatment, dag.outcome, held))
        sign = Prediction.of(Claim.of(question, controls)).sign
        model = Exact(dag, rng)
        bias = model.coefficient(dag.treatment, dag.outcome, controls) - effect_with(held, model)
        assert symbol(bias) == sign or (bias and sign in ("ambiguous", "undecided"))
        seen.add(sign)
    assert seen >= {"+", "-", "0"}
