"""How `clinic approve` and `clinic trace` find a run of the agent, and its audit log."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from clinic.agent.audit import AuditLog
from clinic.agent.state import AgentState
from clinic.cli.common import out_folder
from clinic.toolbox.runs import find_run, out_of
from clinic.toolbox.workspace import REDACTOR


def add_run(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("run", nargs="?", metavar="RUN", help="a run's file or id (default: the latest)")
    add("--out", type=Path, metavar="DIR", help="where the run was written (default: clinic-out)")


def run_file(args: Namespace) -> Path:
    return find_run(out_folder(args), args.run)


def audit_log(args: Namespace, path: Path, state: AgentState) -> AuditLog:
    """The log that holds the run. Its folder may have been moved or copied since."""
    folders = (args.out or out_of(path, out_folder(args)), state.audit_folder)
    logs = [AuditLog.in_folder(folder, REDACTOR) for folder in folders if folder]
    return next((log for log in logs if any(log.records(state.rid))), logs[0])
