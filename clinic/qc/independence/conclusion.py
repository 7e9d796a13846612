"""From what the two sides of a pair were seen to do, by any means, to their independence."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from clinic.config import Config
from clinic.datasets.readers import read_dataset
from clinic.errors import ClinicError
from clinic.files import DEFAULT_ENCODING, read_bytes
from clinic.qc.independence.judgement import judge
from clinic.qc.independence.observation import Observation, Side
from clinic.qc.independence.places import Software, is_code, real
from clinic.qc.independence.record import Record, Work
from clinic.qc.independence.result import Independence
from clinic.qc.independence.sas_files import observe_logs
from clinic.qc.independence.similarity import MAX_PROGRAM_BYTES, similarity
from clinic.settings.independence import PairSettings


def new_record(pair: PairSettings, config: Config) -> Record:
    shared = config.independence.shared
    return Record([*dict.fromkeys(map(real, pair.inputs))], [*map(real, shared)], config.read)


def read_logs(sides: Sequence[Side], pair: PairSettings, config: Config) -> list[Observation]:
    rows = {
        side.name: read_dataset(side.output, options=config.read.for_path(side.output)).n_rows
        for side in sides
        if side.log
    }
    return observe_logs(sides, _named(pair, config), config.read, rows)


def logged_files(sides: Sequence[Side], pair: PairSettings, config: Config) -> list[Path]:
    """The files that the logs name and that are on this machine, where they are looked into."""
    seen = observe_logs(sides, _named(pair, config), config.read, {})
    paths = dict.fromkeys(event.path for one in seen for event in one.events)
    return [path for path in map(Path, paths) if path.is_file()]


def conclude(record: Record, sides: Sequence[Side], seen: Sequence[Observation]) -> Independence:
    """Judge what production, and then QC, was seen to do."""
    software = Software([*record.inputs, *(real(side.output) for side in sides)])
    programs = _programs(record, software, sides, seen)
    for side, observation, paths in zip(sides, seen, programs, strict=True):
        record.sides.append(side.name)
        record.works.append(Work(side.name, real(side.output), "output"))
        record.works += [Work(side.name, path, "program") for path in paths]
        record.gaps += observation.gaps
        for event in observation.events:
            record.add(event)
    sources = [
        _text(dict.fromkeys([*paths, *modules])) if _text(paths) else one.source
        for one, paths, modules in zip(seen, programs, _modules(record, software), strict=True)
    ]
    observed_by = {one.side: one.means for one in seen}
    return replace(judge(record), observed_by=observed_by, similarity=similarity(*sources))


def _programs(
    record: Record, software: Software, sides: Sequence[Side], seen: Sequence[Observation]
) -> list[list[str]]:
    """Each side's own code. A script through which both start their own programs is neither's."""
    lists = [list(dict.fromkeys(one.programs)) for one in seen]
    common = set(lists[0]) & set(lists[1])
    launchers = {
        path
        for path in common
        if all(
            side.program or set(paths[0 if path in software else paths.index(path) :]) - common
            for side, paths in zip(sides, lists, strict=True)
        )
    }
    own = []
    for side, paths in zip(sides, lists, strict=True):
        kept = [path for path in paths if path not in launchers]
        kept = [path for path in kept if not record.is_named(path)] or kept
        own.append(list(dict.fromkeys([real(side.program), *kept] if side.program else kept)))
    return own


def _modules(record: Record, software: Software) -> list[list[str]]:
    """The study's code that each side alone used, which may hold the bulk of its program."""
    code = [e for e in record.events if is_code(e.path) and not software.is_in(e)]
    first, second = ({e.path for e in code if e.side == side} for side in record.sides)
    return [sorted(first - second), sorted(second - first)]


def _text(paths: Iterable[str]) -> str:
    texts = []
    for path in paths:
        with suppress(ClinicError):  # Likeness is only a hint, so a stray byte does not matter.
            texts.append(read_bytes(path, MAX_PROGRAM_BYTES).decode(DEFAULT_ENCODING, "replace"))
    return "\n".join(texts)


def _named(pair: PairSettings, config: Config) -> list[Path]:
    return [*pair.inputs, *config.independence.shared]
