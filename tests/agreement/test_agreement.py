"""Every feature is asked about the same random study. DAGOVB_GRAPHS=2000 gives the full run.

A failure shows the study. To rebuild it, pass the number in the test's name to `random_study`.
"""

import json
import math
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pytest
from scipy import stats

import dagovb as dv
from dagovb.data.structural.what_if import WhatIf
from dagovb.editor.answers import Answers
from tests.agreement.screens import (
    gives_the_reason_of,
    printed,
    samples_named,
    says_contradicted,
    says_it_fits,
    words,
)
from tests.agreement.studies import ROWS, Study, linear_dag, random_study

STUDIES = int(os.environ.get("DAGOVB_GRAPHS", 40))
VALID = ("unbiased", "among the selected", "approximate")
CHECKED_ON_ROWS = ("not linear", "lagged outcome")
VERDICTS = {"0": "unbiased", "+": "upper bound", "-": "lower bound"}


def result_or_refusal(function, *arguments, **options):
    try:
        return function(*arguments, **options)
    except dv.DagovbError as refusal:
        return refusal


@dataclass(frozen=True)
class Asked:
    """The answers about one study, each worked out once."""

    study: Study

    def estimate_with(self, controls, **options):
        study = self.study
        options |= study.options
        return dv.estimate(study.dag, study.data, controls, effect=study.effect, **options)

    @cached_property
    def estimate(self):
        return self.estimate_with(self.study.controls, se=self.study.se)

    @cached_property
    def unnamed(self):
        """The estimate that chooses its own controls, as the bounds do."""
        return self.estimate_with(None)

    @cached_property
    def bounds(self):
        study = self.study
        options = {"effect": study.effect, **study.options}
        return result_or_refusal(dv.bounds, study.dag, study.data, **options)

    @cached_property
    def tests(self):
        return dv.local_tests(self.study.dag, self.study.data, **self.study.options)

    @cached_property
    def analysis(self):
        return self._whole_job(dv.analyze)

    @cached_property
    def report(self):
        return self._whole_job(dv.report)

    @cached_property
    def editor(self):
        """The editor takes no options, and its controls are the nodes marked adjusted."""
        study = self.study
        return Answers(study.dag.replace(adjusted=study.controls or []), study.effect, study.data)

    @cached_property
    def editors_estimate(self):
        study = self.study
        return dv.estimate(study.dag, study.data, study.controls or [], effect=study.effect)

    def _whole_job(self, function):
        study = self.study
        options = {"effect": study.effect, "se": study.se, "simulation": False, **study.options}
        return function(study.dag, study.controls, data=study.data, **options)


@pytest.fixture(autouse=True)
def _without_side_searches(monkeypatch):
    """What the bounds rest on is slow to find, and changes no row, verdict or interval."""
    monkeypatch.setattr(WhatIf, "missing_arrows", lambda _: [])
    monkeypatch.setattr(WhatIf, "binding_limits", lambda _, with_ends: [])


@pytest.fixture(scope="module", params=range(STUDIES))
def asked(request):
    return Asked(random_study(request.param))


@pytest.fixture
def study(asked):
    print(asked.study)
    return asked.study


def command(name, study):
    """The arguments that put the study to the command line, whose files are written here."""
    Path("study.dag").write_text(study.text, encoding="utf-8")
    study.data.to_csv("study.csv", index=False)
    arguments = [name, "study.dag", "--data", "study.csv", "--effect", study.effect]
    if "background" in study.options:
        arguments += ["--background", *study.options["background"]]
    if "cluster" in study.options:
        arguments += ["--cluster", study.options["cluster"]]
    if name != "bounds":
        arguments += ["--se", study.se]
        arguments += [] if study.controls is None else ["--controls", *study.controls]
    return arguments + ["--no-verify"] * (name == "analyze")


# The rows


def test_with_no_controls_named_every_feature_uses_the_same_rows(asked, study):
    if study.effect == "total":  # local_tests is not told of any other
        assert asked.tests.n == asked.unnamed.n
    if isinstance(asked.bounds, dv.Bounds):
        assert asked.bounds.n == asked.unnamed.n


def test_an_analysis_has_one_set_of_rows_and_one_kind_of_error(asked, study):
    rows = asked.estimate.n
    if study.controls is not None and not (study.has_sizes or study.has("noisy")):
        assert rows == len(study.data.dropna(subset=["x", "y", *study.controls]))
    kind = "clustered" if "cluster" in study.options else study.se
    assert samples_named(asked.report) <= {(rows, kind)}

    analysis = asked.analysis
    assert analysis.estimate.n == analysis.tests.n == rows
    if isinstance(analysis.bounds, dv.Bounds):
        assert analysis.bounds.n == rows
    if asked.estimate.verdict != "unidentified":
        assert samples_named(analysis) == {(rows, kind)}


