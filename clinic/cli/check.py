"""`clinic check`: datasets against the ADaM rules, their spec and the study's own rules."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from clinic.cli.common import add_common, add_reading, emit, load_config
from clinic.errors import ClinicError
from clinic.results import Severity
from clinic.settings.check import STRUCTURES, VERSIONS


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="a dataset's file, or a study's folder")
    add("--adamig", choices=VERSIONS, help="the version (default: from define.xml, or the data)")
    add("--rule", action="append", default=[], metavar="ID", help="run only this rule; may repeat")
    add(
        "--structure",
        action="append",
        default=[],
        metavar="NAME=BDS,TTE",
        help=f"a dataset's structure, of {', '.join(STRUCTURES)}; may repeat",
    )
    add("--define", type=Path, metavar="F", help="define.xml (default: the one beside the data)")
    add("--spec", type=Path, metavar="F", help="an Excel spec in Pinnacle 21's layout")
    add("--sdtm", type=Path, metavar="DIR", help="the SDTM datasets, for the rules that need them")
    add(
        "--fail-on",
        type=str.lower,
        choices=[severity.value for severity in Severity],
        help="the mildest severity that fails (default: warning)",
    )
    add_common(parser)
    add_reading(parser)


def run(args: Namespace) -> int:
    from clinic.qc.rules.run import check
    from clinic.report.check import as_json, as_text

    config = load_config(args, *(path if path.is_dir() else path.parent for path in args.paths))
    result = check(
        args.paths,
        adamig=args.adamig,
        rules=[rule for given in args.rule for rule in given.split(",")],
        structures=_structures(args.structure),
        define=args.define,
        spec=args.spec,
        sdtm=args.sdtm,
        config=config.override("check", fail_on=args.fail_on and Severity(args.fail_on)),
    )
    emit(args, lambda: as_json(result), lambda: as_text(result))
    return result.verdict.exit_code


def _structures(flags: list[str]) -> dict[str, str]:
    structures: dict[str, str] = {}
    for flag in flags:
        name, _, kinds = (part.strip().upper() for part in flag.partition("="))
        if not name or not kinds:
            raise ClinicError(f"--structure {flag}: name the dataset too, as in ADEFF=BDS,TTE.")
        structures[name] = f"{structures.get(name, '')},{kinds}"
    return structures
