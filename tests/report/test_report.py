import math
import random
import re
import shutil
import subprocess
from itertools import pairwise
from pathlib import Path

import pytest

import dagovb as dv
from dagovb import analysis
from dagovb.bias import prediction
from dagovb.bias.verdict import Verdict
from dagovb.cli import main
from tests.random_graphs import candidates, messy_dag
from tests.render.test_rendering import Reader

NAMES = ["<script>", "R&D", "50%_x", "$a^{b}$ \\ #~", "β é"]


@pytest.fixture(scope="module")
def report():
    x, y, *others = NAMES
    edges = [(x, y, "+"), *((other, end, "+") for other in others for end in (x, y))]
    dag = dv.DAG(edges, treatment=x, outcome=y)
    return dv.report(dag, others[:1], data=dv.simulate(dag, 200))


def test_the_page_has_every_part_and_stands_alone(report):
    report.save("r.html")
    text = Path("r.html").read_text("utf-8")
    page = Reader(text)
    assert "svg" in page.tags
    assert not {"script", "link", "img"} & set(page.tags)
    assert not re.search(r'(src|href)="', text)
    assert set(NAMES) <= set(page.texts)
    assert {"Do the data fit the DAG?", "Roles"} <= set(page.texts)
    for words in (
        "the bias is upward",
        "Repair: add",
        "(+)(+) = +",
        "only an upper bound",
    ):
        assert words in text


def test_markdown_holds_no_markup_of_the_users(report):
    report.save("r.md")
    text = Path("r.md").read_text("utf-8")
    assert text.startswith("# The effect of &lt;script&gt; on R&amp;D\n")
    assert "<" not in text
    assert "data:image/svg+xml;base64," in text


def test_latex_escapes_names(report):
    assert r"50\%\_x" in report.to_latex()
    assert not any(name in report.to_latex() for name in NAMES)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex, with tikz and booktabs")
def test_latex_compiles(report):
    report.save("r.tex")
    subprocess.run(["pdflatex", "-halt-on-error", "r.tex"], check=True, stdin=subprocess.DEVNULL)
    assert Path("r.pdf").read_bytes().startswith(b"%PDF")


def test_a_graph_too_large_to_draw_still_gets_its_report():
    dag = dv.DAG(pairwise(map(str, range(200))), treatment="0", outcome="199")
    page = dv.report(dag, simulation=False).to_html()
    assert "Too many nodes to draw" in page
    assert "No bias" in page


def test_a_model_that_cannot_be_simulated_still_gets_its_verdict():
    dag = dv.parse("s [selected, share=1e-8]  {x y} -> s [+]", treatment="x", outcome="y")
    assert "Biased downward" in str(dv.report(dag))
    assert "too few to simulate" in str(dv.report(dag))


def test_no_direction_rests_on_a_node_that_the_data_show_to_be_unordered():
    dag = dv.parse("region -> {x y} [+]  x -> y [+]", treatment="x", outcome="y")
    data = dv.simulate(dag, 90)
    assert "upward" in str(dv.report(dag, [], data=data))
    found = dv.report(dag, [], data=data.assign(region=["north", "south", "west"] * 30))
    assert "No direction can be given" in str(found)
    assert "upward" not in found.to_html()
    assert found.to_dict()["bias"] is None


def test_a_report_opens_with_the_datas_rejection_of_the_dag(capsys):
    drawn = dv.parse("z -> x -> y [+]", treatment="x", outcome="y")
    data = dv.simulate(drawn.with_edge("z", "y", 1.0), 2000)
    report = dv.report(drawn, data=data)
    assert str(report).startswith("The data contradict the DAG: they reject z ⊥ y | x.")
    assert report.to_dict()["tests"]["contradicted"]
    page = report.to_html()
    assert page.index("contradict the DAG") < page.index("unbiased")
    dv.write(drawn, "drawn.dag")
    data.to_csv("rows.csv", index=False)
    assert main(["analyze", "drawn.dag", "--data", "rows.csv"]) == 0
    assert capsys.readouterr().out.startswith("The data contradict the DAG")
    assert str(dv.report(drawn, data=dv.simulate(drawn, 2000))).startswith("The effect of x")


