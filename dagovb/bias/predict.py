"""The predicted bias, whichever effect is asked for."""

from collections.abc import Iterable

from dagovb.bias.indirect import IndirectPrediction
from dagovb.bias.prediction import Prediction
from dagovb.graph.dag import DAG
from dagovb.graph.node import Names
from dagovb.reasoning.adjustment import Method, as_method, by_method
from dagovb.reasoning.claim import Claim
from dagovb.reasoning.joint import for_each_treatment
from dagovb.reasoning.mediation import Mediation
from dagovb.reasoning.question import Question
from dagovb.reasoning.target import Effect


@for_each_treatment()
def predict_bias(
    dag: DAG,
    controls: Names | None = None,
    *,
    effect: Effect = "total",
    held: Names | None = None,
    through: Names | None = None,
    method: str | None = None,
) -> Prediction:
    """Which way a regression with these controls misses the effect, from the edges' signs alone.

    The verdict is about the estimator that `estimate` would run: least squares, or AIPW where
    treatment and outcome are both binary. `method` names another.

    `held` nodes are fixed in the effect, and join the controls. An indirect effect, `through` some
    mediators or all, is estimated by the fall in the coefficient when those join the controls.

    >>> dag = dv.parse("ability -> {college earnings} [+]  college -> earnings [+]",
    ...                treatment="college", outcome="earnings")
    >>> bias = dv.predict_bias(dag)
    >>> bias.sign, bias.bound
    ('+', 'upper')
    >>> print(bias.paths[0])
    college ← ability → earnings: (+)(+) = +
    """
    question = by_method(Question.of_any(dag, effect, held, through), method)
    return bias_of(question, question.controls(controls), as_method(question, method))


def bias_of(
    question: Question, controls: Iterable[str], method: Method | None = None
) -> Prediction:
    """For any target."""
    if question.target.through:
        return IndirectPrediction.through(Mediation.of(question, controls))
    return Prediction.of(Claim.of(question, controls, method))
