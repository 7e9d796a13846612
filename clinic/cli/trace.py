"""`clinic trace`: replay a run from the audit log, beside what its saved state holds."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from clinic.agent.audit import AuditLog
from clinic.agent.state import AgentState
from clinic.cli.common import add_common, emit, load_config
from clinic.report.trace import Trace, as_json, as_text
from clinic.toolbox.runs import find_run, out_of


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("run", nargs="?", metavar="RUN", help="a run's file or id (default: the latest)")
    add("--out", type=Path, metavar="DIR", help="where the run was written (default: clinic-out)")
    add_common(parser)


def run(args: Namespace) -> int:
    out = load_config(args).override("study", out=args.out).study.out
    path = find_run(out, args.run)
    state, log = AgentState.load(path), AuditLog.in_folder(out_of(path, out))
    trace = Trace(state, tuple(log.records(state.rid)), log.verify())
    emit(args, lambda: as_json(trace), lambda: as_text(trace))
    return trace.verdict.exit_code
