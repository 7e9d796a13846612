"""What a model may do in one reply, and how that is read from JSON."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from clinic.agent.schema import plain_problem, violations
from clinic.records import to_plain
from clinic.results import Json

MAX_REPLY_CHARACTERS = 200_000

# Models like to explain themselves. Any other stray key may be a filter in the wrong place.
_ASIDES = ("thought", "thoughts", "reason", "reasoning", "explanation")


@dataclass(frozen=True)
class Call:
    tool: str
    args: Json = field(default_factory=dict)


@dataclass(frozen=True)
class Answer:
    #: Words, with `{key}` wherever a fact's value belongs.
    text: str
    #: The model did not understand the goal, or cannot meet it.
    declined: bool = False


@dataclass(frozen=True)
class Proposal:
    """A plan: each task has an `id`, a `tool` and `args`, and may have more, as `Task` does."""

    tasks: tuple[Json, ...]


@dataclass(frozen=True)
class Malformed:
    problem: str


Action = Call | Answer | Proposal | Malformed


def _form(*required: str, **properties: Json) -> Json:
    closed = {"required": list(required), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


_TEXT, _OBJECT, _FLAG = {"type": "string"}, {"type": "object"}, {"type": "boolean"}
_NAME = {"type": "string", "minLength": 1, "maxLength": 100}
_CALL = _form("tool", tool=_NAME, args=_OBJECT)
_TASK = _form(
    "id",
    "tool",
    id=_NAME,
    tool=_NAME,
    args=_OBJECT,
    depends_on={"type": "array", "items": _TEXT},
    optional=_FLAG,
    fallback=_CALL,
)
#: The JSON form of each action, by the key that marks it.
FORMS = {
    "tool": _CALL,
    "answer": _form("answer", answer={"type": "string", "pattern": r"\S"}, declined=_FLAG),
    "plan": _form("plan", plan={"type": "array", "items": _TASK, "minItems": 1, "maxItems": 200}),
}


def parse_action(reply: object) -> Action:
    """The action in a model's text, in parsed JSON or in an `Action`, checked. Never raises."""
    if isinstance(reply, Malformed):
        return reply
    try:
        data = _load(reply) if isinstance(reply, str) else _plain(reply)
        if problem := plain_problem(data):
            return Malformed(problem)
        if len(json.dumps(data, ensure_ascii=False)) > MAX_REPLY_CHARACTERS:
            return Malformed("it is too long")
    except (ValueError, RecursionError):
        return Malformed("it is not valid JSON")
    marks = [mark for mark in FORMS if isinstance(data, Mapping) and mark in data]
    if len(marks) != 1:
        return Malformed('it must be an object with just one of "tool", "answer" and "plan"')
    data = {key: value for key, value in data.items() if key not in _ASIDES}
    if broken := next(violations(FORMS[marks[0]], data), None):
        return Malformed(str(broken))
    if "tool" in data:
        return Call(data["tool"], data.get("args", {}))
    if "plan" in data:
        return Proposal(tuple(data["plan"]))
    return Answer(data["answer"], data.get("declined", False))


def _load(text: str) -> Any:
    fenced = re.fullmatch(r"```(?:json)?(.*)```", text.strip(), re.DOTALL)
    return _plain(json.loads(fenced[1] if fenced else text))


def _plain(reply: object) -> Any:
    if isinstance(reply, Answer):
        return {"answer": reply.text, "declined": reply.declined}
    if isinstance(reply, Proposal):
        return {"plan": to_plain(reply.tasks)}
    if isinstance(reply, Mapping) and "args" not in reply:
        reply = {"args" if key == "arguments" else key: value for key, value in reply.items()}
    return to_plain(reply)
