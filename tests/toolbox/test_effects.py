import csv

import pytest

from clinic import Answer, Call, ClinicError, Config, ScriptedLLM, build_agent
from clinic.toolbox.tools.effects import add_query, save_report
from clinic.toolbox.workspace import Workspace


@pytest.fixture
def workspace(data, config):
    return Workspace(data, config)


def test_a_report_is_written_once_for_a_key_and_never_replaced(workspace, tmp_path):
    paths = [save_report(workspace, "cut", key, key).data["path"] for key in ("a", "a", "b")]
    assert paths == ["reports/cut.md", "reports/cut.md", "reports/cut-2.md"]
    assert (tmp_path / "out" / paths[0]).read_text().startswith("a\n")


@pytest.mark.parametrize("name", ["../x", "a/b", "NUL", ""])
def test_a_reports_name_is_no_path(workspace, name):
    with pytest.raises(ClinicError, match="cannot name a report"):
        save_report(workspace, name, "text", "key")


def test_nothing_is_written_into_the_data_folder(data):
    workspace = Workspace(data, Config().override("study", out=data))
    with pytest.raises(ClinicError, match="holds the study's data"):
        save_report(workspace, "cut", "text", "key")


def test_a_query_is_logged_once_for_a_key_and_stays_text(workspace, tmp_path):
    numbers = [
        add_query(workspace, "adsl", "=1+1", key, "age", "S1").data["query"] for key in "aab"
    ]
    assert numbers == ["Q0001", "Q0001", "Q0002"]
    with (tmp_path / "out" / "queries.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["variable"], row["subject"]) for row in rows] == [("AGE", "S1")] * 2
    assert rows[0]["text"] == rows[1]["text"]
    assert not rows[0]["text"].startswith("=")


def test_a_query_needs_a_real_subject_and_an_intact_log(workspace, tmp_path):
    with pytest.raises(ClinicError, match="no subject"):
        add_query(workspace, "adsl", "text", "key", subject="S9")
    log = tmp_path / "out" / "queries.csv"
    log.parent.mkdir()
    log.write_text("my own notes\n")
    with pytest.raises(ClinicError, match="not a query log"):
        add_query(workspace, "adsl", "text", "key")
    assert log.read_text() == "my own notes\n"


def test_the_mock_saves_the_figures_with_their_sources(ask, tmp_path):
    assert "reports/ages.md" in ask("mean age and save it as ages").answer
    assert "65.0 [adsl.age.mean]" in (tmp_path / "out" / "reports" / "ages.md").read_text()


def test_an_invented_figure_reaches_no_report(data, config, tmp_path):
    call = Call("save_report", {"name": "ages", "text": "The mean age is 71.3."})
    llm = ScriptedLLM([call, Answer("I cannot.", declined=True)])
    build_agent(data, config, llm=llm).run("save a report of the ages")
    assert not (tmp_path / "out" / "reports" / "ages.md").exists()


def test_a_query_waits_for_a_person(ask, tmp_path):
    state = ask("add a query on adsl AGE for subject S3: the age is missing, CRF says 64")
    assert state.waiting[0].args["text"] == "the age is missing, CRF says 64"
    assert not (tmp_path / "out" / "queries.csv").exists()
