"""Inputs that have made other tools pass falsely, or fail without saying why."""

import json

import pytest

from clinic.datasets.dataset import Variable
from clinic.datasets.values import Kind, Special, VarType, parse_iso
from clinic.qc.compare.folders import compare
from clinic.qc.compare.result import Topic
from tests.qc.compare.support import WRITERS, data, pair, save, text
from tests.writers import write_xpt

MOMENT = parse_iso("2023-02-01T14:30", Kind.DATETIME)


def test_duplicate_keys_are_named_and_a_unique_key_is_suggested():
    base = data(USUBJID="AAB", X=[1, 2, 3])
    result = pair(base, data(USUBJID="AAB", X=[2, 1, 4]), ["USUBJID"])
    first = result.differences[0]
    assert (first.topic, first.grade, result.verdict) == (Topic.DUPLICATE_KEYS, "critical", "fail")
    assert "USUBJID=A" in first.message and "USUBJID, X would be unique" in first.message
    assert (result.n_compared, result.unequal) == (3, {"X": 1})


def test_rows_that_share_a_key_are_never_paired_by_order():
    result = pair(data(USUBJID="AA", X=[1, 2]), data(USUBJID="AA", X=[1, 5]), ["USUBJID"])
    assert (result.unequal, result.rows_only_base, result.rows_only_other) == ({}, 1, 1)


@pytest.mark.parametrize("keys", [None, ["USUBJID"]])
def test_a_row_written_twice_fails(keys):
    result = pair(data(USUBJID="AB", X=[1, 2]), data(USUBJID="ABB", X=[1, 2, 2]), keys)
    assert (result.verdict, result.rows_only_other) == ("fail", 1)
    assert "alike in every variable" in result.differences[0].message


@pytest.mark.parametrize(
    ("base", "other", "shown", "place"),
    [
        ("A\r\nB", "A\nB", r"'A\r\nB'", 2),
        ("AB", " AB", "' AB'", 1),
        ("A B", "A\xa0B", r"'A\xa0B'", 2),
        ("AB", "AB\t", r"'AB\t'", 3),
    ],
)
def test_white_space_is_shown_escaped_with_its_place(base, other, shown, place):
    said = text(data(X=[base]), data(X=[other]))
    assert said.startswith("FAIL") and shown in said and f"from character {place}" in said


@pytest.mark.parametrize("format_", WRITERS)
def test_trailing_blanks_are_no_difference(tmp_path, format_):
    (tmp_path / "a.csv").write_text("USUBJID,X\nS000  ,AB   \nS001,   \n")
    other = save(data(X=["AB", None]), tmp_path / f"b.{format_}")
    assert compare(tmp_path / "a.csv", other).verdict == "pass"


def test_no_key_in_common():
    base, other = data(USUBJID="12", X=[1, 2]), data(USUBJID="45", X=[1, 2])
    result = pair(base, other)
    assert (result.verdict, result.rows_only_base, result.rows_only_other) == ("fail", 2, 2)
    assert "0 rows compared; 2 rows only in base; 2 rows only in other" in text(base, other)


def test_a_lost_row_and_variable_stand_in_the_headline():
    lines = text(data(X=[1, 2], Y=[3, 4]), data(X=[1])).splitlines()
    assert lines[0].startswith("FAIL")
    assert lines[2] == "ADXX: 1 row compared; 1 row and variable Y only in base"


@pytest.mark.parametrize("format_", WRITERS)
def test_two_empty_datasets_are_no_pass(cli, tmp_path, format_):
    empty = data(X=[1]).take([])
    done = cli("compare", *(save(empty, tmp_path / f"{name}.{format_}") for name in "ab"))
    assert done.code == 3 and "nothing was compared" in done.out


def test_an_empty_dataset_against_a_full_one_fails():
    full = data(X=[1, 2])
    assert pair(full.take([]), full).verdict == pair(full, full.take([])).verdict == "fail"


def test_no_variable_in_common_is_no_pass(tmp_path):
    (tmp_path / "a.csv").write_text("A\n1\n")
    (tmp_path / "b.csv").write_text("B\n1\n")
    said = text(tmp_path / "a.csv", tmp_path / "b.csv", fail_on="critical")
    assert said.startswith("FAIL") and "0 rows compared" in said


def test_a_missing_datetime_against_a_value():
    base, other = data(ADTM=[None, MOMENT]), data(ADTM=[MOMENT, MOMENT])
    assert pair(base, other).unequal == {"ADTM": 1}
    assert "2023-02-01T14:30:00" in text(base, other)


