"""Settings: flags, then `CLINIC_*` variables, then `clinic.toml`, then the defaults."""

import os
import typing
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, is_dataclass, replace
from pathlib import Path
from typing import Any

from clinic.errors import ClinicError, unknown_name
from clinic.files import StrPath
from clinic.records import from_plain, read_toml
from clinic.settings.budget import Budget
from clinic.settings.check import CheckSettings, UserRule
from clinic.settings.compare import CompareSettings
from clinic.settings.independence import IndependenceSettings, PairSettings
from clinic.settings.logs import LogSettings
from clinic.settings.model import ModelSettings
from clinic.settings.read import ReadSettings
from clinic.settings.serve import MIN_TOKEN_CHARS, ServeSettings
from clinic.settings.study import StudySettings
from clinic.settings.tables import TableSettings

FILE_NAME = "clinic.toml"

# Their variables are named as their flags are: CLINIC_ENCODING, not CLINIC_READ_ENCODING.
_UNPREFIXED = ("study", "read", "budget")
_TRUTH = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


@dataclass(frozen=True)
class Config:
    """Every setting, by its section of `clinic.toml`."""

    study: StudySettings = field(default_factory=StudySettings)
    read: ReadSettings = field(default_factory=ReadSettings)
    check: CheckSettings = field(default_factory=CheckSettings)
    rules: tuple[UserRule, ...] = ()
    compare: CompareSettings = field(default_factory=CompareSettings)
    independence: IndependenceSettings = field(default_factory=IndependenceSettings)
    pairs: tuple[PairSettings, ...] = ()
    logs: LogSettings = field(default_factory=LogSettings)
    tables: tuple[TableSettings, ...] = ()
    budget: Budget = field(default_factory=Budget)
    model: ModelSettings = field(default_factory=ModelSettings)
    serve: ServeSettings = field(default_factory=ServeSettings)

    @classmethod
    def load(cls, path: StrPath | None = None, env: Mapping[str, str] | None = None) -> "Config":
        """The settings of a TOML file, if one is given, under those of the environment.

        Raises `ClinicError` on a bad one. Paths in the file start from the file's folder.
        """
        config = cls()
        if path is not None:
            config = from_plain(cls, read_toml(path), str(path), Path(path).parent)
            _refuse_secrets(config, path)
        return _under_environment(config, os.environ if env is None else env)

    def override(self, section: str, **values: Any) -> "Config":
        """A copy with these keys of one section changed. None (a flag not given) changes none."""
        given = {key: value for key, value in values.items() if value is not None}
        return replace(self, **{section: replace(getattr(self, section), **given)})

    def validate_for_prod(self) -> list[str]:
        """All that makes these settings unfit for a shared service, each with its cure."""
        serve, model = self.serve, self.model
        unfit = {
            "The mock model is in use. Set url under [model].": model.url is None,
            "The remote model is reached without TLS. Give it an https address.": (
                model.remote and not str(model.url).lower().startswith("https:")
            ),
            "No token is set. Set CLINIC_SERVE_TOKENS to PERSON=TOKEN,...": not serve.tokens,
            f"A weak token: {', '.join(serve.weak_tokens())}. "
            f"Give each person at least {MIN_TOKEN_CHARS} random characters.": serve.weak_tokens(),
            "Running as root. Use an account with no special rights.": (
                hasattr(os, "geteuid") and os.geteuid() == 0
            ),
            f"The audit folder {self.study.out} cannot be written. Choose another with --out.": (
                not _is_writable(self.study.out)
            ),
            "No retention period. Set retention_days under [serve].": not serve.retention_days,
            "No budget for a person. Set daily_tokens under [serve].": not serve.daily_tokens,
        }
        return [problem for problem, holds in unfit.items() if holds]


def find_config(*folders: StrPath) -> Path | None:
    """The `clinic.toml` of the first of these folders that has one, else of the working folder."""
    paths = (Path(folder, FILE_NAME) for folder in (*folders, "."))
    return next((path for path in paths if path.is_file()), None)


def environment_names() -> Iterator[tuple[str, str, str]]:
    """Each `CLINIC_*` variable with the section and the key that it sets."""
    for section in fields(Config):
        if is_dataclass(section.type):
            prefix = "" if section.name in _UNPREFIXED else f"{section.name}_"
            for key in fields(section.type):
                name = key.metadata.get("env", f"CLINIC_{prefix}{key.name}".upper())
                yield name, section.name, key.name


def _refuse_secrets(config: Config, path: StrPath) -> None:
    """The settings file goes into version control, and its hash into the evidence."""
    for name, section, key in environment_names():
        settings = getattr(config, section)
        if settings.__dataclass_fields__[key].metadata.get("secret") and getattr(settings, key):
            raise ClinicError(f"{path}, {section}.{key}: a secret. Move it to the variable {name}.")


def _is_writable(folder: Path) -> bool:
    """Found by trying, since permission bits tell little on Windows or a network drive."""
    from tempfile import TemporaryFile

    try:
        existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        with TemporaryFile(dir=existing):
            return True
    except (OSError, StopIteration):
        return False


def _under_environment(config: Config, env: Mapping[str, str]) -> Config:
    given = {name: text for name, text in env.items() if name.startswith("CLINIC_") and text}
    given.pop("CLINIC_CONFIG", None)
    known = {name: (section, key) for name, section, key in environment_names()}
    changes: dict[str, dict[str, object]] = {}
    for name, text in given.items():
        if name in known:
            section, key = known[name]
            kind = typing.get_type_hints(type(getattr(config, section)))[key]
            changes.setdefault(section, {})[key] = from_plain(kind, _typed(kind, text), name)
        elif _is_slip(name, known):
            raise unknown_name("setting", name, known, "the environment")
    for section, values in changes.items():
        try:
            config = config.override(section, **values)
        except ClinicError as error:
            names = ", ".join(name for name in given if known.get(name, ("",))[0] == section)
            raise ClinicError(f"{names}: {error}") from None
    return config


def _is_slip(name: str, known: Mapping[str, object]) -> bool:
    """A site may have CLINIC_* variables of its own, so only a near miss is a mistake."""
    from difflib import get_close_matches

    keys = [option.removeprefix("CLINIC_") for option in known]
    return bool(get_close_matches(name.removeprefix("CLINIC_"), keys, cutoff=0.85))


def _typed(kind: Any, text: str) -> object:
    """A variable's text as the TOML value that it stands for."""
    kinds = (kind, *typing.get_args(kind))
    if typing.get_origin(kind) is not None and any(typing.get_origin(k) is tuple for k in kinds):
        return [item.strip() for item in text.split(",")]
    if bool in kinds:
        return _TRUTH.get(text.casefold(), text)
    for number in (int, float):
        if number in kinds:
            with suppress(ValueError):
                return number(text)
    return text
