import random

import pytest

from clinic.datasets.values import (
    Kind,
    Special,
    kind_of_format,
    parse_iso,
    round_away,
    show,
    sort_key,
)


@pytest.mark.parametrize(
    ("number", "places", "rounded"),
    [(0.5, 0, 1), (-2.5, 0, -3), (2.675, 2, 2.68), (42.65, 1, 42.7), (1e300, 2, 1e300)],
)
def test_ties_round_away_from_zero(number, places, rounded):
    assert round_away(number, places) == rounded


def test_rounding_never_gives_negative_zero():
    assert str(round_away(-0.0001, 2)) == "0.0"


def test_missing_values_sort_as_in_sas():
    ordered = [Special.UNDERSCORE, None, Special.A, Special.Z, -1e9, 0.0]
    assert sorted(ordered[3:] + ordered[2::-1], key=sort_key) == ordered


@pytest.mark.parametrize(
    ("format_", "kind"),
    [
        ("DATE9.", Kind.DATE),
        ("yymmdd10.", Kind.DATE),
        ("E8601DA.", Kind.DATE),
        ("E8601DT19.", Kind.DATETIME),
        ("DATETIME.", Kind.DATETIME),
        ("TIME20.3", Kind.TIME),
        ("8.2", None),
        ("DTYPE.", None),
        (None, None),
    ],
)
def test_a_format_tells_the_kind(format_, kind):
    assert kind_of_format(format_) is kind


def test_dates_count_from_1960():
    assert parse_iso("1970-01-01", Kind.DATE) == 3653
    assert parse_iso("2023-02-30", Kind.DATE) is None
    assert show(86401.0, Kind.DATETIME) == "1960-01-02T00:00:01"


def test_a_date_with_a_fraction_is_not_shown_as_a_whole_day():
    assert show(1.5, Kind.DATE) == "1.5"
    assert show(1e300, Kind.DATE) == "1e+300"


@pytest.mark.parametrize(
    ("kind", "limit"), [(Kind.DATE, 40_000), (Kind.DATETIME, 3 * 10**9), (Kind.TIME, 86_400)]
)
def test_showing_and_parsing_are_inverse(kind, limit):
    rand = random.Random(1)
    for number in (float(rand.randrange(limit)) for _ in range(300)):
        assert parse_iso(show(number, kind), kind) == number
