"""With no shell: do percentages follow from n and N, do totals add up, and is each N in ADSL?

The counts themselves are taken as printed, so they stay unchecked.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from clinic.datasets.dataset import Dataset
from clinic.qc.stats import percent
from clinic.qc.tables.causes import Explained, rounding_tie
from clinic.qc.tables.columns import names_and_statistics
from clinic.qc.tables.figures import Figure, figures_in, is_figures
from clinic.qc.tables.labels import (
    COUNTING,
    Stat,
    is_p_value,
    is_population,
    is_total,
    split_statistics,
)
from clinic.qc.tables.printed import Document, PrintedRow, Table
from clinic.qc.tables.readings import count_figures
from clinic.qc.tables.results import Cause, TableCheck
from clinic.qc.tables.sizes import check_sizes
from clinic.qc.tables.tally import Place, Tally, header_figures
from clinic.settings.tables import TableSettings

#: The headings that name a column's arm, from the top down.
_Arm = tuple[str, ...]
_MAX_POOLED_SEARCH = 10
_MAX_BASES = 5
_COLUMN_N, _COUNTED_N, _ROW_TOTAL = "the column's N", "ADSL's count", "the row's total"


@dataclass(eq=False)
class _Entry:
    """One printed figure of an arm."""

    place: Place
    figure: Figure
    is_checked: bool = False
    is_wrong: bool = False

    @property
    def value(self) -> float:
        return float(self.figure.number)


@dataclass
class _Row:
    printed: PrintedRow
    cells: dict[_Arm, dict[Stat, _Entry]]
    #: A percent sign or a label says that its second figures are percentages, not SDs.
    is_certain: bool = False

    def count(self, arm: _Arm) -> float | None:
        entry = self.cells.get(arm, {}).get(Stat.N)
        return entry.value if entry else None

    @property
    def has_percent(self) -> bool:
        return any(Stat.PERCENT in cell for cell in self.cells.values())

    @property
    def is_sum(self) -> bool:
        return bool(self.printed.path) and is_total(self.printed.path[-1])


def check_consistency(
    entry: TableSettings, document: Document, adsl: Dataset | None, tally: Tally
) -> TableCheck:
    notes = ["With no shell nothing is recomputed, but for the Ns. Counts are taken as printed."]
    for table in document.tables:
        check = _Check(table, tally)
        sizes = {arm: (size.place, size.figure) for arm, size in check.sizes.items()}
        found = check_sizes(sizes, table.titles, adsl, entry, tally) if adsl and sizes else None
        if found:
            check.take_counts(found.arms)
            notes += found.notes
        check.run("no arm of ADSL has this name" if adsl else "it needs ADSL; give --data")
        if bases := check.other_bases:
            listed = "; ".join(bases[:_MAX_BASES]) + "; and more" * (len(bases) > _MAX_BASES)
            notes.append(f"Percentages that are not of the column's N: {listed}.")
    tally.skip_prose(document)
    result = tally.result(entry.rtf.name, document, None)
    return replace(result, notes=tuple(dict.fromkeys(notes)))


class _Check:
    def __init__(self, table: Table, tally: Tally) -> None:
        self.table, self.tally = table, tally
        parsed = {n: names_and_statistics(table.column_texts[n]) for n in table.value_columns}
        self.columns = {
            n: (tuple(names) or (table.column_labels[n],), stats)
            for n, (names, stats) in parsed.items()
            if not any(map(is_p_value, table.column_texts[n]))
        }
        self.arms = list(dict.fromkeys(arm for arm, _ in self.columns.values()))
        self.sizes: dict[_Arm, _Entry] = {}
        self.counted: dict[_Arm, float] = {}
        #: The blocks whose percentages are not of the column's N, with what they are of.
        self.other_bases: list[str] = []
        for heading, place, figure in header_figures(table):
            spanned = range(heading.first, heading.last + 1)
            arms = {self.columns[n][0] for n in spanned if n in self.columns}
            if len(arms) == 1 and not arms <= self.sizes.keys() and heading.text != figure.text:
                self.sizes[arms.pop()] = _Entry(place, figure)
            else:
                tally.skip(place, figure.text, "it is not the N of one arm")
        self.rows = [self._read(row) for row in table.rows]
        for row in self.rows[:1] if not self.sizes else ():
            if len(row.printed.path) == 1 and is_population(row.printed.label):
                self.sizes = {arm: c.pop(Stat.N) for arm, c in row.cells.items() if Stat.N in c}

    def take_counts(self, counts: Mapping[_Arm, int]) -> None:
        """Note the Ns that were checked against these counts of ADSL."""
        self.counted = dict(counts)
        for arm, count in counts.items():
            size = self.sizes[arm]
            size.is_checked, size.is_wrong = True, not size.figure.shows(count)
        rest = [arm for arm in self.sizes if arm not in counts]
        if len(rest) == 1 and is_total(rest[0][-1]):
            self.counted[rest[0]] = sum(counts.values())

    def run(self, no_size: str) -> None:
        blocks: dict[tuple[str, ...], list[_Row]] = {}
        for row in self.rows:
            blocks.setdefault(row.printed.path[:-1], []).append(row)
        by_path = {row.printed.path: row for row in self.rows}
        for parent, rows in blocks.items():
            self._percentages(rows, by_path.get(parent))
            self._down(rows)
        self._across()
        for size in self.sizes.values():
            self._close(size, no_size)
        for row in self.rows:
            for cell in row.cells.values():
                for stat, entry in cell.items():
                    lack = "it fits no denominator in sight" if stat is Stat.PERCENT else None
                    self._close(entry, lack or "only a shell can recompute it")

    def _read(self, printed: PrintedRow) -> _Row:
        row = _Row(printed, {})
        announced = (split_statistics(label)[1] for label in reversed(printed.path))
        by_row = next(filter(None, announced), ())
        for column in self.table.value_columns:
            place, text = Place.of(self.table, printed.path, column), printed.cells[column]
            arm, by_column = self.columns.get(column, ((), (Stat.P,)))
            is_own = len(by_column) == 1 and set(by_row) <= COUNTING
            stats = by_column if is_own else by_row or by_column
            is_count = set(stats) <= COUNTING and is_figures(text) and "-" not in text
            pairs = count_figures(text, stats) if is_count else None
            cell = row.cells.setdefault(arm, {})
            if not pairs or any(
                stat in cell or (stat is not Stat.PERCENT and not figure.is_whole)
                for stat, figure in pairs
            ):
                self.tally.skip(place, text, "only a shell can recompute it")
                continue
            row.is_certain |= Stat.PERCENT in stats or any(f.is_percent for f in figures_in(text))
            row.is_certain |= stats in ((Stat.N,), (Stat.EVENTS,))
            cell.update((stat, _Entry(place, figure)) for stat, figure in pairs)
        return row

    def _percentages(self, rows: Sequence[_Row], parent: _Row | None) -> None:
        """One kind of denominator serves a block: the one that most of its percentages follow."""
        shares = [
            (row, arm, cell[Stat.N].value, cell[Stat.PERCENT])
            for row in rows
            for arm, cell in row.cells.items()
            if Stat.N in cell and Stat.PERCENT in cell
        ]
        kinds = dict(self._denominators(rows, parent))

        def expected(kind: str, row: _Row, arm: _Arm, n: float) -> float | None:
            own = row.cells[arm].get(Stat.DENOMINATOR)
            total = row.count(self.arms[-1]) if kind == _ROW_TOTAL else kinds[kind].get(arm)
            total = own.value if own else total
            return None if total is None else percent(n, total) if n else 0

        def score(kind: str) -> int:
            return sum(e.figure.shows(expected(kind, r, a, n)) for r, a, n, e in shares if n)

        best, n_telling = max(kinds, key=score), sum(bool(n) for _, _, n, _ in shares)
        wrong_sizes = [(f"the N of {arm[-1]}", size.value) for arm, size in self.sizes.items()]
        singles = [size.value for arm, size in self.sizes.items() if not is_total(arm[-1])]
        wrong_sizes.append(("the N of all arms", sum(singles)))
        is_borne_out = score(best) * 2 > n_telling
        if not is_borne_out:
            best = _COLUMN_N
            # With no sign, figures are still percentages if most are those of some other N.
            n_fitting = sum(
                any(entry.figure.shows(percent(n, size)) for _, size in wrong_sizes)
                for _, _, n, entry in shares
                if n
            )
            is_borne_out = n_fitting > 1 and n_fitting * 2 > n_telling
        elif best not in (_COLUMN_N, _COUNTED_N) and self.sizes:
            self.other_bases.append(f"{' / '.join(rows[0].printed.path[:-1]) or 'the top'}: {best}")
        for row, arm, n, entry in shares:
            value = expected(best, row, arm, n)
            if value is not None and (is_borne_out or row.is_certain):
                others = [(what, totals.get(arm)) for what, totals in kinds.items()] + wrong_sizes
                whole = "the cell's own" if Stat.DENOMINATOR in row.cells[arm] else best
                basis = f"The count is {n:.0f}, and the denominator is {whole}."
                why = _why(entry.figure, value, n, others) or (None, basis)
                self._compare(entry, Stat.PERCENT, value, why)
                if value > 100 and not entry.is_wrong:
                    why = (None, "The count is greater than its denominator. Are these events?")
                    self.tally.mismatch(entry.place, Stat.PERCENT.value, entry.figure, "<=100", why)

    def _denominators(
        self, rows: Sequence[_Row], parent: _Row | None
    ) -> Iterator[tuple[str, dict[_Arm, float]]]:
        printed = {arm: size.value for arm, size in self.sizes.items()}
        yield _COLUMN_N, printed
        # One mistyped N does not make the percentages under it wrong.
        yield _COUNTED_N, printed | self.counted
        bare = [row for row in rows if row.is_sum or not row.has_percent][:4]
        counted = [row for row in self.rows[:3] + self.rows[-1:] if any(row.cells.values())]
        for row in (*bare, *[parent] * bool(parent), *counted):
            if row and (row is parent or row.is_sum or not row.has_percent):
                counts = {arm: n for arm in self.arms if (n := row.count(arm)) is not None}
                yield f"the count in {row.printed.label}", counts
        parts = [row for row in rows if row.has_percent and not row.is_sum]
        if len(parts) > 1:
            sums = {arm: sum(row.count(arm) or 0 for row in parts) for arm in self.arms}
            yield "the sum of the block", sums
        if self.arms and is_total(self.arms[-1][-1]):
            yield _ROW_TOTAL, {}

    def _across(self) -> None:
        """The last total column is the sum of the arms, less any that pools others."""
        totals = [arm for arm in self.arms if is_total(arm[-1])]
        parts = self._disjoint([arm for arm in self.arms if arm not in totals], totals[-1:])
        if not totals or len(parts) < 2:
            return
        total = totals[-1]
        lines = []
        if total in self.sizes and all(arm in self.sizes for arm in parts):
            sizes = [self.counted.get(arm, self.sizes[arm].value) for arm in parts]
            self._sum(self.sizes[total], Stat.N, sizes, "The arms")
        for row in self.rows:
            if row.is_certain or any(
                entry.is_checked for entry in row.cells.get(total, {}).values()
            ):
                for stat in (Stat.N, Stat.EVENTS, Stat.DENOMINATOR):
                    lines.append((stat, {a: c[stat] for a, c in row.cells.items() if stat in c}))
        for stat, entries in lines:
            values = [entries[arm].value for arm in parts if arm in entries]
            if total in entries and values:
                self._sum(entries[total], stat, values, "The arms")

    def _disjoint(self, arms: list[_Arm], total: list[_Arm]) -> list[_Arm]:
        """The arms that have an N, if any has, without one whose N is the sum of others'."""
        sized = [arm for arm in arms if arm in self.sizes]
        size = {arm: entry.value for arm, entry in self.sizes.items()}
        if not sized or not total or total[0] not in size or len(sized) > _MAX_POOLED_SEARCH:
            return sized or arms
        for n_pooled in range(len(sized) // 2 + 1):
            # A pooled column stands to the right of its arms.
            for pooled in combinations(reversed(sized), n_pooled):
                if sum(size[arm] for arm in sized if arm not in pooled) == size[total[0]]:
                    return [arm for arm in sized if arm not in pooled]
        return sized

    def _down(self, rows: Sequence[_Row]) -> None:
        """A closing total row, unless most arms show that its categories overlap."""
        *parts, total = rows
        parts = [row for row in parts if row.has_percent == total.has_percent]
        if not total.is_sum or len(parts) < 2:
            return
        sums = {
            cell[Stat.N]: [row.count(arm) or 0 for row in parts]
            for arm, cell in total.cells.items()
            if Stat.N in cell
        }
        n_over = sum(sum(values) > entry.value for entry, values in sums.items())
        if n_over * 2 <= len(sums):
            for entry, values in sums.items():
                self._sum(entry, Stat.N, values, "The rows above")

    def _sum(self, entry: _Entry, stat: Stat, values: Sequence[float], what: str) -> None:
        terms = " + ".join(f"{value:.0f}" for value in values)
        self._compare(entry, stat, sum(values), (None, f"{what} add up as {terms}."))

    def _compare(self, entry: _Entry, stat: Stat, value: float, why: Explained) -> None:
        figure = entry.figure
        if not figure.shows(value) and not entry.is_wrong:
            entry.is_wrong = True
            self.tally.mismatch(entry.place, stat.value, figure, figure.reprint(value), why)
        entry.is_checked = True

    def _close(self, entry: _Entry, reason: str) -> None:
        if entry.is_checked:
            self.tally.n_checked += 1
        else:
            self.tally.skip(entry.place, entry.figure.text, reason, 1)


def _why(
    figure: Figure, value: float, n: float, others: Sequence[tuple[str, float | None]]
) -> Explained | None:
    if figure.shows(value):
        return None
    fitting = (
        (Cause.OTHER_DENOMINATOR, f"It is a percentage of {total:,.0f}, {what}.")
        for what, total in others
        if total and figure.shows(percent(n, total))
    )
    return rounding_tie(figure, value) or next(fitting, None)
