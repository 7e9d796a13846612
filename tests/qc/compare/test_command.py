"""`clinic compare`: its flags, JSON keys and exit codes."""

import csv
from pathlib import Path

import pytest

from tests.qc.compare.support import data, save


@pytest.fixture
def run(cli, tmp_path):
    save(data(AVAL=[1, 2, 3], OLD="abc", NOTE="xyz"), tmp_path / "a" / "adxx.xpt")
    save(data(AVAL=[1, 2.5, 3 + 1e-13], NEW="abc", NOTE="xy="), tmp_path / "b" / "adxx.csv")
    return lambda *flags: cli("compare", "a", "b", *flags)


def test_the_json_has_the_promised_keys(run):
    done = run("--json")
    (found,) = done.json["datasets"]
    assert (done.code, done.json["verdict"]) == (1, "fail")
    expected = {
        "name": "ADXX",
        "keys": ["USUBJID"],
        "key_source": "inferred",
        "n_rows": [3, 3],
        "rows_only_base": 0,
        "rows_only_other": 0,
        "variables_only_base": ["OLD"],
        "variables_only_other": ["NEW"],
        "unequal": {"AVAL": 1, "NOTE": 1},
        "noise": {"AVAL": 1},
        "attributes": [],
    }
    assert {key: found[key] for key in expected} == expected
    assert [(c["kind"], c["grade"], c["variables"], c["n_cells"]) for c in found["causes"]] == [
        ("unexplained", "major", ["AVAL"], 1),
        ("rename", "major", ["OLD", "NEW"], 0),
        ("unexplained", "minor", ["NOTE"], 1),
    ]
    assert all(cause["message"] for cause in found["causes"])


def test_every_failure_but_an_attribute_is_among_the_causes(cli):
    Path("a.csv").write_text("USUBJID,X\nA,1\nA,1\n")
    Path("b.csv").write_text("USUBJID\nA\nA\n")
    found = cli("compare", "a.csv", "b.csv", "--json").json["datasets"][0]["causes"]
    assert [(c["topic"], c["grade"], c["n_cells"]) for c in found] == [
        ("duplicate_keys", "critical", 0),
        ("variables", "major", 0),
    ]


def test_flags_set_differences_aside_and_say_so(run):
    flags = "--tolerance", "aval=0.5", "--rename", "old=new"
    assert run(*flags).code == 1
    assert run(*flags, "--fail-on", "major").code == 0
    done = run(*flags, "--ignore", "note")
    assert done.code == 0
    for words in ("absorbed 1 value", "OLD was compared with NEW", "not compared: NOTE", "Noise"):
        assert words in done.out


def test_exact_counts_noise(run):
    assert run("--exact", "--json").json["datasets"][0]["unequal"]["AVAL"] == 2


def test_a_renamed_variable_has_its_values_compared(run):
    done = run("--rename", "NOTE=NEW,OLD=NOTE", "--json")
    assert done.json["datasets"][0]["unequal"] == {"AVAL": 1, "OLD": 3, "NOTE": 3}


def test_the_settings_file_serves_and_flags_outrank_it(run):
    Path("clinic.toml").write_text(
        '[compare]\nignore = ["OLD", "NEW", "NOTE"]\n[compare.tolerance]\n"ADXX.AVAL" = 1\n'
    )
    assert (run().code, run("--tolerance", "AVAL=0.1").code) == (0, 1)


def test_the_csv_lists_every_difference_as_text(run):
    run("--csv", "all.csv")
    with open("all.csv", encoding="utf-8-sig", newline="") as stream:
        rows = [(r["variable"], r["keys"], r["base"], r["other"]) for r in csv.DictReader(stream)]
    assert rows == [
        ("AVAL", "USUBJID=S001", "2", "2.5"),
        ("OLD", "", "OLD", "NEW"),
        ("NOTE", "USUBJID=S002", "z", "'="),
    ]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--tolerance AVAL", "AVAL=0.01"),
        ("--tolerance AVAL=much", "a number"),
        ("--tolerance AVAL=-1", "0 or more"),
        ("--tolerance AVAL=nan", "0 or more"),
        ("--tolerance AVL=1", "no variable AVL"),
        ("--ignore NOTES", "no variable NOTES"),
        ("--rename NOTE=NEW", "stand twice"),
        ("--rename NEW=OLD", "no variable NEW"),
        ("--keys ID", "ID"),
        ("--csv b/adxx.csv", "among the data"),
        ("--base-encoding klingon", "klingon"),
        ("--define none.xml", "none.xml"),
    ],
)
def test_a_slip_in_a_flag_is_refused(run, flags, words):
    done = run(*flags.split())
    assert (done.code, done.out) == (2, "") and words in done.err


def test_each_side_may_have_its_own_encoding(cli):
    for name, encoding in (("a", "cp1252"), ("b", "utf-8")):
        Path(f"{name}.csv").write_text("USUBJID,UNIT\nA,µmol/L\n", encoding)
    assert cli("compare", "a.csv", "b.csv").code == 2
    assert cli("compare", "a.csv", "b.csv", "--base-encoding", "cp1252").code == 0


def test_a_missing_file_is_bad_input(cli):
    done = cli("compare", "a.xpt", "b.xpt")
    assert done.code == 2 and "a.xpt" in done.err
