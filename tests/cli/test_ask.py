import re

import pytest

from tests.conftest import ROOT

DATA = ROOT / "data" / "production"
GOAL = "mean age by planned treatment in adsl"


def test_the_pilots_means_are_given_each_with_its_source(cli, shared):
    outcome = cli("ask", GOAL, "--data", shared / "data" / "pilot-sas")
    assert outcome.code == 0
    assert re.findall(r"([\d.]+) +\[adsl\.age\.mean\.", outcome.out) == ["75.2", "75.7", "74.4"]
    assert "Sources: summary_statistics(" in outcome.out


def test_json_has_the_answer_its_facts_and_its_steps(cli):
    result = cli("ask", "how many subjects are in adae", "--data", DATA, "--json").json
    assert (result["status"], result["stopped_by"]) == ("done", None)
    fact = next(fact for fact in result["facts"] if fact["key"] == "adae.n_subjects")
    assert (fact["value"], fact["tool"], fact["step"]) == (190, "frequencies", 1)
    assert [(step["tool"], step["ok"]) for step in result["steps"]] == [("frequencies", True)]


@pytest.mark.parametrize(
    ("goal", "code"), [("describe adsl", 0), ("check adsl", 1), ("mean age of diabetics", 3)]
)
def test_the_exit_code_tells_an_answer_a_failed_check_and_a_refusal(cli, goal, code):
    assert cli("ask", goal, "--data", DATA).code == code


def test_the_page_links_each_figure_to_its_step(cli, tmp_path):
    assert cli("ask", GOAL, "--data", DATA, "--html", "run.html").code == 0
    assert re.search(
        r'<a href="#fact-0"[^>]*>72\.3</a>', (tmp_path / "run.html").read_text("utf-8")
    )


def test_a_run_that_spent_its_budget_goes_on_without_repeating(cli):
    options = ("--data", DATA, "--state", "run.json", "--json")
    first = cli("ask", "mean age and weight", *options, "--max-steps", 1)
    assert (first.code, first.json["stopped_by"]) == (3, "steps")
    second = cli("ask", *options)
    assert second.code == 0
    assert [step["args"]["variable"] for step in second.json["steps"]] == ["AGE", "WEIGHTBL"]


@pytest.mark.parametrize(
    ("words", "told"),
    [
        ([GOAL], "--data"),
        ([GOAL, "--data", "nowhere"], "nowhere"),
        (["--data", DATA], "goal is empty"),
        ([GOAL, "--data", DATA, "--out", DATA], "holds the study's data"),
    ],
)
def test_bad_usage_is_told(cli, words, told):
    outcome = cli("ask", *words)
    assert outcome.code == 2
    assert told in outcome.err
