"""The reference values are those of R 4.2: fisher.test, chisq.test and oneway.test."""

import math
import random

import pytest

from clinic.datasets.column import Column
from clinic.qc.stats import Sample, fixed
from clinic.qc.tables import inference
from clinic.qc.tables.inference import TooLargeError, anova, chi_square, fisher

RACE = [[75, 72, 71], [8, 6, 9], [3, 6, 3], [0, 0, 1]]


def test_fisher_agrees_with_whole_numbers():
    rand = random.Random(3)
    for _ in range(100):
        a, b, c, d = (rand.randint(1, 30) for _ in range(4))
        ways = [math.comb(a + c, k) * math.comb(b + d, a + b - k) for k in range(a + b + 1)]
        exact = sum(n for n in ways if n <= ways[a]) / sum(ways)
        assert fisher([[a, b], [c, d]]) == pytest.approx(exact, rel=1e-9)


def test_fisher_keeps_a_tie():
    assert fixed(fisher([[1, 0], [0, 15]]), 3) == "0.063"


def test_larger_tables():
    assert fisher(RACE) == pytest.approx(0.741649096359, rel=1e-7)
    assert chi_square(RACE) == pytest.approx(0.647674941662, rel=1e-9)
    assert chi_square([[10, 20], [30, 15], [5, 5], [7, 1]]) == pytest.approx(
        0.00850096894229, rel=1e-9
    )


def test_anova():
    groups = [[1.0, 2.0, 4.0], [3.0, 5.0, 9.0, 4.5], [2.0, 2.5]]
    assert anova([Sample.of(Column.of(g)) for g in groups]) == pytest.approx(
        0.155724052725, rel=1e-9
    )


def test_undefined_tests():
    assert fisher([[0, 0], [5, 6]]) is chi_square([[3, 0], [5, 0]]) is None
    assert anova([Sample([(1.0, 3)]), Sample([])]) is None


def test_an_exact_test_that_is_too_large_stops(monkeypatch):
    monkeypatch.setattr(inference, "MAX_TABLES", 100)
    with pytest.raises(TooLargeError):
        fisher(RACE)
