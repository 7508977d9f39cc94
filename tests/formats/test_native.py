import json
import warnings

import pytest

import dagovb as dv
from dagovb import limits

pytestmark = pytest.mark.filterwarnings("error")


def arrows(text):
    return {edge[:3] for edge in dv.parse(text).edges}


def test_every_element():
    dag = dv.parse(
        """
        # Do apprenticeships pay?
        trained [exposure, kind=logistic, intercept=-2]; pay [outcome noise_sd=1e-05]
        drive [latent]  drive -> trained [0.2]
        trained -> job -> pay [+]   # both edges
        "town size" -> {trained pay} [-]
        job <-> drive [beta=-0.5, pos="1,2"]
        """
    )
    assert dag == dv.DAG(
        [
            ("drive", "trained", 0.2),
            ("trained", "job", "+"),
            ("job", "pay", "+"),
            ("town size", "trained", "-"),
            ("town size", "pay", "-"),
        ],
        bidirected=[("job", "drive", -0.5, {"pos": "1,2"})],
        nodes={"trained": {"kind": "logistic", "intercept": -2}, "pay": {"noise_sd": 1e-5}},
        treatment="trained",
        outcome="pay",
        latent="drive",
    )


@pytest.mark.parametrize(
    "text",
    [
        "a->b[-]",
        "b <- a [sign=-]",
        'dag{a -> b [sign="-"]}',
        "digraph name { a -> b [-] }",
        "a -> b  a -> b [-]",
        "a\u00a0→\u00a0b [−]",
        "“b” ← ‘a’ [–]",
        "a –> b [sign=“−”]",
        "\ufeffdag {\r\n\r\na -> b [-]\r\n}\r\n",
        "# one\ra -> b [-]\r",
    ],
)
def test_spellings_of_one_edge(text):
    assert dv.parse(text) == dv.DAG([("a", "b", "-")])


def test_groups_nest_and_hold_edges():
    assert arrows("{a -> {b, c} [-]} -> d [+]") == {
        *[("a", end, "-") for end in "bc"],
        *[(start, "d", "+") for start in "abc"],
    }
    assert dv.parse("{a b} [latent]  a ↔ b") == dv.DAG(bidirected=[("a", "b")], latent=["a", "b"])


@pytest.mark.parametrize(
    ("spellings", "field"),
    [
        ("exposure treatment source e Exposure", "treatments"),
        ("outcome target o", "outcomes"),
        ("latent unobserved l u latent=true", "latent"),
        ("adjusted a", "adjusted"),
        ("selected s", "selected"),
    ],
)
def test_marks(spellings, field):
    for mark in spellings.split():
        assert list(getattr(dv.parse(f"x [{mark}]  x -> y"), field)) == ["x"]


def test_names():
    dag = dv.parse(r'आय -> 教育 -> x.1 -> 2 -> "a, b: c/d " -> "x\y" -> "\"q\"" -> dag -> node')
    assert dag.nodes == ("आय", "教育", "x.1", "2", "a, b: c/d ", r"x\y", '"q"', "dag", "node")


def test_a_graph_on_one_line_may_list_its_nodes():
    assert dv.parse("dag { x y z x -> y y -> z }") == dv.parse("x -> y -> z")
    assert dv.parse("edge [exposure] edge -> nests").treatment == "edge"


def test_a_bounding_box_is_no_node():
    dag = dv.parse('dag {\ngraph [bb="0,0,1,1"]\nx -> y\n}')
    assert dag == dv.DAG([("x", "y")], attributes={"bb": "0,0,1,1"})


@pytest.mark.parametrize(
    ("label", "shown"),
    [("main%20effect", "main effect"), ("%CE%B2", "β"), ("5%25 of 20", "5%25 of 20"), ("5%", "5%")],
)
def test_dagittys_edge_labels_are_drawn_decoded(label, shown):
    assert f">{shown}<" in dv.draw(dv.parse(f'x -> y [label="{label}"]')).svg()


def test_keywords_override_the_marks():
    text = "a [exposure] b [exposure] c [outcome] {a b} -> c -> d"
    assert dv.parse(text).treatments == ("a", "b")
    dag = dv.parse(text, treatment="c", outcome="d")
    assert (dag.treatments, dag.outcomes) == (("c",), ("d",))
    with pytest.raises(dv.DagovbError, match="Did you mean 'pay'"):
        dv.parse("x -> pay", outcome="pai")


