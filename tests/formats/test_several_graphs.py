import json
from pathlib import Path

import pytest

import dagovb as dv
from dagovb.cli import main

pytestmark = pytest.mark.filterwarnings("error")

CHUNKS = [
    'fork <- dagitty::dagitty("dag { z -> {x y}  x -> y }")',
    "chain <- dagify(m ~ x, y ~ m) |> tidy_dagitty()",
    'exposures(fork) <- "x"\noutcomes(fork) <- "y"\nlatents(chain) <- "m"',
]
FORK = dv.parse("z -> {x y}  x -> y", treatment="x", outcome="y")
CHAIN = dv.parse("m [latent]  x -> m -> y")


def notebook(*cells):
    """Each cell is a kind and a text. Every output holds a graph that must not count."""
    outputs = [{"output_type": "stream", "text": ["dagify(a ~ b)"]}]
    listed = [
        {"cell_type": kind, "source": text.splitlines(keepends=True), "outputs": outputs}
        for kind, text in cells
    ]
    return json.dumps({"cells": listed, "nbformat": 4}, indent=1)


DOCUMENTS = {
    "g.R": "\n".join(CHUNKS),
    "g.Rmd": "".join(f"It's prose :)\n\n```{{r, echo=FALSE}}\n{code}\n```\n" for code in CHUNKS),
    "g.ipynb": notebook(("markdown", "It's prose :)"), *(("code", code) for code in CHUNKS)),
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_graph_is_taken_by_name_or_number_with_its_own_marks(name):
    Path(name).write_text(DOCUMENTS[name])
    for which, dag in {"fork": FORK, 1: FORK, "chain": CHAIN, 2: CHAIN, "2": CHAIN}.items():
        assert dv.read(name, graph=which) == dv.parse(DOCUMENTS[name], graph=which) == dag


@pytest.mark.parametrize(
    ("name", "listed"),
    [
        ("g.R", "1 (fork, line 1) and 2 (chain, line 2)"),
        ("g.Rmd", "1 (fork, line 4) and 2 (chain, line 9)"),
        ("g.ipynb", "1 (fork, line 1 of cell 2) and 2 (chain, line 1 of cell 3)"),
    ],
)
@pytest.mark.parametrize("which", [None, 0, 3, -1, True, "", "frok"])
def test_without_a_clear_choice_they_are_listed(name, listed, which):
    Path(name).write_text(DOCUMENTS[name])
    with pytest.raises(dv.DagovbError, match="graph=") as error:
        dv.read(name, graph=which)
    assert listed in str(error.value)


def test_a_variable_that_is_used_again_gives_each_graph_its_own_marks():
    code = """g <- dagify(y ~ x)
    exposures(g) <- "x"
    text <- "dag { a -> b }"
    g <- text %>% dagitty::dagitty()
    latents(g) <- "a"
    dagify(d ~ c) -> last
    outcomes(last) <- "d"
    """
    Path("g.R").write_text(code)
    assert dv.read("g.R", graph=1) == dv.parse("x [exposure]  x -> y")
    assert dv.read("g.R", graph="text") == dv.parse("a [latent]  a -> b")
    assert dv.read("g.R", graph="last") == dv.parse("d [outcome]  c -> d")
    with pytest.raises(dv.DagovbError, match="More than one graph is called 'g'"):
        dv.parse("g <- dagify(y ~ x); g <- dagify(x ~ y)", graph="g")


def test_each_of_dowhys_models_marks_its_own_graph():
    code = """one = "digraph { x -> y }"
two = "digraph { y -> x }"
CausalModel(df, treatment="x", outcome="y", graph=one)
CausalModel(df, treatment="y", outcome="x", graph=two.replace("\\n", " "))"""
    assert [dv.parse(code, graph=name).treatment for name in ("one", "two")] == ["x", "y"]


def test_marks_that_could_belong_to_any_graph_are_left_out_with_a_warning():
    code = "a <- dagify(y ~ x); b <- dagify(x ~ y); copy <- a; latents(copy) <- 'x'"
    with pytest.warns(dv.DagovbWarning, match="latents.*left out"):
        assert not dv.parse(code, graph="a").latent


def test_a_model_that_is_fitted_counts_beside_a_graph():
    code = "m <- 'y ~ x; x ~ z'\nfit <- sem(m, d)\ng <- dagify(x ~ y)\nother <- 'f =~ a + b'"
    with pytest.raises(dv.DagovbError, match="There are 2 graphs"):
        dv.parse(code)
    assert dv.parse(code, graph="other").latent == {"f"}


@pytest.mark.parametrize(
    "change",
    [
        'm <- paste(m, "\\nx ~~ y")\nfit <- sem(m, d)',
        'fit <- sem(paste0(m, "; x ~~ y"), d)',
        'fit <- sem(c(m, "x ~~ y"), d)',
        'more <- m |> paste("x ~~ y")',
        'more <- glue::glue("{m}; x ~~ y")',
        'm += "x ~~ y"',
        'm = m + "x ~~ y"',
        'm = m.replace("z", "w")',
        'm = f"{m}; x ~~ y"',
        'm = "; ".join([m, "x ~~ y"])',
    ],
)
def test_text_that_code_changes_is_another_graph_which_cannot_be_read(change):
    code = f'm <- "y ~ x + z\nx ~ z"\n{change}'
    with pytest.raises(dv.DagovbError, match="There are 2 graphs"):
        dv.parse(code)
    with pytest.raises(dv.DagovbError, match=r"Line 3: .* from pieces"):
        dv.parse(code, graph=2)
    assert dv.parse(code, graph=1) == dv.parse("z -> {x y}  x -> y")


def test_a_fault_in_one_graph_leaves_the_others_readable():
    text = notebook(
        ("markdown", "```mermaid\ngraph LR\n a --> b\n```"),
        ("code", '%matplotlib inline\ng = """digraph {\n a -> ] }"""'),
    )
    assert dv.parse(text, graph=1) == dv.parse("a -> b")
    with pytest.raises(dv.DagovbError, match="Line 3 of cell 2, column 7"):
        dv.parse(text, graph="g")


@pytest.mark.parametrize("text", ["a -> b", "[]", '{"cells": [1]}', '{"worksheets": []}'])
def test_a_file_that_is_no_notebook_is_named(text):
    Path("g.ipynb").write_text(text)
    with pytest.raises(dv.DagovbError, match="not the JSON of a notebook"):
        dv.read("g.ipynb")


@pytest.mark.parametrize("name", ["g.dag", "g.csv", "g.lav", "g.R"])
def test_the_only_graph_is_the_first(name):
    dv.write(dv.parse("x -> y"), name)
    assert dv.read(name, graph=1) == dv.parse("x -> y")
    with pytest.raises(dv.DagovbError, match="only one graph here"):
        dv.read(name, graph=2)


def test_the_command_line_chooses_too(capsys):
    Path("g.R").write_text(DOCUMENTS["g.R"])
    assert main(["check", "g.R"]) == 2
    assert "--graph" in capsys.readouterr().err
    assert main(["check", "g.R", "--graph", "fork", "--controls", "z"]) == 0
    assert main(["check", "g.R", "--graph", "1"]) == 1
