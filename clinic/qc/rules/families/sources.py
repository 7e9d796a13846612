"""Agreement with ADSL and with SDTM."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from clinic.datasets.column import Column, Mask, rows_of, zip_columns
from clinic.datasets.values import Value, VarType, is_missing, show
from clinic.qc.compare.diagnosis import diagnose
from clinic.qc.compare.result import CauseKind
from clinic.qc.findings import Shown, quoted
from clinic.qc.rules.masks import among, either, every, inverse, values_on, where
from clinic.qc.rules.names import Binding, fill
from clinic.qc.rules.result import Reason
from clinic.qc.rules.scope import (
    Fault,
    Join,
    NotApplicableError,
    Outcomes,
    Scope,
    matches_in,
    on_rows,
)
from clinic.results import counted, listed


@dataclass(frozen=True)
class KnownSubject:
    source: str

    def statement(self) -> str:
        return f"Every USUBJID must be in {self.source}."

    def run(self, scope: Scope) -> Outcomes:
        rows = every(inverse(scope.join(self.source).found), scope.filled("USUBJID"))
        subjects = sorted(map(quoted, values_on(scope.dataset.column("USUBJID"), rows)))
        clause = f"USUBJID is not in {self.source}"
        yield on_rows(rows, clause, ["USUBJID"], listed(subjects, limit=4))


@dataclass(frozen=True)
class SameValues:
    source: str
    #: Unset for all that the two datasets share.
    variable: str = ""

    def statement(self) -> str:
        what = self.variable or f"A variable that {self.source} also has"
        return f"{what} must have the value that the subject has in {self.source}."

    def run(self, scope: Scope) -> Outcomes:
        if not (self.source == "ADSL" and scope.is_adsl):
            join = scope.join(self.source)
            names = scope.keys(self.variable) or scope.dataset.names
            yield from _agreement(scope, join, [name for name in names if name != "USUBJID"])


@dataclass(frozen=True)
class SameRecord:
    """Follows each --SEQ back to its record in SDTM."""

    #: What must hold of the record: its `presence`, or the same `values`.
    needs: str

    def statement(self) -> str:
        if self.needs == "presence":
            return "USUBJID and --SEQ must point to a record of that SDTM domain."
        return (
            "A variable of an SDTM domain must have the value of the record that --SEQ points to."
        )

    def run(self, scope: Scope) -> Outcomes:
        if not scope.study.sdtm:
            raise NotApplicableError(Reason.NO_SDTM)
        for sequence, binding in scope.matches("--SEQ"):
            if (domain := binding["--"]) not in scope.study.sdtm:
                continue
            join = scope.join(domain, sequence)
            if self.needs == "presence":
                rows = every(scope.filled(sequence), scope.join(domain).found, inverse(join.found))
                yield on_rows(rows, f"{sequence} points to no record of {domain}", [sequence])
            else:
                names = [n for n in scope.dataset.names if n.startswith(domain) and n != sequence]
                yield from _agreement(scope, join, names)


@dataclass(frozen=True)
class AllRecords:
    source: str

    def statement(self) -> str:
        return f"Every record of {self.source} must be in the dataset."

    def run(self, scope: Scope) -> Outcomes:
        source, keys = scope.source(self.source), ("USUBJID", f"{self.source}SEQ")
        lost = rows_of(inverse(Join(source, scope.dataset, keys).found))
        subjects, numbers = source.columns(keys)
        records = sorted(f"{show(subjects[row])} {keys[1]} {show(numbers[row])}" for row in lost)
        sentence = f"The dataset lacks {counted(len(lost), 'record')} of {self.source}"
        fault = Fault(f"{sentence}: {listed(records, limit=4)}.", keys[1:], exact=records)
        yield fault if lost else None


@dataclass(frozen=True)
class KnownSource:
    #: Whether SRCDOM may also name an ADaM dataset.
    or_adam: bool

    def statement(self) -> str:
        return f"SRCDOM must name an SDTM domain{' or an ADaM dataset' * self.or_adam}."

    def run(self, scope: Scope) -> Outcomes:
        study = scope.study
        if not study.sdtm:
            raise NotApplicableError(Reason.NO_SDTM)
        # A domain may be split into datasets such as LBCH and LBHE.
        known = {None, *study.sdtm, *(name[:2] for name in study.sdtm)}
        known.update(study.adam if self.or_adam else ())
        column = scope.dataset.column(*scope.keys("SRCDOM"))
        unknown = {value: quoted(value) for value in column.values if value not in known}
        clause = f"SRCDOM names no {'dataset' if self.or_adam else 'SDTM domain'} of the study"
        if not self.or_adam and unknown.keys() & study.adam.keys():
            clause += ", and ADaMIG 1.0 allows no ADaM dataset there,"
        yield on_rows(among(column, unknown), clause, ["SRCDOM"], listed(unknown.values()))


@dataclass(frozen=True)
class AmongAdsl:
    variable: str
    among: str
    unless: str = ""

    def statement(self) -> str:
        start = f"Where there is no {self.unless}, " if self.unless else ""
        options = listed(self.among.split(), "or")
        return f"{start}{self.variable} must be the subject's value of one of ADSL's {options}."

    def run(self, scope: Scope) -> Outcomes:
        if self.variable not in scope.dataset or self.unless in scope.dataset:
            return
        join = scope.join("ADSL")
        names = [name for among in self.among.split() for name, _ in matches_in(scope.adsl, among)]
        if not names:
            return
        columns = [join.column(name) for name in names]
        strange = where(
            lambda value, options: not is_missing(value) and value not in options,
            scope.dataset.column(self.variable),
            zip_columns(columns),
        )
        beside = {
            f"ADSL.{name}": Shown(column, scope.adsl.variable(name).kind)
            for name, column in zip(names, columns, strict=True)
        }
        clause = f"{self.variable} is not the subject's {listed(names, 'or')} in ADSL"
        yield on_rows(every(strange, join.found), clause, [self.variable], beside=beside)


@dataclass(frozen=True)
class _Indexed:
    #: A variable of ADSL.
    target: str
    #: The variable that fills in each placeholder of `target`, row by row.
    index: Mapping[str, str]

    def _indices(self) -> str:
        return listed(f"{placeholder} is {name}" for placeholder, name in self.index.items())

    def _targets(self, scope: Scope) -> Column[str | None]:
        columns = scope.dataset.columns(scope.keys(" ".join(self.index.values())))

        def target(values: tuple[Value, ...]) -> str | None:
            binding: Binding = {
                placeholder: show(value).zfill(len(placeholder))
                for placeholder, value in zip(self.index, values, strict=True)
            }
            return None if any(map(is_missing, values)) else fill(self.target, binding)

        return zip_columns(columns).map(target)


@dataclass(frozen=True)
class IndexedPresence(_Indexed):
    #: A variable whose value makes the rule apply to a row.
    when: str = ""

    def statement(self) -> str:
        start = f"Where {self.when} has a value, " if self.when else ""
        return f"{start}ADSL must have {self.target}, where {self._indices()}."

    def run(self, scope: Scope) -> Outcomes:
        targets, names = self._targets(scope), list(self.index.values())
        absent = {name for name in targets.values if name and not matches_in(scope.adsl, name)}
        rows = every(among(targets, absent), *map(scope.filled, scope.keys(self.when)))
        lacking = listed(sorted(values_on(targets, rows)), "or")
        yield on_rows(rows, f"ADSL has no {lacking} for the {listed(names)}", names)


@dataclass(frozen=True, kw_only=True)
class IndexedValue(_Indexed):
    variable: str

    def statement(self) -> str:
        return (
            f"{self.variable} must be the subject's {self.target} in ADSL, where {self._indices()}."
        )

    def run(self, scope: Scope) -> Outcomes:
        if self.variable not in scope.dataset:
            return
        targets, join = self._targets(scope), scope.join("ADSL")
        own, kind = scope.dataset.column(self.variable), scope.dataset.variable(self.variable).kind
        for target in sorted(name for name in targets.values if name and name in scope.adsl):
            theirs = join.column(target)
            differ = where(
                lambda a, b: a != b and not is_missing(a) and not is_missing(b), own, theirs
            )
            yield on_rows(
                every(differ, among(targets, [target])),
                f"{self.variable} is not the subject's {target} in ADSL",
                [self.variable, *self.index.values()],
                beside={f"ADSL.{target}": Shown(theirs, kind)},
            )


def _agreement(scope: Scope, join: Join, names: Sequence[str]) -> Iterator[Fault | None]:
    """Variables that differ on the same rows for the same cause make one fault."""
    source = join.source
    alike: defaultdict[tuple[Mask, str], list[str]] = defaultdict(list)
    for name in names:
        if name in source:
            yield None
            if join.agrees(name, scope.dataset.column(name)):
                continue
            rows, cause = _difference(scope, join, name)
            if 1 in rows:
                alike[rows, cause].append(name)
    for (rows, cause), group in alike.items():
        beside = {
            f"{source.name}.{name}": Shown(join.column(name), source.variable(name).kind)
            for name in group
        }
        clause = f"{listed(group)} {'differ' if group[1:] else 'differs'} from {source.name}"
        yield on_rows(rows, clause, group, cause, beside=beside)


def _difference(scope: Scope, join: Join, name: str) -> tuple[Mask, str]:
    variable, other = scope.dataset.variable(name), join.source.variable(name)
    own, theirs = scope.dataset.column(name), join.column(name)
    if {variable.type, other.type} == set(VarType):
        # The type is another rule's matter, and in a CSV only a guess.
        own = own.map(lambda value: show(value, variable.kind) or None)
        theirs = theirs.map(lambda value: show(value, other.kind) or None)
    if own.codes == theirs.codes and list(own.values) == list(theirs.values):
        return b"", ""
    # A subject's hundred rows are one piece of evidence, not a hundred.
    triples = zip_columns([join.rows, theirs, own])
    joined = [triple for triple in triples.values if triple[0] is not None]
    sides: list[Column[Any]] = [Column.of(triple[side] for triple in joined) for side in (1, 2)]
    causes = diagnose(sides[0], sides[1], variable, (join.source.name, scope.dataset.name))
    masks = [among(triples, map(joined.__getitem__, cause.rows)) for cause in causes]
    texts = [
        cause.text.rstrip(".") + f" ({counted(rows.count(1), 'row')})" * bool(causes[1:])
        for cause, rows in zip(causes, masks, strict=True)
        if cause.kind is not CauseKind.UNEXPLAINED
    ]
    return either(bytes(len(own)), *masks), "; ".join(texts[:3])
