"""What a check found, and what became of every rule."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from clinic.results import Finding, RuleStatus, Severity, Verdict


class Reason(StrEnum):
    """Why a rule does not apply. Those that the user can do something about come first."""

    SKIPPED = "turned off in the settings"
    NO_SDTM = "SDTM was not given"
    NO_SPEC = "no define.xml or spec was given"
    NO_ADSL = "ADSL was not given"
    NO_ATTRIBUTES = "the file holds no labels, formats or types"
    NO_FOLDER = "about a whole study, and no folder was given"
    NO_DATASET = "for a dataset that was not given"
    OTHER_DEFINITION = "the variable follows a definition that is not known"
    NO_VARIABLES = "the variables are not there"
    STRUCTURE = "for another structure"
    VERSION = "for another ADaMIG version"


@dataclass(frozen=True)
class Checked:
    """One dataset, and what was assumed of it. Each `*_from` says on what grounds."""

    name: str
    n_rows: int
    structures: tuple[str, ...]
    structures_from: str
    adamig: str
    adamig_from: str


@dataclass(frozen=True)
class NotRun:
    rule: str
    dataset: str
    reason: str


@dataclass(frozen=True)
class CheckResult:
    """The findings, worst first, and the ids of the rules by how they ended."""

    findings: tuple[Finding, ...] = ()
    datasets: tuple[Checked, ...] = ()
    passed: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()
    not_applicable: Mapping[Reason, tuple[str, ...]] = field(default_factory=dict)
    not_run: tuple[NotRun, ...] = ()
    #: What the datasets were checked against, such as `define.xml`.
    inputs: tuple[str, ...] = ()
    fail_on: Severity = Severity.WARNING

    @property
    def verdict(self) -> Verdict:
        if any(finding.severity.fails(self.fail_on) for finding in self.findings):
            return Verdict.FAIL
        # A rule whose variables are not there did look at the data, and found nothing to break it.
        looked = self.passed or self.failed or Reason.NO_VARIABLES in self.not_applicable
        return Verdict.PASS if looked and not self.not_run else Verdict.INCOMPLETE

    @property
    def counts(self) -> dict[RuleStatus, int]:
        """Each rule counts once, by the worst that became of it on any dataset."""
        return {
            RuleStatus.PASSED: len(self.passed),
            RuleStatus.FAILED: len(self.failed),
            RuleStatus.NOT_APPLICABLE: sum(map(len, self.not_applicable.values())),
            RuleStatus.NOT_RUN: len({item.rule for item in self.not_run} - set(self.failed)),
        }


def merge(results: Iterable[CheckResult]) -> CheckResult:
    """The results of a study's parts as one."""
    parts = list(results)
    not_run = tuple(item for part in parts for item in part.not_run)
    settled: set[str] = set()

    def rest(groups: Iterable[Iterable[str]]) -> tuple[str, ...]:
        ids = {rule for group in groups for rule in group} - settled
        settled.update(ids)
        return tuple(sorted(ids))

    failed = rest(part.failed for part in parts)
    settled.update(item.rule for item in not_run)
    passed = rest(part.passed for part in parts)
    reasons = {why: rest(part.not_applicable.get(why, ()) for part in parts) for why in Reason}
    findings = (finding for part in parts for finding in part.findings)
    return CheckResult(
        findings=tuple(sorted(findings, key=lambda f: (f.severity.rank, f.dataset, f.rule))),
        datasets=tuple(dataset for part in parts for dataset in part.datasets),
        passed=passed,
        failed=failed,
        not_applicable={why: ids for why, ids in reasons.items() if ids},
        not_run=not_run,
        inputs=tuple(dict.fromkeys(line for part in parts for line in part.inputs)),
        fail_on=parts[0].fail_on if parts else Severity.WARNING,
    )