def test_an_error_points_at_its_place():
    with pytest.raises(dv.DagovbError) as caught:
        dv.parse("a -> b\n\tb -> ]\nc")
    assert str(caught.value).splitlines() == [
        "Line 2, column 7: Expected a name, not ']'.",
        "     b -> ]",
        "          ^",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("d -> m -> y -> d", "cycle: d → m → y → d"),
        ("pre-test -> y", 'Quote it, as "pre-test"'),
        ("y -> pre–test", "Quote it"),
        ("pre - test -> y", "column 5"),
        ("x' -> y'", "double quotes"),
        ("R&D -> y", "double quotes"),
        ("a -- b", "'--' is not an edge"),
        ("a @-> b", "'@->' is not an edge"),
        ("pdag { a -> b }", "'pdag'"),
        ("mag { a -> b }", "'mag'"),
        ("pag { a -> b }", "'pag'"),
        ("a -> b [+]\na -> b [-]", "Line 2.*both"),
        ("a -> b [+, -]", "both given"),
        ("a -> b [sign=+, beta=-1]", "both"),
        ("a -> b [1,1]", "comma splits"),
        ('a -> b [beta="1,234"]', "can't be '1,234'"),
        ("a -> b [1e999]", "finite"),
        ("a [+] -> b", "after an edge"),
        ("a [noise_sd=1] a [noise_sd=2]", "Keep one"),
        ("a [latent=maybe]", "true or false"),
        ("a, b -> c", "braces"),
        ("a -> {}", "empty group"),
        ('a -> ""', "non-empty"),
        ('a -> "b', "never closed"),
        ("dag { a -> b", "closing }"),
        ("dag { a } b", "nothing after"),
        ("# nothing", "no graph"),
        ("x -> blood pressure; blood pressure -> y", "'blood pressure' is two words"),
        ("dag { town size -> y; family size -> x }", "'family size' is two words"),
        ("node [latent=true] a -> b", "begin with digraph"),
        ("graph.dag", "dagovb.read"),
        (b"a -> b", "Expected text"),
    ],
)
def test_faults_are_named(text, cause):
    with pytest.raises(dv.DagovbError, match=cause):
        dv.parse(text)


@pytest.mark.parametrize(
    ("text", "remark"),
    [
        ("Obesity -> y  x -> obesity", "'Obesity' and 'obesity'"),
        ("family size -> y", "'family' is a node of its own"),
        ("u [confounder]", "has no effect"),
        ('"a -> b\n"c -> d', "quote left open"),
    ],
)
def test_likely_slips_warn_at_the_callers_line(text, remark):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        dv.parse(text)
    assert remark in str(caught[0].message)
    assert (caught[0].category, caught[0].filename) == (dv.DagovbWarning, __file__)


def test_limits(monkeypatch):
    assert arrows("{" * limits.NESTING + "a" + "}" * limits.NESTING + "-> b") == {("a", "b", "?")}
    with pytest.raises(dv.DagovbError, match="nested"):
        dv.parse("{" * 100_000)
    left, right = (" ".join(f"{side}{i}" for i in range(3000)) for side in "ab")
    with pytest.raises(dv.DagovbError, match=r"edges.*9,000,000"):
        dv.parse(f"{{{left}}} -> {{{right}}}")
    with pytest.raises(dv.DagovbError, match="Too many attributes"):
        dv.parse(f"{{{left}}} [{right.replace(' ', '=1 ')}=1]")
    assert len(dv.parse(" -> ".join(map(str, range(5000)))).edges) == 4999
    dv.write(dv.parse("a -> b"), "g.dag")
    monkeypatch.setattr(limits, "GRAPH_FILE_BYTES", 10)
    with pytest.raises(dv.DagovbError, match="Too many bytes"):
        dv.read("g.dag")


def test_file_faults(tmp_path):
    (tmp_path / "old.dag").write_bytes("é -> b".encode("cp1252"))
    (tmp_path / "bad.DAG").write_text("a ->")
    for path, cause in [
        ("old.dag", "UTF-8"),
        ("bad.DAG", "bad.DAG: Line 1, column 5"),
        ("absent.dag", "No such file"),
        ("g.png", "extension must be"),
        ("a -> b\nb -> c", "dagovb.parse"),
    ]:
        with pytest.raises(dv.DagovbError, match=cause):
            dv.read(path)
    with pytest.raises(dv.DagovbError, match="Expected a DAG"):
        dv.write("a -> b", "bad.DAG")
    assert (tmp_path / "bad.DAG").read_text() == "a ->"


def test_published_graphs(published):
    answers = [json.loads(file.read_text()) for file in (published / "answers").glob("*.json")]
    assert len(answers) == 18
    for answer in answers:
        dag = dv.read(published / "graphs" / answer["graph"])
        assert set(dag.nodes) == set(answer["nodes"])
        assert {edge[:2] for edge in dag.edges} == {tuple(edge[:2]) for edge in answer["edges"]}
        links = {frozenset(link[:2]) for link in answer["bidirected"]}
        assert {frozenset(link[:2]) for link in dag.bidirected} == links
        assert dag.latent == set(answer["latent"])
        if answer["pair_marked_in_file"]:
            assert (dag.treatment, dag.outcome) == (answer["treatment"], answer["outcome"])
        for name in "copy.dag", "copy.dot":
            dv.write(dag, name)
            assert dv.read(name) == dag


@pytest.mark.parametrize(
    ("chain", "edges"),
    [
        ("a -> b [+] -> c [-]", "a -> b [+]  b -> c [-]"),
        ("a -> b -> c [+] -> d", "a -> b [+]  b -> c [+]  c -> d"),
        ("a <- {b c} [0.4] <-> d [-]", "{b c} -> a [0.4]  {b c} <-> d [-]"),
        ("u -> {a -> b [+] -> c}", "a -> b [+]  b -> c  u -> {a b c}"),
    ],
)
def test_brackets_in_a_chain_describe_the_arrows_since_the_last_brackets(chain, edges):
    assert dv.parse(chain) == dv.parse(edges)
