"""An estimator with its controls, and the form of a reason to withhold a verdict on it."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from dagovb.errors import DagovbError
from dagovb.reasoning.question import Question

Method = Literal["ols", "ipw", "aipw", "logistic"]


@dataclass(frozen=True)
class Adjustment:
    """The `method` with these `controls`, which are `valid` if they close every biasing path."""

    question: Question
    controls: tuple[str, ...]
    method: Method
    valid: bool


class Reason(NamedTuple):
    """Why a verdict is withheld. Every output shows `why`, and `name` is its `.withheld`.

    `cure` is advice on the estimator, for where it can be followed. `verdict` is what remains of
    "unbiased" if the controls are valid. A reason that `is_curvature` fears only that a straight
    line will not do, so data can lift it.
    """

    name: str
    why: str
    cure: str = ""
    verdict: Literal["approximate", "among the selected", "local"] = "approximate"
    is_curvature: bool = False

    def __str__(self) -> str:
        return f"{self.why} {self.cure}".rstrip()


def default_method(question: Question) -> Method:
    """The estimator that `estimate` runs unless it is told otherwise."""
    if question.is_odds:
        return "logistic"
    if question.has_binary_ends:
        return "aipw"
    return "ipw" if question.on_treated else "ols"


def by_method(question: Question, method: object) -> Question:
    """A named estimator settles the scale, if none was asked for."""
    if method is None or question.scale:
        return question
    return replace(question, scale="odds" if str(method).lower() == "logistic" else "difference")


def as_method(question: Question, method: object) -> Method:
    """The user's `method=`, checked."""
    match str(method).lower():
        case "none":
            return default_method(question)
        case "logistic" if question.is_odds and question.outcome in question.dag.binary:
            return "logistic"
        case "logistic":
            raise DagovbError("A logistic regression gives an odds ratio, for a binary outcome.")
        case _ if question.is_odds:
            raise DagovbError("An odds ratio comes from a logistic regression. Leave out method=.")
        case "ols" if question.on_treated:
            raise DagovbError(
                'The effect on the treated takes weights. Use method="ipw" or "aipw".'
            )
        case "ols":
            return "ols"
        case "ipw" | "aipw" if question.target.through:
            raise DagovbError("An indirect effect is a product of slopes. Leave out method=.")
        case "ipw" | "aipw" if question.treatment not in question.dag.binary:
            raise DagovbError(
                f"method={method!r} needs a binary treatment. If {question.treatment!r} has two "
                "values, give it kind=binary."
            )
        case "ipw":
            return "ipw"
        case "aipw":
            return "aipw"
    raise DagovbError(f'method={method!r} is unknown. Use "ols", "ipw", "aipw" or "logistic".')
