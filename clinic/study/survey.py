"""Finds in a study's folder what the settings leave unsaid: datasets, logs, tables and pairs."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from pathlib import Path

from clinic.config import Config
from clinic.datasets.catalog import Catalog
from clinic.datasets.readers import SUFFIXES
from clinic.errors import ClinicError
from clinic.settings.independence import PairSettings
from clinic.settings.tables import TableSettings

MAX_DEPTH = 3

_PRODUCTION = ("production", "prod", "adam", "analysis")
_QC = ("qc", "validation", "val", "qc_adam", "adam_qc", "qcdata")
_PASSED_OVER = ("old", "archive", "archived", "backup", "bak", "tmp", "temp", "venv", "renv")
_QC_NAMES = ("qc_{}", "v_{}", "{}_qc")


@dataclass(frozen=True)
class Survey:
    #: With what was found filled in.
    config: Config
    #: Each side's datasets by lower-case name. `qc` is None where the study has no QC side.
    production: dict[str, Path]
    qc: dict[str, Path] | None
    #: Production's RTF files, each with the QC side's.
    rtf_pairs: tuple[tuple[Path, Path], ...]
    #: Files that seem to hold a dataset, in a format that cannot be read.
    unread: tuple[Path, ...]
    #: Other folders that hold ADaM datasets.
    passed_over: tuple[Path, ...]


def survey(config: Config, folder: Path | None) -> Survey:
    """`folder`, if given, is searched. Otherwise the settings alone say where things are."""
    tree = dict(_walk(folder)) if folder else {}
    data = config.study.data or (folder and _production_folder(folder, tree))
    if data is None:
        raise ClinicError("name the study's folder (clinic qc DIR), or set data under [study].")
    others = [place for place in tree if place != data]
    against = config.study.against or _only(
        p for p in others if _is_qc(p, folder) and _adam(tree[p])
    )
    sdtm = config.study.sdtm or _only(p for p in others if p.name.lower() == "sdtm" and tree[p])
    for side in (data, against):
        if side is not None and not side.is_dir():
            raise ClinicError(f"{side}: no such folder. Name the folder that holds the datasets.")
    if against is not None and against.resolve() == data.resolve():
        raise ClinicError(f"{data}: is both the production and the QC side. Name two folders.")

    catalogs = [Catalog.of(side, config.read) for side in (data, against) if side]
    production, *rest = [{name: each.path(name) for name in each.names} for each in catalogs]
    twins = {q: production[q] for name in production for q in _qc_names(name) if q in production}
    production = {name: path for name, path in production.items() if name not in twins}
    if not production:
        raise ClinicError(
            f"{data}: holds no dataset ({', '.join(SUFFIXES)}). Name the folder that does."
        )
    if folder and against and against not in tree:
        tree |= _walk(against)
    files = _wanted(config, [file for listed in tree.values() for file in listed])
    qc_side = {f for f in files if _is_qc(f.parent, folder) or (against in f.parents)}
    qc_side -= {file for file in files if file.parent == data}

    logs = config.logs.paths or tuple(f for f in files if f.suffix.lower() in (".log", ".rout"))
    rtf_pairs = tuple(_pairs((f for f in files if f.suffix.lower() == ".rtf"), qc_side))
    filled = replace(
        config.override("study", data=data, against=against, sdtm=sdtm),
        logs=replace(config.logs, paths=logs),
        tables=_tables(config, files, {twin for _, twin in rtf_pairs}),
        pairs=_log_pairs(config, production, files, qc_side),
    )
    return Survey(
        filled,
        production,
        twins | rest[0] if rest else twins or None,
        rtf_pairs,
        tuple(path for catalog in catalogs for path in catalog.unread),
        tuple(place for place in others if place != against and _adam(tree[place])),
    )


def _walk(top: Path) -> Iterator[tuple[Path, list[Path]]]:
    if not top.is_dir():
        raise ClinicError(f"{top}: no such folder. Name the folder that holds the study.")
    for name, folders, files in os.walk(top):
        place = Path(name)
        deep = len(place.parts) - len(top.parts) >= MAX_DEPTH
        folders[:] = sorted(f for f in folders if not deep and _is_searched(place / f))
        yield place, [place / file for file in sorted(files) if not file.startswith((".", "~$"))]


def _is_searched(folder: Path) -> bool:
    is_output = (folder / "audit.jsonl").exists()
    return not (is_output or folder.name.startswith(".") or folder.name.lower() in _PASSED_OVER)


def _production_folder(top: Path, tree: dict[Path, list[Path]]) -> Path:
    holding = [place for place, files in tree.items() if _adam(files) and not _is_qc(place, top)]
    named = [place for place in holding if place.name.lower() in _PRODUCTION]
    if top in holding or not holding:
        return top
    if len(named or holding) > 1:
        raise ClinicError(
            f"{top}: ADaM datasets lie in {' and in '.join(map(str, named or holding))}. "
            "Name the production folder, and the QC side's with --against."
        )
    return (named or holding)[0]


def _adam(files: list[Path]) -> bool:
    names = (file.name.lower() for file in files)
    return any(n.endswith(SUFFIXES) and n.startswith(("ad", "qc_ad", "v_ad")) for n in names)


def _is_qc(place: Path, top: Path | None) -> bool:
    inside = place.parts[len(top.parts) :] if top and place.is_relative_to(top) else ()
    return any(part.lower() in _QC for part in inside)


def _only(places: Iterable[Path]) -> Path | None:
    found = list(places)
    return found[0] if len(found) == 1 else None


def _qc_names(name: str) -> list[str]:
    return [pattern.format(name) for pattern in _QC_NAMES]


def _wanted(config: Config, files: Iterable[Path]) -> list[Path]:
    patterns = [pattern.lower() for pattern in config.study.ignore]
    return [f for f in files if not any(fnmatch(f.name.lower(), p) for p in patterns)]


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


def _tables(config: Config, files: list[Path], twins: set[Path]) -> tuple[TableSettings, ...]:
    """An RTF that turns up beside the listed ones is a table too, and must not go unseen."""
    listed = {table.rtf for table in config.tables}
    beside = (file for folder in {rtf.parent for rtf in listed} for file in folder.glob("[!.~]*"))
    files = sorted({*files, *_wanted(config, beside)})
    shells = {file.stem.lower(): file for file in files if file.suffix.lower() == ".toml"}
    new = (f for f in files if f.suffix.lower() == ".rtf" and f not in listed and f not in twins)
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
