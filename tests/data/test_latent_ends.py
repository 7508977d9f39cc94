"""A latent treatment or outcome, against lavaan's answers and against known truths."""

import json
import math
import os

import pandas as pd
import pytest

import dagovb as dv
from dagovb.cli import main
from tests.data.test_lavaan_fits import FILES, SAMPLES
from tests.latent_designs import BOTH, DESIGNS, Design

ROWS = DESIGNS["both latent"].rows(1)
SIGNED = "f [latent]  g [latent]  f -> {f1 f2 f3} [+]  g -> {g1 g2 g3} [+]"


def bounds(text, rows=ROWS, ends=("f", "g"), **options):
    return dv.bounds(Design(text, ends=ends).dag, rows, **options)


@pytest.mark.parametrize("case", list(pd.read_csv(FILES / "latent_ends.csv").itertuples()))
def test_the_effect_and_the_fit_are_lavaans(case):
    n, table = SAMPLES[case.sample]
    dag = dv.parse(case.model, treatment=case.treatment, outcome=case.outcome)
    found = dv.bounds(dag, table, n=int(n), effect=case.effect)
    assert (found.lower, found.upper) == pytest.approx((case.std_lv,) * 2, abs=1e-4)
    assert found.whole_dag.se == pytest.approx(case.se, rel=0.01)
    fitted = dv.fit_edges(dag, table, n=int(n))
    assert (found.test.chi_squared, fitted.cfi, fitted.rmsea) == pytest.approx(
        (case.chisq, case.cfi, case.rmsea), abs=1e-4
    )


@pytest.mark.parametrize(
    ("text", "rows", "sign"),
    [
        (BOTH.replace("=~ ", "=~ NA*") + "; f ~~ 4*f; g ~~ 2*g", ROWS, 1),
        (BOTH.replace("f1 + f2", "f2 + f1"), ROWS.assign(f2=100 * ROWS.f2), 1),
        (BOTH.replace("f1", "-2*f1"), ROWS, -1),
        (BOTH, ROWS.assign(g1=-ROWS.g1), -1),
    ],
)
def test_the_scale_changes_nothing_and_the_first_indicator_sets_the_sign(text, rows, sign):
    assert bounds(text, rows).lower == pytest.approx(sign * bounds(BOTH).lower, abs=1e-5)


def test_a_faint_first_indicator_leaves_the_sign_open():
    rows = Design(BOTH, loadings=(0.0, 0.8, 0.8)).rows(0)
    found = bounds(BOTH, rows)
    low, high = found.interval
    assert low == -high < -0.5
    assert not found.is_reportable
    assert "can't tell its high values" in str(found)
    reordered = BOTH.replace("f1 + f2", "f2 + f1").replace("g1 + g2", "g2 + g1")
    assert bounds(reordered, rows).interval[0] > 0.2


def test_a_factor_of_factors_turns_with_its_first_factor():
    text = "f =~ {}; g =~ g1 + g2 + g3; top =~ f + g + m; c ~ top"
    rows = ROWS.assign(f1=DESIGNS["both latent"].rows(2).f1)
    faint, firm = (
        bounds(text.format(items), rows, ("top", "c")).whole_dag.faintly_oriented
        for items in ("f1 + f2 + f3", "f2 + f1 + f3")
    )
    assert (faint, firm) == (("top",), ())


def test_one_indicator_gives_the_bounds_of_reliability():
    """The slope is r sd(y) / λ, for a loading λ from r to 1."""
    r, sd = ROWS.f1.corr(ROWS.y), ROWS.y.std(ddof=0)
    for size, ends in ("+", (r, 1)), ("std=0.7..0.9", (r / 0.9, r / 0.7)):
        found = bounds(f"f [latent]  f -> f1 [{size}]  f -> y", ends=("f", "y"))
        assert (found.lower / sd, found.upper / sd) == pytest.approx(ends, abs=1e-4)
        assert math.isnan(found.route.se)


def test_a_hidden_confounder_leaves_what_its_sizes_allow():
    assert bounds(f"{SIGNED}  f -> g  f <-> g").interval == (-math.inf, math.inf)
    r = bounds(f"{SIGNED}  f -> g").lower
    found = bounds(f"{SIGNED}  f -> g [-]  u [latent]  u -> {{f g}} [std=0.1..0.4]")
    assert (found.lower, found.upper) == pytest.approx((r - 0.16, r - 0.01), abs=1e-4)
    assert found.opposed == "-"


def test_a_missing_arrow_into_a_latent_end_is_tried():
    found = bounds("f =~ f1 + f2 + f3; y ~ f + c", ends=("f", "y"))
    assert found.contradicted
    assert ("c", "→", "f") in [arrow.edge for arrow in found.whole_dag.restoring]
    assert "gives no bounds to report" in str(found)


