"""`clinic approve`: allow or refuse an action that a run is waiting to take."""

from argparse import ArgumentParser, Namespace

from clinic.agent.state import AgentState
from clinic.cli import INCOMPLETE
from clinic.cli.common import add_common, emit
from clinic.cli.saved_run import add_run, audit_log, run_file
from clinic.errors import ClinicError
from clinic.report.answer import waiting_json, waiting_text
from clinic.report.text import visible
from clinic.toolbox.runs import in_use


def configure(parser: ArgumentParser) -> None:
    add_run(parser)
    add = parser.add_argument
    add("--by", metavar="NAME", help="who decides; without it, the action is only shown")
    add("--reject", action="store_true", help="refuse the action")
    add("--digest", metavar="D", help="decide only on the action whose digest starts so")
    add_common(parser)


def run(args: Namespace) -> int:
    path = run_file(args)
    if args.reject and args.by is None:
        raise ClinicError("A refusal needs the name of the person who makes it. Give --by NAME.")
    if args.by is not None and not (args.run or args.digest):
        raise ClinicError(
            "Name the run, or the action's --digest, so that nothing is allowed unseen. "
            "`clinic approve` alone shows what is waiting."
        )
    with in_use(path):
        state = AgentState.load(path)
        if not state.waiting:
            raise ClinicError(f"{path}: nothing in this run is waiting for approval.")
        chosen = [intent for intent in state.waiting if intent.digest.startswith(args.digest or "")]
        # Told before the decision, after which they wait no longer.
        asked = AgentState(intents=chosen if args.by else state.waiting)
        shown = [f"Question: {visible(state.goal)}", *waiting_text(asked)]
        result = {"rid": state.rid, "decision": None, "actions": waiting_json(asked)}
        if args.by is None:
            shown.append(f'To allow it: clinic approve "{path}" --by NAME')
        else:
            decide = state.reject if args.reject else state.approve
            decide(args.by, args.digest, audit_log(args, path, state))
            state.save(path)
            decision = result["decision"] = "rejected" if args.reject else "approved"
            shown.append(f"{decision.capitalize()} by {visible(args.by)}.")
            shown.append(f'To go on, give the same `clinic ask` again, with --state "{path}"')
    emit(args, lambda: result, lambda: "\n".join(shown))
    return INCOMPLETE if args.by is None else 0
