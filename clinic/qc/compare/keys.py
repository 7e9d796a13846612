"""Chooses the keys: those that were declared or that ADaM implies, extended until unique."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from clinic.datasets.column import Column, row_ids
from clinic.datasets.values import Value
from clinic.qc.compare.matching import Matching, tied_rows
from clinic.qc.compare.result import KeySource
from clinic.qc.compare.rows import Rows
from clinic.qc.compare.sides import Sides
from clinic.qc.compare.wording import key_text
from clinic.results import counted, listed

# What tells a subject's records apart, best first. Each side derives ASEQ, so that comes last.
_IDENTIFIERS = (
    "STUDYID USUBJID PARAMCD PARAM ..TESTCD QNAM IDVARVAL APERIOD APHASEN APHASE AVISITN AVISIT "
    "ATPTN ATPT BASETYPE DTYPE PARQUAL PARCAT\\d+ (?!SRC|A)..SEQ AESEQ VISITNUM VISIT "
    "..TPTNUM ..TPT ADT ADTM ATM ADY SRCDOM SRCSEQ ..SPID ..DECOD ..TERM ..TRT ASTDT ASTDTM "
    "AENDT ..DTC ..STDTC ASEQ SEQ"
)
_MAX_CANDIDATES = 100
_AT_ONCE = 3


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
            matching = Matching(sides, keys)
            if not matching.unique and (more := _extension(sides, matching, _identifiers(sides))):
                notes.append(
                    f"The declared key is not unique: {describe_ties(sides, matching)}. "
                    f"It was extended with {', '.join(more)}."
                )
                matching = Matching(sides, keys + more)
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
    return matching.keys + more if more else ()


def describe_ties(sides: Sides, matching: Matching) -> str:
    counts = [
        f"{counted(len(rows), 'row')} in {side}"
        for side, rows in zip(sides.labels, matching.tied, strict=True)
        if rows
    ]
    first = next(rows for rows in matching.tied if rows)
    example = key_text(first.at([0]), matching.keys)[0]
    return f"{' and '.join(counts)} share their keys, such as {example}"


def _infer(sides: Sides) -> Matching:
    shared = sides.shared
    subject = _first(shared, "USUBJID SUBJID .*(SUBJ|PAT).* .*ID .*")
    if sides.name == "ADSL" and subject == ("USUBJID",):
        return Matching(sides, subject)
    # An occurrence keeps the sequence number of its SDTM record, as AESEQ in ADAE.
    record = _first(shared, f"PARAMCD {re.escape(sides.name[-2:])}SEQ (?!SRC)..SEQ")
    matching = Matching(sides, tuple(dict.fromkeys(subject + record)))
    if matching.unique:
        return matching
    candidates = _identifiers(sides)
    more = _extension(sides, matching, candidates, partial=True)
    if more:
        matching = Matching(sides, matching.keys + more)
    # A few ties are a fault. Ties throughout are a structure that ADaM has no name for.
    n_rows = sides.base.n_rows + sides.other.n_rows
    throughout = sum(map(len, matching.tied)) > max(8, n_rows / 2)
    if throughout and (keys := suggest_keys(sides, matching)):
        return Matching(sides, keys)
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
    keys = matching.keys
    whole = Rows(sides.base), Rows(sides.other)
    start = [_Ties.of(rows, sides.key_columns(rows, keys)) for rows in whole]
    ties, added = start, []
    names = [name for name in dict.fromkeys(candidates) if name not in keys][:_MAX_CANDIDATES]
    for index, name in enumerate(names):
        if not _surplus(ties):
            break
        if index % _AT_ONCE == 0:
            for tie in ties:
                tie.rows.columns(names[index : index + _AT_ONCE])  # One pass loads them all.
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
    """Rows among which are all that the keys so far, in `columns`, do not tell apart."""

    rows: Rows
    columns: Sequence[Column[Value]]
    #: How many more rows there are than keys.
    surplus: int

    @staticmethod
    def of(rows: Rows, columns: Sequence[Column[Value]]) -> "_Ties":
        ids = row_ids(columns)
        surplus = len(ids) - len(set(ids))
        if surplus * 16 > len(ids):  # Picking out so many would cost more than it saves.
            return _Ties(rows, columns, surplus)
        tied = tied_rows(ids) if surplus else []
        return _Ties(rows.at(tied), [column.take(tied) for column in columns], surplus)

    def apart_by(self, names: Sequence[str]) -> "_Ties":
        known = [column.codes for column in self.columns]
        columns = self.rows.columns(names) if self.surplus else ()
        fresh = [c for c in columns if len(c.values) > 1 and c.codes not in known]
        return _Ties.of(self.rows, [*self.columns, *fresh]) if fresh else self


def _surplus(ties: Iterable[_Ties]) -> int:
    return sum(tie.surplus for tie in ties)
