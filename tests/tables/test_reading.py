from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import dagovb as dv
from dagovb import limits
from dagovb.tables import source

pytestmark = pytest.mark.filterwarnings("error")

FILES = Path(__file__).parent / "files"
CLEAN = pd.DataFrame(
    {
        "id": [1, 2, 3],
        "Pay": [1250.5, np.nan, -980.25],
        "rate": [1.234, 2.5, 0.125],
        "plan": ["None", "none", "Full time"],
    }
)
HEADER = "id,Pay,rate,plan\n"
ROWS = "1,1250.5,1.234,None\n2,,2.5,none\n3,-980.25,0.125,Full time\n"
PLAIN = HEADER + ROWS
EUROPEAN = PLAIN.replace(",", ";").replace(".", ",")


def read(text):
    Path("d.csv").write_bytes(text.encode())
    return dv.read_data("d.csv")


def workbook(**sheets):
    with pd.ExcelWriter("d.xlsx", engine="openpyxl") as book:
        for name, rows in sheets.items():
            cells = pd.DataFrame([dict(enumerate(row)) for row in rows])
            cells.to_excel(book, sheet_name=name, header=False, index=False)
    return "d.xlsx"


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        EUROPEAN,
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", " , "),
        PLAIN.replace("\n", ",,\n"),
        PLAIN.replace("\n", "\r"),
        "\ufeff" + EUROPEAN.replace("\n", "\r\n"),
        "sep=;\n" + EUROPEAN,
        *(PLAIN.replace(",,", f",{missing},") for missing in ["NA", ".", "n/a", "#N/A", " NA "]),
        EUROPEAN.replace(";;", ";.;"),
        EUROPEAN.replace("1250", "1.250").replace("-", "−"),
        EUROPEAN.replace("1250,5", "1\u00a0250,50 €"),
        PLAIN.replace("1250.5", '"$1,250.50"').replace("-980.25", "($980.25)"),
        PLAIN.replace("-980.25", '"-980,25"'),
        "Pay, née wages\nExported:,today\n\n" + PLAIN,
        '"Two\nlines",,,\n,,,\n' + PLAIN,
        "Pay, by plan, in euros, net\n\n" + PLAIN,
        "Pay, 2020;;;\n" + EUROPEAN + ";;;\nSource: a survey, wave 2;;;\n",
        PLAIN + "Note: net\n# rounded\n",
        PLAIN.replace("\n2", "\n\n,,,\n2"),
        PLAIN.replace("\n2", f"\n{HEADER}2"),
        CLEAN.to_csv(),
    ],
)
def test_spreadsheets_give_the_clean_result(text):
    assert_frame_equal(read(text), CLEAN)


