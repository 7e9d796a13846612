"""A check of logs as JSON and as text."""

from collections import Counter
from collections.abc import Sequence

from clinic.qc.logs.result import LogFile, LogFinding, LogsResult
from clinic.records import to_plain
from clinic.report.text import grid, visible
from clinic.results import Json, Severity, counted

_FORMATS = {"sas": "SAS", "logrx": "logrx", "rout": "R"}
_MAX_MORE_LINES = 4


def as_json(result: LogsResult) -> Json:
    return {
        "verdict": result.verdict.value,
        "findings": to_plain(result.findings),
        "files": to_plain(result.files),
    }


def as_text(result: LogsResult) -> str:
    by_file: dict[str, list[LogFinding]] = {log.file: [] for log in result.files}
    for finding in result.findings:
        by_file[finding.file].append(finding)
    lines = []
    for log in result.files:
        lines += _log_lines(log, by_file[log.file], result.fail_on)
    unchecked = sum(bool(log.gap) for log in result.files)
    summary = f"{_tally(result.findings)} in {counted(len(result.files), 'log')}"
    if unchecked:
        summary += f"; {unchecked:,} not checked in full"
    return "\n".join([*lines, "", f"{result.verdict.upper()}: {summary}."])


def _log_lines(log: LogFile, findings: Sequence[LogFinding], fail_on: Severity) -> list[str]:
    allowed = f", {log.n_allowed:,} allowed" if log.n_allowed else ""
    outcome = f" ({_FORMATS[log.format]}): {_tally(findings)}{allowed}" if log.format else ""
    lines = [f"{visible(log.file)}{outcome}"]
    if log.gap:
        lines.append(f"  Not checked in full: {log.gap}")
    # Notes that fail nothing are many, so each kind of them takes one line.
    groups: dict[object, list[LogFinding]] = {}
    for finding in sorted(findings, key=lambda finding: finding.severity.rank):
        brief = finding.severity is Severity.NOTE and not finding.severity.fails(fail_on)
        groups.setdefault(finding.kind if brief else finding, []).append(finding)
    return lines + grid(map(_row, groups.values()), indent=2)


def _row(group: Sequence[LogFinding]) -> tuple[str, ...]:
    first, count = group[0], sum(finding.count for finding in group)
    others = sorted(line for finding in group for line in finding.lines)[1 : 1 + _MAX_MORE_LINES]
    more = ", ..." if count > 1 + _MAX_MORE_LINES else ""
    repeats = f" [{count - 1:,} more: {', '.join(map(str, others))}{more}]" if count > 1 else ""
    return f"line {first.line}", first.severity.value, first.kind, first.message + repeats


def _tally(findings: Sequence[LogFinding]) -> str:
    counts: Counter[Severity] = Counter()
    for finding in findings:
        counts[finding.severity] += finding.count
    return ", ".join(counted(counts[s], s.value) for s in Severity if counts[s]) or "no findings"
