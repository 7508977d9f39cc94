"""The sets for several treatments, against those of R's dagitty 0.3.4 on graphs of our own."""

import json
from pathlib import Path

import pytest

import dagovb as dv

LINES = (Path(__file__).parent / "joint_sets.jsonl").read_text().splitlines()


@pytest.mark.parametrize("case", [json.loads(line) for line in LINES])
def test_the_joint_sets_are_dagittys(case):
    found = dv.adjustment_sets(dv.parse(case["graph"]))
    assert sorted(map(sorted, found)) == case["sets"]
