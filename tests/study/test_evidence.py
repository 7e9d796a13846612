import json
from pathlib import Path

import pytest

from clinic import ClinicError
from clinic.qc.overview import Overview
from clinic.study import work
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


def test_an_acceptance_that_the_log_did_not_see_is_marked(cli, study, signed):
    assert "no record" not in cli("qc", study).out
    edit(OUT / "acceptances.toml", 'by = "A"', 'by = "Another"')
    assert "no record" in " ".join(cli("qc", study).out.split())
    assert "no record" in (OUT / "report.html").read_text("utf-8")
    assert "not signed" in cli("verify").out


def test_work_goes_on_after_a_signed_report_is_changed_and_that_is_never_forgotten(
    cli, study, signed
):
    (report,) = OUT.glob("signed/*")
    edit(report, "Reviewed", "Rejected")
    cli("qc", study)
    assert cli("verify").code == 1
    report.unlink()
    outcome = cli("verify")
    assert (outcome.code, "changed or moved" in outcome.out) == (0, True)


def test_a_stopped_rerun_is_incomplete(cli, study, signed, monkeypatch):
    def stop(config, job):
        raise KeyboardInterrupt

    edit(study / "qc/adtte.csv", "TTSKIN", "TTSKIM")
    monkeypatch.setattr(work, "perform", stop)
    assert (cli("qc", study).code, cli("verify").code) == (3, 3)
