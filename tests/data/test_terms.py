"""Backgrounds, products, treatments of several levels, and powers of a node."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dagovb as dv
from dagovb.cli import main
from tests.data.oracle import reference, survey

DATA = survey()


def graph(text):
    return dv.parse(text, treatment="d", outcome="y")


def test_a_background_is_held_fixed_and_keeps_the_bound():
    dag = graph("u [latent]  {u a} -> {d y} [+]  d -> y")
    found = dv.estimate(dag, DATA, background=["b", "town"], cluster="school")
    fit = reference(DATA, "y", ["d", "a", "b", "town"], cluster="school")
    assert (found.verdict, found.controls) == ("upper bound", ("a",))
    assert (found.estimate, found.se) == pytest.approx((fit.params["d"], fit.bse["d"]))
    with pytest.raises(dv.DagovbError, match="made from the node 'a'"):
        dv.estimate(dag, DATA, background="a^2")


def test_a_background_is_a_control_for_the_rules_on_binary_variables():
    data = DATA.assign(d=DATA.d > 1, y=DATA.y > 2)
    found, as_node = dv.estimate(graph("d -> y"), data, background="a"), graph("a -> {d y}  d -> y")
    assert found.estimate == pytest.approx(dv.estimate(as_node, data).estimate)
    few = data.head(30)  # too few to show that a straight line will do
    assert dv.estimate(graph("d -> y"), few, background="a", method="ols").verdict == "approximate"


def test_a_background_is_held_fixed_in_every_test_and_on_the_command_line(capsys):
    data = dv.simulate(dv.parse("b -> {z y} [1]  z -> d -> y [1]"), 500)
    dag = graph("z -> d -> y")
    assert dv.local_tests(dag, data).contradicted
    data.to_csv("data.csv", index=False)
    dv.write(dag, "g.dag")
    main(["analyze", "g.dag", "--data", "data.csv", "--background", "b", "--json"])
    found = json.loads(capsys.readouterr().out)
    assert found["estimate"]["background"] == ["b"]
    assert not found["tests"]["contradicted"]


def test_products_equal_statsmodels():
    data = DATA.assign(sex=["f", "m"] * 200, b=DATA.b.mask(DATA.index < 5), k=DATA.school % 3)
    terms = ["a:b", "log(w) : a^2", "sex:c", "region:C(k)"]
    made = data.assign(
        p=data.a * data.b,
        q=np.log(data.w) * data.a**2,
        r=(data.sex == "m") * data.c,
        s=data.region + data.k.astype(str),
    )
    found = dv.frisch_waugh(data, "y", "d", terms, cluster="region:C(k)")
    fit = reference(made.dropna(), "y", ["d", *"pqr"], cluster="s")
    assert found.estimate == pytest.approx(reference(made.dropna(), "y", [*"dpqrs"]).params["d"])
    found = dv.frisch_waugh(data, "y", "d", terms[:3], cluster="region:C(k)")
    assert (found.n, found.se) == (395, pytest.approx(fit.bse["d"]))
    named = dv.frisch_waugh(DATA.assign(**{"a:b": DATA.c}), "y", "d", "a:b")
    assert named.estimate == pytest.approx(reference(DATA, "y", ["d", "c"]).params["d"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"background": "b:exit()"}, "no column 'exit"),
        ({"background": "b:region"}, "labels of 'region'"),
        ({"background": "log(b):c"}, "not finite"),
        ({"background": "b:d"}, "made from the node 'd'"),
        ({"columns": {"a": ["a", "a:d"]}}, "both 'd' and 'a'"),
        ({"cluster": "school:school"}, "For combinations"),
        ({"base": 1}, "three or more labels"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(dv.DagovbError, match=message):
        dv.estimate(graph("a -> {d y}  d -> y"), DATA, **options)


ARMS = pd.read_csv(Path(__file__).parent / "files" / "three_arms.csv").rename(columns={"arm": "d"})


@pytest.mark.parametrize("base", [None, "none"])
def test_each_level_has_its_contrast(base):
    found = dv.estimate(graph("z -> {d y}  {d w} -> y"), ARMS, base=base)
    order = ["none", "high", "low"] if base else ["high", "low", "none"]
    fit = reference(ARMS.assign(d=pd.Categorical(ARMS.d, order)), "y", ["d", "w", "z"])
    ours = found.to_frame().set_index("level")
    theirs = pd.concat([fit.params, fit.bse, fit.conf_int()], axis=1)[1:3]
    assert list(ours.index) == list(theirs.index)
    assert np.allclose(ours, theirs)
    assert np.allclose(found.fit.params[ours.index], ours.estimate)
    assert (found.verdict, found.estimate, found.lower, found.interval) == ("unbiased", *[None] * 3)
    assert all(level in text for level in ours.index for text in (str(found), str(found.table())))


def test_levels_get_no_direction_and_no_weighting():
    dag = graph("z -> {d y} [+]  d -> y [+]")
    found = dv.estimate(dag, ARMS, [])
    assert (found.verdict, found.to_frame().low.isna().all()) == ("biased", True)
    assert dv.estimate(dag, ARMS.assign(y=ARMS.y > 0)).method == "ols"
    assert "d[low]" in dv.report(graph("u [latent]  {u z} -> {d y}  d -> y"), data=ARMS).to_html()
    assert dv.estimate(graph("d -> y  d <-> y"), ARMS).verdict == "unidentified"


def test_a_mediator_with_its_square_keeps_the_direction():
    """With skewed noise and a curved, rising effect of m. The true effect is by intervention."""
    u, *noise = np.random.default_rng(0).uniform(size=(4, 50_000)) ** 3

    def outcome(d):
        m = 3 - d + noise[1]
        return m, 0.5 * d + u + 2 * m - 0.2 * m**2 + noise[2]

    d = u + noise[0]
    data = pd.DataFrame({"d": d, "m": outcome(d)[0], "y": outcome(d)[1]})
    text, columns = "u [latent]  u -> {d y} [+]  d -> m [-]  {d m} -> y [+]", {"m": ["m", "m^2"]}
    found = dv.estimate(graph(text), data, "m", columns=columns)
    assert found.verdict == "upper bound"
    assert found.upper > np.mean(outcome(d + 0.01)[1] - outcome(d)[1]) / 0.01
    assert dv.estimate(graph(f"{text}  u -> m [-]"), data, "m", columns=columns).bias is None
    ladder = dv.ladder(data, "y", "d", [["m", "m^2"]], dag=graph("d -> m [-]  {d m} -> y [+]"))
    assert (ladder.moves[0].predicted, ladder.moves[0].observed) == ("+", "+")


def test_stated_sizes_point_to_bounds():
    assert "bounds also" in str(dv.estimate(graph("u [latent]  u -> {d y} [0..1]  d -> y"), DATA))
