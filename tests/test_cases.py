"""The scripts under cases/, run as a user runs them."""

import ast
import os
import subprocess
import sys

import pytest

import clinic
from tests.conftest import ROOT

SAYS = {
    "case07_qc_agent": (
        "Verdict of the QC checks of ADSL: fail",
        "stopped by steps",
        "stopped by tokens",
        "stopped by seconds",
        "both sittings: describe_dataset, run_qc_checks\n",
        "The same answer: True",
        "answer was withheld",
    ),
    "case08_planner": (
        "type mismatch",
        "unknown tool",
        "cycle",
        "2 of 4 done, 1 failed, 1 skipped",
        "again.\nRan: flag\n3 of 4 done, 1 waiting",
        "Approved: 4 of 4 done",
        "one more run: 1",
    ),
    "case09_tool_contracts": (
        "no breach: []",
        "must be called 'dataset'",
        "Options: ['adsl', 'adae']",
        "[1.15, 1.725]",
        "bug: guess broke",
        "permission: lock",
    ),
    "case10_memory": (
        "AVAL - BASE",
        "notes.md line 2",
        "notes.md line 5",
        "no hits",
        "254 [adsl.n_rows]",
        "again: 1 hit, 0 miss",
        "edited: 0 hit, 1 miss",
    ),
    "case12_service": (
        "is running",
        "same job: True",
        "done after 1",
        "254 [adsl.n_rows]",
        "trace: 1",
        "clinic_jobs_total",
        "invents_figure",
        "no worse",
        "Verdict: pass",
    ),
    "case_http_demo": (
        "[1.15, 1.725]",
        "not sent again. Stored: 1",
        "harmlessly. Stored: 1",
        "circuit is open",
    ),
}


@pytest.mark.parametrize("name", SAYS)
def test_a_case_runs_from_any_folder_and_leaves_nothing(name, tmp_path):
    # No package is installed, and the console knows no Chinese.
    env = os.environ | {"PYTHONPATH": "", "PYTHONIOENCODING": "cp1252"}
    command = [sys.executable, "-S", ROOT / "cases" / f"{name}.py"]
    done = subprocess.run(command, capture_output=True, encoding="cp1252", env=env, timeout=250)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    assert [words for words in SAYS[name] if words not in done.stdout] == []
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("path", sorted((ROOT / "cases").glob("*.py")), ids=lambda path: path.stem)
def test_a_case_uses_only_the_public_interface(path):
    imports = (n for n in ast.walk(ast.parse(path.read_bytes())) if isinstance(n, ast.ImportFrom))
    used = {f"{n.module}.{name.name}" for n in imports if "clinic" in n.module for name in n.names}
    assert used <= {f"clinic.{name}" for name in clinic.__all__}
