"""A reason to withhold a verdict is written once, and every output shows it."""

import pytest

import dagovb as dv
from dagovb.editor.answers import Answers
from dagovb.reasoning import claim
from dagovb.reasoning.adjustment import Reason
from tests.agreement.screens import printed, words

WHY = "The moon was full when these rows were collected."
TEXT = "x [exposure]  y [outcome]  z -> x [1]  c -> {x y} [0.5]  x -> y [1]"
DAG = dv.parse(TEXT)
ROWS = dv.simulate(DAG, 300)
HIDDEN = DAG.with_node("c", latent=True)


@pytest.fixture(autouse=True)
def _new_rule(monkeypatch):
    monkeypatch.setattr(claim, "RULES", [*claim.RULES, lambda _: Reason("moon", WHY)])


OUTPUTS = {
    "check": lambda: dv.check(DAG, "c"),
    "smallest_set": lambda: dv.smallest_set(DAG),
    "optimal_set": lambda: dv.optimal_set(DAG),
    "no bias": lambda: dv.predict_bias(DAG, "c"),
    "a direction": lambda: dv.predict_bias(DAG),
    "paragraph": lambda: dv.predict_bias(DAG).paragraph,
    "bracket": lambda: dv.bracket(HIDDEN),
    "estimate": lambda: dv.estimate(DAG, ROWS),
    "estimate with no valid set": lambda: dv.estimate(HIDDEN, ROWS),
    "instrument": lambda: dv.estimate(HIDDEN, ROWS, instrument="z"),
    "analyze": lambda: dv.analyze(DAG),
    "report": lambda: dv.report(DAG, data=ROWS).to_markdown(),
    "editor": lambda: Answers(DAG, "total", None).reasons()["html"],
    "editor with data": lambda: Answers(DAG, "total", ROWS).evidence()["html"],
}


@pytest.mark.parametrize("name", OUTPUTS)
def test_the_reason_is_shown(name):
    assert WHY in words(OUTPUTS[name]())


def test_the_verdict_is_gone():
    assert dv.predict_bias(DAG, "c").withheld == dv.check(DAG, "c").withheld == "moon"
    assert dv.estimate(DAG, ROWS).verdict == "approximate"
    assert dv.estimate(DAG, ROWS, []).verdict == "biased"
    assert dv.ovb(ROWS, "y", "x", "c", dag=DAG).moves[0].approximate
    assert "upward" not in " ".join(dv.draw(DAG).caption)
    with pytest.raises(dv.DagovbError, match=WHY):
        dv.bounds(DAG, ROWS)


def test_the_command_line_shows_it(capsys):
    dv.write(DAG, "moon.dag")
    assert WHY in printed(capsys, "analyze", "moon.dag", "--controls", "c")
