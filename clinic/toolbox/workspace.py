"""One study's files, as the tools and the mock model see them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from clinic.agent.redaction import Redactor
from clinic.config import Config
from clinic.datasets.catalog import Catalog
from clinic.datasets.dataset import Dataset
from clinic.datasets.spec import Spec, find_spec, read_spec
from clinic.datasets.values import show
from clinic.errors import ClinicError, nearest
from clinic.files import file_digest
from clinic.qc.rules.standard import standard_variable
from clinic.qc.tables.shell import BUILT_IN
from clinic.results import digest_of
from clinic.settings.study import StudySettings
from clinic.settings.tables import TableSettings

SUBJECT_IDS = ("USUBJID", "SUBJID")
REDACTOR = Redactor(names=("BRTH*", "INVNAM", "SUBJINIT"), keep=(*SUBJECT_IDS, "STUDYID", "SITEID"))

_NOTE_SUFFIXES = (".md", ".markdown", ".txt")
# Words that begin as an ADaM dataset's name does, and are English or a standard's variables.
_NOT_DATASETS = (
    r"ad(am|amig|as|d|ds|ded|ding|dress\w*|dition\w*|dendum|equate|here\w*|hoc|jacent|just\w*"
    r"|min\w*|mit\w*|opt\w*|renal|ult|ults|vance\w*|verse\w*|vi[cs]e\w*|apt\w*|s|r|rs|hd|a)"
)

_Stamp = tuple[Path, int, int]


class Workspace:
    """Files are listed afresh when a folder changes, so a long-lived server sees a new data cut."""

    def __init__(self, data: Path, config: Config, subject_level: bool = True) -> None:
        self.data = data
        self.config = config.override("study", data=data)
        #: Whether results may name or single out a subject.
        self.subject_level = subject_level
        self._catalogs: dict[Path, tuple[int, Catalog]] = {}
        self._digests: dict[_Stamp, str] = {}
        self._spec: tuple[_Stamp, Spec] | None = None
        self._typed: dict[str, tuple[Dataset, Spec, Dataset]] = {}
        self._identifies = lru_cache(maxsize=4096)(_identifies)
        if not self.catalog.names:
            raise ClinicError(
                f"{data}: no datasets here. Give --data the folder that holds the XPT, SAS7BDAT, "
                "Dataset-JSON or CSV files."
            )
        if config.study.against:
            self._catalog_of(config.study.against)

    @property
    def catalog(self) -> Catalog:
        return self._catalog_of(self.data)

    @property
    def spec_path(self) -> Path | None:
        study = self.config.study
        return study.define or study.spec or find_spec(self.folder)

    @property
    def folder(self) -> Path:
        return self.data if self.data.is_dir() else self.data.parent

    @property
    def spec(self) -> Spec | None:
        if self.spec_path is None:
            return None
        stamp = _stamp(self.spec_path)
        if self._spec is None or self._spec[0] != stamp:
            self._spec = stamp, read_spec(self.spec_path)
        return self._spec[1]

    def open(self, name: str) -> Dataset:
        dataset, spec = self.catalog.open(name), self.spec
        if spec is None:
            return dataset
        kept = self._typed.get(name.lower())
        if kept is None or kept[0] is not dataset or kept[1] is not spec:
            kept = self._typed[name.lower()] = dataset, spec, spec.typed(dataset)
        return kept[2]

    @property
    def adsl(self) -> Dataset | None:
        return self.open("adsl") if "adsl" in self.catalog else None

    def label(self, dataset: Dataset, name: str) -> str:
        """The file's label for a variable, else the spec's, else the standard's."""
        declared = self.spec and self.spec.dataset(dataset.name)
        sources = (dataset.variable(name), declared and declared.variable(name))
        known = next(filter(None, (s and s.label for s in sources)), "")
        return known or getattr(standard_variable(name.upper()), "label", None) or ""

    def is_private(self, dataset: Dataset, name: str) -> bool:
        """Whether a column identifies people directly, so that none of its values may be shown."""
        return self._identifies(dataset, name.upper())

    def read_amiss(self, dataset: Dataset, name: str = "") -> list[str]:
        """What the reader found wrong with a variable, or with any, and read all the same."""
        found = [f for f in dataset.findings if not name or name in f.variables]
        # A finding's own message may quote a cell.
        return [
            f"{dataset.name.upper()}: {finding.message}"
            if self.subject_level
            else f"{', '.join(finding.variables)} may be misread ({finding.rule})."
            for finding in found
        ]

    def twin(self, name: str) -> str | None:
        """The variable of ADSL that says the same of a subject, if this one is a subject's."""
        adsl, key = self.adsl, name.upper()
        if adsl is None:
            return None
        if key in adsl:
            return key
        # With a second period, the treatment on a record is no longer the subject's.
        single_period = "TRT02P" not in adsl and "TRT02A" not in adsl
        first = f"TRT01{key[3:]}"
        return first if re.fullmatch("TRT[AP]N?", key) and single_period and first in adsl else None

    def tables(self) -> dict[str, TableSettings]:
        """By file name: those of the settings, and the RTF files beside the data or in a `tables`
        folder in or next to it. A shell of a table's name, beside it or built in, is its own."""
        found = []
        for folder in (
            self.folder.resolve().parent / "tables",
            self.folder / "tables",
            self.folder,
        ):
            shells = {name: Path(name) for name in BUILT_IN}
            shells |= {path.stem.lower(): path for path in folder.glob("*.toml")}
            rtfs = sorted(folder.glob("[!~.]*.[Rr][Tt][Ff]"))
            found += [TableSettings(path, shells.get(path.stem.lower())) for path in rtfs]
        return {table.rtf.stem.lower(): table for table in (*found, *self.config.tables)}

    def notes(self) -> Iterator[Path]:
        for place in self.config.study.notes:
            if not place.is_dir():
                yield place
            for path in sorted(place.rglob("*")) if place.is_dir() else ():
                if path.suffix.lower() in _NOTE_SUFFIXES and path.is_file():
                    yield path

    def dataset_names(self, text: str) -> list[str]:
        """The words of a text that name a dataset, or look meant to, in order."""
        words = re.findall(r"[a-z][a-z0-9_]*", text.lower())
        return [word for word in dict.fromkeys(words) if self._is_dataset_name(word)]

    def version(self) -> str:
        """A hash of all that a tool can read. A file is hashed again only when it has changed."""
        study = self.config.study
        folders = [self._catalog_of(f) for f in (self.data, study.against, study.sdtm) if f]
        tables = [path for table in self.tables().values() for path in (table.rtf, table.shell)]
        groups = [[catalog.path(name) for name in catalog.names] for catalog in folders]
        groups.append([p for p in (self.spec_path, *self.notes(), *tables) if p and p.is_file()])
        files = [[(path.name, self._digest(path)) for path in group] for group in groups]
        return digest_of(files, self.config.read, self.config.check, self.config.compare)

    def _is_dataset_name(self, word: str) -> bool:
        if word in self.catalog:
            # SDTM's AE and DM are also everyday abbreviations.
            return len(word) > 2
        if not re.fullmatch(r"ad\w{1,6}", word) or re.fullmatch(_NOT_DATASETS, word):
            return False
        if standard_variable(word.upper()) or not nearest(word, (*self.catalog.names, "adxx")):
            return False
        for name in self.catalog.names:
            with suppress(ClinicError):
                if word in self.catalog.open(name):
                    return False
        return True

    def _catalog_of(self, place: Path) -> Catalog:
        changed, kept = _stamp(place)[2], self._catalogs.get(place)
        if kept is None or kept[0] != changed:
            kept = self._catalogs[place] = changed, Catalog.of(place, self.config.read)
        return kept[1]

    def _digest(self, path: Path) -> str:
        stamp = _stamp(path)
        if stamp not in self._digests:
            self._digests[stamp] = file_digest(path)
        return self._digests[stamp]


def require_apart(folder: Path, study: StudySettings) -> Path:
    """A folder to write into, which must not be one that holds the study's data."""
    places = filter(None, (study.data, study.against, study.sdtm))
    if any(folder.resolve() == place.resolve() for place in places):
        raise ClinicError(
            f"{folder}: holds the study's data, so nothing is written there. Choose another folder."
        )
    return folder


def _identifies(dataset: Dataset, name: str) -> bool:
    variable = dataset.variable(name)
    # A few hundred distinct values tell what kind of column it is.
    values = (show(value, variable.kind) for value in dataset.column(name).values[:300])
    return REDACTOR.identifies(name, values, variable.label or "")


def _stamp(path: Path) -> _Stamp:
    try:
        status = path.stat()
    except OSError:
        return path, 0, 0  # Whatever reads it says what is wrong.
    return path, status.st_size, max(status.st_mtime_ns, status.st_ctime_ns)
