"""Which numeric models a verification tries: those in which a wrong prediction would show."""

import numpy as np

from dagovb.bias.prediction import Prediction
from dagovb.graph.dag import DAG
from dagovb.model.batch import Batch
from dagovb.model.estimand import Estimand
from dagovb.model.linear import LinearModel
from dagovb.model.solver import Floats
from dagovb.reasoning.claim import Claim
from dagovb.reasoning.question import Question
from dagovb.simulation.parameters import parameterize, possible_model, stream

SAMPLES_PER_MODEL = 25
_MODELS, _MODELS_DRAWN = 4, 32
_CLEAR = 12  # standard errors


def models_to_try(
    prediction: Prediction, n: int, replications: int, expect: str | None
) -> tuple[list[DAG], list[str]]:
    """The numeric models to try, and the sign that is predicted in each."""
    dag, estimand, sized = prediction.question.dag, prediction.estimand, prediction.sized
    direction, is_guess = prediction.direction_with_default_noise, expect not in (None, "ambiguous")
    if expect == prediction.direction == "ambiguous" != direction and prediction.with_any_noise:
        return list(prediction.with_any_noise.models), ["+", "-"]  # only other noises can show it
    if prediction.value is not None:
        return [dag], [direction]
    weights = [
        weight for node in estimand.nodes for weight in estimand.graph.parents[node].values()
    ]
    has_numbers = is_guess and any(weight.has_size for weight in weights)
    # The witnesses keep only the user's signs, but a guess may rest on the user's numbers.
    if not sized and not has_numbers and not _is_standardised(dag) and prediction.witnesses:
        return list(prediction.witnesses), ["+", "-"]
    predicted = direction if direction in ("+", "-", "0") else "?"
    if prediction.withheld == "among the selected":
        predicted = "0"
    both_ways = sized and sized.short.ends[0] < 0 < sized.short.ends[1]
    is_fixed = all(weight.low == weight.high for weight in weights)
    if is_fixed and all(a == b for v in dag.noisy for a, b in dag.errors_of(v).values()):
        return [dag if dag.is_numeric else parameterize(dag)], [predicted]
    most = _MODELS // 2 if prediction.question.is_odds else _MODELS  # an odds ratio is noisier
    wanted = 2 if both_ways else min(most, max(1, replications // SAMPLES_PER_MODEL))
    drawn = wanted if predicted == "0" else max(wanted, min(_MODELS_DRAWN, 2000 // len(dag.nodes)))
    seeds = [0, *stream(0, 4).integers(2**62, size=drawn - 1).tolist()]
    models = [parameterize(dag, seed=each) for each in seeds]
    if prediction.question.misclassified_ends:
        questions = (prediction.question.asked_of(model) for model in models[:wanted])
        signs = [
            Prediction.of(Claim.of(q, prediction.controls, prediction.method)).sign
            for q in questions
        ]
        return models[:wanted], [sign if sign in ("+", "-", "0") else "?" for sign in signs]
    if drawn == wanted and not both_ways:
        return models, [predicted] * wanted
    rows = n * replications / wanted
    scores = _scores(models, prediction, rows)
    if both_ways:
        pair = [models[scores.argmax()], models[scores.argmin()]]
        for side, way in enumerate([1, -1]):
            if (way * scores).max() < _CLEAR:
                found = [pair[side], *_biased(prediction, 1 - side)]
                pair[side] = found[(way * _scores(found, prediction, rows)).argmax()]
        return pair, ["+", "-"]
    return [models[index] for index in _clearest_first(scores)[:wanted]], [predicted] * wanted


def _is_standardised(dag: DAG) -> bool:
    return any(weight.standardised for weight in dag.sizes)


def _biased(prediction: Prediction, end: int) -> list[DAG]:
    """Models that obey the sizes, and go most of the way to one end of the range.

    At the end itself, some node often has no noise left, and then nothing can be estimated.
    """
    sized = prediction.sized
    if sized is None or sized.search is None:
        return []
    target = float(np.clip(0.8 * sized.short.found[end].value, -1, 1))
    problem = sized.search.problem.pinned(sized.search.quantity, target)
    model = possible_model(problem, stream(0, 5)) or sized.models_at(sized.short)[end]
    return [model] if model else []


def _scores(models: list[DAG], prediction: Prediction, rows: float) -> Floats:
    """Each model's bias, in standard errors of an estimate from that many rows."""
    dag, estimand = prediction.question.dag, prediction.estimand
    if prediction.sized:  # a search may leave out an edge, or spell out a <->
        if models[1:]:
            return np.concatenate([_scores([model], prediction, rows) for model in models])
        estimand = Estimand.of(prediction.question.asked_of(models[0]), prediction.controls)
    nodes = (prediction.subtracted or estimand).nodes
    linear = [LinearModel.of(model, nodes, Question.of(model).graph) for model in models]
    batch = Batch.of([model.linearised(dag) or model for model in linear])
    return np.asarray(batch.standardised_bias(estimand, prediction.subtracted) * rows**0.5)


def _clearest_first(scores: Floats) -> list[int]:
    """Models by the size of their bias, in standard errors, favouring neither direction.

    Model 0, that of `simulate`, leads if it is clear, so that it stays put as the controls change.
    The extremes of both directions follow, so that a wrong sign anywhere gets its chance to show.
    """
    leaders = [
        index for index in (0, scores.argmax(), scores.argmin()) if abs(scores[index]) > _CLEAR
    ]
    return list(dict.fromkeys(map(int, [*leaders, *np.argsort(-abs(scores), kind="stable")])))
