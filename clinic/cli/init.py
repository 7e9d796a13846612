"""`clinic init [DIR]`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from clinic.cli.common import add_reading, emit, load_config
from clinic.config import FILE_NAME, Config
from clinic.errors import ClinicError
from clinic.files import write_atomic
from clinic.results import counted
from clinic.study.survey import survey
from clinic.study.template import settings_text


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", nargs="?", type=Path, default=Path(), metavar="DIR", help="the study's folder")
    add("--against", type=Path, metavar="DIR", help="the QC programmer's datasets")
    add("--to", type=Path, default=Path(FILE_NAME), metavar="F", help="default: ./clinic.toml")
    add("--json", action="store_true", help="print the result as JSON")
    add_reading(parser)


def run(args: Namespace) -> int:
    if args.to.exists():
        raise ClinicError(f"{args.to}: is there already. Edit it, or name another file with --to.")
    config = Config(read=load_config(args).read)
    found = survey(
        config.override("study", against=args.against and args.against.absolute()),
        args.folder.absolute(),
    )
    write_atomic(args.to, settings_text(found, args.to.absolute().parent))
    counts = {
        "production dataset": len(found.production),
        "QC dataset": len(found.qc or ()),
        "log": len(found.config.logs.paths),
        "table": len(found.config.tables),
    }
    flag = "" if args.to == Path(FILE_NAME) else f" --config {args.to}"
    tally = ", ".join(counted(n, noun) for noun, n in counts.items())
    text = f"Wrote {args.to}, with {tally}.\nRead it, then run: clinic qc{flag}"
    emit(
        args,
        lambda: {"settings": str(args.to), "datasets": list(map(str.upper, found.production))},
        lambda: text,
    )
    return 0
