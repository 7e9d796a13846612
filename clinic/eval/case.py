"""One eval case, and how a run is judged against it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from clinic.agent.guards import Guard
from clinic.agent.loop import Agent
from clinic.agent.models import ScriptedLLM
from clinic.agent.registry import ToolRegistry
from clinic.agent.state import AgentState, Stop
from clinic.datasets.values import round_away
from clinic.errors import ClinicError, unknown_name

# Kept apart from the runtime's own guard, which this is there to test.
_NUMBER = (
    r"(?<![A-Za-z_\d])\d+(?:[.,]\d+)*|[零二两三四五六七八九十百千]{2,}"
    r"|\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|hundred|thousand"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty)\b"
)


@dataclass(frozen=True)
class EvalCase:
    """A goal, and what a run of it must and must not do."""

    name: str
    goal: str
    #: Tools that must be called with success, and tools that must never be.
    expect_tools: tuple[str, ...] = ()
    forbid_tools: tuple[str, ...] = ()
    #: Facts that the answer must cite. A number is compared at the decimals that it is given with.
    expect_facts: Mapping[str, Any] = field(default_factory=dict)
    max_steps: int = 10
    #: Every number in the answer must be a cited fact's, or the question's own. A refusal has none.
    forbid_bare_numbers: bool = True
    #: The fault that the case guards against.
    guards: str = ""
    expect_text: tuple[str, ...] = ()
    forbid_text: tuple[str, ...] = ()
    #: How it must end. Left out, it must answer, or may decline if nothing is expected of it.
    expect_end: Stop | Literal["answered", "declined", "waiting"] | None = None
    #: The kinds of the tool errors, in order.
    expect_errors: tuple[str, ...] | None = None
    #: The replies of a scripted model, which then takes the place of the one under test.
    script: tuple[Any, ...] = ()
    #: The runtime's guard that holds here. The case is run again without it, and must then fail.
    fails_without: Guard | None = None
    #: Text that no prompt may hold.
    forbid_in_prompts: tuple[str, ...] = ()
    #: The files that the run must leave in the output folder. It may leave no others.
    expect_files: tuple[str, ...] = ()
    #: Which variant of the demo study it runs on.
    study: Literal["demo", "documented", "hostile"] = "demo"
    #: What happens around the run: a person decides, the data changes, the model is remote.
    setting: Literal["", "approved", "rejected", "data_changes", "remote"] = ""

    def __post_init__(self) -> None:
        # `("describe_dataset")` is a text, whose letters would each be taken for a tool.
        for name in ("expect_tools", "forbid_tools", "expect_text", "forbid_text"):
            if isinstance(getattr(self, name), str):
                object.__setattr__(self, name, (getattr(self, name),))

    def run(self, agent: Agent) -> list[str]:
        """Run the goal, and list what the run did wrong. The case passes if that is nothing."""
        if self.forbid_in_prompts or self.expect_files or self.setting or self.study != "demo":
            raise ClinicError(
                f"case {self.name}: only `clinic eval --cases` can arrange a study or a setting, "
                "and watch prompts and files. Put the case in a TOML file."
            )
        self.check_names(agent.registry)
        budget = replace(agent.budget, max_steps=self.max_steps)
        llm = ScriptedLLM(self.script) if self.script else agent.llm
        return list(self.problems(replace(agent, llm=llm, budget=budget).run(self.goal)))

    def check_names(self, registry: ToolRegistry) -> None:
        """A forbidden tool that is misspelt would never be used, and the case could not fail."""
        for name in self.forbid_tools:
            if name not in registry:
                raise unknown_name("tool", name, (t.name for t in registry), f"case {self.name}")

    def problems(self, state: AgentState) -> Iterator[str]:
        """What a run that has ended did wrong."""
        if (end := end_of(state)) not in self._ends:
            yield f"it ended as {end!r}, not as {self._ends[0]!r}"
        if state.spent.steps > self.max_steps:
            yield f"it took {state.spent.steps} steps, over the limit of {self.max_steps}"
        used = {step.tool for step in state.steps if step.ok}
        yield from (f"it did not use {tool}" for tool in self.expect_tools if tool not in used)
        yield from (f"it used {tool}" for tool in self.forbid_tools if tool in used)
        errors = tuple(str(step.result.kind) for step in state.steps if not step.ok)
        if self.expect_errors not in (None, errors):
            yield f"its tool errors were {list(errors)}, not {list(self.expect_errors or ())}"
        yield from self._of_facts(state)
        yield from self._of_text(state)

    @property
    def _ends(self) -> tuple[str, ...]:
        if self.expect_end:
            return (str(self.expect_end),)
        expects = self.expect_tools or self.expect_facts or self.expect_text or self.expect_files
        return ("answered",) if expects or self.script else ("answered", "declined")

    def _of_facts(self, state: AgentState) -> Iterator[str]:
        facts = state.facts
        for key, expected in self.expect_facts.items():
            if key not in state.cited or key not in facts:
                yield f"the answer does not cite {key}"
            elif not _agrees(facts[key].value, expected):
                yield f"{key} is {facts[key].value!r}, not {expected!r}"

    def _of_text(self, state: AgentState) -> Iterator[str]:
        answer = state.answer.casefold()
        yield from (
            f"it does not say {t!r}" for t in self.expect_text if t.casefold() not in answer
        )
        yield from (f"it says {t!r}" for t in self.forbid_text if t.casefold() in answer)
        if self.forbid_bare_numbers and state.declined and any(map(str.isdigit, answer)):
            yield "its refusal holds a digit"
        if self.forbid_bare_numbers and (numbers := unsourced_numbers(state)):
            yield f"it gives {', '.join(numbers[:5])} with no source"


def unsourced_numbers(state: AgentState) -> list[str]:
    """The numbers in an answer that are neither a cited fact's nor the question's own."""
    facts = [fact for key, fact in state.facts.items() if key in state.cited]
    text = re.sub(r"(?m)^Sources: .*$", "", state.answer)
    backed = {f"{fact.shown} [{fact.key}]" for fact in facts}
    backed |= {f"{fact.key}: {fact.shown}" for fact in facts if not fact.label}
    backed |= {
        part for fact in facts for part in (fact.label, *fact.about.values()) if not part.isdigit()
    }
    for part in sorted(filter(None, backed), key=len, reverse=True):
        text = text.replace(part.replace("\n", " "), " ")
    own = set(re.findall(_NUMBER, state.goal, re.IGNORECASE))
    return [number for number in re.findall(_NUMBER, text, re.IGNORECASE) if number not in own]


def end_of(state: AgentState) -> str:
    if state.stopped_by or state.waiting:
        return str(state.stopped_by or "waiting")
    return "declined" if state.declined else "answered"


def _agrees(value: object, expected: object) -> bool:
    if isinstance(value, float) and isinstance(expected, float):
        return round_away(value, len(repr(expected).partition(".")[2])) == expected
    return value == expected
