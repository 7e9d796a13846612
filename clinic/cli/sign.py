"""`clinic sign --by NAME`."""

from argparse import ArgumentParser, Namespace

from clinic.cli import status as status_command
from clinic.cli.common import add_common, add_out, emit, out_folder
from clinic.records import to_plain
from clinic.report.text import visible
from clinic.study.evidence import Folder
from clinic.study.review import MEANING, sign


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--by", required=True, metavar="NAME", help="the person who has reviewed the report")
    add("--meaning", default=MEANING, metavar="TEXT", help=f"default: {MEANING}")
    add_out(parser)
    add_common(parser)


def run(args: Namespace) -> int:
    output = Folder.existing(out_folder(args))
    status, name = sign(output, args.by, args.meaning)
    report = name and str(output.out / name)
    if report:
        signature = status.signatures[-1]
        text = (
            f"Signed by {visible(signature.by)} at {signature.when}: {visible(signature.meaning)}\n"
            f"Evidence: {signature.evidence}\nSigned report: {report}"
        )
    else:
        text = "Not signed: only evidence that is current and has passed can be.\n"
        text += status_command.as_text(status)
    emit(args, lambda: {**to_plain(status), "signed": bool(report), "report": report}, lambda: text)
    return status.verdict.exit_code
