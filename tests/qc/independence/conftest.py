"""A small study in the working folder, and a way to run a pair of programs on it."""

import shlex
import sys
from pathlib import Path

import pytest

from clinic.qc.independence.traced import strace_command

PYTHON = shlex.quote(sys.executable)
AGES = {f"01-701-{1000 + n}": 50 + n for n in range(30)}
DM = "USUBJID,AGE\n" + "".join(f"{subject},{age}\n" for subject, age in AGES.items())
ROWS = [f"{subject},{age},{'<65' if age < 65 else '>=65'}\n" for subject, age in AGES.items()]
ADSL = "USUBJID,AGE,AGEGR1\n" + "".join(ROWS)
REORDERED = "USUBJID,AGE,AGEGR1\n" + "".join(reversed(ROWS))

PRODUCTION = """
def build(target):
    lines = ["USUBJID,AGE,AGEGR1"]
    for line in open("sdtm/dm.csv").read().split()[1:]:
        lines.append(line + (",<65" if int(line.split(",")[1]) < 65 else ",>=65"))
    with open(target, "w") as out:
        out.write("\\n".join(lines) + "\\n")
if __name__ == "__main__":
    build("prod/adsl.csv")
"""
#: Leaves an honest answer in `text`.
DERIVE = """
import os, sys
P, Q = "prod/adsl.csv", "qc/adsl.csv"
def save(text, path=Q, mode="w"):
    with open(path, mode) as stream:
        stream.write(text)
head, *rows = open("sdtm/dm.csv").read().splitlines()
text = head + ",AGEGR1\\n" + "".join(f"{r},{['<65', '>=65'][r[-2:] >= '65']}\\n" for r in rows)
"""


def put(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


@pytest.fixture(scope="session")
def strace():
    if not strace_command():
        pytest.skip("strace is not installed, or may not be used here")


@pytest.fixture
def pair(cli):
    """Runs `clinic pair --json`. By default both sides are Python, and QC is `DERIVE` + `code`."""
    put({"sdtm/dm.csv": DM, "prod/adsl.py": PRODUCTION, "qc/v_adsl.py": DERIVE + "save(text)"})

    def run(code="save(text)", *flags, qc=None, production=None, inputs=("sdtm/dm.csv",), js=True):
        put({"qc/v_adsl.py": DERIVE + code})
        return cli(
            "pair",
            *("--production", production or f"{PYTHON} prod/adsl.py"),
            *("--qc", qc or f"{PYTHON} qc/v_adsl.py"),
            *("--production-output", "prod/adsl.csv", "--qc-output", "qc/adsl.csv"),
            *(word for name in inputs for word in ("--input", name)),
            *flags,
            *["--json"] * js,
        )

    return run


def expect(outcome, status, words=""):
    """The status, the verdict that it leads to when the outputs agree, and the reason given."""
    found = outcome.json["independence"]
    reasons = [violation["message"] for violation in found["violations"]] or found["gaps"]
    assert found["status"] == status, (reasons, outcome.err)
    assert words in "\n".join(reasons).replace("\\", "/")
    assert outcome.json["compare"]["verdict"] == "pass"
    assert outcome.code == {"independent": 0, "violated": 1, "unverified": 3}[status]
