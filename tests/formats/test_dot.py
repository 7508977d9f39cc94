from pathlib import Path

import pygraphviz
import pytest

import dagovb as dv

DRAWN = r"""/* as people draw them */
strict digraph "my study" {
  graph [rankdir=LR]; label = "Pay" + " study"
  node [shape=box]
  a, b -> c:n  // a list, and a port
  subgraph cluster_hidden { node [latent=true]; edge [label="-"]; label=Hidden; u -> {a b} }
  c -> subgraph { rank=same; d; "e\
f" } [label=0.5, color=red]
  -1.5 [label=<<b>low</b>>, target="_blank"]
  -1.5 -> d [label="strong"]
}"""


def read(text):
    Path("g.dot").write_text(text)
    return dv.read("g.dot")


def test_structure_agrees_with_graphviz():
    dag, theirs = read(DRAWN), pygraphviz.AGraph(string=DRAWN)
    assert set(dag.nodes) == set(theirs.nodes())
    assert {edge[:2] for edge in dag.edges} == set(theirs.edges())


def test_attributes_and_their_scope():
    dag = read(DRAWN)
    weights = {edge[:2]: edge.weight for edge in dag.edges if edge.weight != "?"}
    assert weights == {("u", "a"): "-", ("u", "b"): "-", ("c", "d"): 0.5, ("c", "ef"): 0.5}
    assert (dag.latent, dag.outcomes) == ({"u"}, ())
    assert dag.attributes == {"rankdir": "LR", "label": "Pay study"}
    assert dag.attributes_of("-1.5") == {"shape": "box", "label": "<b>low</b>", "target": "_blank"}
    assert dag.edges[-1].attributes == {"label": "strong"}


@pytest.mark.parametrize(
    ("statement", "meaning"),
    [
        ("a -> b [dir=both, label=<+>]", "a <-> b [+]"),
        ("a -> b [dir=back]", "b -> a"),
        ("a -> b [dir=both, arrowhead=none]", "b -> a"),
        ('edge [label="+"] a -> b [label="−0,5"]', "a -> b [-0.5]"),
        ('a [observed="no"] b [observed="yes"]', "a [latent] b"),
        ("node [latent=true] a b [latent=false]", "a [latent] b"),
    ],
)
def test_drawing_conventions(statement, meaning):
    assert read(f"digraph {{ {statement} }}") == dv.parse(meaning)


def test_an_invisible_edge_is_no_cause():
    with pytest.warns(dv.DagovbWarning, match="Invisible"):
        assert read("digraph { a -> b [style=invis] }") == dv.DAG(nodes=["a", "b"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("graph { a -- b }", "not a DAG"),
        ("digraph { a -> b [dir=none] }", "no arrowhead"),
        ("digraph { a [label=<<b>] }", "never closed"),
        ("digraph { a -> b /* oops }", "column 18"),
    ],
)
def test_faults_are_named(text, cause):
    with pytest.raises(dv.DagovbError, match=cause):
        read(text)
