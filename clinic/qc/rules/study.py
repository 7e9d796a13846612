"""The datasets to check, and what lies in their reach: ADSL, SDTM and the specification."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain
from os import PathLike
from pathlib import Path

from clinic.config import Config
from clinic.datasets.catalog import Catalog
from clinic.datasets.dataset import Dataset
from clinic.datasets.readers import SUFFIXES, read_dataset
from clinic.datasets.spec import Spec, find_spec, read_spec
from clinic.errors import ClinicError
from clinic.files import StrPath
from clinic.qc.rules import structure
from clinic.qc.rules.result import Checked
from clinic.settings.check import VERSIONS

Data = StrPath | Dataset | Iterable[StrPath | Dataset]

_ADAM_NAME = re.compile("AD[A-Z0-9]{1,6}")


class Study:
    """Names are in upper case. A file is opened only when it is needed."""

    def __init__(self, data: Data, config: Config | None = None, rules: Iterable[str] = ()) -> None:
        self.config = config or Config()
        #: The ids of the only rules to run, as they were typed. Empty for all.
        self.only = tuple(rules)
        items = [data] if isinstance(data, str | PathLike | Dataset) else list(data)
        paths = [Path(item) for item in items if not isinstance(item, Dataset)]
        catalog = Catalog.of(paths, self.config.read)
        self.unread = catalog.unread
        self.is_folder = any(path.is_dir() for path in paths)
        self._folders = list(dict.fromkeys(p if p.is_dir() else p.parent for p in paths))
        self._flagged = {key.upper(): value for key, value in self.config.check.structures.items()}
        self._opened: dict[Path, Dataset | ClinicError] = {}
        self.given = self._by_name(catalog)
        for dataset in (item for item in items if isinstance(item, Dataset)):
            if self.given.setdefault(dataset.name.upper(), dataset) is not dataset:
                raise ClinicError(f"two datasets are named {dataset.name.upper()}. Give one.")
        if not self.given:
            raise ClinicError(
                f"{', '.join(map(str, paths)) or 'check'}: no datasets found. "
                f"Give a file, or the folder that holds them as {', '.join(SUFFIXES)}."
            )
        if len(self.given) == 1 and not self.is_folder:
            self._take_stored_name()

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The datasets to check: all that were given, less those that are SDTM."""
        return tuple(name for name in self.given if not self._is_sdtm(name))

    @cached_property
    def adam(self) -> dict[str, Path | Dataset]:
        """The datasets to check, and those that lie beside files which were named one by one."""
        beside: dict[str, Path | Dataset] = {}
        suffixes = {item.suffix.lower() for item in self.given.values() if isinstance(item, Path)}
        for folder in () if self.is_folder else self._folders:
            with suppress(OSError):
                files = [p for p in folder.iterdir() if p.suffix.lower() in SUFFIXES]
                # Of a dataset in several formats, the last one stays: that of the given files.
                for path in sorted(files, key=lambda p: (p.suffix.lower() in suffixes, p)):
                    if _ADAM_NAME.fullmatch(path.stem.upper()):
                        beside[path.stem.upper()] = path
        return beside | {name: self.given[name] for name in self.names}

    @cached_property
    def sdtm(self) -> dict[str, Path | Dataset]:
        among_given = {name: item for name, item in self.given.items() if name not in self.names}
        return among_given | self._named_sdtm

    @cached_property
    def _named_sdtm(self) -> dict[str, Path | Dataset]:
        """A small study may keep ADaM and SDTM in one folder."""
        folder = self.config.study.sdtm
        found = self._by_name(Catalog.of(folder or (), self.config.read))
        found = {name: item for name, item in found.items() if not name.startswith("AD")}
        if folder and not found:
            raise ClinicError(f"{folder}: no SDTM datasets. Give --sdtm the folder that holds DM.")
        return found

    @cached_property
    def adsl_name(self) -> str | None:
        flagged = (name for name in self.names if "ADSL" in self._flagged_as(name))
        named = (name for name in self.names if structure.is_named_adsl(name))
        exact = ["ADSL"] * ("ADSL" in self.names)
        beside = {"ADSL"} & self.adam.keys()
        inferred = (name for name in self.names if "ADSL" in self._inferred(name))
        return next(chain(exact, flagged, named, beside, inferred), None)

    @cached_property
    def specs(self) -> tuple[Spec, ...]:
        """define.xml, then the Excel spec."""
        return tuple(map(read_spec, self._spec_paths))

    def open(self, name: str) -> Dataset:
        dataset = self._read(self.adam.get(name) or self.given[name], name)
        spec = self.spec_of(name)
        return spec.typed(dataset) if spec else dataset

    def open_sdtm(self, name: str) -> Dataset:
        return self._read(self.sdtm[name], name)

    def close(self, name: str) -> None:
        """Free a dataset's columns, so that a study takes no more memory than its largest part."""
        item = self.given[name]
        if name != self.adsl_name and isinstance(item, Path):
            self._opened.pop(item, None)

    def spec_of(self, name: str) -> Spec | None:
        return next((spec for spec in self.specs if spec.dataset(name)), None)

    def assumptions(self, dataset: Dataset) -> Checked:
        """A dataset's structure and version: from the settings, else the spec, else the data."""
        return Checked(
            dataset.name, dataset.n_rows, *self._structures(dataset), *self._version(dataset)
        )

    def is_stray(self, dataset: Dataset) -> bool:
        """A file that merely lies in the folder, such as a list of codes."""
        name = dataset.name
        if not self.is_folder or self.adsl_name is None or name in self._flagged:
            return False
        return not (self.spec_of(name) or structure.looks_like_adam(dataset))

    def inputs(self, name: str) -> list[Path]:
        """Every file that the result for one dataset relies on."""
        items = [self.given[name], self.adam.get(self.adsl_name or ""), *self.sdtm.values()]
        paths = [item for item in items if isinstance(item, Path)]
        return list(dict.fromkeys(paths + self._spec_paths))

    def references(self) -> tuple[str, ...]:
        """What the datasets are checked against, in words."""
        found = [f"{spec.path.name} ({spec.file_format})" for spec in self.specs]
        adsl = self.adam.get(self.adsl_name or "")
        if isinstance(adsl, Path) and self.adsl_name not in self.given:
            found.append(f"{adsl.name} from the same folder")
        if self.sdtm:
            found.append(f"SDTM ({', '.join(self.sdtm)})")
        return tuple(found)

    @cached_property
    def _spec_paths(self) -> list[Path]:
        settings = self.config.study
        define = settings.define or next(filter(None, map(find_spec, self._folders)), None)
        return list(dict.fromkeys(filter(None, (define, settings.spec))))

    def _structures(self, dataset: Dataset) -> tuple[tuple[str, ...], str]:
        if flagged := self._flagged_as(dataset.name):
            return flagged, "the settings"
        for spec in self.specs:
            declared = spec.dataset(dataset.name)
            if declared and (found := structure.declared_structures(declared, dataset)):
                return found, spec.path.name
        return structure.inferred_structures(dataset), "the data"

    def _version(self, dataset: Dataset) -> tuple[str, str]:
        if self.config.check.adamig:
            return self.config.check.adamig, "the settings"
        for spec in self.specs:
            if spec.adamig in VERSIONS:
                return spec.adamig, spec.path.name
        return structure.inferred_version(dataset)

    def _flagged_as(self, name: str) -> tuple[str, ...]:
        return structure.with_parents(self._flagged.get(name, ()))

    def _is_sdtm(self, name: str) -> bool:
        if name in self._flagged or name.startswith("AD"):
            return "SDTM" in self._flagged_as(name)
        if self._named_sdtm.get(name) == self.given[name]:
            return True
        return "SDTM" in self._inferred(name)

    def _inferred(self, name: str) -> tuple[str, ...]:
        """The structures of a dataset whose name does not say that it is ADaM."""
        if name.startswith("AD"):
            return ()
        try:
            return self._structures(self._read(self.given[name], name))[0]
        except ClinicError:
            return ()  # Its own check says what is wrong with it.

    def _take_stored_name(self) -> None:
        """A lone file such as prod.xpt goes by the name that it holds."""
        ((name, item),) = self.given.items()
        if isinstance(item, Dataset) or _ADAM_NAME.fullmatch(name) or name in self._flagged:
            return
        if _ADAM_NAME.fullmatch(stored := self._load(item).name.upper()):
            self.given = {stored: item}

    def _read(self, item: Path | Dataset, name: str) -> Dataset:
        dataset = self._load(item) if isinstance(item, Path) else item
        return dataset if dataset.name == name else replace(dataset, name=name)

    def _load(self, path: Path) -> Dataset:
        """A damaged ADSL is read once, and not again by every rule that needs it."""
        if path not in self._opened:
            try:
                self._opened[path] = read_dataset(path, options=self.config.read.for_path(path))
            except ClinicError as error:
                self._opened[path] = error
        if isinstance(found := self._opened[path], ClinicError):
            raise ClinicError(str(found))
        return found

    @staticmethod
    def _by_name(catalog: Catalog) -> dict[str, Path | Dataset]:
        return {name.upper(): catalog.path(name) for name in catalog.names}
