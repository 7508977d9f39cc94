import json
from collections import Counter
from random import Random

import pytest

import dagovb as dv
from dagovb.cli import main
from tests.oracle import Exact, symbol

GUESSES = ["+", "-", "0", "ambiguous"]


def words(result):
    return " ".join(str(result).split())


@pytest.mark.parametrize("level", [1, 2, 3])
def test_the_marked_answer_is_that_of_exact_arithmetic(level):
    rng, answers, problems = Random(0), Counter(), {}
    for seed in range(120):
        problem = dv.quiz(seed=seed, level=level)
        (marked,) = (guess for guess in GUESSES if problem.answer(guess).correct)
        answers[marked] += 1
        problems[str(problem)] = problem, marked
    for problem, marked in problems.values():
        seen = {symbol(Exact(problem.dag, rng).bias(problem.controls)) for _ in range(60)}
        assert seen == ({"+", "-"} if marked == "ambiguous" else {marked}), problem
    assert set(answers) == set(GUESSES[: 3 + (level > 1)])
    assert min(answers.values()) > 15
    assert len(problems) > 20


def test_a_problem_is_seeded_and_gives_nothing_away():
    problem = dv.quiz(seed=3, level=3)
    assert problem == dv.quiz(seed=3, level=3)
    assert problem._repr_html_().endswith(
        dv.draw(problem.dag, problem.controls, highlight=False).to_html()
    )
    assert dv.parse(problem.to_dict()["dag"]) == problem.dag
    for edge in problem.dag.edges:
        assert f"{'raises' if edge.weight == '+' else 'lowers'} {edge.target}" in words(problem)
    assert (
        len({words(dv.quiz(seed=seed, level=3)).partition("Is the bias")[2] for seed in range(9)})
        == 1
    )


@pytest.mark.parametrize("level", [1, 2, 3])
def test_a_mark_gives_the_paths_and_a_simulation_that_agrees(level):
    for seed in range(5):
        mark = dv.quiz(seed=seed, level=level).answer("Upward")
        assert words(mark).startswith("Correct." if mark else "Not correct: you guessed an upward")
        assert "Confirmed" in words(mark)
        assert all(" ".join(str(path).split()) in words(mark) for path in mark.prediction.paths[:1])


def test_bad_input():
    with pytest.raises(dv.DagovbError, match="no level 4"):
        dv.quiz(level=4)
    with pytest.raises(dv.DagovbError, match="guess='maybe' is unknown"):
        dv.quiz().answer("maybe")


def test_the_command(capsys):
    assert main(["quiz", "--seed", "2", "--level", "2"]) == 0
    assert words(capsys.readouterr().out).startswith(words(dv.quiz(seed=2, level=2)))
    for guess in "upward", "-":
        assert main(["quiz", "--seed", "2", "--guess", guess, "--json"]) == 0
        assert (
            json.loads(capsys.readouterr().out)["correct"] == dv.quiz(seed=2).answer(guess).correct
        )


@pytest.mark.parametrize(
    ("text", "truth"),
    [
        ("u -> {x y} [+]  x -> y", "+"),
        ("x -> y [+]", "0"),
        ("{u v} -> x [+]  u -> y [+]  v -> y [-]  x -> y", "ambiguous"),
        ("{u v} [noise_sd=1]  {u v} -> x [1]  u -> y [1]  v -> y [-2]  x -> y [1]", "-"),
    ],
)
def test_verify_tests_every_guess_and_explains_a_wrong_one(text, truth):
    dag = dv.parse(text, treatment="x", outcome="y")
    reason = words(dv.predict_bias(dag))
    for guess in GUESSES:
        result = dv.verify(dag, expect=guess)
        assert result.status == ("confirmed" if guess == truth else "contradicted")
        assert (reason in words(result)) == (guess != truth)


