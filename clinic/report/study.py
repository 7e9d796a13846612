"""A whole study's QC as text and JSON."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator

from clinic.qc.compare.result import CompareResult
from clinic.qc.overview import (
    LEVELS,
    WHOLE_STUDY,
    Acceptance,
    Issue,
    Item,
    ItemKind,
    Overview,
    StudyResult,
)
from clinic.qc.rules.result import CheckResult, Reason, merge
from clinic.records import to_plain
from clinic.report import check, compare
from clinic.report.text import grid, visible
from clinic.results import Json, Severity, Verdict, counted

MAX_ISSUES_OF_AN_ITEM = 12
WIDTH = 100

_LACKING = (Reason.SKIPPED, Reason.NO_SDTM, Reason.NO_SPEC, Reason.NO_ADSL, Reason.NO_ATTRIBUTES)

GRID_COLUMNS = {
    ItemKind.CHECK: "Rules and spec",
    ItemKind.COMPARE: "Against QC",
    ItemKind.INDEPENDENCE: "Independence",
}


def standing(overview: Overview, item: Item) -> str:
    """A few words on how an item stands: `2 errors, 1 accepted`."""
    if item.kind is ItemKind.INDEPENDENCE:
        return overview.independence(item)
    if item.error:
        return "could not be done"
    levels = Counter(issue.level for issue in item.issues if not overview.acceptance(item, issue))
    words = [
        counted(levels[level], level) if isinstance(level, Severity) else f"{levels[level]} {level}"
        for level in LEVELS
        if levels[level]
    ]
    if accepted := len(item.issues) - levels.total():
        words.append(f"{accepted} accepted")
    if item.gaps:
        words.append("incomplete")
    return ", ".join(words) or ("equal" if item.kind is ItemKind.COMPARE else "clean")


def headline(overview: Overview) -> str:
    """Such as `5 of 8 items failed, 1 is incomplete`."""
    counts = Counter(map(overview.verdict_of, filter(overview.counts, overview.items)))
    failed, incomplete, total = counts[Verdict.FAIL], counts[Verdict.INCOMPLETE], counts.total()
    if failed:
        text = f"{failed:,} of {counted(total, 'item')} failed"
        text += f", {incomplete:,} incomplete" if incomplete else ""
    elif incomplete:
        text = f"{incomplete:,} of {counted(total, 'item')} could not be checked in full"
    else:
        text = f"all {counted(total, 'item')} passed"
    accepted = sum(bool(overview.acceptance(*pair)) for pair in overview.ranked())
    return text + (f", with {counted(accepted, 'issue')} accepted" if accepted else "")


def by_dataset(overview: Overview) -> dict[str, dict[ItemKind, Item]]:
    table: dict[str, dict[ItemKind, Item]] = {}
    for item in sorted(overview.items, key=lambda item: (item.dataset != "ADSL", item.dataset)):
        if item.dataset:
            table.setdefault(item.dataset, {})[item.kind] = item
    return table


def merged_check(result: StudyResult) -> CheckResult:
    return merge(detail.check for detail in result.details.values() if detail.check)


def not_checked(result: StudyResult) -> list[str]:
    overview = result.overview
    gaps = [
        f"{item.name}: {gap}"
        for item in overview.items
        if overview.counts(item) and not overview.attestation(item)
        for gap in item.gaps
    ]
    unused = merged_check(result).not_applicable
    rules = [
        f"{counted(len(unused[why]), 'rule')} did not apply: {why}."
        for why in _LACKING
        if why in unused
    ]
    return [*gaps, *overview.notes, *rules]


def origin(overview: Overview, given: Acceptance) -> str:
    unlogged = given.fingerprint in overview.unlogged
    return " (as the acceptances file says; this folder's log has no record of it)" * unlogged


def acceptance_note(overview: Overview, item: Item, issue: Issue) -> str:
    if given := overview.acceptance(item, issue):
        return (
            f"Accepted by {given.by} on {given.when[:10]}{origin(overview, given)}: {given.reason}"
        )
    if given := overview.reopened(item, issue):
        return (
            f"Reopened: the values have changed since {given.by} accepted it on {given.when[:10]}."
        )
    return ""


def as_text(result: StudyResult) -> str:
    overview = result.overview
    lines = [f"{overview.verdict.upper()}: {headline(overview)}.", "", *grid_lines(overview)]
    for item in _worst_first(overview):
        if item.error or item.issues or item.kind is ItemKind.COMPARE:
            lines += ["", *item_lines(overview, item)]
    if gaps := not_checked(result):
        lines += [
            "",
            "Not checked, or let through:",
            *(line for gap in gaps for line in _wrapped(gap, "  - ")),
        ]
    lines.append("")
    if any(issue.digest for item in overview.items for issue in overview.open_issues(item)):
        lines.append('To record an issue as known: clinic accept ID --by NAME --reason "..."')
    counting = {item.name for item in filter(overview.counts, overview.items)}
    if current := len(counting.intersection(result.details).difference(result.redone)):
        lines.append(f"{counted(current, 'item')} had not changed since the last run.")
    lines += [f"Signed by {visible(s.by)} at {s.when}." for s in result.signatures]
    return "\n".join([*lines, f"Report: {result.report}"])


def grid_lines(overview: Overview) -> list[str]:
    table = by_dataset(overview)
    kinds = [kind for kind in GRID_COLUMNS if overview.of_kind(kind)]
    rows = [["Dataset", *(GRID_COLUMNS[kind] for kind in kinds)]]
    for name, items in table.items():
        rows.append([name, *(standing(overview, items[k]) if k in items else "-" for k in kinds)])
    others = [[item.name, standing(overview, item)] for item in overview.items if not item.dataset]
    return [*grid(rows), "", *grid(others)]


def item_lines(overview: Overview, item: Item, limit: int = MAX_ISSUES_OF_AN_ITEM) -> list[str]:
    lines = _wrapped(f"{item.name}: {item.error or item.summary}", "", "  ")
    issues = sorted(item.issues, key=lambda issue: bool(overview.acceptance(item, issue)))
    for issue in issues[:limit]:
        level = "accepted" if overview.acceptance(item, issue) else issue.level
        rule = f"{issue.topic.partition(' ')[0]} " if item.kind is ItemKind.CHECK else ""
        text = f"{rule}{issue.message}" + (f" ({issue.extent})" if issue.extent else "")
        lines += _wrapped(text, f"  {item.id_of(issue):<8}  {level:<8}  ")
        lines += _wrapped(acceptance_note(overview, item, issue), " " * 22)
    if len(issues) > limit:
        lines.append(f"  and {len(issues) - limit:,} more, in the report and in findings.csv")
    return lines


def as_json(result: StudyResult) -> Json:
    overview = result.overview

    def verdict(kind: ItemKind) -> Json:
        """With the items that could not be done, and without what was accepted."""
        items = overview.of_kind(kind)
        # A file that nothing could read was not compared either.
        unread = any(
            item.error and not item.dataset and item.name != WHOLE_STUDY
            for item in overview.of_kind(ItemKind.CHECK)
        )
        verdicts = [*map(overview.verdict_of, items), *[Verdict.INCOMPLETE] * unread]
        return {"verdict": Verdict.worst(verdicts), "errors": [i.error for i in items if i.error]}

    compared = compare.as_json(_merged_compare(result)) | verdict(ItemKind.COMPARE)
    return {
        "verdict": overview.verdict,
        "check": check.as_json(merged_check(result)) | verdict(ItemKind.CHECK),
        "compare": compared if overview.of_kind(ItemKind.COMPARE) else None,
        "report": str(result.report),
        "evidence": result.evidence,
        "independence": {
            item.dataset: overview.independence(item)
            for item in overview.of_kind(ItemKind.INDEPENDENCE)
        },
        "items": [
            {
                "name": item.name,
                "verdict": overview.verdict_of(item),
                "summary": item.summary,
                "error": item.error or None,
                "issues": list(issues_json(overview, [item])),
            }
            for item in filter(overview.counts, overview.items)
        ],
        "not_checked": not_checked(result),
        "redone": list(result.redone),
    }


def issues_json(overview: Overview, items: Iterable[Item]) -> Iterator[Json]:
    for item in items:
        for issue in item.issues:
            given = overview.acceptance(item, issue)
            yield {
                "id": item.id_of(issue) or None,
                "item": item.name,
                "topic": issue.topic,
                "level": issue.level,
                "message": issue.message,
                "fails": issue.fails and given is None,
                "accepted": given
                and {key: to_plain(given)[key] for key in ("by", "when", "reason")},
                "reopened": overview.reopened(item, issue) is not None,
            }


def _merged_compare(result: StudyResult) -> CompareResult:
    parts = [detail.compare for detail in result.details.values() if detail.compare]
    return CompareResult(
        tuple(pair for part in parts for pair in part.datasets),
        tuple(name for part in parts for name in part.only_base),
        tuple(name for part in parts for name in part.only_other),
        tuple(found for part in parts for found in part.one_sided),
        result.overview.not_double_programmed,
    )


def _worst_first(overview: Overview) -> list[Item]:
    def rank(item: Item) -> int:
        levels = (LEVELS.index(issue.level) for issue in overview.open_issues(item))
        return -1 if item.error else min(levels, default=len(LEVELS))

    return sorted(overview.items, key=rank)


def _wrapped(text: str, first: str, rest: str | None = None) -> list[str]:
    return textwrap.wrap(
        visible(text[:1500]),
        WIDTH,
        initial_indent=first,
        subsequent_indent=" " * len(first) if rest is None else rest,
        break_long_words=False,
        break_on_hyphens=False,
    )
