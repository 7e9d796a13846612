import threading
from itertools import count

import pytest

from clinic.agent import meter
from clinic.agent.audit import AuditLog
from clinic.agent.loop import Agent
from clinic.agent.models import ModelError, ScriptedLLM
from clinic.agent.state import AgentState
from clinic.errors import ClinicError
from clinic.settings.budget import Budget
from tests.agent.support import DESCRIBE, ROWS_ANSWER, add, ask, call, registry, say

GOAL = "Tell me about the study"
BROKEN = {"plan": [{"id": "a", **DESCRIBE}, {"id": "b", "tool": "broken"}]}


def endless(**options):
    return ScriptedLLM((call("double", n=n) for n in count()), **options)


def test_a_result_becomes_a_fact_with_its_tool_step_and_data_version():
    state = ask(DESCRIBE, ROWS_ANSWER, reg=registry(version=lambda: "v1"))
    fact = state.facts["adsl.n_rows"]
    assert (fact.value, fact.tool, fact.step, fact.data_version) == (254, "describe", 1, "v1")
    assert (state.status, state.stopped_by, state.spent.steps) == ("done", None, 2)


def test_a_failure_goes_back_to_the_model_with_its_options():
    def mend(request):
        return call("describe", dataset=request.steps[-1].result.options[0])

    state = ask(call("describe", dataset="adls"), mend, ROWS_ANSWER)
    assert ([step.ok for step in state.steps], state.verdict) == ([False, True], "pass")


@pytest.mark.parametrize("limit", [0, 1, 3])
def test_the_step_gate_closes_before_the_model_is_asked(limit):
    llm = endless()
    state = Agent(llm, registry(), Budget(max_steps=limit)).run(GOAL)
    assert (state.status, state.stopped_by) == ("done", "steps")
    assert len(llm.requests) == len(state.steps) == state.spent.steps == limit
    assert "budget of steps" in state.answer and "Left to do" in state.answer
    assert ("double.n: 0" in state.answer) == (limit > 0)


@pytest.mark.parametrize("limit", [10, 1500, 4000])
def test_the_token_gate_counts_the_prompt_before_it_is_sent(limit):
    llm = endless()
    state = Agent(llm, registry(), Budget(100, limit)).run(GOAL)
    assert state.stopped_by == "tokens"
    assert state.spent.tokens <= limit
    assert bool(llm.requests) == (limit > 10)


def test_the_servers_own_count_of_tokens_is_used():
    state = Agent(endless(tokens=2000), registry(), Budget(max_tokens=4100)).run(GOAL)
    assert (state.stopped_by, state.spent.tokens) == ("tokens", 4000)


def test_the_seconds_gate():
    now, reg = [0], registry()
    add(reg, lambda: now.__setitem__(0, 61) or {"n": 7}, name="slow")
    state = ask(call("slow"), DESCRIBE, reg=reg, clock=lambda: now[0])
    assert (state.stopped_by, state.spent.seconds, len(state.steps)) == ("seconds", 61, 1)
    assert "slow.n: 7" in state.answer


@pytest.mark.parametrize("hung", ["tool", "model"])
def test_a_hung_tool_or_model_cannot_outlast_the_budget(hung, monkeypatch):
    monkeypatch.setattr(meter, "GRACE_SECONDS", 0.02)
    release, reg = threading.Event(), registry()
    add(reg, lambda: release.wait(), name="hang")
    reply = call("hang") if hung == "tool" else lambda request: release.wait()
    assert ask(reply, reg=reg, budget=Budget(max_seconds=0.05)).stopped_by == "seconds"
    release.set()


@pytest.mark.parametrize("limit", [-1, None, "10", float("nan")])
def test_a_senseless_budget_is_refused(limit):
    with pytest.raises(ClinicError, match="max_steps"):
        Budget(max_steps=limit)


def test_a_repeated_call_ends_the_run_and_is_not_made():
    state = ask(call("double", n=1), DESCRIBE, call("double", n=1.0))
    assert (state.status, state.stopped_by, len(state.steps)) == ("done", "repeat", 2)
    assert "254" in state.answer


