import random
from pathlib import Path
from xml.etree import ElementTree

import pygraphviz
import pytest

import dagovb as dv
from dagovb.formats import to_text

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
    assert dag.attributes_of("-1.5") == {"shape": "box", "label": "low", "target": "_blank"}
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
        (
            'node [latent=true, kind=logistic] a b [latent="", kind=""]',
            "a [latent, kind=logistic] b",
        ),
        ('a [observed=no, latent=""]', "a [latent]"),
        ('edge [dir=both] a -> b [dir=""]', "a -> b"),
        ("subgraph s {a b} subgraph s {c} -> y", "{a b c} -> y"),
        ("a -> b [weight=2]", 'a -> b [weight="2"]'),
        ('node [label="\\N"] a -> b', "a -> b"),
        ("a -> b [label=2] b -> c [label=5]", "a -> b [2] b -> c [5]"),
        (
            "a -> b [label=1] b -> c [label=2] c -> d [label=0.5]",
            "a -> b [1] b -> c [2] c -> d [0.5]",
        ),
        ('a -> b [label="0.0"]', "a -> b [0]"),
    ],
)
@pytest.mark.filterwarnings("ignore:weight=2")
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


def test_strict_makes_a_second_statement_change_the_first():
    text = 'digraph { a -> b [label="+"]  edge [color=red]  a -> b [label="-"] }'
    assert read(f"strict {text}") == dv.parse("a -> b [-]")
    with pytest.raises(dv.DagovbError, match="both"):
        read(text)


def test_dowhys_label_marks_a_node_latent():
    dag = read('digraph { U [label="Unobserved Confounders"]; U -> x; U -> y; x -> y }')
    assert dag.latent == {"U"}
    assert dv.check(dag.replace(treatment="x", outcome="y")).obstacle.latent == ("U",)
    measured = dag.with_node("U", latent=False)
    assert read(to_text(measured, "dot")) == measured
    with pytest.warns(dv.DagovbWarning, match="mark it latent"):
        assert dv.parse(to_text(measured)) == measured


@pytest.mark.parametrize("labels", ["012", "123", "207", "000"])
def test_a_numbering_gives_no_coefficient(labels):
    edges = "u -> x [label={}]  u -> y [label={}]  x -> y [label={}]".format(*labels)
    with pytest.warns(dv.DagovbWarning, match="numbering"):
        dag = read(f"digraph {{ x [exposure=true]  y [outcome=true]  {edges} }}")
    assert [(e.weight, e.attributes["label"]) for e in dag.edges] == [("?", n) for n in labels]
    assert not dv.check(dag).valid


def test_the_label_0_never_deletes_an_edge():
    with pytest.warns(dv.DagovbWarning, match="as in 0.0"):
        dag = read('digraph { a -> b [label=0]  b -> c [label="+"]  c -> d [label=2] }')
    assert [edge.weight for edge in dag.edges] == ["?", "+", 2]


def laid_out(text, format):
    return pygraphviz.AGraph(string=text).draw(format=format, prog="dot").decode()


def words_drawn(text):
    """The lines of text that Graphviz shows on the first node and on the first edge."""
    groups = ElementTree.fromstring(laid_out(text, "svg")).iterfind(".//{*}g")
    parts = {group.get("id"): [line.text for line in group.iterfind("{*}text")] for group in groups}
    return [parts["node1"], parts["edge1"]]


def labels_of(dag):
    return dag.attributes_of("a")["label"], dag.edges[0].attributes["label"]


@pytest.mark.parametrize(
    "label",
    [r'"one\ntwo"', r'"left\lright\r"', r'"in \G"', r'"C:\\new"', r'"\q"', '"R&amp;D &beta;"',
     "<one<br/>two &lt; 3>"],
)  # fmt: skip
def test_a_label_says_what_graphviz_shows(label):
    text = f"digraph study {{ a [label={label}]  a -> b [label={label}] }}"
    assert [shown.split("\n") for shown in labels_of(read(text))] == words_drawn(text)


def test_a_label_can_name_its_node_or_edge():
    text = r'digraph { a [label="node \N"]  a -> b [label="\T to \H, \E"] }'
    assert [[shown] for shown in labels_of(read(text))] == words_drawn(text)


@pytest.mark.parametrize("label", ["C:\\new", "\\N", "two\nlines", 'a\\"b', "end\\", "&beta; & co"])
def test_graphviz_shows_the_label_that_is_written(label):
    dag = dv.DAG([("a", "b", "?", {"label": label})], nodes={"a": {"label": label}})
    assert words_drawn(to_text(dag, "dot")) == [label.split("\n")] * 2


