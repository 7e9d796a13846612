"""`clinic ask`: answer a question about a study."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from clinic.agent.audit import AuditLog
from clinic.agent.state import AgentState
from clinic.cli.common import add_common, add_reading, emit, load_config
from clinic.files import write_atomic
from clinic.report.answer import as_json, as_text, waiting_text
from clinic.toolbox.build import build_agent
from clinic.toolbox.runs import run_path, verdict_of
from clinic.toolbox.workspace import REDACTOR, require_apart


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("goal", nargs="+", metavar="GOAL", help="the question, in English or Chinese")
    add("--data", type=Path, metavar="DIR", help="the folder of datasets")
    add("--against", type=Path, metavar="DIR", help="the QC side, for comparisons")
    add("--out", type=Path, metavar="DIR", help="for the run and its log (default: clinic-out)")
    add("--state", type=Path, metavar="F", help="save the run here, or resume it if it is there")
    add("--html", type=Path, metavar="F", help="also write the run as a page")
    add("--model-url", metavar="URL", help="an OpenAI-compatible server (default: the mock model)")
    add("--max-steps", type=int, metavar="N", help="the budget of steps")
    add("--max-tokens", type=int, metavar="N", help="the budget of tokens")
    add("--max-seconds", type=float, metavar="S", help="the budget of seconds")
    add_common(parser)
    add_reading(parser)


def run(args: Namespace) -> int:
    limits = {name: getattr(args, name) for name in ("max_steps", "max_tokens", "max_seconds")}
    config = (
        load_config(args, *filter(None, [args.data]))
        .override("study", data=args.data, against=args.against, out=args.out)
        .override("model", url=args.model_url)
        .override("budget", **limits)
    )
    out = config.study.out
    for folder in (out, *(path.parent for path in (args.state, args.html) if path)):
        require_apart(folder, config.study)
    agent = build_agent(config=config, audit=AuditLog.in_folder(out, REDACTOR))
    state = AgentState.load(args.state) if args.state and args.state.exists() else AgentState()
    path = args.state or run_path(out, state.rid)
    agent.run(" ".join(args.goal), state, save=path)
    if args.html:
        from clinic.report.run_page import as_html

        write_atomic(args.html, as_html(state))
    emit(args, lambda: as_json(state) | {"state": str(path)}, lambda: as_text(state))
    if state.model_error:
        print(f"clinic: the model failed: {state.model_error}", file=sys.stderr)
    if not args.json and state.waiting:
        print(*waiting_text(state), sep="\n")
        print(f'To allow it: clinic approve "{path}" --by NAME', file=sys.stderr)
    if not args.json and (state.waiting or (state.stopped_by and state.stopped_by.resumable)):
        print(f'To go on, ask again with --state "{path}"', file=sys.stderr)
    return verdict_of(state).exit_code
