"""`clinic pair`: run production and QC programs, and show whether they were independent."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from clinic.cli.common import add_common, add_reading, config_path, emit, load_config
from clinic.config import Config
from clinic.errors import ClinicError, unknown_name
from clinic.qc.independence.pair import run_pair
from clinic.qc.independence.result import PRODUCTION, QC, side_name
from clinic.report.pair import as_json, as_text
from clinic.settings.independence import PairSettings
from clinic.study.evidence import Folder


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("dataset", nargs="?", help="take the settings from this entry of [[pairs]]")
    for side in (PRODUCTION, QC):
        group = parser.add_argument_group(side_name(side))
        evidence = group.add_mutually_exclusive_group().add_argument
        evidence(f"--{side}", metavar="CMD", help="the command that runs the program")
        evidence(f"--{side}-log", type=Path, metavar="F", help="or the log of a SAS run")
        file = group.add_argument
        file(f"--{side}-output", type=Path, metavar="F", help="the dataset that it makes")
        file(f"--{side}-program", type=Path, metavar="F", help="default: from the command or log")
    add("--input", action="append", type=Path, metavar="F", help="a source file or folder")
    add("--keys", action="append", metavar="A,B", help="default: declared, else inferred")
    add("--strace", action="store_true", default=None, help="watch Python with strace too")
    add("--out", type=Path, metavar="DIR", help="where the evidence goes (default: clinic-out)")
    add_common(parser)
    add_reading(parser)


def run(args: Namespace) -> int:
    config = load_config(args).override("study", out=args.out)
    config = config.override("independence", strace=args.strace)
    pair = _with_flags(_entry(args, config), args)
    # A command in the settings starts from their folder, as their paths do.
    settings = config_path(args)
    folder = settings.parent if args.dataset and settings else Path()
    result = run_pair(pair, config, folder, args.keys)
    if result.evidence:
        Folder(config.study.out).vouch_for_pair(Path(result.evidence))
    emit(args, lambda: as_json(result), lambda: as_text(result))
    return result.verdict.exit_code


def _entry(args: Namespace, config: Config) -> PairSettings:
    if args.dataset:
        entries = {pair.dataset.lower(): pair for pair in config.pairs}
        if args.dataset.lower() not in entries:
            raise unknown_name("pair", args.dataset, entries, "[[pairs]] of the settings")
        return entries[args.dataset.lower()]
    if not (args.production_output and args.qc_output):
        raise ClinicError(
            "give --production-output and --qc-output, or the name of an entry of [[pairs]]."
        )
    return PairSettings(args.production_output.stem)


def _with_flags(pair: PairSettings, args: Namespace) -> PairSettings:
    changes: dict[str, Any] = {"inputs": tuple(args.input or pair.inputs)}
    flags = vars(args)
    for side in (PRODUCTION, QC):
        if flags[side] is not None or flags[f"{side}_log"]:
            changes |= {name: flags[name] for name in (side, f"{side}_log")}
        changes |= {
            name: flags[name] for name in (f"{side}_output", f"{side}_program") if flags[name]
        }
    return replace(pair, **changes)
