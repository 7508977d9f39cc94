import pandas as pd
import pytest

import dagovb as dv
from dagovb.data.matching.node_columns import NodeColumns
from tests.data.oracle import survey

DATA = survey(60).assign(sex=["f", "m"] * 30, **{"Home Value": 1.5})


def confounded(*nodes, **marks):
    edges = [(node, end, "+") for node in nodes for end in "dy"]
    return dv.DAG([("d", "y", "+"), *edges], treatment="d", outcome="y", **marks)


def test_nodes_find_their_columns_whatever_the_case_and_spacing():
    found = NodeColumns(confounded("home_value", "ses", "gone"), DATA, {"ses": ["a", "b^2"]})
    assert found.require(["home_value", "ses"]) == ["home_value", "a", "b^2"]
    assert found.absent == {"gone"}


def test_one_error_lists_the_missing_nodes_and_the_nearest_columns():
    found = NodeColumns(confounded("regoin", "towns"), DATA)
    with pytest.raises(dv.DagovbError, match=r"'regoin' and 'towns'.*'region'.*'town'"):
        found.require(["regoin", "towns"])


def test_a_column_never_serves_two_nodes():
    assert NodeColumns(confounded("A", "a"), DATA).absent == {"A"}
    assert NodeColumns(confounded("a", "u"), DATA, {"u": "a"}).absent == {"a"}
    with pytest.raises(dv.DagovbError, match="both 'u' and 'v'"):
        NodeColumns(confounded("u", "v"), DATA, {"u": "a", "v": ["b", "a"]})


def test_a_name_that_fits_two_columns_takes_neither():
    found = NodeColumns(confounded("age"), DATA.assign(Age=1, AGE=2))
    with pytest.raises(dv.DagovbError, match=r"(?i)node 'age'. Did you mean 'age'"):
        found.require(["age"])


def test_a_latent_node_has_no_column_even_if_the_data_do():
    assert "a" not in NodeColumns(confounded("a", latent="a"), DATA).terms


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (["a"], "as a dict"),
        ({"abilty": "a"}, "Did you mean 'ability'"),
        ({"ability": "nothing"}, "no column 'nothing'"),
        ({"ability": []}, "no column"),
        ({"u": "a"}, "'u' is latent"),
    ],
)
def test_bad_mappings_are_refused(columns, message):
    with pytest.raises(dv.DagovbError, match=message):
        NodeColumns(confounded("ability", "u", latent="u"), DATA, columns)


def test_vectors_lose_their_signs_and_two_labels_keep_them():
    dag = confounded("a", "ses", "region", "sex", "flag", "school")
    found = NodeColumns(dag, DATA, {"ses": ["b", "c"], "school": "C(school)"})
    assert found.vectors == {"ses", "region", "school"}
    assert found.uncoded == {"sex"}
    assert {edge.source for edge in found.graph.edges if edge.weight == "?"} == found.vectors
    ordered = DATA.assign(sex=pd.Categorical(DATA.sex, ["m", "f"], ordered=True))
    assert not NodeColumns(confounded("sex"), ordered).uncoded


def test_the_terms_of_a_regression_stand_for_their_nodes():
    terms = ["a", "a^2", "C(school)", "b", "log(w)"]
    found = NodeColumns(confounded("a", "school", "ses", "w"), DATA, {"ses": ["b", "c"]}, terms)
    assert found.vectors == {"a", "school", "ses"}
    assert [found.node_of(term) for term in ("a^2", "c", "town")] == ["a", "ses", None]
    assert found.nodes_in(["a", "a^2", "log(w)"]) == ("a", "w")
    assert found.nodes_in(["a"]) is None
    assert found.nodes_in(["b"]) is None
    assert found.nodes_in(["town"]) is None
