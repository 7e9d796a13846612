"""`clinic table`: read an RTF table, make one from a shell, or check one against the other."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from clinic.cli.common import add_common, add_reading, emit, load_config
from clinic.datasets.catalog import Catalog
from clinic.errors import ClinicError
from clinic.qc.tables.check import check_table, make_table
from clinic.qc.tables.layout import read_rtf
from clinic.qc.tables.shell import BUILT_IN
from clinic.report import table as report
from clinic.report import table_content as content
from clinic.report.sheet import write_sheet
from clinic.results import MAX_LISTED_ROWS
from clinic.settings.tables import TableSettings

_SHELL = f"a shell's TOML file, or one of {', '.join(BUILT_IN)}"


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    read = actions.add_parser("read", help="show the titles, header, rows and footnotes of an RTF")
    read.add_argument("rtf", type=Path, metavar="RTF")
    read.add_argument("--encoding", metavar="NAME", help="of bytes that the RTF leaves unescaped")
    make = actions.add_parser("make", help="compute the table that a shell describes")
    make.add_argument("shell", type=Path, metavar="SHELL", help=_SHELL)
    make.add_argument(
        "--out",
        type=Path,
        metavar="F",
        help="the CSV to write, or its folder (default: clinic-out)",
    )
    check = actions.add_parser("check", help="check each figure of an RTF")
    check.add_argument("shell", type=Path, nargs="?", metavar="SHELL", help=f"{_SHELL}; or none")
    check.add_argument("rtf", type=Path, metavar="RTF")
    check.add_argument(
        "--out", type=Path, metavar="F", help="write all findings to this CSV, with every subject"
    )
    for action in (make, check):
        add = action.add_argument
        add("--data", type=Path, metavar="DIR", help="the folder of the study's datasets")
        add("--population", metavar="CONDITION", help="in place of the shell's: \"SAFFL = 'Y'\"")
        add("--columns", metavar="VARIABLE", help="the treatment variable, in place of the shell's")
        add_reading(action)
    for action in (read, make, check):
        add_common(action)
        action.allow_abbrev = False


def run(args: Namespace) -> int:
    if args.action == "read":
        document = read_rtf(args.rtf, load_config(args).read.encoding)
        emit(args, lambda: content.read_json(document), lambda: content.read_text(document))
        return 0
    config = load_config(args, *filter(None, [args.data]))
    data = args.data or config.study.data
    catalog = Catalog.of(data, config.read) if data else None
    if args.action == "make":
        if catalog is None:
            raise ClinicError("a table is made from the study's datasets. Give --data DIR.")
        made = make_table(args.shell, catalog, population=args.population, columns=args.columns)
        target = _csv_path(args.out or config.study.out, args.shell, data)
        write_sheet(target, made.header, made.rows)
        emit(args, lambda: content.made_json(made, target), lambda: content.made_text(made, target))
        return made.verdict.exit_code
    entry = TableSettings(args.rtf, args.shell, args.population, args.columns)
    limit = None if args.out else MAX_LISTED_ROWS
    result = check_table(entry, catalog, encoding=config.read.encoding, max_subjects=limit)
    if args.out:
        write_sheet(
            _csv_path(args.out, args.rtf, data), report.SHEET_HEADER, report.as_sheet(result)
        )
    emit(args, lambda: report.as_json(result), lambda: report.as_text(result))
    return result.verdict.exit_code


def _csv_path(out: Path, source: Path, data: Path | None) -> Path:
    """In a folder, the CSV is named after the shell or the RTF."""
    target = out if out.suffix.lower() == ".csv" else out / f"{source.stem}.csv"
    if data and data.resolve() in (target.resolve(), target.resolve().parent):
        raise ClinicError(f"{target}: clinic never writes into a data folder. Give another --out.")
    return target
