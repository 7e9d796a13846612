import pytest

from clinic.qc.tables.check import check_table
from clinic.settings.tables import TableSettings
from tests.qc.tables.printing import check, found, rows, write

TABLE = """
|Placebo (N=4)|Drug 10 mg (N=3)|Total (N=7)
Age|||
  n|4|2|6
  Mean (SD)|62 (2.2)|53 (3.5)|59 (5.5)
Sex|||
  Female|3 (75.0%)|1 (33.3%)|4 (57.1%)
  Male|1 (25.0%)|2 (66.7%)|3 (42.9%)
  Total|4 (100%)|3 (100%)|7 (100%)
"""


def test_counts_stay_unchecked_so_it_cannot_pass():
    result = check(TABLE)
    assert (result.verdict, result.mismatches) == ("incomplete", ())
    assert (result.n_checked, result.n_unchecked) == (18, 12)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("33.3", "33.4", ("Sex / Female", "Drug 10 mg", "33.4", "33.3", None)),
        ("75.0", "42.9", ("Sex / Female", "Placebo", "42.9", "75.0", "other_denominator")),
        ("4|2|6", "4|2|5", ("Age / n", "Total", "5", "6", None)),
        ("(N=7)", "(N=8)", ("column header", "Total", "8", "7", None)),
        ("(N=4)", "(N=9)", ("column header", "Placebo", "9", "4", None)),
        ("4 (100%)", "5 (125%)", ("Sex / Total", "Placebo", "5", "4", None)),
    ],
)
def test_faults(old, new, expected):
    assert expected in found(check(TABLE.replace(old, new)))


def test_ns_must_be_of_one_population():
    result = check("|Placebo (N=4)|Drug 10 mg (N=5)\nx|1|1")
    assert [(m.column, m.cause) for m in result.mismatches] == [("Drug 10 mg", "other_treatment")]


def test_ns_in_a_first_row():
    table = "|Placebo|Drug 10 mg\nParticipants in population|4|9\n  Died|1 (25%)|1 (11%)"
    assert [m[2] for m in found(check(table))] == ["9"]


def test_a_block_may_have_a_denominator_of_its_own():
    table = "|A (N=10)|B (N=10)\nGrade||\n  n|8|4\n  Low|6 (75%)|1 (25%)\n  High|2 (25%)|3 (75%)"
    assert found(check(table)) == []
    assert [m[2] for m in found(check(table.replace("6 (75%)", "6 (60%)")))] == ["60"]


def test_a_pooled_column_is_left_out_of_the_total():
    table = "|P (N=5)|L (N=4)|H (N=6)|Active (N=10)|Total (N=15)\n"
    table += "x|1 (20%)|1 (25%)|3 (50%)|4 (40%)|5 (33%)"
    assert found(check(table)) == []


def test_it_runs_with_no_data():
    result = check_table(TableSettings(write(rows(TABLE))), None)
    assert sum(cell.n_figures for cell in result.unchecked if "--data" in cell.reason) == 2


def test_a_block_of_unmarked_percentages_of_the_wrong_n():
    table = "|Placebo (N=4)|Drug 10 mg (N=3)\nFemale|3 (42.9)|1 (14.3)\nMale|1 (14.3)|2 (28.6)"
    assert [m.cause for m in check(table).mismatches] == ["other_denominator"] * 4


def test_a_count_beyond_its_n():
    result = check("|Placebo (N=4)|Drug 10 mg (N=3)\nRash|5 (125%)|1 (33%)")
    assert [(m.printed, m.expected) for m in result.mismatches] == [("125", "<=100")]


def test_a_denominator_other_than_n_is_named():
    result = check("|Placebo (N=4)|Drug 10 mg (N=3)\nSkin|2 (50%)|1 (33%)\n  Rash|1 (50%)|1 (100%)")
    assert result.notes[-1].endswith("Skin: the count in Skin.")


def test_a_mistyped_n_is_one_mismatch():
    table = "|Placebo (N=4)|Drug 10 mg (N=3)|Total (N=7)\nFemale|3 (75%)|1 (33%)|4 (57%)"
    assert [m.printed for m in check(table.replace("N=7", "N=9")).mismatches] == ["9"]
    assert [m.printed for m in check(table.replace("N=4", "N=9")).mismatches] == ["9"]
