"""The proof that a polynomial is nowhere negative, against its values on a grid."""

from decimal import Decimal
from itertools import product
from random import Random

import pytest

from dagovb.bias.path_systems import OutOfSteps
from dagovb.bias.polynomial import ONE, Polynomial, exact_arithmetic
from dagovb.bias.positivity import Interval, negative_point

ENDS = [Decimal(end) for end in ("-inf", "-2", "-0.5", "0", "0.3", "1", "inf")]
GRID = [Decimal(value) for value in ("-50", "-2", "-1", "-0.5", "0", "0.3", "0.6", "1", "3", "50")]


def random_polynomial(rng):
    monomials = (tuple(sorted(rng.choices(range(3), k=rng.randint(0, 3)))) for _ in range(5))
    return Polynomial.of((monomial, Decimal(rng.randint(-3, 6))) for monomial in monomials)


@pytest.mark.parametrize("constraint_count", [0, 1])
def test_a_proof_holds_on_a_grid_and_a_counterexample_is_one(constraint_count):
    outcomes = []
    for seed in range(400):
        rng = Random(seed)
        ranges = {v: Interval(*sorted(rng.sample(ENDS, 2))) for v in range(3)}
        polynomial, *constraints = (random_polynomial(rng) for _ in range(1 + constraint_count))
        try:
            with exact_arithmetic(20_000):
                found = negative_point(polynomial, ranges, constraints)
        except OutOfSteps:
            continue
        axes = ([value for value in GRID if low <= value <= high] for low, high in ranges.values())
        points = [found] if found else [dict(enumerate(values)) for values in product(*axes)]
        with exact_arithmetic(10**6):
            allowed = [point for point in points if all(g.at(point) > 0 for g in constraints)]
            assert any(polynomial.at(point) < 0 for point in allowed) == bool(found), seed
        assert not found or all(low <= found[v] <= high for v, (low, high) in ranges.items())
        outcomes.append(bool(found))
    assert min(outcomes.count(True), outcomes.count(False)) > 20


def test_a_dip_too_slight_for_floats_is_found():
    with exact_arithmetic(10_000):
        gap = Polynomial.variable(0) - ONE
        dip = gap * gap - Polynomial.constant(Decimal("1e-40"))
        ranges = {0: Interval(Decimal(0), Decimal("inf"))}
        assert negative_point(gap * gap, ranges) is None
        assert negative_point(dip, ranges)[0] == 1
