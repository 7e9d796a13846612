"""The one vocabulary of results: verdicts, severities, grades, statuses and findings."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

Json = dict[str, Any]

MAX_LISTED_ROWS = 20


class Verdict(StrEnum):
    PASS = "pass"
    INCOMPLETE = "incomplete"
    FAIL = "fail"

    @property
    def exit_code(self) -> int:
        return {Verdict.PASS: 0, Verdict.FAIL: 1, Verdict.INCOMPLETE: 3}[self]

    @staticmethod
    def worst(verdicts: Iterable["Verdict"]) -> "Verdict":
        """A known failure outranks incomplete, and no verdict at all is not a pass."""
        return max(verdicts, key=list(Verdict).index, default=Verdict.INCOMPLETE)


class Severity(StrEnum):
    """How bad a finding is, worst first."""

    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"

    @property
    def rank(self) -> int:
        return list(Severity).index(self)

    def fails(self, fail_on: "Severity") -> bool:
        return self.rank <= fail_on.rank


class Grade(StrEnum):
    """The impact of a difference between two datasets, worst first."""

    CRITICAL = "critical"
    MAJOR = "major"
    MINOR = "minor"
    COSMETIC = "cosmetic"

    @property
    def rank(self) -> int:
        return list(Grade).index(self)

    def fails(self, fail_on: "Grade") -> bool:
        return self.rank <= fail_on.rank


class RuleStatus(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    NOT_APPLICABLE = "not_applicable"
    NOT_RUN = "not_run"


class ItemStatus(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    STALE = "stale"
    UNCHECKED = "unchecked"


@dataclass(frozen=True)
class Example:
    """One offending row: its 1-based number, and its keys and values as they are shown."""

    row: int
    keys: Mapping[str, str]
    values: Mapping[str, str]


@dataclass(frozen=True)
class Finding:
    """One fault in a dataset, as a rule, the spec or a reader saw it."""

    rule: str
    severity: Severity
    dataset: str
    message: str
    variables: tuple[str, ...] = ()
    n_rows: int = 0
    #: 1-based, the first MAX_LISTED_ROWS.
    rows: tuple[int, ...] = ()
    examples: tuple[Example, ...] = ()
    #: Other rules that the same fault breaks.
    related: tuple[str, ...] = ()
    p21_id: str = ""
    #: Binds an acceptance to the keys and values of every offending row, not to row numbers.
    digest: str = ""


def digest_of(*parts: object) -> str:
    """A SHA-256 of JSON-like values that is the same on every machine and in every run."""
    import hashlib  # Both are slow to import, and a clean run needs neither.
    import json

    text = json.dumps(parts, sort_keys=True, separators=(",", ":"), default=str)
    return hashlib.sha256(text.encode("ascii")).hexdigest()


def listed(items: Iterable[str], last: str = "and", limit: int = 6) -> str:
    """`A, B and C`, or `A, B and 7 more`."""
    words = list(items)
    if len(words) > limit:
        words[limit - 1 :] = [f"{len(words) - limit + 1:,} more"]
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(n: int, noun: str, plural: str = "") -> str:
    """`1 row`, `1,204 rows`."""
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"
