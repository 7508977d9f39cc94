import pytest

import dagovb as dv
from dagovb.formats import to_text

pytestmark = pytest.mark.filterwarnings("error")


def test_dagify_with_everything():
    dag = dv.parse(
        """
        library(ggdag)
        places <- list(x = c(x = 0, y = 2, `a b` = -1), y = c(x = 0, y = 1.5, `a b` = -1))
        dag <- ggdag::dagify(
          y ~ x + `a b`,  # the outcome, it's true
          # y ~ nothing,
          x + m ~ u,
          m ~ ~y, x ~~ y,
          exposure = "x", outcome = 'y', latent = c("u", "m"),
          labels = c(x = "Years of\\nschool", "y" = "Pay"),
          coords = places,
        ) |> tidy_dagitty()
        """
    )
    assert dag == dv.parse(
        """x [exposure, label="Years of\nschool", pos="0,0"]  y [outcome, label=Pay, pos="2,-1.5"]
        "a b" [pos="-1,1"]  {u m} [latent]  {x "a b"} -> y  u -> {x m}  {m x} <-> y"""
    )


def test_coords_in_a_data_frame_or_from_a_function():
    frame = 'data.frame(name = c("x", "y"), x = c(0, 1), y = c(2, 3))'
    assert dv.parse(f"dagify(y ~ x, coords = {frame})").attributes_of("y") == {"pos": "1,-3"}
    with pytest.warns(dv.DagovbWarning, match="coords are left out"):
        assert dv.parse("dagify(y ~ x, coords = time_ordered_coords())") == dv.parse("x -> y")


def test_lavaan_with_everything():
    dag = dv.parse(
        """
        ability =~ NA*iq + 0.8*kww +   # measurement
                   start(1)*gpa
        wage + hours ~ b*educ
                       + -1e-2*ability  ! a second kind of comment
        educ ~ (-0.5)*ability; educ ~ 12*1; wage ~ 1
        wage ~~ 0.25*hours + 1.25*wage
        educ ~~ 4*educ; iq ~~ iq; iq ~~ kww + 0*gpa
        twice := 2*b
        """
    )
    assert dag == dv.parse(
        """ability [latent]  educ [intercept=12, eps=4]  wage [eps=1]  ability -> {iq gpa}
        ability -> kww [0.8]  educ -> {wage hours}  ability -> {wage hours} [-0.01]
        ability -> educ [-0.5]  wage <-> hours [0.25]  iq <-> kww"""
    )


@pytest.mark.parametrize(
    ("text", "remark"),
    [
        ("m ~ a*x; y ~ a*m", r"labelled alike \(a\)"),
        ("y ~ b*x; b == 0", "constraint 'b == 0' is left out"),
        ("y ~ c(1, 2)*x", r"constraint c\(1, 2\) on x"),
        ('f =~ a + equal("f=~a")*b', "constraint equal"),
        ("y ~ 1/2*x", "constraint 1/2 on x"),
        ("y ~ x; y | t1", "threshold"),
        ("y ~ x; y ~~ 0*y", "variance of y"),
        ("f =~ a + 0.5*b + c", r"loading of a on f is fixed too.*NA\*a"),
        ("f =~ a; y ~ f", "a to measure f without error"),
        ("f <~ a + b; y ~ f", "composite f"),
    ],
)
def test_what_a_dag_cannot_hold_is_named(text, remark):
    with pytest.warns(dv.DagovbWarning, match=remark):
        dv.parse(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("dagify(y ~ x,\n y ~ x * z)", "Line 2.*no interaction"),
        ("dagify(y ~ log(x))", "plain names"),
        ("dagify(formula)", "variable that holds a formula"),
        ('dagify(y ~ x, exposre = "x")', "argument exposre"),
        ('dagify(y ~ x, latent = "u")', "'u' is marked latent"),
        ("dagify(y ~ x, latent = hidden)", "are computed"),
        ("dagify(y ~ x, x ~ z", "never closed"),
        ("y ~ x\ny ~ x:z", "Line 2.*interaction"),
        ("y ~ log(x)", "not a plain name"),
        ("y ~ x z", "not a plain name"),
        ("y ~ 0.5*x - 0.4*z\nx ~ z", r"Line 1: '0.5\*x - 0.4\*z' is not one term"),
        ("y ~ x\n  0.4*z", "not one term"),
        ("y ~ x - b*z", "not one term"),
        ("y ~ x - 0.5?z", "not a plain name"),
        ("level: 1\n y ~ x\nlevel: 2\n y ~ w", "one group or level"),
    ],
)
def test_faults_are_named(text, cause):
    with pytest.raises(dv.DagovbError, match=cause):
        dv.parse(text)