def test_columns_of_zeros_and_ones_are_binary_throughout_a_report():
    truth = dv.parse(
        """x [kind=logistic]  y [kind=logistic, intercept=-4]  x -> y [1]  y -> s [6]
        s [kind=logistic, intercept=-3, selected]"""
    )
    drawn = dv.parse("s [selected]  x -> y -> s [+]", treatment="x", outcome="y")
    report = dv.report(drawn, data=dv.simulate(truth, 3000))
    facts = report.to_dict()
    low, high = facts["estimate"]["interval"]
    assert (facts["estimate"]["measure"], low < math.e < high) == ("odds ratio", True)
    assert not any(
        claim in report.to_html() for claim in ("Biased downward", "at least", "lower bound")
    )


def test_a_headline_that_the_simulation_contradicts_is_withdrawn(monkeypatch):
    dag = dv.parse("u -> {x y} [+]  x -> y [+]", treatment="x", outcome="y")
    monkeypatch.setattr(prediction, "judge", lambda *_: Verdict("-"))
    report = dv.report(dag, [])
    assert str(report).startswith("Biased, direction unknown")
    assert report.to_dict()["bias"]["withheld"] == "simulation"


def test_with_data_everything_is_about_the_one_regression_that_was_run():
    dag = dv.parse("u -> {x y} [+]  x -> y [+]", treatment="x", outcome="y")
    report = dv.report(dag, data=dv.simulate(dag, 500))
    assert "iased upward" not in report.to_html()
    assert report.to_dict()["controls"] == report.to_dict()["estimate"]["controls"] == ["u"]


def test_where_no_set_is_valid_the_bounds_lead():
    dag = dv.parse("u [latent]  u -> {x y} [std=0.2..0.4]  x -> y [+]", treatment="x", outcome="y")
    data = dv.simulate(dag.replace(edges=[(*edge[:2], 0.3) for edge in dag.edges]), 500)
    report, bounds = dv.report(dag, data=data), dv.bounds(dag, data)
    assert str(report).splitlines()[0] == str(bounds).splitlines()[0]
    assert report.to_dict()["bounds"]["lower"] == bounds.lower
    assert str(report).count("x ← u → y") == 1


def test_a_graph_without_signs_gets_no_talk_of_signs_and_no_simulation():
    text = str(dv.report(dv.parse("u -> {x y}  x -> m -> y", treatment="x", outcome="y")))
    assert text.startswith("Control for u to estimate the effect of x on y.")
    assert "Do not control for m" in text
    assert text.lower().count("sign") == text.count("x ← u → y") == 1
    assert not any(word in text.lower() for word in ("ambiguous", "simulat"))


def test_exactly_the_controls_that_would_bias_the_recommended_set_are_called_harmful():
    rng, seen = random.Random(0), 0
    for _ in range(300):
        dag = messy_dag(rng)
        found = analysis.analyze(dag, simulation=False)
        if not found.check.obstacle:
            assert dv.check(dag, found.recommended)
            others = set(candidates(dag)) - set(found.recommended)
            spoilers = {node for node in others if not dv.check(dag, [*found.recommended, node])}
            assert set(found.harmful) == spoilers
            seen += bool(spoilers)
    assert seen > 50


def test_a_picture_with_other_controls_than_the_answer_says_so():
    dag = dv.parse("u -> {x y} [+]  x -> y", treatment="x", outcome="y")
    unnamed, named = (dv.report(dag, z, simulation=False).to_html() for z in (None, []))
    caption = "With no controls: biased upward.</text>"
    assert (caption in unnamed, caption in named) == (True, False)


def test_routes_that_clash_lead_the_report_and_its_paragraph():
    drawn = dv.parse(
        "u [latent]  u -> {x y} [+]  z -> x -> y [+]  w -> x", treatment="x", outcome="y"
    )
    data = dv.simulate(drawn.with_edge("w", "y", 1.0), 2000)
    page = dv.report(drawn, data=data, simulation=False).to_markdown()
    opening, paragraph = page.split("In a paragraph")
    assert opening.index("disagree") < opening.index("By regression alone")
    assert "disagree" in paragraph
    assert "do not contradict" not in page
