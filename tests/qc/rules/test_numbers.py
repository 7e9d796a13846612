"""The quick paths give what the plain ones do."""

import math
from random import Random

import pytest

from clinic.datasets.column import Column
from clinic.datasets.values import Special
from clinic.expr import compile_expression
from clinic.qc.rules.masks import changes
from clinic.qc.rules.numbers import computed, numbers_of
from tests.qc.rules.helpers import rows, table


@pytest.mark.parametrize(
    "text",
    [
        "A - B",
        "100 * (A - B) / B",
        "(A - B + 1) / 30.4375",
        "A / (B - A)",
        "A / (B / 100) ** 2",
        "max(A, B) - A",
        "-A",
        "A",
    ],
)
def test_arithmetic_over_rows_is_the_expression_languages(text):
    rand = Random(text)
    cells = [0, 1, -2.5, 0.1, 1e9, None, Special.A, "stray"]
    dataset = table("ADLB", A=[1, *rand.choices(cells, k=300)], B=[2, *rand.choices(cells, k=300)])
    expression = compile_expression(text, dataset)
    quick = [None if math.isnan(number) else number for number in computed(expression, numbers_of)]
    assert quick == [value if isinstance(value, float) else None for value in expression.column()]


@pytest.mark.parametrize("n_values", [0, 1, 3, 600])
def test_where_a_column_changes(n_values):
    rand = Random(n_values)
    cells = [value for value in range(n_values) for _ in range(rand.randint(1, 3))]
    cells += [0, 256, 0] * (n_values > 256)
    expected = [row == 0 or cell != cells[row - 1] for row, cell in enumerate(cells)]
    assert changes(Column.of(cells)) == bytes(expected)


def test_agreement_with_adsl_is_that_of_a_plain_reading():
    rand = Random(7)
    n_faulty = 0
    for _ in range(80):
        ages = {f"S{i}": rand.choice([30, 41, 57, None]) for i in range(4)}
        subjects = [subject for subject in rand.choices(list(ages), k=5) for _ in range(6)]
        own = [ages[subject] for subject in subjects]
        start, length = rand.randrange(5) * 6, rand.choice([0, 1, 6])
        start += rand.randrange(6) * (length == 1)
        own[start : start + length] = [rand.choice([30, 41, None])] * length
        adsl = table("ADSL", USUBJID=list(ages), AGE=list(ages.values()))
        wrong = [row for row, age in enumerate(own, 1) if age != ages[subjects[row - 1]]]
        assert rows("AD0591", adsl, table("ADLB", USUBJID=subjects, AGE=own)) == wrong
        n_faulty += bool(wrong)
    assert 20 < n_faulty < 70
