"""Finds in a study's folder what the settings leave unsaid: datasets, logs, tables and pairs."""

import os
import re
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from clinic.config import Config
from clinic.datasets.catalog import UNREAD_SUFFIXES, Catalog
from clinic.datasets.readers import SUFFIXES
from clinic.errors import ClinicError
from clinic.qc.logs.check import log_files
from clinic.settings.independence import PairSettings
from clinic.settings.tables import TableSettings
from clinic.study.tree import Tree

_PRODUCTION = ("production", "prod", "adam", "analysis")
_QC = ("qc", "validation", "val", "qc_adam", "adam_qc", "qcdata")
_QC_NAMES = ("qc_{}", "v_{}", "{}_qc")
_ADAM_NAME = re.compile(r"(qc_|v_)?ad(?!am$|.*spec)\w{1,6}(_qc)?", re.IGNORECASE)


@dataclass(frozen=True)
class Survey:
    #: With what was found filled in.
    config: Config
    #: Each side's datasets by lower-case name. `qc` is None where the study has no QC side.
    production: dict[str, Path]
    qc: dict[str, Path] | None
    #: Production's RTF files, each with the QC side's.
    rtf_pairs: tuple[tuple[Path, Path], ...]
    #: Files and folders that may hold a part of the study and cannot be read, each with why.
    unread: dict[Path, str]
    #: Other folders that hold ADaM datasets.
    passed_over: tuple[Path, ...]
    #: Folders such as `old`, which were not searched.
    outdated: tuple[Path, ...]


def survey(config: Config, folder: Path | None) -> Survey:
    """Search `folder`, or else that of the settings. What the settings name always counts."""
    study, tree = config.study, Tree(config.study.ignore)
    top = folder or study.folder or study.data
    if top is None:
        raise ClinicError("name the study's folder (clinic qc DIR), or set data under [study].")
    for named in filter(None, (top, study.data, study.against)):
        tree.add(named)
    data, against, sdtm = _sides(config, top, tree.files)
    unread = {
        place: f"cannot be listed ({why}). Get access, or name it under ignore in [study]."
        for place, why in tree.locked.items()
    }
    production, *rest = [_datasets(side, config, unread) for side in (data, against) if side]
    twins = {q: production[q] for name in production for q in _qc_names(name) if q in production}
    production = {name: path for name, path in production.items() if name not in twins}
    if not production:
        raise ClinicError(
            f"{data}: holds no dataset ({', '.join(SUFFIXES)}). Name the folder that does."
        )

    files = [file for listed in tree.files.values() for file in listed]
    logs = [*_named_logs(config), *(f for f in files if f.suffix.lower() in (".log", ".rout"))]
    logs = _once_each(logs)
    rtfs = _once_each(_rtf_files(config, files, tree))
    qc_side = {
        file
        for file in (*logs, *rtfs)
        if file.parent != data and (_is_qc(file.parent, top) or against in file.parents)
    }
    rtf_pairs = tuple(_pairs(rtfs, qc_side))
    filled = replace(
        config.override("study", folder=top, data=data, against=against, sdtm=sdtm),
        logs=replace(config.logs, paths=tuple(logs)),
        tables=_tables(config, files, set(rtfs) - {twin for _, twin in rtf_pairs}),
        pairs=_log_pairs(config, production, logs, qc_side),
    )
    used = {side.resolve() for side in (data, against) if side}
    return Survey(
        filled,
        production,
        twins | rest[0] if rest else twins or None,
        rtf_pairs,
        unread,
        tuple(p for p, held in tree.files.items() if _adam(held) and p.resolve() not in used),
        tuple(tree.outdated),
    )


def _sides(
    config: Config, top: Path, tree: dict[Path, list[Path]]
) -> tuple[Path, Path | None, Path | None]:
    """The folders of production, of the QC side and of SDTM."""
    study = config.study
    holding = [place for place, files in tree.items() if _adam(files) and place.is_relative_to(top)]
    own = [p for p in holding if not _is_qc(p, top) and p != study.against]
    named = [place for place in own if place.name.lower() in _PRODUCTION]
    data = study.data or _the_one([top] if top in own else named or own, "production's") or top
    theirs = [place for place in holding if _is_qc(place, top) and place != data]
    against = study.against or _the_one(theirs, "the QC side's, with --against")
    if against is not None and against.resolve() == data.resolve():
        raise ClinicError(f"{data}: is both the production and the QC side. Name two folders.")
    sdtm = study.sdtm or _only(
        place
        for place, files in tree.items()
        if _lies_in(place, top, ["sdtm"]) and not _is_qc(place, top) and _holds_dm(files)
    )
    return data, against, sdtm


