"""The tools that may be called, and the one door through which they are called."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from clinic.agent.cache import ReadCache
from clinic.agent.contract import contract_problems
from clinic.agent.retry import ErrorKind, RetryPolicy
from clinic.agent.schema import Schema, canonical, schema_problems
from clinic.agent.tools import SideEffect, Tool, ToolResult
from clinic.errors import ClinicError, unknown_name
from clinic.results import Json, digest_of

F = TypeVar("F", bound=Callable[..., object])

_NO_ARGUMENTS = {"type": "object", "properties": {}, "additionalProperties": False}


class ToolRegistry:
    """Tools by name.

    `version` gives a text that changes whenever the data does. Without it nothing is cached.
    `names` finds, for a parameter such as `dataset`, the values that a text names, in order.
    `context` is handed as it is to a model in this process.
    """

    def __init__(
        self,
        *,
        version: Callable[[], str] | None = None,
        names: Mapping[str, Callable[[str], Iterable[str]]] | None = None,
        context: object = None,
        sleep: Callable[[float], object] = RetryPolicy.sleep,
        rand: Callable[[], float] = RetryPolicy.rand,
    ) -> None:
        self.names = dict(names or {})
        self.context = context
        self.retry = RetryPolicy(sleep=sleep, rand=rand)
        self.cache = ReadCache()
        self._version = version
        self._tools: dict[str, Tool] = {}
        self._checks_arguments = True

    def __iter__(self) -> Iterator[Tool]:
        return iter(self._tools.values())

    def __contains__(self, name: object) -> bool:
        return name in self._tools

    def __getitem__(self, name: str) -> Tool:
        if name not in self._tools:
            raise unknown_name("tool", name[:80], self._tools)
        return self._tools[name]

    def tool(
        self,
        name: str,
        description: str,
        schema: Mapping[str, Any] | None = None,
        *,
        output: Schema | None = None,
        side_effect: str | None = None,
        row_level: bool = False,
        cues: Iterable[str] = (),
        writes: Iterable[str] = (),
        prose: Iterable[str] = (),
    ) -> Callable[[F], F]:
        """Register a function. A schema that cannot be enforced in full is refused."""
        given = _NO_ARGUMENTS if schema is None else schema
        problems = [*schema_problems(given, "schema"), *schema_problems(output or {}, "output")]
        if problems:
            raise ClinicError(f"tool {name}: {' '.join(problems)}")
        declared = side_effect in tuple(SideEffect)
        # A side effect that is misspelt is taken for the worst.
        effect = SideEffect(
            (side_effect or "read") if declared or not side_effect else "irreversible"
        )

        def register(function: F) -> F:
            if name in self._tools:
                raise ClinicError(f"tool {name} is registered twice. Give each its own name.")
            extras = (row_level, _words(cues), _words(writes), _words(prose), declared)
            self._tools[name] = Tool(
                name, description, dict(given), output, effect, function, *extras
            )
            return function

        return register

    def validate(self) -> list[str]:
        """The breaches of the tool contract; empty when it is sound."""
        return contract_problems(list(self))

    def data_version(self) -> str:
        return self._version() if self._version else ""

    def refusal(self, name: str, args: object) -> ToolResult | None:
        """The failure that a call earns before it runs: no such tool, or bad arguments."""
        if not isinstance(name, str) or name not in self:
            error = unknown_name("tool", str(name)[:80], self._tools)
            return ToolResult.fail(str(error), ErrorKind.NOT_FOUND, options=error.options)
        return self[name].refusal(args) if self._checks_arguments else None

    def call(
        self,
        name: str,
        args: Mapping[str, Any] | None = None,
        *,
        approved: bool = False,
        idempotency_key: str | None = None,
        timeout: float | None = None,
    ) -> ToolResult:
        """Check the arguments, run the tool and check its result. Never raises."""
        given = {} if args is None else args
        if refusal := self.refusal(name, given):
            return refusal
        tool = self[name]
        if tool.side_effect is SideEffect.IRREVERSIBLE and not approved:
            return ToolResult.fail(
                f"{name} cannot be undone, so it needs a person's approval.",
                ErrorKind.PERMISSION,
                hint="Let an agent or a plan call it: they wait for the approval.",
            )
        try:
            slot = self.cache_key(tool, dict(given))
        except Exception as error:
            return tool.failure(error)
        if slot and (cached := self.cache.get(slot)):
            return cached
        result = tool.run(dict(given), self.retry, idempotency_key or os.urandom(16).hex(), timeout)
        if slot and result.ok:
            self.cache.put(slot, result)
        return result

    def cache_key(self, tool: Tool, args: Json) -> str | None:
        """Where a call's result is kept, if it may be kept."""
        if tool.side_effect is not SideEffect.READ or self._version is None:
            return None
        return digest_of(self._version(), self.identity(tool.name, args))

    def identity(self, name: str, args: Json) -> str:
        """The same text for calls that differ only in key order or in spelt-out defaults."""
        return canonical([name, self.with_defaults(name, args)])

    def with_defaults(self, name: str, args: Json) -> Json:
        parameters = self[name].parameters if name in self else {}
        defaults = {
            key: schema["default"]
            for key, schema in parameters.items()
            if isinstance(schema, Mapping) and "default" in schema
        }
        return defaults | args


def _words(given: Iterable[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)
