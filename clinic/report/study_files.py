"""A study's issues for other programs: CSV for Excel, and JUnit for a build server."""

from collections.abc import Iterator

from clinic.qc.overview import Item, Overview
from clinic.report.junit import Case, junit_xml
from clinic.report.sheet import sheet_text
from clinic.report.study import acceptance_note, standing
from clinic.results import Verdict

_HEADER = ("item", "dataset", "id", "level", "state", "topic", "message", "extent", "acceptance")


def findings_csv(overview: Overview) -> str:
    return sheet_text(_HEADER, _rows(overview))


def junit(overview: Overview) -> str:
    items = filter(overview.counts, overview.items)
    return junit_xml("clinic qc", [_case(overview, item) for item in items])


def _rows(overview: Overview) -> Iterator[tuple[str, ...]]:
    for item in overview.items:
        if item.error:
            yield item.name, item.dataset, "", "error", "fails", "not done", item.error, "", ""
    for item, issue in overview.ranked():
        accepted = overview.acceptance(item, issue)
        yield (
            *(item.name, item.dataset, item.id_of(issue), issue.level),
            "accepted" if accepted else "fails" if issue.fails else "does not fail",
            *(issue.topic, issue.message, issue.extent, acceptance_note(overview, item, issue)),
        )
    for item in overview.items:
        if overview.counts(item) and not overview.attestation(item):
            for gap in item.gaps:
                yield item.name, item.dataset, "", "", "incomplete", "not checked", gap, "", ""


def _case(overview: Overview, item: Item) -> Case:
    verdict, words = overview.verdict_of(item), standing(overview, item)
    if verdict is Verdict.FAIL:
        faults = [f"{issue.level}: {issue.message}" for issue in overview.open_issues(item)]
        return Case(item.kind, item.name, failure="\n".join([item.error or words, *faults]))
    if verdict is Verdict.INCOMPLETE:
        return Case(item.kind, item.name, error="\n".join([words, *item.gaps]))
    notes = filter(None, (acceptance_note(overview, item, issue) for issue in item.issues))
    return Case(item.kind, item.name, output="\n".join([words, *notes]))
