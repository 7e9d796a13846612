"""Each kind of cause where the data proves it, and `unexplained` where it does not."""

import math
from random import Random

import pytest

from clinic.datasets.values import Special, round_away
from clinic.study.demo import make_study
from evals.benchmarks.causes import SETS, measure
from tests.qc.compare.support import causes, data, pair

_RAND = Random(1)
WEIGHTS = [round(_RAND.uniform(40, 120), 3) for _ in range(60)]
DAYS = [_RAND.randint(22000, 23000) for _ in range(60)]
AGES = [55 + row % 30 for row in range(60)]
TERMS = ["HEADACHE", "APPLICATION SITE RASH", "NASOPHARYNGITIS", "ABDOMINAL PAIN"] * 15
HALVES = [row + 0.5 for row in range(60)]


@pytest.mark.parametrize(
    ("name", "values", "change", "kind", "words"),
    [
        ("X", ["DAY"] * 9, lambda _: "DAYS", "recode", "'DAY' -> 'DAYS'"),
        ("X", list("MF") * 9, {"M": "Male", "F": "Female"}.get, "recode", "'F' -> 'Female'"),
        ("X", list("YN") * 9, {"Y": "N", "N": "Y"}.get, "recode", "'N' -> 'Y'"),
        ("X", list("YN") * 9, {"Y": "YES", "N": "NO"}.get, "recode", "'N' -> 'NO'"),
        ("X", [0, 54, 81] * 9, {0: 1, 54: 2, 81: 3}.get, "recode", "54 -> 2"),
        ("X", list("YN") * 9, {"Y": "Y"}.get, "missing", "blank in other where base has 'N'"),
        ("X", [1, None] * 9, lambda x: x or 0, "missing", "blank in base where other has 0"),
        ("X", [1, None] * 9, lambda x: x or Special.N, "missing", ". -> .N"),
        ("X", TERMS, str.title, "case", "letter case"),
        ("X", TERMS, lambda t: t.replace(" ", "  "), "whitespace", "white space"),
        ("X", TERMS, lambda t: t[:10], "truncation", "at 10 characters in other"),
        ("X", TERMS, lambda t: t[:12], "truncation", "at 12 characters in other"),
        ("X", WEIGHTS, lambda x: round(x, 1), "rounding", "to 1 decimal place in other"),
        ("X", WEIGHTS, round, "rounding", "to a whole number"),
        ("X", WEIGHTS, int, "rounding", "cut, not rounded"),
        ("X", WEIGHTS, math.ceil, "rounding", "rounded up"),
        ("X", TERMS, lambda t: "HEADACHE" if t[0] == "N" else t, "recode", "-> 'HEADACHE'"),
        ("ADT", DAYS, lambda x: x + 1, "offset", "1 day later in other"),
        ("ADT", DAYS, lambda x: x - 3653, "offset", "1960 and 1970"),
        ("ADTM", [d * 86400 for d in DAYS], lambda x: x + 3600, "offset", "1 hour later"),
        ("X", WEIGHTS, lambda x: x + 10, "offset", "10 more in other"),
        ("X", WEIGHTS, lambda x: x / 1000, "scale", "divided by 1,000"),
        ("X", WEIGHTS, lambda x: round(x * 2.20462, 1), "scale", "kg and pounds"),
        ("X", WEIGHTS, lambda x: x * 1.8 + 32, "scale", "Fahrenheit in other"),
        ("X", WEIGHTS, lambda x: -x, "scale", "opposite sign"),
        ("X", WEIGHTS, lambda x: x + x**2 % 7, "unexplained", "no cause"),
        ("X", AGES, lambda x: 3 * x - 7.7, "unexplained", "no cause"),
        ("X", TERMS, lambda t: t, None, ""),
    ],
)
def test_one_change_of_a_variable_has_one_cause(name, values, change, kind, words):
    result = pair(data(**{name: values}), data(**{name: map(change, values)}))
    assert [cause.kind for cause in result.causes] == [kind] * bool(kind)
    for cause in result.causes:
        assert words in cause.message and cause.n_cells == result.unequal[name]


def test_ties_that_r_rounds_to_even():
    (cause,) = pair(data(X=map(round_away, HALVES)), data(X=map(round, HALVES))).causes
    assert cause.kind == "rounding" and "ties at whole numbers go to even in other" in cause.message


def test_a_category_cut_on_the_other_side_of_a_value():
    base = data(AGE=AGES, AGEGR1=["<65" if age < 65 else ">=65" for age in AGES])
    other = data(AGE=AGES, AGEGR1=["<65" if age <= 65 else ">=65" for age in AGES])
    (cause,) = pair(base, other).causes
    assert (cause.kind, cause.n_cells) == ("boundary", 2) and "AGE = 65" in cause.message


