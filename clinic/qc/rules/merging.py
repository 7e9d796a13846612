"""One underlying fault reads as one finding, with the other rules that it breaks beside it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from clinic.datasets.column import rows_of
from clinic.datasets.dataset import Dataset
from clinic.qc.findings import MAX_EXAMPLES, make_finding
from clinic.qc.rules.catalogue import Rule
from clinic.qc.rules.scope import Fault
from clinic.results import MAX_LISTED_ROWS, Finding, Severity, counted, digest_of, listed

_MAX_SENTENCES = 4
_MAX_NAMES = 15
_MANY = 3
_DATA_TYPE = "SP0013"


@dataclass(frozen=True, eq=False)
class Breach:
    """A finding, with what is needed to tell whether another has the same cause."""

    finding: Finding
    topic: str = ""
    #: A byte for each row. 0 where the finding's list of rows is all that is known.
    rows: int = 0
    odd_rows: int = 0
    plural: str = ""
    keys: tuple[str, ...] = ()

    @staticmethod
    def of(rule: Rule, severity: Severity, dataset: Dataset, fault: Fault | Finding) -> "Breach":
        if isinstance(fault, Finding):
            is_whole = fault.n_rows == len(fault.rows)
            rows = sum(1 << 8 * (row - 1) for row in fault.rows) if is_whole else 0
            return Breach(replace(fault, dataset=dataset.name or fault.dataset), "", rows, rows)
        finding = make_finding(
            rule.id,
            severity,
            dataset,
            fault.sentence,
            fault.variables,
            rows_of(fault.rows or b""),
            beside=fault.beside,
            telling=fault.telling,
        )
        digest = digest_of(finding.digest, fault.exact) if fault.exact else finding.digest
        rows = int.from_bytes(fault.rows or b"", "little")
        odd_rows = int.from_bytes(fault.odd_rows, "little") if fault.odd_rows else rows
        finding = replace(finding, p21_id=rule.p21_id, digest=digest)
        return Breach(finding, fault.topic, rows, odd_rows, fault.plural, tuple(fault.keys))

    @cached_property
    def size(self) -> int:
        return self.odd_rows.bit_count() or self.finding.n_rows

    def explains(self, other: "Breach") -> bool:
        mine, theirs = self.finding, other.finding
        if not mine.n_rows or not theirs.n_rows:
            same_variable = mine.variables[:1] == theirs.variables[:1] != ()
            return same_variable and self.topic == other.topic != ""
        if not set(mine.variables) & set(theirs.variables):
            return bool(set(mine.variables) & set(other.keys)) and self.odd_rows == other.odd_rows
        if not self.rows or not other.rows:
            return (mine.n_rows, mine.rows) == (theirs.n_rows, theirs.rows)
        if self.rows == other.rows or self.odd_rows == other.odd_rows:
            return True
        # The other is computed from the variable that is wrong here, or is the same pair reversed.
        if set(mine.variables) == set(theirs.variables) and len(mine.variables) > 1:
            return other.odd_rows & ~self.rows == 0
        return mine.variables[0] in theirs.variables and other.odd_rows & ~self.odd_rows == 0


def by_cause(breaches: Iterable[Breach]) -> list[Finding]:
    """The worst and widest breach of each fault speaks for it. Ties go to the earlier rule."""
    causes: list[list[Breach]] = []
    by_variable: defaultdict[str, list[list[Breach]]] = defaultdict(list)
    for breach in sorted(breaches, key=lambda b: (b.finding.severity.rank, -b.size, b.keys)):
        variables = breach.finding.variables or ("",)
        near = (cause for name in (*variables, *breach.keys) for cause in by_variable[name])
        cause = next((c for c in near if any(member.explains(breach) for member in c)), None)
        if cause is None:
            causes.append(cause := [])
        cause.append(breach)
        for name in variables:
            by_variable[name].append(cause)
    merged = [replace(cause[0], finding=_with_related(cause)) for cause in causes]
    # Ten labels that break one rule are one job to mend, and so are ten missing variables.
    n_alike = Counter(breach.plural for breach in merged)
    plurals = [plural for plural, n in n_alike.items() if plural and n >= _MANY]
    return [
        *_folded([breach for breach in merged if not breach.topic]),
        *by_rule(breach for breach in merged if breach.topic and breach.plural not in plurals),
        *(_in_plural([b for b in merged if b.plural == plural]) for plural in plurals),
    ]


def by_rule(breaches: Iterable[Breach]) -> list[Finding]:
    """One finding for each rule."""
    rules: defaultdict[str, list[Breach]] = defaultdict(list)
    for breach in breaches:
        rules[breach.finding.rule].append(breach)
    return list(map(_joined, rules.values()))


def _with_related(cause: Sequence[Breach]) -> Finding:
    head, *others = (breach.finding for breach in cause)
    if not others:
        return head
    rules = {rule for finding in (head, *others) for rule in (finding.rule, *finding.related)}
    # What another breach says of another variable may be the very cause, above all of an input.
    told = {head.variables[:1]: head.message}
    for finding in sorted(others, key=lambda f: not set(f.variables) < set(head.variables)):
        if set(finding.variables) != set(head.variables):
            told.setdefault(finding.variables[:1], finding.message)
    return replace(
        head,
        message=" ".join(list(told.values())[:_MANY]),
        variables=tuple(dict.fromkeys(name for f in (head, *others) for name in f.variables)),
        related=tuple(sorted(rules - {head.rule})),
        digest=digest_of(sorted(finding.digest for finding in (head, *others))),
    )


def _folded(breaches: Sequence[Breach]) -> Iterator[Finding]:
    """Several variables whose values do not fit the spec's data type are one job to mend."""
    alike: defaultdict[object, list[Breach]] = defaultdict(list)
    for breach in breaches:
        finding = breach.finding
        words = finding.message.partition(" ")[2].partition(" on ")[0]
        alike[words if finding.rule == _DATA_TYPE else breach].append(breach)
    for group in alike.values():
        head, *others = (breach.finding for breach in group)
        rest = listed(f"{f.variables[0]} ({counted(f.n_rows, 'row')})" for f in others)
        message = f"{head.message} Likewise {rest}."
        yield replace(_joined(group), message=message, examples=head.examples) if others else head


