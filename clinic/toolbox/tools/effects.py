"""The tools that write. Both write under the output folder alone, and never twice for one key."""

import csv
import io
import re
from datetime import UTC, datetime
from pathlib import Path

from clinic.agent.facts import Fact
from clinic.agent.tools import ToolResult
from clinic.errors import ClinicError
from clinic.files import read_text, write_atomic
from clinic.locks import locked
from clinic.report.sheet import write_sheet
from clinic.toolbox.workspace import REDACTOR, Workspace, require_apart

REPORT_NAME = "^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$"
QUERY_LOG = "queries.csv"

_LOG_VERSION = "1"
_HEADER = [
    "query",
    "raised",
    "dataset",
    "variable",
    "subject",
    "text",
    "data_version",
    "key",
    "format",
]
_DEVICES = r"(?i)con|prn|aux|nul|(com|lpt)\d"


def save_report(workspace: Workspace, name: str, text: str, idempotency_key: str) -> ToolResult:
    """An earlier report is never replaced: a new one of the same name gets a number."""
    if not re.fullmatch(REPORT_NAME, name) or re.fullmatch(_DEVICES, name):
        raise ClinicError(f"{name!r} cannot name a report. Use letters, digits, - and _.")
    folder = _output_folder(workspace) / "reports"
    stamp = (
        "\n\n---\nWritten by an agent, and not QC evidence. "
        f"Data version {workspace.version()[:12]}. Key {idempotency_key}.\n"
    )
    with locked(folder / ".lock"):
        path, number = folder / f"{name}.md", 1
        while path.exists() and f"Key {idempotency_key}." not in read_text(path):
            number += 1
            path = folder / f"{name}-{number}.md"
        if not path.exists():
            write_atomic(path, REDACTOR.text(text).rstrip() + stamp)
    where = f"reports/{path.name}"
    label = "Saved in the output folder"
    fact = Fact("report.path", where, label, about={"statistic": "saved"}, essential=True)
    return ToolResult.success({"path": where}, [fact])


def add_query(
    workspace: Workspace,
    dataset: str,
    text: str,
    idempotency_key: str,
    variable: str = "",
    subject: str = "",
) -> ToolResult:
    opened = workspace.open(dataset)
    name = opened.variable(variable).key if variable else ""
    if subject and subject not in opened.column("USUBJID").values:
        raise ClinicError(f"{dataset.upper()} has no subject with that USUBJID. Check it.")
    path = _output_folder(workspace) / QUERY_LOG
    with locked(path.with_name(".queries.lock")):
        rows = _read_log(path)
        number = next((row[0] for row in rows if row[-2] == idempotency_key), None)
        if number is None:
            number = f"Q{max((int(row[0][1:]) for row in rows), default=0) + 1:04}"
            now = datetime.now(UTC).isoformat(timespec="seconds")
            about = [dataset.upper(), name, subject, REDACTOR.text(text), workspace.version()]
            write_sheet(
                path, _HEADER, [*rows, [number, now, *about, idempotency_key, _LOG_VERSION]]
            )
    label = f"Added to {QUERY_LOG} in the output folder"
    fact = Fact("query.id", number, label, about={"statistic": "saved"}, essential=True)
    return ToolResult.success({"query": number, "path": QUERY_LOG}, [fact])


def _output_folder(workspace: Workspace) -> Path:
    return require_apart(workspace.config.study.out, workspace.config.study)


def _read_log(path: Path) -> list[list[str]]:
    if not path.exists():
        return []
    text = read_text(path, cure="Restore it, or move it away to start a new log.")
    header, *rows = [row for row in csv.reader(io.StringIO(text, newline="")) if any(row)] or [[]]
    if header != _HEADER or any(
        len(r) != len(_HEADER) or not re.fullmatch(r"Q\d+", r[0]) for r in rows
    ):
        raise ClinicError(
            f"{path}: not a query log as clinic wrote it. Restore it, or move it away."
        )
    if any(row[-1] != _LOG_VERSION for row in rows):
        raise ClinicError(f"{path}: written by a newer clinic. Upgrade to add to it.")
    return rows
