from pathlib import Path

import pytest

import dagovb as dv

pytestmark = pytest.mark.filterwarnings("error")

EDGES = "rain -> irrigation; rain -> crop; irrigation -> crop"
FARM = dv.parse(EDGES)
OLD_DAGITTY = "irrigation E\ncrop O\nrain 1\n\nirrigation crop\nrain irrigation crop\n"
GML = """graph [ directed 1
 node [id 0 label "rain"] node [id 1 label "irrigation"] node [id 2 label "crop"]
 edge [source 0 target 1] edge [source 0 target 2] edge [source 1 target 2] ]"""
TETRAD = (
    "Graph Nodes:\nrain;irrigation;crop\n\nGraph Edges:\n1. rain --> irrigation\n"
    "2. rain --> crop dd nl\n3. irrigation --> crop\n\nGraph Attributes:\nScore: -3.5\n"
)
NOTATIONS = {
    "native": f"dag {{ {EDGES} }}",
    "dot": f"digraph {{\n{EDGES}\n}}",
    "lavaan": "# a model\ncrop ~ rain + irrigation\nirrigation ~ rain",
    "mermaid": "flowchart LR\n  R[rain] --> I[irrigation] --> crop\n  R --> crop",
    "gml": GML,
    "tetrad": TETRAD,
}


@pytest.mark.parametrize("notation", NOTATIONS)
@pytest.mark.parametrize(
    ("extension", "around"),
    [
        ("dag", "{}"),
        ("R", "library(dagitty)  # it's needed\n# g <- 'dag {{ a -> b }}'\ng <- '{}'\nplot(g)"),
        ("py", "import dowhy\ngraph = '''\n{}\n'''\nfit = smf.ols('y ~ x + z', data)"),
        ("md", "# Farming\n\nIt's rain -> crop.\n\n```\n{}\n```\n\n```sh\nls -> out\n```\n"),
        ("qmd", "---\ntitle: Farming\n---\n\n```{{r}}\n#| echo: false\nm <- '{}'\n```\n"),
    ],
)
def test_every_notation_is_found_wherever_it_stands(notation, extension, around):
    text = around.format(NOTATIONS[notation])
    for ending in "\n", "\r", " \r\n":
        Path(f"g.{extension}").write_bytes(text.replace("\n", ending).encode())
        assert dv.parse(text) == dv.read(f"g.{extension}") == FARM


@pytest.mark.parametrize(
    "text",
    [
        f"g <- dagitty::dagitty('{EDGES}')",
        f'g <- "{EDGES}"',
        f'"dag {{ {EDGES} }}"',
        f'g <- dagitty("dag {{ \\"rain\\" -> crop\\n{EDGES} }}")',
        f'g = ("digraph {{"\n     "{EDGES}"\n     "}}")',
        f"```\n{EDGES}\n```",
        'library(ggdag)\ng <- dag("rain -> irrigation", "rain -> crop", "irrigation -> crop")',
        'e <- "rain -> {irrigation crop}"\ng <- ggdag::dag(e, "irrigation -> crop")',
        f"g <- 'dag {{ {EDGES} }}'\ncat(paste('DAG:', g))\ng <- dagitty(g)\np <- c(g, 1)",
        f"g = 'digraph {{ {EDGES} }}'\nm = CausalModel(graph=g.replace('\\n', ' '))",
        f"g = 'digraph {{ {EDGES} }}'\ndata.replace('a', 'b')\ng = 1\nh = g + 1",
        f"Output:\n```\nx -> y\n```\n~~~dot\ndigraph {{ {EDGES} }}\n~~~",
        "fit <- sem('crop ~ rain + irrigation; irrigation ~ rain', data = farms)",
    ],
)
def test_other_ways_to_hold_a_graph(text):
    assert dv.parse(text) == FARM


def test_marks_that_the_code_adds_are_kept():
    marked = FARM.replace(treatment="irrigation", outcome="crop", latent="rain")
    script = f"""g <- dagitty("dag {{ rain [exposure] {EDGES} }}")
    hidden <- c("rain")
    exposures(g) <- "irrigation"; outcomes(g) = "crop"
    latents(g) <- hidden"""
    assert dv.parse(script) == marked
    call = f"CausalModel(data=df, treatment=['irrigation'], outcome='crop', graph='''{GML}''')"
    assert dv.parse(call) == marked.replace(latent=())
    placed = dv.parse(f"{script}\ncoordinates(g) <- list(x = c(rain = 1), y = c(rain = -2))")
    assert placed.attributes_of("rain") == {"pos": "1,-2"}


def test_gml_as_dowhy_users_write_it():
    dag = dv.parse(
        'graph[directed 1node[ id "U" label "Unobserved Confounders"]node[ id "x"]'
        'node[id "y" label "y" outcome 1 graphics [w 3]] node[id "v" observed "no"]'
        'edge[source "U" target "x" sign "+"]edge[source "x" target "y" coef 0.4]]'
    )
    assert dag == dv.parse(
        '{"Unobserved Confounders" v} [latent] y [outcome] "Unobserved Confounders" -> x [+] '
        "x -> y [0.4]"
    )
    with pytest.warns(dv.DagovbWarning, match="weight=0.4 is not understood"):
        dv.parse(GML.replace("target 1]", "target 1 weight 0.4]"))