def test_a_heywood_case_has_an_interval_and_no_estimate():
    found = bounds(BOTH, DESIGNS["near a Heywood case"].rows(0))
    assert not found.is_reportable
    assert found.interval[0] < 0.5 < found.interval[1] < 1
    assert "leaves g1 no noise" in str(found)
    assert "Only the interval is given" in str(found.table())


def test_an_indicator_with_gaps_is_worth_its_rows():
    assert bounds(BOTH, ROWS.assign(f2=ROWS.f2.mask(ROWS.index < 30))).n == 270


def test_the_units_are_stated_everywhere():
    found = dv.bounds(DESIGNS["latent outcome"].dag, ROWS)
    for text in found, found.paragraph, found.table(), found.plot().get_xlabel():
        assert "in standard deviations of g per unit of x" in " ".join(str(text).split())
    assert "g is measured by g1, g2 and g3, and g → g1 [+] says" in found.paragraph


@pytest.mark.parametrize(
    ("text", "rows", "options", "message"),
    [
        ("f [latent]  f -> g", ROWS, {}, "'f' is marked latent.*draw its indicators"),
        (BOTH.replace("=~ ", "=~ NA*"), ROWS, {}, "which values of 'f' are high"),
        (f"{SIGNED} f -> g", ROWS.filter(like="f"), {}, "'g' is latent, and the data have no"),
        (SIGNED, ROWS, {}, "no path for the effect of f on g"),
        (f"{SIGNED} f -> g  f [kind=binary]", ROWS, {}, "latent classes"),
        (BOTH, (ROWS > 0) * 1, {}, "Each indicator of 'f' has two values"),
        (BOTH, ROWS, {"background": "x"}, "leave out background="),
        (BOTH, ROWS, {"route": "sizes"}, "only route is the whole DAG"),
        (BOTH, ROWS, {"benchmark": "c"}, "only route is the whole DAG"),
        (BOTH, ROWS, {"treated": 1}, "Leave out treated="),
    ],
)
def test_what_cannot_be_answered_is_refused_by_name(text, rows, options, message):
    with pytest.raises(dv.DagovbError, match=message):
        bounds(text, rows, **options)


@pytest.mark.parametrize("ask", [dv.check, dv.predict_bias, lambda dag: dv.estimate(dag, ROWS)])
def test_a_regression_points_to_bounds(ask):
    with pytest.raises(dv.DagovbError, match=r"'f' is marked latent.*bounds\(dag, data\)"):
        ask(DESIGNS["both latent"].dag)


@pytest.mark.parametrize("command", ["bounds", "analyze"])
def test_the_command_line_gives_the_bounds(command, tmp_path, capsys):
    graph, data = tmp_path / "model.lav", tmp_path / "rows.csv"
    graph.write_text(BOTH)
    ROWS.to_csv(data, index=False)
    main([command, str(graph), "--data", str(data), "--treatment", "f", "--outcome", "g", "--json"])
    facts = json.loads(capsys.readouterr().out)
    assert (facts["lower"], facts["latent_ends"]) == (pytest.approx(0.433, abs=1e-3), ["f", "g"])


@pytest.mark.parametrize("name", DESIGNS)
def test_a_large_sample_gives_the_effect(name):
    design = DESIGNS[name]._replace(n=100_000)
    found = dv.bounds(design.dag, design.rows(1), effect=design.effect)
    assert found.lower - 0.03 < design.truth < found.upper + 0.03
    assert found.is_point == (name != "one indicator")


@pytest.mark.skipif("DAGOVB_SAMPLES" not in os.environ, reason="takes minutes")
@pytest.mark.parametrize("name", DESIGNS)
def test_the_interval_covers_the_effect(name):
    design, samples = DESIGNS[name], int(os.environ["DAGOVB_SAMPLES"])
    found = (dv.bounds(design.dag, design.rows(i), effect=design.effect) for i in range(samples))
    coverage = sum(b.interval[0] <= design.truth <= b.interval[1] for b in found) / samples
    print(f"{name}: {coverage:.1%}")
    assert coverage > 0.95 - 3 * math.sqrt(0.95 * 0.05 / samples)


def test_held_and_indirect_effects_are_in_the_same_units():
    total, direct = (bounds(BOTH, effect=effect).lower for effect in ("total", "direct"))
    assert bounds(BOTH, held="m").lower == pytest.approx(direct)
    assert bounds(BOTH, effect="indirect").lower == pytest.approx(total - direct)
    with pytest.raises(dv.DagovbError, match="A binary node carries it"):
        bounds(BOTH, ROWS.assign(m=ROWS.m > 0), effect="indirect")
