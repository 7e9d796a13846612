"""What the runtime asks of a model, and a model that replays a script."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from clinic.agent.actions import Action, Call, parse_action
from clinic.agent.facts import Fact
from clinic.agent.tools import Tool, ToolResult
from clinic.errors import ClinicError
from clinic.results import Json


@dataclass(frozen=True)
class Step:
    """One turn of a run: a call with its result, or a reply that was sent back (no `tool`)."""

    index: int
    tool: str
    args: Json
    result: ToolResult
    #: The task that made the call, if a plan did.
    task: str = ""
    #: The data has changed since, so the result no longer counts.
    stale: bool = False

    @property
    def ok(self) -> bool:
        return self.result.ok


@dataclass(frozen=True)
class Request:
    """All that a model may see, with direct identifiers removed."""

    goal: str
    #: The tools that are relevant to the goal.
    tools: tuple[Tool, ...] = ()
    #: Oldest first. `result.facts` holds each step's facts under their final keys.
    steps: tuple[Step, ...] = ()
    facts: Mapping[str, Fact] = field(default_factory=dict)
    #: The same as a chat (`role`, `content`), compacted and cut to fit a language model.
    messages: tuple[Mapping[str, str], ...] = ()
    #: What is left of the budget for the reply.
    max_tokens: int = 1000
    timeout: float = 60.0
    #: The registry's own object, for a model in this process. It is never sent anywhere.
    context: object = None


@dataclass(frozen=True)
class Reply:
    action: Action
    #: Prompt and reply together, as the server counted them. Zero has them estimated.
    tokens: int = 0


class ModelError(ClinicError):
    """The model cannot be reached, or refuses to reply."""


class Model(Protocol):
    """Anything with `complete`. These attributes are read if it has them:

    `name` (for notices and the audit log), `remote` (True withholds row-level tools),
    `context_tokens` (the room for a prompt) and `max_tools` (how many to offer; None for all).
    """

    def complete(self, request: Request) -> Reply: ...


class ScriptedLLM:
    """Replays given replies, in order, and keeps the `requests` that it got.

    A reply is `{"tool": name, "args": {...}}`, `{"answer": text}` or `{"plan": [task, ...]}`;
    raw text, read as a model's JSON would be; an exception to raise; or a function from the
    request to one of these.
    """

    name = "scripted"

    def __init__(self, replies: Iterable[object], *, tokens: int = 0) -> None:
        self.requests: list[Request] = []
        self._replies = iter(replies)
        self._tokens = tokens

    def complete(self, request: Request) -> Reply:
        # A whole script that joins a resumed run passes over the calls already made.
        made = [] if self.requests else [Call(s.tool, s.args) for s in request.steps if s.tool]
        self.requests.append(request)
        for scripted in self._replies:
            reply = scripted(request) if callable(scripted) else scripted
            if isinstance(reply, BaseException):
                raise reply
            action = parse_action(reply)
            if not made or action != made.pop(0):
                return Reply(action, self._tokens)
        raise ModelError("the script has no more replies")
