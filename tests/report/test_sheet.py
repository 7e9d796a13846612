import csv

from clinic.report.sheet import write_sheet


def test_no_text_becomes_a_formula_and_numbers_stay_numbers(tmp_path):
    write_sheet(tmp_path / "a.csv", ["A"], [["=1+1"], [" @x"], ["-2+cmd"], ["-2.5"], [-3]])
    with open(tmp_path / "a.csv", encoding="utf-8-sig", newline="") as stream:
        assert [cell for (cell,) in csv.reader(stream)] == (
            ["A", "'=1+1", "' @x", "'-2+cmd", "-2.5", "-3"]
        )
