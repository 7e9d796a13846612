"""The types of a CSV's columns: declared elsewhere, else told by their names and values."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, repeat
from operator import is_
from pathlib import Path

from clinic.datasets.column import Column
from clinic.datasets.csvlayout import QUOTED, Layout
from clinic.datasets.dataset import Dataset, Memory, Variable
from clinic.datasets.misfits import MARKER_AS_TEXT, STRAY_TEXT, WRONG_TYPE, misfit_finding
from clinic.datasets.spellings import Moment, NumberSpelling, parse_moment, parse_time
from clinic.datasets.values import Kind, Special, Value, VarType, text_value
from clinic.errors import ClinicError
from clinic.results import Finding, Severity, digest_of
from clinic.settings.read import ReadOptions

# The variables of ADaM and SDTM that are character even where they hold only digits.
_STANDARD_TEXT = re.compile(
    r"(U?SUBJ|SITE|STUDY|INV)ID|..(SP|GRP|REF|LNK)ID|.*DTC|.*FL|.*(DTF|TMF)|.*(GR|CAT?|GRP)\d+"
    r"|(AVAL|BASE|APERIOD|ASPER|ANRLO|ANRHI|A\d+LO|A\d+HI)C|PARAM(CD)?|(ACT)?ARM(CD)?|A?VISIT"
    r"|(A|..)TPT|TRT(\d\d)?[PA]|(TRT|TR\d\d|TSEQ)[PA]G\d+|TRTSEQ[PA]|APHASE\d?|(REGION|SHIFT)\d+"
    r"|M?CRIT\d+(ML)?|STRAT\d?[ARVD]{1,2}|[AB]TOXGR[LH]?|..TOXGR|..(ORRES|STRESC|ORNRLO|ORNRHI)"
    r"|..(TESTCD|TERM|DECOD)|ATC\d+CD|CMCLASCD|AWRANGE|BASETYPE|DTYPE|COUNTRY|SEX|RACE|QVAL|IDVARVAL"
)
# Those that are numeric however many words stray into them.
_STANDARD_NUMBER = re.compile(
    r"A?AGE|AVAL|BASE|P?B?CHG|R2.+|ANR(LO|HI)|A\d+(LO|HI)|CNSR|ADURN|TRTDUR[DMY]?|.+DTM?"
    r"|(?!.*(STU|BO)DY).*DY|(A|..|SRC)SEQ|(PARAM|AVISIT|ATPT|TRT(\d\d)?[PA])N|.+GR\d+N|.+FN|VISITNUM|..STRESN|APERIOD"
)
_IDENTIFIER = re.compile(r"0\d+(\.\d+)?|[-+]?\d{16,}", re.ASCII)
# From 1998 to 2064 in Excel, but after 2058 in SAS.
_EXCEL_SERIAL = re.compile(r"(3[6-9]|[45][0-9])[0-9]{3}(\.[0-9]+)?")
# As a count of days, 20240102 would lie in the year 57375.
_PACKED_DATE = re.compile(r"(19|20)[0-9]{6}")
_MISSING: dict[str, Value] = {"": None, ".": None, "NA": None, **{str(s): s for s in Special}}


@dataclass(frozen=True)
class TextColumns:
    """A CSV's cells as they were written, kept so that they can be typed again."""

    path: Path
    options: ReadOptions
    texts: Mapping[str, Column[str]]
    #: The variables that the file's own quoting shows to be text.
    quoted: frozenset[str]
    layout: Layout
    lines: Sequence[int]

    def dataset(self, declared: Mapping[str, Variable]) -> Dataset:
        typed = [self.typed(name, declared.get(name.upper())) for name in self.texts]
        return self.assemble(typed)

    def assemble(self, typed: Sequence[tuple[Variable, Column[Value]]]) -> Dataset:
        return Dataset(
            self.path.stem.upper(),
            tuple(variable for variable, _ in typed),
            len(self.lines),
            _Typed({variable.key: column for variable, column in typed}, self),
            path=self.path,
            file_format="csv",
            encoding=(self.options.encoding or "utf-8").removesuffix("-sig"),
            findings=(
                *(finding for pair in typed for finding in self._findings(*pair)),
                *self._markers_as_text(typed),
            ),
        )

    def typed(self, name: str, declared: Variable | None) -> tuple[Variable, Column[Value]]:
        raw, key = self.texts[name], name.upper()
        wanted = declared.type if declared else None
        if wanted is None and not any(map(self._text, raw.values)):
            return Variable(name, None, guessed=True), raw.map(self._text)
        if wanted is VarType.NUM or (wanted is None and self._may_be_numeric(name)):
            kind, values = self._numbers(name, declared)
            if wanted or _mostly_numbers(key, raw, values):
                return Variable(name, VarType.NUM, kind=kind, guessed=True), raw.recode(values)
        return Variable(name, VarType.CHAR, guessed=True), raw.map(self._text)

    def _text(self, cell: str) -> Value:
        if cell in self._na or (cell == "NA" and self.layout.quotes_text):
            return None
        return text_value(cell.removeprefix(QUOTED))

    @cached_property
    def _na(self) -> frozenset[str]:
        return frozenset(self.options.na or ())

    def _may_be_numeric(self, name: str) -> bool:
        key = name.upper()
        if _STANDARD_TEXT.fullmatch(key):
            return False
        # R quotes the dates that it holds as text, and they are dates all the same.
        if name in self.quoted and not _STANDARD_NUMBER.fullmatch(key):
            return False
        return not any(map(_IDENTIFIER.fullmatch, self.texts[name].values))

    def _numbers(self, name: str, declared: Variable | None) -> tuple[Kind | None, list[Value]]:
        """Each distinct cell as a number, as missing or, where it is neither, as its text."""
        cells = list(map(str.strip, self.texts[name].values))
        parsed = self._spelling.parse_all(cells)
        kind = declared.kind if declared else None
        if kind is Kind.DATE or name.upper().endswith("DT"):
            packed = map(_PACKED_DATE.fullmatch, cells)
            parsed = [None if date else number for date, number in zip(packed, parsed, strict=True)]
        n_numbers = len(parsed) - parsed.count(None)
        if any(cell not in _MISSING for cell in compress(cells, map(is_, parsed, repeat(None)))):
            other_kind, moments = self._moments(name, kind, cells, parsed)
            if len(moments) - moments.count(None) >= max(1, n_numbers):
                kind, parsed = other_kind, moments
        na = self._na
        return kind, [
            self._not_a_number(cell) if number is None or cell in na else number
            for cell, number in zip(cells, parsed, strict=True)
        ]

    def _not_a_number(self, cell: str) -> Value:
        return None if cell in self._na else _MISSING.get(cell, cell.removeprefix(QUOTED))

    def _moments(
        self, name: str, kind: Kind | None, cells: list[str], numbers: list[float | None]
    ) -> tuple[Kind, list[float | None]]:
        key = name.upper()
        if kind is Kind.TIME or (kind is None and re.fullmatch(r".*(?<!D)(TM|TIME)", key)):
            times = list(map(parse_time, cells))
            if any(time is not None for time in times):
                return Kind.TIME, times
        pairs = zip(cells, numbers, strict=True)
        moments = [parse_moment(cell) if number is None else None for cell, number in pairs]
        found = [moment for moment in moments if moment]
        if kind not in (Kind.DATE, Kind.DATETIME):
            # Excel and pandas write dates with a midnight, and R datetimes without theirs.
            timed = any(moment.seconds is not None for moment in found)
            if key.endswith("DT"):
                timed = 2 * sum(bool(moment.seconds) for moment in found) > len(found)
            kind = Kind.DATETIME if timed or key.endswith("DTM") else Kind.DATE
        short = next((c for c, m in zip(cells, moments, strict=True) if m and len(m.year) < 4), "")
        if short and key.endswith(("DT", "DTM", "DATE")):
            raise ClinicError(
                f"{self._place(name, short)} has a year of two digits, which leaves its century "
                "open. Export dates with four, as DATE9., DATETIME20. and yyyy-mm-dd do."
            )
        open_order = (c for c, m in zip(cells, moments, strict=True) if m and _is_open(m))
        example = next(open_order, None)
        month_first = example is not None and self._month_first(name, example)
        return kind, [moment.number(kind, month_first) if moment else None for moment in moments]

    def _month_first(self, name: str, example: str) -> bool:
        orders = {self.options.date_order} if self.options.date_order else self._date_orders
        if len(orders) != 1:
            cause = "the file's dates show both orders" if orders else "no date in the file tells"
            raise ClinicError(
                f"{self._place(name, example)} may have its day or its month first, and {cause}. "
                "Say which with --date-order dmy or mdy."
            )
        return orders == {"mdy"}

    @cached_property
    def _date_orders(self) -> set[str]:
        """The orders that the file's dates prove, by a day that is past the twelfth."""
        moments = (parse_moment(cell) for _, cells in self._candidates() for cell in cells)
        return {
            "dmy" if moment.first > 12 else "mdy"
            for moment in moments
            if moment and _is_open(moment) and (moment.first > 12) != (moment.second > 12)
        }

    @cached_property
    def _spelling(self) -> NumberSpelling:
        # Semicolons come from the countries that write 1.234 for 1,234.
        european = self.layout.delimiter == ";"
        commas = ("," in "".join(raw.values) for raw in self.texts.values())
        if self.options.decimal or not (european or any(commas)):
            return NumberSpelling(self.options.decimal or ".")
        point, comma = NumberSpelling("."), NumberSpelling(",")
        with_comma: list[tuple[str, str]] = []
        with_point: list[tuple[str, str]] = []
        for name, cells in self._candidates():
            numbers = [c for c in cells if "," in c and (comma.matches(c) or point.matches(c))]
            if numbers and sum(map(bool, map(comma.matches, cells))) * 2 >= len(cells) - 3:
                with_comma += [(name, cell) for cell in numbers]
            with_point += [(name, cell) for cell in cells if "." in cell and point.matches(cell)]
        doubtful = with_comma or (with_point if european else [])
        if not doubtful or any(not comma.matches(cell) for _, cell in with_point):
            return point
        proven = any(not point.matches(cell) for _, cell in with_comma)
        if proven and self.layout.delimiter != ",":
            return comma
        raise ClinicError(
            f"{self._place(*doubtful[0])} has a {'comma' if with_comma else 'point'}, which may be "
            "its decimal mark or not. Say which mark the file uses with --decimal , or --decimal ."
        )

    def _candidates(self) -> Iterator[tuple[str, list[str]]]:
        for name, raw in self.texts.items():
            if self._may_be_numeric(name):
                yield name, [cell.strip() for cell in raw.values]

    def _place(self, name: str, cell: str) -> str:
        row = next(row for row, text in enumerate(self.texts[name]) if text.strip() == cell)
        return f"{self.path} line {self.lines[row]:,}: {cell!r} in {name.upper()}"

    def _findings(self, variable: Variable, column: Column[Value]) -> list[Finding]:
        if variable.type is not VarType.NUM:
            return []
        return self._strays(variable, column) + self._serial_dates(variable, column)

    def _serial_dates(self, variable: Variable, column: Column[Value]) -> list[Finding]:
        if not variable.key.endswith(("DT", "DTM")):
            return []
        written = next(raw for name, raw in self.texts.items() if name.upper() == variable.key)
        serials = {float(cell) for cell in written.values if _EXCEL_SERIAL.fullmatch(cell)}
        return misfit_finding(
            WRONG_TYPE,
            self.path.stem,
            variable.key,
            column,
            serials.__contains__,
            "holds counts of days that look like Excel's, which start in 1900 and not in 1960",
            f"Format the column as yyyy-mm-dd{' hh:mm:ss' * variable.key.endswith('M')}, "
            "and save it again.",
            self.lines,
        )

    def _strays(self, variable: Variable, column: Column[Value]) -> list[Finding]:
        if str not in set(map(type, column.values)):
            return []
        what = variable.kind or "number"
        return misfit_finding(
            STRAY_TEXT,
            self.path.stem,
            variable.key,
            column,
            lambda value: isinstance(value, str),
            f"should hold {what}s, but has text that is no {what}",
            "Correct it, or give --na if it stands for a missing value.",
            self.lines,
        )

    def _markers_as_text(self, typed: Sequence[tuple[Variable, Column[Value]]]) -> list[Finding]:
        """readr writes NA for all that is missing, and quotes no text to tell the two apart."""
        if any("" in raw.values for raw in self.texts.values()):
            return []
        findings = []
        for mark in sorted(({"."} if self.layout.quotes_text else {"NA", "."}) - self._na):
            having = [variable for variable, _ in typed if mark in self.texts[variable.name].values]
            names = tuple(variable.key for variable in having if variable.type is VarType.CHAR)
            if names and (len(names) < len(having) or any(name.endswith("FL") for name in names)):
                shown = ", ".join(names[:5]) + f" and {len(names) - 5} more" * (len(names) > 5)
                message = (
                    f"{mark!r} is read as text in {shown}, but the file has no blank cell "
                    f"and seems to write it for a missing value. Give --na {mark} if it does."
                )
                dataset, digest = self.path.stem.upper(), digest_of(MARKER_AS_TEXT, names)
                findings.append(
                    Finding(MARKER_AS_TEXT, Severity.NOTE, dataset, message, names, digest=digest)
                )
        return findings


