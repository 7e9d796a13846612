"""The independence of one pair, from evidence that exists already. Nothing is run or written."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from clinic.config import Config
from clinic.datasets.catalog import Catalog
from clinic.datasets.readers import read_dataset
from clinic.errors import ClinicError, unknown_name
from clinic.files import DEFAULT_ENCODING, read_bytes
from clinic.qc.compare.folders import pair_names
from clinic.qc.independence.evidence import Evidence, evidence_path
from clinic.qc.independence.judgement import judge
from clinic.qc.independence.observation import Observation, Side
from clinic.qc.independence.places import real
from clinic.qc.independence.record import Record, Work
from clinic.qc.independence.result import PRODUCTION, QC, Independence, IndependenceStatus
from clinic.qc.independence.sas_files import observe_logs
from clinic.qc.independence.similarity import MAX_PROGRAM_BYTES, similarity
from clinic.settings.independence import PairSettings


def assess_pair(pair: PairSettings, config: Config) -> Independence:
    """From the two SAS logs, or else from what `clinic pair` saved. `observed_by` may be empty."""
    sides = sides_of(pair, config)
    if all(side.log for side in sides):
        return conclude(new_record(pair, config), sides, read_logs(sides, pair, config))
    path = evidence_path(config.study.out, pair.dataset)
    if not path.exists():
        gap = "The programs have not been watched. Run `clinic pair`, or name their SAS logs."
        return Independence(IndependenceStatus.UNVERIFIED, gaps=(gap,))
    return Evidence.load(path).applied_to({side.name: side.output for side in sides}, pair.inputs)


def pair_files(pair: PairSettings, config: Config) -> tuple[Path, ...]:
    """The files on which `assess_pair` depends. Some of them may not exist."""
    sides = sides_of(pair, config)
    outputs = [side.output for side in sides]
    logs = [side.log for side in sides if side.log]
    if len(logs) < len(sides):
        return (*outputs, evidence_path(config.study.out, pair.dataset))
    # The assessment looks into those files that a log names and that are on this machine.
    named: list[Path] = []
    with suppress(ClinicError):
        events = [
            event
            for seen in observe_logs(sides, _named(pair, config), config.read, {})
            for event in seen.events
        ]
        named = [
            path for path in map(Path, dict.fromkeys(e.path for e in events)) if path.is_file()
        ]
    files = (*outputs, *logs, *(side.sas_program for side in sides), *named)
    return tuple({real(path): path for path in reversed(files)}.values())[::-1]


def sides_of(pair: PairSettings, config: Config) -> tuple[Side, Side]:
    production = pair.production_output or _found(
        pair, "production_output", config.study.data, config
    )
    qc = pair.qc_output or _found(pair, "qc_output", config.study.against, config)
    if production.absolute() == qc.absolute():
        raise ClinicError(f"{qc}: is the output of both sides. Give each side a file of its own.")
    return (
        Side(PRODUCTION, production, pair.production, pair.production_log, pair.production_program),
        Side(QC, qc, pair.qc, pair.qc_log, pair.qc_program),
    )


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


def conclude(record: Record, sides: Sequence[Side], seen: Sequence[Observation]) -> Independence:
    """Judge what production, and then QC, was seen to do."""
    programs = _programs(record, sides, seen)
    for side, observation, paths in zip(sides, seen, programs, strict=True):
        record.sides.append(side.name)
        record.works.append(Work(side.name, real(side.output), "output"))
        record.works += [Work(side.name, path, "program") for path in paths]
        record.gaps += observation.gaps
        for event in observation.events:
            record.add(event)
    sources = [_text(paths) or one.source for one, paths in zip(seen, programs, strict=True)]
    observed_by = {one.side: one.means for one in seen}
    return replace(judge(record), observed_by=observed_by, similarity=similarity(*sources))


def _programs(
    record: Record, sides: Sequence[Side], seen: Sequence[Observation]
) -> list[list[str]]:
    """Each side's own code. A script through which both start their own programs is neither's."""
    lists = [list(dict.fromkeys(one.programs)) for one in seen]
    common = set(lists[0]) & set(lists[1])
    launchers = {path for path in common if all(set(l[l.index(path) :]) - common for l in lists)}  # noqa: E741
    own = []
    for side, paths in zip(sides, lists, strict=True):
        kept = [path for path in paths if path not in launchers]
        kept = [path for path in kept if not record.is_named(path)] or kept
        own.append(list(dict.fromkeys([real(side.program), *kept] if side.program else kept)))
    return own


def _text(paths: Sequence[str]) -> str:
    texts = []
    for path in paths:
        with suppress(ClinicError):  # Likeness is only a hint, so a stray byte does not matter.
            texts.append(read_bytes(path, MAX_PROGRAM_BYTES).decode(DEFAULT_ENCODING, "replace"))
    return "\n".join(texts)


def _named(pair: PairSettings, config: Config) -> list[Path]:
    return [*pair.inputs, *config.independence.shared]


def _found(pair: PairSettings, setting: str, folder: Path | None, config: Config) -> Path:
    if folder is None:
        raise ClinicError(f"the pair {pair.dataset} has no {setting}. Add it under [[pairs]].")
    catalog = Catalog.of(folder, config.read)
    for names in pair_names([pair.dataset], catalog.names):
        if names.base and names.other:
            return catalog.path(names.other)
    raise unknown_name("dataset", pair.dataset, catalog.names, f"{folder}, for want of {setting}")
