import os
import shutil
from pathlib import Path

from clinic.study import jobs
from tests.study.conftest import edit, statuses


def test_a_changed_adsl_makes_stale_all_that_relied_on_it(cli, study):
    cli("qc", study)
    assert cli("status").code == 0
    path = study / "production/adsl.csv"
    times = path.stat().st_atime_ns, path.stat().st_mtime_ns
    edit(path, ",F,", ",M,")
    os.utime(path, ns=times)
    stale = {name for name, status in statuses(cli).items() if status == "stale"}
    assert stale == {"check study", "check ADSL", "check ADTTE", "compare ADSL"}
    outcome = cli("status")
    assert outcome.code == 3
    assert "study/production/adsl.csv changed" in outcome.out


def test_a_new_file_is_unchecked_and_a_lost_one_stale(cli, study):
    cli("qc", study)
    (study / "production/adtte.csv").rename(study / "production/adeff.csv")
    (study / "run.log").write_text("NOTE: x\n", "utf-8")
    found = statuses(cli)
    assert (found["check ADEFF"], found["log run.log"]) == ("unchecked", "unchecked")
    assert (found["check ADTTE"], found["compare ADSL"]) == ("stale", "passed")


def test_changed_settings_and_rules_are_said(cli, study, monkeypatch):
    Path("clinic.toml").write_text("", "utf-8")
    cli("qc", study, "--adamig", "1.1")
    assert set(statuses(cli).values()) == {"passed"}
    Path("clinic.toml").write_text("[compare]\nexact = true", "utf-8")
    assert {n for n, s in statuses(cli).items() if s == "stale"} == {
        "compare ADSL",
        "compare ADTTE",
    }
    monkeypatch.setattr(jobs, "engine", lambda: "another release")
    assert "clinic or its rules changed" in cli("status").out


def test_a_failure_outranks_what_is_stale(cli, study):
    edit(study / "qc/adtte.csv", "TTSKIN", "TTSKIM")
    cli("qc", study)
    edit(study / "qc/adsl.csv", ",F,", ",M,")
    assert cli("status").code == 1


def test_a_copied_study_is_judged_by_its_own_files(cli, study, tmp_path_factory):
    cli("qc", study)
    copy = shutil.copytree(Path.cwd(), tmp_path_factory.mktemp("elsewhere") / "copy")
    assert cli("status", "--out", copy / "clinic-out").code == 0
    edit(copy / "study/qc/adsl.csv", ",F,", ",M,")
    assert (cli("status", "--out", copy / "clinic-out").code, cli("status").code) == (3, 0)


def test_a_study_that_is_gone_and_a_folder_with_no_run(cli, study):
    assert cli("status").code == 2
    cli("qc", study)
    shutil.rmtree(study)
    assert set(statuses(cli).values()) == {"stale"}
