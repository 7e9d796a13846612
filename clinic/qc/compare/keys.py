"""Chooses the keys: those that were declared or that ADaM implies, extended until unique."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from clinic.datasets.column import Column, group_ids
from clinic.qc.compare.matching import Matching, match, tied_rows
from clinic.qc.compare.result import KeySource
from clinic.qc.compare.rows import Rows
from clinic.qc.compare.sides import Sides
from clinic.qc.compare.wording import key_text, listed
from clinic.results import counted

# What tells a subject's records apart, best first. Each side derives ASEQ, so that comes last.
_IDENTIFIERS = (
    "STUDYID USUBJID PARAMCD PARAM ..TESTCD QNAM IDVARVAL APERIOD APHASEN APHASE AVISITN AVISIT "
    "ATPTN ATPT BASETYPE DTYPE PARQUAL PARCAT\\d+ (?!SRC|A)..SEQ AESEQ VISITNUM VISIT "
    "..TPTNUM ..TPT ADT ADTM ATM ADY SRCDOM SRCSEQ ..SPID ..DECOD ..TERM ..TRT ASTDT ASTDTM "
    "AENDT ..DTC ..STDTC ASEQ SEQ"
)
_MAX_CANDIDATES = 100


@dataclass(frozen=True)
class Choice:
    matching: Matching
    source: KeySource
    notes: tuple[str, ...] = ()


def choose_keys(sides: Sides, declared: Iterable[tuple[KeySource, tuple[str, ...]]]) -> Choice:
    """Pair the rows by the first of the declared keys that both sides have, or by inferred ones."""
    notes = []
    for source, keys in declared:
        absent = [key for key in keys if key not in sides.base or key not in sides.other]
        if source is KeySource.METADATA:
            absent += [key for key in keys if key in sides.ignored]
        if keys and not absent:
            matching = match(sides, keys)
            if not matching.unique and (more := _extension(sides, matching, _identifiers(sides))):
                notes.append(
                    f"The declared key is not unique: {describe_ties(matching)}. "
                    f"It was extended with {', '.join(more)}."
                )
                matching = match(sides, keys + more)
            return Choice(matching, source, tuple(notes))
        if keys:
            notes.append(
                f"The key {', '.join(keys)} from the {source} was not used, "
                f"since {listed(absent)} cannot be compared."
            )
    return Choice(_infer(sides), KeySource.INFERRED, tuple(dict.fromkeys(notes)))


def suggest_keys(sides: Sides, matching: Matching) -> tuple[str, ...]:
    """Keys that are unique on both sides, of any variables. Empty where rows repeat in full."""
    more = _extension(sides, matching, _identifiers(sides) + sides.shared)
    return matching.paired.keys + more if more else ()


def describe_ties(matching: Matching) -> str:
    keys, paired = matching.paired.keys, matching.paired
    counts = [
        f"{counted(len(rows), 'row')} in {side}"
        for side, rows in zip(paired.sides, matching.tied, strict=True)
        if rows
    ]
    first = next(rows for rows in matching.tied if rows)
    return f"{' and '.join(counts)} share their keys, such as {key_text(first.at([0]), keys)[0]}"


def _infer(sides: Sides) -> Matching:
    shared = sides.shared
    subject = _first(shared, "USUBJID SUBJID .*(SUBJ|PAT).* .*ID .*")
    if sides.name == "ADSL" and subject == ("USUBJID",):
        return match(sides, subject)
    # An occurrence keeps the sequence number of its SDTM record, as AESEQ in ADAE.
    record = _first(shared, f"PARAMCD {re.escape(sides.name[-2:])}SEQ (?!SRC)..SEQ")
    matching = match(sides, tuple(dict.fromkeys(subject + record)))
    if matching.unique:
        return matching
    candidates = _identifiers(sides)
    more = _extension(sides, matching, candidates, partial=True)
    if more:
        matching = match(sides, matching.paired.keys + more)
    # A few ties are a fault. Ties throughout are a structure that ADaM has no name for.
    n_rows = sides.base.n_rows + sides.other.n_rows
    throughout = sum(map(len, matching.tied)) > max(8, n_rows / 2)
    if throughout and (keys := suggest_keys(sides, matching)):
        return match(sides, keys)
    return matching


def _first(names: Sequence[str], patterns: str) -> tuple[str, ...]:
    return tuple(_like(names, patterns)[:1])


def _like(names: Sequence[str], patterns: str) -> list[str]:
    return [name for pattern in patterns.split() for name in names if re.fullmatch(pattern, name)]


def _identifiers(sides: Sides) -> list[str]:
    return _like(sides.shared, _IDENTIFIERS)


def _extension(
    sides: Sides, matching: Matching, candidates: Sequence[str], partial: bool = False
) -> tuple[str, ...]:
    """A few candidates that tell all tied rows apart or, if `partial`, as many as any can."""
    keys = matching.paired.keys
    start = [_Ties.of(rows, sides.key_columns(rows, keys)) for rows in matching.tied]
    ties, added = start, []
    for name in [name for name in dict.fromkeys(candidates) if name not in keys][:_MAX_CANDIDATES]:
        if not _surplus(ties):
            break
        fewer = [tie.apart_by([name]) for tie in ties]
        if _surplus(fewer) < _surplus(ties):
            ties = fewer
            added.append(name)
    if _surplus(ties) and not partial:
        return ()
    # A key that is not needed turns a changed value into a lost row and a new one.
    for name in added[-2::-1]:
        rest = [other for other in added if other != name]
        if _surplus(tie.apart_by(rest) for tie in start) == _surplus(ties):
            added = rest
    return tuple(added)


@dataclass(frozen=True)
class _Ties:
    """Rows that the keys so far do not tell apart, and the group of each."""

    rows: Rows
    groups: Column[object]

    @staticmethod
    def of(rows: Rows, columns: Sequence[Column[object]]) -> "_Ties":
        groups = group_ids(columns)
        tied = tied_rows(groups.codes)
        return (
            _Ties(rows, groups)
            if len(tied) == len(rows)
            else _Ties(rows.at(tied), groups.take(tied))
        )

    def apart_by(self, names: Sequence[str]) -> "_Ties":
        return _Ties.of(self.rows, [self.groups, *self.rows.columns(names)]) if self.rows else self


def _surplus(ties: Iterable[_Ties]) -> int:
    return sum(len(tie.groups) - len(tie.groups.values) for tie in ties)
