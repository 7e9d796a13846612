"""`clinic approve` and `clinic trace`, on runs that `clinic ask` left."""

import shutil
from pathlib import Path

import pytest

from clinic import AgentState, ScriptedLLM, build_agent
from tests.conftest import ROOT

GOAL = "add a query on adsl EFFFL: a flag is in lower case"


@pytest.fixture
def ask(cli):
    Path("data").mkdir()
    shutil.copy(ROOT / "data" / "production" / "adsl.csv", "data")
    return lambda *words: cli("ask", GOAL, "--data", "data", *words, "--json")


def events(trace):
    return [record["event"] for record in trace.json["records"]]


def test_an_action_is_shown_then_approved_then_taken_once(cli, ask):
    waiting = ask().json
    shown = cli("approve")
    assert shown.code == 3 and "a flag is in lower case" in shown.out
    assert cli("approve", waiting["rid"][:6], "--by", "Ann").code == 0
    assert not Path("clinic-out/queries.csv").exists()
    assert [ask("--state", waiting["state"]).code for _ in range(2)] == [0, 0]
    assert Path("clinic-out/queries.csv").read_text("utf-8").count("lower case") == 1
    trace = cli("trace")
    told = ("chose add_query", "Ann approved add_query", "resumed", "query.id = Q0001", "agrees")
    assert trace.code == 0 and sorted(told, key=trace.out.index) == list(told)


def test_a_decision_goes_into_the_log_of_its_run_wherever_the_state_is(cli, ask):
    words = ("--out", "elsewhere", "--state", "run.json")
    ask(*words)
    assert cli("approve", "run.json", "--by", "Ann", "--reject").code == 0
    assert ask(*words).code == 3
    assert not Path("clinic-out").exists() and not Path("elsewhere/queries.csv").exists()
    assert "approval" in events(cli("trace", "run.json", "--json"))
    Path("elsewhere").rename("moved")
    assert cli("trace", "run.json").code == 1
    assert cli("trace", "run.json", "--out", "moved").code == 0


def test_an_approval_lapses_with_a_new_data_cut(cli, ask):
    ask("--state", "run.json")
    cli("approve", "run.json", "--by", "Ann")
    lines = Path("data/adsl.csv").read_bytes().splitlines(keepends=True)
    Path("data/adsl.csv").write_bytes(b"".join(lines[:-1]))
    assert ask("--state", "run.json").json["status"] == "waiting"
    assert not Path("clinic-out/queries.csv").exists()


def test_a_digest_decides_one_action_of_several(cli, ask):
    tasks = [{"id": t, "tool": "add_query", "args": {"dataset": "adsl", "text": t}} for t in "ab"]
    state = build_agent("data", llm=ScriptedLLM([{"plan": tasks}])).run(GOAL, save="run.json")
    first, second = (intent.digest for intent in state.waiting)
    done = cli("approve", "run.json", "--by", "Ann", "--digest", first[:12], "--json")
    assert [action["digest"] for action in done.json["actions"]] == [first]
    assert [intent.digest for intent in AgentState.load("run.json").waiting] == [second]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (("--by", "Ann"), "nothing is allowed unseen"),
        (("--reject",), "--by NAME"),
        (("--digest", "xyz", "--by", "Ann"), "No waiting action has the digest"),
        (("nope", "--by", "Ann"), "holds no run 'nope'"),
        (("data/adsl.csv",), "not a saved agent run"),
    ],
)
def test_a_decision_that_is_not_clear_is_refused(cli, ask, words, said):
    path = ask().json["state"]
    done = cli("approve", *words)
    assert done.code == 2 and said in done.err
    assert AgentState.load(path).waiting


def test_a_trace_finds_an_approval_that_was_never_logged(cli, ask):
    ask("--state", "run.json")
    state = AgentState.load("run.json")
    state.approve("Ann")
    state.save("run.json")
    ask("--state", "run.json")
    trace = cli("trace", "run.json")
    assert trace.code == 1 and "no record of the approval of add_query" in trace.out


@pytest.mark.parametrize("name", ["run.json", "clinic-out/audit.jsonl"])
def test_a_trace_finds_an_edit_of_the_run_or_of_the_log(cli, ask, name):
    cli("ask", "How many rows does adsl have?", "--data", "data", "--state", "run.json")
    assert cli("trace", "run.json").code == 0
    Path(name).write_bytes(Path(name).read_bytes().replace(b'"adsl"', b'"adae"'))
    assert cli("trace", "run.json", "--json").json["verdict"] == "fail"


def test_a_trace_tells_nothing_from_a_damaged_log(cli, ask):
    cli("ask", "How many rows does adsl have?", "--data", "data")
    log = Path("clinic-out/audit.jsonl")
    log.write_bytes(log.read_bytes().replace(b'"ok":true,', b""))
    trace = cli("trace")
    assert trace.code == 1 and "line 3" in trace.out and "254" not in trace.out


def test_a_run_that_left_no_file_is_traced_from_the_log_alone(cli, ask):
    """As are a job of the service and a call over MCP."""
    run = cli("ask", "How many rows does adsl have?", "--data", "data", "--json").json
    Path(run["state"]).unlink()
    trace = cli("trace", run["rid"])
    assert trace.code == 0 and "(dataset=adsl" in trace.out and "): ok" in trace.out
    assert "agrees" not in trace.out and cli("trace", "0" * 16).code == 2
