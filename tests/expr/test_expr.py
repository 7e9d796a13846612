import operator
import random

import pytest

from clinic import ClinicError
from clinic.datasets.column import rows_of
from clinic.datasets.dataset import Dataset, Variable
from clinic.datasets.values import Kind, Special, VarType
from clinic.expr import compile_expression, parse

ADSL = Dataset.from_columns(
    "ADSL",
    {
        "USUBJID": ["a", "b", "c", "d"],
        "AGE": [64, 65, 81, None],
        "ARM": ["Placebo", "Drug", "Drug", ""],
        "TRTSDT": [19725, 19726, None, Special.A],
        "BLANK": [None] * 4,
    },
    [Variable("TRTSDT", VarType.NUM, kind=Kind.DATE)],
)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("age < 65", [0]),
        ("65 <= AGE <= 80", [1]),
        ("AGE ge 65 AND arm eq 'Drug  '", [1, 2]),
        ('AGE == 64 | ARM %in% c("Drug") & !(AGE > 80)', [0, 1]),
        ("ARM ^= 'Drug'", [0, 3]),
        ("ARM = ‘Placebo’", [0]),
        ("ARM not in ('Drug' 'Placebo')", [3]),
        ("ARM = ''", [3]),
        ("AGE between 60 and 65 and ARM contains 'rug'", [1]),
        ("AGE not between 60 and 65", [2]),
        ("TRTSDT is missing", [2, 3]),
        ("TRTSDT = .", [2]),
        ("TRTSDT = .a", [3]),
        ("TRTSDT > '02JAN2014'd", [1]),
        ("TRTSDT > 2014-01-02", [1]),
        ("TRTSDT + 1 = '2014-01-03'", [0]),
        ("year(TRTSDT) = 2014 and TRTSDT - date('2014-01-02T10:00') = 1", [1]),
        ("BLANK = 'Y' or BLANK > 1", []),
        ("not missing(AGE) and missing(AGE / 0)", [0, 1, 2]),
    ],
)
def test_conditions(text, rows):
    assert rows_of(compile_expression(text, ADSL).mask()) == rows


@pytest.mark.parametrize(
    ("text", "values"),
    [
        (
            "if AGE < 65 then '<65' else if AGE <= 80 then '65-80' else if AGE > 80 then '>80'",
            ["<65", "65-80", ">80", None],
        ),
        ("round(AGE / 2)", [32, 33, 41, None]),
        ("round(AGE / 200, 0.01)", [0.32, 0.33, 0.41, None]),
        ("max(AGE, 65)", [65, 65, 81, 65]),
        ("-2 ** 2 + 2 ** 3 ** 2", [508] * 4),
        ("cats(upcase(substr(ARM, 1, 2)), AGE)", ["PL64", "DR65", "DR81", None]),
        ("coalesce(ARM, 'It''s')", ["Placebo", "Drug", "Drug", "It's"]),
        ("9 ** 9 ** 9", [None] * 4),
    ],
)
def test_derivations(text, values):
    assert list(compile_expression(text, ADSL).column()) == values


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("AEG > 1", "Did you mean AGE"),
        ("ARM = Xanomeline", "put it in quotes"),
        ("AGE = '65'", "AGE is a number, but '65' is text"),
        ("ARM + 1 > 2", "takes a number, but ARM is text"),
        ("TRTSDT > 2014", "a date is compared with the number 2014"),
        ("TRTSDT > '03/04/2014'", "ISO 8601"),
        ("TRTSDT > 2014-01-02T10:00", "is a datetime"),
        ("AGE > .", "not missing"),
        ("ARM = 'a' or 'b'", "takes a condition"),
        ("AGE", "a condition such as"),
        ("AGE >", "character 6: expected a variable or a value"),
        ("ARM = 'Drug", "quote is not closed"),
        ("abs(1, 2) > 1", "takes 1 argument"),
        ("__import__('os') = 1", "no function"),
        ("ADAE.AGE > 1", "no variable"),
        ("(" * 200 + "AGE" + ")" * 200, "limit"),
        ("AGE" + " + 1" * 200 + " > 1", "limit"),
        ("1" * 60_000, "limit"),
    ],
    ids=lambda value: value[:24],
)
def test_mistakes_are_found_before_anything_runs(text, message):
    with pytest.raises(ClinicError, match=message):
        compile_expression(text, ADSL).require_condition()


def test_adsl_is_in_reach():
    adae = Dataset.from_columns("ADAE", {"USUBJID": ["c", "a", "zz"], "AGE": [81, 60, 1]})
    expression = compile_expression("AGE != ADSL.AGE and ARM = 'Placebo'", adae, ADSL)
    assert expression.variables == ("AGE", "ADSL.AGE", "ADSL.ARM")
    assert rows_of(expression.mask()) == [1]


def test_a_subject_with_two_values_in_adsl_is_refused():
    twice = Dataset.from_columns("ADSL", {"USUBJID": ["a", "a"], "AGE": [1, 2]})
    with pytest.raises(ClinicError, match="two values of AGE"):
        compile_expression(
            "ADSL.AGE > 1", Dataset.from_columns("X", {"USUBJID": "a"}), twice
        ).mask()


def test_text_that_no_row_holds_is_pointed_out():
    slips = compile_expression("ARM in ('placebo', 'Drug')", ADSL).unmatched()
    assert slips == [("ARM", "placebo", ["Placebo"])]


@pytest.mark.parametrize("seed", range(20))
def test_columns_agree_with_arithmetic_row_by_row(seed):
    rand = random.Random(seed)
    columns = {name: [rand.randint(-9, 9) for _ in range(400)] for name in "XYZ"}
    signs = {"+": operator.add, "-": operator.sub, "*": operator.mul}

    def grow(depth):
        if depth == 0:
            leaf = rand.choice([*columns, 2, -3])
            return str(leaf), columns.get(leaf, [leaf] * 400)
        sign, (a, left), (b, right) = rand.choice([*signs]), grow(depth - 1), grow(depth - 1)
        return f"({a} {sign} {b})", list(map(signs[sign], left, right))

    text, expected = grow(3)
    assert list(compile_expression(text, Dataset.from_columns("A", columns)).column()) == expected


def test_any_string_of_tokens_is_parsed_or_refused():
    rand = random.Random(1)
    tokens = [*"()'.,+-*<=!1", "AGE", "ARM", "'a'", "not", "in", "if", "then", "is", "min(", "and"]
    n_valid = 0
    for _ in range(4000):
        text = " ".join(rand.choices(tokens, k=rand.randrange(6)))
        try:
            assert parse(text) == parse(f"({text})")
            n_valid += len(compile_expression(text, ADSL).column()) == 4
        except ClinicError:
            continue
    assert n_valid > 50
