"""`clinic compare`: two datasets, two RTF tables, or two folders of either."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from clinic.cli.common import add_common, add_reading, emit, load_config
from clinic.config import Config
from clinic.datasets.catalog import Catalog
from clinic.errors import ClinicError
from clinic.qc.compare.folders import compare
from clinic.qc.compare.listing import HEADER, Listing
from clinic.qc.compare.result import MAX_EXAMPLES, CompareResult
from clinic.report import compare as report
from clinic.results import Grade, Json, Verdict
from clinic.settings.compare import split_names
from clinic.settings.read import ReadSettings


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
    config = _config(args)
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
    from clinic.datasets.spec import read_spec

    listing: Listing | None = None
    if args.csv:
        _check_target(args.csv, (args.base, args.other))
        listing = []
    spec = args.define or config.study.define or config.study.spec
    result = compare(
        args.base,
        args.other,
        args.keys,
        settings=config.compare,
        read=_with_encoding(config.read, args.base_encoding),
        other_read=_with_encoding(config.read, args.other_encoding),
        spec=read_spec(spec) if spec else None,
        listing=listing,
    )
    _check_used(args, result)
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


def _config(args: Namespace) -> Config:
    config = load_config(args, args.base if args.base.is_dir() else args.base.parent)
    known = config.compare
    try:
        tolerance = {name: float(gap) for name, gap in _assignments(args.tolerance, "--tolerance")}
    except ValueError:
        raise ClinicError("--tolerance takes a variable and a number, as AVAL=0.01.") from None
    # A flag for AVAL also outranks the file's entry for ADLB.AVAL.
    kept = {n: gap for n, gap in known.tolerance.items() if _variable(n) not in tolerance}
    return config.override(
        "compare",
        fail_on=Grade(args.fail_on) if args.fail_on else None,
        exact=args.exact,
        tolerance=kept | tolerance,
        ignore=known.ignore + split_names(args.ignore),
        rename={**known.rename, **dict(_assignments(args.rename, "--rename"))},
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


def _variable(name: str) -> str:
    return name.upper().rpartition(".")[2]


def _check_used(args: Namespace, result: CompareResult) -> None:
    """A flag that did nothing is a slip of the pen."""
    for flag, names, field, need in (
        ("--ignore", split_names(args.ignore), "ignored", "in either dataset"),
        ("--tolerance", dict(_assignments(args.tolerance, "")), "tolerated", "on both sides"),
        (
            "--rename",
            dict(_assignments(args.rename, "")),
            "renamed",
            "in base, with its new name in other",
        ),
    ):
        used = {(p.name, name) for p in result.datasets for name in getattr(p, field)}
        known = {name for _, name in used} | {".".join(pair) for pair in used}
        if unused := [name for name in names if name not in known]:
            raise ClinicError(f"{flag}: there is no variable {unused[0]} {need}. Check its name.")


def _with_encoding(read: ReadSettings, encoding: str | None) -> ReadSettings:
    if encoding is None:
        return read
    paths = {
        pattern: replace(options, encoding=encoding) for pattern, options in read.paths.items()
    }
    return replace(read, encoding=encoding, paths=paths)


def _check_target(target: Path, sides: Iterable[Path]) -> None:
    for side in sides:
        if side.resolve() in (target.resolve(), target.resolve().parent):
            raise ClinicError(
                f"{target}: --csv would write over or among the data. Choose another place."
            )
