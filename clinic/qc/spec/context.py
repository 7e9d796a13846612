"""What a spec rule is, what it sees, and how it ends."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from clinic.datasets.dataset import Dataset, Variable
from clinic.datasets.spec import DatasetSpec, VariableSpec
from clinic.qc.findings import make_finding
from clinic.results import Finding, RuleStatus, Severity, counted, digest_of

MAX_LISTED = 50


@dataclass(frozen=True)
class SpecRule:
    id: str
    #: What holds when the rule passes.
    title: str
    severity: Severity
    explanation: str
    whole_study: bool = False


@dataclass(frozen=True)
class SpecOutcome:
    rule: str
    status: RuleStatus
    #: Why it does not apply, or could not run.
    reason: str = ""
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True)
class Fault:
    message: str
    variables: Sequence[str] = ()
    #: 0-based and in order.
    rows: Sequence[int] = ()
    #: The rows that make the best examples.
    telling: Sequence[int] = ()
    #: Where it is not the rule's own.
    severity: Severity | None = None
    #: Every item of a list that the message may have cut short.
    items: Sequence[str] = ()


@dataclass(frozen=True)
class Skipped:
    """A part of a rule that should have run and could not."""

    reason: str


class NotApplicable(Exception):
    """A rule has nothing to check, for the reason given."""


Check = Callable[["Context"], Iterator[Fault | Skipped]]


@dataclass
class Context:
    dataset: Dataset
    spec: DatasetSpec | None
    #: The name of the spec's file.
    source: str
    adsl: Dataset | None = None
    #: The variables that both the dataset and the spec have, in the spec's order.
    pairs: list[tuple[Variable, VariableSpec]] = field(init=False)

    def __post_init__(self) -> None:
        shared = [item for item in self.declared.variables if item.name in self.dataset]
        self.pairs = [(self.dataset.variable(item.name), item) for item in shared]

    @property
    def declared(self) -> DatasetSpec:
        return self.spec or DatasetSpec(self.dataset.name)

    def run(self, rule: SpecRule, check: Check) -> list[SpecOutcome]:
        try:
            results = list(check(self))
        except NotApplicable as reason:
            return [SpecOutcome(rule.id, RuleStatus.NOT_APPLICABLE, str(reason))]
        findings = tuple(self._finding(rule, r) for r in results if isinstance(r, Fault))
        skipped = dict.fromkeys(r.reason for r in results if isinstance(r, Skipped))
        outcomes = [SpecOutcome(rule.id, RuleStatus.FAILED, findings=findings)] if findings else []
        if skipped:
            outcomes.append(SpecOutcome(rule.id, RuleStatus.NOT_RUN, _joined(list(skipped))))
        return outcomes or [SpecOutcome(rule.id, RuleStatus.PASSED)]

    def _finding(self, rule: SpecRule, fault: Fault) -> Finding:
        severity = fault.severity or rule.severity
        about = (fault.message, fault.variables, fault.rows)
        finding = make_finding(rule.id, severity, self.dataset, *about, telling=fault.telling)
        if not fault.items:
            return finding
        return replace(finding, digest=digest_of(rule.id, finding.dataset, list(fault.items)))


def listing(
    opening: str, items: Mapping[str, str], severity: Severity | None = None
) -> Iterator[Fault]:
    """One fault for all the variables in `items`, each with what is amiss. None, for none."""
    if items:
        parts = [f"{name} {text}" for name, text in items.items()]
        yield Fault(f"{opening}: {_joined(parts)}.", list(items), severity=severity, items=parts)


def differing(attribute: str, n_variables: int, context: Context) -> str:
    """`2 labels differ from define.xml`."""
    verb = "differs" if n_variables == 1 else "differ"
    return f"{counted(n_variables, attribute)} {verb} from {context.source}"


def needs(things: Iterable[object], reason: str) -> None:
    """A rule with nothing to look at does not apply, which is not the same as passing."""
    if not any(things):
        raise NotApplicable(reason)


def _joined(parts: Sequence[str]) -> str:
    more = [f"and {len(parts) - MAX_LISTED:,} more"] if len(parts) > MAX_LISTED else []
    return "; ".join([*parts[:MAX_LISTED], *more])
