"""Samples with a latent treatment or outcome, each with the true effect in standard deviations."""

from typing import NamedTuple

import numpy as np
import pandas as pd

import dagovb as dv


class Design(NamedTuple):
    """f → m → g and f → g, with the confounder c. `text` is what the user writes."""

    text: str
    n: int = 300
    loadings: tuple[float, ...] = (0.8, 0.7, 0.6)
    effect: str = "total"
    ends: tuple[str, str] = ("f", "g")
    is_skewed: bool = False
    shared_error: float = 0.0
    """The correlation of the errors of f1 and g1."""

    @property
    def dag(self):
        return dv.parse(self.text, treatment=self.ends[0], outcome=self.ends[1])

    @property
    def truth(self):
        """The columns x and y are 2f and 3g, and so have units of their own."""
        unit = (3 if "y" in self.ends else 1) / (2 if "x" in self.ends else 1)
        return unit * (0.3 if self.effect == "direct" else 0.3 + 0.5 * 0.4)

    def rows(self, seed):
        random = np.random.default_rng(seed)

        def noise(variance=1.0):
            if self.is_skewed:
                return (random.exponential(size=self.n) - 1) * variance**0.5
            return random.normal(size=self.n) * variance**0.5

        c = noise()
        f = 0.4 * c + noise(0.84)
        m = 0.5 * f + noise(0.75)
        g = 0.3 * f + 0.4 * m + 0.2 * c + noise(0.51)  # the causes have the variance 0.49
        columns, shared = {"c": c, "m": m, "x": 2 * f, "y": 3 * g}, noise(self.shared_error)
        for name, factor in ("f", f), ("g", g):
            for i, loading in enumerate(self.loadings, 1):
                error = shared + noise(1 - self.shared_error) if i == 1 else noise()
                columns[f"{name}{i}"] = i * (loading * factor + (1 - loading**2) ** 0.5 * error)
        return pd.DataFrame(columns)


PATHS = "f ~ c; m ~ f; g ~ f + m + c"
BOTH = f"f =~ f1 + f2 + f3; g =~ g1 + g2 + g3; {PATHS}"
DESIGNS = {
    "both latent": Design(BOTH),
    "direct effect": Design(BOTH, effect="direct"),
    "100 rows": Design(BOTH, n=100),
    "skewed": Design(BOTH, is_skewed=True),
    "correlated errors": Design(f"{BOTH}; f1 ~~ g1", shared_error=0.4),
    "two indicators": Design(f"f =~ f1 + f2; g =~ g1 + g2; {PATHS}"),
    "faint indicators": Design(BOTH, loadings=(0.35, 0.35, 0.35)),
    "faint first indicator": Design(BOTH, loadings=(0.05, 0.7, 0.7)),
    "near a Heywood case": Design(BOTH, n=150, loadings=(0.98, 0.5, 0.5)),
    "latent treatment": Design("f =~ f1 + f2 + f3; f ~ c; y ~ f + c", ends=("f", "y")),
    "latent outcome": Design("g =~ g1 + g2 + g3; x ~ c; g ~ x + c", ends=("x", "g")),
    "one indicator": Design("f [latent] f -> f1 [+] c -> {f y} f -> y", ends=("f", "y")),
}
