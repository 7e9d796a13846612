"""A whole study's QC: its items, what each found, and what people have accepted.

`Item`, `Issue`, `Acceptance` and `Overview` are stored as evidence, so their fields are a format.
"""

from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass, field
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from clinic.qc.compare.result import CompareResult
from clinic.qc.independence.result import Independence
from clinic.qc.logs.result import LogsResult
from clinic.qc.missingness import MissingMap
from clinic.qc.rules.result import CheckResult
from clinic.qc.tables.results import RtfCompareResult, TableCheck
from clinic.results import Grade, Severity, Verdict, digest_of

#: Severities and grades in one order, worst first.
LEVELS = (
    *(Grade.CRITICAL, Severity.ERROR, Grade.MAJOR, Severity.WARNING),
    *(Grade.MINOR, Grade.COSMETIC, Severity.NOTE),
)
ATTESTATION = "attestation"
NOT_ASSESSED = "not assessed"
#: The item of the rules that concern no single dataset.
WHOLE_STUDY = "check study"
ID_LENGTH = 8


class ItemKind(StrEnum):
    CHECK = "check"
    COMPARE = "compare"
    INDEPENDENCE = "independence"
    LOG = "log"
    TABLE = "table"


@dataclass(frozen=True)
class Issue:
    """A finding, a cause of differences, a log message or a table's mismatch."""

    #: What it is about, such as a rule and its variables. It outlasts a change in the values.
    topic: str
    level: Grade | Severity
    message: str
    #: Of its exact values. Empty for what nobody may accept.
    digest: str
    fails: bool = True
    #: Such as `714 cells, 212 subjects`.
    extent: str = ""


@dataclass(frozen=True)
class Item:
    """One unit of QC, which is redone whole when anything that it rests on changes."""

    name: str
    kind: ItemKind
    #: The dataset that it concerns, in upper case. Empty for any other item.
    dataset: str
    #: The SHA-256 of each file that it rests on. Empty for one that was not there.
    inputs: Mapping[str, str]
    #: A digest of each group of settings that bears on it, and of clinic's own rules.
    settings: Mapping[str, str]
    summary: str = ""
    issues: tuple[Issue, ...] = ()
    #: What it could not check.
    gaps: tuple[str, ...] = ()
    #: Why it could not be done at all.
    error: str = ""
    #: Its gaps do not hold the study back, though its failure would.
    optional: bool = False
    #: The SHA-256 of its files in the output folder.
    files: Mapping[str, str] = field(default_factory=dict)

    def id_of(self, issue: Issue) -> str:
        """What a person types to accept an issue."""
        return digest_of(self.name, issue.digest)[:ID_LENGTH] if issue.digest else ""

    @property
    def content_digest(self) -> str:
        """Of its files' content, wherever they lie. An attestation is bound to this."""
        return digest_of(sorted(filter(None, self.inputs.values())))


@dataclass(frozen=True)
class Acceptance:
    """A person's word that an issue is known, or that a pair was programmed independently."""

    item: str
    topic: str
    #: The issue as it read then, for people. Only `digest` binds.
    finding: str
    by: str
    when: str
    reason: str
    digest: str

    @property
    def fingerprint(self) -> str:
        """Of all that it says. The audit log holds this."""
        return digest_of(*astuple(self))


@dataclass(frozen=True)
class Signature:
    by: str
    when: str
    meaning: str
    evidence: str


@dataclass(frozen=True)
class Overview:
    items: tuple[Item, ...]
    acceptances: tuple[Acceptance, ...] = ()
    #: The folders of the two sides.
    production: str = ""
    against: str = ""
    not_double_programmed: tuple[str, ...] = ()
    #: What lay outside the run.
    notes: tuple[str, ...] = ()
    #: The fingerprints of acceptances that came from the file alone, with no record in the log.
    unlogged: tuple[str, ...] = ()

    @property
    def verdict(self) -> Verdict:
        return Verdict.worst(map(self.verdict_of, filter(self.counts, self.items)))

    def verdict_of(self, item: Item) -> Verdict:
        if item.error or self.open_issues(item):
            return Verdict.FAIL
        return Verdict.INCOMPLETE if item.gaps and not self.attestation(item) else Verdict.PASS

    def counts(self, item: Item) -> bool:
        """Whether an item bears on the verdict."""
        return not item.optional or self.verdict_of(item) is not Verdict.INCOMPLETE

    def of_kind(self, kind: ItemKind) -> list[Item]:
        return [item for item in self.items if item.kind is kind]

    def open_issues(self, item: Item) -> list[Issue]:
        return [issue for issue in item.issues if issue.fails and not self.acceptance(item, issue)]

    def acceptance(self, item: Item, issue: Issue) -> Acceptance | None:
        return self._by_digest.get((item.name, issue.digest)) if issue.digest else None

    def reopened(self, item: Item, issue: Issue) -> Acceptance | None:
        """The acceptance of an issue whose values have since changed or grown."""
        return None if self.acceptance(item, issue) else self._lapsed.get((item.name, issue.topic))

    def attestation(self, item: Item) -> Acceptance | None:
        """It fills a gap in the evidence of independence, and never outweighs a violation."""
        if item.kind is not ItemKind.INDEPENDENCE or item.issues or item.error or not item.gaps:
            return None
        return self._by_digest.get((item.name, item.content_digest))

    def independence(self, item: Item) -> str:
        """`independent`, `violated`, `unverified`, `not assessed`, `attested` or `unreadable`."""
        return (
            "attested" if self.attestation(item) else "unreadable" if item.error else item.summary
        )

    def ranked(self) -> list[tuple[Item, Issue]]:
        """Every issue: those that fail first, then the worst first."""

        def rank(pair: tuple[Item, Issue]) -> tuple[bool, bool, int]:
            return bool(self.acceptance(*pair)), not pair[1].fails, LEVELS.index(pair[1].level)

        return sorted(((item, issue) for item in self.items for issue in item.issues), key=rank)

    @cached_property
    def _by_digest(self) -> dict[tuple[str, str], Acceptance]:
        return {(given.item, given.digest): given for given in self.acceptances}

    @cached_property
    def _lapsed(self) -> dict[tuple[str, str], Acceptance]:
        present = {(item.name, issue.digest) for item in self.items for issue in item.issues}
        lapsed = (given for given in self.acceptances if (given.item, given.digest) not in present)
        return {(given.item, given.topic): given for given in lapsed}


@dataclass(frozen=True)
class Detail:
    """An item's whole result. Only the release that wrote one reads it back."""

    check: CheckResult | None = None
    missing: MissingMap | None = None
    compare: CompareResult | None = None
    independence: Independence | None = None
    logs: LogsResult | None = None
    table: TableCheck | None = None
    rtf: RtfCompareResult | None = None
    #: The values of STUDYID.
    studies: tuple[str, ...] = ()


@dataclass(frozen=True)
class StudyResult:
    overview: Overview
    #: By item name. An item that could not be done has none.
    details: Mapping[str, Detail]
    #: The SHA-256 that names this evidence.
    evidence: str
    report: Path
    #: The items that this run had to do. The others were current.
    redone: tuple[str, ...] = ()
    signatures: tuple[Signature, ...] = ()

    @property
    def verdict(self) -> Verdict:
        return self.overview.verdict

    def details_of(self, items: Iterable[Item]) -> list[Detail]:
        return [self.details[item.name] for item in items if item.name in self.details]
