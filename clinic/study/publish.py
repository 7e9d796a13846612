"""Turns a study's results into the files of its evidence."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from clinic.files import file_digest
from clinic.qc.overview import Detail, Overview, StudyResult
from clinic.study.evidence import EVIDENCE, REPORT, Folder, dump, sha256


def publish(
    output: Folder, overview: Overview, details: Mapping[str, Detail], acceptances: Path
) -> StudyResult:
    """Evidence that has not changed is left as it is, and so keeps its signatures."""
    journal = output.journal
    prints = (given.fingerprint for given in overview.acceptances)
    overview = replace(overview, unlogged=tuple(p for p in prints if p not in journal.accepted))
    text = dump(overview, indent=1)
    result = StudyResult(
        overview,
        details,
        sha256(text),
        output.out / REPORT,
        signatures=journal.signatures_of(sha256(text)),
    )
    if (
        journal.evidence == result.evidence
        and not journal.begun
        and output.holds(journal.published)
    ):
        return result
    from clinic.report.study_files import findings_csv, junit  # Slow to import.
    from clinic.report.study_page import study_page

    kept = {name: digest for item in overview.items for name, digest in item.files.items()}
    if acceptances.is_relative_to(out := output.out.resolve()) and acceptances.exists():
        kept[acceptances.relative_to(out).as_posix()] = file_digest(acceptances)
    new = {
        EVIDENCE: text,
        REPORT: study_page(result, now()),
        "findings.csv": findings_csv(overview),
        "junit.xml": junit(overview),
    }
    output.publish(new, kept)
    return result


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")
