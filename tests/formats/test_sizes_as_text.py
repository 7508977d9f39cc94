import math
from pathlib import Path

import pytest

import dagovb as dv
from dagovb.formats import to_text
from dagovb.graph.weight import Weight

pytestmark = pytest.mark.filterwarnings("error")

SIZES = [
    ("std=0.2..0.5", (1, 0.2, 0.5, True)),
    ("std=0.3", (1, 0.3, 0.3, True)),
    ("+, std=0.3", (1, 0.3, 0.3, True)),
    ("std=−0.5..−0.1", (-1, -0.5, -0.1, True)),
    ("0..0.02", (1, 0, 0.02, False)),
    ("-0.5..-0.1", (-1, -0.5, -0.1, False)),
    ("0.1..", (1, 0.1, math.inf, False)),
    ("..0.3", (0, -math.inf, 0.3, False)),
    ("-, ..-1e-05", (-1, -math.inf, -1e-5, False)),
    ('beta="30..50"', (1, 30, 50, False)),
]


@pytest.mark.parametrize("wrapper", ["dag", "digraph"])
@pytest.mark.parametrize(("size", "meaning"), SIZES)
def test_a_size_is_read_and_saved(size, meaning, wrapper):
    dag = dv.parse(f"{wrapper} {{ a -> b [{size}]  a <-> b [{size}]  b -> c [{size}, label=why] }}")
    assert {edge.known for edge in dag.edges + dag.bidirected} == {Weight(*meaning)}
    assert dv.parse(to_text(dag)) == dv.parse(to_text(dag, "dot")) == dag


@pytest.mark.parametrize("size", [size for size, _ in SIZES])
def test_an_edge_list_keeps_sizes(size):
    dag = dv.parse(f"a -> b [{size}]  b -> c [0.5]")
    dv.write(dag, "g.csv")
    assert dv.read("g.csv") == dag


def test_sizes_typed_into_a_spreadsheet():
    Path("g.csv").write_text("from,to,sign\na,b,0.2..0.5\nb,c,std=0.3\n")
    assert dv.read("g.csv") == dv.parse("a -> b [0.2..0.5]  b -> c [std=0.3]")


def test_only_a_single_number_is_saved_as_dagittys_beta():
    dag = dv.parse("a [reliability=0.7..0.9]  a -> b [0.1..]  b -> c [std=0.3]  c -> d [0.4]")
    assert [line for line in to_text(dag).splitlines() if "[" in line] == [
        'a [reliability="0.7..0.9"]',
        'a -> b [coef="0.1.."]',
        'b -> c [std="0.3"]',
        'c -> d [beta="0.4"]',
    ]


def test_reliability():
    dag = dv.parse("a [reliability=0.85]  b [reliability=0.7..0.9]  a -> b")
    assert [dag.reliability(node) for node in "ab"] == [(0.85, 0.85), (0.7, 0.9)]
    assert dv.parse(to_text(dag, "dot")) == dag


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a -> b [0.5..0.2]", "from low to high"),
        ("a -> b [std=0.5..0.2]", "from low to high"),
        ("a -> b [1...2]", "'1...2' is no size"),
        ("a -> b [0.2-0.5]", "is no size"),
        ("a -> b [0.2 .. 0.5]", "no spaces"),
        ("a -> b [-, 0.2..0.5]", "both - and 0.2..0.5"),
        ("a -> b [+, std=-0.1..0.5]", r"both \+ and std=-0.1..0.5"),
        ("a -> b [0.4, std=0.3]", "both 0.4 and std=0.3"),
        ("a -> b [std=0.2, std=0.3]", "both given"),
        ("a -> b [std=big]", "std can't be 'big'"),
        ("a -> b [range=0.2..0.5]", "Did you mean 'beta=0.2..0.5'"),
        ("a -> b [standardized=0.3]", "Did you mean 'std=0.3'"),
        ("a -> b [reliability=0.8]", "nothing on an edge"),
        ("a [0.2..0.5]", "after an edge"),
        ("a [reliability=1.2]", "at most 1"),
        ("a [reliability=0]", "above 0"),
        ("a [reliabilty=0.8]", "Did you mean 'reliability=0.8'"),
        ("a [reliability=0.8]  a [reliability=0.9]", "Keep one"),
        ("a [reliability=0.8]  a [latent]", "'a' is latent"),
    ],
)
def test_faults_are_named(text, cause):
    with pytest.raises(dv.DagovbError, match=f"^Line 1.*{cause}"):
        dv.parse(text)


@pytest.mark.parametrize(
    ("text", "weight"),
    [
        ('a -> b [std="big"]', "?"),
        ('a -> b [beta="0.5",std="0.1"]', 0.5),
        ('a -> b [sign="-",std="0.1"]', "-"),
        ('a -> b [std="0"]', "?"),
        ('a [reliability="high"] a -> b', "?"),
        ('a [reliability="85"] a -> b', "?"),
        ('a [latent,reliability="0.8"] a -> b', "?"),
    ],
)
def test_text_that_the_first_release_saved_still_opens(text, weight):
    with pytest.warns(dv.DagovbWarning, match="kept as text|is latent"):
        dag = dv.parse(text).replace(treatment="b")
    assert (dag.edges[0].weight, dag.noisy) == (weight, set())
    assert text.split("=")[-1].split("]")[0] in to_text(dag)


def test_a_label_of_the_first_release_is_no_range():
    dag = dv.parse('digraph {\n  a;\n  b;\n  a -> b [sign="-",label="1..3"];\n}\n')
    assert dag.edges == (("a", "b", "-", {"label": "1..3"}),)


def test_a_pair_is_a_range_in_python():
    dag = dv.DAG(
        [("a", "b", (0.2, 0.5)), ("b", "c", [1, math.inf])],
        nodes={"a": {"reliability": (0.7, 0.9)}},
    )
    assert dag == dv.parse("a [reliability=0.7..0.9]  a -> b [0.2..0.5]  b -> c [1..]")
    assert dag.with_edge("a", "b", (2, 2)).edges[0].weight == 2
    for pair in (0.5, 0.2), (math.nan, 1), (math.inf, math.inf), (1, 2, 3):
        with pytest.raises(dv.DagovbError, match="from low to high"):
            dag.with_edge("a", "b", pair)


@pytest.mark.parametrize("value", ["85", "0,8", "0.9..0.7", "80%", (0.9, 0.7), 1.2])
def test_a_reliability_that_is_almost_a_number_is_an_error_in_python(value):
    with pytest.raises(dv.DagovbError, match="at most 1"):
        dv.DAG(nodes={"a": {"reliability": value}})


def test_sizes_are_drawn():
    dag = dv.parse(
        "a [reliability=0.85]  a -> b [std=0.2..0.5]  b -> c [-0.5..-0.1]  c -> d [0.1..]  "
        "a <-> d [std=..0.3]"
    )
    svg = dv.draw(dag).svg()
    for words in "(reliability 0.85)", "0.2 to 0.5 SD", "−0.5 to −0.1", "≥ 0.1", "≤ 0.3 SD":
        assert f">{words}<" in svg
    assert "standard deviations" in svg
    assert "standard deviations" not in dv.draw(dv.parse("a -> b [0.1..]")).svg()


def test_mermaid_shows_sizes():
    dag = dv.parse("a [reliability=0.7..0.9]  a -> b [std=-0.5..-0.2]")
    assert to_text(dag, "mmd").splitlines()[1::2] == [
        '  n1["a<br>(reliability 0.7..0.9)"]',
        '  n1 -->|"std=−0.5..−0.2"| n2',
    ]
