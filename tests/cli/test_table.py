import csv
from pathlib import Path

import pytest

from tests.qc.tables.printing import rows, study, write

TABLE = "|Placebo (N=4)|Drug 10 mg (N=3)\nSex||\n  Female|3 (75%)|1 (33%)\n  Male|1 (25%)|2 (67%)"


@pytest.fixture(autouse=True)
def _study(_own_surroundings):
    study()


def sheet(path):
    return list(csv.reader(Path(path).read_text("utf-8-sig").splitlines()))


def test_read(cli):
    rtf = write(r"Title\par" + rows(TABLE) + r"Note\par")
    found = cli("table", "read", rtf, "--json").json
    assert (found["titles"], found["footnotes"]) == (["Title"], ["Note"])
    assert found["header"] == [["", "Placebo (N=4)", "Drug 10 mg (N=3)"]]
    assert found["rows"][1] == ["Female", "3 (75%)", "1 (33%)"]
    assert "\n  Female  3 (75%)" in cli("table", "read", rtf).out


def test_make_prints_and_writes(cli):
    made = cli("table", "make", "teae", "--data", "adam")
    assert (made.code, "1 (33.3%) [3]" in made.out) == (0, True)
    assert sheet("clinic-out/teae.csv")[1][0] == "Any treatment-emergent event"
    found = cli("table", "make", "teae", "--data", "adam", "--out", "t.csv", "--json").json
    assert found["header"] + found["rows"] == sheet("t.csv")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("make", "teae", "--data", "adam", "--out", "adam"), "never writes into a data folder"),
        (("make", "teae"), "--data"),
        (("check", "teae", "t.rtf"), "--data"),
        (("check", "t.rtf", "teae", "--data", "adam"), "Give the shell first"),
        (("read", "none.rtf"), "no such file"),
    ],
)
def test_bad_usage(cli, words, message):
    outcome = cli("table", *words)
    assert (outcome.code, message in outcome.err) == (2, True)


def test_check(cli):
    words = ("table", "check", "demographics", "t.rtf", "--data", "adam")
    write(rows(TABLE))
    assert cli(*words).code == 0
    assert cli("table", "check", "t.rtf").code == 3
    write(rows(TABLE.replace("75%", "43%")))
    outcome = cli(*words, "--json", "--out", "found.csv")
    found = outcome.json
    assert (outcome.code, found["verdict"], found["n_checked"]) == (1, "fail", 10)
    keys = ("row", "column", "printed", "expected", "cause")
    assert [[m[key] for key in keys] for m in found["mismatches"]] == [
        ["Sex / Female", "Placebo", "43", "75", "other_denominator"]
    ]
    assert [row[-1] for row in sheet("found.csv")] == ["subject", "S1", "S2", "S4"]
    assert "percent is printed as 43, expected 75" in cli(*words).out
