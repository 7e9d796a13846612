"""The running account of a check, in which every printed figure is entered once."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

from clinic.qc.tables.figures import Figure, figures_in, is_figures, sizes_in
from clinic.qc.tables.labels import is_p_value, key, loose_key, split_statistics
from clinic.qc.tables.printed import Document, Heading, Table
from clinic.qc.tables.prose import stated_in, stated_in_heading
from clinic.qc.tables.results import Cause, Mismatch, TableCheck, Unchecked
from clinic.qc.tables.volatile import steady
from clinic.results import MAX_LISTED_ROWS, digest_of

HEADER = "column header"
#: How the reason starts for a figure that is in no cell.
IN_WORDS = "it stands in the"
#: A table's number, a time of day, or a figure that `stated_in` finds.
_NO_RESULT = re.compile(r"\.\d+\.\d|\d:\d\d|=")


@dataclass(frozen=True)
class Place:
    """Where a figure stands: its row's labels, and its column's."""

    path: tuple[str, ...]
    column: str = ""
    headings: tuple[str, ...] = ()

    @staticmethod
    def of(table: Table, path: tuple[str, ...], column: int) -> "Place":
        return Place(path, table.column_labels[column], tuple(table.column_texts[column]))

    @property
    def row(self) -> str:
        return " / ".join(self.path)


@dataclass
class Tally:
    #: What the shell sets aside: a row, a column, or both as in `Race / p-value`.
    names_aside: Sequence[str] = ()
    max_subjects: int | None = MAX_LISTED_ROWS
    n_checked: int = 0
    mismatches: list[Mismatch] = field(default_factory=list)
    unchecked: list[Unchecked] = field(default_factory=list)
    set_aside: list[Unchecked] = field(default_factory=list)
    _names_used: set[str] = field(default_factory=set)

    def aside(self, place: Place) -> str | None:
        """The name by which the shell sets this place aside."""
        if not self.names_aside:
            return None
        labels = [*place.path, *place.headings, *["p-value"] * any(map(is_p_value, place.headings))]
        labels += [split_statistics(label)[0] or label for label in labels]
        known = {form(label) for label in labels for form in (key, loose_key)}
        for name in self.names_aside:
            if key(name) in known or all(key(part) in known for part in name.split(" / ")):
                self._names_used.add(name)
                return name
        return None

    def skip(self, place: Place, text: str, reason: str, n_figures: int | None = None) -> None:
        """Enter figures that are not checked, whether or not the shell sets them aside."""
        n_figures = len(figures_in(text)) if n_figures is None else n_figures
        if n_figures:
            name = self.aside(place)
            cell = Unchecked(place.row, place.column, text, n_figures, name or reason)
            (self.set_aside if name else self.unchecked).append(cell)

    def mismatch(
        self,
        place: Place,
        statistic: str,
        figure: Figure | None,
        expected: str,
        explained: tuple[Cause | None, str],
        source: str = "",
        subjects: Sequence[str] = (),
    ) -> None:
        cell = (place.row, place.column, statistic, figure.text if figure else "", expected)
        listed = tuple(subjects[: self.max_subjects])
        self.mismatches.append(
            Mismatch(*cell, *explained, digest_of(*cell), source, len(subjects), listed)
        )

    def skip_prose(self, document: Document) -> None:
        """Enter the results that titles, footnotes and labels state, as in `Male (N=111)`."""
        for kind, lines in (("titles", document.titles), ("footnotes", document.footnotes)):
            for line in lines:
                # Figures that stand alone there may be a row that was not known for one.
                if is_figures(line) and steady(line) == line and not _NO_RESULT.search(line):
                    self.skip(Place((kind,)), line, _in_words(kind))
                    continue
                self._skip_stated(Place((kind,)), stated_in(steady(line)), kind)
        for table in document.tables:
            for heading in chain.from_iterable(table.headings):
                if not _is_bare(heading):
                    place = Place((HEADER,), table.column_labels[heading.first], ("labels",))
                    stated = stated_in_heading(heading.text, document.footnotes)
                    self._skip_stated(place, stated, "labels")
            for row in table.rows:
                for label in row.cells[: table.n_stubs]:
                    self._skip_stated(Place(row.path, "", ("labels",)), stated_in(label), "labels")

    def _skip_stated(self, place: Place, texts: Sequence[str], kind: str) -> None:
        for text in texts:
            self.skip(place, text, _in_words(kind), len(figures_in(text)) or 1)

    def result(self, name: str, document: Document, shell: str | None) -> TableCheck:
        gaps = ["The file holds no table."] * (not document.tables)
        idle = [name for name in self.names_aside if name not in self._names_used]
        return TableCheck(
            name,
            document.titles,
            shell,
            self.n_checked,
            tuple(self.mismatches),
            unchecked=tuple(self.unchecked),
            set_aside=tuple(self.set_aside),
            notes=tuple(f"set_aside names {name!r}, which the table lacks." for name in idle),
            gaps=tuple(gaps),
        )


def header_figures(table: Table) -> Iterator[tuple[Heading, Place, Figure]]:
    """Each N of the column header, and each heading that is a bare number."""
    for headings in table.headings:
        for heading in headings:
            figures = figures_in(heading.text) if _is_bare(heading) else sizes_in(heading.text)
            place = Place.of(table, (HEADER,), heading.first)
            if heading.last > heading.first:
                spanned = table.column_labels[heading.first : heading.last + 1]
                shared = zip(*(label.split(" / ") for label in spanned), strict=False)
                name = " / ".join(parts[0] for parts in shared if len(set(parts)) == 1)
                place = Place(place.path, name or place.column, place.headings)
            for figure in figures:
                yield heading, place, figure


def _is_bare(heading: Heading) -> bool:
    return heading.text.strip().isdecimal()


def _in_words(kind: str) -> str:
    return f"{IN_WORDS} {kind}; check it by eye, then set '{kind}' aside"
