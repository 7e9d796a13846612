"""`clinic verify`."""

from argparse import ArgumentParser, Namespace

from clinic.cli.common import add_common, add_out, emit, out_folder
from clinic.qc.overview import Overview
from clinic.records import to_plain
from clinic.report.study import headline as study_headline
from clinic.report.text import visible
from clinic.results import Verdict, counted
from clinic.study.evidence import Folder, Verification


def configure(parser: ArgumentParser) -> None:
    add_out(parser)
    add_common(parser)


def run(args: Namespace) -> int:
    output = Folder.existing(out_folder(args))
    with output.reading():
        found = output.verify()
        overview = output.overview() if found.verdict is Verdict.PASS and found.evidence else None
    study = {"study_verdict": overview and overview.verdict}
    emit(args, lambda: to_plain(found) | study, lambda: as_text(found, overview))
    return found.verdict.exit_code


def as_text(found: Verification, overview: Overview | None) -> str:
    what = f"{counted(found.log.n_records, 'log line')} and {counted(found.n_files, 'file')}"
    headline = {
        Verdict.PASS: f"{what} are as they were written",
        Verdict.FAIL: "the evidence has been changed",
        Verdict.INCOMPLETE: "the evidence could not be verified in full",
    }[found.verdict]
    lines = [f"{found.verdict.upper()}: {headline}.", *found.problems, *found.notes]
    if found.verdict is Verdict.PASS:
        lines.append(f"Log head: {found.log.head} ({'keyed' if found.log.keyed else 'no key'})")
    if overview:
        signed = [f"Signed by {s.by} at {s.when}: {s.meaning}" for s in found.signatures]
        lines += [
            f"Evidence: {found.evidence}",
            f"It shows the study's verdict as {overview.verdict}: {study_headline(overview)}.",
            *(signed or ["It is not signed."]),
            "Whether the data is still the same is for clinic status to say.",
        ]
    return "\n".join(map(visible, lines))
