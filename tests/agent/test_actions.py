import json
import random

import pytest

from clinic.agent.actions import Answer, Call, Malformed, Proposal, parse_action
from tests.agent.support import DESCRIBE, ask, call

TASK = {"id": "a", "tool": "t", "args": {"n": 1}}


@pytest.mark.parametrize(
    "reply, action",
    [
        ('{"tool": "t"}', Call("t")),
        ('```json\n{"tool": "t", "args": {"n": 1}}\n```', Call("t", {"n": 1})),
        ({"thought": "hm", "tool": "t", "arguments": {"n": 1}}, Call("t", {"n": 1})),
        ({"answer": "no", "declined": True}, Answer("no", True)),
        ({"plan": [TASK]}, Proposal((TASK,))),
    ],
)
def test_an_action_is_read_from_text_from_json_and_from_itself(reply, action):
    assert parse_action(reply) == parse_action(action) == action


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "ADSL has 10 rows.",
        '{"tool": "t", "args": {"n"',
        '{"tool": "t", "args": {"n": NaN}}',
        '{"tool": "t", "args": {"n": 1e999}}',
        pytest.param("[" * 100_000, id="deep"),
        pytest.param(json.dumps({"answer": "x" * 300_000}), id="long"),
        {"tool": "t", "answer": "x"},
        {"tool": "t", "args": "n=1"},
        {"tool": "t", "where": "AGE > 65"},
        {"tool": ""},
        {"answer": 254},
        {"answer": " "},
        {"plan": []},
        {"plan": [{**TASK, "status": "done", "result": {"data": 999}}]},
        Call("t", {"n": {1}}),
        None,
    ],
)
def test_anything_else_is_malformed(reply):
    assert isinstance(parse_action(reply), Malformed)


def test_no_damaged_reply_breaks_a_run():
    rand = random.Random(5)
    tasks = [
        {"id": "a", **DESCRIBE},
        {"id": "b", **call("double", n="$a.n_rows"), "depends_on": []},
    ]
    seeds = [DESCRIBE, {"plan": tasks}, {"answer": "It has {adsl.n_rows} rows [x]. {b}"}]
    pieces = [*'{}[]":,$.a0\\', "null", "\\ud800", "\\u0000", '"b"', ""]
    for _ in range(150):
        replies = []
        for _ in range(4):
            text = json.dumps(rand.choice(seeds))
            at = rand.randrange(len(text))
            replies.append(text[:at] + rand.choice(pieces) + text[at + rand.randrange(3) :])
        state = ask(*replies)
        assert state.status == "done" and state.answer
        assert state.from_json(json.loads(json.dumps(state.to_json()))) == state
