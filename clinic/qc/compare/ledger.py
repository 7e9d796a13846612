"""Turns what was found into `Difference`s, each with its examples, digest and listed rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from operator import add

from clinic.datasets.column import Column
from clinic.datasets.dataset import Dataset, Variable
from clinic.datasets.values import Kind, Value, show
from clinic.qc.compare.cells import Cells, Diagnosis, Pair
from clinic.qc.compare.conventions import grade_of
from clinic.qc.compare.listing import Listing
from clinic.qc.compare.result import (
    MAX_EXAMPLES,
    MAX_POINTS,
    CauseKind,
    Difference,
    RowExample,
    Topic,
)
from clinic.qc.compare.rows import Paired, Rows, spread
from clinic.qc.compare.wording import key_text, key_values
from clinic.results import Grade, digest_of, listed

#: Variable, keys, the two row numbers and the two values.
Detail = tuple[str, str, int | None, int | None, object, object]


@dataclass
class Ledger:
    name: str
    paired: Paired
    #: The grades that the settings give to variables.
    grades: Mapping[str, Grade]
    listing: Listing | None
    _key_texts: dict[Dataset, list[str]] = field(default_factory=dict)
    _entries: list[tuple[Difference, Iterable[Detail]]] = field(default_factory=list)

    def grade(self, variable: Variable) -> Grade:
        return self.grades.get(variable.key) or grade_of(variable, self.paired.keys)

    def draft(self, topic: Topic, grade: Grade, message: str, *content: object) -> Difference:
        """A difference whose digest covers `content`."""
        return Difference(self.name, topic, grade, message, digest_of(self.name, topic, *content))

    def add(self, difference: Difference, details: Iterable[Detail]) -> None:
        """`details` is read only if the whole list is wanted."""
        self._entries.append((difference, details))

    def add_cells(self, group: Sequence[Diagnosis], where: str, rows: Sequence[int]) -> None:
        """Cells of one cause and one grade, which lie in `rows`."""
        first, names = group[0], tuple(diagnosis.cells.variable.key for diagnosis in group)
        parts = [diagnosis.cells for diagnosis in group]
        content = sorted((cells.variable.key, self._cells_digest(cells)) for cells in parts)
        message = f"{listed(names)}: {first.text}."
        rekeyed = first.kind is CauseKind.KEY_CHANGED
        grade = Grade.CRITICAL if rekeyed else self.grade(first.cells.variable)
        each = max(1, MAX_EXAMPLES // len(parts))
        examples = (e for cells in parts for e in self.examples(cells, _varied(cells, each)))
        pairs = (pair for cells in parts for pair in spread(cells.pairs.values, MAX_POINTS))
        points = [(a, b) for a, b in pairs if isinstance(a, float) and isinstance(b, float)]
        difference = replace(
            self.draft(Topic.VALUES, grade, message, content),
            kind=first.kind,
            variables=names,
            n_cells=sum(map(len, parts)),
            n_rows=len(rows),
            n_subjects=n_subjects(self.paired.base.at(rows)),
            where=where,
            examples=tuple(islice(examples, MAX_EXAMPLES)),
            points=tuple(spread(points, MAX_POINTS)),
        )
        self.add(difference, (detail for cells in parts for detail in self.details(cells)))

    def examples(self, cells: Cells, indexes: Sequence[int]) -> Iterator[RowExample]:
        view = self.paired.at([cells.rows[index] for index in indexes])
        keys = key_values(view.base, self.paired.keys)
        for at, index in enumerate(indexes):
            base, other = _shown(cells.pairs[index], cells.variable.kind)
            rows = view.base.numbers[at] + 1, view.other.numbers[at] + 1
            yield RowExample(keys[at], *rows, cells.variable.key, base, other)

    def details(self, cells: Cells) -> Iterator[Detail]:
        view, kind = self.paired.at(cells.rows), cells.variable.kind
        shown = [_shown(pair, kind) for pair in cells.pairs.values]
        keys = key_text(view.base, self.paired.keys)
        rows = zip(keys, view.base.numbers, view.other.numbers, cells.pairs.codes, strict=True)
        for key, ours, theirs, code in rows:
            yield cells.variable.key, key, ours + 1, theirs + 1, *shown[code]

    def values_digest(self, dataset: Dataset, name: str) -> str:
        """A digest of all of a variable's values on one side, each with its row's keys."""
        values = dataset.column(name).map(lambda value: (value,))  # Brackets part it from them.
        return _digest(map(add, self._keys_of(dataset), _reprs(values)))

    def close(self) -> tuple[Difference, ...]:
        """The differences, worst first. Their rows join the listing in that order."""
        self._entries.sort(key=lambda entry: entry[0].rank)
        if self.listing is not None:
            for found, details in self._entries:
                head, tail = (self.name, found.grade, found.label), (found.message,)
                self.listing.extend(head + detail + tail for detail in details)
        return tuple(difference for difference, _ in self._entries)

    def _cells_digest(self, cells: Cells) -> str:
        rows = self.paired.base.at(cells.rows)
        if len(rows) * 4 < rows.dataset.n_rows:
            keys: Iterable[str] = key_text(rows, self.paired.keys)
        else:
            keys = map(self._keys_of(rows.dataset).__getitem__, rows.numbers)
        return _digest(map(add, keys, _reprs(cells.pairs)))

    def _keys_of(self, dataset: Dataset) -> list[str]:
        if dataset not in self._key_texts:
            self._key_texts[dataset] = key_text(Rows(dataset), self.paired.keys)
        return self._key_texts[dataset]


def rows_digest(rows: Rows, names: Iterable[str]) -> str:
    """A digest of these variables' values, whatever the order of the rows and the variables."""
    from hashlib import sha256  # Slow to import.

    names = sorted(names)
    lines = map(",".join, zip(*map(_reprs, rows.columns(names)), strict=True))
    hashes = map(type(sha256()).digest, map(sha256, map(str.encode, lines)))
    return digest_of(names, len(rows), sha256(b"".join(sorted(hashes))).hexdigest())


def n_subjects(rows: Rows) -> int | None:
    return len(next(rows.keys(["USUBJID"])).values) if "USUBJID" in rows.dataset else None


def _shown(pair: Pair, kind: Kind | None) -> tuple[str, str]:
    """As numbers where a clock is too coarse to tell the two apart."""
    base, other = show(pair[0], kind), show(pair[1], kind)
    return (base, other) if base != other else (show(pair[0]), show(pair[1]))


def _reprs(column: Column[Value] | Column[Pair]) -> Iterator[str]:
    return map(list(map(repr, column.values)).__getitem__, column.codes)


def _digest(lines: Iterable[str]) -> str:
    from hashlib import sha256

    return sha256("\n".join(sorted(lines)).encode("utf-8", "backslashreplace")).hexdigest()


def _varied(cells: Cells, limit: int) -> list[int]:
    """The first cells, with as many different pairs of values among them as there are."""
    codes = range(min(limit, len(cells.pairs.values)))
    firsts = [cells.pairs.codes.index(code) for code in codes]
    return sorted(list(dict.fromkeys([*firsts, *range(min(limit, len(cells)))]))[:limit])
