import random
import statistics
from fractions import Fraction

import pytest

from clinic.datasets.column import Column
from clinic.datasets.values import Special
from clinic.qc.stats import Sample, Summary, fixed, percent, summarize


def test_a_mean_on_a_tie_rounds_away_from_zero():
    assert fixed(summarize(Column.of([2.64, -3.20, -2.88, 2.95])).mean, 3) == "-0.123"


def test_no_negative_zero():
    assert fixed(summarize(Column.of([-0.04, 0.0])).mean, 1) == "0.0"


def test_the_residue_of_a_subtraction_does_not_unmake_a_tie():
    changes = [1000.3 - 1000.2, 0.0]
    assert sum(changes) / 2 < 0.05
    assert fixed(summarize(Column.of(changes)).mean, 1) == "0.1"


def test_small_and_long_values_keep_their_digits():
    assert summarize(Column.of([1e-12, 3e-12])).mean == 2e-12
    assert summarize(Column.of([1900000000.001, 1900000000.003])).mean == 1900000000.002


def test_missing_values_and_stray_words_are_left_out():
    found = summarize(Column.of([None, 4.0, Special.A, "n/a"]))
    assert (found.n, found.n_missing, found.mean, found.sd) == (1, 3, 4.0, None)
    assert summarize(Column.of([None])) == Summary(0, 1)


@pytest.mark.parametrize(
    ("n", "quartiles"), [(1, (1, 1, 1)), (4, (1.5, 2.5, 3.5)), (5, (2, 3, 4)), (10, (3, 5.5, 8))]
)
def test_percentile_definition_5(n, quartiles):
    sample = Sample.of(Column.of(map(float, range(n, 0, -1))))
    assert tuple(map(sample.percentile, (25, 50, 75))) == quartiles
    assert (sample.percentile(0), sample.percentile(100)) == (1, n)


def test_the_largest_floats_do_not_overflow():
    found = summarize(Column.of([1.7e308, 1.7e308, 5e-324]))
    assert found.sum is None
    assert found.median == 1.7e308


def test_percent():
    assert fixed(percent(1, 16), 1) == "6.3"
    assert percent(0, 0) is None


def test_agrees_with_exact_fractions():
    rand = random.Random(6)
    for _ in range(200):
        exact = [Fraction(rand.randint(-300, 300), 100) for _ in range(rand.randint(2, 40))]
        found = summarize(Column.of(map(float, exact)))
        assert found.mean == float(statistics.mean(exact))
        assert found.median == float(statistics.median(exact))
        assert found.sd == statistics.stdev(exact)
