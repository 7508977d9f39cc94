"""The exact rule, and witnesses for many controls, against rational arithmetic."""

import random
from collections import Counter
from decimal import Decimal
from fractions import Fraction
from itertools import combinations

import pytest

import dagovb as dv
from dagovb.bias.exact import attainable
from dagovb.bias.terms import Terms
from dagovb.bias.witnesses import WitnessSearch
from dagovb.graph.weight import DOWN, UNKNOWN, UP
from dagovb.model.estimand import Estimand
from dagovb.model.linear import LinearModel
from dagovb.reasoning.question import Question
from tests.bias.test_against_oracle import GRAPHS, sampled_signs
from tests.oracle import Exact, keeps_signs, symbol
from tests.random_graphs import candidates, messy_dag, random_controls, random_dag

SIGNS = {"0": set(), "+": {UP}, "-": {DOWN}, "ambiguous": {UP, DOWN}}


def scattered_dag(rng, size, edges_per_node, signs):
    """A DAG whose treatment is an ancestor of its outcome."""
    names = [f"v{index}" for index in range(size)]
    pairs = list(combinations(names, 2))
    edges = rng.sample(pairs, min(len(pairs), edges_per_node * size))
    dag, outcome = dv.DAG([(*e, rng.choice(signs)) for e in edges], nodes=names), edges[0][1]
    causes = sorted(dag.structure.ancestors([outcome]) - {outcome})
    return dag.replace(treatment=rng.choice(causes), outcome=outcome)


