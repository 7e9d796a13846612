"""Takes a tool's result into a run: identifiers out, and each fact given its key and source."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count

from clinic.agent.actions import Call
from clinic.agent.facts import Fact, derive_facts
from clinic.agent.figures import visible
from clinic.agent.models import Step
from clinic.agent.redaction import REMOVED, Redactor
from clinic.agent.state import AgentState
from clinic.agent.tools import ToolResult

_BRACES = str.maketrans("{}\n", "() ")


def step_of(
    state: AgentState,
    index: int,
    call: Call,
    result: ToolResult,
    identifying: Iterable[str],
    redactor: Redactor | None,
) -> Step:
    """The run's next step, for a call that has ended."""
    args = call.args
    if redactor:
        args, result = redactor.value(args), _redacted(result, redactor)
    facts = derive_facts(call.tool, args, result.data) if result.facts is None else result.facts
    subject = {name: args[name] for name in identifying if isinstance(args.get(name), str)}
    sourced = (
        replace(
            fact,
            about=subject | dict(fact.about),
            tool=call.tool,
            step=index,
            data_version=state.data_version,
        )
        for fact in (facts if result.ok else ())
    )
    kept = tuple(_under_free_keys(sourced, state.facts))
    return Step(index, call.tool, args, replace(result, facts=kept))


def _under_free_keys(facts: Iterable[Fact], taken: dict[str, Fact]) -> Iterator[Fact]:
    """A key never changes its meaning: another value under it gets `#2`, `#3`, ..."""
    for fact in facts:
        stem = visible(fact.key).translate(_BRACES).strip() or fact.tool
        keys = (stem if n == 1 else f"{stem}#{n}" for n in count(1))
        key = next(key for key in keys if key not in taken or _agree(taken[key], fact))
        yield (named := replace(fact, key=key))
        taken.setdefault(key, named)


def _agree(one: Fact, other: Fact) -> bool:
    return (one.value, one.essential) == (other.value, other.essential) and all(
        other.about.get(aspect, value).casefold() == value.casefold()
        for aspect, value in one.about.items()
    )


def _redacted(result: ToolResult, redactor: Redactor) -> ToolResult:
    return replace(
        result,
        data=redactor.value(result.data),
        error=redactor.value(result.error),
        hint=redactor.value(result.hint),
        options=redactor.value(result.options),
        facts=result.facts and tuple(_redacted_fact(fact, redactor) for fact in result.facts),
    )


def _redacted_fact(fact: Fact, redactor: Redactor) -> Fact:
    about = redactor.value(fact.about)
    hidden = [value for aspect, value in fact.about.items() if value and about.get(aspect) != value]

    def clean(text: str) -> str:
        for value in hidden:
            text = text.replace(value, REMOVED).replace(value.lower(), REMOVED)
        return redactor.text(text)

    # A key ends in the name of the column where its value is a cell.
    column = fact.key.rpartition(".")[2]
    if isinstance(fact.value, str) and redactor.value({column: fact.value}) == {column: REMOVED}:
        fact = replace(fact, value=REMOVED, text="")
    value = clean(fact.value) if isinstance(fact.value, str) else fact.value
    key, label, text = map(clean, (fact.key, fact.label, fact.text))
    return replace(fact, key=key, value=value, label=label, text=text, about=about)
