"""The demo study's demographics table as RTF, worked out apart from the code that checks it."""

import statistics
from collections.abc import Callable, Iterator, Sequence
from decimal import ROUND_HALF_UP, Decimal

from clinic.datasets.dataset import Dataset
from clinic.datasets.values import Value, show

TABLE_FAULT = "The first arm's percentages of sex are taken of all subjects, not of that arm's N."

_SUMMARIES = {
    "AGE": "Age (years)",
    "HEIGHTBL": "Height (cm)",
    "WEIGHTBL": "Weight (kg)",
    "BMIBL": r"BMI (kg/m{\super 2})",
}
_CATEGORIES = {"AGEGR1": "Age group", "SEX": "Sex", "RACE": "Race"}
_ORDER = ("AGE", "AGEGR1", "SEX", "RACE", "HEIGHTBL", "WEIGHTBL", "BMIBL")
_WORDS = {"F": "Female", "M": "Male"}
_TITLES = ("Table 14.1.1", "Demographic and Baseline Characteristics", "Intent-to-Treat Population")

_Row = tuple[str, list[str]]


def demographics_rtf(adsl: Dataset, fault: bool = True) -> str:
    """A table that fits the built-in shell `demographics`, with or without TABLE_FAULT."""
    flags, arms, codes = adsl.columns(["ITTFL", "TRT01P", "TRT01PN"])
    everyone = [row for row in range(adsl.n_rows) if flags[row] == "Y"]
    columns: dict[str, list[int]] = {}
    for row in sorted(everyone, key=lambda row: Decimal(show(codes[row]))):
        columns.setdefault(show(arms[row]), []).append(row)
    columns["Total"] = everyone
    headings = [rf"{arm}\line (N={len(rows)})" for arm, rows in columns.items()]
    lines = [r"{\rtf1\ansi\ansicpg1252\deff0{\fonttbl{\f0 Times New Roman;}}\fs20"]
    lines += [rf"{{\pard\qc\b {title}\par}}" for title in _TITLES]
    lines.append(_row("", headings, r"\trhdr"))
    for name in _ORDER:
        column = adsl.column(name)
        groups = [[column[row] for row in rows] for rows in columns.values()]
        totals = [len(group) for group in groups]
        if fault and name == "SEX":
            totals[0] = len(everyone)
        rows = _summary(groups) if name in _SUMMARIES else _categories(groups, totals)
        lines.append(_row((_SUMMARIES | _CATEGORIES)[name], [""] * len(groups)))
        lines += [_row(rf"\li240 {label}", cells) for label, cells in rows]
    lines.append(r"{\pard Synthetic data. Percentages are of each column's N.\par}}")
    return "\n".join(lines) + "\n"


def _summary(groups: Sequence[Sequence[Value]]) -> Iterator[_Row]:
    samples = [[Decimal(repr(v)) for v in group if isinstance(v, float)] for group in groups]

    def each(statistic: Callable[[list[Decimal]], Decimal], places: int, least: int) -> list[str]:
        return [_rounded(statistic(s), places) if len(s) >= least else "-" for s in samples]

    yield "n", [str(len(sample)) for sample in samples]
    means, deviations = each(statistics.mean, 1, 1), each(statistics.stdev, 2, 2)
    yield "Mean (SD)", [f"{mean} ({sd})" for mean, sd in zip(means, deviations, strict=True)]
    yield "Median", each(statistics.median, 1, 1)
    yield "Min, Max", list(map(", ".join, zip(each(min, 1, 1), each(max, 1, 1), strict=True)))


def _categories(groups: Sequence[Sequence[Value]], totals: Sequence[int]) -> Iterator[_Row]:
    levels = {value for value in groups[-1] if isinstance(value, str)}
    for level in sorted(levels, key=lambda text: (not text.startswith("<"), text)):
        counts = zip((group.count(level) for group in groups), totals, strict=True)
        cells = [f"{n} ({_rounded(Decimal(100 * n) / total, 1)}%)" for n, total in counts]
        yield _WORDS.get(level, level.capitalize()), cells


def _rounded(number: Decimal, places: int) -> str:
    return str(number.quantize(Decimal(10) ** -places, ROUND_HALF_UP))


def _row(label: str, cells: Sequence[str], marks: str = "") -> str:
    edges = "".join(rf"\cellx{2800 + 1500 * column}" for column in range(len(cells) + 1))
    texts = "".join(rf"\pard\intbl\qc {cell}\cell" for cell in cells)
    return rf"\trowd{marks}{edges}\pard\intbl {label}\cell{texts}\row"
