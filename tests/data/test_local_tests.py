import json
import random

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.multitest import multipletests

import dagovb as dv
from dagovb.data.local_tests import implications
from dagovb.data.ols import association
from tests.data.oracle import survey
from tests.random_graphs import messy_dag

TRUE = "z -> {x y} [+]  x -> m [-]  m -> y [+]  w -> x [+]"


def drawn(seed=0, n=500, leak=0.0):
    z, w, *noise = np.random.default_rng(seed).normal(size=(5, n))
    x = z + w + noise[0]
    m = -x + noise[1]
    return pd.DataFrame({"z": z, "w": w, "x": x, "m": m, "y": z + m + leak * w + noise[2]})


def test_a_true_dag_is_seldom_rejected_and_a_missing_arrow_mostly_is():
    dag = dv.parse(TRUE)
    assert sum(dv.local_tests(dag, drawn(seed)).contradicted for seed in range(150)) <= 12
    assert sum(dv.local_tests(dag, drawn(seed, leak=0.25)).contradicted for seed in range(20)) >= 18


@pytest.mark.parametrize("options", [{}, {"weights": "weight"}, {"se": "classical"}])
def test_pairs_that_are_tested_at_once_get_the_test_of_each(options, monkeypatch):
    draw = np.random.default_rng(0)
    data = pd.DataFrame(draw.standard_t(3, (300, 4)) + 1e4, columns=list("abcd"))
    data = data.assign(e=draw.random(300) < 0.05, f=np.sin(data.a), weight=draw.random(300))
    dag = dv.DAG(nodes=["a", "b", "c", "d", "e", "f"])
    with monkeypatch.context() as patch:
        patch.delattr(association, "partial_test")
        at_once = dv.local_tests(dag, data, **options).to_frame()
    monkeypatch.setattr(association, "_PRODUCTS_PER_TEST", 0)
    pd.testing.assert_frame_equal(at_once, dv.local_tests(dag, data, **options).to_frame())
    assert len(at_once) == 15


def test_a_wrong_sign_is_named():
    found = dv.local_tests(dv.parse(TRUE).with_edge("z", "y", "-"), drawn())
    assert [(test.claim, test.given) for test in found.rejected] == [("z → y (−)", ("m",))]
    assert str(found).startswith("The data contradict the DAG: they reject 1 of 10")
    assert json.loads(json.dumps(found.to_dict()))["contradicted"] is True


def test_the_adjustment_is_holms():
    table = dv.local_tests(dv.parse(TRUE), drawn(leak=0.12)).to_frame()
    rejected, adjusted, *_ = multipletests(table.p_value, method="holm")
    assert table.p_adjusted.tolist() == pytest.approx(adjusted)
    assert table.rejected.tolist() == rejected.tolist()


def test_every_claim_holds_exactly_in_random_linear_models():
    rng, kinds = random.Random(0), set()
    for _ in range(400):
        dag = messy_dag(rng)
        place = dag.structure.rank
        slopes = np.zeros((len(place), len(place)))
        for child, parents in dag.structure.parents.items():
            for parent, weight in parents.items():
                slopes[place[child], place[parent]] = weight.sign * rng.uniform(0.3, 2)
        spread = np.linalg.inv(np.eye(len(place)) - slopes)
        for claim in implications(dag):
            if claim.given is not None:
                kept = spread[[place[n] for n in (claim.a, claim.b, *claim.given, *dag.selected)]]
                partial = round(-np.linalg.inv(kept @ kept.T)[0, 1], 9)
                assert claim.expected == "0+-"[int(np.sign(partial))]
                assert dag.latent.isdisjoint(claim.given)
                kinds.add(claim.kind)
    assert kinds == {"independence", "edge", "link"}


def test_a_confounded_sign_is_left_untested():
    found = dv.local_tests(dv.parse("x -> y [+]  x <-> y [+]"), drawn())
    assert not found.tests
    assert list(found.untested) == ["x → y (+)", "x ↔ y (+)"]
    assert str(found).startswith("Nothing was tested")


def test_unordered_nodes_have_independencies_but_no_signs():
    dag = dv.parse("region -> d [-]  ses -> d [+]  d -> y [+]")
    found = dv.local_tests(dag, survey(), columns={"ses": ["a", "b"]})
    assert {test.claim for test in found.rejected} == {"region ⊥ y | d", "ses ⊥ y | d"}
    assert "region ⊥ ses" in {test.claim for test in found.tests}
    assert "region has unordered" in found.untested["region → d (−)"]


def test_two_labels_have_a_sign_only_once_their_order_is_known():
    data = drawn().assign(x=lambda data: np.where(data.x > 0, "high", "low"))
    dag = dv.parse("x -> m [-]", treatment="x", outcome="m")
    assert "which label of x" in dv.local_tests(dag, data).untested["x → m (−)"]
    assert not dv.local_tests(dag, data, treated="high").contradicted
    assert dv.local_tests(dag, data, treated="low").contradicted
    for order, wrong in (["low", "high"], False), (["high", "low"], True):
        ordered = data.assign(x=pd.Categorical(data.x, order, ordered=True))
        for text in "x -> m [-]", "m -> x [-]":
            found = dv.local_tests(dv.parse(text), ordered)
            assert (len(found.tests), found.contradicted) == (1, wrong)


def test_missing_nodes_are_named_and_latent_or_selected_ones_are_not_needed():
    data = drawn().drop(columns=["m", "w"])
    with pytest.raises(dv.DagovbError, match=r"nodes '[mw]' and '[mw]'"):
        dv.local_tests(dv.parse(TRUE), data)
    found = dv.local_tests(dv.parse(TRUE).replace(latent="m", selected="w"), data)
    assert [test.claim for test in found.tests] == ["z → x (+)", "z → y (+)"]


def test_all_tests_share_one_sample_and_a_constant_is_reported():
    data = drawn().assign(w=1.0, z=lambda data: data.z.where(data.index >= 20))
    found = dv.local_tests(dv.parse(TRUE), data)
    assert (found.n, found.dropped) == (480, 20)
    assert "does not vary" in found.untested["w → x (+)"]


def test_the_result_is_true_unless_the_data_contradict_the_dag():
    data = dv.simulate(dv.parse("a -> b [1]  b -> c [1]"), 500)
    assert dv.local_tests(dv.parse("a -> b -> c"), data)
    assert not dv.local_tests(dv.parse("a -> b  c -> b"), data)
