"""The route through a front door: the treatment's effect on each mediator, times the mediator's."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from dagovb.data.ols.regression import Specification, regress_all
from dagovb.data.routes.route import Route, Start, usual_interval
from dagovb.data.sample.inference import Derived
from dagovb.errors import DagovbError
from dagovb.reasoning.front_door import front_door
from dagovb.reasoning.missing_arrows import MissingArrow
from dagovb.reasoning.reach import reach


def by_front_door(start: Start) -> Iterator[Route]:
    """The earlier nodes that nothing hidden affects are held fixed too, if that opens no path."""
    question, sample = start.question, start.sample
    if question.target.held or not (door := front_door(question.dag)):
        return
    x, y, mediators = question.treatment, question.outcome, tuple(sorted(door.mediators))
    controls = tuple(sorted(door.controls | start.exogenous))
    if not reach(question.back_door, [x], question.conditioned(controls)).nodes.isdisjoint(
        door.mediators
    ):
        return
    (treatment, outcome), held = start.study.ends(), start.terms(controls)
    columns = [column for term in start.study.terms(mediators) for column in sample[term].dummies()]
    into = [Specification(m, treatment, held) for m in columns]
    out_of = [
        Specification(outcome, m, [treatment, *held, *(c for c in columns if c is not m)])
        for m in columns
    ]
    try:
        fits = regress_all(sample, [*into, *out_of])
    except DagovbError:  # as when the treatment determines a mediator
        return
    pairs = list(zip(fits, fits[len(columns) :], strict=False))
    value = float(np.sum([first.estimate * second.estimate for first, second in pairs]))
    slopes = [(other.estimate, own) for pair in pairs for own, other in (pair, pair[::-1])]
    effect = replace(Derived.of(value, *slopes), leverage=fits[0].corrections)
    arrows = [MissingArrow(x, "->", y)]
    arrows += (MissingArrow(mediator, "<->", end) for mediator in mediators for end in (x, y))
    yield Route(
        "front door", mediators, controls, value, value, start.study.alpha,
        partial(usual_interval, effect), arrows.copy, se=effect.se,
    )  # fmt: skip
