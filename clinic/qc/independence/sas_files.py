"""Matches the paths in SAS logs, which are often another machine's, with the declared files."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

from clinic.qc.independence.observation import Observation, Side
from clinic.qc.independence.places import is_named_after, real, shown, within
from clinic.qc.independence.result import Action
from clinic.qc.independence.sas_log import read_sas_log
from clinic.qc.independence.sas_run import Access, Include, SasRun
from clinic.qc.logs.messages import read_lines
from clinic.qc.logs.sas import is_sas_line
from clinic.settings.read import ReadSettings

_SET_UP = re.compile(r"$|%|(libname|filename|g?options?|ods|run|quit)\b", re.IGNORECASE)


@dataclass(frozen=True)
class _Place:
    """A path without what machines and wrapped lines spell differently: case, slashes, blanks."""

    folders: tuple[str, ...]
    stem: str
    suffix: str

    @staticmethod
    @lru_cache(maxsize=4096)
    def of(path: str | Path) -> "_Place":
        folders: list[str] = []
        for part in re.split(r"[\\/]+", "".join(str(path).lower().split())):
            if part == ".." and folders and folders[-1] != "..":
                folders.pop()
            elif part not in ("", "."):
                folders.append(part)
        return _Place(tuple(folders[:-1]), *os.path.splitext("".join(folders[-1:])))

    def nearness(self, others: Iterable["_Place"]) -> int:
        """How many folders end its path as they end a namesake's. -1 without a namesake."""
        paths = (
            zip(self.folders[::-1], o.folders[::-1], strict=False)
            for o in others
            if o.stem == self.stem
        )
        return max(
            (len([*takewhile(lambda p: p[0] == p[1], pairs)]) for pairs in paths), default=-1
        )


def observe_logs(
    sides: Sequence[Side], named: Sequence[Path], read: ReadSettings, rows: Mapping[str, int]
) -> list[Observation]:
    """The sides that have a log. `named` are the inputs and shared files, `rows` each output's."""
    runs = {side.name: _read(side.log, read) for side in sides if side.log}
    files = _Files(sides, runs, named)
    observations = [files.observe(side, rows.get(side.name)) for side in sides if side.log]
    if len(observations) == len(sides):
        first, second = runs.values()
        for name in (name for name in first.macros if name in second.macros):
            if not files.is_vouched_macro(name, first.macros[name]):
                observations[-1].gaps.append(
                    f"Both sides ran steps of %{name}, so a fault in it would not show. If it is "
                    "validated, name its file or folder under [independence] shared."
                )
    return observations


def _read(log: Path, read: ReadSettings) -> SasRun:
    lines = read_lines(log, read.for_path(log).encoding)
    if any(map(is_sas_line, lines)):
        return read_sas_log(lines)
    gap = f"left {log.name}, which is not a SAS log. Only those show what was read: give a command."
    return SasRun(gaps={gap: None})