@pytest.mark.parametrize(
    ("text", "remark"),
    [
        (PLAIN + "Total,270.25,,\n", "Line 5 .'Total'. is the sum of the others"),
        (EUROPEAN + "Total;270,25;3,859;\n", "Line 5 .'Total'. is the sum"),
        (HEADER + "Total,270.25,,\n" + ROWS, "Line 2 .'Total'. is the sum"),
        (PLAIN + "\nNote: net, 2020, rounded\n", "Line 6 .'Note: net'. is taken for a note"),
        (PLAIN + "Preliminary\n", "Line 5 .'Preliminary'. is taken for a note"),
        ("Year,2020\n" + PLAIN, "Line 2 is the header, so the numbers above it are left out"),
    ],
)
def test_a_row_that_could_hold_data_is_left_out_with_a_warning(text, remark):
    with pytest.warns(dv.DagovbWarning, match=remark):
        assert_frame_equal(read(text), CLEAN)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x;y\n1.234;1\n2.500;2\n", "Line 2: '1.234' could be 1.234 or 1234.* 'x'.*decimal="),
        ("x;y\n6.260;1,2\n6.085;2,3\n", "'6.260' could be"),
        ("x;y\n1,234;0.5\n950;1.25\n", "'1,234' could be"),
        ("x\ty\n1.234\t0,5\n950\t1,25\n", "'1.234' could be"),
        ('x,y\n6.260,1\n6.085,2\n"1,5",3\n"2,5",3\n', "'6.260' could be.* in one way"),
        (",x,y\n0.5,1,2\n1.25,3,4\n", "Line 2 holds '0.5' in column 1, which has no name"),
        ("x,y\n1,5,9\n2,6,8\n", "Line 1 does not name every column"),
        ("g,x\na,1\nb,2\n\nSource: a survey,2020\n", "Line 5 .* could be a note or data"),
        ('x,y\n1,"a\nb"\n2,c\n3,d,e\n', "Line 5 holds 'e'"),
        ('x,y\n"1,234",1\n950,2\n', "'1,234' could be"),
        ("x;y\n1.234;1\n2.345;2\n1,5;3\n", "'1.234' could be"),
        ("x,y,x\n1,2,3\n", "More than one column is named 'x'"),
        (ROWS, "Line 1 holds data"),
        ("x\n1,5\n2,5\n", "Line 1 does not name every column of line 2"),
        ('x,y\n1,"a\nb,c\n3,d"\n4,e\n', "If those lines are one cell"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "Line 1 does not name every column"),
        ("x,,z\n1,2,3\n4,5,6\n", "Line 1 does not name every column"),
        ("x,y\n1,2\n3,4,5\n6,7\n", "Line 3 holds '5.0' in column 3, which has no name"),
        ("x,y\n" + "1,2\n" * 600 + "3,4,5\n", "Line 602 holds '5' in column 3"),
        ("x,y\n" + "1,a\n" * 600 + '2,"b\r\nc"\n3,d,e\n', "Line 604 holds 'e'"),
        ("x,y\n" + "1,a\n" * 600 + '2,"b\n3,c\n4,"d\n', "Line 602: A quote here runs on"),
        ("x,y\n" + "1,a\n" * 600 + '2,"b\n3,c\n', "Line 602: A quote here runs on"),
        ("x,y\n" + "$1,a\n" * 600 + '$2,"b\nc"\n€3,d\n', "Line 604 has '€3'"),
        ("x y z\n" + "1 2 NA\n" * 600 + "2 3\n", "Line 602 does not have one cell for each"),
        ("x y\n" + "1 2\n" * 600 + "3 4 5\n", "Line 602 does not have one cell for each"),
        (HEADER + ",EUR,-,\n" + ROWS, "Line 2 has text .'EUR'"),
        (PLAIN + "Mean,135.125,1.286,\n", "Line 5 .'Mean'. looks like a summary"),
        ("x,y\n" + "1,2\n" * 5 + "5,10\n", "looks like a summary"),
        ('x,y\n1,"a\n2,b\n3,"c\n4,d\n', "runs on into the rows below"),
        ('x,y\n1,a\n2,"b\n3,c\n', "Line 3: A quote here runs on"),
        ("x,y\n$1,1\n€2,2\n", "different units"),
        ("x,y\n5%,1\n0.3,2\n", "different units"),
        ("x y z\n1 2 3\n3 4\n5 6 7\n", "Line 3 does not have one cell for each"),
        ("g,x\na,1\na,2\nSubtotal,3\nb,4\nb,5\n", "Line 4 .'Subtotal'. looks like a summary"),
        ("g,t,x\na,1,1\na,2,2\na Total,,3\nb,1,5\nb Total,,5\n", "Line 4 .'a Total'."),
        ("g,t,x\nTotal,1,3\nm,1,1\nf,1,2\nTotal,2,9\nm,2,4\nf,2,5\n", "Line 2 .'Total'."),
        ("g,x\na,1\nb,2\nc,4\nMean,2.33\nSD,1.53\n", "Line 5 .'Mean'."),
        (HEADER, "no table"),
        ("", "no table"),
    ],
    ids=lambda text: text[:30],
)
def test_doubtful_files_are_refused_with_the_cause(text, cause):
    with pytest.raises(dv.DagovbError, match=cause):
        read(text)


@pytest.mark.parametrize(
    ("text", "x"),
    [
        ("x,y\n1.234,1\n2.500,2\n", [1.234, 2.5]),
        ('x,y\n6.260,"1,2"\n6.085,"2,3"\n6.100,"1,3"\n', [6.26, 6.085, 6.1]),
        ('x,y\n"1,234",0.5\n950,1.25\n', [1234, 950]),
        ("x;y\n1,234;1\n950;2\n", [1.234, 950]),
        ("x;y\n2.500;1\n1.250.000;2\n", [2500, 1_250_000]),
        ("x;y\n2.500;1,5\n0.25;2,5\n", [2.5, 0.25]),
        ("x\ty\n6.260\t0.5\n6.085\t1\n", [6.26, 6.085]),
        ("x;y\n" + "1.500;1\n" * 600 + "1.250,5;2\n", [1500] * 600 + [1250.5]),
        ("x,y\n007,1\n012,2\n", [7, 12]),
        ("x,y\n7,1\n7.0,2\n", [7, 7]),
        ("x,y\n-1.5,1\n1.5,2\n1.50,2\n", [-1.5, 1.5, 1.5]),
        ("x,y\ninf,1\n−2,2\n", [np.inf, -2]),
    ],
    ids=lambda text: str(text)[:30],
)
def test_a_column_and_the_separator_settle_what_a_mark_means(text, x):
    assert read(text).x.tolist() == x


