"""Check a printed table against the one that its shell gives."""

from collections.abc import Sequence
from dataclasses import replace

from clinic.datasets.catalog import Catalog
from clinic.datasets.values import VarType, show
from clinic.qc.stats import fixed
from clinic.qc.tables.align import Aligner, Match
from clinic.qc.tables.causes import Explainer
from clinic.qc.tables.cohort import Arm
from clinic.qc.tables.columns import Meaning, meaning_of
from clinic.qc.tables.compute import Computed, equals
from clinic.qc.tables.coverage import Coverage
from clinic.qc.tables.figures import Figure, figures_in, is_figures
from clinic.qc.tables.inference import TooLargeError
from clinic.qc.tables.labels import Stat, Stats
from clinic.qc.tables.lines import Line, Role
from clinic.qc.tables.make import places_for
from clinic.qc.tables.printed import Document, PrintedRow, Table
from clinic.qc.tables.readings import Reading, count_figures, summary_figures
from clinic.qc.tables.results import LoneRow, TableCheck
from clinic.qc.tables.tally import Place, Tally, header_figures
from clinic.results import digest_of

_NO_COLUMN = "no arm has this column's name; give it under [arms]"
_NO_ROW = "the shell has no such row; add its block or its label"

_Cell = tuple[Place, str, Meaning]


def recheck(
    name: str, document: Document, computed: Computed, shell: str, catalog: Catalog, tally: Tally
) -> TableCheck:
    check = _Check(computed, tally)
    for table in document.tables:
        check.table(table)
    tally.skip_prose(document)
    explainer = Explainer(computed, catalog, check.readings)
    for reading in check.readings:
        tally.n_checked += reading.figure is not None
        if not reading.is_right:
            _enter(reading, explainer, tally)
    missing = tuple(check.coverage.missing(tally)) if document.tables else ()
    result = tally.result(name, document, shell)
    return replace(
        result,
        rows_only_data=missing,
        rows_only_table=tuple(check.strays),
        notes=(*computed.notes, *check.coverage.notes(), *result.notes),
        gaps=(*computed.cohort.gaps, *result.gaps, *check.coverage.gaps()),
    )


def _enter(reading: Reading, explainer: Explainer, tally: Tally) -> None:
    line, figure, value = reading.line, reading.figure, reading.expected
    is_precise = figure is not None and (not figure.bound or reading.stat is Stat.P)
    places = figure.places if figure and is_precise else places_for(line, reading.stat)
    subjects = sorted(show(subject) for arm in reading.arms for subject in line.subjects(arm))
    expected = "" if value is None else fixed(value, places)
    explained = explainer.explain(reading)
    source = _source(line, reading.arms)
    tally.mismatch(reading.place, reading.stat.value, figure, expected, explained, source, subjects)


def _source(line: Line, arms: tuple[Arm, ...]) -> str:
    cohort = line.cohort
    is_header = line.role is Role.POPULATION
    variable = cohort.adsl_variable if is_header else cohort.variable
    is_text = cohort.adsl.variable(cohort.adsl_variable).type is not VarType.NUM
    in_arms = equals(variable, [value for arm in arms for value in arm.values], is_text)
    conditions = [cohort.population, "" if is_header else cohort.where, *line.conditions, in_arms]
    parts = [
        f"({text})" if " or " in text.lower() and text is not in_arms else text
        for text in conditions
        if text
    ]
    dataset = cohort.adsl if is_header else cohort.dataset
    return f"{dataset.name.upper()} where {' and '.join(parts)}"


