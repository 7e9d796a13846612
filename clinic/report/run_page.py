"""An agent's run as one HTML file, in which each number links to the step that gave it."""

import json
import re
from collections.abc import Iterator

import clinic
from clinic.agent.facts import Fact
from clinic.agent.models import Step
from clinic.agent.state import AgentState
from clinic.report.html import Content, badge, banner, page, section, some, table, tag
from clinic.results import Verdict


def run_page(state: AgentState) -> str:
    return page("Agent run", lambda limit: _body(state, limit))


def _body(state: AgentState, limit: int) -> Iterator[Content]:
    word = "ANSWERED" if state.verdict is Verdict.PASS else "INCOMPLETE"
    facts: dict[str, Content] = {
        "Run": tag("code", state.rid),
        "Data version": tag("code", state.data_version[:16]) if state.data_version else None,
        "Steps": state.spent.steps,
        "Tokens": state.spent.tokens,
        "Stopped by": state.stopped_by,
    }
    lines, more = some(state.answer.split("\n"), limit, "lines")
    cited = [state.facts[key] for key in state.cited if key in state.facts]
    steps, more_steps = some(state.history, limit, "steps")
    yield banner("Agent run", state.verdict, word, state.goal, facts)
    yield tag(
        "main",
        section(
            "answer",
            "Answer",
            tag("div.answer", (tag("p", _linked(x, cited)) for x in lines)),
            more,
        ),
        section("steps", "Steps", (_step(step, cited, limit // 5) for step in steps), more_steps),
    )
    yield tag(
        "footer",
        f"Made by clinic {clinic.__version__}. A tool gave every number, and the model only chose "
        "the tools and the words. An answer is not a verdict on the data.",
    )


def _linked(line: str, cited: list[Fact]) -> Iterator[Content]:
    """An answer shows a fact as `value [key]` or, where it has no label, as `key: value`."""
    forms: dict[str, tuple[str, int]] = {}
    for number, fact in enumerate(cited):
        if fact.key in line:
            forms[f"{fact.shown} [{fact.key}]"] = "", number
            forms[f"{fact.key}: {fact.shown}"] = f"{fact.key}: ", number
    pattern = "|".join(map(re.escape, sorted(forms, key=len, reverse=True)))
    for part in re.split(f"({pattern})", line) if forms else [line]:
        if part in forms:
            before, number = forms[part]
            fact = cited[number]
            yield before, tag("a", fact.shown, href=f"#fact-{number}", title=fact.key)
            yield tag("span.quiet", f" (step {fact.step})")
        else:
            yield part


def _step(step: Step, cited: list[Fact], limit: int) -> Content:
    anchors = {f.key: f"fact-{n}" for n, f in enumerate(cited) if f.step == step.index}
    facts = sorted(step.result.facts or (), key=lambda fact: fact.key not in anchors)
    shown, more = some(facts, max(limit, len(anchors)), "facts")
    rows = (
        [tag("code", fact.key, id=anchors.get(fact.key)), fact.label, tag("b", fact.shown)]
        for fact in shown
    )
    outcome = "stale" if step.stale else "done" if step.ok else str(step.result.kind)
    verdict = Verdict.INCOMPLETE if step.stale else Verdict.PASS if step.ok else Verdict.FAIL
    return tag(
        "details",
        tag(
            "summary",
            tag("b", f"Step {step.index}: {step.tool or 'a reply was sent back'} "),
            tag("code", json.dumps(step.args, ensure_ascii=False)) if step.args else None,
            " ",
            badge(verdict, outcome.replace("_", " ")),
        ),
        tag("p.note", step.result.error, " ", step.result.hint) if not step.ok else None,
        table(["Fact", "What it is", "Value"], rows) if shown else None,
        more,
        id=f"step-{step.index}",
        open="" if anchors or not step.ok else None,
    )