@pytest.mark.parametrize(
    ("pi", "gamma", "bias", "said"),
    [
        (0.5, -4, -2, "is -2: downward"),
        ("+", "-", "-", "downward"),
        ("negative", -3, "+", "upward"),
        ("+", 0, "0", "no bias"),
        ("?", "+", "?", "unknown"),
    ],
)
def test_the_formula_takes_pi_and_gamma_alone(pi, gamma, bias, said):
    result = dv.ovb_formula(pi=pi, gamma=gamma)
    assert result.bias == result.to_dict()["bias"] == bias
    assert said in words(result)


def test_no_bias_is_a_guess():
    problem = next(p for seed in range(20) if (p := dv.quiz(seed=seed)).answer("none").correct)
    assert problem.answer("No bias").correct


OWN = """
    "R&D" [exposure]  sales [outcome]  mood [latent]
    "R&D" -> {patents sales} [+]  patents -> sales [+]
    size -> {"R&D" sales} [0.4]  mood -> {survey "R&D"} [+]  debt -> "R&D" [-]  debt <-> sales [+]
"""


@pytest.mark.parametrize("dag", [None, dv.parse(OWN)])
def test_the_key_of_a_problem_set_is_that_of_exact_arithmetic(dag):
    found, rng = dv.problem_set(dag, count=12), Random(0)
    assert found == dv.problem_set(dag, count=12) != dv.problem_set(dag, count=12, seed=1)
    sheet, key = words(found).split("KEY")
    for place, (problem, answer) in enumerate(zip(found.problems, found.answers, strict=True), 1):
        if isinstance(problem, dv.Quiz):
            seen = {symbol(Exact(problem.dag, rng).bias(problem.controls)) for _ in range(40)}
            assert seen == ({"+", "-"} if answer == "ambiguous" else {answer})
            continue
        edges = [("x", "u", problem.pi), ("u", "y", problem.gamma), ("x", "y", problem.long)]
        controls = [] if problem.asked == "short" else ["u"]
        assert answer == float(Exact(dv.DAG(edges)).coefficient("x", "y", controls))
        assert f"{place}. The coefficient is {answer:g}." in key
    assert "Biased" not in sheet
    assert len({answer for answer in found.answers if isinstance(answer, str)}) > 2
    assert sum(isinstance(answer, float) for answer in found.answers) == 3


def test_the_command_writes_a_problem_set_in_which_names_stay_text(tmp_path, capsys):
    (graph := tmp_path / "own.dag").write_text(OWN)
    for name, escaped in ("set.tex", r"R\&D"), ("set.html", "R&amp;D"):
        assert main(["quiz", str(graph), "--count", "6", "--out", str(tmp_path / name)]) == 0
        text = (tmp_path / name).read_text("utf-8")
        assert escaped in text
        assert "R&D" not in text
        assert text.index("Problem 6") < text.index("Key")
    assert main(["quiz", "--count", "3", "--json"]) == 0
    assert len(json.loads(capsys.readouterr().out)["answers"]) == 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [("u -> {x y} [+]  x -> y", "has no sign"), ("x -> y [+]", "run out after 1")],
)
def test_a_graph_that_cannot_fill_a_set_is_refused(text, cause):
    with pytest.raises(dv.DagovbError, match=cause):
        dv.problem_set(dv.parse(text, treatment="x", outcome="y"))


def test_a_story_tells_of_a_control_without_edges():
    dag = dv.DAG([("x", "y", "+")], nodes=["w"], treatment="x", outcome="y")
    assert "w is unrelated to the others" in str(dv.problem_set(dag, count=2))


def test_the_numbers_of_a_problem_have_the_signs_that_the_dag_implies():
    dag = dv.parse("x [exposure]  y [outcome]  u -> {x y} [+]  x -> m [-]  m -> y [+]")
    problem = dv.problem_set(dag, count=4).problems[3]
    assert (problem.long < 0, problem.pi > 0, problem.gamma > 0) == (True, True, True)