class _Check:
    def __init__(self, computed: Computed, tally: Tally) -> None:
        self.computed, self.tally = computed, tally
        self.aligner = Aligner(computed)
        self.coverage = Coverage(computed)
        self.readings: list[Reading] = []
        self.strays: list[LoneRow] = []

    def table(self, table: Table) -> None:
        cohort = self.computed.cohort
        meanings = {
            column: meaning_of(table.column_texts[column], cohort.arms, cohort.reference)
            for column in table.value_columns
        }
        self.coverage.add_columns(meanings.values())
        self._header(table, meanings)
        self.aligner.start_table(table.titles)
        for row in table.rows:
            match = self.aligner.match(row.path)
            cells = [(Place.of(table, row.path, n), row.cells[n], m) for n, m in meanings.items()]
            if match:
                self._row(match, cells)
            else:
                self._unknown_row(row, cells)

    def _header(self, table: Table, meanings: dict[int, Meaning]) -> None:
        population = self.computed.population
        for heading, place, figure in header_figures(table):
            under = [meanings.get(n, Meaning()) for n in range(heading.first, heading.last + 1)]
            arms = [arm for meaning in under if not meaning.is_test for arm in meaning.arms]
            if any(figure.text in arm.names for arm in arms) and heading.text == figure.text:
                continue  # The number is the arm's name.
            if not arms or not all(m.arms or m.is_test for m in under) or self.tally.aside(place):
                self.tally.skip(place, figure.text, _NO_COLUMN)
                continue
            values = tuple(dict.fromkeys(value for arm in arms for value in arm.values))
            arm = arms[0] if len(set(arms)) == 1 else Arm((place.column,), values)
            size = population.count(arm)
            self.readings.append(Reading(place, population, (arm,), Stat.N, figure, size))

    def _row(self, match: Match, cells: list[_Cell]) -> None:
        line = match.line
        is_filled = any(figures_in(text) for _, text, meaning in cells if not meaning.is_test)
        start = len(self.readings)
        for place, text, meaning in _rejoined(cells) if line.role is Role.SUMMARY else cells:
            if (meaning.is_test or match.stats == (Stat.P,)) and text:
                self.coverage.add_p_value(line)
            if not meaning.arms or self.tally.aside(place):
                self.tally.skip(place, text, _NO_COLUMN)
                self.coverage.add(line, meaning, match.stats + meaning.stats if is_filled else None)
            elif figures_in(text) and not is_figures(text):
                self.tally.skip(place, text, "the cell holds words as well")
            elif meaning.is_test or match.stats == (Stat.P,):
                self._p_value(place, text, line, meaning)
            elif is_filled:
                self._cell(place, text, match, meaning)
        if line.role is not Role.SUMMARY:
            self.readings += _left_out(self.readings[start:])

    def _cell(self, place: Place, text: str, match: Match, meaning: Meaning) -> None:
        line, arm = match.line, meaning.arms[0]
        pairs = _figures(text, match, meaning)
        if pairs is None:
            self.tally.skip(place, text, "its labels do not say which statistics these are")
            self.coverage.add(line, meaning, ())
            return
        self.coverage.add(line, meaning, tuple(stat for stat, _ in pairs) + match.stats)
        for stat, figure in pairs:
            value = line.value(stat, arm)
            is_count = line.role is not Role.SUMMARY or stat in (Stat.N, Stat.MISSING)
            if figure or (value is not None and (value or not is_count)):
                self.readings.append(Reading(place, line, (arm,), stat, figure, value))

    def _p_value(self, place: Place, text: str, line: Line, meaning: Meaning) -> None:
        figures, cohort = figures_in(text), self.computed.cohort
        arms = meaning.arms
        if not meaning.is_test:
            is_pair = cohort.reference is not None and not arms[0].is_total
            arms = (cohort.reference or arms[0], arms[0]) if is_pair else tuple(cohort.singles)
        if line.block is None or line.block.test is None or len(figures) != 1:
            self.tally.skip(place, text, "its block names no test; add one, or set it aside")
            return
        try:
            self.readings.append(Reading(place, line, arms, Stat.P, figures[0], line.p_value(arms)))
        except TooLargeError:
            self.tally.skip(place, text, "the table is too large for an exact test")

    def _unknown_row(self, row: PrintedRow, cells: list[_Cell]) -> None:
        """Under a block that lists all the data have, it is right only if it counts no one."""
        owner, counts = self.aligner.owner(row.path), []
        for place, text, meaning in cells:
            is_arm = meaning.arms and not meaning.is_test and not self.tally.aside(place)
            pairs = count_figures(text, meaning.stats) if owner and is_arm else None
            if pairs and all(f.is_whole or stat is Stat.PERCENT for stat, f in pairs):
                counts.append((place, text, pairs))
            else:
                self.tally.skip(place, text, _NO_ROW)
        counts_any = any(
            f.number for *_, pairs in counts for s, f in pairs if s is not Stat.DENOMINATOR
        )
        for place, text, pairs in counts:
            # `Deaths 0` among the body systems is a claim about something else.
            if counts_any or (len(row.path) > 1 and "/" not in text):
                self.tally.n_checked += len(pairs)
            else:
                self.tally.skip(place, text, _NO_ROW)
        if owner and counts_any:
            printed = [text for _, text, _ in counts]
            message = f"The table prints {' | '.join(printed)}, but the data have no such row."
            if owner.role is Role.HEADING:
                message += " If it is a value under another name, say so in the block's rows."
            self.strays.append(LoneRow(row.label, message, digest_of("table", row.path, printed)))


def _left_out(row: Sequence[Reading]) -> list[Reading]:
    """A count that stands without the percentage or the events that most beside it have."""
    counts = [r for r in row if r.stat is Stat.N and r.expected and r.is_right]
    found = []
    for stat in (Stat.PERCENT, Stat.EVENTS):
        showing = {reading.arms for reading in row if reading.stat is stat}
        bare = [count for count in counts if count.arms not in showing]
        for count in bare if len(bare) * 2 <= len(counts) else ():
            expected = count.line.value(stat, count.arm)
            found.append(replace(count, stat=stat, figure=None, expected=expected))
    return found


def _rejoined(cells: list[_Cell]) -> list[_Cell]:
    """An arm's columns for `n` and `(%)` are one cell in a row of means."""
    joined: list[_Cell] = []
    for place, text, meaning in cells:
        is_rest = meaning.stats[:1] in ((Stat.PERCENT,), (Stat.EVENTS,))
        if is_rest and joined and joined[-1][2].arms == meaning.arms:
            place, before, meaning = joined.pop()
            text = f"{before} {text}".strip()
        joined.append((place, text, meaning))
    return joined


def _figures(text: str, match: Match, meaning: Meaning) -> list[tuple[Stat, Figure | None]] | None:
    line, by_row, by_column = match.line, match.stats, meaning.stats
    is_blank = not figures_in(text)
    if line.role is Role.SUMMARY:
        stats = by_row or by_column
        if not stats or Stat.PERCENT in stats:
            return [] if is_blank else None
        return summary_figures(text, stats, line, meaning.arms[0])
    stats = _narrower(by_row, by_column)
    if is_blank:
        is_due = line.role is not Role.HEADING or by_column in ((), (Stat.N,))
        is_due &= not (len(by_row) == len(by_column) == 1 and by_row != by_column)
        is_due &= not (line.role is Role.POPULATION and stats[:1] not in ((), (Stat.N,)))
        return [((stats or (Stat.N,))[0], None)] if is_due else []
    found = count_figures(text, stats)
    return None if found is None else list(found)


def _narrower(by_row: Stats, by_column: Stats) -> Stats:
    if len(by_column) == 1 and by_row != (Stat.EVENTS,):
        return by_column
    return by_row or by_column
