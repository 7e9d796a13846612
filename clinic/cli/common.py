"""The flags, settings and output that commands share."""

import os
import typing
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path

from clinic.config import Config, find_config
from clinic.files import StrPath
from clinic.results import Json
from clinic.settings.read import FileFormat, ReadOptions


def add_common(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument("--config", type=Path, metavar="F", help="settings (default: clinic.toml)")


def add_reading(parser: ArgumentParser) -> None:
    """The flags of every command that reads data."""
    add = parser.add_argument_group("reading data").add_argument
    add("--encoding", metavar="NAME", help="of files that do not state theirs (default: UTF-8)")
    add(
        "--format",
        type=str.lower,
        choices=typing.get_args(FileFormat),
        help="the file to take where a folder holds a dataset in several formats",
    )
    add("--na", action="append", metavar="WORD", help="CSV: a word that is missing in any column")
    add("--delimiter", choices=(*",;|", "tab"), metavar="CHAR", help="CSV: ',', ';', '|' or tab")
    add("--decimal", choices=(".", ","), metavar="CHAR", help="CSV: the decimal mark, '.' or ','")
    add("--date-order", type=str.lower, choices=("dmy", "mdy"), help="CSV: how to read 03/04/2024")
    add("--header-row", type=int, metavar="N", help="CSV: the line with the variable names")


def config_path(args: Namespace, *folders: StrPath) -> Path | None:
    """The settings file: the one named, else that of one of `folders` or of the working folder."""
    named = getattr(args, "config", None) or os.environ.get("CLINIC_CONFIG")
    return Path(named) if named else find_config(*folders)


def load_config(args: Namespace, *folders: StrPath) -> Config:
    """The settings, with the flags of `add_reading` on top."""
    config = Config.load(config_path(args, *folders))
    flags = {option.name: getattr(args, option.name, None) for option in fields(ReadOptions)}
    if flags["na"]:
        flags["na"] = tuple(flags["na"])
    given = {name: value for name, value in flags.items() if value is not None}
    # A flag outranks the file, and so its options for single paths too.
    paths = {pattern: replace(options, **given) for pattern, options in config.read.paths.items()}
    return config.override("read", format=getattr(args, "format", None), paths=paths, **given)


def emit(args: Namespace, as_json: Callable[[], Json], as_text: Callable[[], str]) -> None:
    """Print a result in the form that was asked for."""
    if args.json:
        import json

        print(json.dumps(as_json(), indent=2, allow_nan=False))
    else:
        print(as_text())


def add_out(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="the evidence (default: clinic-out)"
    )


def out_folder(args: Namespace) -> Path:
    return args.out or load_config(args).study.out
