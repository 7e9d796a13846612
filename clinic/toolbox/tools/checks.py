"""The QC jobs as tools. Their verdicts are essential facts, which a model cannot leave out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from clinic.agent.facts import Fact
from clinic.agent.tools import ToolResult
from clinic.datasets.catalog import Catalog
from clinic.errors import ClinicError, unknown_name
from clinic.qc.compare.folders import compare, pair_names
from clinic.qc.compare.result import PRODUCTION_QC, Difference
from clinic.qc.rules.catalogue import all_rules
from clinic.qc.rules.run import check
from clinic.qc.tables.check import check_table as recompute
from clinic.qc.tables.results import Mismatch
from clinic.qc.tables.shell import BUILT_IN
from clinic.report.answer import FOR_GROUP
from clinic.report.compare import extent, headline
from clinic.results import Json, RuleStatus, Verdict
from clinic.toolbox.tools.selection import note_fact
from clinic.toolbox.workspace import Workspace

MAX_LISTED = 40


def run_qc_checks(workspace: Workspace, dataset: str = "") -> ToolResult:
    config = workspace.config
    result = check(workspace.catalog.path(dataset) if dataset else workspace.data, config=config)
    statements = {rule.id: f"Not met: {rule.statement}" for rule in all_rules(config.rules)}
    findings: list[Json] = [
        {
            "rule": found.rule,
            "severity": found.severity,
            "dataset": found.dataset,
            "variables": found.variables,
            "n_rows": found.n_rows,
            # A finding's own message may quote a subject's values.
            "message": found.message
            if workspace.subject_level
            else statements.get(found.rule, "A value cannot be read."),
        }
        for found in result.findings
    ]
    report = _Report(dataset.lower() or "study", "qc", "QC checks")
    counts = result.counts
    facts = [
        report.verdict(result.verdict),
        report.count("n_findings", len(findings), "Findings"),
        report.count("n_rules_passed", counts[RuleStatus.PASSED], "Rules passed"),
        report.count(
            "n_rules_not_run", counts[RuleStatus.NOT_RUN], "Rules that could not run", True
        ),
        *report.listed("Finding", [(_finding_name(f), f["message"]) for f in findings]),
    ]
    data = {"verdict": result.verdict, "rules": counts, "n_findings": len(findings)}
    return ToolResult.success(data | {"findings": findings[:MAX_LISTED]}, facts)


def _finding_name(finding: Json) -> str:
    return f"{finding['dataset']} {finding['rule']} ({finding['severity']})".strip()


def compare_datasets(workspace: Workspace, dataset: str = "") -> ToolResult:
    config, other = workspace.config, workspace.config.study.against
    if other is None:
        raise ClinicError(
            "There is no QC side to compare with. Give its folder with --against, "
            "or as `against` under [study] in clinic.toml."
        )
    base = workspace.catalog.path(dataset) if dataset else workspace.data
    pairs = pair_names([dataset], Catalog.of(other, config.read).names)
    if dataset and not any(pair.base and pair.other for pair in pairs):
        raise ClinicError(f"The QC side has no {dataset.upper()}, so it was not compared.")
    result = compare(
        base,
        other,
        settings=config.compare,
        read=config.read,
        spec=workspace.spec,
        labels=PRODUCTION_QC,
    )
    differences = [_difference(found, workspace.subject_level) for found in result.differences]
    report = _Report(dataset.lower() or "study", "compare", "comparison with QC")
    facts = [report.verdict(result.verdict)]
    for pair in result.datasets:
        name = pair.name.lower()
        label = f"Compared with QC{FOR_GROUP}{pair.name}"
        facts.append(
            Fact(f"{name}.compare.summary", headline(pair), label, about={"dataset": name})
        )
    named = [(f"{d['dataset']} ({d['grade']}, {d['cause']})", d["message"]) for d in differences]
    facts += [
        report.count("n_differences", len(named), "Differences"),
        *report.listed("Difference", named),
    ]
    data = {
        "verdict": result.verdict,
        "datasets": [
            {"name": pair.name, "keys": pair.keys, "n_rows": pair.n_rows, "unequal": pair.unequal}
            for pair in result.datasets
        ],
        "n_differences": len(differences),
        "differences": differences[:MAX_LISTED],
    }
    return ToolResult.success(data, facts)


def _difference(found: Difference, subject_level: bool) -> Json:
    message = found.message if subject_level else f"{', '.join(found.variables) or 'Rows'} differ."
    size = extent(found)
    return {
        "dataset": found.dataset,
        "grade": found.grade,
        "cause": found.label,
        "variables": found.variables,
        "n_cells": found.n_cells,
        "n_rows": found.n_rows,
        "message": message + f" ({size})" * bool(size),
    }


def check_table(workspace: Workspace, table: str, shell: str = "") -> ToolResult:
    tables, name = workspace.tables(), table.lower().removesuffix(".rtf")
    if name not in tables:
        raise unknown_name("table", table, tables)
    if shell and shell not in BUILT_IN:
        raise unknown_name("shell", shell, BUILT_IN)
    entry = replace(tables[name], shell=Path(shell)) if shell else tables[name]
    result = recompute(entry, workspace.catalog, encoding=workspace.config.read.encoding)
    mismatches = [
        {
            "row": m.row,
            "column": m.column,
            "printed": m.printed,
            "expected": m.expected,
            "cause": m.cause,
        }
        for m in result.mismatches
    ]
    report = _Report(name, "table", "table check")
    named = [(f"{m.row} / {m.column}", _mismatch(m)) for m in result.mismatches]
    named += [(row.label, row.message) for row in (*result.rows_only_data, *result.rows_only_table)]
    facts = [
        report.verdict(result.verdict),
        report.count("n_checked", result.n_checked, "Figures checked"),
        report.count("n_unchecked", result.n_unchecked, "Figures not checked", True),
        report.count("n_mismatches", len(named), "Mismatches"),
        *report.listed("Mismatch", named),
        *(note_fact(name, index, gap) for index, gap in enumerate(result.gaps)),
    ]
    data = {
        "verdict": result.verdict,
        "n_checked": result.n_checked,
        "n_unchecked": result.n_unchecked,
        "n_mismatches": len(named),
        "mismatches": mismatches[:MAX_LISTED],
    }
    return ToolResult.success(data, facts)


def _mismatch(found: Mismatch) -> str:
    figures = f"Printed {found.printed or 'nothing'}, expected {found.expected or 'nothing'}."
    return f"{figures} {found.message}".strip()


class _Report:
    """Makes the facts of one job on one dataset or table, or on the study."""

    def __init__(self, name: str, job: str, title: str) -> None:
        self._key = f"{name}.{job}"
        self._of = f"the {title} of {'the study' if name == 'study' else name.upper()}"

    def verdict(self, verdict: Verdict) -> Fact:
        return Fact(f"{self._key}.verdict", verdict.value, f"Verdict of {self._of}", essential=True)

    def count(self, key: str, n: int, what: str, is_gap: bool = False) -> Fact:
        return Fact(f"{self._key}.{key}", n, f"{what} in {self._of}", essential=is_gap and n > 0)

    def listed(self, what: str, items: Sequence[tuple[str, str]]) -> Iterator[Fact]:
        for number, (name, message) in enumerate(items[:MAX_LISTED], 1):
            yield Fact(f"{self._key}.{what.lower()}{number}", message, f"{what}{FOR_GROUP}{name}")
        if len(items) > MAX_LISTED:
            yield note_fact(
                self._key, 0, f"Only the worst {MAX_LISTED} of {len(items):,} are listed."
            )
