"""Which statistic each figure of a cell is, and what it should be."""

from dataclasses import dataclass
from functools import cached_property

from clinic.qc.tables.cohort import Arm
from clinic.qc.tables.figures import Figure, figures_in
from clinic.qc.tables.labels import COUNTING, Stat, Stats, with_ends
from clinic.qc.tables.lines import Line
from clinic.qc.tables.tally import Place


@dataclass(frozen=True, eq=False)
class Reading:
    """A printed figure beside its computed value. With no figure, the cell is blank."""

    place: Place
    line: Line
    arms: tuple[Arm, ...]
    stat: Stat
    figure: Figure | None
    expected: float | None

    @property
    def arm(self) -> Arm:
        return self.arms[0]

    @cached_property
    def is_right(self) -> bool:
        return self.shows(self.expected)

    def shows(self, value: float | None) -> bool:
        return self.figure is not None and self.figure.shows(value)


def count_figures(text: str, announced: Stats) -> list[tuple[Stat, Figure]] | None:
    """The figures of a cell such as `12/86 (14.0%) [26]`. None if its form is not known."""
    figures = figures_in(text)
    if len(announced) == len(figures) and not any(
        figure.is_percent and stat is not Stat.PERCENT
        for stat, figure in zip(announced, figures, strict=True)
    ):
        return list(zip(announced, figures, strict=True))
    if not set(announced) <= COUNTING:
        return None
    stats: list[Stat] = []
    for figure in figures:
        if figure.is_percent:
            stats.append(Stat.PERCENT)
        elif figure.after == "/":
            stats.append(Stat.DENOMINATOR)
        elif Stat.N not in stats and figure.after != "[":
            stats.append(Stat.N)
        elif Stat.PERCENT not in stats and (figure.after == "(" or figure.places):
            stats.append(Stat.PERCENT)
        else:
            stats.append(Stat.EVENTS)
    return list(zip(stats, figures, strict=True)) if len(set(stats)) == len(stats) else None


def summary_figures(
    text: str, announced: Stats, line: Line, arm: Arm
) -> list[tuple[Stat, Figure | None]] | None:
    """The figures of a cell such as `75.2 (8.59)`, and a None for each that it leaves out."""
    n_defined = sum(line.value(stat, arm) is not None for stat in with_ends(announced))
    figures = figures_in(text, at_least=n_defined)
    # A range is one figure, its width, where the cell has no room for its two ends.
    stats = with_ends(announced) if len(figures) > len(announced) else announced
    if len(figures) > len(stats):
        return None
    if len(figures) < len(stats):
        # One value has no SD, and the cell shows a dash or nothing for it.
        defined = tuple(stat for stat in stats if line.value(stat, arm) is not None)
        stats = defined if len(defined) >= len(figures) else stats
    return [(stat, figures[n] if n < len(figures) else None) for n, stat in enumerate(stats)]
