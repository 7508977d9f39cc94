import json

import pytest

import dagovb as dv
from tests.data.oracle import OPTIONS, reference, survey

DATA = survey()


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_each_step_equals_statsmodels(options):
    table = dv.ladder(DATA, "y", "d", [["a", "region"], "town", ["b"]], **options).to_frame()
    for row, count in zip(table.itertuples(index=False), [0, 2, 3, 4], strict=True):
        fit = reference(DATA, "y", ["d", *["a", "region", "town", "b"][:count]], **options)
        interval = fit.conf_int().loc["d"]
        expected = fit.params.d, fit.bse.d, *interval, fit.rsquared, fit.rsquared_adj, fit.nobs
        assert tuple(row) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("steps", "labels"),
    [
        ("region", ["+ region"]),
        ([["a"], ["a", "b", "c"]], ["+ a", "+ b and c"]),
        ([[], []], ["+ nothing", "+ nothing again"]),
        ({"no controls": [], "self": "a"}, ["no controls again", "self"]),
        ([], []),
    ],
)
def test_every_step_has_a_label_of_its_own(steps, labels):
    result = dv.ladder(DATA, "y", "d", steps)
    assert list(result.estimates.index) == list(result.ses.index) == ["no controls", *labels]
    assert str(result).startswith("The coefficient on d")
    assert list(json.loads(json.dumps(result.to_dict()))["estimates"])[1:] == labels


def test_controls_are_there_from_the_start():
    result = dv.ladder(DATA, "y", "d", ["a"], controls="town")
    both = dv.ovb(DATA, "y", "d", "a", "town")
    assert list(result.estimates) == pytest.approx([both.short, both.long])


def test_steps_need_an_order():
    with pytest.raises(dv.DagovbError, match="in order"):
        dv.ladder(DATA, "y", "d", {"a", "b"})
