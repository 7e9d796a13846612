import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from clinic.toolbox.tools.knowledge import THRESHOLD
from tests.conftest import ROOT
from tests.loopback import refusing, scripted

OWN = """
[[case]]
name = "size"
goal = "How many rows does adsl have?"
expect_facts = { "adsl.n_rows" = 2 }
"""


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, "utf-8")
    return name


def test_the_threshold_is_near_the_best_of_its_sweep(cli):
    done = cli("eval", "--sweep")
    assert done.code == 0, done.out
    n_hits, n_misses = map(int, re.findall(r"(?:Hits|Misses) of (\d+)", done.out))
    sweep = re.findall(r"(?m)^ +(0\.\d\d) +\d+ +\d+ +(\S+)", done.out)
    assert min(n_hits, n_misses) >= 40
    best = float(max(sweep, key=lambda row: float(row[1]))[0])
    assert best == pytest.approx(THRESHOLD, abs=0.051)


def test_a_failed_case_exits_1_and_is_a_failure_in_junit(cli):
    done = cli("eval", "--cases", write("own.toml", OWN), "--junit", "out.xml")
    assert done.code == 1 and "FAIL size: adsl.n_rows is 254, not 2" in done.out
    failure = ElementTree.parse("out.xml").find(".//testcase[@name='size']/failure")
    assert failure.text == "adsl.n_rows is 254, not 2"


def test_own_cases_run_on_an_own_study_against_an_own_baseline(cli):
    write("study/adsl.csv", "USUBJID,AGE\nA,60\nB,70\n")
    words = ("eval", "--cases", write("own.toml", OWN), "--data", "study", "--json")
    assert cli(*words, "--save-baseline", "then.json").json["n_passed"] == 1
    assert cli(*words, "--baseline", "then.json").code == 0
    write("study/adsl.csv", "USUBJID,AGE\nA,60\n")
    now = cli(*words, "--baseline", "then.json")
    assert now.json["shortfalls"] == ["size passed in the baseline, and does not now."]
    assert sorted(path.name for path in Path().rglob("*.*")) == [
        "adsl.csv",
        "own.toml",
        "then.json",
    ]


def test_the_example_of_the_manual_passes(cli):
    page = (ROOT / "docs" / "evals.md").read_text("utf-8")
    (cases,) = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
    data = ROOT / "data" / "production"
    assert cli("eval", "--cases", write("cases.toml", cases), "--data", data).code == 0


def test_a_served_model_is_measured_with_no_mock_behind_it(cli):
    def reply(request):
        content = json.dumps({"answer": "It has 31."})
        return (200, {"choices": [{"message": {"content": content}}]}) if request.json else (404,)

    with scripted(reply) as server:
        cases = ("--case", "count_variables", "--case", "mends_figure")
        result = cli("eval", "--model-url", server.url, *cases, "--json").json
    assert (result["verdict"], result["n_passed"], result["unsourced_numbers"]) == ("fail", 0, 0)
    assert [(c["name"], c["end"]) for c in result["cases"]] == [("count_variables", "withheld")]


def test_a_server_that_is_down_is_an_error_and_no_score(cli, monkeypatch):
    monkeypatch.setattr("clinic.cli.eval.PROBE_SECONDS", 0.2)
    with refusing() as url:
        done = cli("eval", "--model-url", url)
    assert (done.code, done.out) == (2, "") and "cannot be measured" in done.err


@pytest.mark.parametrize(
    ("text", "words", "said"),
    [
        ("", ("--case", "loop"), "Did you mean loops"),
        ("", ("--cases", "f"), "holds no case"),
        (OWN * 2, ("--cases", "f"), "2 cases are named 'size'"),
        (OWN + "expect_tool = []", ("--cases", "f"), "Did you mean expect_tools"),
        (OWN + "expect_end = 'done'", ("--cases", "f"), "expect_end"),
        (OWN + "forbid_tools = ['add_querry']", ("--cases", "f"), "Did you mean add_query"),
        ("", ("--data", "."), "give --cases"),
        ("", ("--sweep", "--case", "loops"), "--sweep"),
        ('{"version": 2}', ("--baseline", "f"), "f: not a baseline"),
    ],
)
def test_bad_input_is_refused_with_its_cause(cli, text, words, said):
    write("f", text)
    done = cli("eval", *words)
    assert done.code == 2 and said in done.err