def test_dagify_is_written_with_names_as_text():
    dag = dv.DAG(
        [("x", "a`); quit(`"), ("if", "x")],
        bidirected=[("if", "x")],
        treatment="x",
        nodes={"x": {"label": 'say "hi"'}},
    )
    assert to_text(dag, "dagify").splitlines() == [
        "dag <- ggdag::dagify(",
        r"  `a\x60); quit(\x60` ~ x,",
        "  x ~ `if`,",
        "  `if` ~ ~x,",
        '  exposure = c("x"),',
        r'  labels = c(x = "say \"hi\"")',
        ")",
    ]
    placed = dv.parse('x [pos="0,1.5"] y [pos="-1,-2"] x -> y')
    for graph in dag, placed:
        dv.write(graph, "g.R")
        assert dv.read("g.R") == graph


def test_lavaan_is_written_with_no_covariance_that_the_dag_lacks():
    dag = dv.parse("u [latent]  u -> {x y}  x -> y [0.4]  z -> x  w -> y  x <-> y  lone")
    assert to_text(dag, "lavaan").splitlines() == [
        "u =~ x + y  # any scale",
        "y ~ 0.4*x + w",
        "x ~ z",
        "x ~~ y",
        "w ~~ 0*z",
        "lone ~~ lone",
    ]
    dv.write(dag, "g.lav")
    assert dv.read("g.lav") == dag
    with pytest.raises(dv.DagovbError, match="no way to quote the name 'a b'"):
        to_text(dv.parse('"a b" -> y'), "lavaan")


@pytest.mark.parametrize(
    ("notation", "lost"),
    [
        ("dagify", r"sizes \(x to y and y to z\), marks \(z is selected\), nodes .*\(w\) and attr"),
        ("lavaan", r"sizes \(x to y\), marks \(x is exposure and z is selected\) and attributes"),
    ],
)
def test_writing_says_what_is_lost(notation, lost):
    dag = dv.parse("x [exposure, noise_sd=2]  x -> y [+]  y -> z [2]  z [selected]  w")
    with pytest.warns(dv.DagovbWarning, match=lost):
        to_text(dag, notation)


@pytest.mark.parametrize(
    ("edges", "loadings"),
    [
        ("u -> x  u -> y [0.5]  u -> w", "NA*x + 0.5*y + w"),
        ("u -> x [2]  u -> y  u -> w", "2.0*x + y + w"),
        ("z -> u [0.5]  u -> {x y w}", "NA*x + y + w"),
        ("u -> {x y w}", "x + y + w  # any scale"),
    ],
)
def test_the_first_loading_is_freed_if_another_number_sets_the_scale(edges, loadings):
    dag = dv.parse(f"u [latent]  {edges}")
    assert to_text(dag, "lavaan").splitlines()[0] == f"u =~ {loadings}"
    assert dv.parse(to_text(dag, "lavaan")) == dag


@pytest.mark.parametrize(
    ("text", "graph"),
    [
        ("y ~ x + z", "{x z} -> y  x <-> z"),
        ("y ~ x + z; x ~~ 0*z", "{x z} -> y"),
        ("y ~ x + z + w; x ~~ z", "{x z w} -> y  x <-> z"),
        ("y ~ x; z ~ x", "x -> {y z}  y <-> z"),
        (
            "f =~ a + b; g =~ c + d",
            "{f g} [latent]  f -> a [1]  f -> b  g -> c [1]  g -> d  f <-> g",
        ),
        ("f =~ a + b; f + y ~ x", "f [latent]  f -> a [1]  f -> b  x -> {f y}  f <-> y"),
        ("f =~ a + b; y ~ f + x", "f [latent]  f -> a [1]  f -> b  {f x} -> y"),
        ("f =~ label*a; f =~ b", "f [latent]  f -> a [1]  f -> b"),
        ("f =~ start(2)*a + b", "f [latent]  f -> a [2]  f -> b"),
        ("f =~ NA*a + label*a + b", "f [latent]  f -> {a b}"),
        ("f =~ NA*a + b; f ~~ 1*f", "f [latent, eps=1]  f -> a [+]  f -> b"),
    ],
)
def test_lavaans_defaults_are_part_of_the_model(text, graph):
    """The pairs and the fixed loadings are those that lavaanify() gives for sem()."""
    assert dv.parse(text) == dv.parse(graph)


def test_a_model_saved_by_0_2_0_gains_only_a_unit_for_its_latent_node():
    saved = "u =~ x + y\ny ~ 0.4*x + w\nx ~ z\nx ~~ y\nw ~~ 0*z\nlone ~~ lone\n"
    dag = dv.parse("u [latent]  u -> {x y}  x -> y [0.4]  z -> x  w -> y  x <-> y  lone")
    assert dv.parse(saved) == dag.with_edge("u", "x", 1)


def test_a_starting_value_is_no_coefficient():
    assert dv.parse("y ~ 0.5?x + (-1)?z; x ~ z") == dv.parse("{x z} -> y  z -> x")
