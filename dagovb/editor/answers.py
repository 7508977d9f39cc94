"""The package's results, as HTML for the page. The page asks for each on its own."""

from __future__ import annotations

import io
from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import dagovb as dv
from dagovb.bias.prediction import Prediction
from dagovb.errors import DagovbError
from dagovb.reasoning.target import Effect
from dagovb.render import html
from dagovb.render.blocks import Answer, Block, Bullets, Heading
from dagovb.render.phrases import listing, number
from dagovb.result import Result, plain_data
from dagovb.wording import captions, controls, direction, estimates, simulations

if TYPE_CHECKING:
    import pandas as pd

Reply = dict[str, Any]

_MOST_SETS, _MOST_PATHS = 6, 3


class _BeforeSizes(Prediction):
    """A prediction that leaves out the search for its range, which can take seconds."""

    sized = None
    why_no_range = ""

    @classmethod
    def of(cls, bias: Prediction) -> Prediction:
        return cls(**{field.name: getattr(bias, field.name) for field in fields(bias)})


@dataclass(frozen=True)
class Answers:
    """The answers about one graph. Its controls are the nodes marked `adjusted`."""

    dag: dv.DAG
    effect: Effect
    data: pd.DataFrame | None

    def verdict(self) -> Reply:
        return _verdict(_BeforeSizes.of(self._bias()))

    def reasons(self) -> Reply:
        return _reasons(_BeforeSizes.of(self._bias()))

    def range(self) -> Reply:
        """The verdict and its reasons again, once the sizes are allowed for."""
        bias = self._bias()
        ends = bias.sized.ends if bias.sized else ()
        labels = [number(end, 3).replace("-", "−").replace("inf", "∞") for end in ends]
        unit = " SD" if bias.sized and bias.sized.is_standardised else ""
        bar = {"range": plain_data(ends), "label": " to ".join(dict.fromkeys(labels)) + unit}
        return _verdict(bias) | _reasons(bias) | bar

    def advice(self) -> Reply:
        check = dv.check(self.dag, effect=self.effect)
        sets = dv.adjustment_sets(self.dag, effect=self.effect).showing(_MOST_SETS)
        faults = [Bullets(lines)] if (lines := controls.faults(check)) else []
        offers = {found: listing(found) or "no controls" for found in sets.first}
        return {
            "html": html.render([*faults, *controls.check_advice(check)]),
            "repair": sorted(check.repair.controls) if check.repair else None,
            "sets": [{"nodes": sorted(found), "text": text} for found, text in offers.items()],
            "more": sets.has_more,
            "roles": dv.classify(self.dag).to_html(),
        }

    def simulation(self) -> Reply:
        from matplotlib.figure import Figure

        result = dv.verify(self._bias().question.dag, effect=self.effect, progress=False)
        figure, image = Figure(figsize=(7, 4), layout="constrained"), io.BytesIO()
        result.plot(figure.subplots())
        figure.savefig(image, format="png", dpi=160)
        return {
            "html": html.render([simulations.brief(result)]),
            "details": result.to_html(),
            "image": b64encode(image.getvalue()).decode(),
        }

    def evidence(self) -> Reply:
        """What the data say. One part may fail, and the others stand."""
        dag, data, effect = self.dag, self.data, self.effect
        if data is None:
            raise DagovbError("There are no data. Start the editor with a data file.")
        blocks: list[Block] = []

        def add(title: str, result: Callable[[], Result]) -> bool:
            try:
                blocks.extend([Heading(title), *result().explain()])
            except DagovbError as error:
                blocks.extend([Heading(title), str(error)])
                return False
            return True

        # An estimate that is off makes no use of the sizes, so the bounds take its place.
        can_bound = dag.noisy or (dag.sizes and not dv.check(dag, effect=effect))
        if not (can_bound and add("Bounds", lambda: dv.bounds(dag, data, effect=effect))):
            add("Estimate", lambda: dv.estimate(dag, data, sorted(_controls(dag)), effect=effect))
        add("Tests of the DAG", lambda: dv.local_tests(dag, data))
        return {"html": html.render(blocks)}

    def export(self, format: str) -> bytes:
        if format == "html":
            chosen = sorted(_controls(self.dag))
            report = dv.report(self.dag, chosen, data=self.data, effect=self.effect)
            return report.to_html().encode()
        diagram = dv.draw(self.dag, effect=self.effect)
        return diagram.to_tikz().encode() if format == "tex" else diagram.render(format)

    def _bias(self) -> Prediction:
        """With data, a variable is binary if its column is, as it is in a report."""
        dag, unordered = self.dag, frozenset[str]()
        if self.data is not None:
            from dagovb.data.matching.node_columns import NodeColumns

            with suppress(DagovbError):  # `evidence` says what is wrong with the columns
                nodes = NodeColumns(dag, self.data, None)
                unordered = nodes.behind_bias(tuple(_controls(dag)), self.effect)
                dag = nodes.as_measured
        if unordered:
            raise DagovbError(estimates.no_direction(unordered))
        return dv.predict_bias(dag, effect=self.effect)


def _controls(dag: dv.DAG) -> frozenset[str]:
    return dag.adjusted - {*dag.treatments, *dag.outcomes}


def _verdict(bias: Prediction) -> Reply:
    return {"headline": bias.headline, "direction": bias.direction}


def _reasons(bias: Prediction) -> Reply:
    _, assumptions = captions.verdict(bias)
    blocks = direction.prediction(bias, _MOST_PATHS, brief=True)
    reasons = [block.text if isinstance(block, Answer) else block for block in blocks]
    return {
        "html": html.render([*reasons, assumptions]),
        "paths": [{"text": str(p), "nodes": p.nodes, "arrows": p.arrows} for p in bias.paths],
    }
