"""What a fitted model regresses on what. Each library is known by name, and none is imported."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from dagovb.auditing.formulas import NO_INSTRUMENTS, Factor, Formula, Term, product, read_formula
from dagovb.errors import DagovbError

_INTERCEPTS = {"Intercept", "const", "(Intercept)"}
_PENALISED = "The fit has a penalty, which biases every coefficient. Fit it again without one."
_LEAST_SQUARES = {
    "OLS",
    "WLS",
    "PanelOLS",
    "PooledOLS",
    "FirstDifferenceOLS",
    "AbsorbingLS",
    "IV2SLS",
}


@dataclass(frozen=True)
class Model:
    """`kind` names a model that is not least squares. The `binary` columns have two values.

    Of the factors of a fitted model, those that are `split` have several columns.
    """

    formula: Formula
    kind: str | None = None
    binary: frozenset[str] = frozenset()
    split: frozenset[str] = frozenset()
    is_fitted: bool = True

    @property
    def is_logistic(self) -> bool:
        return str(self.kind).lower().endswith("logit")


def as_model(model: object) -> Model:
    if isinstance(model, str):
        formula = read_formula(model)
        kind = "survival" if formula.outcome.text.startswith("Surv(") else None
        return Model(formula, "mixed" if formula.random else kind, is_fitted=False)
    libraries = (kind.__module__.partition(".")[0] for kind in type(model).__mro__)
    library = next((name for name in libraries if name in _READERS), None)
    if library is None:
        raise DagovbError(
            "Give a formula such as 'wage ~ educ + IQ', or a fitted model from statsmodels, "
            f"pyfixest, linearmodels or lifelines, not one of type {type(model).__name__}."
        )
    try:
        return _READERS[library](model)
    except AttributeError as error:
        raise DagovbError(
            f"Can't read the regressors of this {type(model).__name__} from {library}. Give one "
            "fitted regression, or its formula."
        ) from error


def _statsmodels(result: Any) -> Model:
    model = getattr(result, "model", result)
    kind = type(model).__name__
    family: Any = getattr(model, "family", None)
    if kind.startswith("IV") or hasattr(model, "instrument"):
        raise DagovbError(NO_INSTRUMENTS)
    if re.match("Regularized|L1", type(result).__name__):
        raise DagovbError(_PENALISED)
    if kind == "GLM" and _is_linear(family):
        kind = "OLS"
    elif type(family).__name__ == "Binomial" and type(family.link).__name__.lower() == "logit":
        kind += " logit"
    names = model.data.xnames[: model.exog.shape[1]]
    outcomes = model.data.ynames
    outcome = outcomes if isinstance(outcomes, str) else outcomes[0]
    formula = getattr(model, "formula", None)
    outcome = formula.partition("~")[0].strip() if isinstance(formula, str) else outcome
    columns = zip([outcome, *names], [model.endog, *model.exog.T], strict=True)
    groups = (getattr(model.data, "exog_re_names", None) or [])[:1]
    # The model keeps these as bare numbers, so only `columns=` can say which node they are.
    is_stratified = kind.startswith("Conditional") or getattr(model, "strata", None) is not None
    found = _fitted(outcome, names, kind, columns)
    needs_none = re.match("PHReg|Conditional|Ordered", kind)
    return _with(
        found,
        random=_columns(groups),
        absorbed=_columns(["strata"] if is_stratified else []),
        has_intercept=bool(needs_none or model.k_constant),
    )


def _is_linear(family: Any) -> bool:
    return type(family).__name__ == "Gaussian" and type(family.link).__name__.lower() == "identity"


def _pyfixest(result: Any) -> Model:
    if result._is_iv:
        raise DagovbError(NO_INSTRUMENTS)
    kind = "OLS" if result._method == "feols" else result._method
    data = getattr(result, "_data", {})
    names = [result._depvar, *result.coef().index]
    found = _fitted(
        names[0], names[1:], kind, ((v, data[v].to_numpy()) for v in names if v in data)
    )
    absorbed = read_formula(result._fml).absorbed
    dropped = (_term(str(name)) for name in result._collin_vars or ())  # the rest determine them
    return _with(
        found, absorbed=(*absorbed, *dropped), has_intercept=bool(absorbed) or "Intercept" in names
    )


def _linearmodels(result: Any) -> Model:
    model = result.model
    if hasattr(model, "endog") and model.endog.shape[1]:
        raise DagovbError(NO_INSTRUMENTS)
    kind, names = type(model).__name__, list(result.params.index)
    frames = [
        part.dataframe if hasattr(part, "dataframe") else part.pandas
        for part in (model.dependent, model.exog)
    ]
    columns = ((name, frame[name].to_numpy()) for frame in frames for name in frame)
    found = _fitted(frames[0].columns[0], names, kind, columns)
    absorbed = list(model._absorb.columns) if kind == "AbsorbingLS" else []
    entity, time = [*frames[0].index.names, None][:2]
    if getattr(model, "entity_effects", False) or kind == "FirstDifferenceOLS":
        absorbed.append(entity)
    if getattr(model, "time_effects", False):
        absorbed.append(time)
    if getattr(model, "other_effects", False):
        absorbed += model._other_effect_cats.vars
    return _with(
        found,
        absorbed=_columns(absorbed),
        random=_columns([entity] if kind == "RandomEffects" else []),
        has_intercept=bool(absorbed or model.has_constant),
    )


def _lifelines(fitter: Any) -> Model:
    if any(getattr(fitter.penalizer, "flat", [fitter.penalizer])):
        raise DagovbError(_PENALISED)
    names = dict.fromkeys(fitter.params_.index.get_level_values(-1))
    ends = (name for name in (fitter.duration_col, fitter.event_col) if name)
    outcome = f"Surv({', '.join(f'`{name}`' for name in ends)})"
    strata = getattr(fitter, "strata", None) or []
    found = _fitted(outcome, names, "survival", ())
    return _with(found, absorbed=_columns([strata] if isinstance(strata, str) else strata))


def _fitted(
    outcome: str, coefficients: Iterable[str], kind: str, columns: Iterable[tuple[str, Any]]
) -> Model:
    terms = [_term(str(name)) for name in coefficients if name not in _INTERCEPTS]
    alone = [term[0].text for term in terms if len(term) == 1]
    split = {text for text in alone if alone.count(text) > 1}
    binary = {
        _term(name)[0].text
        for name, values in columns
        if values.dtype.kind in "biuf" and len(_term(name)) == 1 and _has_two_values(values)
    }
    formula = Formula(_term(outcome)[0], tuple(dict.fromkeys(terms)))
    return Model(
        formula, None if kind in _LEAST_SQUARES else kind, frozenset(binary), frozenset(split)
    )


def _term(name: str) -> Term:
    """A name with a level, such as `sex[T.male]` or `year::1981`, is that of labels."""
    if not (set(name) & set("([:") and (factors := product(name))):
        return _columns([name])[0]
    with_level = (f for f in factors if f"{f.text}[" in name or f"{f.text}::" in name)
    labels = {f: f._replace(shape="labels") for f in with_level if f.shape == "plain"}
    return tuple(labels.get(f, f) for f in factors)


def _columns(names: Iterable[object]) -> tuple[Term, ...]:
    return tuple((Factor(str(name), (str(name),), "plain"),) for name in names)


def _has_two_values(values: Any) -> bool:
    low, high = values.min(), values.max()
    return bool(low < high and ((values == low) | (values == high)).all())


def _with(model: Model, **terms: Any) -> Model:
    return replace(model, formula=replace(model.formula, **terms))


_READERS: dict[str, Callable[[Any], Model]] = {
    "statsmodels": _statsmodels,
    "pyfixest": _pyfixest,
    "linearmodels": _linearmodels,
    "lifelines": _lifelines,
}