def test_a_value_on_its_own_limit():
    def side(high):
        flags = ["HIGH" if high(value, limit) else "NORMAL" for value, limit in rows]
        return data(AVAL=[r[0] for r in rows], ANRHI=[r[1] for r in rows], ANRIND=flags)

    rows = [(row % 7, row % 5) for row in range(60)]
    (cause,) = pair(side(int.__gt__), side(int.__ge__)).causes
    assert cause.kind == "boundary" and "AVAL = ANRHI" in cause.message


def test_a_slip_in_the_middle_of_a_category_is_no_boundary():
    groups = ["<65" if age < 65 else ">=65" for age in AGES]
    slipped = [*groups[:3], ">=65", *groups[4:]]
    found = causes(pair(data(AGE=AGES, AGEGR1=groups), data(AGE=AGES, AGEGR1=slipped)))
    assert found == {"AGEGR1": {"unexplained": 1}}


def test_a_renamed_variable():
    result = pair(data(TRTDUR=DAYS, X=AGES), data(TRTDURD=DAYS, Y=WEIGHTS))
    assert [(c.kind, c.variables) for c in result.causes] == [("rename", ("TRTDUR", "TRTDURD"))]
    assert result.variables_only_base == ("TRTDUR", "X") and result.verdict == "fail"


def test_two_flags_that_are_set_throughout_are_no_rename():
    assert not pair(data(SAFFL="YYY"), data(COMP24FL="YYY")).causes


def test_a_knock_on_takes_only_the_cells_that_follow():
    def side(bases, slip=0):
        changes = [value - base for value, base in zip(WEIGHTS, bases, strict=True)]
        return data(AVAL=WEIGHTS, BASE=bases, CHG=[*changes[:-1], changes[-1] + slip])

    moved = [age + 10 * (row < 20) for row, age in enumerate(AGES)]
    assert causes(pair(side(AGES), side(moved, 3.3))) == {
        "BASE": {"offset": 20},
        "CHG": {"knock_on": 20, "unexplained": 1},
    }


@pytest.mark.parametrize(("bases", "kind"), [([2, 2], "knock_on"), ([7.5, 9], "unexplained")])
def test_a_baseline_follows_a_moved_flag_only_if_it_takes_that_rows_value(bases, kind):
    def side(flags, bases):
        return data(USUBJID="AA", AVISITN=[1, 2], AVAL=[1, 2], ABLFL=flags, BASE=bases)

    assert causes(pair(side(["Y", None], [1, 1]), side([None, "Y"], bases)))["BASE"] == {kind: 2}


def test_a_value_that_is_only_written_otherwise_has_no_knock_on():
    base = data(SEX=["M", "F"] * 9, SEXN=[1, 2] * 9)
    found = causes(pair(base, data(SEX=["m", "f"] * 9, SEXN=[2, 1] * 9)))
    assert found == {"SEX": {"case": 18}, "SEXN": {"recode": 18}}


def test_a_unit_does_not_follow_from_a_number_that_moved():
    base = data(ADURN=[*AGES, None], ADURU=["DAY"] * 60 + [None])
    other = data(ADURN=[*(age + 1 for age in AGES), None], ADURU=["DAYS"] * 60 + [None])
    assert causes(pair(base, other)) == {"ADURN": {"offset": 60}, "ADURU": {"recode": 60}}


def test_rows_that_pair_up_without_one_key():
    def side(last):
        return data(USUBJID=sorted("ABCDEF" * 2), AVISITN=[0, last] * 6, AVAL=WEIGHTS[:12])

    result = pair(side(24), side(99), ["USUBJID", "AVISITN"])
    (cause,) = result.causes
    assert (cause.kind, cause.variables, cause.n_rows) == ("key_changed", ("AVISITN",), 6)
    assert (cause.grade, result.rows_only_base, result.rows_only_other) == ("critical", 6, 6)


def test_records_that_each_side_numbers_in_its_own_order():
    def side(numbers):
        subjects = sorted("ABCDEFGHIJKLMNOPQRST" * 3)
        return data(USUBJID=subjects, AESEQ=numbers * 20, AETERM=TERMS, ASTDT=DAYS, X=WEIGHTS)

    result = pair(side([1, 2, 3]), side([2, 1, 3]))
    (cause,) = result.causes
    assert (cause.kind, cause.grade, cause.n_rows) == ("key_changed", "critical", 40)
    assert cause.n_cells == sum(result.unequal.values()) and "another AESEQ" in cause.message


def test_a_sequence_that_starts_one_higher():
    def side(numbers):
        subjects = sorted("ABCDEFGHIJKLMNOPQRST" * 3)
        return data(USUBJID=subjects, AESEQ=numbers * 20, AETERM=TERMS, ASTDT=DAYS, X=WEIGHTS)

    result = pair(side([1, 2, 3]), side([2, 3, 4]))
    assert {found.kind for found in result.differences} == {"key_changed"}
    assert "1 more in other" in result.differences[0].message