# The verdict


def test_the_verdict_is_that_of_check_and_predict_bias(asked, study):
    estimate = asked.estimate
    if estimate.controls is None:
        assert estimate.verdict in ("bounded", "contradicted", "unidentified")
        return
    question = study.declared, estimate.controls
    is_valid = dv.check(*question, effect=study.effect).valid
    bias = dv.predict_bias(*question, effect=study.effect, method=estimate.method)
    assert (estimate.verdict in VALID) == (is_valid or bias.sign == "0")

    if estimate.withheld in CHECKED_ON_ROWS:
        assert estimate.verdict == ("approximate" if is_valid else "biased")
    elif estimate.verdict == "unbiased" and bias.withheld:
        assert bias.claim.reason.is_curvature
    elif study.has("three labels") or "background" in study.options:
        # What only the data show can cost a verdict, but can't turn it into another.
        assert estimate.verdict in (VERDICTS.get(bias.sign), "biased", *VALID[1:])
    elif bias.withheld == "among the selected":
        assert estimate.verdict == "among the selected"
    elif bias.withheld:
        assert estimate.verdict == ("approximate" if is_valid else "biased")
    else:
        assert estimate.verdict == VERDICTS.get(bias.sign, "biased")


def test_simulation_does_not_contradict_the_verdict(asked, study):
    estimate = asked.estimate
    options = {"effect": study.effect, "method": estimate.method}
    if estimate.sign not in VERDICTS:
        return
    if dv.predict_bias(study.declared, estimate.controls, **options).withheld:
        return  # the rows gave this verdict, and it need not hold in other models
    options["progress"] = False
    tried = dv.verify(study.declared, estimate.controls, n=400, replications=24, **options)
    assert tried.prediction.sign == estimate.sign
    assert tried.status != "contradicted"


def test_an_analysis_gives_the_verdict_of_its_estimate(asked, study):
    analysis, estimate = asked.analysis, asked.estimate
    assert analysis.estimate.to_dict() == estimate.to_dict()
    if estimate.controls is None:
        return
    assert analysis.check.controls == estimate.controls
    is_valid = dv.check(study.declared, estimate.controls, effect=study.effect).valid
    assert analysis.check.valid == is_valid
    if estimate.bias is None:
        assert analysis.bias is None
    else:
        for member in "sign", "withheld", "effect_sign", "method":
            assert getattr(analysis.bias, member) == getattr(estimate.bias, member)


def test_bounds_are_refused_where_the_verdict_is_withheld(asked, study):
    estimate = asked.unnamed
    if estimate.verdict == "approximate" and estimate.method == "ols":
        assert isinstance(asked.bounds, dv.DagovbError)
        # Bounds have reasons of their own to refuse a selected sample or a treatment of levels.
        if not study.has("selected") and study.kinds["x"] in ("linear", "noisy"):
            assert gives_the_reason_of(asked.bounds, estimate)
    elif set(study.kinds.values()) <= {"linear", "latent", "noisy"}:
        assert isinstance(asked.bounds, dv.Bounds)


def test_no_screen_both_rejects_and_accepts_the_dag(asked, study):
    for screen in asked.editor.evidence()["html"], asked.report:
        assert not (says_contradicted(screen) and says_it_fits(screen))
    assert not (says_contradicted(asked.analysis) and says_it_fits(asked.analysis))
    assert says_contradicted(asked.analysis) == says_contradicted(asked.report)


# The interval


def test_the_simple_estimate_beside_the_bounds_is_the_estimate(asked, study):
    if not isinstance(asked.bounds, dv.Bounds) or asked.bounds.is_binary:
        return
    if asked.bounds.simple is None:
        return
    simple = asked.bounds.simple
    on_same_rows = study.data[asked.bounds.sample.usable]
    options = {"effect": study.effect, "instrument": simple.instrument, **study.options}
    estimate = dv.estimate(study.dag, on_same_rows, simple.controls, **options)
    if simple.instrument is None:
        assert asked.unnamed.interval == pytest.approx(estimate.interval, rel=1e-9)
    assert simple.interval == pytest.approx(estimate.interval, rel=1e-9)
    if all(map(math.isfinite, simple.interval)):
        assert simple.estimate == pytest.approx(estimate.estimate, rel=1e-9)


def test_a_closed_form_among_the_routes_is_the_estimate(asked, study):
    for route in asked.bounds.routes if isinstance(asked.bounds, dv.Bounds) else ():
        if route.kind in ("controls", "instrument") and not route.rejected:
            rows = study.data[asked.bounds.sample.usable]
            method = None if asked.bounds.is_binary else "ols"
            how = {"instrument": route.via} if route.kind == "instrument" else {"method": method}
            options = {"effect": study.effect, **how, **study.options}
            estimate = dv.estimate(study.dag, rows, route.controls, **options)
            assert route.lower == pytest.approx(estimate.estimate, rel=1e-9)
            assert route.interval == pytest.approx(estimate.interval, rel=1e-9)


