import json
import subprocess
import sys

import pytest

from clinic.agent.audit import AuditLog
from clinic.agent.loop import Agent
from clinic.agent.models import ScriptedLLM
from clinic.agent.plan import Plan, Task
from clinic.agent.state import AgentState
from clinic.errors import ClinicError
from tests.agent.support import DESCRIBE, add, ask, call, lines_of, registry, say

GOAL = "Tell me about the study"
QUERY = call("query", path="log", text="why?")
DONE = say("Done.")


def resume(state, reg=None, **options):
    state = AgentState.from_json(json.loads(json.dumps(state.to_json())))
    return Agent(ScriptedLLM([DONE]), reg or registry(), **options).run(GOAL, state)


def test_an_irreversible_call_waits_however_often_it_is_resumed():
    state = resume(resume(ask(QUERY, DONE)))
    assert (state.status, state.verdict, lines_of("log")) == ("waiting", "incomplete", [])
    assert [(intent.tool, intent.args) for intent in state.waiting] == [("query", QUERY["args"])]
    assert state.spent.steps == 1


def test_once_approved_it_happens_once_and_the_wait_was_free():
    log, state = AuditLog("audit.jsonl"), ask(QUERY, clock=lambda: 0)
    state.approve("NAME", state.waiting[0].digest[:8], log)
    state = resume(resume(state, clock=lambda: 10**6, audit=log), clock=lambda: 10**7)
    assert (state.verdict, len(lines_of("log")), state.spent.seconds) == ("pass", 1, 0)
    events = [(r["event"], r.get("by") or r.get("decision")) for r in log.records()]
    assert events[:4] == [
        ("approval", "NAME"),
        ("start", None),
        ("decision", "intent"),
        ("tool_call", None),
    ]


def test_an_approval_is_for_one_version_of_the_data():
    state = ask(QUERY, reg=registry(version=lambda: "v1"))
    seen = state.waiting[0].digest
    state.approve("NAME")
    state = resume(state, registry(version=lambda: "v2"))
    assert (state.status, lines_of("log")) == ("waiting", [])
    with pytest.raises(ClinicError, match="may have changed"):
        state.approve("NAME", seen)


def test_an_approval_is_for_one_set_of_arguments():
    state = ask(QUERY)
    state.approve("NAME")
    state.tasks[0].args["text"] = state.intents[0].args["text"] = "something else"
    assert (resume(state).status, lines_of("log")) == ("waiting", [])


def test_a_decision_needs_a_person_and_something_to_decide():
    with pytest.raises(ClinicError, match="name of the person"):
        ask(QUERY).approve(" ")
    with pytest.raises(ClinicError, match="Nothing"):
        ask(DONE).approve("NAME")


def test_a_refusal_holds_against_a_fallback_and_a_new_plan():
    task = {"id": "a", **QUERY, "fallback": call("save", path="log", text="x")}
    script = [{"plan": [task]}, {"plan": [{"id": "b", **QUERY}]}]
    agent = Agent(ScriptedLLM(script), registry())
    state = agent.run(GOAL)
    state.reject("NAME")
    agent.run(GOAL, state)
    assert [step.result.kind for step in state.steps] == ["permission"] * 2
    assert lines_of("log") == []


def test_an_effect_that_a_second_plan_repeats_is_not_had_again():
    reg, done = registry(), []
    add(reg, lambda: done.append(1) or {}, name="send", side_effect="write")
    ask(call("send"), {"plan": [{"id": "a", "tool": "send"}]}, DONE, reg=reg)
    assert done == [1]


def test_an_unkeyed_effect_that_was_cut_short_is_left_to_a_person():
    reg, done = registry(), []

    def send():
        done.append(1)
        raise KeyboardInterrupt

    add(reg, send, side_effect="write")
    with pytest.raises(KeyboardInterrupt):
        Agent(ScriptedLLM([call("send")]), reg).run(GOAL, save="state.json")
    state = resume(AgentState.load("state.json"), reg)
    assert "may or may not" in state.steps[0].result.error
    assert "Check whether its effect happened" in state.answer
    assert (done, state.verdict) == ([1], "incomplete")


