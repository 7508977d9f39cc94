"""One function for each command. Each imports only what it needs, to start quickly."""

import json
import shutil
import sys
from argparse import Namespace
from contextlib import suppress
from typing import Any

import dagovb as dv
from dagovb.errors import DagovbError
from dagovb.files import expanded
from dagovb.formats import to_text
from dagovb.graph.dag import DAG
from dagovb.reasoning.latent_ends import latent_ends
from dagovb.render import plain
from dagovb.result import Plotted, Result, Tabulated, writer_for

_WIDEST_LINE = 100
# These go to the command's function under the same name, if it has them and they were given.
_OPTIONS = (
    "treated", "weights", "cluster", "se", "method", "scale", "background", "n", "alpha", "base",
    "population", "route", "benchmark", "multiples", "r2_max", "instrument", "by",
)  # fmt: skip
_REGRESSION_ONLY = ("controls", "out", "method", "scale", "base", "se", "population")


def analyze(given: Namespace) -> None:
    if given.out:
        writer_for(given.out)  # refuse a wrong extension before the work
    dag = _graph(given)
    needs_regression = any(getattr(given, name) for name in _REGRESSION_ONLY)
    if given.data and latent_ends(dag) and not needs_regression:  # only bounds can answer
        bounds(Namespace(**vars(given), plot=None))
        return
    result = dv.analyze(
        dag,
        given.controls,
        **_target(given),
        data=_data(given) if given.data else None,
        simulation=not given.no_verify,
        seed=given.seed,
        verbose=given.verbose,
        **_regression_options(given),
    )
    if given.out:
        dv.Report(result).save(given.out)
    _show(result, given.json)
    _save_table(getattr(result, "estimate", None), given)


def estimate(given: Namespace) -> None:
    dag, data = _graph(given), _data(given)
    options = _regression_options(given) | _target(given)
    result = dv.estimate(dag, data, given.controls, **options)
    if given.out:
        from dagovb.plots.canvas import save

        if not isinstance(result, Plotted):
            raise DagovbError(
                "--out plots several effects, so it needs --by or several treatments."
            )
        save(result.plot, given.out)
    _show(result, given.json)
    _save_table(result, given)


def check(given: Namespace) -> int:
    result = dv.check(_graph(given), given.controls, **_target(given))
    _show(result, given.json)
    return 0 if result.valid else 1


def audit(given: Namespace) -> None:
    dag = dv.read(given.graph, graph=given.which)
    _show(dv.audit(dag, given.formula, **_regression_options(given)), given.json)


def bounds(given: Namespace) -> None:
    if given.plot and not given.out:
        raise DagovbError("--plot names the edge, and needs --out to name the file.")
    dag, data = _graph(given), _data(given)
    result = dv.bounds(dag, data, **_target(given), **_regression_options(given))
    if given.out:
        from dagovb.plots.canvas import save

        if isinstance(result, dv.Joint):
            raise DagovbError("--out plots the routes of one treatment. Name the others in --held.")
        names = tuple(given.plot or ())
        edge = names[0] if len(names) == 1 else names or None
        save(lambda ax: result.plot(edge, ax), given.out)
    _show(result, given.json)
    _save_table(result, given)


def sets(given: Namespace) -> None:
    from dagovb.reasoning.precision import compare_sets

    options = {"include": given.include, "exclude": given.exclude, "limit": given.limit}
    _show(compare_sets(_graph(given), **_target(given), **options), given.json)


def simulate(given: Namespace) -> None:
    from dagovb.simulation.export import export
    from dagovb.simulation.sampling import Simulation

    try:
        do = {node: float(value) for node, value in given.do}
    except ValueError as error:
        raise DagovbError(f"--do takes numbers, as in x=1: {error}.") from error
    simulation = Simulation(_graph(given), given.n, given.seed, do, given.include_latent)
    export(simulation, given.out or sys.stdout.buffer, as_json=given.json)


def draw(given: Namespace) -> None:
    diagram = dv.draw(
        _graph(given),
        given.controls,
        **_target(given),
        legend=not given.no_legend,
        caption=not given.no_caption,
        use_pos=not given.ignore_pos,
        highlight=not given.no_highlight,
        page=given.page,
    )
    if given.out:
        diagram.save(given.out)
    if given.json:
        _print_json(diagram.to_dict())
    elif not given.out:
        print(diagram.source.rstrip("\n"))