def _the_one(places: list[Path], whose: str) -> Path | None:
    """A folder outranks those inside it. Between others, a guess could leave a side unchecked."""
    outer = [place for place in places if not any(other in place.parents for other in places)]
    if len(outer) > 1:
        raise ClinicError(
            f"ADaM datasets lie in {' and in '.join(map(str, outer[:5]))}. Name {whose}."
        )
    return outer[0] if outer else None


def _datasets(side: Path, config: Config, unread: dict[Path, str]) -> dict[str, Path]:
    catalog = Catalog.of(side, config.read)
    found = {name: catalog.path(name) for name in catalog.names}
    for path in catalog.unread:
        unread[path] = "clinic cannot read this format. Export it as XPT or CSV."
    for path in (path for path in found.values() if not os.path.exists(path)):
        unread[path] = "is a link to a file that is not there. Mend it or remove it."
    return {name: path for name, path in found.items() if path not in unread}


def _adam(files: list[Path]) -> bool:
    return any(
        _ADAM_NAME.fullmatch(file.stem) and file.suffix.lower() in (*SUFFIXES, *UNREAD_SUFFIXES)
        for file in files
    )


def _holds_dm(files: list[Path]) -> bool:
    return any(file.stem.lower() == "dm" and file.suffix.lower() in SUFFIXES for file in files)


def _is_qc(place: Path, top: Path) -> bool:
    return _lies_in(place, top, _QC)


def _lies_in(place: Path, top: Path, names: Container[str]) -> bool:
    inside = place.parts[len(top.parts) :] if place.is_relative_to(top) else ()
    return any(part.lower() in names for part in inside)


def _named_logs(config: Config) -> Iterator[Path]:
    for place in config.logs.paths:
        try:
            yield from log_files([place])
        except ClinicError:
            yield place  # Its item will say what is wrong.


def _rtf_files(config: Config, files: list[Path], tree: Tree) -> Iterator[Path]:
    """An RTF that turns up beside the listed ones is a table too, and must not go unseen."""
    listed = [table.rtf for table in config.tables]
    beside = (file for folder in {rtf.parent for rtf in listed} for file in folder.glob("*"))
    yield from listed
    found = {*files, *filter(tree.wants, beside)}
    yield from sorted(file for file in found if file.suffix.lower() == ".rtf")


def _once_each(paths: Iterable[Path]) -> list[Path]:
    first: dict[str, Path] = {}
    for path in paths:
        first.setdefault(os.path.realpath(path), path)
    return list(first.values())


def _only(places: Iterable[Path]) -> Path | None:
    found = list(places)
    return found[0] if len(found) == 1 else None


def _qc_names(name: str) -> list[str]:
    return [pattern.format(name) for pattern in _QC_NAMES]


def _pairs(files: Iterable[Path], qc_side: set[Path]) -> Iterator[tuple[Path, Path]]:
    """Each production file that has just one twin, by its name or its folder."""
    by_stem: dict[str, list[Path]] = {}
    for file in files:
        by_stem.setdefault(file.stem.lower(), []).append(file)
    for stem, same in by_stem.items():
        own = _only(file for file in same if file not in qc_side)
        renamed = (file for name in _qc_names(stem) for file in by_stem.get(name, ()))
        twin = _only([*renamed, *(file for file in same if file in qc_side)])
        if own and twin:
            yield own, twin


def _tables(config: Config, files: list[Path], rtfs: set[Path]) -> tuple[TableSettings, ...]:
    shells = {file.stem.lower(): file for file in files if file.suffix.lower() == ".toml"}
    new = sorted(rtfs - {table.rtf for table in config.tables})
    return (*config.tables, *(TableSettings(rtf, shells.get(rtf.stem.lower())) for rtf in new))


def _log_pairs(
    config: Config, production: dict[str, Path], files: list[Path], qc_side: set[Path]
) -> tuple[PairSettings, ...]:
    """The listed pairs, and any other dataset for which each side left a SAS log."""
    open_names = production.keys() - {pair.dataset.lower() for pair in config.pairs}
    found = (
        PairSettings(own.stem.lower(), production_log=own, qc_log=twin)
        for own, twin in _pairs((f for f in files if f.suffix.lower() == ".log"), qc_side)
        if own.stem.lower() in open_names
    )
    return (*config.pairs, *found)
