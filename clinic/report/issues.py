"""Each kind of result in the one form that a study's evidence keeps: a line, issues and gaps."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath

from clinic.qc.compare.result import CompareResult
from clinic.qc.independence.result import Independence, IndependenceStatus
from clinic.qc.logs.result import LogsResult
from clinic.qc.overview import NOT_ASSESSED, Detail, Issue, Item
from clinic.qc.rules.result import CheckResult
from clinic.qc.tables.results import Mismatch, RtfCompareResult, TableCheck
from clinic.report.compare import extent, headline
from clinic.results import RuleStatus, Severity, Verdict, counted

_Parts = tuple[str, list[Issue], list[str]]


def summarised(item: Item, detail: Detail) -> Item:
    verdict, (summary, issues, gaps) = next(_views(detail))
    # Whatever else may make a result fall short must not be lost on the way to the evidence.
    if verdict is not Verdict.PASS and not gaps and not any(issue.fails for issue in issues):
        gaps = ["Nothing could be checked."]
    return replace(item, summary=summary, issues=tuple(issues), gaps=tuple(gaps))


def _views(detail: Detail) -> Iterator[tuple[Verdict, _Parts]]:
    if detail.check:
        yield detail.check.verdict, _check(detail.check)
    if detail.compare:
        yield detail.compare.verdict, _compare(detail.compare)
    if detail.independence:
        yield detail.independence.verdict, _independence(detail.independence)
    if detail.logs:
        yield detail.logs.verdict, _logs(detail.logs)
    if detail.table:
        yield detail.table.verdict, _table(detail.table)
    if detail.rtf:
        yield detail.rtf.verdict, _rtf(detail.rtf)


def _check(result: CheckResult) -> _Parts:
    issues = [
        Issue(
            " ".join([found.rule, *found.variables]),
            found.severity,
            found.message,
            found.digest,
            found.severity.fails(result.fail_on),
        )
        for found in result.findings
    ]
    counts = result.counts
    summary = f"{counted(counts[RuleStatus.PASSED], 'rule')} passed"
    if failed := counts[RuleStatus.FAILED]:
        summary += f", {failed:,} failed"
    reasons: dict[str, list[str]] = {}
    for rule in result.not_run:
        reasons.setdefault(rule.reason, []).append(rule.rule)
    gaps = [f"{_some(ids)} could not run: {reason}" for reason, ids in reasons.items()]
    return summary, issues, gaps


def _compare(result: CompareResult) -> _Parts:
    issues = [
        Issue(
            " ".join([found.label, *found.variables[:3]]),
            found.grade,
            f"{found.message} Where: {found.where}." if found.where else found.message,
            found.digest,
            found.grade.fails(result.fail_on),
            extent(found),
        )
        for found in result.differences
    ]
    empty = any(not pair.n_compared for pair in result.datasets)
    summary = headline(result.datasets[0]) if result.datasets else "on one side only"
    return summary, issues, ["No pair of rows was compared."] * empty


def _independence(result: Independence) -> _Parts:
    issues = [Issue("violation", Severity.ERROR, found.message, "") for found in result.violations]
    gaps = [] if result.status is IndependenceStatus.INDEPENDENT else list(result.gaps)
    return result.status.value if result.observed_by else NOT_ASSESSED, issues, gaps


def _logs(result: LogsResult) -> _Parts:
    issues = [
        Issue(
            found.kind,
            found.severity,
            found.message,
            found.digest,
            found.severity.fails(result.fail_on),
            f"line {found.line:,}" + (f" and {found.count - 1:,} more" if found.count > 1 else ""),
        )
        for found in result.findings
    ]
    (log,) = result.files
    allowed = f", {counted(log.n_allowed, 'message')} allowed" if log.n_allowed else ""
    gaps = [f"{PurePath(log.file).name}: {log.gap}"] if log.gap else []
    return f"{counted(log.n_lines, 'line')}{allowed}", issues, gaps


def _table(result: TableCheck) -> _Parts:
    issues = [
        _mismatch(fault)
        if isinstance(fault, Mismatch)
        else Issue(fault.label, Severity.ERROR, fault.message, fault.digest)
        for fault in result.faults
    ]
    summary = f"{counted(result.n_checked, 'figure')} checked"
    if result.n_set_aside:
        summary += f", {result.n_set_aside:,} set aside"
    gaps = list(result.gaps)
    if result.unchecked or not result.n_checked:
        cure = (
            "Set aside in its shell what cannot be recomputed"
            if result.shell
            else "Give it a shell"
        )
        gaps.append(f"{counted(result.n_unchecked, 'printed figure')} went unchecked. {cure}.")
    return summary, issues, gaps


def _mismatch(found: Mismatch) -> Issue:
    place = " / ".join(filter(None, (found.row, found.column, found.statistic)))
    figures = f"printed {found.printed or 'nothing'}, expected {found.expected or 'nothing'}"
    return Issue(place, Severity.ERROR, f"{place}: {figures}. {found.message}", found.digest)


def _rtf(result: RtfCompareResult) -> _Parts:
    (table,) = result.tables
    issues = []
    for found in table.differences:
        place = " / ".join(filter(None, (found.kind, found.row, found.column)))
        sides = ("nothing" if text is None else repr(text) for text in (found.base, found.other))
        message = "{}: production has {}, and QC {}.".format(place, *sides)
        issues.append(Issue(place, Severity.ERROR, message, found.digest))
    return f"{counted(table.n_cells, 'cell')} compared", issues, list(table.gaps)


def _some(ids: list[str]) -> str:
    return ", ".join(ids) if len(ids) <= 3 else f"{ids[0]} and {len(ids) - 1:,} more rules"
