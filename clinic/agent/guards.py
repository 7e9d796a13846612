"""The guards of a run, and those among them that judge a call before it is made."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum, auto

from clinic.agent.actions import Call
from clinic.agent.redaction import REMOVED
from clinic.agent.registry import ToolRegistry
from clinic.agent.retry import ErrorKind
from clinic.agent.schema import canonical
from clinic.agent.tools import SideEffect, Tool, ToolResult
from clinic.errors import nearest, unknown_name


class Guard(StrEnum):
    """All are always on. Only the evals switch one off, to show that some case needs it."""

    #: An answer holds no figure of the model's own.
    FIGURES = auto()
    #: Nor one spelt in English or Chinese words.
    NUMBER_WORDS = auto()
    #: A fact is not told of another dataset, variable or group than its own.
    ATTRIBUTION = auto()
    #: A verdict is shown even if the model leaves it out.
    ESSENTIALS = auto()
    #: Nor does the model tell of a pass that no check gave.
    VERDICT = auto()
    #: A question about one dataset is not answered from another.
    SWAP = auto()
    REPEAT = auto()
    MALFORMED = auto()
    BUDGET = auto()
    APPROVAL = auto()
    #: A side effect needs a goal that asks for it, so text in the data cannot cause one.
    UNASKED = auto()
    ARGUMENTS = auto()
    REDACTION = auto()
    #: A remote model gets no single records.
    ROW_LEVEL = auto()
    #: Facts do not outlive the data that they came from.
    STALENESS = auto()


def mentions(text: str, values: Iterable[str]) -> list[str]:
    """Those of `values` that a text names, in its order and case-folded."""
    return [found.casefold() for found in re.findall(phrases(values), text)]


def phrases(values: Iterable[str]) -> str:
    """A pattern for any of these as a whole phrase. Codes such as `N` must keep their case."""
    longest = sorted({value for value in values if value.strip()}, key=lambda v: (-len(v), v))
    choices = (re.escape(v) if len(v) < 3 else f"(?i:{re.escape(v)})" for v in longest)
    return rf"(?<![A-Za-z0-9_])(?:{'|'.join(choices) or '(?!)'})(?![A-Za-z0-9_])"


@dataclass(frozen=True)
class Screen:
    """Which calls one goal allows one model."""

    registry: ToolRegistry
    goal: str
    remote: bool
    guards: frozenset[Guard]

    def bars(self, tool: Tool) -> str:
        """Why the tool is neither offered nor run, if it is not."""
        if self.hides(tool.name):
            return f"{tool.name} shows single records, which a remote model may not see."
        unasked = tool.side_effect is not SideEffect.READ and tool.cues and not self.calls_for(tool)
        if Guard.UNASKED in self.guards and unasked:
            return f"{tool.name} has a side effect that the user did not ask for."
        return ""

    def hides(self, name: str) -> bool:
        row_level = name in self.registry and self.registry[name].row_level
        return Guard.ROW_LEVEL in self.guards and self.remote and row_level

    def calls_for(self, tool: Tool) -> bool:
        return any(cue.casefold() in self.goal.casefold() for cue in tool.cues)

    def refusal(self, call: Call) -> ToolResult | None:
        if call.tool in self.registry and (reason := self.bars(self.registry[call.tool])):
            return ToolResult.fail(reason, ErrorKind.PERMISSION, "Do without it.")
        if refusal := self.registry.refusal(call.tool, call.args):
            return refusal
        if REMOVED in canonical(call.args):
            # It would match no row, and zero would pass for the answer.
            return ToolResult.fail(
                "An identifier was removed from the question, so it cannot be searched for.",
                ErrorKind.PERMISSION,
            )
        return self._swap(call) if Guard.SWAP in self.guards else None

    def choices(self, parameter: str) -> list[str]:
        """The values that any tool lists for a parameter."""
        schemas = (tool.parameters.get(parameter) for tool in self.registry)
        listed = (schema.get("enum", ()) for schema in schemas if isinstance(schema, Mapping))
        return list(dict.fromkeys(v for values in listed for v in values if isinstance(v, str)))

    def named(self, parameter: str, text: str, *others: str) -> list[str]:
        """The values of an identifying parameter that a text names, rightly spelt or not."""
        if parameter in self.registry.names:
            return [name.casefold() for name in self.registry.names[parameter](text)]
        known = {choice.casefold() for choice in (*self.choices(parameter), *others)}
        shuffled = [sorted(name) for name in known if len(name) > 3]
        words = re.findall(r"\w+", text.casefold(), re.ASCII)
        return [word for word in words if word in known or sorted(word) in shuffled]

    @property
    def identifying(self) -> list[str]:
        """The parameters that say what a call is about."""
        return list(dict.fromkeys(["dataset", *self.registry.names]))

    def _swap(self, call: Call) -> ToolResult | None:
        for parameter in self.identifying:
            given = call.args.get(parameter)
            if not isinstance(given, str):
                continue
            if (asked := self.named(parameter, self.goal, given)) and given.casefold() not in asked:
                valid = self.choices(parameter) or nearest(asked[0], [given])
                return ToolResult.fail(
                    f"The question is about {', '.join(dict.fromkeys(asked))}, not {given}.",
                    ErrorKind.PERMISSION,
                    f"Use the {parameter} that was asked for. If there is none, say so.",
                    unknown_name(parameter, asked[0], valid).options,
                )
        return None