class _Typed(Memory):
    def __init__(self, columns: Mapping[str, Column[Value]], text: TextColumns) -> None:
        super().__init__(columns)
        self.text = text

    def retype(self, dataset: Dataset, declared: Mapping[str, Variable]) -> Dataset:
        written = {name.upper(): name for name in self.text.texts}
        typed = []
        for variable in dataset.variables:
            wanted = declared.get(variable.key, variable)
            if (wanted.type, wanted.kind or variable.kind) == (variable.type, variable.kind):
                typed.append((variable, self.columns[variable.key]))
            else:
                typed.append(self.text.typed(written[variable.key], wanted))
        fresh = self.text.assemble(typed)
        return replace(fresh, name=dataset.name, keys=dataset.keys)


def _is_open(moment: Moment) -> bool:
    return moment.either_order and len(moment.year) == 4


def _mostly_numbers(key: str, raw: Column[str], values: list[Value]) -> bool:
    """Whether the words in a column are strays among numbers, and not the column's own kind."""
    kinds = set(map(type, values))
    standard = _STANDARD_NUMBER.fullmatch(key) is not None
    if float not in kinds:
        if str in kinds:  # Such as 12% in PCHG, or a date in a spelling that is not read.
            return standard and any(re.match(r"[-+]?\d", cell) for cell in raw.values)
        # Only markers of missing: SAS's dot says numeric, but NA may be a word.
        return standard or "NA" not in raw.values
    if str not in kinds or standard:
        return True
    counts = list(zip(values, raw.counts(), strict=True))
    n_numbers = sum(n for value, n in counts if isinstance(value, float))
    n_words = sum(n for value, n in counts if isinstance(value, str))
    return n_words < n_numbers and n_words <= max(1, n_numbers // 20)
