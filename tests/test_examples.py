"""Run each example as a user would, and hold what it prints to the truth that it states."""

import ast
import json
import re
import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
import statsmodels.formula.api as smf

EXAMPLES = Path(__file__).parent.parent / "examples"
NOTEBOOK = EXAMPLES / "predict_the_sign.ipynb"


@pytest.fixture
def run(capsys):
    """A script's variables, and what it prints before its first numbered step and under each."""

    def run_script(name):
        variables = runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return variables, re.split(r"(?m)^\d\. .*\n\n", capsys.readouterr().out)

    return run_script


def row(label, text):
    """The numbers in the first table row with this label."""
    cells = re.search(rf"(?m)^ +{label}  +(.*)$", text)[1]
    return [float(number.replace(",", "")) for number in re.findall(r"-?\d[\d,.]*", cells)]


def slope(formula, data):
    return smf.ols(formula, data).fit().params.iloc[1]


def test_private_college(run):
    variables, step = run("private_college.py")
    assert step[1].startswith("Biased upward")
    assert "add income" in step[2]
    short, middle, long = row("private", step[3])
    assert short > middle > long
    assert long == pytest.approx(5000, abs=400)
    assert short == pytest.approx(slope("earnings ~ private", variables["graduates"]), abs=1)
    assert row("short − long", step[4])[0] == pytest.approx(short - long, abs=2)


def test_schooling_bounds(run):
    variables, step = run("schooling_bounds.py")
    plt.close("all")
    found, iv = variables["found"], variables["instrumented"]
    controls = " + ".join(variables["background"])
    assert step[1].strip() == "ambiguous"
    assert 0 < found.lower < slope(f"lwage ~ educ + {controls}", variables["men"]) < found.upper
    assert iv.lower == pytest.approx(0.1315, abs=1e-4)
    assert iv.interval[0] < found.upper < iv.interval[1]
    assert f"from {found.lower:.4g} to {found.upper:.4g}" in step[5]
    assert Path("tipping_point.png").exists()


def test_job_training(run):
    variables, _ = run("job_training.py")
    plt.close("all")
    truth = variables["experiment"].estimate
    assert truth == pytest.approx(1.79, abs=0.005)
    assert all(low < truth < high for low, high in (r.interval for r in variables["found"].routes))
    assert Path("routes.png").exists()


def test_ability_bias(run):
    variables, step = run("ability_bias.py")
    assert step[1].startswith("Biased upward")
    expected = [slope(f, variables["men"]) for f in ("lwage ~ educ", "lwage ~ educ + IQ")]
    assert row("educ", step[2])[:2] == pytest.approx(expected, rel=1e-3)
    assert "as predicted" in step[2]
    assert "upper bound" in step[3]
    assert row("0.5× IQ", step[4])[2] > 0 > row("1× IQ", step[4])[2]


def test_bad_control(run):
    _, step = run("bad_control.py")
    assert "occupation: bad control" in step[1]
    assert step[2].startswith("Biased downward")
    # Ability adds 0.12 × its slope of 1/2 on schooling, and occupation takes away 0.5 × 0.08.
    assert row("schooling", step[3]) == pytest.approx([0.14, 0.08, 0.04], abs=0.004)
    assert "ambiguous" in step[4]
    assert re.findall(r"the bias is (\S+)\.", step[5]) == ["-0.02", "+0.02"]


def test_bali_attack(run):
    _, step = run("bali_attack.py")
    age_gap = row("age", step[1])[4]
    assert step[2].startswith("Biased downward")
    short, long, pi = row("exposed", step[3])
    assert short < 0
    assert long == pytest.approx(1, abs=0.05)
    assert pi == age_gap < 0
    assert f"The slope is {long}" in step[4]


def test_good_and_bad_controls(run):
    _, (text,) = run("good_and_bad_controls.py")
    rows = re.findall(r"(?m)^ +(\d+)  .*  (\w+) +(\w+)$", text)
    assert {int(model): (without_z, with_z) for model, without_z, with_z in rows} == {
        **dict.fromkeys([1, 2, 3, 4, 5, 6], ("upward", "none")),
        **dict.fromkeys([8, 9, 13, 14, 15], ("none", "none")),
        **dict.fromkeys([7, 11, 12, 16, 17, 18], ("none", "downward")),
        10: ("upward", "upward"),
    }
    assert re.findall(r"Biased (\w+)", text) == ["downward", "upward"]


def test_the_models_have_the_arrows_and_numbers_of_the_paper(run, published):
    variables, _ = run("good_and_bad_controls.py")
    paper = json.loads((published / "crash_course.json").read_text(encoding="utf-8"))
    edges = {model["model"]: model["edges"] for model in paper["models"]}
    for models in variables["MODELS"].values():
        for number, arrows in models.items():
            typed = [[edge.source, edge.target] for edge in variables["all_positive"](arrows).edges]
            assert sorted(typed) == sorted(edges[str(number)])


def test_bounds(run):
    _, step = run("bounds.py")
    assert step[1].startswith("Invalid")
    assert re.findall(r"biased (\w+ward)", step[2]) == ["downward", "upward"]
    # From the covariances of the stated equations: 2 − 1/4 and 2 + 3/10.
    assert row("lower bound", step[3])[0] == pytest.approx(1.75, abs=0.07)
    assert row("upper bound", step[3])[0] == pytest.approx(2.3, abs=0.07)


def code_cells():
    cells = json.loads(NOTEBOOK.read_text(encoding="utf-8"))["cells"]
    return [cell for cell in cells if cell["cell_type"] == "code"]


def displayed_values():
    """As in Jupyter, a cell shows its last expression, unless a semicolon ends it."""
    variables = {}
    for cell in code_cells():
        source = "".join(cell["source"])
        *statements, last = ast.parse(source).body
        exec(compile(ast.Module(statements, []), NOTEBOOK.name, "exec"), variables)
        value = eval(ast.unparse(last), variables)
        if not source.endswith(";"):
            yield value


def test_the_notebook_is_stored_without_outputs():
    assert all(not cell["outputs"] and cell["execution_count"] is None for cell in code_cells())


def test_the_notebook_judges_each_guess_and_displays_every_result():
    shown = list(displayed_values())
    plt.close("all")
    statuses = [value.status for value in shown if hasattr(value, "status")]
    assert statuses == ["contradicted", "confirmed", "contradicted", "contradicted"]
    pages = [value._repr_html_() for value in shown]
    assert all(re.search("<(svg|img|p)", page) for page in pages)
    # Each wrong guess gets the reason, and the first two are followed by the prediction itself.
    assert re.findall(r"Biased (\w+): ", "".join(pages)) == ["downward"] * 2 + ["upward"] * 3


def test_every_example_is_listed():
    listed = re.findall(r"\]\((.+?)\)", (EXAMPLES / "README.md").read_text(encoding="utf-8"))
    files = [path.name for path in EXAMPLES.glob("*.*") if path.suffix in (".py", ".ipynb")]
    assert set(files) <= set(listed)
