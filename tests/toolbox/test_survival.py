import random
import statistics

import pytest

from clinic import build_registry
from clinic.toolbox.tools.survival import kaplan_meier_median


@pytest.mark.parametrize(
    ("times", "censoring", "median"),
    [
        ([1, 2, 3, 4, 5], [1, 1, 0, 0, 0], 4),
        ([1, 2, 3, 4], [0, 1, 1, 1], None),
        # The curve ends level at one half.
        ([1, 2, 3, 4], [0, 0, 1, 1], None),
        # One who is censored on the day of an event was at risk of it.
        ([1, 1, 1, 2], [0, 1, 1, 0], 2),
        ([], [], None),
    ],
)
def test_the_median_allows_for_censoring(times, censoring, median):
    assert kaplan_meier_median(map(float, times), map(float, censoring)) == median


def test_with_no_censoring_it_is_the_plain_median():
    rng = random.Random(0)
    for _ in range(100):
        times = [float(rng.randint(1, 9)) for _ in range(rng.randint(1, 12))]
        assert kaplan_meier_median(times, [0.0] * len(times)) == statistics.median(times)


def test_the_pilot_study_has_its_medians(shared):
    args = {"dataset": "adtte", "variable": "AVAL", "by": ["TRTP"]}
    result = build_registry(shared / "data" / "pilot-sas").call("summary_statistics", args)
    assert [group["km_median"] for group in result.data["groups"]] == [None, 33, 36]
