"""`clinic ask`: answer a question about a study."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

from clinic.agent.audit import AuditLog
from clinic.agent.state import AgentState
from clinic.cli.common import add_common, add_reading, emit, load_config
from clinic.config import Config
from clinic.files import write_atomic
from clinic.report.answer import as_json, as_text, waiting_text
from clinic.report.text import visible
from clinic.toolbox.build import build_agent
from clinic.toolbox.runs import in_use, run_path, verdict_of
from clinic.toolbox.workspace import REDACTOR, require_apart


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("goal", nargs="*", metavar="GOAL", help="the question, in English or Chinese")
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
    config = _config(args)
    study = config.study
    for folder in (study.out, *(path.parent for path in (args.state, args.html) if path)):
        require_apart(folder, study)
    agent = build_agent(config=config, audit=AuditLog.in_folder(study.out, REDACTOR))
    with in_use(args.state) if args.state else nullcontext():
        state = AgentState.load(args.state) if args.state and args.state.exists() else AgentState()
        path = args.state or run_path(study.out, state.rid)
        agent.run(" ".join(args.goal) or state.goal, state, save=path)
    if args.html:
        from clinic.report.run_page import run_page

        write_atomic(args.html, run_page(state))
    emit(args, lambda: as_json(state) | {"state": str(path)}, lambda: as_text(state))
    for line in _advice(state, path):
        print(line, file=sys.stderr)
    return verdict_of(state).exit_code


def _config(args: Namespace) -> Config:
    limits = {name: getattr(args, name) for name in ("max_steps", "max_tokens", "max_seconds")}
    return (
        load_config(args, *filter(None, [args.data]))
        .override("study", data=args.data, against=args.against, out=args.out)
        .override("model", url=args.model_url)
        .override("budget", **limits)
    )


def _advice(state: AgentState, path: Path) -> Iterator[str]:
    if state.model_error:
        yield f"clinic: the model failed: {visible(state.model_error)}"
    # A refusal holds no digit, so a line or row number would be lost without this.
    error = state.steps[-1].result.error if state.declined and state.steps else None
    if error and any(map(str.isdigit, error)):
        yield f"clinic: {visible(error)}"
    if state.waiting:
        yield from waiting_text(state)
        yield f'To allow it: clinic approve "{path}" --by NAME'
    if state.waiting or (state.stopped_by and state.stopped_by.resumable):
        yield f'To go on, give the same command with --state "{path}"'
