"""One call in a plan, and its references to the results of others."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any

from clinic.agent.actions import Call
from clinic.agent.tools import ToolResult
from clinic.records import to_plain
from clinic.results import Json

_REFERENCE = re.compile(r"\$([^\s.$]+)((?:\.[^\s.]+)*)")


class TaskStatus(StrEnum):
    DONE = auto()
    FAILED = auto()
    SKIPPED = auto()
    #: For a person. It is not final.
    WAITING = auto()
    RUNNING = auto()
    PENDING = auto()

    @property
    def final(self) -> bool:
        return self in (TaskStatus.DONE, TaskStatus.FAILED, TaskStatus.SKIPPED)


@dataclass
class Task:
    id: str
    tool: str
    #: A value `$task.field` stands for that part of an earlier result; `$$` for a leading `$`.
    args: Json = field(default_factory=dict)
    #: Tasks that must end first, besides those that `args` refer to.
    depends_on: tuple[str, ...] = ()
    #: If it fails, what depends on it still runs, unless it needs the result.
    optional: bool = False
    #: Seconds, from when a worker begins it.
    timeout: float | None = None
    #: Made if the call fails, once its retries are spent.
    fallback: Call | None = None

    status: TaskStatus = TaskStatus.PENDING
    #: For a skipped task, the failure names the task that blocked it.
    result: ToolResult | None = None
    fell_back: bool = False
    seconds: float = 0.0

    def __post_init__(self) -> None:
        names: Any = self.depends_on
        self.depends_on = (names,) if isinstance(names, str) else tuple(names)
        self.args, self.status = to_plain(self.args), TaskStatus(self.status)

    @property
    def calls(self) -> tuple[Call, ...]:
        return (Call(self.tool, self.args), *([self.fallback] if self.fallback else []))

    @property
    def call(self) -> Call:
        """The call that is being made, or was made last."""
        return self.calls[-1 if self.fell_back else 0]

    @property
    def needs(self) -> tuple[str, ...]:
        """Every task that must end first."""
        used = (reference.task for call in self.calls for reference in references(call.args))
        return tuple(dict.fromkeys([*self.depends_on, *used]))

    def reset(self) -> None:
        self.status, self.result, self.fell_back = TaskStatus.PENDING, None, False


@dataclass(frozen=True)
class Reference:
    task: str
    fields: tuple[str, ...]

    def __str__(self) -> str:
        return "$" + ".".join((self.task, *self.fields))

    def pick(self, data: Any) -> Any:
        """This part of the task's data, or LookupError."""
        for name in self.fields:
            if isinstance(data, list) and name in map(str, range(len(data))):
                data = data[int(name)]
            elif isinstance(data, Mapping) and name in data:
                data = data[name]
            else:
                raise LookupError(f"{self}: the result of {self.task} has no {name!r}.")
        return data


def as_reference(value: object) -> Reference | None:
    found = _REFERENCE.fullmatch(value) if isinstance(value, str) else None
    return Reference(found[1], tuple(found[2].split(".")[1:])) if found else None


def references(value: object) -> Iterator[Reference]:
    if isinstance(value, Mapping | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from references(item)
    elif reference := as_reference(value):
        yield reference


def resolved(args: Any, look_up: Callable[[Reference], object]) -> Any:
    """Arguments with their references filled in."""

    def fill(text: str) -> object:
        if reference := as_reference(text):
            return look_up(reference)
        return text[1:] if text.startswith("$$") else text

    return _with_texts(args, fill)


def literal(args: Any) -> Any:
    """Arguments in which nothing will be taken for a reference."""
    return _with_texts(args, lambda text: f"${text}" if text.startswith("$") else text)


def _with_texts(value: object, change: Callable[[str], object]) -> object:
    if isinstance(value, Mapping):
        return {key: _with_texts(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
