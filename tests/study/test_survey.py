"""Whatever lies in a study is checked or named, with settings and without."""

import os
import shutil
from pathlib import Path

import pytest

from clinic.study import tree
from clinic.study.demo.table import demographics_rtf
from tests.study.conftest import edit, failing, statuses

BAD_LOG = "1    data x; set y; run;\nERROR: File WORK.Y.DATA does not exist.\n"


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, "utf-8")


def link(path, target):
    try:
        Path(path).symlink_to(Path(target).absolute())
    except OSError:
        pytest.skip("links cannot be made here")


def failed(cli, *words):
    result = cli("qc", *words, "--json").json
    return {item["name"] for item in result["items"] if item["verdict"] == "fail"}


def test_after_init_the_study_is_still_searched(cli, study, sound):
    (study / "qc").rename("later")
    cli("init", study)
    assert cli("qc").code == 0
    Path("later").rename(study / "qc")
    edit(study / "qc/adsl.csv", ",YEARS,", ",MONTHS,")
    write(study / "a/b/c/d/e/run.log", BAD_LOG)
    for side, fault in (("", False), ("qc", True)):
        write(study / side / "tables/t.rtf", demographics_rtf(sound.production["adsl"], fault))
    new = {"compare ADSL", "log run.log", "table t.rtf against QC"}
    assert {statuses(cli)[name] for name in new} == {"unchecked"}
    assert failed(cli) == new


def test_a_table_that_both_sides_made_needs_no_shell(cli, study, sound):
    table = demographics_rtf(sound.production["adsl"], fault=False)
    write(study / "tables/t.rtf", table)
    assert cli("qc", study).code == 3
    write(study / "tables/qc_t.rtf", table)
    assert cli("qc", study).code == 0


def test_the_settings_of_one_study_are_not_mixed_with_another(cli, study):
    shutil.copytree(study, "cut2")
    cli("init", study)
    outcome = cli("qc", "cut2")
    assert (outcome.code, "against" in outcome.err) == (2, True)
    assert cli("qc", "cut2", "--against", "cut2/qc").code == cli("qc", study).code == 0


def test_a_second_qc_side_is_asked_about_and_one_inside_it_is_named(cli, study):
    cli("qc", study)
    shutil.copytree(study / "production", study / "qc/cut2")
    assert "study/qc/cut2" in cli("status").out and cli("status").code == 3
    assert cli("qc", study, "--json").json["compare"]["verdict"] == "pass"
    (study / "qc/cut2").rename(study / "validation")
    assert "--against" in cli("qc", study).err


def test_links_are_followed_once(cli, study):
    (study / "qc").rename("outside")
    write("outside/run.log", BAD_LOG)
    edit("outside/adsl.csv", ",YEARS,", ",MONTHS,")
    link(study / "qc", "outside")
    link("outside/loop", study)
    assert failed(cli, study) == {"compare ADSL", "log run.log"}


def test_a_link_to_production_or_to_nothing_fails_its_item(cli, study):
    assert cli("qc", study).code == 0
    (study / "qc/adsl.csv").unlink()
    link(study / "qc/adsl.csv", study / "production/adsl.csv")
    assert statuses(cli)["compare ADSL"] == "stale"
    link(study / "production/adae.xpt", "gone")
    assert failed(cli, study) == {"compare ADSL", "check study/production/adae.xpt"}


def test_a_qc_side_in_a_format_that_cannot_be_read_fails(cli, study):
    shutil.rmtree(study / "qc")
    write(study / "qc/adsl.rds", "x")
    assert "check study/qc/adsl.rds" in failed(cli, study)


def test_a_dataset_that_neither_side_can_read_is_not_said_to_compare_equal(cli, study):
    for side in ("production", "qc"):
        write(study / side / "adae.xlsx", "x")
    result = cli("qc", study, "--json").json
    assert (result["compare"]["verdict"], len(result["check"]["errors"])) == ("incomplete", 2)


def test_a_locked_folder_fails_until_the_settings_name_it(cli, study, monkeypatch):
    def iterdir(path, real=Path.iterdir):
        if path.name == "unblinded":
            raise PermissionError(13, "Permission denied")
        return real(path)

    (study / "unblinded").mkdir()
    monkeypatch.setattr(Path, "iterdir", iterdir)
    assert failed(cli, study) == {"check study/unblinded"}
    write("clinic.toml", '[study]\nignore = ["unblinded"]')
    assert failed(cli, study) == set()


def test_a_damaged_spec_fails_the_checks_and_the_rest_go_on(cli, study):
    write(study / "production/define.xml", "<x")
    assert failed(cli, study) == {"check study", "check ADSL", "check ADTTE"}
    assert cli("qc", study, "--define", "none.xml").code == 2


def test_too_many_folders_are_refused(cli, study, monkeypatch):
    monkeypatch.setattr(tree, "MAX_FOLDERS", 2)
    assert "limit of 2 folders" in cli("qc", study).err


def test_a_copy_is_judged_by_its_own_files_when_the_data_lies_beside_the_work(
    cli, study, monkeypatch, tmp_path, tmp_path_factory
):
    os.mkdir("work")
    monkeypatch.chdir("work")
    cli("qc", "../study")
    copy = shutil.copytree(tmp_path, tmp_path_factory.mktemp("archive") / "copy")
    edit(copy / "study/qc/adsl.csv", ",YEARS,", ",MONTHS,")
    assert (cli("status", "--out", copy / "work/clinic-out").code, cli("status").code) == (3, 0)


def test_new_settings_make_it_stale_and_what_they_let_through_is_said(cli, study):
    cli("qc", study)
    write("clinic.toml", '[compare]\nignore = ["AGE"]\nfail_on = "critical"')
    assert statuses(cli)["compare ADSL"] == "stale"
    said = cli("qc", study).out
    page = Path("clinic-out/report.html").read_text("utf-8")
    assert all(words in said and words in page for words in ("comparison AGE", "than critical"))


def test_an_accepted_lone_dataset_reopens_when_it_changes(cli, study):
    (study / "qc/adtte.csv").unlink()
    (issue,) = failing(cli("qc", study, "--json").json)
    cli("accept", issue["id"], "--by", "A", "--reason", "Known")
    assert cli("qc", study).code == 0
    edit(study / "production/adtte.csv", "TTSKIN", "TTSKIM", -1)
    assert [issue["reopened"] for issue in failing(cli("qc", study, "--json").json)] == [True]
