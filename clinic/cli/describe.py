"""`clinic describe FILE`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from clinic.cli.common import add_common, add_reading, emit, load_config
from clinic.datasets.readers import read_dataset
from clinic.qc.describe import describe
from clinic.report.describe import as_json, as_text


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, metavar="FILE", help="XPT, SAS7BDAT, Dataset-JSON or CSV"
    )
    parser.add_argument("--member", metavar="NAME", help="of an XPT that holds several datasets")
    add_common(parser)
    add_reading(parser)


def run(args: Namespace) -> int:
    options = load_config(args, args.file.parent).read.for_path(args.file)
    description = describe(read_dataset(args.file, options=options, member=args.member))
    emit(args, lambda: as_json(description), lambda: as_text(description))
    return 0
