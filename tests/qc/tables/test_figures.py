import random

import pytest

from clinic.qc.stats import fixed
from clinic.qc.tables.figures import figures_in
from clinic.qc.tables.labels import key, loose_key, split_statistics


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" 79 ( 92%)", "79 92"),
        ("2.0 (-11;16)", "2.0 -11 16"),
        ("52-89", "52 89"),
        ("52 – 89", "52 89"),
        ("−3.5 - −1.0", "-3.5 -1.0"),
        ("-3--1", "-3 -1"),
        ("1,204 (12.5)", "1,204 12.5"),
        ("52,89", "52 89"),
        ("1 ( <1%)", "1 <1"),
        ("<.0001*", "<.0001"),
        ("12^{1}", "12"),
        ("1.5E-07", "1.5E-07"),
        ("NE (-)", ""),
    ],
)
def test_figures(text, expected):
    assert [figure.text for figure in figures_in(text)] == expected.split()


def test_a_comma_parts_figures_where_two_are_due():
    assert [figure.text for figure in figures_in("52,189", at_least=2)] == ["52", "189"]


@pytest.mark.parametrize(
    ("text", "value", "is_right"),
    [
        ("42.7", 42.65, True),
        ("42.6", 42.65, False),
        ("43", 42.65, True),
        ("<0.1", 0.04, True),
        ("<0.1", 0, False),
        ("<.0001", 0.0001, False),
        ("<.0091", 0.00001, False),
        (">.99", 1, True),
        (">.98", 1, False),
        (">99.9", 99.96, True),
    ],
)
def test_a_figure_is_judged_at_its_own_precision(text, value, is_right):
    assert figures_in(text)[0].shows(value) is is_right


def test_whatever_is_printed_is_read_back():
    rand = random.Random(2)
    for _ in range(300):
        values = [rand.uniform(-500, 500) for _ in range(3)]
        form = rand.choice(["{} ({}, {})", "{} [{};{}]", "{} ({} to {})", "{} ({} - {})"])
        figures = figures_in(form.format(*(fixed(v, rand.randint(0, 4)) for v in values)))
        assert [f.shows(v) for f, v in zip(figures, values, strict=True)] == [True] * 3


@pytest.mark.parametrize(
    ("label", "name", "stats"),
    [
        ("Mean (S.D.)", "", "mean sd"),
        ("Median [Min, Max]", "", "median min max"),
        ("25th, 75th percentiles", "", "q1 q3"),
        ("n/N (%)", "", "n denominator percent"),
        ("Age (years), mean ± SD", "Age (years)", "mean sd"),
        ("Male n (%)", "Male", "n percent"),
        ("均值（标准差）", "", "mean sd"),
        ("Serious events", "Serious events", ""),
        ("Time (min)", "Time (min)", ""),
        ("Height (m)", "Height (m)", ""),
        ("LS Mean (SE)", "LS", "mean se"),
    ],
)
def test_labels(label, name, stats):
    assert split_statistics(label) == (name, tuple(stats.split()))


def test_keys():
    assert key("≥ 65^{a}") == key(">=65 [1]") != key(">65")
    assert len({key("ER+"), key("ER-"), key("ER")}) == 3
    assert loose_key("Baseline weight (kg)") == loose_key("Weight")