def test_dagittys_old_format_and_tetrads_latent_nodes():
    assert dv.parse(OLD_DAGITTY) == FARM.replace(treatment="irrigation", outcome="crop")
    dag = dv.parse("a%20b U @0,1\nc A @2,1\n\na%20b c @1,1\n")
    assert dag == dv.parse('"a b" [latent, pos="0,1"] c [adjusted, pos="2,1"] "a b" -> c')
    assert dv.parse(TETRAD.replace("rain;", "(rain);")) == FARM.replace(latent="rain")


@pytest.mark.parametrize("name", ["g.dag", "g.dot"])
@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("a <- dagify(y ~ x)\n\nb <- 'dag { y -> x }'", r"1 \(a, line 1\) and 2 \(b, line 3"),
        ("```mermaid\ngraph TD; a-->b\n```\n```r\ndagify(y ~ x)\n```", r"line 2\) and 2 \(line 5"),
        ("Text\n\n```r\n\ng <- dagitty('dag {\n a -> ] }')\n```", "Line 6, column 7"),
        ('g = f"digraph {{ {x} -> y }}"', "from pieces"),
        ('g = "digraph {{ {} -> y }}".format(x)', "from pieces"),
        ('g = "digraph { %s -> y }" % x', "from pieces"),
        ('g <- dagitty(paste("dag { a -> b", more, "}"))', "from pieces"),
        ("g <- dagitty('dag { a -> b }')\nlatents(g) <- setdiff(a, b)", "are computed"),
        ("v <- 'a'\nv <- 'b'\ng <- dagitty('dag { a -> b }')\nlatents(g) <- v", "are computed"),
        ("g <- dagitty('dag { a -> b }')\nlatents(g) <- 'c'", "not in the graph"),
        ('g <- dag("x -> y", more)', "from pieces"),
        ('g <- dag("x -> y", "z -> x"', "never closed"),
        ("dagify(y ~ x + z), x ~ z)", r"Line 1: A \) here closes nothing"),
        ("g <- dagify(y ~ x + z),\n  x ~ z\n)", r"Line 3: A \) here closes nothing"),
        ("import networkx as nx\ng = nx.DiGraph()", "R or Python code"),
        ("fit = smf.ols('y ~ x + z', data)\nformula = 'y ~ x'", "R or Python code"),
        (GML.replace("directed 1", "name 1"), "undirected"),
        (GML.replace("target 1", "target 7"), "not valid GML"),
        (GML.replace('"crop"', '"rain"'), "Two nodes have the label"),
        (TETRAD.replace("rain --> crop", "rain o-> crop"), "Line 6: Tetrad's edge"),
        (OLD_DAGITTY + "rain pests", "Line 7.*dagitty's old format"),
        (f"diagraph {{ {EDGES} }}", "Only 'dag' or 'digraph'"),
        (f"diagraph G\n{{\n{EDGES}\n}}", "Only 'dag' or 'digraph'"),
        (f"Farming\ndag {{ {EDGES} }}", "Only 'dag' or 'digraph'"),
        ('{"rain": ["crop"]}', "JSON"),
        ('[("rain", "crop")]', "Python list"),
        ('<?xml version="1.0"?><graphml/>', "XML"),
        ("from,to\nrain,crop\n", "a table"),
        ("rain;crop\nrain;irrigation\n", "a table"),
        ("rain\tcrop\nrain\tirrigation\n", "a table"),
        ("  dose   pain\n   1.0    4.5\n   2.0    3.1\n", "a table"),
        ("Rain causes irrigation and crop.", "no graph here"),
        ("rain  crop\nrain  irrigation", "no graph here"),
        ("crop = rain\nirrigation = rain", "no graph here"),
        ("We assume that rain -> crop", "two words"),
    ],
)
def test_text_that_is_no_graph_is_refused_by_name(text, named, name):
    Path(name).write_text(text)
    with pytest.raises(dv.DagovbError, match=named):
        dv.read(name)


@pytest.mark.parametrize(
    "text",
    [
        "# from dagify(y ~ x)\nx -> y ]",
        'dag { "y ~ x" [latent ] ] }',
        "x [exposure, kind=logistic]\ny [outcome, noise_sd=big]",
        "a -> b; c -> d;\ne -> f; g ->",
    ],
)
def test_a_mistake_in_our_own_syntax_keeps_its_place(text):
    with pytest.raises(dv.DagovbError, match=r"^Line \d"):
        dv.parse(text)


def test_a_graph_with_no_edges_needs_a_mark_braces_or_a_single_line():
    assert dv.parse("a; b") == dv.parse("a  b") == dv.DAG(nodes=["a", "b"])
    assert dv.parse("dag { a; b }").nodes == dv.parse("a [exposure]; b").nodes == ("a", "b")


def test_a_script_is_never_read_as_the_native_format():
    Path("g.R").write_text("x <- 5\ny <- x")
    with pytest.raises(dv.DagovbError, match="no graph here"):
        dv.read("g.R")


@pytest.mark.parametrize("text", [",a,b\na,0,1\nb,0,0\n", "a,b,c\n0,0.4,1\n0,0,1\n0,0,0\n"])
def test_an_adjacency_matrix_is_refused_by_name(text):
    Path("g.csv").write_text(text)
    with pytest.raises(dv.DagovbError, match="adjacency matrix"):
        dv.read("g.csv")
