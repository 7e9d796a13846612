"""What a check of logs found."""

from collections.abc import Iterable
from dataclasses import dataclass

from clinic.results import Severity, Verdict


@dataclass(frozen=True)
class LogFinding:
    """One message of one log, with its repeats."""

    file: str
    #: 1-based, of the first.
    line: int
    severity: Severity
    message: str
    #: Such as `uninitialized`: the name by which the settings give it another severity.
    kind: str
    count: int
    #: The first MAX_LISTED_ROWS.
    lines: tuple[int, ...]
    #: Binds an acceptance to the words and the number of the messages, not to their lines.
    digest: str


@dataclass(frozen=True)
class LogFile:
    file: str
    #: `sas`, `logrx` or `rout`. None if it is none of them.
    format: str | None
    n_lines: int
    #: Messages that would be findings, but that the allow-list covers.
    n_allowed: int = 0
    #: Why finding nothing in this log would prove nothing. Empty if it was checked in full.
    gap: str = ""


@dataclass(frozen=True)
class LogsResult:
    verdict: Verdict
    findings: tuple[LogFinding, ...]
    files: tuple[LogFile, ...]
    fail_on: Severity

    @staticmethod
    def of(
        findings: Iterable[LogFinding], files: Iterable[LogFile], fail_on: Severity
    ) -> "LogsResult":
        """The result, with the verdict that these findings and files lead to."""
        found, logs = tuple(findings), tuple(files)
        verdicts = [Verdict.INCOMPLETE if log.gap else Verdict.PASS for log in logs]
        verdicts += [Verdict.FAIL for finding in found if finding.severity.fails(fail_on)]
        return LogsResult(Verdict.worst(verdicts), found, logs, fail_on)