def edit(given: Namespace) -> None:
    from dagovb.editor.saving import GraphFile
    from dagovb.editor.server import serve

    def announce(address: str) -> None:
        line = f"The editor is at {address}\nPress Ctrl+C to stop it."
        print(json.dumps({"address": address}) if given.json else line, flush=True)

    file, data = GraphFile(given.graph, given.which), _data(given) if given.data else None
    serve(file, data, given.port, announce, browser=not given.no_browser)


def convert(given: Namespace) -> None:
    dag, target = _graph(given), given.out or given.target
    if target:
        dv.write(dag, target)
    if given.json:
        _print_json({"file": target} if target else {"text": to_text(dag, given.to)})
    elif not target:
        print(to_text(dag, given.to).rstrip("\n"))


def ovb(given: Namespace) -> None:
    if given.dag:
        _refuse_to_overwrite(given.dag, "graph", given)
    result = dv.ovb(
        _data(given),
        given.outcome,
        given.treatment,
        given.omitted,
        given.controls,
        dag=dv.read(given.dag, graph=given.which) if given.dag else None,
        **_regression_options(given),
    )
    _show(result, given.json)
    _save_table(result, given)


def sensitivity(given: Namespace) -> None:
    question = given.outcome, given.treatment, given.controls
    _show(dv.sensitivity(_data(given), *question, **_regression_options(given)), given.json)


def fit(given: Namespace) -> None:
    result = dv.fit_edges(_graph(given), _data(given), **_regression_options(given))
    if given.out:
        dv.write(result.dag, given.out)
    _show(result, given.json)


def quiz(given: Namespace) -> None:
    if given.graph or given.out or given.count is not None:
        _problem_set(given)
        return
    problem = dv.quiz(seed=given.seed, level=1 if given.level is None else given.level)
    _show(problem if given.guess is None else problem.answer(given.guess), given.json)
    if given.guess is None and not given.json:
        print("To answer, add --guess and one of upward, downward, none or ambiguous.")


def _problem_set(given: Namespace) -> None:
    if given.guess is not None:
        raise DagovbError("--guess marks one problem, and a set comes with its key. Leave it out.")
    dag = dv.read(given.graph, graph=given.which) if given.graph else None
    if given.graph:
        _refuse_to_overwrite(given.graph, "graph", given)
    count = 10 if given.count is None else given.count
    found = dv.problem_set(dag, count=count, level=given.level, seed=given.seed)
    if given.out:
        found.save(given.out)
    if given.json or not given.out:
        _show(found, given.json)


def _save_table(result: Result | None, given: Namespace) -> None:
    if given.table:
        if not isinstance(result, Tabulated):
            raise DagovbError("--table shows an estimate, so it needs --data and one treatment.")
        result.table(stars=given.stars).save(given.table)


def _target(given: Namespace) -> dict[str, Any]:
    return {name: getattr(given, name) for name in ("effect", "held", "through") if name in given}


def _data(given: Namespace) -> Any:
    if not (path := given.data or getattr(given, "file", None)):
        raise DagovbError(f"Name the data file: dagovb {given.command} DATA --outcome Y ...")
    _refuse_to_overwrite(path, "data", given)
    return dv.read_data(path, sheet=given.sheet, decimal=given.decimal, encoding=given.encoding)


def _graph(given: Namespace) -> DAG:
    dag = dv.read(given.graph, treatment=given.treatment, outcome=given.outcome, graph=given.which)
    if given.command != "convert":
        _refuse_to_overwrite(given.graph, "graph", given)
    return dv.standardize(dag) if getattr(given, "standardize", False) else dag


def _refuse_to_overwrite(path: str, what: str, given: Namespace) -> None:
    for option in "out", "table":
        if target := getattr(given, option, None):
            with suppress(OSError):  # a file that does not exist is no loss
                if expanded(target).samefile(expanded(path)):
                    raise DagovbError(
                        f"--{option} {target} would overwrite the {what}. Choose another name."
                    )


def _regression_options(given: Namespace) -> dict[str, Any]:
    columns: dict[str, list[str]] = {}
    for node, column in getattr(given, "columns", ()):
        columns.setdefault(node, []).append(column)
    options = {name: getattr(given, name, None) for name in _OPTIONS}
    options["columns"] = columns or None
    return {name: value for name, value in options.items() if value is not None}


def _show(result: Result, as_json: bool) -> None:
    """Lines are wrapped for a terminal, and left whole for a program."""
    if as_json:
        _print_json(result.to_dict())
    else:
        width = min(_WIDEST_LINE, shutil.get_terminal_size().columns)
        print(plain.render(result.explain(), width if sys.stdout.isatty() else None))


def _print_json(facts: object) -> None:
    print(json.dumps(facts, indent=2, ensure_ascii=False, allow_nan=False))
