"""The terms of a regression formula, as R, patsy, formulaic and pyfixest write it.

A formula is only read. Nothing in it is evaluated.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import Literal, NamedTuple

from dagovb import limits
from dagovb.errors import DagovbError

Shape = Literal["plain", "increasing", "labels", "curve", "other"]

_TOKEN = re.compile(r"""`[^`]*`|"[^"]*"|'[^']*'|[\w.]+|\*\*|\S""")
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_INCREASING = {
    "log", "ln", "log2", "log10", "log1p", "sqrt", "exp", "asinh", "arcsinh", "scale", "center",
    "standardize", "I", "Q", "numeric",
}  # fmt: skip
_CURVES = {"bs", "ns", "cr", "cc", "cs", "poly", "rcs", "s", "pspline", "power", "square"}
_MODULES = {"np", "numpy", "pd", "pandas", "math", "scipy", "stats", "sm", "patsy", "as", "is"}
_LABELS = {"C", "i", "factor", "strata"}
_NO_REGRESSORS = {"offset", "cluster"}
_CONSTANTS = {"True", "False", "None", "TRUE", "FALSE"}

Tokens = tuple[str, ...]


class Factor(NamedTuple):
    """One expression, such as `np.log(x)`: the `names` of its columns, and what it does to them."""

    text: str
    names: tuple[str, ...]
    shape: Shape


Term = tuple[Factor, ...]
"""A product of factors."""


@dataclass(frozen=True)
class Formula:
    """`absorbed` terms are fixed effects. `random` ones are groups that are only partly pooled."""

    outcome: Factor
    terms: tuple[Term, ...]
    absorbed: tuple[Term, ...] = ()
    random: tuple[Term, ...] = ()
    has_intercept: bool = True


def read_formula(text: str) -> Formula:
    tokens = tokenised(text)
    sides = _split(tokens, "~")
    if len(sides) < 2 or not all(sides):
        raise DagovbError(f"{text!r} is no formula. Write one such as 'wage ~ educ + C(region)'.")
    if tokens.count("~") > 1:
        raise DagovbError(NO_INSTRUMENTS)
    right, *absorbed = _split(sides[1], "|")
    random: list[Term] = []
    terms = _terms(right, random)
    # Any later part is for clusters.
    effects = [term for part in absorbed[:1] for term in _terms(part, random, absorbed=True)]
    is_dropped = ("0",) in _split(right, "+") or any(
        ("1",) in _split(summand, "-")[1:] for summand in _split(right, "+")
    )
    has_levels = effects or any(len(term) == 1 and term[0].shape == "labels" for term in terms)
    has_intercept = bool(has_levels) or not is_dropped
    return Formula(factor(sides[0]), tuple(terms), tuple(effects), tuple(random), has_intercept)


NO_INSTRUMENTS = (
    "This model has instruments, and audit reads only regressions. estimate(dag, data, "
    "instrument=...) says whether an instrument is valid."
)


def tokenised(text: str) -> Tokens:
    limits.refuse_above(limits.FORMULA_LENGTH, len(text), "characters in a formula")
    tokens, waiting = tuple(_TOKEN.findall(text)), []
    for token in tokens:
        if token in _CLOSING:
            waiting.append(_CLOSING[token])
            limits.refuse_above(limits.NESTING, len(waiting), "brackets within each other")
        elif token in _CLOSING.values() and (not waiting or waiting.pop() != token):
            raise DagovbError(f"In {text!r}, a {token!r} closes nothing. Check the brackets.")
    if waiting:
        raise DagovbError(f"In {text!r}, a {waiting[-1]!r} is missing. Check the brackets.")
    return tokens


def product(text: str) -> Term:
    """The factors of a fitted coefficient's name, such as `C(g)[T.b]:x`, without their levels."""
    plain = re.sub(r"(?<=[^\[(,:])\[(T\.)?[\[(]?[^\[\]]*\]?\](?=:|$)|::[^:]*", "", text)
    return tuple(factor(part) for part in _split(tuple(_TOKEN.findall(plain)), ":") if part)


def factor(tokens: Tokens) -> Factor:
    return Factor(_text(tokens), tuple(dict.fromkeys(_names(tokens))), _shape(tokens))


def _split(tokens: Tokens, *marks: str) -> list[Tokens]:
    """At the marks that are outside all brackets."""
    parts: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token in _CLOSING) - (token in _CLOSING.values())
        if token in marks and not depth:
            parts.append([])
        else:
            parts[-1].append(token)
    return [tuple(part) for part in parts]


def _terms(tokens: Tokens, random: list[Term], *, absorbed: bool = False) -> list[Term]:
    """A sum, less what is subtracted. The groups of any `(1 | g)` are added to `random`."""
    found: dict[frozenset[Factor], Term] = {}
    for summand in _split(tokens, "+"):
        added, *removed = (_product(part, random, absorbed) for part in _split(summand, "-"))
        found |= {frozenset(term): term for term in added if frozenset(term) not in found}
        for term in (term for terms in removed for term in terms):
            found.pop(frozenset(term), None)
    return list(found.values())


def _product(tokens: Tokens, random: list[Term], absorbed: bool) -> list[Term]:
    """`a * b` is a + b + a:b, and `a / b` is a + a:b."""
    if len(crossed := _split(tokens, "*")) > 1:
        terms: list[Term] = []
        for part in (_product(part, random, absorbed) for part in crossed):
            terms += [*part, *_times(terms, part)]
        return terms
    if len(nested := _split(tokens, "/")) > 1:
        terms = []
        for part in (_product(part, random, absorbed) for part in nested):
            terms += _times([tuple(f for term in terms for f in term)], part)
        return terms
    if len(parts := _split(tokens, ":", "^") if absorbed else _split(tokens, ":")) > 1:
        terms = [()]
        for part in (_product(part, random, absorbed) for part in parts):
            terms = _times(terms, part)
        return terms
    return _atom(tokens, random, absorbed)


def _times(first: list[Term], second: list[Term]) -> list[Term]:
    limits.refuse_above(limits.FORMULA_TERMS, len(first) * len(second), "terms in a formula")
    return [tuple(dict.fromkeys(a + b)) for a in first for b in second]


def _atom(tokens: Tokens, random: list[Term], absorbed: bool) -> list[Term]:
    if not tokens or tokens[0] in _NO_REGRESSORS or tokens in (("0",), ("1",)):
        return []
    if tokens == (".",):
        raise DagovbError("A dot stands for columns that audit can't see. Name each regressor.")
    base, *power = _split(tokens, "**", "^")
    if not _is_bracketed(base):
        return [(factor(tokens),)]
    *slopes, groups = _split(base[1:-1], "|")
    terms = _terms(groups, random, absorbed=absorbed)
    if slopes:
        random += terms
        return []
    pairs = (_times([a], [b])[0] for a, b in combinations(terms, 2)) if power else ()
    return [*terms, *pairs]


def _names(tokens: Tokens) -> Iterator[str]:
    """Not those of functions, nor the options of a call."""
    if call := _call(tokens):
        function, arguments = call
        if (owner := tokens[0].rpartition(".")[0]) and owner.split(".")[0] not in _MODULES:
            yield owner  # as in x.clip(0, 1)
            return
        if function == "Q":
            yield arguments[0][0][1:-1]
        for argument in arguments[:1] if function in ("C", "factor", "s") else arguments:
            is_option = argument[1:2] == ("=",) and argument[2:3] != ("=",)
            if not is_option:
                yield from _names(argument)
        return
    for token, after in zip(tokens, (*tokens[1:], ""), strict=False):
        if token[0] == "`":
            yield token[1:-1]
        elif re.match(r"[^\W\d]", token) and after != "(" and token not in _CONSTANTS:
            yield token


