"""`clinic qc DIR`."""

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from clinic.cli.common import add_common, add_out, add_reading, config_path, emit, load_config
from clinic.errors import ClinicError
from clinic.report.study import as_json, as_text
from clinic.report.text import visible
from clinic.results import Grade, Severity
from clinic.settings.check import VERSIONS
from clinic.study.run import run_study

_PATHS = ("against", "sdtm", "define", "spec", "acceptances", "out")


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", nargs="?", type=Path, metavar="DIR", help="the study, or its production datasets")
    add("--against", type=Path, metavar="DIR", help="the QC programmer's datasets")
    add("--against-encoding", metavar="NAME", help="theirs, where it differs from --encoding")
    add("--sdtm", type=Path, metavar="DIR", help="turns on the rules that need SDTM")
    add("--define", type=Path, metavar="F", help="define.xml (default: the one beside the data)")
    add("--spec", type=Path, metavar="F", help="an Excel spec in Pinnacle 21's layout")
    add("--adamig", choices=VERSIONS, help="the version of the standard")
    add(
        "--fail-on",
        action="append",
        default=[],
        type=str.lower,
        choices=[level.value for level in (*Severity, *Grade)],
        metavar="LEVEL",
        help="the mildest severity (error, warning, note) or grade (critical, major, minor, "
        "cosmetic) that fails; give it twice for one of each",
    )
    add("--acceptances", type=Path, metavar="F", help="default: acceptances.toml in --out")
    add("--jobs", type=int, metavar="N", help="processes (default: every core, for a large study)")
    add_out(parser)
    add_common(parser)
    add_reading(parser)


def run(args: Namespace) -> int:
    if args.jobs is not None and args.jobs < 1:
        raise ClinicError("--jobs must be 1 or more.")
    folders = [args.folder] if args.folder else []
    config = load_config(args, *folders).override("check", adamig=args.adamig)
    flags = {name: getattr(args, name) for name in (*_PATHS, "against_encoding")}
    config = config.override("study", **flags)
    for level in args.fail_on:
        if level in tuple(Grade):
            config = config.override("compare", fail_on=Grade(level))
        else:
            config = config.override("check", fail_on=Severity(level))
            config = config.override("logs", fail_on=Severity(level))
    progress = _show_progress if sys.stderr.isatty() else None
    result = run_study(
        config, args.folder, config_path(args, *folders), jobs=args.jobs, progress=progress
    )
    result = replace(result, report=config.study.out / result.report.name)
    emit(args, lambda: as_json(result), lambda: as_text(result))
    return result.verdict.exit_code


def _show_progress(name: str, done: int, total: int) -> None:
    line = f"[{done}/{total}] {visible(name)}" if done < total else ""
    print(f"\r{line:<70.70}\r", end="", file=sys.stderr, flush=True)