@pytest.mark.parametrize("format_", WRITERS)
def test_missing_equals_missing_in_values_and_keys(tmp_path, format_):
    blank = Variable("X", VarType.CHAR)
    both = data(USUBJID=["A", "A", None], AVISITN=[None, 1, 1], X=[None] * 3, variables=[blank])
    base = save(both, tmp_path / f"a.{format_}")
    other = save(both.take([2, 1, 0]), tmp_path / f"b.{format_}")
    result = compare(base, other, "USUBJID,AVISITN")
    assert (result.verdict, result.datasets[0].n_compared) == ("pass", 3)


def test_a_number_against_its_text_is_a_type_conflict():
    result = pair(data(X=[1]), data(X=["1"]))
    assert [(d.topic, d.grade) for d in result.differences] == [(Topic.TYPE, "major")]
    assert [(a.attribute, a.base, a.other) for a in result.attributes] == [("type", "num", "char")]


def test_a_date_against_a_plain_number_in_dataset_json(tmp_path):
    for name, about, value in (
        ("a", {"dataType": "date", "targetDataType": "integer"}, "2020-01-01"),
        ("b", {"dataType": "double"}, 21915),
    ):
        path = save(data(X=[1]), tmp_path / f"{name}.json")
        content = json.loads(path.read_text())
        content["columns"][1] |= about
        path.write_text(json.dumps(content | {"rows": [["S000", value]]}))
    assert "format of X: date | (none)" in text(tmp_path / "a.json", tmp_path / "b.json")


def test_ignoring_all_but_the_keys_says_so():
    assert "only the keys were compared" in text(data(X=[1]), data(X=[2]), ignore=("X",))


def test_a_type_conflict_hides_no_value():
    result = pair(data(TRT01PN=[1, 2]), data(TRT01PN=["1", "3"]), fail_on="critical")
    assert result.verdict == "fail" and "differs in 1 row" in result.differences[0].message


def test_keys_of_two_types_still_pair_their_rows():
    base = data(USUBJID="AA", AESEQ=[1, 2], X=[5, 6])
    result = pair(base, data(USUBJID="AA", AESEQ="21", X=[7, 5]), ["USUBJID", "AESEQ"])
    assert (result.n_compared, result.unequal) == (2, {"X": 1})
    assert Topic.TYPE in [found.topic for found in result.differences]


def test_noise_is_counted_apart_with_enough_digits():
    base, other = data(X=[4761]), data(X=[4761 - 9.09e-13])
    result = pair(base, other)
    assert (result.verdict, result.noise, result.unequal) == ("pass", {"X": 1}, {})
    assert "4761 | 4760.999999999999" in text(base, other)
    assert pair(base, other, exact=True).unequal == {"X": 1}


def test_a_gap_too_fine_for_a_clock_is_shown_as_numbers():
    said = text(data(ADTM=[MOMENT]), data(ADTM=[MOMENT + 3e-7]))
    assert f"{MOMENT:.0f} | {MOMENT + 3e-7!r}" in said


@pytest.mark.parametrize(
    ("base", "other", "noise"),
    [
        (0, 1e-12, True),
        (0, 2e-12, False),
        (1e-9, 9e-9, False),
        (1e9 + 0.5, 1e9 + 0.500005, True),
        (1e9 + 0.5, 1e9 + 0.50002, False),
        (100, 100 + 9e-9, True),
        (100, 100 + 2e-8, False),
        (1, 1 + 9e-10, True),
        (1, 1 + 2e-9, False),
        (MOMENT, MOMENT + 1, False),
        (1e15, 1e15 + 1, False),
        (0, None, False),
        (1e308, -1e308, False),
    ],
)
def test_the_edges_of_noise(base, other, noise):
    for sides in ((base, other), (other, base)):
        result = pair(*(data(X=[value, 7]) for value in sides))
        assert (result.noise, result.unequal) == (({"X": 1}, {}) if noise else ({}, {"X": 1}))


def test_a_tolerance_serves_only_its_variable():
    base, other = data(X=[1, 2], Y=[1, 2]), data(X=[2, 3], Y=[2, 2])
    result = pair(base, other, tolerance={"x": 1})
    assert (result.verdict, result.unequal, result.tolerated) == ("fail", {"Y": 1}, {"X": 2})
    assert "tolerance of X absorbed 2 values" in text(base, other, tolerance={"X": 1})


def test_a_tolerance_absorbs_no_missing_value_and_no_wider_gap():
    base, other = data(X=[1, 1, 0, Special.A]), data(X=[1.01, 1.0101, None, Special.B])
    result = pair(base, other, tolerance={"ADXX.X": 0.01, "X": 5, "ADLB.X": 5})
    assert (result.unequal, result.tolerated) == ({"X": 3}, {"X": 1})


