"""`clinic compare`: two datasets, two RTF tables, or two folders of either."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from clinic.cli.common import add_common, add_reading, emit, load_config
from clinic.config import Config
from clinic.datasets.catalog import Catalog
from clinic.errors import ClinicError
from clinic.qc.compare.listing import HEADER, Listing
from clinic.qc.compare.request import Request
from clinic.qc.compare.result import MAX_EXAMPLES
from clinic.report import compare as report
from clinic.results import Grade, Json, Verdict
from clinic.settings.compare import split_names


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("base", type=Path, help="production, or the earlier data cut: a file or a folder")
    add("other", type=Path, help="QC, or the later data cut")
    add("--keys", action="append", metavar="A,B", help="default: declared, else inferred")
    add(
        "--fail-on",
        type=str.lower,
        choices=[grade.value for grade in Grade],
        help="the least grade that fails (default: cosmetic)",
    )
    add("--exact", action="store_true", default=None, help="count noise as a difference")
    add(
        "--tolerance",
        action="append",
        default=[],
        metavar="VAR=GAP",
        help="an absolute gap to allow",
    )
    add("--ignore", action="append", default=[], metavar="A,B", help="variables to leave out")
    add(
        "--rename",
        action="append",
        default=[],
        metavar="BASE=OTHER",
        help="two names of a variable",
    )
    add("--define", type=Path, metavar="F", help="keys and types (default: define.xml by the data)")
    add("--csv", type=Path, metavar="F", help="write every difference to this file")
    add("--examples", type=int, choices=range(MAX_EXAMPLES + 1), metavar="N", help="rows to show")
    add_common(parser)
    add_reading(parser)
    add("--base-encoding", metavar="NAME", help="as --encoding, for the base alone")
    add("--other-encoding", metavar="NAME", help="as --encoding, for the other alone")


def run(args: Namespace) -> int:
    sides = args.base, args.other
    config = load_config(args, args.base if args.base.is_dir() else args.base.parent)
    n_tables = sum(side.suffix.lower() == ".rtf" and not side.is_dir() for side in sides)
    in_folders = all(side.is_dir() for side in sides) and any(map(_has_tables, sides))
    parts = []
    if not n_tables and not (
        in_folders and not any(Catalog.of(s, config.read).names for s in sides)
    ):
        parts.append(_datasets(args, config))
    elif args.csv:
        raise ClinicError("--csv lists differences of datasets, and these are tables. Use --json.")
    if n_tables or in_folders:
        parts.append(_tables(args, config))
    verdict = Verdict.worst(part.verdict for part in parts)
    emit(
        args,
        lambda: {k: v for p in parts for k, v in p.as_json().items()} | {"verdict": verdict.value},
        lambda: "\n\n".join(
            part.as_text() for part in sorted(parts, key=lambda p: p.verdict != verdict)
        ),
    )
    return verdict.exit_code


@dataclass(frozen=True)
class _Part:
    verdict: Verdict
    as_json: Callable[[], Json]
    as_text: Callable[[], str]


def _datasets(args: Namespace, config: Config) -> _Part:
    listing: Listing | None = None
    if args.csv:
        _check_target(args.csv, (args.base, args.other))
        listing = []
    result = _request(args).run(args.base, args.other, config, listing)
    if listing is not None:
        from clinic.report.sheet import write_sheet

        write_sheet(args.csv, HEADER, listing)
    return _Part(
        result.verdict,
        lambda: report.as_json(result),
        lambda: report.as_text(result, args.examples),
    )


def _tables(args: Namespace, config: Config) -> _Part:
    from clinic.qc.tables.compare import compare_rtf
    from clinic.report.table_compare import as_json, as_text

    result = compare_rtf(args.base, args.other, config.read.encoding)
    return _Part(result.verdict, lambda: as_json(result), lambda: as_text(result))


def _has_tables(folder: Path) -> bool:
    return any(folder.glob("[!~.]*.[rR][tT][fF]"))


def _request(args: Namespace) -> Request:
    try:
        tolerance = {name: float(gap) for name, gap in _assignments(args.tolerance, "--tolerance")}
    except ValueError:
        raise ClinicError("--tolerance takes a variable and a number, as AVAL=0.01.") from None
    return Request(
        keys=args.keys,
        fail_on=args.fail_on,
        exact=args.exact,
        tolerance=tolerance,
        ignore=split_names(args.ignore),
        rename=dict(_assignments(args.rename, "--rename")),
        encodings=(args.base_encoding, args.other_encoding),
        define=args.define,
    )


def _assignments(texts: Iterable[str], flag: str) -> list[tuple[str, str]]:
    found = []
    for text in ",".join(texts).upper().split(",") if texts else ():
        name, _, value = (part.strip() for part in text.partition("="))
        if not (name and value):
            example = "AVAL=0.01" if flag == "--tolerance" else "TRTDUR=TRTDURD"
            raise ClinicError(f"{flag}: cannot read {text!r}. Write it as {example}.")
        found.append((name, value))
    return found


def _check_target(target: Path, sides: Iterable[Path]) -> None:
    for side in sides:
        if side.resolve() in (target.resolve(), target.resolve().parent):
            raise ClinicError(
                f"{target}: --csv would write over or among the data. Choose another place."
            )
