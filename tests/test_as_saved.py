"""A study's files, saved as people save them, through every command that reads them."""

import csv
import io
import re
from datetime import date
from importlib.resources import files
from pathlib import Path

import pytest

from clinic.datasets.values import VarType, show
from clinic.study.demo import make_study

ADSL = make_study(9, faults=False).production["adsl"]
SHELL = (files("clinic.qc.tables") / "shells/demographics.toml").read_text("utf-8")
RULE = '\n[[rules]]\nid = "OWN1"\ndataset = "adsl"\nfails_when = "AGE > 70"\nmessage = "Âgé"\n'


def spelt(text=str, number=str, day=date.isoformat, blank="", no_number=""):
    """The header and the rows of ADSL, with each kind of cell in a given spelling."""

    def cell(variable, value):
        if value is None:
            return no_number if variable.type is VarType.NUM else blank
        shown = show(value, variable.kind)
        if variable.kind:
            return day(date.fromisoformat(shown))
        return number(shown) if variable.type is VarType.NUM else text(shown)

    columns = [[cell(v, value) for value in ADSL.column(v.name)] for v in ADSL.variables]
    return [list(map(text, ADSL.names)), *map(list, zip(*columns, strict=True))]


def written(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


def as_r():
    rows = spelt(text='"{}"'.format, blank="NA", no_number="NA")
    return "".join(f'"{n or ""}",{",".join(row)}\n' for n, row in enumerate(rows))


def as_pandas():
    rows = spelt(number=lambda text: str(float(text)), day="{} 00:00:00+00:00".format)
    return written([[n - 1 if n else "", *row] for n, row in enumerate(rows)], lineterminator="\n")


CLEAN = written(spelt(), lineterminator="\n")
# The file's bytes, and the flags that its refusal or its note asks for.
SAVED = {
    "sas": (written(spelt(day=lambda d: f"{d:%d%b%Y}".upper(), no_number=".")).encode(), []),
    "r": (as_r().encode(), []),
    "readr": (written(spelt(blank="NA", no_number="NA")).encode(), ["--na", "NA"]),
    "pandas": (as_pandas().encode(), []),
    "us excel": (
        (written([["Cut 1"], [], *spelt(day=lambda d: f"{d.month}/{d.day}/{d.year}")])).encode(
            "utf-8-sig"
        ),
        [],
    ),
    "german excel": (
        written(
            [*spelt(number=lambda n: n.replace(".", ","), day="{:%d.%m.%Y}".format), [""] * 32],
            delimiter=";",
        ).encode("cp1252"),
        [],
    ),
    "unicode text": (written(spelt(), delimiter="\t").encode("utf-16"), ["--encoding", "utf-16"]),
}
EDITED = {
    "notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": lambda text: text.replace("\n", "\r").rstrip().encode(),
    "blanks": lambda text: ("\n" + text.replace("\n", " \t\n")).encode(),
}


def save(path, data):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_bytes(data)


def results(cli, *flags):
    described = cli("describe", "adam/adsl.csv", "--json", *flags).json
    checked = cli("check", "adam", "--json", *flags).json
    whole = cli("qc", "adam", "--json", *flags).json
    return {
        # A column that is missing throughout shows its type only by how it writes missing.
        "describe": [c for c in described["columns"] if c["n_distinct"]],
        "check": (checked["verdict"], checked["findings"]),
        "qc": (whole["verdict"], whole["check"]["findings"]),
        "ask": cli("ask", "mean bmibl by sex in adsl", "--data", "adam", *flags).out,
        "table": cli("table", "make", "demographics", "--data", "adam", *flags).out,
    }


@pytest.mark.parametrize("way", SAVED)
def test_a_csv_gives_the_results_of_the_clean_one(cli, way):
    data, flags = SAVED[way]
    save("adam/adsl.csv", CLEAN.encode())
    clean = results(cli)
    assert re.search(r"\d\d\.\d", clean["ask"]) and "(N=9)" in clean["table"]
    save("adam/adsl.csv", data)
    assert results(cli, *flags) == clean
    if flags:
        unaided = cli("describe", "adam/adsl.csv")
        assert flags[0] in unaided.out + unaided.err


@pytest.mark.parametrize("way", SAVED)
def test_a_csv_equals_the_clean_one_until_a_letter_changes_case(cli, way):
    data, flags = SAVED[way]
    save("adam/adsl.csv", CLEAN.encode())
    option = f"[read.paths.qc]\n{flags[0][2:]} = '{flags[1]}'\n" if flags else ""
    save("clinic.toml", option.encode())
    save("qc/adsl.csv", data)
    assert cli("compare", "adam", "qc").code == 0
    save("adam/adsl.csv", CLEAN.replace("YEARS", "Years", 1).encode())
    (compared,) = cli("compare", "adam", "qc", "--json").json["datasets"]
    assert compared["unequal"] == {"AGEU": 1}


@pytest.mark.parametrize("way", EDITED)
def test_settings_and_a_shell_give_the_results_of_the_clean_ones(cli, way):
    save("adam/adsl.csv", CLEAN.encode())
    cli("init", "adam")
    settings = Path("clinic.toml").read_text("utf-8") + RULE
    found = []
    for edit in (str.encode, EDITED[way]):
        save("clinic.toml", edit(settings))
        save("shell.toml", edit(SHELL))
        findings = cli("qc", "--json").json["check"]["findings"]
        found.append((findings, cli("table", "make", "shell.toml", "--data", "adam").out))
    assert "Âgé" in str(found[0][0]) and "(N=9)" in found[0][1]
    assert found[0] == found[1]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (RULE.encode("cp1252"), "UTF-8"),
        (RULE.encode("utf-16"), "UTF-8"),
        ("[study]\ndata = “adam”".encode(), "straight quotes"),
        (b'[study]\ndata = "C:\\Users\\adam"', "single quotes"),
    ],
)
def test_settings_that_are_no_toml_are_refused_with_the_cause(cli, data, words):
    save("clinic.toml", data)
    outcome = cli("qc")
    assert outcome.code == 2
    assert "clinic.toml" in outcome.err and words in outcome.err
