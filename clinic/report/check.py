"""The result of a check, as JSON and as text."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from clinic.qc.rules.result import CheckResult, Reason
from clinic.records import to_plain
from clinic.report.text import grid, visible
from clinic.results import Finding, Json, Severity, counted, listed

_WIDTH = 100
_EXAMPLES = 3


def as_json(result: CheckResult) -> Json:
    return {
        "verdict": result.verdict.value,
        "findings": to_plain(result.findings),
        "rules": to_plain(result.counts),
        "not_applicable": {
            why.name.lower(): len(ids) for why, ids in result.not_applicable.items()
        },
        "not_run": to_plain(result.not_run),
        "datasets": to_plain(result.datasets),
    }


def as_text(result: CheckResult) -> str:
    lines = []
    findings = _without_repeats(sorted(result.findings, key=lambda finding: finding.dataset))
    for dataset, own in groupby(findings, lambda finding: finding.dataset):
        lines.append(visible(dataset) or "The study")
        lines += [line for finding in own for line in finding_lines(finding)]
        lines.append("")
    for item in result.not_run:
        place = f" on {item.dataset}" if item.dataset else ""
        lines += _wrapped(f"{item.rule} could not run{place}: {item.reason}", "", "  ")
    lines += [""] * bool(result.not_run)
    return "\n".join([*lines, *_assumptions(result), "", *_rules(result), "", headline(result)])


def headline(result: CheckResult) -> str:
    """`FAIL: 2 errors, 1 warning in 3 datasets.`"""
    tally = Counter(finding.severity for finding in result.findings)
    parts = [counted(tally[severity], severity) for severity in Severity if tally[severity]]
    text = f"{', '.join(parts) or 'no findings'} in {counted(len(result.datasets), 'dataset')}"
    if result.not_run:
        text += f"; {counted(len({item.rule for item in result.not_run}), 'rule')} could not run"
    elif not result.passed and not result.failed:
        text = f"no rule applied ({'; '.join(result.not_applicable)})"
    return f"{result.verdict.upper()}: {text}."


def finding_lines(finding: Finding) -> Iterator[str]:
    ids = [f"Pinnacle 21: {finding.p21_id}."] * bool(finding.p21_id)
    ids += [f"Also breaks {', '.join(finding.related)}."] * bool(finding.related)
    margin = " " * 11
    text = " ".join([f"{finding.rule} ", finding.message, *ids])
    yield from _wrapped(text, f"  {finding.severity:<9}", margin)
    examples = finding.examples[:_EXAMPLES]
    cells = [{"row": f"{example.row:,}", **example.keys, **example.values} for example in examples]
    header = list(dict.fromkeys(name for row in cells for name in row))
    if cells:
        rows = ([row.get(name, "") for name in header] for row in cells)
        yield from grid([header, *rows], right={0}, indent=len(margin) + 2)


def _without_repeats(findings: Iterable[Finding]) -> Iterator[Finding]:
    """A fault that several datasets share, as one that comes from ADSL, is told in full once."""
    told: dict[object, str] = {}
    for finding in findings:
        count = f" on {counted(finding.n_rows, 'row')}" * bool(finding.n_rows)
        words = finding.message.replace(count, "").replace(finding.dataset, "")
        subjects = [{**e.keys, **e.values}.get("USUBJID") for e in finding.examples[:1]]
        first = told.setdefault((finding.rule, words, *subjects), finding.dataset)
        if first == finding.dataset or not finding.variables or None in subjects:
            yield finding
        else:
            rows = f", from row {finding.rows[0]:,}" if finding.rows else ""
            message = f"As in {first}, for {listed(finding.variables)}{count}{rows}."
            yield replace(finding, message=message, examples=(), related=(), p21_id="")


def _assumptions(result: CheckResult) -> Iterator[str]:
    header = ("Dataset", "Rows", "Structure", "from", "ADaMIG", "from")
    rows = (
        (
            d.name,
            f"{d.n_rows:,}",
            ", ".join(d.structures),
            d.structures_from,
            d.adamig,
            d.adamig_from,
        )
        for d in result.datasets
    )
    yield from grid([header, *rows], right={1})
    if result.inputs:
        yield from _wrapped(f"Checked against {'; '.join(result.inputs)}.", "", "  ")


def _rules(result: CheckResult) -> Iterator[str]:
    counts = (f"{n:,} {status.replace('_', ' ')}" for status, n in result.counts.items())
    yield f"Rules: {', '.join(counts)}."
    reasons = result.not_applicable.items()
    yield from grid(((f"{len(ids):,}", f"not applicable: {why}") for why, ids in reasons), {0}, 2)
    if not result.passed and not result.failed:
        # Loading the catalogue is slow, and a stored result is shown without it.
        from clinic.qc.rules.catalogue import editions, find_rule
        from clinic.report.rules import other_versions

        for rule in map(find_rule, result.not_applicable.get(Reason.VERSION, ())):
            others = f" Under other versions it is {other_versions(rule)}." * bool(editions(rule))
            yield f"{rule.id} is for --adamig {', '.join(rule.adamig)}.{others}"


def _wrapped(text: str, first: str, rest: str) -> list[str]:
    return textwrap.wrap(
        visible(text), _WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )
