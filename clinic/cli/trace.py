"""`clinic trace`: replay a run from the audit log, beside what its saved state holds."""

from argparse import ArgumentParser, Namespace

from clinic.agent.audit import AuditLog
from clinic.agent.state import AgentState
from clinic.cli.common import add_common, emit, out_folder
from clinic.cli.saved_run import add_run, audit_log, run_file
from clinic.errors import ClinicError
from clinic.report.trace import Trace, as_json, as_text


def configure(parser: ArgumentParser) -> None:
    add_run(parser)
    add_common(parser)


def run(args: Namespace) -> int:
    trace = _trace(args)
    emit(args, lambda: as_json(trace), lambda: as_text(trace))
    return trace.verdict.exit_code


def _trace(args: Namespace) -> Trace:
    try:
        path = run_file(args)
    except ClinicError:
        # A job of the service, or a call over MCP, has records but no file.
        log = AuditLog.in_folder(out_folder(args))
        if args.run and any(log.records(args.run)):
            return Trace.of(log, args.run)
        raise
    state = AgentState.load(path)
    return Trace.of(audit_log(args, path, state), state.rid, state)
