"""The items of a study's QC, each with everything that it rests on. No dataset is read here."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path

import clinic
from clinic.config import Config
from clinic.datasets.spec import find_spec
from clinic.errors import ClinicError, unknown_name
from clinic.files import file_digest
from clinic.qc.compare.folders import pair_names
from clinic.qc.independence.assess import pair_files
from clinic.qc.overview import Item, ItemKind
from clinic.qc.rules.study import Study
from clinic.records import to_plain
from clinic.results import Grade, Severity, digest_of
from clinic.settings.independence import PairSettings
from clinic.settings.read import ReadOptions, ReadSettings
from clinic.settings.tables import TableSettings
from clinic.study.scope import Places
from clinic.study.survey import Survey, survey

ENGINE = "clinic"


@dataclass(frozen=True)
class Job:
    """What a worker needs, besides the settings, to do one item."""

    #: With its inputs and settings, and no result yet.
    item: Item
    inputs: tuple[Path, ...]
    #: Production's datasets, for a check or a table; else the file or the two files to look at.
    paths: tuple[Path | None, ...] = ()
    pair: PairSettings | None = None
    table: TableSettings | None = None
    spec: Path | None = None

    @property
    def key(self) -> str:
        return key_of(self.item)


def key_of(item: Item) -> str:
    """Equal keys give equal results."""
    return digest_of(item.name, item.inputs, item.settings)


@dataclass
class Agenda:
    """A study as it lies on disk now."""

    places: Places
    found: Survey
    config: Config
    _digests: dict[Path, str] = field(default_factory=dict)

    @staticmethod
    def of(places: Places) -> "Agenda":
        found = survey(places.config(), places.path(places.scope.folder))
        return Agenda(places, found, replace(found.config, read=_read_settings(found)))

    def jobs(self) -> list[Job]:
        return [*self._checks(), *self._pairs(), *self._logs(), *self._tables()]

    def study(self) -> Study:
        return study_of(self.found.production.values(), self.config)

    def not_double_programmed(self) -> tuple[str, ...]:
        listed = {name.upper() for name in self.config.compare.not_double_programmed}
        pairs = pair_names(self.found.production, self.found.qc or {})
        return tuple(p.name for p in pairs if p.name in listed and not (p.base and p.other))

    def notes(self) -> tuple[str, ...]:
        """What a reader might think was checked, and was not."""
        lacking = {
            "No QC side was given or found, so no dataset was compared.": self.found.qc is None,
            "No log was given or found.": not self.config.logs.paths,
            "No RTF table was given or found.": not self.config.tables,
        }
        notes = [note for note, holds in lacking.items() if holds]
        if self.found.qc is not None and (single := self.not_double_programmed()):
            notes.append(f"Not double-programmed, as the settings say: {', '.join(single)}.")
        notes += [
            f"The datasets in {self.places.name(p)} are no part of this run."
            for p in self.found.passed_over
        ]
        if outdated := ", ".join(map(self.places.name, self.found.outdated)):
            notes.append(f"Not searched, since their names say that they are old: {outdated}.")
        return (*notes, *_relaxations(self.config))

    def _checks(self) -> Iterator[Job]:
        study, paths = self.study(), tuple(self.found.production.values())
        every = dict.fromkeys(path for name in study.names for path in study.inputs(name))
        settings = {"check": self.config.check}
        yield replace(self._job(ItemKind.CHECK, "study", "", every, settings), paths=paths)
        for name in study.names:
            own = {**settings, "rules": self.config.rules}
            yield replace(
                self._job(ItemKind.CHECK, name, name, study.inputs(name), own), paths=paths
            )
        for path, why in self.found.unread.items():
            job = self._job(ItemKind.CHECK, self.places.name(path), "", [path], {})
            yield replace(job, item=replace(job.item, error=f"{path.name}: {why}"))

    def _pairs(self) -> Iterator[Job]:
        config, found = self.config, self.found
        spec = config.study.define or find_spec(config.study.data or "") or config.study.spec
        listed = {pair.dataset.upper(): pair for pair in config.pairs}
        single = self.not_double_programmed()
        for names in pair_names(found.production, found.qc or {}):
            base, other = (
                found.production.get(names.base or ""),
                (found.qc or {}).get(names.other or ""),
            )
            pair = listed.pop(names.name, PairSettings(names.name.lower()))
            base = base and (pair.production_output or base)
            other = pair.qc_output or other
            if other is None and (found.qc is None or names.name in single):
                continue
            if base is None and names.name in single:
                continue
            inputs = filter(None, (base, other, spec))
            job = self._job(
                ItemKind.COMPARE, names.name, names.name, inputs, {"compare": config.compare}
            )
            if base and other and _is_one_file(base, other):
                error = f"{self.places.name(other)}: is production's own file, through a link."
                job = replace(job, item=replace(job.item, error=f"{error} Give QC its own."))
            yield replace(job, paths=(base, other), spec=spec)
            if base and other:
                yield self._independence(replace(pair, production_output=base, qc_output=other))
        if listed:
            raise unknown_name("dataset", min(listed).lower(), found.production, "[[pairs]]")

    def _independence(self, pair: PairSettings) -> Job:
        name, config = pair.dataset.upper(), self.config
        inputs = [path for path in (pair.production_output, pair.qc_output) if path]
        with suppress(ClinicError):  # The item itself will say what is wrong.
            inputs += filter(Path.exists, pair_files(pair, config))
        settings = {"independence": config.independence, "pairs": pair}
        job = self._job(ItemKind.INDEPENDENCE, name, name, inputs, settings)
        return replace(
            job, item=replace(job.item, optional=not config.independence.require), pair=pair
        )

    def _logs(self) -> Iterator[Job]:
        settings = {"logs": replace(self.config.logs, paths=())}
        found = self.config.logs.paths
        for path in found:
            job = self._job(ItemKind.LOG, self._short(path, found), "", [path], settings)
            yield replace(job, paths=(path,))

    def _tables(self) -> Iterator[Job]:
        if not self.config.tables:
            return
        from clinic.qc.tables.check import table_inputs  # Slow to import.

        production, rtfs = self.found.production, [table.rtf for table in self.config.tables]
        for table in dict.fromkeys(self.config.tables):
            inputs = [table.rtf, *filter(None, [table.shell])]
            with suppress(ClinicError):
                own, datasets = table_inputs(table)
                inputs = [*own, *(production[name] for name in datasets if name in production)]
            name = self._short(table.rtf, rtfs)
            if rtfs.count(table.rtf) > 1:
                name += f" ({self.config.tables.index(table) + 1})"
            job = self._job(ItemKind.TABLE, name, "", inputs, {"tables": table})
            # Where the QC side made the table too, comparing the two covers every figure.
            optional = table.shell is None and table.rtf in dict(self.found.rtf_pairs)
            item = replace(job.item, optional=optional)
            yield replace(job, item=item, paths=tuple(production.values()), table=table)
        for pair in self.found.rtf_pairs:
            job = self._job(
                ItemKind.TABLE, f"{self._short(pair[0], rtfs)} against QC", "", pair, {}
            )
            yield replace(job, paths=pair)

    def _short(self, path: Path, among: Iterable[Path]) -> str:
        """As little of a path as tells it apart, so that an acceptance outlasts a new folder."""
        rivals = {other for other in among if other.name == path.name and other != path}
        for length in range(1, len(path.parts)):
            if all(other.parts[-length:] != path.parts[-length:] for other in rivals):
                return "/".join(path.parts[-length:])
        return path.as_posix()

    def _job(
        self,
        kind: ItemKind,
        subject: str,
        dataset: str,
        inputs: Iterable[Path],
        settings: Mapping[str, object],
    ) -> Job:
        paths = tuple(dict.fromkeys(inputs))
        special = [(path, self.config.read.for_path(path)) for path in paths]
        every = {**settings, "read": [entry for entry in special if entry[1] != ReadOptions()]}
        digests = {name: digest_of(to_plain(v, self.places.name)) for name, v in every.items()}
        hashes = {self.places.name(path): self._digest(path) for path in paths}
        item = Item(f"{kind} {subject}", kind, dataset, hashes, {**digests, ENGINE: engine()})
        return Job(item, paths)

    def _digest(self, path: Path) -> str:
        if path not in self._digests:
            self._digests[path] = digest_if_there(path)
        return self._digests[path]


def _relaxations(config: Config) -> Iterator[str]:
    """A reader of a pass has to know of every setting that made it easier."""
    compare, gaps = config.compare, config.compare.tolerance.items()
    lists = {
        "leave out files and folders named": config.study.ignore,
        "leave out of every comparison": compare.ignore,
        "allow gaps in": [f"{name} (up to {gap:g})" for name, gap in gaps],
        "grade otherwise": [f"{name} ({grade})" for name, grade in compare.grades.items()],
        "skip the rules": config.check.skip,
        "allow log messages with": list(map(repr, config.logs.allow)),
        "rate otherwise in logs": [f"{kind} ({s})" for kind, s in config.logs.severity.items()],
    }
    yield from (f"The settings {do} {', '.join(what)}." for do, what in lists.items() if what)
    if compare.fail_on is not Grade.COSMETIC:
        yield f"The settings let differences pass that are less than {compare.fail_on}."
    for source, section in (("the rules", config.check), ("logs", config.logs)):
        if section.fail_on is Severity.ERROR:
            yield f"The settings let warnings of {source} pass."


def _is_one_file(base: Path, other: Path) -> bool:
    try:
        return base.samefile(other)
    except OSError:
        return False


def digest_if_there(path: Path) -> str:
    try:
        return file_digest(path)
    except ClinicError:
        return ""


def study_of(paths: Iterable[Path], config: Config) -> Study:
    """Production's files as a whole study, without the QC side's that may share their folder."""
    study = Study(paths, config)
    study.is_folder = True
    return study


@cache
def engine() -> str:
    """The release, and a digest of the code and the rules that results come from."""
    digest = hashlib.sha256()

    def add(entry: Traversable) -> None:
        if entry.is_dir():
            for child in sorted(entry.iterdir(), key=lambda child: child.name):
                add(child)
        elif entry.name.endswith((".py", ".toml", ".tsv")):
            digest.update(entry.read_bytes().replace(b"\r\n", b"\n"))

    for package in ("datasets", "expr", "qc", "study"):
        add(files(clinic) / package)
    return f"{clinic.__version__}+{digest.hexdigest()[:16]}"


def _read_settings(found: Survey) -> ReadSettings:
    read, encoding = found.config.read, found.config.study.against_encoding
    if encoding is None:
        return read
    qc_files = (path.as_posix().replace("[", "[[]") for path in (found.qc or {}).values())
    return replace(read, paths={**read.paths, **dict.fromkeys(qc_files, ReadOptions(encoding))})