class _Files:
    def __init__(
        self, sides: Sequence[Side], runs: Mapping[str, SasRun], named: Sequence[Path]
    ) -> None:
        self._sides = sides
        self._runs = runs
        self._named = [real(path) for path in named]
        #: The one name that the record has for each place in a log.
        self._names: dict[_Place, str] = {}
        self._outputs = {side.name: [_Place.of(real(side.output))] for side in sides}
        self._written = {name: _places(run, written=True) for name, run in runs.items()}
        self._read = [_places(run, written=False) for run in runs.values()]
        logged = [(side, self._logged_output(side)) for side in sides if side.log]
        for side, place in logged:
            if place:
                self._names.setdefault(place, real(side.output))
                self._outputs[side.name].append(place)

    def observe(self, side: Side, n_rows: int | None) -> Observation:
        run = self._runs[side.name]
        seen = Observation(side.name, "SAS log", source=";\n".join(run.statements))
        seen.programs.append(real(side.sas_program))
        for what, line in run.gaps.items():
            seen.missed(f"(line {line:,} of its log) {what}" if line else what)
        timed = [
            (i.line, Action.READ, p, "") for i in run.includes if (p := self._code(side, i, seen))
        ]
        logged_rows: dict[str, int | None] = {}
        for access in run.accesses:
            source = "".join(self._paths(side, access.source)[:1]) if access.source else ""
            for path in self._paths(side, access):
                timed.append((access.line, access.action, path, source))
                if access.action is not Action.READ:
                    logged_rows[path] = logged_rows.get(source) if source else access.rows
        for line, action, path, source in timed:
            seen.saw(action, path, source, line)
        logged = logged_rows.get(real(side.output))
        if logged is not None and n_rows is not None and logged != n_rows:
            seen.missed(
                f"wrote {logged:,} rows by its log, but {shown(real(side.output))} has {n_rows:,}. "
                "Give the log of the run that made it."
            )
        return seen

    def is_vouched_macro(self, name: str, home: str) -> bool:
        file = f"{name.lower()}.sas"
        if home:
            return any(within(self._name(home), path) for path in self._named)
        return any(
            os.path.basename(path).lower() == file or os.path.isfile(os.path.join(path, file))
            for path in self._named
        )

    def _other(self, side: Side) -> Side:
        return next(other for other in self._sides if other is not side)

    def _logged_output(self, side: Side) -> _Place | None:
        """Which of the files that a log wrote is the side's output, or was converted to it."""
        own, theirs = self._outputs[side.name], self._outputs[self._other(side).name]
        places = [
            p for p in self._written[side.name] if p.nearness(own) >= max(p.nearness(theirs), 0)
        ]
        return max(
            places[::-1], key=lambda p: (p.nearness(own), p.suffix == own[0].suffix), default=None
        )

    def _paths(self, side: Side, access: Access) -> list[str]:
        """SAS writes to a library's first level, and reads from the first that has the member."""
        paths = []
        for path in access.paths:
            paths.append(self._data(side, path))
            if access.action is not Action.READ or _Place.of(path) in self._written[side.name]:
                break
        return paths

    def _data(self, side: Side, path: str) -> str:
        place, other = _Place.of(path), self._other(side)
        unknown = place not in self._names and place not in self._written.get(other.name, ())
        theirs, own = (place.nearness(self._outputs[s.name]) for s in (other, side))
        # The same share may be P:\adam on one machine and \\server\adam on another.
        if unknown and theirs > max(own, 0):
            return real(other.output)
        return self._name(path)

    def _name(self, path: str) -> str:
        place = _Place.of(path)
        if place not in self._names:
            here = os.path.isabs(path) and os.path.exists(path)
            self._names[place] = self._declared(place) or (
                real(path) if here else self._beside_input(place) or path.replace("\\", "/")
            )
        return self._names[place]

    def _beside_input(self, place: _Place) -> str | None:
        """An input shows which folder here stands for its folder there."""
        neighbours = (p for read in self._read for p in read if p.folders == place.folders)
        inputs = sorted(filter(None, map(self._declared, neighbours)))
        if not inputs or any(place in written for written in self._written.values()):
            return None
        return os.path.join(os.path.dirname(inputs[0]), place.stem + place.suffix)

    def _declared(self, place: _Place) -> str | None:
        if any(place in written for written in self._written.values()):
            return None
        namesake_of_output = any(place.nearness(o) >= 0 for o in self._outputs.values())
        by_all = all(place in read for read in self._read) or place.suffix == ".sas"
        least = 0 if by_all and not namesake_of_output else 1
        files = [
            os.path.join(p, place.stem + place.suffix) if os.path.isdir(p) else p
            for p in self._named
        ]
        scored = [
            (nearness, path)
            for path, name in zip(files, self._named, strict=True)
            if (nearness := place.nearness([_Place.of(path)])) >= (least if path == name else 1)
        ]
        return max(scored)[1] if scored else None

    def _code(self, side: Side, include: Include, seen: Observation) -> str | None:
        """An included file's name in the record. None for one that only sets things up."""
        place, other = _Place.of(include.path), self._other(side)
        theirs, own = (
            len({*place.folders} & {f for p in self._homes(s) for f in p.folders})
            for s in (other, side)
        )
        program, own_program = (_Place.of(s.sas_program).stem for s in (other, side))
        dataset = self._outputs[other.name][0].stem
        if (
            (theirs > own and (place.stem == program or is_named_after(place.stem, dataset)))
            or (theirs == own and place.stem == program != own_program)
            or self._repeats(include, other)
        ):
            return real(other.sas_program)
        name = self._name(include.path)
        namesake = theirs == own and place.stem in (program, dataset)
        neighbour = theirs > own and include.ran_steps and not other.program
        if (namesake or neighbour) and not any(within(name, path) for path in self._named):
            seen.missed(
                f"included {include.path}, which may be the other side's program. Name both "
                "programs (--production-program, --qc-program), or name that file as shared."
            )
        return name if include.ran_steps or not include.shown else None

    def _repeats(self, include: Include, other: Side) -> bool:
        """Whether an included file holds, under whatever name, the other side's whole program."""
        statements = self._runs[other.name].statements if other.log else ()
        steps = {text for text in statements if not _SET_UP.match(text)}
        return bool(include.ran_steps and steps and steps <= include.statements)

    def _homes(self, side: Side) -> list[_Place]:
        return [_Place.of(real(side.sas_program)), *self._outputs[side.name]]


def _places(run: SasRun, written: bool) -> dict[_Place, None]:
    """In the order of their last use."""
    accesses = (a for a in run.accesses if (a.action is not Action.READ) == written)
    paths = [path for a in accesses for path in a.paths[: 1 if written else None]]
    return dict.fromkeys(reversed([*map(_Place.of, dict.fromkeys(reversed(paths)))]))
