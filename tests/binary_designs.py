"""Studies with a binary outcome, dropout or misclassification, whose true effect is known.

The rows and the truths are drawn here, with none of the package's code.
`python -m tests.binary_designs 1000` prints how often each design's interval covers the truth.
"""

import sys
from contextlib import suppress
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit

import dagovb as dv

ENDS = "x [exposure]  y [outcome]  x -> y  z -> {x y}  "
LOG_OR = 0.7


def coin(rng, chance):
    return 1 * (rng.random(np.shape(chance)) < chance)


def people(rng, n, *, base=-1.0, hidden=1.0, prevalence=0.3, shift=0.0):
    """With `risk0` and `risk1`, each person's chances without and with the treatment."""
    z, u = rng.normal(size=n), coin(rng, np.full(n, prevalence)) * np.log(hidden)
    x = coin(rng, expit(shift + 0.8 * z + u))
    risks = [expit(base + LOG_OR * arm + 0.6 * z + u) for arm in (0, 1)]
    y = coin(rng, np.choose(x, risks))
    return pd.DataFrame({"z": z, "x": x, "y": y, "risk0": risks[0], "risk1": risks[1]})


@cache
def truth(scale, treated=False, **options):
    rows = people(np.random.default_rng(1), 1_000_000, **options)
    without, with_it = (rows[rows.x >= treated][f"risk{arm}"].mean() for arm in (0, 1))
    return {"difference": with_it - without, "ratio": with_it / without, "odds": np.exp(LOG_OR)}[
        scale
    ]


def cohort(scale, n, population="all", method=None, **options):
    def draw(rng):
        rows = people(rng, n, **options)
        found = dv.estimate(dv.parse(ENDS), rows, scale=scale, population=population, method=method)
        return found.interval, truth(scale, population == "treated", **options)

    return draw


def case_control(rng, matched=False):
    rows = people(rng, 20_000, base=-4.5)
    rows = rows[coin(rng, np.where(rows.y, 0.8, expit(-3.8 + 0.6 * matched * rows.z))) == 1]
    dag = dv.parse(ENDS + "s [selected]  y -> s  " + "z -> s" * matched)
    return dv.estimate(dag, rows).interval, np.exp(LOG_OR)


def matched_pairs(rng, pairs=200):
    z = rng.normal(size=pairs)
    chances = expit(np.add.outer(z, [0, LOG_OR]))
    rows = pd.DataFrame({"x": coin(rng, chances).ravel(), "y": [0, 1] * pairs})
    rows["z"] = np.repeat([f"pair {i}" for i in range(pairs)], 2)
    return dv.estimate(dv.parse(ENDS + "s [selected]  {y z} -> s"), rows).interval, np.exp(LOG_OR)


def dropout(method, n=1500):
    """A side effect of the treatment makes people leave, and shares a cause with the outcome."""
    dag = dv.parse(ENDS + "s [selected]  u [latent]  {x u} -> l -> s  u -> y")

    def draw(rng):
        z, u, noise, more = rng.normal(size=(4, n))
        x = coin(rng, expit(0.5 * z))
        side_effect = x + u + noise
        s = coin(rng, expit(1.5 - 0.7 * side_effect))
        y = np.where(s, x + z + u + more, np.nan)
        rows = pd.DataFrame({"x": x, "z": z, "l": side_effect, "s": s, "y": y})
        return dv.estimate(dag, rows, method=method).interval, 1

    return draw


def stated(scale, n, rates=None, **options):
    text = "".join(
        f"{v} [sensitivity={a}, specificity={b}]  " for v, (a, b) in (rates or {}).items()
    )
    if "hidden" in options:
        text += f"u [latent, kind=binary]  u -> {{x y}} [or=2..{options['hidden']}]"

    def draw(rng):
        rows = people(rng, n, **options)
        for node, (sensitivity, specificity) in (rates or {}).items():
            rows[node] = coin(rng, np.where(rows[node], sensitivity, 1 - specificity))
        return dv.bounds(dv.parse(ENDS + text), rows, scale=scale).interval, truth(scale, **options)

    return draw


OF_X, OF_Y = {"x": (0.8, 0.9)}, {"y": (0.85, 0.95)}
WORST = {"hidden": 3, "prevalence": 0.3, "base": -4, "shift": -0.4}  # the bound is all but reached
DESIGNS = {
    "odds ratio": cohort("odds", 500),
    "odds ratio, about 25 events": cohort("odds", 500, base=-3.6),
    "case-control": case_control,
    "frequency matched": lambda rng: case_control(rng, matched=True),
    "matched pairs": matched_pairs,
    "on the treated, IPW": cohort("difference", 600, "treated", "ipw", shift=-1.5),
    "on the treated, AIPW ratio": cohort("ratio", 600, "treated", shift=-1.5),
    "dropout, least squares": dropout("ols"),
    "dropout, IPW": dropout("ipw"),
    "hidden confounder, ratio": stated("ratio", 5000, **WORST),
    "hidden confounder, difference": stated("difference", 5000, **WORST),
    "misclassified treatment, ratio": stated("ratio", 1500, OF_X),
    "misclassified treatment, odds": stated("odds", 1500, OF_X),
    "misclassified outcome, difference": stated("difference", 1500, OF_Y),
    "misclassified outcome, odds": stated("odds", 1500, OF_Y),
    "all three, ratio": stated("ratio", 3000, OF_X | OF_Y, hidden=3),
}


def coverage(name, samples):
    """The share of intervals that cover the effect. A refused, withheld or open one is a miss."""
    rng, covered = np.random.default_rng(0), 0
    for _ in range(samples):
        with suppress(dv.DagovbError):
            ends, true = DESIGNS[name](rng)
            covered += bool(ends) and ends[0] <= true <= ends[1] < np.inf
    return covered / samples


if __name__ == "__main__":
    for design in DESIGNS:
        print(f"{design}: {coverage(design, int(sys.argv[1])):.1%}", flush=True)
