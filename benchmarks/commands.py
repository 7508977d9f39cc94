"""Whole processes: start-up beside `import networkx`, and each command."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import dagovb as dv
from benchmarks.inputs import funnel, names, survey
from benchmarks.measure import Job, best
from benchmarks.tables import Row, duration, section, times, verdict

_CAP, _START_UP_GOAL = 6, 1.6
_FIRST_PREDICTION = """
import dagovb as dv
dag = dv.DAG([("u", "x", "+"), ("u", "y", "+"), ("x", "y", "+")], treatment="x", outcome="y")
print(dv.predict_bias(dag))
"""
# Each command, with the nodes and the rows of its large input.
_COMMANDS = {
    "analyze graph.dag": (1_000, 0),
    "analyze graph.dag --data sample.csv --out report.html": (100, 10_000),
    "check graph.dag": (10_000, 0),
    "sets graph.dag": (1_000, 0),
    "simulate graph.dag -n {rows} --out out.csv": (20, 100_000),
    "draw graph.dag --out graph.svg": (100, 0),
    "convert graph.dag graph.dot": (10_000, 0),
    "estimate graph.dag --data sample.csv": (20, 100_000),
    "bounds graph.dag --data sample.csv": (20, 100_000),
    "fit graph.dag --data sample.csv": (20, 100_000),
    "quiz --level 3 --guess none": (0, 0),
    "quiz --count 10 --out set.tex": (0, 0),
    "sensitivity survey.csv --outcome y --treatment d --controls {omitted}": (0, 100_000),
    "ovb survey.csv --outcome y --treatment d --omitted {omitted}": (0, 100_000),
}


def run() -> Iterator[str]:
    ours, theirs = _seconds(["-c", _FIRST_PREDICTION]), _seconds(["-c", "import networkx"])
    row = {
        "to the first printed `predict_bias`": duration(ours),
        "`import networkx`": duration(theirs),
        "ratio": times(ours / theirs),
        **verdict(f"at most {times(_START_UP_GOAL)}", ours <= _START_UP_GOAL * theirs),
    }
    yield section("Start-up", "A new process each time, the interpreter's start included.", [row])
    yield section(
        "Every command",
        "A new process each time. The small input has 15 nodes and 1,000 rows; `ovb` omits 10 "
        f"columns. A run is cut off after {_CAP} s.",
        [_row(command, *large) for command, large in _COMMANDS.items()],
    )


def _row(command: str, nodes: int, rows: int) -> Row:
    sizes = {"nodes": nodes, "rows": rows}
    return {
        "command": f"`{command.format(rows='ROWS', omitted='...')}`",
        "small": duration(_command_seconds(command, 15, 1_000)),
        "large": duration(_command_seconds(command, nodes, rows)),
        "large input": ", ".join(f"{count:,} {unit}" for unit, count in sizes.items() if count),
    }


def _command_seconds(command: str, nodes: int, rows: int) -> float:
    arguments = command.format(rows=rows, omitted=" ".join(names(10, "x"))).split()
    with TemporaryDirectory() as name:
        folder = Path(name)
        if "graph.dag" in arguments:
            dv.write(funnel(nodes).dag(), folder / "graph.dag")
        if "sample.csv" in arguments:
            dv.simulate(funnel(nodes).dag(), rows).round(4).to_csv(
                folder / "sample.csv", index=False
            )
        if "survey.csv" in arguments:
            survey(rows).round(4).to_csv(folder / "survey.csv", index=False)
        return _seconds(["-m", "dagovb", *arguments], folder)


def _seconds(arguments: list[str], folder: Path | None = None) -> float:
    def call(_: None) -> None:
        done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True)
        # `check` exits with 1 for an invalid set, as Python does after a traceback.
        if done.returncode not in (0, 1) or b"Traceback" in done.stderr:
            raise RuntimeError(done.stderr.decode())

    return best(Job(call), _CAP).seconds