def test_no_effect_is_had_unless_its_intent_was_saved():
    def full_disk(plan):
        raise ClinicError("no space")

    with pytest.raises(ClinicError, match="no space"):
        Plan([Task("a", "save", QUERY["args"])]).run(registry(), save=full_disk)
    assert lines_of("log") == []


def test_a_failed_irreversible_call_needs_a_new_approval():
    plan = Plan([Task("a", "query", {"path": "missing/log", "text": "x"})]).run(registry())
    plan.approve("NAME")
    assert plan.run(registry()).summary() == "0 of 1 done, 1 failed"
    assert plan.rerun_failed(registry()).summary() == "0 of 1 done, 1 waiting"


def script_for(log):
    tasks = [
        {"id": "q", **call("query", path=log, text="b")},
        {"id": "m", **call("check", dataset="adae")},
    ]
    return [DESCRIBE, call("save", path=log, text="a"), {"plan": tasks}, say("{adsl.n_rows}")]


def finish(state, log, reg, save):
    """Run as a user would after a kill. The model keeps no memory but the state."""
    script = script_for(log)

    def reply(request):
        return script[sum(not step.task for step in request.steps)]

    agent = Agent(ScriptedLLM([reply] * 9), reg)
    while agent.run(GOAL, state, save=save).waiting:
        state.approve("NAME")
    return state


def test_a_kill_at_any_boundary_loses_nothing_and_repeats_no_effect(tmp_path):
    # A kill leaves the last saved state, with the world as it was at some time before the next.
    saves, log = [], tmp_path / "log"

    def snapshot(state):
        saves.append((json.dumps(state.to_json()), lines_of(log)))

    whole = finish(AgentState(), "log", registry(), snapshot)
    effects = lines_of(log)
    assert [line[-1] for line in effects] == ["a", "b"] and len(saves) > 15
    for (saved, before), (_, after) in zip(saves, saves[1:] + saves[-1:], strict=True):
        for world in (before, after):
            log.write_text("".join(f"{line}\n" for line in world), "utf-8")
            state = finish(AgentState.from_json(json.loads(saved)), "log", registry(), None)
            assert (lines_of(log), state.history) == (effects, whole.history)
            assert (state.answer, state.spent.tokens) == (whole.answer, whole.spent.tokens)


VICTIM = """
import os, sys
from tests.agent import support
from clinic.agent.loop import Agent
from clinic.agent.models import ScriptedLLM

def append(path, text, idempotency_key, real=support.append):
    if sys.argv[1] == "after":
        real(path, text, idempotency_key)
    os._exit(9)

support.append = append
llm = ScriptedLLM([support.DESCRIBE, support.call("save", path="log", text="a")])
Agent(llm, support.registry()).run(sys.argv[2], save="state.json")
"""


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_process_that_dies_inside_a_tool_resumes_with_one_effect(moment):
    assert subprocess.run([sys.executable, "-c", VICTIM, moment, GOAL]).returncode == 9
    state = resume(AgentState.load("state.json"))
    assert [(step.tool, step.ok) for step in state.steps] == [("describe", True), ("save", True)]
    assert len(lines_of("log")) == 1


def test_a_step_that_the_audit_log_refused_is_not_lost():
    class Full(AuditLog):
        def append(self, event, rid, **details):
            if event == "tool_call":
                raise ClinicError("no space")

    agent = Agent(ScriptedLLM([call("save", path="log", text="a")]), registry(), audit=Full("x"))
    with pytest.raises(ClinicError, match="no space"):
        agent.run(GOAL, save="state.json")
    state = resume(AgentState.load("state.json"))
    assert (len(state.steps), len(lines_of("log"))) == (1, 1)
