"""`clinic accept [ID...]`."""

from argparse import ArgumentParser, Namespace

from clinic.cli.common import add_common, add_out, emit, out_folder
from clinic.errors import ClinicError
from clinic.records import to_plain
from clinic.report.study import headline, issues_json, item_lines
from clinic.report.text import visible
from clinic.study.evidence import Folder
from clinic.study.review import accept


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("ids", nargs="*", metavar="ID", help="as clinic qc prints them; with none, they are listed")
    add(
        "--attest",
        action="append",
        default=[],
        metavar="DATASET",
        help="vouch that a pair was programmed independently, where that could not be observed",
    )
    add("--by", default="", metavar="NAME", help="the person who accepts")
    add("--reason", default="", metavar="TEXT", help="why it may stand")
    add_out(parser)
    add_common(parser)


def run(args: Namespace) -> int:
    output = Folder.existing(out_folder(args))
    if not args.ids and not args.attest:
        if args.by or args.reason:
            raise ClinicError(
                "give the id of each issue to accept. clinic accept, alone, lists them."
            )
        return _list(args, output)
    new, result = accept(output, args.ids, args.attest, args.by, args.reason)
    lines = [visible(f"Recorded for {given.item}: {given.finding}") for given in new]
    lines.append(f"The study is now {result.verdict.upper()}: {headline(result.overview)}.")
    emit(
        args,
        lambda: {"verdict": result.verdict, "accepted": to_plain(new)},
        lambda: "\n".join(lines),
    )
    return 0


def _list(args: Namespace, output: Folder) -> int:
    with output.reading():
        if problems := output.verify().problems:
            raise ClinicError(problems[0])
        overview = output.overview()
    items = [item for item in overview.items if item.issues]
    blocks = ["\n".join(item_lines(overview, item, len(item.issues))) for item in items]
    emit(
        args,
        lambda: {"verdict": overview.verdict, "issues": list(issues_json(overview, items))},
        lambda: "\n\n".join(blocks) or "The last run left nothing to accept.",
    )
    return 0