def test_only_a_run_of_malformed_replies_ends_the_run():
    assert ask("{", "{", DESCRIBE, "{", "{", ROWS_ANSWER).stopped_by is None
    state = ask(DESCRIBE, "{", "[]", "rows: 10", ROWS_ANSWER)
    assert (state.stopped_by, state.spent.steps) == ("malformed", 4)


def test_a_dollar_in_a_lone_call_is_no_reference():
    state = ask(call("save", path="log", text="$a.b"), call("save", path="log", text="$$"))
    assert [(step.ok, step.args["text"]) for step in state.steps] == [(True, "$a.b"), (True, "$$")]


@pytest.mark.parametrize("error", [ModelError("connection refused"), KeyError("choices")])
def test_the_fallback_takes_over_and_the_answer_says_so(error):
    state = ask(DESCRIBE, error, fallback=ScriptedLLM([ROWS_ANSWER]))
    assert (state.verdict, state.model_error) == ("pass", str(error))
    assert "fell back to scripted" in state.answer


def test_without_a_fallback_the_run_stops_and_can_be_resumed():
    agent = Agent(ScriptedLLM([DESCRIBE, ModelError("down"), ROWS_ANSWER]), registry())
    state = agent.run(GOAL)
    assert state.stopped_by == "model" and "254" in state.answer
    assert agent.run(GOAL, state).verdict == "pass"


def test_a_cancelled_run_stops_before_its_next_step():
    llm = endless()
    state = Agent(llm, registry()).run(GOAL, cancelled=lambda: len(llm.requests) == 2)
    assert (state.stopped_by, len(state.steps)) == ("cancelled", 1)
    assert "double has not run" in state.answer


def test_a_proposed_plan_gets_its_compile_errors_back_and_then_runs():
    def plan(field):
        return {"plan": [{"id": "b", **call("double", n=f"$a.{field}")}, {"id": "a", **DESCRIBE}]}

    state = ask(plan("rows"), plan("n_rows"), say("{double.n}"))
    assert "Did you mean n_rows?" in state.history[0].result.error
    assert [(step.index, step.task) for step in state.steps] == [(3, "a"), (4, "b")]
    assert state.answer.startswith("double.n: 508")


def test_a_plan_cannot_get_round_the_budget_or_the_repeat_guard():
    plan = {"plan": [{"id": f"t{n}", **call("double", n=n)} for n in range(6)]}
    state = ask(plan, budget=Budget(max_steps=4))
    assert (state.stopped_by, len(state.steps)) == ("steps", 3)
    Agent(ScriptedLLM([plan]), registry()).run(GOAL, state)
    assert (state.stopped_by, [step.args["n"] for step in state.steps]) == ("repeat", [*range(6)])


def test_a_failed_plan_is_made_again_once_and_then_goes_to_a_person():
    assert "1 of 2 done, 1 failed" in ask(BROKEN, ROWS_ANSWER).answer
    state = ask(BROKEN, {"plan": [{"id": "c", "tool": "broken"}]}, ROWS_ANSWER)
    assert (state.status, state.stopped_by) == ("done", "person")


def test_every_call_and_decision_is_audited_without_its_payload():
    log = AuditLog("audit.jsonl")
    agent = Agent(ScriptedLLM([DESCRIBE, say("9 secrets"), ROWS_ANSWER]), registry(), audit=log)
    state = agent.run(GOAL, AgentState(rid="r1"))
    records = list(log.records("r1"))
    assert [(r["event"], r["step_index"], r["tool_name"]) for r in records] == [
        ("start", 0, None),
        ("model_call", 1, "describe"),
        ("tool_call", 1, "describe"),
        ("model_call", 2, None),
        ("decision", 2, None),
        ("model_call", 3, None),
        ("end", 3, None),
    ]
    assert sum(record["tokens"] for record in records) == state.spent.tokens
    assert not any(word in str(records) for word in ("n_rows", "secrets", "study"))
    assert log.verify().verdict == "pass"


@pytest.mark.parametrize("goal", [" ", pytest.param("x" * 30_000, id="long")])
def test_an_empty_or_endless_goal_is_refused(goal):
    with pytest.raises(ClinicError, match="goal"):
        ask(goal=goal)
