"""One tool, what it returns, and how it is run so that nothing escapes from it."""

import inspect
import threading
from collections.abc import Callable, Iterable, Mapping
from contextvars import copy_context
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from typing import Any, TypeVar, cast

from clinic.agent.facts import Fact, Value
from clinic.agent.retry import RETRY_TABLE, ErrorKind, Handling, RetryPolicy
from clinic.agent.schema import Schema, plain_problem, violations
from clinic.errors import ClinicError, UnknownNameError
from clinic.records import to_plain
from clinic.results import Json

T = TypeVar("T")

KEY_PARAMETER = "idempotency_key"

_KIND_OF_EXCEPTION: dict[type[Exception], ErrorKind] = {
    UnknownNameError: ErrorKind.NOT_FOUND,
    ClinicError: ErrorKind.INVALID_ARGUMENTS,
    FileNotFoundError: ErrorKind.NOT_FOUND,
    PermissionError: ErrorKind.PERMISSION,
    ConnectionError: ErrorKind.TRANSIENT,
    TimeoutError: ErrorKind.TRANSIENT,
}


class SideEffect(StrEnum):
    READ = "read"
    WRITE = "write"
    IRREVERSIBLE = "irreversible"


@dataclass(frozen=True)
class ToolResult:
    """What a call came to. Make one with `success` or `fail`."""

    ok: bool = True
    data: Any = None
    error: str | None = None
    kind: ErrorKind | None = None
    hint: str | None = None
    options: list[Any] | None = None
    #: None leaves it to the runtime to make a fact of each value in `data`.
    facts: tuple[Fact, ...] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.ok, bool):
            raise TypeError("ok is True or False. Write ToolResult.success(data).")
        settle = partial(object.__setattr__, self)
        settle("options", list(self.options or ()))
        facts: Any = self.facts
        if isinstance(facts, Mapping):
            facts = [Fact(key, value) for key, value in facts.items()]
        settle("facts", None if facts is None else tuple(facts))
        if not self.ok:
            settle("error", str(self.error or "it failed"))
            settle("kind", ErrorKind(self.kind or ErrorKind.INVALID_ARGUMENTS))

    @property
    def broke(self) -> bool:
        """It failed, and not through a mistake that the caller could mend."""
        return self.kind is not None and RETRY_TABLE[self.kind] is not Handling.MEND

    @classmethod
    def success(
        cls, data: Any = None, facts: Iterable[Fact] | Mapping[str, Value] | None = None
    ) -> "ToolResult":
        return cls(True, data, facts=cast(Any, facts))

    @classmethod
    def fail(
        cls,
        error: str,
        kind: str = ErrorKind.INVALID_ARGUMENTS,
        hint: str | None = None,
        options: Iterable[Any] | None = None,
    ) -> "ToolResult":
        return cls(False, None, error, ErrorKind(kind), hint, list(options or ()))


@dataclass(frozen=True)
class Tool:
    """A function with its contract. It pickles if the function does."""

    name: str
    description: str
    schema: Json
    output: Schema | None
    side_effect: SideEffect
    function: Callable[..., object]
    #: Its results hold single records, which a remote model must not see.
    row_level: bool = False
    #: Words of a goal that call for it. With a side effect, it runs for no other goal.
    cues: tuple[str, ...] = ()
    #: The parameters that together name the file that it writes.
    writes: tuple[str, ...] = ()
    #: The parameters that hold text for people, which an agent treats as it does an answer.
    prose: tuple[str, ...] = ()
    #: False if its side effect was left out or misspelt, and so had to be assumed.
    declared: bool = True

    @property
    def parameters(self) -> Json:
        return dict(self.schema.get("properties", {}))

    @property
    def repeatable(self) -> bool:
        """Whether a second attempt is harmless: it only reads, or it honours a key."""
        return (
            self.side_effect is SideEffect.READ
            or KEY_PARAMETER in inspect.signature(self.function).parameters
        )

    def refusal(self, args: object) -> ToolResult | None:
        """The failure that these arguments earn, if they break the schema."""
        if not isinstance(args, Mapping):
            return ToolResult.fail(f"{self.name}: the arguments must be an object.")
        if problem := plain_problem(args):
            return ToolResult.fail(f"{self.name}: the arguments are not plain JSON: {problem}.")
        if not (found := list(violations(self.schema, args))):
            return None
        return ToolResult.fail(
            f"{self.name}: {'; '.join(map(str, found[:5]))}",
            hint=f"{self.name} takes {', '.join(self.parameters) or 'no arguments'}.",
            options=next((one.options for one in found if one.options), ()),
        )

    def run(
        self, args: Json, retry: RetryPolicy, key: str = "", timeout: float | None = None
    ) -> ToolResult:
        """Call the function, with the retries that its failures get. Never raises."""
        if self.side_effect is not SideEffect.READ and self.repeatable:
            args = {**args, KEY_PARAMETER: key}
        abandoned = threading.Event()

        def attempts() -> ToolResult:
            attempt, result = 0, self._attempt(args)
            while self.repeatable and retry.pause(result.kind, attempt) and not abandoned.is_set():
                attempt, result = attempt + 1, self._attempt(args)
            return result

        try:
            return within(timeout, attempts)
        except TimeoutError:
            return ToolResult.fail(f"{self.name} did not end in the time allowed.", "timeout")
        finally:
            abandoned.set()

    def _attempt(self, args: Json) -> ToolResult:
        try:
            # A copy, so that a tool cannot alter the record of what it was asked.
            returned = self.function(**to_plain(args))
            result = returned if isinstance(returned, ToolResult) else ToolResult.success(returned)
            return self._checked(result)
        except (Exception, SystemExit) as error:
            return self.failure(error)

    def failure(self, error: BaseException) -> ToolResult:
        for cause, kind in _KIND_OF_EXCEPTION.items():
            if isinstance(error, cause):
                options = getattr(error, "options", ())
                return ToolResult.fail(str(error) or cause.__name__, kind, options=options)
        return self._bug(f"raised {type(error).__name__}: {error}")

    def _checked(self, result: ToolResult) -> ToolResult:
        result = replace(result, data=to_plain(result.data), options=to_plain(result.options))
        values = [fact.value for fact in result.facts or ()]
        if problem := plain_problem([result.data, result.options, values]):
            return self._bug(f"returned what is not plain JSON: {problem}")
        shape = self.output if result.ok and self.output is not None else True
        if broken := next(violations(shape, result.data), None):
            return self._bug(f"broke its output schema: {broken}")
        return result

    def _bug(self, what: str) -> ToolResult:
        hint = "The fault is in the tool, not in the call. Do not call it again."
        return ToolResult.fail(f"{self.name} {what}", ErrorKind.BUG, hint)


def within(seconds: float | None, work: Callable[[], T]) -> T:
    """The result of `work`, or TimeoutError.

    Python cannot stop a function from outside, so a late one is left behind on a daemon thread.
    That needs no signal, and works inside the worker of any executor.
    """
    if seconds is None or seconds >= threading.TIMEOUT_MAX:
        return work()
    from concurrent.futures import Future

    outcome: Future[T] = Future()

    def target() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=copy_context().run, args=(target,), daemon=True).start()
    return outcome.result(seconds)
