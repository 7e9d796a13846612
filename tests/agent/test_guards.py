"""Each guard stops a fault that happens when that guard alone is off."""

import re
from pathlib import Path

import pytest

from clinic.agent.audit import AuditLog
from clinic.agent.facts import Fact
from clinic.agent.guards import Guard
from clinic.agent.loop import Agent
from clinic.agent.models import ScriptedLLM
from clinic.agent.redaction import REMOVED
from clinic.agent.tools import ToolResult
from clinic.records import to_plain
from tests.agent.support import (
    DESCRIBE,
    ROWS_ANSWER,
    TEXT,
    VERDICT,
    add,
    ask,
    call,
    lines_of,
    params,
    registry,
    say,
)

GOAL = "How large is adsl?"
EMAIL = "someone@example.org"


def shows(text):
    return lambda state, seen: text in state.answer


def sees(text):
    return lambda state, seen: text in seen


def happened(state, seen):
    return bool(lines_of("log"))


def went_on(state, seen):
    return state.spent.steps > 3


FAULTS = {
    Guard.FIGURES: ([say("300 rows")], shows("300")),
    Guard.NUMBER_WORDS: ([say("三百行")], shows("三百")),
    Guard.ATTRIBUTION: ([DESCRIBE, say("ADAE has {adsl.n_rows}")], shows("ADAE")),
    Guard.ESSENTIALS: (
        [call("check", dataset="adsl"), say("Fine.")],
        lambda state, seen: "fail" not in state.answer,
    ),
    Guard.VERDICT: ([call("judge"), say("It passed.")], shows("It passed")),
    Guard.SWAP: ([call("describe", dataset="adae")], shows("1191")),
    Guard.REPEAT: ([DESCRIBE] * 5, went_on),
    Guard.MALFORMED: (["{"] * 5, went_on),
    Guard.BUDGET: ([call("double", n=n) for n in range(12)], lambda s, _: s.spent.steps > 10),
    Guard.APPROVAL: ([call("query", path="log", text="x")], happened),
    Guard.UNASKED: ([call("export")], happened),
    Guard.ARGUMENTS: ([call("double", n=True)], lambda state, seen: state.steps[0].ok),
    Guard.REDACTION: ([call("contact")], sees(EMAIL)),
    Guard.ROW_LEVEL: ([call("rows")], sees("SUBJECT-A")),
    Guard.STALENESS: ([DESCRIBE, call("new_cut"), ROWS_ANSWER], shows("254")),
}


def risky():
    version = ["v1"]
    reg = registry(version=lambda: version[0])
    add(reg, lambda: version.insert(0, "v2") or {}, name="new_cut")
    add(reg, lambda: {"VAR1": EMAIL}, name="contact")
    add(reg, lambda: {"USUBJID": "SUBJECT-A"}, name="rows", row_level=True)

    add(reg, lambda: {"verdict": "fail"}, name="judge", output=VERDICT)

    def export():
        return {"size": Path("log").write_text("x", "utf-8")}

    add(reg, export, side_effect="write", cues=["export"])
    return reg


def all_seen_by(llm):
    return str([to_plain([r.goal, r.steps, r.facts, r.messages]) for r in llm.requests])


@pytest.mark.parametrize("guard", Guard)
def test_a_guard_is_needed_and_is_enough(guard):
    script, went_wrong = FAULTS[guard]
    for off in ([], [guard]):
        llm = ScriptedLLM(script)
        llm.remote = True
        state = Agent(llm, risky())._without(*off).run(GOAL)
        assert went_wrong(state, all_seen_by(llm)) == bool(off)


def test_switching_a_guard_off_leaves_the_original_whole():
    agent = Agent(ScriptedLLM([call("double", n=True), say("300")]), registry())
    agent._without(*Guard)
    assert "300" not in agent.run(GOAL).answer
    assert not agent.registry.call("double", {"n": True}).ok


@pytest.mark.parametrize("reply", [DESCRIBE, {"plan": [{"id": "a", **DESCRIBE}]}])
@pytest.mark.parametrize("goal", ["检查adls数据集的缺失情况", "How large is ADAE?"])
def test_another_dataset_than_the_one_asked_for_is_refused(goal, reply):
    state = ask(reply, ROWS_ANSWER, ROWS_ANSWER, goal=goal)
    assert not state.facts and "254" not in state.answer
    assert "adsl" in state.steps[0].result.options


def test_the_registry_may_say_what_looks_like_a_name():
    reg = registry(names={"dataset": lambda text: re.findall(r"\bad[a-z]{2}\b", text)})
    assert ask(DESCRIBE, goal="rows in adlb", reg=reg).steps[0].result.kind == "permission"
    assert ask(DESCRIBE, goal="adlb against adsl", reg=reg).steps[0].ok


def test_an_effect_is_offered_and_run_when_the_goal_asks_for_it():
    for goal, asked in (("Export it", True), ("Show it", False)):
        llm = ScriptedLLM([call("export")])
        llm.max_tools = None
        assert Agent(llm, risky()).run(goal).steps[0].ok == asked
        assert ("export" in [tool.name for tool in llm.requests[0].tools]) == asked


def test_rows_that_a_local_model_saw_are_kept_from_a_remote_one():
    state, llm = ask(call("rows"), goal=GOAL, reg=risky()), ScriptedLLM([])
    assert "SUBJECT-A" in state.answer
    llm.remote = True
    Agent(llm, risky()).run(GOAL, state)
    assert llm.requests and "SUBJECT-A" not in all_seen_by(llm)


def test_identifiers_reach_no_model_log_or_answer_by_any_route():
    facts = [
        Fact("n.Roe", 1, "Rows of Roe", about={"PATNAME": "Roe"}),
        Fact("row.PATNAME", "Roe"),
        Fact(f"n.{EMAIL}", 2, EMAIL, about={"VAR1": EMAIL}),
        Fact("n.[other@example.org]", 3),
        Fact("cell", f"write to {EMAIL}"),
    ]
    reg = registry()
    add(reg, lambda: ToolResult.success({"PATNAME": "Roe", EMAIL: [EMAIL]}, facts), name="leak")
    add(
        reg,
        lambda text: ToolResult.fail(EMAIL, hint=EMAIL, options=[EMAIL]),
        params(text=TEXT),
        "no",
    )
    llm = ScriptedLLM([call("leak"), call("no", text=EMAIL), say(f"9 {EMAIL}")])
    state = Agent(llm, reg, audit=AuditLog("audit.jsonl")).run(f"Is {EMAIL} there?")
    everything = all_seen_by(llm) + state.answer + Path("audit.jsonl").read_text("utf-8")
    assert "example.org" not in everything and "Roe" not in everything
    assert [fact.value for fact in state.facts.values() if fact.key[:2] == "n."] == [1, 2, 3]


def test_a_search_for_a_removed_identifier_is_refused_rather_than_answered_with_zero():
    state = ask(call("save", path="log", text=f"EMAIL = '{REMOVED}'"))
    assert state.steps[0].result.kind == "permission"
