"""Writes what the user reads. Values and their sources come from facts, never from the model."""

import json
from collections.abc import Iterator, Sequence

from clinic.agent.facts import Fact
from clinic.agent.figures import visible
from clinic.agent.review import CITATION, LONE_CITATION, Review
from clinic.agent.state import AgentState, Stop

MAX_LISTED_FACTS = 30
MAX_FACTS_OF_A_STEP = 12

_WHY = {
    Stop.STEPS: "the budget of steps is spent. Resume with a higher max_steps",
    Stop.TOKENS: "the budget of tokens is spent. Resume with a higher max_tokens",
    Stop.SECONDS: "the budget of seconds is spent. Resume with a higher max_seconds",
    Stop.MODEL: "the model did not reply. Resume when it is back",
    Stop.CANCELLED: "the run was cancelled",
    Stop.REPEAT: "the model repeated a call that it had already made",
    Stop.MALFORMED: "the model kept sending replies that could not be read",
    Stop.WITHHELD: "the model's answer was withheld, because the facts do not back what it said",
    Stop.PERSON: "the plan failed again after re-planning, so a person must take over",
}


def filled(
    text: str, state: AgentState, review: Review, essentials: bool
) -> tuple[str, list[Fact]]:
    """A reviewed answer with its values in place, and the facts that it shows."""

    def fill(line: str) -> str:
        if lone := LONE_CITATION.fullmatch(line):
            return lone[1] + _labelled(review.cited(line)[0])
        return CITATION.sub(lambda found: _glossed(review.cited(found[0])[0]), line)

    cited = review.cited(text)
    omitted = [f for f in review.facts.values() if essentials and f.essential and f not in cited]
    lines = [*map(fill, text.split("\n")), *map(_labelled, omitted)]
    return _closed(lines, [*cited, *omitted], state, review)


def without_model(state: AgentState, review: Review) -> tuple[str, list[Fact]]:
    """The answer of a run that stopped or waits: why, what is confirmed and what is left."""
    if state.stopped_by:
        lines = [f"Stopped early: {_WHY[state.stopped_by]}."]
    else:
        tools = ", ".join(dict.fromkeys(intent.tool for intent in state.waiting))
        lines = [f"Waiting for a person to approve {tools}."]
    shown = _foremost(list(review.facts.values()))
    lines.append("Confirmed so far:" if shown else "Nothing is confirmed so far.")
    lines += (f"- {_labelled(fact)}" for fact in shown)
    if len(shown) < len(review.facts):
        lines.append("- and more, among the run's facts.")
    lines += ["Left to do:", *(f"- {item}" for item in dict.fromkeys(_left(state, review)))]
    return _closed(lines, shown, state, review)


def _foremost(facts: Sequence[Fact]) -> list[Fact]:
    """The essential facts, and the first few of every step."""
    ranks: dict[str, int] = {}
    seen: dict[int, int] = {}
    for fact in facts:
        ranks[fact.key] = seen[fact.step] = seen.get(fact.step, 0) + 1
    early = (key for key, rank in ranks.items() if rank <= MAX_FACTS_OF_A_STEP)
    chosen = set(sorted(early, key=ranks.__getitem__)[:MAX_LISTED_FACTS])
    return [fact for fact in facts if fact.essential or fact.key in chosen]


def _left(state: AgentState, review: Review) -> Iterator[str]:
    # A tool's name is shown only if it is real, and its error not at all: both echo the model.
    last = {step.tool: step.result for step in state.steps if review.is_tool(step.tool)}
    for tool, result in last.items():
        if not result.ok:
            options = _line(", ".join(map(str, (result.options or [])[:10])))
            choices = f" Valid choices: {options}." if options else ""
            yield f"{tool} failed ({str(result.kind).replace('_', ' ')}).{choices}"
    for task in state.tasks:
        if not task.status.final and review.is_tool(task.call.tool):
            yield f"{task.call.tool} has not run."
    yield "The question itself has no final answer."


def _closed(
    lines: list[str], facts: list[Fact], state: AgentState, review: Review
) -> tuple[str, list[Fact]]:
    if sources := "; ".join(dict.fromkeys(_sources(facts, state, review))):
        lines.append(f"Sources: {sources}")
    return "\n".join([*lines, *(f"Note: {notice}" for notice in state.notices)]), facts


def _sources(facts: Sequence[Fact], state: AgentState, review: Review) -> Iterator[str]:
    meant = {value for fact in facts for value in fact.about.values()}

    def shown(value: object) -> str:
        text = _line(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
        # The model could pass a figure off in an argument that has no bearing on the facts.
        bears = isinstance(value, int | float) or (isinstance(value, str) and value in meant)
        return text if bears or (len(text) <= 100 and not review.figures(text)) else "..."

    cited = {fact.step for fact in facts}
    for step in state.steps:
        if step.index in cited:
            args = ", ".join(f"{shown(name)}={shown(value)}" for name, value in step.args.items())
            yield f"{step.tool}({args})"


def _sourced(fact: Fact) -> str:
    return f"{_line(fact.shown)} [{fact.key}]"


def _glossed(fact: Fact) -> str:
    """However the model's sentence paraphrases a value, its true meaning stands next to it."""
    return f"{_sourced(fact)} ({_line(fact.label)})" if fact.label else _sourced(fact)


def _labelled(fact: Fact) -> str:
    if fact.label:
        return f"{_line(fact.label)}: {_sourced(fact)}"
    return f"{fact.key}: {_line(fact.shown)}"


def _line(text: str) -> str:
    """Text from the data cannot start a line of its own."""
    return visible(text).replace("\n", " ")