@pytest.mark.parametrize("signs", ["+", "+-", "+++++-?"])
def test_the_exact_rule_alone_gives_every_verdict_and_its_witnesses(signs):
    rng = random.Random(signs)
    for _ in range(GRAPHS // 2):
        dag = random_dag(rng, (4, 8), signs=signs, bidirected=0.07)
        controls, effect = random_controls(rng, dag), rng.choice(["total", "total", "direct"])
        estimand = Estimand.of(Question.of(dag, effect), tuple(controls))
        found = attainable(estimand)
        assert found.keys() == SIGNS[dv.predict_bias(dag, controls, effect=effect).sign]
        search = WitnessSearch(dag, estimand, None)
        for sign, part in found.items():
            assert any(search._confirmed(*search._built_around(part), [sign]) for _ in range(20))


def test_every_term_of_a_coefficient_can_outweigh_the_rest():
    rng = random.Random(0)
    for _ in range(GRAPHS):
        dag = messy_dag(rng, (4, 8), "++++--?")
        given = dag.selected.union(random_controls(rng, dag))
        estimand = Estimand(
            dag.structure, dag.treatment, dag.outcome, given, frozenset([dag.outcome])
        )
        terms = Terms(estimand)
        signs = {sign for sign in (UP, DOWN) if terms.first(sign) or terms.first(UNKNOWN)}
        assert attainable(estimand).keys() == signs


@pytest.mark.parametrize(("density", "signs"), [(2, "+"), (3, "+"), (4, "+"), (2, "++++++--?")])
def test_no_graph_of_up_to_25_nodes_is_undecided_or_wrong(density, signs):
    rng, tally = random.Random(density + len(signs)), Counter()
    for _ in range(GRAPHS if GRAPHS > 1000 else GRAPHS // 8):
        dag = scattered_dag(rng, rng.randint(8, 25), density, signs)
        controls = rng.sample(candidates(dag), rng.randint(1, 6))
        effect = rng.choice(["total", "total", "total", "direct"])
        bias = dv.predict_bias(dag, controls, effect=effect)
        tally[bias.sign, bias.verdict.outweighs] += 1
        if bias.sign == "ambiguous":
            assert [symbol(Exact(w).bias(controls, effect)) for w in bias.witnesses] == ["+", "-"]
        elif bias.sign != "undecided":
            for seed in range(12 if bias.verdict.outweighs else 1):
                assert (
                    symbol(Exact(dag, random.Random(seed), 2).bias(controls, effect)) == bias.sign
                )
    print(density, signs, dict(tally))
    assert not tally["undecided", False]


def test_a_denominator_that_changes_sign_gives_both():
    dag = dv.parse("x -> m -> {y z} [+]  u -> m [+]  u -> z [-]", treatment="x", outcome="y")
    assert attainable(Estimand.of(Question.of(dag), ("z",))).keys() == {UP, DOWN}
    assert attainable(Estimand.of(Question.of(dag), ("z",)), step_limit=3) is None


def test_paths_can_cancel_to_no_bias_under_a_definite_sign():
    dag = dv.parse("x -> y [1]  y -> v [2]  v -> z [3]  y -> z [-6]", treatment="x", outcome="y")
    assert (dv.predict_bias(dag, "z").sign, Exact(dag).bias(["z"])) == ("-", 0)


def test_the_error_bound_holds_for_any_guess_and_is_small_for_a_good_one():
    rng = random.Random(0)
    for seed in range(GRAPHS // 4):
        dag = dv.parameterize(scattered_dag(rng, 9, 2, "+-"), seed=seed)
        controls, effect = random_controls(rng, dag), rng.choice(["total", "direct"])
        estimand = Estimand.of(Question.of(dag, effect), tuple(controls))
        model, truth = LinearModel.of(dag, estimand.nodes), Exact(dag).bias(controls, effect)
        for spoilt in 1, 0.01, 0:
            guess = {
                node: slope + Decimal(rng.gauss(0, spoilt))
                for node, slope in model.slopes(estimand).items()
            }
            bias, error = model.enclosure(estimand, guess)
            assert abs(Fraction(bias) - truth) <= Fraction(error)
        assert error < 1e-12


def test_witnesses_for_many_controls_are_right():
    rng, faint = random.Random(0), 0
    for _ in range(GRAPHS // 20):
        dag = scattered_dag(rng, 32, 3, "++--?")
        controls = rng.sample(candidates(dag), 14)
        bias, change = dv.predict_bias(dag, controls), dv.predict_change(dag, controls)
        x, y = dag.treatment, dag.outcome
        for sign, witness in zip("+-", bias.witnesses, strict=False):
            assert keeps_signs(witness, dag)
            assert symbol(Exact(witness).bias(controls)) == sign
            faint += any(abs(edge.weight) <= 1e-6 for edge in witness.edges)
        for sign, model in zip("+-", map(Exact, change.witnesses), strict=False):
            assert symbol(model.coefficient(x, y, controls) - model.coefficient(x, y, [])) == sign
    assert faint > GRAPHS // 20


def test_a_witness_for_many_controls_may_pass_the_copy_of_a_mediator():
    rng = random.Random(170)
    dag = scattered_dag(rng, 32, 2, "++-")
    controls = rng.sample(candidates(dag), 14)
    witnesses = dv.predict_bias(dag, controls).witnesses
    assert [symbol(Exact(witness).bias(controls)) for witness in witnesses] == ["+", "-"]


@pytest.mark.parametrize("mark", [{"reliability": 0.8}, {"kind": "logistic"}])
def test_witnesses_for_many_controls_allow_for_noisy_and_binary_nodes(mark):
    rng, seen = random.Random(0), 0
    for index in range(GRAPHS // 20):
        dag = scattered_dag(rng, 30, 3, "+-")
        controls = rng.sample(candidates(dag), 14)
        dag = dag.with_node(controls[0] if index % 2 else dag.treatment, **mark)
        for sign, witness in zip("+-", dv.predict_bias(dag, controls).witnesses, strict=False):
            assert symbol(dv.predict_bias(witness, controls).value) == sign
            seen += 1
    assert seen > GRAPHS // 20


@pytest.mark.parametrize("signs", ["+", "+-", "?"])
def test_closer_is_never_wrong(signs):
    rng, tally = random.Random(signs), Counter()
    for _ in range(GRAPHS // 2):
        dag = scattered_dag(rng, rng.randint(4, 8), 1, signs)
        other = rng.choice([dag.outcome, rng.choice(candidates(dag))])
        dag = dag.replace(bidirected=[(dag.treatment, other, signs[0])])
        add = rng.sample(candidates(dag), rng.choice([1, 1, 2]))
        old = [node for node in random_controls(rng, dag) if node not in add]
        change = dv.predict_change(dag, add, old)
        if change.closer is not None:

            def growth(model, old=old, new=old + add):
                return abs(model.bias(new)) - abs(model.bias(old))

            assert sampled_signs(rng, dag, growth) <= ({"-", "0"} if change.closer else {"+"})
        if not (change.valid_before or change.valid_after or change.sign == "0"):
            tally[change.closer] += 1
    print(signs, dict(tally))
    assert tally[False] > GRAPHS / 200


@pytest.mark.parametrize(
    ("text", "closer"),
    [
        ("u -> p", True),
        ("p -> x", False),
        ("p -> y", True),
        ("p -> {x y} [+]", None),  # a weak confounder is nearly an instrument
        ("u -> p  {x y} [kind=binary]", None),
    ],
)
def test_a_proxy_shrinks_the_bias_and_an_instrument_enlarges_it(text, closer):
    dag = dv.parse(f"u [latent]  u -> {{x y}} [+]  x -> y [+]  {text}", treatment="x", outcome="y")
    assert dv.predict_change(dag, "p").closer is closer