def test_positions_keep_the_right_way_up():
    dag = read(laid_out("digraph { top -> bottom }", "dot"))
    top, bottom = (float(dag.attributes_of(node)["pos"].split(",")[1]) for node in dag.nodes)
    _, least, _, most = map(float, dag.attributes["bb"].split(","))
    assert least < top < bottom < most
    written = pygraphviz.AGraph(
        string=to_text(dv.parse('low [pos="1,2"] high [pos="1,-3"]'), "dot")
    )
    assert [node.attr["pos"] for node in written] == ["1,-2", "1,3"]


def random_dot(rng):
    """DOT with defaults and subgraphs. Every arrow leads from a letter to a later one."""

    def attributes(choices):
        return f" [{rng.choice(choices)}]"

    on_nodes = ["latent=true", "latent=false", 'latent=""', "kind=logistic", 'kind=""']
    on_edges = ['label="+"', "label=-0.5", 'label=""', "dir=both", 'dir=""']

    def operand(letters):
        if rng.random() < 0.6:
            return rng.choice(letters)
        header = rng.choice(["", "subgraph", f"subgraph {letters}", f"subgraph {letters}"])
        setting = "node" + attributes(on_nodes) if rng.random() < 0.3 else ""
        return f"{header} {{ {setting} {rng.choice(letters)} }}"

    def statement(depth):
        kind = rng.randrange(6 if depth < 2 else 5)
        if kind == 0:
            return rng.choice(["node" + attributes(on_nodes), "edge" + attributes(on_edges)])
        if kind == 1:
            return rng.choice("abcdefghi") + attributes(on_nodes)
        if kind == 5:
            return f"subgraph {rng.choice('st')} {{ {block(depth + 1)} }}"
        chain = map(operand, rng.choice([["abc", "def"], ["def", "ghi"], ["abc", "def", "ghi"]]))
        return " -> ".join(chain) + (attributes(on_edges) if rng.random() < 0.5 else "")

    def block(depth):
        return "; ".join(statement(depth) for _ in range(rng.randint(2, 5)))

    return f"{rng.choice(['', 'strict'])} digraph {{ {block(0)} }}"


def as_graphviz_reads(text):
    """The DAG that Graphviz's own parser finds, or None if two parallel edges disagree."""
    theirs = pygraphviz.AGraph(string=text)
    edges = {False: [], True: []}
    for edge in theirs.edges():
        weight = {"+": "+", "-0.5": -0.5}.get(edge.attr["label"], "?")
        edges[edge.attr["dir"] == "both"].append((*map(str, edge), weight))
    nodes = {
        str(node): {"latent": node.attr["latent"] == "true", "kind": node.attr["kind"] or None}
        for node in theirs
    }
    try:
        return dv.DAG(edges[False], bidirected=edges[True], nodes=nodes)
    except dv.DagovbError:
        return None


def test_random_dot_is_read_as_graphviz_reads_it():
    rng, opened = random.Random(0), 0
    for _ in range(300):
        text = random_dot(rng)
        if (theirs := as_graphviz_reads(text)) is None:
            with pytest.raises(dv.DagovbError, match="given as both"):
                read(text)
            continue
        opened += 1
        assert facts_of(read(text)) == facts_of(theirs), text
        rewritten = pygraphviz.AGraph(string=text).string()
        assert facts_of(read(rewritten)) == facts_of(as_graphviz_reads(rewritten)), rewritten
    assert opened > 200


def facts_of(dag):
    edges = [{edge[:3] for edge in edges} for edges in (dag.edges, dag.bidirected)]
    return edges, dag.latent, {node: dag.kind(node) for node in dag.nodes}


@pytest.mark.parametrize("ends", ["dir=both, arrowtail=odot, arrowhead=normal", "arrowhead=odot"])
def test_the_circles_of_a_pag_are_refused(ends):
    with pytest.raises(dv.DagovbError, match=r"Line 2.*=odot draws a circle.*unknown direction"):
        dv.parse(f"digraph {{\n 0 -> 2 [{ends}]; 2 -> 3 [dir=both, arrowtail=none] }}")


def test_a_saved_circle_opens_but_gives_no_answer():
    with pytest.warns(dv.DagovbWarning, match="draws a circle"):
        dag = dv.parse('digraph G { x -> y [dir="both",arrowtail="odot"] }', treatment="x")
    with pytest.raises(dv.DagovbError, match="x ↔ y has arrowtail=odot"):
        dv.check(dag.replace(outcome="y"))