def test_equal_values_with_other_attributes():
    base = data(X=["A"], variables=[Variable("X", VarType.CHAR, "One", 8, "$8.", "$8.")])
    other = data(X=["A"], variables=[Variable("x", VarType.CHAR, "Two", 1, "", "")])
    said = text(base, other)
    assert said.startswith("FAIL") and "values equal" in said and "Informats differ" in said
    assert [a.attribute for a in pair(base, other).attributes] == ["label", "length", "format"]
    assert pair(base, other, fail_on="minor").verdict == "pass"


@pytest.mark.parametrize("format_", ["xpt", "sas7bdat", "csv"])
def test_kinds_of_missing_are_different_values(tmp_path, format_):
    base = save(data(X=[Special.A, Special.B, None, Special.A, 1]), tmp_path / f"a.{format_}")
    other = save(data(X=[Special.B, None, Special.A, Special.A, 1]), tmp_path / "b.xpt")
    assert compare(base, other).datasets[0].unequal == {"X": 3}


def test_zero_and_tiny_numbers_keep_their_value_across_formats(tmp_path):
    both = data(X=[0, 1.23e-7, -0.0])
    result = compare(save(both, tmp_path / "a.xpt"), save(both, tmp_path / "b.json")).datasets[0]
    assert (result.unequal, result.noise) == ({}, {})


def test_a_truncated_xpt_is_refused(cli, tmp_path):
    whole = write_xpt(data(X=["A" * 50] * 9), tmp_path / "a.xpt")
    (tmp_path / "b.xpt").write_bytes(whole.read_bytes()[:-160])
    done = cli("compare", whole, tmp_path / "b.xpt")
    assert done.code == 2 and "truncated" in done.err


def test_a_second_dataset_in_an_xpt_is_not_passed_over(tmp_path):
    one = write_xpt(data(X=[1]), tmp_path / "a.xpt").read_bytes()
    (tmp_path / "b.xpt").write_bytes(one + one[240:])
    assert compare(tmp_path / "a.xpt", tmp_path / "b.xpt").verdict == "fail"


@pytest.mark.parametrize(
    ("base", "other", "unequal"),
    [
        ("SUBJID\nA,001", "SUBJID\nA,1", {"SUBJID": 1}),
        ("CODE\nA,001", "CODE\nA,1", {"CODE": 1}),
        ("COUNTRY\nA,NA", "COUNTRY\nA,", {"COUNTRY": 1}),
        ("AVALC\nA,NA\nB,POS", "AVALC\nA,\nB,POS", {"AVALC": 1}),
        ("AVALC\nA,1.0", "AVALC\nA,1", {"AVALC": 1}),
        ("AVAL\nA,1.0\nB,NA", "AVAL\nA,1\nB,.", {}),
        ("AVAL\nA,1\nB,<5", "AVAL\nA,1\nB,", {"AVAL": 1}),
        ("AVAL\nA,1\nB,Inf", "AVAL\nA,1\nB,-Inf", {"AVAL": 1}),
        ("X\nA,12345678901234567", "X\nA,12345678901234568", {"X": 1}),
        ("ADT\nA,2023-02-01", "ADT\nA,01FEB2023", {}),
        ("ADT\nA,2023-02-01", "ADT\nA,2023-02-01T14:30", {"ADT": 1}),
        ("ADT\nA,2023-02-01\nB,2023-02-30", "ADT\nA,2023-02-01\nB,", {"ADT": 1}),
    ],
)
def test_two_csv_files_are_read_alike(tmp_path, base, other, unequal):
    for name, body in (("a", base), ("b", other)):
        (tmp_path / f"{name}.csv").write_text(f"USUBJID,{body}\n")
    for sides in ("ab", "ba"):
        result = compare(*(tmp_path / f"{name}.csv" for name in sides))
        assert result.datasets[0].unequal == unequal
        assert result.verdict == ("fail" if unequal else "pass")


def test_a_csv_takes_its_types_from_the_other_side(tmp_path):
    typed = data(CODE=["7", "8"], N=[1, 2], ADT=[23042, None], DTHFL=["Y", None])
    (tmp_path / "b.csv").write_text(
        '"USUBJID","CODE","N","ADT","DTHFL"\n"S000","7","01",2023-02-01,"Y"\n"S001","8","02",NA,NA\n'
    )
    assert compare(save(typed, tmp_path / "a.xpt"), tmp_path / "b.csv").verdict == "pass"