def test_a_code_follows_its_category_and_never_the_reverse():
    base = data(SEX=["F", "M"] * 10, SEXN=[1, 2] * 10)
    other = data(SEX=[""] * 20, SEXN=[None] * 20)
    assert causes(pair(base, other)) == {"SEX": {"missing": 20}, "SEXN": {"knock_on": 20}}


def test_numbers_that_all_became_one_are_in_no_other_unit():
    result = pair(data(X=[688, 700, 710, 725]), data(X=[7] * 4))
    assert causes(result) == {"X": {"unexplained": 4}}


def test_a_change_of_zero_at_baseline_is_no_boundary():
    def side(at_baseline):
        values = [1, 2, 5, 3] * 5
        return data(AVAL=values, BASE=[1, 1, 5, 5] * 5, CHG=[at_baseline, 1, at_baseline, -2] * 5)

    assert causes(pair(side(None), side(0))) == {"CHG": {"missing": 10}}


def test_one_filter_that_takes_whole_subjects_and_single_rows():
    flags = ["N"] * 6 + ["Y", "N", "Y"] * 18
    base = data(USUBJID=sorted("ABCDEFGHIJKLMNOPQRST" * 3), AESEQ=[3, 1, 2] * 20, TRTEMFL=flags)
    result = pair(base, base.take([row for row, flag in enumerate(flags) if flag == "Y"]))
    assert [cause.n_rows for cause in result.causes] == [6, 18]
    assert all(c.where.endswith("just the rows with TRTEMFL = 'N'") for c in result.causes)


def test_a_lost_and_a_new_subject_are_no_changed_key():
    result = pair(data(USUBJID="AB", X=[1, 2]), data(USUBJID="AC", X=[1, 3]))
    assert [found.topic for found in result.differences] == ["rows_only_base", "rows_only_other"]


def test_one_wrong_epoch_in_many_dates_is_one_cause():
    later = [day + 3653 for day in DAYS]
    (cause,) = pair(data(ADT=DAYS, TRTSDT=DAYS), data(ADT=later, TRTSDT=later)).causes
    assert (cause.kind, cause.variables, cause.n_cells) == ("offset", ("ADT", "TRTSDT"), 120)


def test_each_parameter_may_have_its_own_unit():
    codes, factors = ["HEIGHT", "WEIGHT", "PULSE"] * 20, [2.54, 1000, 1] * 20
    scaled = [x * k for x, k in zip(WEIGHTS, factors, strict=True)]
    result = pair(data(PARAMCD=codes, AVAL=WEIGHTS), data(PARAMCD=codes, AVAL=scaled))
    assert {(cause.kind, cause.where) for cause in result.causes} == {
        ("scale", "just the rows with PARAMCD = 'HEIGHT'"),
        ("scale", "just the rows with PARAMCD = 'WEIGHT'"),
    }


@pytest.mark.parametrize("flip", [False, True])
def test_scattered_typing_slips_are_no_recode(flip):
    typed = ["HEDACHE" if row in (0, 8) else term for row, term in enumerate(TERMS)]
    sides = [data(X=TERMS), data(X=typed)]
    assert causes(pair(*sides[:: -1 if flip else 1])) == {"X": {"unexplained": 2}}


def test_one_odd_number_proves_no_law():
    assert causes(pair(data(X=AGES), data(X=[110, *AGES[1:]]))) == {"X": {"unexplained": 1}}


def test_where_names_two_conditions_if_both_are_needed():
    flags, ends = ["D", None, None] * 20, [day if day % 2 else None for day in DAYS]
    gone = [None if flag and end else 1 for flag, end in zip(flags, ends, strict=True)]
    base, other = (data(ASTDTF=flags, AENDT=ends, X=x) for x in ([1] * 60, gone))
    assert pair(base, other).causes[0].where == "just the rows with ASTDTF = 'D' and AENDT present"


def test_where_finds_the_rows_on_one_side():
    base = data(USUBJID=sorted("ABCDEFGHIJ" * 2), PARAMCD=["ALT", "AST"] * 10)
    (cause,) = pair(base, base.take(range(0, 20, 2))).causes
    assert cause.where == "just the rows with PARAMCD = 'AST'"


def test_where_says_nothing_of_rows_chosen_at_random():
    for seed in range(20):
        gone = Random(seed).sample(range(60), 5)
        other = [None if row in gone else 1 for row in range(60)]
        sides = (data(AGE=AGES, ADT=DAYS, TERM=TERMS, X=x) for x in ([1] * 60, other))
        assert pair(*sides).causes[0].where == ""


def test_seeded_faults_are_named_rightly():
    study = make_study(60, faults=False).production
    outcomes = [
        outcome for _, outcome, _ in measure(list(study.values()), SETS["tuned"], 100, seed=7)
    ]
    assert outcomes.count("right") >= 0.95 * len(outcomes) > 100
    assert outcomes.count("wrong") < 0.01 * len(outcomes)
