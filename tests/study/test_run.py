import csv
import errno
import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import pytest

from clinic import Config, run_qc
from clinic.study import work
from tests.study.conftest import edit, failing, statuses

ITEMS = {"check study", "check ADSL", "check ADTTE", "compare ADSL", "compare ADTTE"}


def test_the_pilot_pair_has_just_its_known_differences(cli, shared):
    data = shared / "data"
    known = json.loads((data / "pilot-sas-vs-r.json").read_text("utf-8"))["datasets"]
    outcome = cli("qc", data / "pilot-sas", "--against", data / "pilot-r", "--json")
    found = {pair["name"]: pair for pair in outcome.json["compare"]["datasets"]}
    assert outcome.code == 1
    assert found.keys() == known.keys()
    for name, pair in found.items():
        assert pair["unequal"] == {v: cells["n"] for v, cells in known[name]["unequal"].items()}
        assert (pair["rows_only_base"], pair["rows_only_other"]) == (0, 0)


def test_a_sound_study_is_found_and_passes_without_settings(cli, study):
    before = {path: path.read_bytes() for path in study.rglob("*.*")}
    result = cli("qc", study, "--json").json
    assert (result["verdict"], result["check"]["verdict"]) == ("pass", "pass")
    assert {item["name"] for item in result["items"]} == ITEMS
    assert result["independence"] == {"ADSL": "not assessed", "ADTTE": "not assessed"}
    assert Path(result["report"]).is_file()
    assert {path: path.read_bytes() for path in study.rglob("*.*")} == before


def test_without_a_qc_side_nothing_is_said_to_be_compared(cli, study):
    result = cli("qc", study / "production", "--json").json
    assert result["compare"] is None
    assert any("no dataset was compared" in line for line in result["not_checked"])


def test_qc_datasets_beside_production_are_paired(cli, study):
    for path in (study / "qc").iterdir():
        path.rename(study / "production" / f"qc_{path.name}")
    assert {i["name"] for i in cli("qc", study / "production", "--json").json["items"]} == ITEMS


def test_a_dataset_on_one_side_fails_unless_the_settings_list_it(cli, study):
    (study / "qc/adtte.csv").unlink()
    assert cli("qc", study, "--json").json["compare"]["datasets_only_base"] == ["ADTTE"]
    Path("clinic.toml").write_text('[compare]\nnot_double_programmed = ["adtte"]', "utf-8")
    assert cli("qc", study).code == 0


@pytest.mark.parametrize("name", ["adae.xpt", "adae.rds"])
def test_an_unreadable_file_fails_its_own_item_and_the_rest_go_on(cli, study, name):
    (study / "production" / name).write_bytes(b"HEADER RECORD")
    outcome = cli("qc", study, "--json")
    verdicts = {item["name"]: item["verdict"] for item in outcome.json["items"]}
    assert (outcome.code, outcome.json["check"]["verdict"]) == (1, "fail")
    assert all(verdicts[item] == "pass" for item in ITEMS - {"check study"})
    assert any(name in (item["error"] or "") for item in outcome.json["items"])


def test_only_what_rests_on_a_change_is_redone(cli, study):
    def redone(*flags):
        names = cli("qc", study, "--json", *flags).json["redone"]
        return {name for name in names if not name.startswith("independence")}

    assert redone() == ITEMS
    report = Path("clinic-out/report.html").read_bytes()
    os.utime(study / "qc/adsl.csv", (0, 0))
    assert redone() == set()
    assert Path("clinic-out/report.html").read_bytes() == report
    edit(study / "qc/adtte.csv", "TTSKIN", "TTSKIM")
    assert redone() == {"compare ADTTE"}
    assert redone("--fail-on", "major") == {"compare ADSL", "compare ADTTE"}


def test_a_stored_result_that_was_edited_is_not_reused(cli, study):
    edit(study / "qc/adsl.csv", ",YEARS,", ",MONTHS,")
    cli("qc", study)
    (stored,) = Path("clinic-out/results").glob("compare-adsl-*")
    data = json.loads(stored.read_bytes())
    data["compare"]["datasets"][0]["differences"] = []
    stored.write_text(json.dumps(data), "utf-8")
    result = cli("qc", study, "--json").json
    assert (result["verdict"], result["redone"]) == ("fail", ["compare ADSL"])


def test_a_file_that_changes_during_the_run_gives_no_result(cli, study, monkeypatch):
    def meddling(dataset, real=work.missing_map):
        if dataset.name == "ADTTE":
            edit(study / "production/adtte.csv", "\n", "\r\n")
        return real(dataset)

    monkeypatch.setattr(work, "missing_map", meddling)
    outcome = cli("qc", study)
    assert outcome.code == 1
    assert "changed while" in " ".join(outcome.out.split())


