"""An agent's run: its answer, and what it is waiting for."""

import json
from collections.abc import Iterator
from itertools import groupby

from clinic.agent.facts import Fact
from clinic.agent.state import AgentState
from clinic.report.text import grid, visible
from clinic.results import Json

#: Stands in a fact's label between what holds for every group, and the group.
FOR_GROUP = ", for "

_MAX_ALIGNED = 70


def as_json(state: AgentState) -> Json:
    return {
        "rid": state.rid,
        "status": state.status.value,
        "stopped_by": state.stopped_by and state.stopped_by.value,
        "declined": state.declined,
        "answer": state.answer,
        "facts": [_fact_json(fact) for fact in state.facts.values()],
        "steps": [{"tool": step.tool, "args": step.args, "ok": step.ok} for step in state.steps],
        "waiting": waiting_json(state),
    }


def _fact_json(fact: Fact) -> Json:
    source = {"tool": fact.tool, "step": fact.step, "data_version": fact.data_version}
    return {"key": fact.key, "value": fact.value, "label": fact.label, **source}


def as_text(state: AgentState) -> str:
    """The answer, with the lines that differ only in their group set as a table."""
    facts = {f"{fact.label}: {fact.shown} [{fact.key}]": fact for fact in state.facts.values()}

    def heading(line: str) -> str:
        return facts[line].label.rpartition(FOR_GROUP)[0] if line in facts else ""

    lines = []
    for title, run in groupby(state.answer.split("\n"), heading):
        same = list(run)
        if title and len(same) > 1:
            lines += [f"{title}:", *_table([facts[line] for line in same])]
        else:
            lines += same
    return "\n".join(lines)


def _table(facts: list[Fact]) -> list[str]:
    rows = [(f.label.rpartition(FOR_GROUP)[2], f.shown, f"[{f.key}]") for f in facts]
    if max(len(row[1]) for row in rows) > _MAX_ALIGNED:
        return grid([(group, f"{shown} {key}") for group, shown, key in rows], indent=2)
    return grid(rows, indent=2)


def waiting_json(state: AgentState) -> list[Json]:
    return [{"tool": i.tool, "args": i.args, "digest": i.digest} for i in state.waiting]


def arguments_text(args: Json) -> str:
    return ", ".join(f"{name}={_plain(value)}" for name, value in args.items())


def waiting_text(state: AgentState) -> Iterator[str]:
    """Each action that awaits a person, in full: an approval binds to just this."""
    for intent in state.waiting:
        yield f"{intent.tool}, digest {intent.digest[:12]}, data version {intent.data_version[:12]}"
        yield from grid(
            [(f"{name}:", _plain(value)) for name, value in intent.args.items()], indent=2
        )


def _plain(value: object) -> str:
    return visible(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
