"""`clinic status`."""

from argparse import ArgumentParser, Namespace
from collections import Counter

from clinic.cli.common import add_common, add_out, emit, out_folder
from clinic.records import to_plain
from clinic.report.text import grid, visible
from clinic.results import ItemStatus
from clinic.study.evidence import Folder
from clinic.study.status import Status, study_status


def configure(parser: ArgumentParser) -> None:
    add_out(parser)
    add_common(parser)


def run(args: Namespace) -> int:
    output = Folder.existing(out_folder(args))
    with output.reading():
        status = study_status(output)
    emit(args, lambda: to_plain(status), lambda: as_text(status))
    return status.verdict.exit_code


def as_text(status: Status) -> str:
    counts = Counter(item.status for item in status.items)
    tally = ", ".join(f"{counts[kind]:,} {kind}" for kind in ItemStatus if counts[kind])
    lines = [f"{status.verdict.upper()}: {tally or 'the evidence cannot be relied on'}."]
    lines += [f"Production: {visible(status.data)}"] * bool(status.data)
    lines += map(visible, status.problems)
    if status.items:
        lines += ["", *grid([item.status, item.name, item.reason] for item in status.items)]
    if counts[ItemStatus.STALE]:
        lines += ["", "clinic qc redoes just what is stale or new."]
    lines += [f"Signed by {visible(s.by)} at {s.when}." for s in status.signatures]
    return "\n".join(lines)
