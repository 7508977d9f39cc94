"""A plain time for each public function, on a small and a large input."""

from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import dagovb as dv
from benchmarks import calls
from benchmarks.measure import Job, best
from benchmarks.tables import Row, duration, section

_CAP = 5


def run() -> Iterator[str]:
    formula = Job(lambda _: str(dv.ovb_formula(short=0.2, pi=0.5, gamma=0.1)))
    quiz = Job(lambda _: str(dv.quiz(level=3).answer("none")))
    problems = Job(lambda _: dv.problem_set().to_latex())
    with TemporaryDirectory() as name:
        folder = Path(name)
        rows = [
            *_rows(lambda size: calls.on_graph(size, folder), 15, 1_000, "nodes"),
            *_rows(lambda size: calls.on_modest_graph(size, folder), 15, 100, "nodes"),
            *_rows(calls.on_data, 1_000, 100_000, "rows"),
            *_rows(lambda size: calls.on_data_file(size, folder), 1_000, 100_000, "rows"),
            {"function": "`ovb_formula`", "small": duration(best(formula).seconds)},
            {"function": "`quiz`", "small": duration(best(quiz).seconds)},
            {"function": "`problem_set`", "small": duration(best(problems).seconds)},
        ]
    public = {f"`{name}`" for name in dv.__all__ if name.islower() or name == "DAG"}
    untimed = public - {row["function"] for row in rows}
    assert not untimed, f"add {untimed} to benchmarks/calls.py"
    yield section(
        "Every function",
        "The call and the printing of its result, on a newly built DAG whose building is not "
        "timed. `adjustment_sets` and `paths` give their first 10; `bracket` may use nothing "
        f"before the treatment. Data has 12 columns. A run is cut off after {_CAP} s.",
        rows,
    )


def _rows(jobs: Callable[[int], dict[str, Job]], small: int, large: int, unit: str) -> list[Row]:
    first, second = (
        {name: duration(best(job, _CAP).seconds) for name, job in jobs(size).items()}
        for size in (small, large)
    )
    inputs = f"{small:,} and {large:,} {unit}"
    return [
        {"function": f"`{name}`", "inputs": inputs, "small": first[name], "large": second[name]}
        for name in first
    ]