def _in_plural(breaches: Sequence[Breach]) -> Finding:
    names = tuple(breach.finding.variables[0] for breach in breaches)
    message = breaches[0].plural.format(listed(names, limit=_MAX_NAMES))
    return replace(_with_related(breaches), message=message, variables=names)


def _joined(breaches: Sequence[Breach]) -> Finding:
    findings = [breach.finding for breach in breaches]
    if len(findings) == 1:
        return findings[0]
    sentences = [finding.message for finding in findings]
    if len(sentences) > _MAX_SENTENCES:
        rest = [
            name for finding in findings[_MAX_SENTENCES - 1 :] for name in finding.variables[:1]
        ]
        sentences[_MAX_SENTENCES - 1 :] = [
            f"Likewise {listed(rest, limit=_MAX_NAMES) or 'others'}."
        ]
    rows = 0
    for breach in breaches:
        rows |= breach.rows
    unknown = (breach.finding.n_rows for breach in breaches if not breach.rows)
    return replace(
        findings[0],
        severity=min((finding.severity for finding in findings), key=lambda worst: worst.rank),
        message=" ".join(sentences),
        variables=tuple(dict.fromkeys(name for f in findings for name in f.variables)),
        n_rows=max([rows.bit_count(), *unknown]),
        rows=tuple(sorted({row for f in findings for row in f.rows})[:MAX_LISTED_ROWS]),
        examples=tuple(example for f in findings for example in f.examples[:2])[:MAX_EXAMPLES],
        related=tuple(sorted({rule for finding in findings for rule in finding.related})),
        digest=digest_of(sorted(finding.digest for finding in findings)),
    )
