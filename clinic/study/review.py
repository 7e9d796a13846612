"""What only a person does: accept an issue, attest a pair's independence, sign the evidence.

No tool leads here, and the agent's layers lie below this one, so no model can do any of it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from clinic.errors import ClinicError, unknown_name
from clinic.files import read_text
from clinic.qc.overview import (
    ATTESTATION,
    Acceptance,
    Item,
    ItemKind,
    Overview,
    Signature,
    StudyResult,
)
from clinic.results import ItemStatus, Verdict
from clinic.study.acceptances import acceptances_path, add_acceptances, read_acceptances
from clinic.study.evidence import REPORT, Folder
from clinic.study.jobs import Agenda
from clinic.study.publish import now, publish
from clinic.study.scope import Places
from clinic.study.status import Status, study_status
from clinic.study.stored import stored_details

MAX_TEXT = 2000
MEANING = "Reviewed and approved"


def accept(
    output: Folder, ids: Sequence[str], attest: Sequence[str], by: str, reason: str
) -> tuple[list[Acceptance], StudyResult]:
    """Record acceptances of issues and attestations of pairs, and update the report."""
    by, reason = _filled(by, "--by"), _filled(reason, "--reason")
    with output.writing():
        status = study_status(output)
        if status.problems or output.journal.scope is None:
            raise ClinicError(f"nothing was accepted. {' '.join(status.problems)}")
        if outdated := _outdated(status):
            raise ClinicError(f"nothing was accepted: {outdated}. Run clinic qc, and look again.")
        overview, when = output.overview(), now()
        wanted = [*_issues(overview, ids), *_attestations(overview, attest)]
        new = [Acceptance(i.name, topic, text, by, when, reason, d) for i, topic, text, d in wanted]
        path = acceptances_path(
            Agenda.of(Places(output.out.resolve(), output.journal.scope)).config
        )
        details = dict(stored_details(overview.items, output.out))
        for given in new:
            output.record("acceptance", item=given.item, by=by, digest=given.fingerprint)
        add_acceptances(path, new)
        overview = replace(overview, acceptances=read_acceptances(path))
        return new, publish(output, overview, details, path)


def sign(output: Folder, by: str, meaning: str = MEANING) -> tuple[Status, str | None]:
    """Sign evidence that is intact, current and passed. Gives the signed report's name, if so."""
    by, meaning = _filled(by, "--by"), _filled(meaning, "--meaning")
    with output.reading():
        status = study_status(output)
    if status.verdict is not Verdict.PASS:
        return status, None
    from clinic.report.study_page import signed_page

    with output.writing():
        status = study_status(output)
        if status.verdict is not Verdict.PASS:
            return status, None
        signature = Signature(by, now(), meaning, status.evidence)
        signatures = (*status.signatures, signature)
        name = f"signed/report-{status.evidence[:12]}-{len(signatures)}.html"
        page = signed_page(read_text(output.out / REPORT), signatures)
        files = output.write(name, page)
        try:
            reviewed = output.journal.published[REPORT]
            output.record("signature", signature=signature, report=reviewed, files=files)
        except BaseException:
            (output.out / name).unlink()
            raise
    return replace(status, signatures=signatures), name


def _outdated(status: Status) -> str:
    stale = next((item for item in status.items if item.status is ItemStatus.STALE), None)
    return f"{stale.name} is stale ({stale.reason})" if stale else ""


def _issues(overview: Overview, ids: Sequence[str]) -> Iterator[tuple[Item, str, str, str]]:
    known = {item.id_of(issue): (item, issue) for item, issue in overview.ranked() if issue.digest}
    for typed in dict.fromkeys(word.strip().lower() for word in ids):
        if typed not in known:
            raise ClinicError(f"no issue has the id {typed!r}. clinic accept, alone, lists them.")
        item, issue = known[typed]
        if earlier := overview.acceptance(item, issue):
            raise ClinicError(
                f"{typed} was accepted by {earlier.by} at {earlier.when}. Leave it out."
            )
        yield item, issue.topic, " ".join(filter(None, (issue.message, issue.extent))), issue.digest


def _attestations(overview: Overview, names: Sequence[str]) -> Iterator[tuple[Item, str, str, str]]:
    pairs = {item.dataset: item for item in overview.of_kind(ItemKind.INDEPENDENCE)}
    for name in dict.fromkeys(map(str.upper, names)):
        if name not in pairs:
            raise unknown_name("pair", name, pairs)
        item = pairs[name]
        if item.issues or item.error or overview.verdict_of(item) is Verdict.PASS:
            raise ClinicError(
                f"{name} is {overview.independence(item)}. "
                "Only independence that could not be observed can be attested."
            )
        yield item, ATTESTATION, "The two sides were programmed independently.", item.content_digest


def _filled(text: str, flag: str) -> str:
    if not text.strip():
        raise ClinicError(f"{flag} is needed: the record says who, when and why.")
    if len(text) > MAX_TEXT:
        raise ClinicError(
            f"{flag} is longer than the limit of {MAX_TEXT:,} characters. Shorten it."
        )
    return " ".join(text.split())