def test_the_decimal_mark_can_be_given():
    Path("d.csv").write_text("x;y\n1.234;0.5\n950;1.125\n")
    assert dv.read_data("d.csv", decimal=",").to_numpy().tolist() == [[1234, 0.5], [950, 1.125]]
    assert dv.read_data("d.csv", decimal=".").x.tolist() == [1.234, 950]
    with pytest.raises(dv.DagovbError, match="can't be 'comma'"):
        dv.read_data("d.csv", decimal="comma")


def test_long_identifiers_stay_apart():
    for gap in "", ",3\n":
        ids = read(f"id,y\n{2**53},1\n{2**53 + 1},2\n{gap}").id.dropna()
        assert list(map(int, ids)) == [2**53, 2**53 + 1]


@pytest.mark.parametrize("place", [0, 3, 6])
def test_the_sum_of_the_other_rows_is_refused_whatever_its_label(place):
    rows = [f"s{i},{10 + i},{40 - 3 * i},2020\n" for i in range(6)]
    rows.insert(place, "United States,75,195,2020\n")
    with pytest.raises(dv.DagovbError, match=f"Line {place + 2} .'United States'. looks like a"):
        read("state,x,y,year\n" + "".join(rows))


def test_spaces_between_cells_and_the_row_names_of_r():
    spaced = {"dose": [1, 2, 3], "pain": [4.5, 3.1, 2.2], "age": [30, 41, 52]}
    assert dv.read_data(FILES / "spaces.txt").to_dict("list") == spaced
    named = {"dose": [1, 2, 3], "pain": [4, 3, 1]}
    assert dv.read_data(FILES / "r_rownames.csv").to_dict("list") == named
    assert read('"dose" "pain"\n"a b" 1 4\n"c" 2 3\n"d" 3 1\n').to_dict("list") == named
    assert read("dose pain\r 1  4\r 2  3 \r\r 3  1\r").to_dict("list") == named


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x y\n12 850\n16 975\n", {"x": [12, 16], "y": [850, 975]}),
        ('"x" "y"\n12 850\n16 1975\n', {"x": [12, 16], "y": [850, 1975]}),
        ("x y\nyes f\nno m\n", {"x": ["yes", "no"], "y": ["f", "m"]}),
        ('x y\n1 ok\n2 "Boston, MA"\n', {"x": [1, 2], "y": ["ok", "Boston, MA"]}),
        ("x\n12 850\n16 975\n", {"x": [12850, 16975]}),
        ("x\nNew York\nLos Angeles\n", {"x": ["New York", "Los Angeles"]}),
        ('"first name"\nAnn Lee\nBo Wu\n', {"first name": ["Ann Lee", "Bo Wu"]}),
        ('x,y\n1,"Good\nThanks, Bob"\n2,ok\n', {"x": [1, 2], "y": ["Good\nThanks, Bob", "ok"]}),
        ("x,y\ninf,1\n-inf,2\n3,4\n", {"x": [np.inf, -np.inf, 3], "y": [1, 2, 4]}),
    ],
)
def test_cells_end_where_the_writer_meant_them_to(text, expected):
    assert read(text).to_dict("list") == expected


def test_a_repeated_header_of_years_is_no_data():
    page = "town,2019,2020\nOslo,1,2\nRome,3,4\n"
    assert read(page * 2)["2019"].tolist() == [1, 3, 1, 3]


def test_a_note_does_not_outvote_the_numbers_of_a_short_table():
    assert read("pay;plan\n1.250,5;None\n.;Full\nSource: payroll\n").pay.sum() == 1250.5


def test_labels_stay_as_typed():
    frame = read("a,b,c,d\nNone,1,(1),n/a\nnull,2,(2),yes\nNA,3+,(1),No\nNONE,1,(2),no\n")
    assert frame.fillna("missing").to_dict("list") == {
        "a": ["None", "null", "missing", "NONE"],
        "b": ["1", "2", "3+", "1"],
        "c": ["(1)", "(2)", "(1)", "(2)"],
        "d": ["n/a", "yes", "No", "no"],
    }


