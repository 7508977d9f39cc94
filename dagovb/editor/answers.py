"""The package's results, as HTML for the page. The page asks for each on its own."""

from __future__ import annotations

import io
from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import dagovb as dv
from dagovb.analysis import question_for
from dagovb.bias.predict import bias_of
from dagovb.bias.prediction import Prediction
from dagovb.editor.forest import forest
from dagovb.editor.question import Choice, binary_in, options_for, studied
from dagovb.editor.wanted import wanted
from dagovb.errors import DagovbError
from dagovb.reasoning.claim import Claim
from dagovb.reasoning.mediation import Mediation
from dagovb.reasoning.question import Question
from dagovb.render import html
from dagovb.render.blocks import Bullets, Table, unstressed
from dagovb.render.phrases import capital, given, listing, number
from dagovb.result import plain_data
from dagovb.simulation.verification import verify_prediction
from dagovb.wording import (
    captions,
    controls,
    direction,
    node_roles,
    overview,
    simulations,
)

if TYPE_CHECKING:
    import pandas as pd

Reply = dict[str, Any]

_MOST_SETS, _MOST_PATHS = 6, 3


class _BeforeRange(Prediction):
    """A prediction that leaves out the search for its range, which can take seconds."""

    sized = None
    why_no_range = ""


@dataclass(frozen=True)
class Answers:
    """The answers about one graph. Its controls are the nodes marked `adjusted`."""

    dag: dv.DAG
    effect: Choice
    data: pd.DataFrame | None

    def verdict(self) -> Reply:
        bias = self._bias(_BeforeRange)
        whose = f"For {bias.question.treatment}. " if len(self.dag.treatments) > 1 else ""
        how = "Weighted for dropout. " if self.dag.selected - bias.question.dag.selected else ""
        setting, colon, verdict = bias.headline.rpartition(": ")
        setting = whose + how + setting + colon
        return {"setting": setting, "verdict": verdict, "direction": bias.direction}

    def caption(self) -> tuple[str, ...]:
        """For a picture, which can be exported even if there is no verdict."""
        try:
            return captions.verdict(self._bias(_BeforeRange))
        except DagovbError:
            return ()

    def reasons(self) -> Reply:
        return _reasons(self._bias(_BeforeRange))

    def range(self) -> Reply:
        """The reasons again, with the range that the sizes give."""
        bias = self._bias(Prediction)
        ends = bias.sized.ends if bias.sized else self._range_from_data() or ()
        labels = [number(end, 3).replace("-", "−").replace("inf", "∞") for end in ends]
        unit = " SD" if bias.sized and bias.sized.is_standardised else ""
        return _reasons(bias) | {
            # The data can settle a direction that the signs leave open.
            "title": "Bias: " if self.data is None else "Bias, from the data: ",
            "range": plain_data(ends),
            "label": " to ".join(dict.fromkeys(labels)) + unit,
        }

    def advice(self) -> Reply:
        question = self._question()
        if question.target.through:
            return self._advice_on_indirect(question)
        check = dv.Check.of(question, question.controls(None))
        sets = dv.AdjustmentSets(question, frozenset(), frozenset()).showing(_MOST_SETS)
        faults = [Bullets(lines)] if (lines := controls.faults(check)) else []
        held = question.required  # the other treatments, which take no mark as controls
        offers = {found - held: listing(found) or "no controls" for found in sets.first}
        return {
            "html": html.render([*faults, *controls.check_advice(check)]),
            "repair": sorted(check.repair.controls - held) if check.repair else None,
            "sets": [{"nodes": sorted(found), "text": text} for found, text in offers.items()],
            "more": sets.has_more,
            "roles": self._roles(question),
        }

    def _advice_on_indirect(self, question: Question) -> Reply:
        """The one set on offer is the one that an analysis recommends."""
        is_valid = Mediation.of(question, question.controls(None)).sound_claims
        best = Mediation.best(question, question.allowed)
        repair = list(best.controls) if best.sound_claims and not is_valid else None
        words = f"{capital(given(best.controls))}, no biasing path would be open."
        return {
            "html": "" if repair is None else html.render([words]),
            "repair": repair,
            "sets": [],
            "more": False,
            "roles": self._roles(question),
        }

    def _roles(self, question: Question) -> str:
        roles = dv.classify(self.dag.replace(treatment=question.treatment))
        return html.render(node_roles.for_target(roles, question))

    def simulation(self) -> Reply:
        from matplotlib.figure import Figure

        result = verify_prediction(self._predicted(Prediction), seed=0, progress=False)
        figure, image = Figure(figsize=(7, 4), layout="constrained"), io.BytesIO()
        result.plot(figure.subplots())
        figure.savefig(image, format="png", dpi=160)
        return {
            "html": html.render([simulations.brief(result)]),
            "details": result.to_html(),
            "image": b64encode(image.getvalue()).decode(),
        }

    def wanted(self) -> Reply:
        return {"wanted": wanted(self._analysis(simulation=False))}

    def evidence(self) -> Reply:
        """This says what is wanted too, since that takes the same search for bounds."""
        if self.data is None:
            raise DagovbError("There are no data. Start the editor with a data file.")
        analysis = self._analysis()
        blocks, bounds, plot = overview.evidence(analysis), analysis.effect_bounds, None
        if not isinstance(bounds, str | None) and bounds.routes:
            # The plot has the numbers of the routes, and takes the place of their table.
            tables = [block for block in bounds.explain() if isinstance(block, Table)]
            blocks, plot = [block for block in blocks if block not in tables], forest(bounds)
        return {"html": html.render(blocks), "forest": plot, "wanted": wanted(analysis)}

    def report(self) -> bytes:
        return dv.Report(self._analysis()).to_html().encode()

    def _analysis(self, *, simulation: bool = True) -> dv.Analysis:
        controls = sorted(self.dag.adjusted - {*self.dag.treatments, *self.dag.outcomes})
        return dv.analyze(
            self.dag, controls, data=self.data, simulation=simulation, **self._options()
        )

    def _options(self) -> dict[str, Any]:
        """The choice of an odds ratio can outlast the graph or the data that it was made for."""
        options = options_for(self.dag, self.effect)
        if "scale" in options and self.dag.outcome not in binary_in(self.dag, self.data):
            raise DagovbError("An odds ratio needs a binary outcome. Choose another effect.")
        return options

    def _question(self) -> Question:
        """With data it is the study's, as in a report."""
        options = self._options()
        return studied(self.dag, self.effect, self.data) or question_for(self.dag, **options)

    def _predicted(self, kind: type[Prediction]) -> Prediction:
        question = self._question()
        if question.target.through:
            return bias_of(question, question.controls(None))
        return kind.of(Claim.of(question, question.controls(None)))

    def _bias(self, kind: type[Prediction]) -> Prediction:
        """With data it is the estimate's, which the rows have checked."""
        if self.data is not None:
            with suppress(DagovbError):  # `evidence` says what is wrong with the columns
                return self._analysis().prediction
        return self._predicted(kind)

    def _range_from_data(self) -> tuple[float, float] | None:
        if self.data is None or not self.dag.sizes:
            return None
        try:
            return self._analysis().bias_range
        except DagovbError:  # as above
            return None


def _reasons(bias: Prediction) -> Reply:
    _, assumptions = captions.verdict(bias)
    blocks = (
        bias.explain() if bias.subtracted else direction.prediction(bias, _MOST_PATHS, brief=True)
    )
    reasons = unstressed(blocks)
    return {
        "html": html.render([*reasons, assumptions]),
        "paths": [{"text": str(p), "nodes": p.nodes, "arrows": p.arrows} for p in bias.paths],
    }
