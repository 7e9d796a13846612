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


def filled(text: str, state: AgentState, review: Review) -> str:
    """Reviewed text with its values in place, and their sources below."""

    def fill(line: str) -> str:
        if lone := LONE_CITATION.fullmatch(line):
            return lone[1] + _labelled(review.cited(line)[0])
        return CITATION.sub(lambda found: _glossed(review.cited(found[0])[0]), line)

    return _with_sources([*map(fill, text.split("\n"))], review.cited(text), state, review)


def with_essentials(text: str, review: Review) -> str:
    cited = {fact.key for fact in review.cited(text)}
    omitted = (key for key, fact in review.facts.items() if fact.essential and key not in cited)
    return "\n".join([text, *(f"{{{key}}}" for key in omitted)])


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
    return _with_sources(lines, shown, state, review), shown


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


def _with_sources(lines: list[str], facts: list[Fact], state: AgentState, review: Review) -> str:
    sources = "; ".join(dict.fromkeys(_sources(facts, state, review)))
    return "\n".join([*lines, f"Sources: {sources}"] if sources else lines)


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
