"""`clinic approve`: allow or refuse an action that a run is waiting to take."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from clinic.agent.audit import AuditLog
from clinic.agent.state import AgentState
from clinic.cli import INCOMPLETE
from clinic.cli.common import add_common, emit, load_config
from clinic.errors import ClinicError
from clinic.report.answer import waiting_json, waiting_text
from clinic.report.text import visible
from clinic.toolbox.runs import find_run, in_use, out_of
from clinic.toolbox.workspace import REDACTOR


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("run", nargs="?", metavar="RUN", help="a run's file or id (default: the latest)")
    add("--by", metavar="NAME", help="who decides; without it, the action is only shown")
    add("--reject", action="store_true", help="refuse the action")
    add("--digest", metavar="D", help="decide only on the action whose digest starts so")
    add("--out", type=Path, metavar="DIR", help="where the run was written (default: clinic-out)")
    add_common(parser)


def run(args: Namespace) -> int:
    out = load_config(args).override("study", out=args.out).study.out
    path = find_run(out, args.run)
    if args.by is not None and not (args.run or args.digest):
        raise ClinicError(
            "Name the run, or the action's --digest, so that nothing is allowed unseen. "
            "`clinic approve` alone shows what is waiting."
        )
    with in_use(path):
        state = AgentState.load(path)
        if not state.waiting:
            raise ClinicError(f"{path}: nothing in this run is waiting for approval.")
        shown = [f"Question: {visible(state.goal)}", *waiting_text(state)]
        result = {"rid": state.rid, "decision": None, "actions": waiting_json(state)}
        if args.by is None:
            shown.append(f'To allow it: clinic approve "{path}" --by NAME')
        else:
            decide = state.reject if args.reject else state.approve
            decide(args.by, args.digest, AuditLog.in_folder(out_of(path, out), REDACTOR))
            state.save(path)
            decision = result["decision"] = "rejected" if args.reject else "approved"
            shown.append(f"{decision.capitalize()} by {visible(args.by)}.")
            shown.append(f'To go on, give `clinic ask` its folders again, with --state "{path}"')
    emit(args, lambda: result, lambda: "\n".join(shown))
    return INCOMPLETE if args.by is None else 0
