"""However a command fails, its status is not 1, which means that the controls are invalid."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from dagovb.cli import commands, main
from tests.cli.test_commands import COLLEGE, DAGOVB


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("command", ["check", "simulate", "convert"])
def test_a_full_disk_on_standard_output(command):
    with open("/dev/full", "wb") as full:
        run = subprocess.run([*DAGOVB, command, COLLEGE], stdout=full, stderr=subprocess.PIPE)
    assert run.returncode == 2
    assert run.stderr == b"dagovb: Can't write the output: No space left on device.\n"


@pytest.mark.skipif(os.name != "posix", reason="Windows guesses a home folder for any name")
@pytest.mark.parametrize(
    "arguments",
    [
        ["check", "~nosuchuser/a.dag"],
        ["analyze", COLLEGE, "--data", "~nosuchuser/a.csv"],
        ["analyze", COLLEGE, "--no-verify", "--out", "~nosuchuser/a.html"],
        ["simulate", COLLEGE, "--out", "~nosuchuser/a.csv"],
        ["draw", COLLEGE, "--out", "~nosuchuser/a.svg"],
        ["convert", COLLEGE, "~nosuchuser/a.dot"],
    ],
)
def test_an_unknown_home_folder(arguments, capsys):
    assert main(arguments) == 2
    assert "Can't find the home folder that ~nosuchuser/" in capsys.readouterr().err


def test_a_tilde_does_not_hide_that_the_graph_would_be_overwritten(monkeypatch, tmp_path, capsys):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(tmp_path))
    Path("g.dot").write_text("digraph { a -> b }")
    assert main(["draw", "g.dot", "--out", "~/g.dot"]) == 2
    assert "would overwrite the graph" in capsys.readouterr().err


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_terminated_write_leaves_only_the_old_file(name):
    Path("d.csv").write_text("old")
    with subprocess.Popen(
        [*DAGOVB, "simulate", COLLEGE, "-n", "1e9", "--out", "d.csv"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.Signals[name], signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not list(Path().glob(".dagovb-*/d.csv")):
            time.sleep(0.01)
        process.send_signal(signal.Signals[name])
        assert f"Stopped by {name}" in process.stderr.read().decode()
        assert process.wait() == 2
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("d.csv", "old")]


@pytest.mark.parametrize(("error", "words"), [(MemoryError, "memory"), (KeyError, "a bug")])
def test_a_crash_is_not_taken_for_invalid_controls(error, words, monkeypatch, capsys):
    def crash(_):
        raise error

    monkeypatch.setattr(commands, "check", crash)
    assert main(["check", COLLEGE]) == 2
    assert words in capsys.readouterr().err


@pytest.mark.parametrize("option", ["--out", "--control"])
def test_options_are_not_abbreviated(option, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["check", COLLEGE, option, "ability"])
    assert f"unrecognized arguments: {option}" in capsys.readouterr().err


def test_an_option_of_regressions_with_a_latent_treatment_is_refused(capsys):
    Path("factor.dag").write_text("x [exposure, latent]  y [outcome]  x -> {a b c y}")
    assert main(["simulate", "factor.dag", "--out", "factor.csv"]) == 0
    assert main(["analyze", "factor.dag", "--data", "factor.csv", "--population", "all"]) == 2
    assert "is marked latent, so there is nothing to regress" in capsys.readouterr().err
