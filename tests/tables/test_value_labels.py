import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dagovb as dv
from dagovb.cli import main

pytestmark = pytest.mark.filterwarnings("error")

SURVEY = Path(__file__).parent / "files" / "yes1_no2.sav"  # 1 is Yes, and 2 is No
SMOKES = dv.parse("smokes [exposure]  pulse [outcome]  smokes -> pulse [+]")


def said(result):
    return " ".join(str(result).split())


def from_stata(labels, size=90):
    """y rises by 1 with each step in the code of d."""
    codes = np.resize(list(labels), size)
    days = pd.date_range("2020-01-01", periods=size)
    frame = pd.DataFrame({"d": codes, "y": codes + np.repeat([-1, 0, 1], size // 3), "day": days})
    frame.to_stata("d.dta", write_index=False, value_labels={"d": labels})
    return dv.read_data("d.dta")


@pytest.mark.parametrize("treated", ["Yes", 1, "1"])
def test_the_treated_go_by_their_label_or_their_code(treated):
    found = dv.estimate(SMOKES, dv.read_data(SURVEY), treated=treated)
    assert found.estimate == pytest.approx(6.94, abs=0.005)
    assert "The treatment is 1 for 'Yes', and 0 for 'No'." in said(found)


@pytest.mark.parametrize("ask", [dv.estimate, dv.bounds])
def test_the_higher_code_is_not_taken_for_the_treated(ask):
    with pytest.raises(dv.DagovbError, match=r"values 'Yes' and 'No'\. Say which is the treated"):
        ask(SMOKES, dv.read_data(SURVEY))


def test_the_command_line_takes_a_label(capsys):
    dv.write(SMOKES, "g.dag")
    assert main(["estimate", "g.dag", "--data", str(SURVEY), "--treated", "Yes"]) == 0
    assert "estimated at 6.936" in capsys.readouterr().out


def test_labels_follow_the_column_but_not_a_recoding():
    data = dv.read_data(SURVEY).rename(columns={"smokes": "q7"}).reset_index()
    data = pickle.loads(pickle.dumps(data[["index", "q7"]].merge(data[["index", "pulse"]])))
    found = dv.estimate(SMOKES, pd.concat([data, data]), columns={"smokes": "q7"}, treated="Yes")
    assert found.estimate == pytest.approx(6.94, abs=0.005)
    recoded = dv.estimate(SMOKES, data.assign(smokes=3 - data.q7.astype(int)))
    assert recoded.estimate == pytest.approx(found.estimate)
    assert "'Yes'" not in said(recoded)


def test_codes_of_0_and_1_need_no_choice_but_are_named():
    dag, data = (
        dv.parse("d [exposure]  y [outcome]  d -> y"),
        from_stata({0: "drug", 1: "placebo"}, 96),
    )
    assert "1 for 'placebo', and 0 for 'drug'" in said(dv.estimate(dag, data))
    assert dv.estimate(dag, data).estimate == pytest.approx(1)
    assert dv.estimate(dag, data, treated="drug").estimate == pytest.approx(-1)


def test_an_outcome_counts_as_its_codes_which_are_named():
    found = dv.estimate(
        dv.parse("pulse [exposure]  smokes [outcome]  pulse -> smokes"), dv.read_data(SURVEY)
    )
    assert found.estimate < 0
    for result in found, dv.fit_edges(SMOKES, dv.read_data(SURVEY)):
        assert "In smokes, 1 is 'Yes' and 2 is 'No'." in said(result)


def test_some_of_three_labelled_values_are_compared_by_label():
    dag, data = dv.parse("d [exposure]  y [outcome]  d -> y"), from_stata({1: "a", 2: "b", 3: "c"})
    two = data[data.d != 2]
    with pytest.raises(dv.DagovbError, match="values 'a' and 'c'"):
        dv.estimate(dag, two)
    found = dv.estimate(dag, two, treated="c")
    assert found.estimate == pytest.approx(2)
    assert "count as numbers" not in said(found)
    assert dv.estimate(dag, data, columns={"d": "C(d)"}, base="b").base == "2"


def test_codes_that_share_a_label_stay_apart():
    dag, data = dv.parse("d [exposure]  y [outcome]  d -> y"), from_stata({1: "x", 2: "x"}, 96)
    with pytest.raises(dv.DagovbError, match="Say which"):
        dv.estimate(dag, data, treated="x")
    assert dv.estimate(dag, data, treated=2).estimate == pytest.approx(1)


def test_a_labelled_frame_is_saved_as_its_codes():
    data = dv.read_data(SURVEY)
    data.to_csv("d.csv", index=False)
    data.to_parquet("d.parquet")
    for name in "d.csv", "d.parquet":
        assert list(dv.read_data(name).smokes) == list(data.smokes)
