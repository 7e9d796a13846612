import json
import random
from pathlib import Path

import pytest

from clinic.agent.loop import Agent
from clinic.agent.models import ScriptedLLM
from clinic.agent.plan import Plan
from clinic.agent.state import AgentState
from clinic.errors import ClinicError
from clinic.settings.budget import Budget
from tests.agent.support import DESCRIBE, ROWS, ROWS_ANSWER, ask, call, lines_of, registry

GOAL = "Tell me about the study"
SCRIPT = [DESCRIBE, call("means", dataset="adsl"), ROWS_ANSWER]


def resume(state, *replies, **options):
    state.save("state.json")
    agent = Agent(ScriptedLLM(replies), registry(**options))
    return agent.run(GOAL, state=AgentState.load("state.json"))


@pytest.mark.parametrize("rest", [SCRIPT[1:], SCRIPT])
def test_a_resumed_run_keeps_what_was_spent_and_ends_as_an_unbroken_one(rest):
    whole, state = ask(*SCRIPT), resume(ask(*SCRIPT, budget=Budget(max_steps=1)), *rest)
    assert (state.history, state.answer, state.stopped_by) == (whole.history, whole.answer, None)
    assert (state.spent.steps, state.spent.tokens) == (whole.spent.steps, whole.spent.tokens)


def test_resuming_gives_no_fresh_budget():
    agent = Agent(ScriptedLLM(SCRIPT), registry(), Budget(max_steps=1))
    state = agent.run(GOAL, agent.run(GOAL))
    assert (state.stopped_by, len(agent.llm.requests)) == ("steps", 1)


@pytest.mark.parametrize("script", [SCRIPT, [DESCRIBE, DESCRIBE]])
def test_an_ended_run_stays_ended(script):
    state = ask(*script)
    again = resume(state, call("broken"))
    assert (again.answer, again.history) == (state.answer, state.history)


def test_changed_data_voids_the_facts_but_not_the_effects(monkeypatch):
    save = call("save", path="log", text="x")
    state = ask(DESCRIBE, save, ROWS_ANSWER, reg=registry(version=lambda: "v1"))
    monkeypatch.setitem(ROWS, "adsl", 260)
    state = resume(state, ROWS_ANSWER, DESCRIBE, ROWS_ANSWER, version=lambda: "v2")
    assert "260" in state.answer and "254" not in state.answer
    assert "data changed" in state.answer
    assert state.facts["adsl.n_rows"].data_version == "v2"
    assert [step.stale for step in state.steps] == [True, False, False]
    assert len(lines_of("log")) == 1


def test_a_reply_is_void_if_the_data_changed_while_the_model_thought():
    version = ["v1"]

    def slow(request):
        version[0] = "v2"
        return ROWS_ANSWER

    state = ask(DESCRIBE, slow, reg=registry(version=lambda: version[0]))
    assert "254" not in state.answer and not state.facts


def test_a_state_is_not_resumed_for_another_goal():
    with pytest.raises(ClinicError, match="another goal"):
        resume(ask(DESCRIBE, goal="Something else"))


@pytest.mark.parametrize(
    "content, complaint",
    [
        ("", "not a saved agent run"),
        ("[1]", "not a saved agent run"),
        pytest.param("[" * 100_000, "not a saved agent run", id="deep"),
        (json.dumps(Plan([]).to_json()), "not a saved agent run"),
        (json.dumps({**AgentState().to_json(), "version": 2}), "version 2.*upgrade"),
        (json.dumps({**AgentState().to_json(), "spent": {"steps": "1"}}), "spent.steps"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused_by_name(content, complaint):
    Path("state.json").write_text(content, "utf-8")
    with pytest.raises(ClinicError, match=f"state.json.*{complaint}"):
        AgentState.load("state.json")


def test_a_damaged_state_is_refused_or_resumed():
    rand = random.Random(3)
    tasks = [{"id": "a", **DESCRIBE}, {"id": "b", **call("query", path="log", text="$a.dataset")}]
    saved, resumed = json.dumps(ask({"plan": tasks}).to_json()), 0
    for _ in range(200):
        data = node = json.loads(saved)
        while True:
            key = rand.choice(list(node) if isinstance(node, dict) else range(len(node)))
            if not isinstance(node[key], dict | list) or not node[key] or rand.random() < 0.2:
                break
            node = node[key]
        node[key] = rand.choice([None, -1, 1.5, "", "x", "done", [], [[]], {}, True])
        try:
            state = Agent(ScriptedLLM([]), registry()).run(GOAL, AgentState.from_json(data))
        except ClinicError:
            continue
        resumed += 1
        assert state.status != "running"
    assert resumed > 20 and lines_of("log") == []
