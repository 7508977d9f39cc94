"""The coefficients that the data give a DAG, in words."""

from __future__ import annotations

import math
from itertools import islice
from typing import TYPE_CHECKING

from dagovb.render.blocks import Answer, Block, Bullets, Table
from dagovb.render.phrases import confidence, count, listing, number
from dagovb.wording.identified_sets import fit_test, model_notes
from dagovb.wording.regression_notes import error_cell, sample_notes

if TYPE_CHECKING:
    from dagovb.data.fit_edges import FittedEdge, FittedEdges

_MOST_ROWS, _MOST_PAIRS = 60, 12


def fitted_edges(result: FittedEdges) -> list[Block]:
    pinned = [edge for edge in result.edges if not math.isnan(edge.estimate)]
    found = f"The data pin down {len(pinned):,} of {count(len(result.edges), 'coefficient')}."
    first, second = (_test(result), found) if result.contradicted else (found, _test(result))
    notes = _notes(result)
    return [
        Answer(first),
        second,
        *_indices(result),
        *([_table(result, pinned[:_MOST_ROWS])] if pinned else []),
        *(["to_frame() has the rest."] if pinned[_MOST_ROWS:] else []),
        *([Bullets(notes)] if notes else []),
        model_notes(result.model),
        *sample_notes(result.sample),
    ]


def _indices(result: FittedEdges) -> list[str]:
    if result.cfi is None or result.rmsea is None:
        return []
    return [f"From the unscaled χ², the CFI is {result.cfi:.3f} and the RMSEA {result.rmsea:.3f}."]


def _rescaled(result: FittedEdges) -> set[str]:
    """The latent nodes whose own units are not standard deviations, if any edge shows that."""
    sds = result.found.latent_sds
    shown = {end for edge in result.edges if not math.isnan(edge.std_lv) for end in edge[:3:2]}
    return {v for v in shown & sds.keys() if not math.isclose(sds[v], 1, rel_tol=1e-4)}


def _table(result: FittedEdges, edges: list[FittedEdge]) -> Table:
    heading = ["edge", "coefficient", "(SE)"]
    rows = [[_name(edge), number(edge.estimate), error_cell(edge.se)] for edge in edges]
    if result.asymmetric:
        heading.append(f"{confidence(result.alpha)} interval")
        for row, edge in zip(rows, edges, strict=True):
            row.append(f"{number(edge.low)} to {number(edge.high)}" if edge.se > 0 else "")
    if _rescaled(result):
        heading += ["Std.lv", "(SE)"]
        for row, edge in zip(rows, edges, strict=True):
            row += [
                "" if math.isnan(edge.std_lv) else number(edge.std_lv),
                error_cell(edge.std_lv_se),
            ]
    return Table(heading, rows)


def _name(edge: FittedEdge) -> str:
    return " ".join(edge[:3])


def _test(result: FittedEdges) -> str:
    if result.test is None:
        return "The DAG is too large to test as a whole. local_tests tests its claims one by one."
    if result.contradicted:
        return (
            f"The data contradict the DAG ({fit_test(result.test)}), so the coefficients may not "
            "be its effects. local_tests can show where."
        )
    if result.test.df:
        return f"The data do not contradict the DAG ({fit_test(result.test)})."
    return "The DAG could fit other covariances as well as these, so this is no test of it."


def _correlated_roots(result: FittedEdges) -> list[str]:
    """To count the rest would take a test of each."""
    pairs = [f"{a} ↔ {b}" for a, b in islice(result.find_correlated_roots(), _MOST_PAIRS + 1)]
    return [*pairs[:_MOST_PAIRS], "more (see .correlated_roots)"] if pairs[_MOST_PAIRS:] else pairs


def _notes(result: FittedEdges) -> list[str]:
    found, parents = result.found, result.stated.structure.parents
    binary = {v for v in result.study.nodes.graph.binary - result.study.unordered if parents[v]}
    within = ", within the background" * bool(result.study.background)
    notes = {
        f"Std.lv counts {{}} in standard deviations{within}. Columns keep their own units.": (
            _rescaled(result)
        ),
        "The data oppose what is stated of {}.": [
            f"{_name(edge)} [{edge.stated}]" for edge in result.edges if edge.opposed
        ],
        "The fit pressed against what is stated of {}, so that was not imposed.": [
            (" → " if kind == "edge" else " ↔ ").join(ends) for kind, ends in found.released
        ],
        "Faint links make the standard error misleading for {}, so the interval comes from a "
        "test. Report that.": [_name(edge) for edge in result.asymmetric],
        "The noise of {} is fitted, and what is stated of it is not imposed.": (
            result.unimposed_noises
        ),
        "Not pinned down, and left as stated: {}.": [
            _name(edge) for edge in result.edges if math.isnan(edge.estimate)
        ],
        "The data can't tell high from low values of {}. Give one edge of each a sign.": (
            found.unoriented
        ),
        "The best fit leaves {} no noise, or no error of measurement, so it is no estimate.": (
            found.exhausted
        ),
        "The data show correlations that .dag lacks, and needs a <-> for: {}.": (
            _correlated_roots(result)
        ),
        "The edges into {} are changes in probability, from a straight line.": binary,
        "On the edges into {} a number would be read as log-odds, so .dag leaves them as stated.": (
            binary & result.on_index
        ),
        "A number on {} would add more variance than one end has, so .dag leaves it as stated. "
        "Draw the common cause as a latent node with sizes instead.": [
            " ↔ ".join(ends) for ends in result.oversized
        ],
    }
    return [text.format(listing(names)) for text, names in notes.items() if names]