def test_rows_that_only_look_odd_are_data():
    assert len(read("grade,x\nAverage,1\nGood,2\nAverage,3\n")) == 3
    for last in "New York,3,", "New York,,", "source: phone,7,9", "# 3,7,9":
        assert len(read(f"town,x,y\nOslo,1,2\nRome,4,4\n{last}\n")) == 3
    assert read("id,x\n" + "".join(f"# {i},{i * i}\n" for i in range(1, 6)) + "# 6,").shape == (
        6,
        2,
    )
    assert list(read("town,2019,2020\nOslo,1,2\nRome,3,4\n")) == ["town", "2019", "2020"]
    assert read("x,y,why\n1,2\n3,4\n5,6,late\n").shape == (3, 3)
    assert read("x,y\nNA,NA\n1,\n2,3\n").x.tolist() == [1, 2]
    assert read('x,why\n1,"a;b"\n2,"late,\nagain"\n').why.tolist() == ["a;b", "late,\nagain"]


@pytest.mark.parametrize("label", ["total", "Average"])
def test_a_category_named_like_a_summary_is_data(label):
    rng = np.random.default_rng(0)
    for size in [40, 200] * 10:
        frame = pd.DataFrame(rng.integers(2, size=(size, 3)), columns=list("abc")).assign(year=2020)
        frame["kind"] = rng.choice([label, "partial"], size)
        assert len(read(frame.to_csv(index=False))) == size


def test_truth_values_and_per_cents():
    with pytest.warns(dv.DagovbWarning, match="5% is 0.05"):
        frame = read("t,p\nTRUE,12.5%\nFALSE,7%\nNA,0%\n\nNote: all are estimates\n")
    assert (frame.t.dtype, frame.t.tolist()) == ("boolean", [True, False, pd.NA])
    assert frame.p.tolist() == [0.125, 0.07, 0]


def test_a_large_clean_file_keeps_its_digits():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 3)), columns=list("abc"))
    assert_frame_equal(read(frame.to_csv(index=False)), frame, rtol=1e-11, atol=0)


def test_excel():
    rows = [["Pay"], [], list(CLEAN), *CLEAN.to_numpy().tolist(), [], ["Note: net"]]
    rows[3][1], rows[4][1] = "1.250,5", "NA"
    assert_frame_equal(dv.read_data(workbook(about=[["id", "person"]] * 3, data=rows)), CLEAN)
    with pytest.raises(dv.DagovbError, match="'men' and 'women' all hold data"):
        dv.read_data(workbook(men=[["x", "y"], [1, 2], [3, 4]], women=rows))
    assert_frame_equal(dv.read_data("d.xlsx", sheet="women"), CLEAN)
    with pytest.raises(dv.DagovbError, match=r"no sheet named 'woman'\. Did you mean 'women'"):
        dv.read_data("d.xlsx", sheet="woman")
    with pytest.raises(dv.DagovbError, match="has no sheets"):
        dv.read_data("d.csv", sheet="women")


def test_excel_keeps_whole_numbers_and_days_and_takes_errors_for_missing():
    rows = [["id", "day", "dose"], [1, date(2020, 1, 2), 2], [2, "#DIV/0!", "high"]]
    found = dv.read_data(workbook(data=rows))
    assert [dtype.kind for dtype in found.dtypes] == ["i", "M", "O"]
    assert found.iloc[0].map(str).to_dict() == {
        "id": "1",
        "day": "2020-01-02 00:00:00",
        "dose": "2",
    }
    assert found.day.isna().tolist() == [False, True]


def test_merged_cells_and_durations():
    book = openpyxl.Workbook()
    hour = timedelta(hours=1)
    rows = [["funds", "pupil"], [None, "score", "time"], [9, 1, hour], [None, 2], [7, 5, 30 * hour]]
    for row in rows:
        book.active.append(row)
    for cells in "A1:A2", "B1:C1", "A3:A4", "A5:A9", "F1:F3":
        book.active.merge_cells(cells)
    book.save("d.xlsx")
    found = dv.read_data("d.xlsx")
    assert found[["funds", "score"]].to_numpy().tolist() == [[9, 1], [9, 2], [7, 5]]
    assert found.time.dropna().tolist() == [hour, 30 * hour]


