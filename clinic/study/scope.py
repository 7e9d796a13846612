"""What a run of `clinic qc` was given, kept so that `status` can look at the same things again."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Any

from clinic.config import FILE_NAME, Config
from clinic.records import from_plain, to_plain

# The others bear on no result, and may hold secrets.
_SECTIONS = (
    "study",
    "read",
    "check",
    "rules",
    "compare",
    "independence",
    "pairs",
    "logs",
    "tables",
)


@dataclass(frozen=True)
class Scope:
    """Paths under `root` are kept relative to it, so a study can be moved with its evidence."""

    #: From the output folder, if that lies under it; else absolute.
    root: str
    folder: str | None = None
    #: Where the settings file is or, if there was none, where one would be found.
    settings_files: tuple[str, ...] = ()
    had_settings: bool = False
    #: By section: what flags, variables or a calling program set otherwise than the file does.
    overrides: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class Places:
    """A scope, as seen from where the output folder lies now."""

    out: Path
    scope: Scope

    @staticmethod
    def of(
        config: Config, folder: Path | None, settings_file: Path | None, earlier: Scope | None
    ) -> "Places":
        study, out = config.study, config.study.out.resolve()
        # What was named from the working folder, even as ../adam, moves along with it.
        typed = (folder, settings_file, study.folder, study.data, study.against, study.sdtm)
        near = [os.path.abspath(path) for path in typed if path and not path.anchor]
        here = Path(os.path.commonpath([Path.cwd(), *near]))
        root = os.path.relpath(here, out) if out.is_relative_to(here) else str(here)
        places = Places(out, Scope(earlier.root if earlier else root.replace(os.sep, "/")))
        usual = [(folder or Path()) / FILE_NAME, Path(FILE_NAME)]
        scope = Scope(
            places.scope.root,
            places.name(folder) if folder else None,
            tuple(dict.fromkeys(map(places.name, [settings_file] if settings_file else usual))),
            settings_file is not None,
        )
        places = Places(out, scope)
        given, filed = places._plain(config), places._filed()
        changed = [name for name in _SECTIONS if given[name] != filed[name]]
        overrides = {name: _changes(given[name], filed[name]) for name in changed}
        return Places(out, replace(scope, overrides=overrides))

    @property
    def root(self) -> Path:
        return Path(os.path.normpath(self.out / self.scope.root))

    def name(self, path: PurePath) -> str:
        """A path as the evidence keeps and shows it."""
        whole = Path(os.path.abspath(path))
        return (
            whole.relative_to(self.root) if whole.is_relative_to(self.root) else whole
        ).as_posix()

    def path(self, name: str | None) -> Path | None:
        return None if name is None else self.root / name

    def config(self) -> Config:
        """The settings file as it is now, under the overrides, with every path absolute."""
        plain = self._filed()
        for name, value in (self.scope.overrides or {}).items():
            plain[name] = plain.get(name, {}) | value if isinstance(value, dict) else value
        config = from_plain(Config, plain, "the settings of the last run", self.root)
        return replace(config, study=replace(config.study, out=self.out))

    def _filed(self) -> dict[str, Any]:
        paths = (self.root / name for name in self.scope.settings_files)
        path = next((path for path in paths if self.scope.had_settings or path.is_file()), None)
        return self._plain(Config.load(path, {}))

    def _plain(self, config: Config) -> dict[str, Any]:
        plain = {name: to_plain(getattr(config, name), self.name) for name in _SECTIONS}
        del plain["study"]["out"]
        return plain


def _changes(given: Any, filed: Any) -> Any:
    if isinstance(given, dict):
        return {key: value for key, value in given.items() if value != filed[key]}
    return given
