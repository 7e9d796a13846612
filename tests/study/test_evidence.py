import json
from pathlib import Path

import pytest

from clinic import ClinicError
from clinic.qc.overview import Overview
from clinic.study.evidence import load
from tests.study.conftest import edit, failing

OUT = Path("clinic-out")


@pytest.fixture
def signed(cli, study):
    edit(study / "qc/adsl.csv", ",YEARS,", ",MONTHS,")
    (issue,) = failing(cli("qc", study, "--json").json)
    cli("accept", issue["id"], "--by", "A", "--reason", "Known.")
    assert (cli("sign", "--by", "B").code, cli("verify").code) == (0, 0)


def test_any_changed_or_lost_file_is_found(cli, signed):
    files = [p for p in OUT.rglob("[!.]*") if p.is_file()]
    assert len(files) > 12
    for path in files:
        content = path.read_bytes()
        path.write_bytes(content[:40] + b"x" + content[41:])
        assert (cli("verify").code, cli("status").code) == (1, 1), path
        path.unlink()
        assert cli("verify").code == 1, path
        path.write_bytes(content)
    assert cli("verify").code == 0


def test_any_edited_removed_moved_or_cut_line_is_found(cli, study, signed):
    log = OUT / "audit.jsonl"
    lines = log.read_bytes().splitlines(keepends=True)
    for at, line in enumerate(lines):
        before, after = lines[:at], lines[at + 1 :]
        edited, moved = line.replace(b'"ts":"2', b'"ts":"1'), [*after, line] if after else [line]
        for changed in ([*before, edited, *after], before + after, before, before + moved):
            log.write_bytes(b"".join(changed))
            assert changed == lines or cli("verify").code == 1
    log.write_bytes(b"".join(lines[1:]))
    assert (cli("qc", study).code, cli("sign", "--by", "B").code) == (2, 1)


def test_a_signed_report_that_nobody_signed_is_found(cli, signed):
    (OUT / "signed/report-forged.html").write_text("signed", "utf-8")
    assert cli("verify").code == 1


def test_a_keyed_log_needs_its_key(cli, study, monkeypatch):
    monkeypatch.setenv("CLINIC_AUDIT_KEY", "a key that only QA holds")
    assert (cli("qc", study).code, cli("verify").code) == (0, 0)
    monkeypatch.setenv("CLINIC_AUDIT_KEY", "another key of the same length")
    assert cli("verify").code == 1
    monkeypatch.delenv("CLINIC_AUDIT_KEY")
    assert cli("verify").code == 3


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "evidence.json").write_text(json.dumps({"version": 2, "items": []}), "utf-8")
    with pytest.raises(ClinicError, match="Upgrade"):
        load(Overview, tmp_path / "evidence.json")
