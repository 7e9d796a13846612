"""`clinic trace`: replay a run from the audit log, beside what its saved state holds."""

from argparse import ArgumentParser, Namespace

from clinic.agent.state import AgentState
from clinic.cli.common import add_common, emit
from clinic.cli.saved_run import add_run, audit_log, run_file
from clinic.report.trace import Trace, as_json, as_text


def configure(parser: ArgumentParser) -> None:
    add_run(parser)
    add_common(parser)


def run(args: Namespace) -> int:
    path = run_file(args)
    state = AgentState.load(path)
    log = audit_log(args, path, state)
    trace = Trace(state, tuple(log.records(state.rid)), log.verify())
    emit(args, lambda: as_json(trace), lambda: as_text(trace))
    return trace.verdict.exit_code
