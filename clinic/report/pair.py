"""A pair of programs, and their independence, as JSON and as text."""

from typing import TYPE_CHECKING

from clinic.qc.independence.result import Action, Event, Independence, Role, side_name
from clinic.records import to_plain
from clinic.report import compare
from clinic.report.text import grid, visible
from clinic.results import Json, Verdict, counted

if TYPE_CHECKING:
    from clinic.qc.independence.pair import PairResult

#: From here on, two programs are alike enough for a person to look at them.
ALIKE = 0.8

_MAX_SHOWN = 20
_VERBS = {
    Action.READ: "read",
    Action.WRITE: "wrote",
    Action.CHANGE: "added to",
    Action.MOVE: "moved",
    Action.LINK: "linked",
}
_REMARKS = {Role.COMPARISON: "to compare, its own output being final", Role.OTHER: ""}


def as_json(result: "PairResult") -> Json:
    return {
        "verdict": result.verdict.value,
        "independence": independence_json(result.independence),
        "compare": result.compare and compare.as_json(result.compare),
        "problems": list(result.problems),
        "evidence": result.evidence,
    }


def as_text(result: "PairResult") -> str:
    parts = ["\n".join([_verdict_line(result), *map(visible, result.problems)])]
    parts.append("\n".join(independence_lines(result.independence)))
    if result.compare:
        # Only the pair has a verdict: a copy would pass the compare.
        parts.append(f"Compare: {compare.as_text(result.compare).partition(': ')[2]}")
    if result.evidence:
        parts.append(f"Evidence saved in {visible(result.evidence)}.")
    return "\n\n".join(parts)


def independence_json(found: Independence) -> Json:
    return dict(to_plain(found))


def independence_lines(found: Independence) -> list[str]:
    means = ", ".join(f"{side_name(side)}: {by}" for side, by in found.observed_by.items())
    observed = f"{int(found.coverage * 100)}% of the declared files observed"
    lines = [f"Independence: {found.status.value}. {observed}{f' ({means})' if means else ''}."]
    lines += [f"  Violation: {visible(violation.message)}" for violation in found.violations]
    lines += [f"  Gap: {visible(gap)}" for gap in found.gaps]
    if found.similarity is not None:
        advice = " Check that neither was made from the other." if found.similarity >= ALIKE else ""
        lines.append(f"  The programs are {found.similarity:.0%} alike.{advice}")
    events = found.events
    if len(events) > _MAX_SHOWN:
        events = tuple(event for event in events if event.role is not Role.OTHER)[-_MAX_SHOWN:]
    if events:
        rest = found.n_events - len(events)
        lines.append(f"  In order, less {counted(rest, 'other event')}:" if rest else "  In order:")
        lines += grid(map(_event_row, events), indent=4)
    return lines


def _event_row(event: Event) -> tuple[str, ...]:
    path = f"{event.source} to {event.path}" if event.source else event.path
    line = f"line {event.line}" if event.line else ""
    remark = " ".join(filter(None, (line, _REMARKS.get(event.role, event.role.value))))
    return side_name(event.side), _VERBS[event.action], path, remark


def _verdict_line(result: "PairResult") -> str:
    outputs = "the outputs were not compared"
    if result.compare:
        outputs = {
            Verdict.PASS: "the outputs agree",
            Verdict.FAIL: "the outputs differ",
            Verdict.INCOMPLETE: "the outputs were not fully compared",
        }[result.compare.verdict]
    sides = {
        Verdict.PASS: "the sides were independent",
        Verdict.FAIL: "independence was violated",
        Verdict.INCOMPLETE: "independence is unverified",
    }[result.independence.verdict]
    alike = result.independence.similarity or 0
    if result.independence.verdict is Verdict.PASS and alike >= ALIKE:
        sides += f" as they ran, but their programs are {alike:.0%} alike"
    failed = "a program failed; " if result.problems and result.compare else ""
    return f"{result.verdict.upper()}: {failed}{outputs}; {sides}."