def test_rounding_in_a_stata_float_does_not_hide_collinearity():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=list("aby"))
    frame.assign(d=frame.a + frame.b).astype("float32").to_stata("d.dta")
    with pytest.raises(dv.DagovbError, match="collinear with 'a' and 'b'"):
        dv.ovb(dv.read_data("d.dta"), "y", "d", ["a", "b"])


def test_stata_labels_leave_the_codes_alone():
    columns = {"educ": np.int8([8, 12, 100, 8]), "male": [0, 1, 1, 0], "race": [1, 2, 3, None]}
    frame = pd.DataFrame(columns).assign(s=["a", "", "None", "a"])
    labels = {"educ": {8: "basic", 12: "school"}, "male": {0: "no", 1: "yes"}}
    labels["race"] = {1: "white", 2: "other", 3: "other"}
    frame.to_stata("d.dta", write_index=False, value_labels=labels)
    found = dv.read_data("d.dta")
    assert (found.educ**2).tolist() == [64, 144, 10_000, 64]
    assert (found.male == 1).tolist() == [False, True, True, False]
    assert (found.male.astype(int) - 1).tolist() == [-1, 0, 0, -1]
    assert found.race.cat.categories.tolist() == [1, 2, 3]
    assert (found.race > 1).tolist() == [False, True, True, False]
    assert found.s.isna().tolist() == [False, True, False, False]
    assert (dv.read_data(FILES / "part_labelled.dta").grade + 0).tolist() == [4, 1, 2, 3]


def test_a_stata_year_is_a_number_and_a_day_is_a_date():
    days = pd.to_datetime(["2019-01-01", "2020-01-01"])
    frame = pd.DataFrame({"year": days, "day": days})
    frame.to_stata("d.dta", write_index=False, convert_dates={"year": "ty", "day": "td"})
    found = dv.read_data("d.dta")
    assert (list(found.year), list(found.day)) == ([2019, 2020], list(days))


def test_parquet():
    exact = [Decimal("1.234"), Decimal("2.5"), Decimal("0.125")]
    CLEAN.assign(rate=exact).set_index("id").to_parquet("d.parquet")
    assert_frame_equal(dv.read_data("d.parquet"), CLEAN)


def test_file_faults(monkeypatch):
    for name in "d.xlsx", "d.dta", "d.parquet", "d.docx", "d.csv":
        Path(name).write_bytes("é,b\n1,2\n".encode("cp1252"))

    def refused(name, cause):
        with pytest.raises(dv.DagovbError, match=cause):
            dv.read_data(name)

    refused("d.csv", "not UTF-8")
    refused("d.xlsx", "not an Excel workbook")
    refused("d.dta", "not a Stata file")
    refused("d.parquet", "not a Parquet file")
    refused("d.docx", "Save it as .csv")
    refused("absent.csv", "No such file")
    monkeypatch.setattr(source, "find_spec", lambda package: None)
    refused("d.xlsx", r"dagovb\[excel\]")
    refused("d.parquet", r"dagovb\[parquet\]")
    monkeypatch.setattr(limits, "DATA_FILE_BYTES", 3)
    refused("d.csv", "Too many bytes")


def test_a_column_of_both_words_and_numbers_beside_an_empty_one():
    found = dv.read_data(FILES / "mixed_cells.xlsx")
    assert (found.dose.tolist(), found.site.count()) == (["high", 2.5], 0)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "Latin_1"])
def test_text_in_another_encoding(encoding):
    Path("d.csv").write_bytes("café;n\nthé;1,5\nlait;2\n".encode(encoding))
    with pytest.raises(dv.DagovbError, match=r"not UTF-8 text.*encoding="):
        dv.read_data("d.csv")
    found = dv.read_data("d.csv", encoding=encoding)
    assert found.to_dict("list") == {"café": ["thé", "lait"], "n": [1.5, 2]}


@pytest.mark.parametrize(
    ("name", "encoding", "cause"),
    [
        ("d.csv", "klingon", "is unknown"),
        ("d.csv", "zip", "is unknown"),
        ("d.csv", 1252, "is unknown"),
        ("d.csv", "ascii", "not ascii text"),
        ("d.xlsx", "cp1252", "Leave out encoding="),
    ],
)
def test_an_encoding_that_cannot_help_is_named(name, encoding, cause):
    Path(name).write_text("é,b\n1,2\n", "utf-8")
    with pytest.raises(dv.DagovbError, match=cause):
        dv.read_data(name, encoding=encoding)
