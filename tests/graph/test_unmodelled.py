import pytest

import dagovb as dv

STUDY = "x [exposure]  y [outcome]  z -> {x y} [+]  x -> y [+]"
DATA = dv.simulate(dv.parse(STUDY), 50)
QUESTIONS = [
    dv.check,
    dv.predict_bias,
    dv.adjustment_sets,
    dv.simulate,
    dv.analyze,
    lambda dag: dv.estimate(dag, DATA),
    lambda dag: dv.bounds(dag, DATA),
]


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ('x [Specificity="0.9..0.95"]', "'x' has Specificity=0.9..0.95"),
        ('z [prevalence="20%"]', "prevalence=20%.*kind=threshold, share="),
        ("z [distribution=Poisson]", "distribution=Poisson"),
        ("z -> y [rr=3]", "z → y has rr=3"),
        ('x <-> y [odds_ratio="1.5..3"]', "x ↔ y has odds_ratio"),
        ("x <-> y [rho=-0.3]", "rho=-0.3.*std="),
        ("x -> y [moderator=z]", "moderator=z"),
        ("z [kind=logistic, share=0.2]", "share=0.2.*kind=threshold"),
        ("z [share=0.2]", "share=0.2.*kind=threshold"),
    ],
)
def test_the_graph_opens_and_is_saved_but_gives_no_answer(statement, named):
    dag = dv.parse(f"{STUDY}  {statement}")
    for file in "g.dag", "g.dot":
        dv.write(dag, file)
        assert dv.read(file) == dag
    for ask in QUESTIONS:
        with pytest.raises(dv.DagovbError, match=named):
            ask(dag)


def test_a_graph_made_in_python_is_held_to_the_same_rule():
    with pytest.raises(dv.DagovbError, match=r"'z' has sd=15.*noise_sd"):
        dv.check(dv.parse(STUDY).with_node("z", sd=15))


@pytest.mark.parametrize(
    "statement",
    [
        'x [note="sensitivity=0.8"]',
        'x [sensitivity="confidential", year=2020, width=2, link="page.html"]',
        'z -> y [or="see Smith", penwidth=2]',
        "z [kind=threshold, share=0.2]",
        "s [selected, share=0.2]",
    ],
)
def test_notes_and_what_the_model_uses_are_no_obstacle(statement):
    assert dv.check(dv.parse(f"{STUDY}  {statement}"), "z").valid