def test_after_ctrl_c_the_next_run_goes_on(cli, study, monkeypatch):
    done = []

    def interrupted(config, job, real=work.perform):
        if len(done) == 3:
            raise KeyboardInterrupt
        done.append(job["item"]["name"])
        return real(config, job)

    with monkeypatch.context() as patch:
        patch.setattr(work, "perform", interrupted)
        assert cli("qc", study).code == 3
    assert (cli("status").code, cli("verify").code, cli("sign", "--by", "A").code) == (3, 3, 3)
    result = cli("qc", study, "--json").json
    assert result["verdict"] == "pass"
    assert result["redone"] and not set(done) & set(result["redone"])


@pytest.mark.parametrize("stop", [OSError(errno.ENOSPC, "No space left"), SystemExit()])
def test_a_full_disk_or_a_kill_at_any_write_corrupts_nothing(cli, study, monkeypatch, stop):
    (study / "production/adtte.csv").unlink()
    (study / "qc/adtte.csv").unlink()
    cli("qc", study)
    shutil.copytree("clinic-out", "before")
    edit(study / "qc/adsl.csv", ",YEARS,", ",MONTHS,")
    for n_writes in range(99):
        left = iter(range(n_writes))

        def fsync(_, left=left):
            if next(left, None) is None:
                raise stop

        shutil.rmtree("clinic-out")
        shutil.copytree("before", "clinic-out")
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", fsync)
            try:
                if cli("qc", study).code == 1:
                    break
            except SystemExit:
                pass
        assert cli("verify").code in (0, 3)
        assert cli("status").code != 0
        assert (cli("qc", study).code, cli("verify").code) == (1, 0)
    assert 10 < n_writes < 98


def test_two_runs_into_one_folder_take_turns(cli, study):
    command = [sys.executable, "-m", "clinic", "qc", study, "--json"]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    results = [json.loads(process.communicate()[0]) for process in runs]
    assert sorted(bool(result["redone"]) for result in results) == [False, True]
    assert cli("verify").code == 0


def test_processes_and_threads_give_the_same_evidence(cli, study):
    edit(study / "qc/adsl.csv", ",YEARS,", ",MONTHS,")
    inline = cli("qc", study, "--json").json["evidence"]
    assert cli("qc", study, "--json", "--jobs", "2", "--out", "pool").json["evidence"] == inline
    with ThreadPoolExecutor(3) as threads:
        assert run_qc(study, out="threads", executor=threads).evidence == inline


def test_a_dask_cluster_gives_the_same_evidence(study):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        result = run_qc(study, out="cluster", executor=client.get_executor(pure=False))
    assert result.verdict == "pass"
    assert result.evidence == run_qc(study).evidence


def test_findings_go_to_csv_and_junit(cli, study):
    edit(study / "qc/adsl.csv", ",YEARS,", ",=1+1,")
    cli("qc", study)
    with open("clinic-out/findings.csv", encoding="utf-8-sig", newline="") as stream:
        (row,) = csv.DictReader(stream)
    assert (row["item"], row["state"]) == ("compare ADSL", "fails")
    (listing,) = Path("clinic-out/differences").iterdir()
    assert ",'=1+1," in listing.read_text("utf-8-sig")
    suite = ElementTree.parse("clinic-out/junit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("5", "1")


def test_each_side_has_its_own_encoding(cli, study):
    for side, encoding in (("production", "utf-8"), ("qc", "cp1252")):
        path = study / side / "adtte.csv"
        path.write_bytes(path.read_text("utf-8").replace("End of", "Fín of").encode(encoding))
    assert cli("qc", study).code == 1
    assert cli("qc", study, "--against-encoding", "cp1252").code == 0
    assert set(statuses(cli).values()) == {"passed"}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["none"], "no such folder"),
        (["study/production", "--against", "study/production"], "both"),
        (["study", "--out", "study/production"], "never written"),
        ([], "clinic qc DIR"),
    ],
)
def test_bad_usage_writes_nothing(cli, study, words, message):
    outcome = cli("qc", *words)
    assert outcome.code == 2
    assert message in outcome.err
    assert not list(Path().rglob("audit.jsonl"))


def test_init_writes_settings_that_give_the_same_run(cli, study):
    (study / "logs").mkdir()
    (study / "logs/adsl.log").write_text("NOTE: Variable X is uninitialized.\n", "utf-8")
    found = cli("qc", study, "--json", "--out", "found").json["items"]
    assert cli("init", study).code == 0
    assert cli("qc", "--json").json["items"] == found
    assert "log adsl.log" in {item["name"] for item in found}
    assert cli("init", study).code == 2


def test_init_keeps_what_was_accepted(cli, study):
    edit(study / "qc/adsl.csv", ",YEARS,", ",MONTHS,")
    (issue,) = failing(cli("qc", study, "--json").json)
    cli("accept", issue["id"], "--by", "A", "--reason", "Known")
    cli("init", study)
    assert cli("qc").code == 0


def test_every_commented_setting_of_init_is_valid(cli, study):
    cli("init", study)
    text = re.sub(r"(?m)^# (?=\w+ = |\[\[)", "", Path("clinic.toml").read_text("utf-8"))
    Path("clinic.toml").write_text(text, "utf-8")
    config = Config.load("clinic.toml")
    assert config.rules and config.pairs and config.tables and config.compare.keys
