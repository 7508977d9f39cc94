"""Files of SPSS, SAS, R and old Excel. R 4.5 and 4.6 saved the R files."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from pandas.testing import assert_frame_equal

import dagovb as dv
from dagovb.cli import main

pytestmark = pytest.mark.filterwarnings("error")

FILES = Path(__file__).parent / "files"


def test_spss_labels_behave_as_statas_do():
    frame = pd.DataFrame({"race": [1, 2, 3, 9], "sex": [1, 2, 1, 2], "age": [30, 40, 50, 99]})
    labels = {"race": {1: "a", 2: "b", 3: "c"}, "sex": {1: "m", 2: "f"}, "age": {99: "top"}}
    frame["town"] = ["Ely", "", "Rye", "Ely"]
    pyreadstat.write_sav(frame, "d.sav", variable_value_labels=labels, missing_ranges={"race": [9]})
    read = dv.read_data("d.sav")
    assert list(read["race"].cat.categories) == [1, 2, 3]
    assert read.isna().sum().to_dict() == {"race": 1, "sex": 0, "age": 0, "town": 1}
    assert (list(read["sex"]), list(read["age"] + 0)) == ([1, 2, 1, 2], [30, 40, 50, 99])


def test_sas_transport():
    frame = pd.DataFrame({"dose": [1.0, 2.0, np.nan], "pain": [4.5, 3.25, 0.0]})
    pyreadstat.write_xport(frame, "d.xpt")
    assert_frame_equal(dv.read_data("d.xpt"), frame)


def test_an_r_data_frame():
    read = dv.read_data(FILES / "trial.rds")
    assert list(read.index) == [0, 1, 2, 3]
    assert {name: list(column.dropna()) for name, column in read.items()} == {
        "dose": [1, 2, 4],
        "pain": [4.5, 1, 2],
        "n": [1, 2, 3, 4],
        "arm": ["a", "é", "a"],
        "name": ["p", "q", "r"],
        "ok": [True, False, True],
        "day": list(pd.to_datetime(["2020-01-02", "2021-03-04", "2020-01-05"])),
        "race": [1, 2, 3],
        "sex": [1, 2, 1, 2],
    }
    assert list(read.select_dtypes("category")) == ["arm", "race", "sex"]
    assert (read["pain"].to_numpy() + 1)[0] == 5.5


def test_several_r_data_frames_need_a_choice():
    with pytest.raises(dv.DagovbError, match="'before' and 'after' all hold data"):
        dv.read_data(FILES / "two_frames.RData")
    assert list(dv.read_data(FILES / "two_frames.RData", sheet="after")["x"]) == [3, 4]
    with pytest.raises(dv.DagovbError, match="no data frame named 'note'"):
        dv.read_data(FILES / "two_frames.RData", sheet="note")
    with pytest.raises(dv.DagovbError, match="no data frame here"):
        dv.read_data(FILES / "no_frame.rds")


def test_an_old_excel_workbook():
    read = dv.read_data(FILES / "trial.xls")
    assert read.to_dict("list") == {"dose": [1, 2, 3], "pain": [4.5, 3, 1.5]}


@pytest.mark.parametrize("extension", ["sav", "sas7bdat", "xpt", "rds", "RData", "xls"])
def test_a_damaged_file_is_named(extension):
    Path(f"d.{extension}").write_text("dose,pain\n1,2\n")
    with pytest.raises(dv.DagovbError, match="or it is damaged"):
        dv.read_data(f"d.{extension}")


@pytest.mark.parametrize(
    ("name", "outcome", "slope", "rows"),
    [("declared_missing.rds", "inc", 5.425, 180), ("ts_shift.rds", "y", 2.058, 40)],
)
def test_r_columns_give_the_slope_that_r_gives(name, outcome, slope, rows):
    dag = dv.DAG([("x", outcome)], treatment="x", outcome=outcome)
    found = dv.estimate(dag, dv.read_data(FILES / name))
    assert (found.estimate, found.n) == (pytest.approx(slope, abs=5e-4), rows)


def test_a_scaled_column_a_level_that_is_na_and_long_integers():
    scaled = dv.read_data(FILES / "scaled_column.rds")
    assert np.allclose(scaled.z, (scaled.x - scaled.x.mean()) / scaled.x.std())
    assert list(dv.read_data(FILES / "na_level.rds").f[:3]) == ["<NA>", "a", "b"]
    assert list(dv.read_data(FILES / "int64.rds").id - 3_000_000_000) == [1, 2, 3]


def test_every_kind_of_r_column():
    read = dv.read_data(FILES / "odd_columns.rds")
    assert len(read.pop("list")) == 3
    assert {name: list(column.dropna()) for name, column in read.items()} == {
        "range": [1, 2],
        "text": ["a"],
        "plain": [1.5, 3],
        "long": [1, 2**40],
        "named": [1, 3],
        "m.u": [1, 2, 3],
        "m.v": [4, 5, 6],
        "k.1": [1, 2, 3],
        "k.2": [4, 5],
        "inner.s": ["x", "y", "z"],
        "inner.t": [True, False],
        "series": [5, 6, 7],
        "wait": [1, 25],
        "rank": ["lo", "hi"],
        "empty": [],
    }
    assert [code.label for code in read["range"].cat.categories] == ["Yes", "No"]
    assert list(read["rank"] > "lo") == [False, True, False]


@pytest.mark.parametrize(
    ("name", "cause"),
    [("with_glm.RData", "a fitted model.*saveRDS"), ("twice.rds", "one column is named 'a'")],
)
def test_an_r_file_that_cannot_be_read_is_not_called_damaged(name, cause):
    with pytest.raises(dv.DagovbError, match=cause):
        dv.read_data(FILES / name)


@pytest.mark.parametrize("name", ["stray_byte.sav", "cp1252_label.xpt", "latin1.rds"])
def test_the_encoding_that_the_error_advises_cures_it(name):
    with pytest.raises(dv.DagovbError, match=r"not UTF-8 text.*encoding='cp1252'"):
        dv.read_data(FILES / name)
    assert dv.read_data(FILES / name, encoding="cp1252").notna().all(axis=None)


def test_the_command_line_takes_an_encoding(capsys):
    Path("d.csv").write_bytes("dosé,y,z\n1,2,1\n2,4.5,5\n4,8,2\n5,9,4\n".encode("cp1252"))
    command = ["ovb", "d.csv", "--treatment", "dosé", "--outcome", "y", "--omitted", "z"]
    assert main(command) == 2
    assert "--encoding" in capsys.readouterr().err
    assert main([*command, "--encoding", "cp1252"]) == 0


def test_durations_are_seconds():
    read = dv.read_data(FILES / "durations.sav")
    assert list(read.t[:3]) == list(read.u[:3]) == [30, 3600, 25 * 3600]
