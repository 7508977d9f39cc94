"""Fixtures for the tests and for the examples in docstrings."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

import dagovb

os.environ.setdefault("MPLBACKEND", "Agg")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its threads stall on a busy machine
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _scratch_folder(doctest_namespace, tmp_path, monkeypatch):
    doctest_namespace["dv"] = dagovb
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def published():
    """The folder of other people's graphs and answers, which can't be part of the project."""
    if "DAGOVB_CASES" not in os.environ:
        pytest.skip("set DAGOVB_CASES to the folder that holds published/")
    return Path(os.environ["DAGOVB_CASES"], "published")
