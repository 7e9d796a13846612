"""`clinic logs`: check SAS and R logs."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from clinic.cli.common import add_common, emit, load_config
from clinic.errors import ClinicError
from clinic.qc.logs.check import check_logs
from clinic.report.logs import as_json, as_text
from clinic.results import Severity


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", type=Path, metavar="PATH", help="SAS, logrx or Rout logs, or folders")
    add(
        "--allow",
        action="append",
        default=[],
        metavar="TEXT",
        help="a message that holds this text is no finding; * stands for any text",
    )
    add(
        "--fail-on",
        type=str.lower,
        choices=[severity.value for severity in Severity],
        help="the least severity that fails (default: warning)",
    )
    add("--encoding", metavar="NAME", help="of the logs (default: UTF-8; stray bytes do no harm)")
    add_common(parser)


def run(args: Namespace) -> int:
    config = load_config(args, *args.paths)
    settings = config.override(
        "logs",
        allow=(*config.logs.allow, *args.allow),
        fail_on=args.fail_on and Severity(args.fail_on),
    ).logs
    paths = args.paths or settings.paths
    if not paths:
        raise ClinicError("no log to check. Name a log or a folder, or set paths under [logs].")
    result = check_logs(paths, settings, config.read)
    emit(args, lambda: as_json(result), lambda: as_text(result))
    return result.verdict.exit_code