def _call(tokens: Tokens) -> tuple[str, list[Tokens]] | None:
    """The function's last name and its arguments, if all of this is one call."""
    if len(tokens) < 4 or not _is_bracketed(tokens[1:]):
        return None
    return tokens[0].rpartition(".")[2], _split(tokens[2:-1], ",")


def _is_bracketed(tokens: Tokens) -> bool:
    """Whether its first token is a bracket that its last one closes."""
    return tokens[:1] == ("(",) and len(_split(tokens, ")")[0]) == len(tokens) - 1


def _shape(tokens: Tokens) -> Shape:
    if len(tokens) == 1:
        return "plain"
    name, arguments = _call(tokens) or ("", [])
    if name == "astype":
        return (
            "increasing" if "float" in tokens[2] else "other" if "bool" in tokens[2] else "labels"
        )
    if name in _LABELS | _CURVES:
        is_whole = _shape(arguments[0]) != "other"
        return "other" if not is_whole else "labels" if name in _LABELS else "curve"
    if name in _INCREASING and len(arguments) == 1:
        # Adding a number, or scaling by a positive one, keeps the order too.
        inner, *numbers = _split(arguments[0], "+", "-", "*", "/")
        is_shifted = all(len(part) == 1 and re.fullmatch(r"[\d.]+", part[0]) for part in numbers)
        if is_shifted and inner and _shape(inner) in ("plain", "increasing"):
            return "increasing"
    is_arithmetic = all(re.fullmatch(r"[\w.]+|`.*|\*\*|[-+*/^(){}]", token) for token in tokens)
    called = {
        before.rpartition(".")[2]
        for before, token in pairwise(tokens)
        if token == "(" and before[0].isalpha()
    }
    return "curve" if is_arithmetic and called <= _INCREASING | _CURVES else "other"


def _text(tokens: Tokens) -> str:
    return re.sub(r" ?([^\w.`'\" ]) ?", r"\1", " ".join(tokens)).replace(",", ", ")