def test_only_a_verdict_that_ties_the_number_to_the_effect_has_an_interval(asked, study):
    estimate = asked.estimate
    if estimate.verdict in ("approximate", "biased", "contradicted", "unidentified"):
        assert estimate.interval is None
    elif estimate.estimate is not None:
        low, high = estimate.interval
        assert low < estimate.estimate < high
        assert math.isinf(low) == (estimate.verdict == "upper bound")
        assert math.isinf(high) == (estimate.verdict == "lower bound")


# The report, the command line and the editor


def test_the_report_holds_the_analysis(asked, study):
    facts = asked.report.to_dict()
    assert facts["estimate"] == asked.estimate.to_dict()
    assert facts == asked.analysis.to_dict()


@pytest.mark.parametrize("name", ["estimate", "bounds", "analyze"])
def test_the_command_line_prints_what_python_gives(asked, study, name, capsys):
    result = getattr(asked, "analysis" if name == "analyze" else name)
    if isinstance(result, dv.DagovbError):
        return
    arguments = command(name, study)
    facts = json.loads(printed(capsys, *arguments, "--json"))
    assert facts == json.loads(json.dumps(result.to_dict()))
    assert words(printed(capsys, *arguments)) == words(result)


def test_the_editor_gives_the_verdict_of_the_estimate(asked, study):
    bias, verdict = asked.editors_estimate.bias, result_or_refusal(asked.editor.verdict)
    if bias is None:
        assert isinstance(verdict, dv.DagovbError) or verdict["direction"] == "undecided"
        return
    if bias.sign in VERDICTS or not study.has_sizes:
        assert verdict["direction"] == bias.sign
    reasons = words(asked.editor.reasons()["html"])
    for sign, word in ("+", "positive"), ("-", "negative"):
        assert f"true effect is {word}" not in reasons or bias.effect_sign == sign


def test_the_editor_shows_the_rows_and_the_interval_of_the_estimate(asked, study):
    estimate, evidence = asked.editors_estimate, asked.editor.evidence()["html"]
    assert samples_named(evidence) == {(estimate.n, "HC1")}
    if estimate.verdict == "unbiased" and estimate.interval and not study.has("noisy"):
        sentence = words(estimate).split("confidence, ")[1].split(". ")[0]
        assert sentence in words(evidence)


def test_the_editors_range_is_the_coefficient_less_the_bounds(asked, study):
    estimate = asked.editors_estimate
    is_biased = estimate.verdict not in VALID and estimate.sign not in (None, "undecided")
    if not (study.has_sizes and is_biased and estimate.method == "ols"):
        return
    found = result_or_refusal(dv.bounds, study.dag, study.data, effect=study.effect)
    ends = asked.editor.range()["range"]
    if isinstance(found, dv.DagovbError):
        assert not ends
    elif found.n == estimate.n == ROWS and found.is_reportable:
        expected = [estimate.estimate - found.upper, estimate.estimate - found.lower]
        expected = [end if math.isfinite(end) else None for end in expected]
        assert ends == pytest.approx(expected, abs=1e-3)


def test_the_editor_offers_valid_controls_and_calls_no_needed_one_bad(asked, study):
    advice = asked.editor.advice()
    offers = [offer["nodes"] for offer in advice["sets"]]
    for controls in offers + [advice["repair"]] * (advice["repair"] is not None):
        assert dv.check(study.declared, controls, effect=study.effect).valid
    if study.effect == "direct" and offers:
        for node in set.intersection(*map(set, offers)):
            assert f"{node}: bad control (mediator" not in words(advice["roles"])


# The level of the tests


@pytest.mark.parametrize("sizes", ["signs", "raw", "standardised"])
def test_a_linear_dag_is_seldom_rejected_by_its_own_rows(sizes):
    trials = max(STUDIES // 3, 40)
    rejected = {"local_tests": [], "bounds": [], "fit_edges": [], "analyze": []}
    for seed in range(trials):
        dag = linear_dag(seed, sizes)
        rows = dv.simulate(dag, 500, seed=seed)
        verdicts = {
            "local_tests": dv.local_tests(dag, rows).contradicted,
            "bounds": dv.bounds(dag, rows).contradicted,
            "fit_edges": dv.fit_edges(dag, rows).contradicted,
            "analyze": says_contradicted(dv.analyze(dag, data=rows, simulation=False)),
        }
        for name, is_rejected in verdicts.items():
            rejected[name] += [seed] * is_rejected
    # A test with a level of 5% goes over this limit less than once in 1,000 runs.
    most = stats.binom.ppf(0.999, trials, 0.05)
    assert {name: seeds for name, seeds in rejected.items() if len(seeds) > most} == {}
