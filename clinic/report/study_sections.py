"""The report's lower sections: what was checked and what was not, independence, inputs."""

from collections.abc import Iterator

from clinic.qc.independence.result import Independence, Role, side_name
from clinic.qc.missingness import MissingValues
from clinic.qc.overview import NOT_ASSESSED, Detail, Item, ItemKind, StudyResult
from clinic.report.compare import remarks
from clinic.report.html import Content, Html, badge, some, table, tag
from clinic.report.study import merged_check, not_checked, origin
from clinic.results import RuleStatus, counted


def checked(result: StudyResult, limit: int) -> Iterator[Content]:
    overview = result.overview
    items, more = some(list(filter(overview.counts, overview.items)), limit, "in evidence.json")
    rows = (
        [
            item.name,
            badge(overview.verdict_of(item), overview.verdict_of(item)),
            [
                item.error or _summary(result, item),
                (tag("div.quiet", line) for line in _grounds(result.details.get(item.name), limit)),
                (
                    tag("div.quiet", f"Every difference: {n}")
                    for n in item.files
                    if n.endswith(".csv")
                ),
            ],
        ]
        for item in items
    )
    yield table(["Item", "Verdict", "What it covered"], rows), more


def _summary(result: StudyResult, item: Item) -> str:
    return (
        result.overview.independence(item) if item.kind is ItemKind.INDEPENDENCE else item.summary
    )


def _grounds(detail: Detail | None, limit: int) -> list[str]:
    lines: list[str] = []
    if detail and detail.check:
        lines += [
            f"{counted(d.n_rows, 'row')}. Taken as {', '.join(d.structures)} (from "
            f"{d.structures_from}) under ADaMIG {d.adamig} (from {d.adamig_from})."
            for d in detail.check.datasets
        ]
        lines += [f"Checked against {', '.join(detail.check.inputs)}."] * bool(detail.check.inputs)
    if detail and detail.compare:
        lines += [line for pair in detail.compare.datasets for line in remarks(pair)]
    if detail and detail.table:
        lines += detail.table.notes
    return lines[:limit]


def unchecked(result: StudyResult, limit: int) -> Iterator[Content]:
    overview, rules = result.overview, merged_check(result)
    failed = [f"{item.name}: {item.error}" for item in overview.items if item.error]
    lines, more = some([*failed, *not_checked(result)], limit, "in evidence.json")
    yield tag("ul", (tag("li", line) for line in lines)), more
    counts = ", ".join(f"{rules.counts[s]:,} {s.replace('_', ' ')}" for s in RuleStatus)
    yield tag("h3", f"Rules: {counts}")
    for reason, ids in rules.not_applicable.items():
        title = f"{counted(len(ids), 'rule')} did not apply: {reason}"
        yield tag("details", tag("summary", title), tag("p.quiet", ([i, " "] for i in ids[:limit])))
    cells = [
        [name, cell.row, cell.column, cell.printed, cell.reason]
        for name, detail in result.details.items()
        if detail.table
        for cell in (*detail.table.unchecked, *detail.table.set_aside)
    ]
    if cells:
        shown, more = some(cells, limit // 2, "cells")
        header = ["Item", "Row", "Column", "Printed", "Why"]
        title = f"{counted(len(cells), 'table cell')} went unchecked or set aside"
        yield tag("details", tag("summary", title), table(header, shown), more)


def independence(result: StudyResult, limit: int) -> Iterator[Content]:
    overview = result.overview
    items, more = some(overview.of_kind(ItemKind.INDEPENDENCE), limit, "pairs")
    if not items:
        yield tag("p", "No pair of datasets was compared, so no independence is claimed.")
    unseen = [item for item in items if overview.independence(item) == NOT_ASSESSED]
    for item in (item for item in items if item not in unseen):
        seen = result.details.get(item.name, Detail()).independence
        given = overview.attestation(item)
        said = given and (
            f"Not observed. {given.by} attested at {given.when}{origin(overview, given)} that "
            f"the two sides were programmed independently: {given.reason}"
        )
        yield tag(
            "details",
            tag("summary", tag("b", item.dataset), ": ", overview.independence(item)),
            tag("p.note", said) if said else None,
            _observations(seen, limit) if seen else tag("p", item.error),
            open="",
        )
    if unseen:
        yield tag(
            "p",
            tag("b", "Not assessed: "),
            ([item.dataset, ", " if item is not unseen[-1] else ". "] for item in unseen),
            "No SAS logs were named and no programs were watched, so nothing is claimed.",
        )
    yield more


def _observations(seen: Independence, limit: int) -> Iterator[Content]:
    if seen.observed_by:
        how = "; ".join(f"{side_name(side)} by {means}" for side, means in seen.observed_by.items())
        alike = "" if seen.similarity is None else f" The programs are {seen.similarity:.0%} alike."
        yield tag("p", f"Observed: {how}. Coverage: {seen.coverage:.0%}.{alike}")
    remarked = [*(found.message for found in seen.violations), *seen.gaps]
    yield tag("ul", (tag("li", line) for line in remarked[:limit]))
    events = seen.events[: limit // 5]
    from_logs = any(event.line for event in events)
    rows = (
        [
            side_name(event.side),
            event.action,
            tag("code", f"{event.source} → {event.path}" if event.source else event.path),
            tag("mark", event.role) if event.role is Role.VIOLATION else event.role,
            *[event.line] * from_logs,
        ]
        for event in events
    )
    if events:
        yield table(["Side", "Action", "File", "As", *["Log line"] * from_logs], rows)
    if seen.n_events > len(events):
        yield tag("p.quiet", f"{len(events):,} of {counted(seen.n_events, 'event')}.")


def missing(result: StudyResult, limit: int) -> Iterator[Content]:
    yield tag(
        "p.quiet",
        "Each strip runs from a dataset's first row to its last. The taller the bar, the more of "
        "those rows lack a value.",
    )
    items, more = some(result.overview.of_kind(ItemKind.CHECK), limit, "datasets")
    for item in items:
        if found := result.details.get(item.name, Detail()).missing:
            shown, rest = some(found.variables, limit // 10, "variables")
            rows = ((v.variable, v.n_missing, _strip(v)) for v in shown)
            share = f"{len(found.variables):,} of {counted(found.n_variables, 'variable')}"
            title = [tag("b", item.dataset), f": {share} with a missing value"]
            header = ["Variable", f"Missing of {found.n_rows:,}", "Where"]
            yield tag(
                "details",
                tag("summary", title),
                table(header, rows, ".map") if shown else None,
                rest,
            )
    yield more


def _strip(values: MissingValues) -> Html:
    # A single missing value has to show.
    heights = (max(share, 15) if share else 0 for share in values.bands)
    return tag(
        "svg",
        tag("path", d="".join(f"M{x} 100v-{h}h.9v{h}z" for x, h in enumerate(heights) if h)),
        viewBox=f"0 0 {len(values.bands)} 100",
        preserveAspectRatio="none",
        role="img",
        aria_label=f"{counted(values.n_missing, 'missing value')} of {values.variable}",
    )


def inputs(result: StudyResult, limit: int) -> Iterator[Content]:
    hashes = {n: d for item in result.overview.items for n, d in item.inputs.items() if d}
    shown, more = some(sorted(hashes.items()), limit * 5, "in evidence.json")
    yield table(["File", "SHA-256"], ([name, tag("code", digest)] for name, digest in shown)), more
