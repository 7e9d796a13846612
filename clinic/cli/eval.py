"""`clinic eval`: run the agent's eval cases."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from clinic.cli.common import add_common, config_path, emit
from clinic.config import Config
from clinic.errors import unknown_name
from clinic.eval import report
from clinic.eval.files import eval_folder, load_cases
from clinic.eval.suite import Baseline, run_suite
from clinic.files import read_text, write_atomic
from clinic.records import to_plain


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--case", action="append", metavar="NAME", help="run only this case (may repeat)")
    add("--cases", type=Path, metavar="F", help="a TOML file of cases, for the built-in ones")
    add("--model-url", metavar="URL", help="measure this server's model (default: the mock model)")
    add("--max-seconds", type=float, metavar="S", help="the budget of seconds for each case")
    add("--baseline", type=Path, metavar="F", help="compare with this (default: the built-in one)")
    add("--save-baseline", type=Path, metavar="F", help="write this run as a baseline")
    add("--junit", type=Path, metavar="F", help="also write JUnit XML")
    add("--sweep", action="store_true", help="show the search's probes at each threshold")
    add_common(parser)


def run(args: Namespace) -> int:
    config = Config.load(config_path(args)).override("budget", max_seconds=args.max_seconds)
    cases = {case.name: case for case in load_cases(args.cases)}
    for name in set(args.case or ()) - set(cases):
        raise unknown_name("case", name, cases)
    llm = None
    if args.model_url:
        from clinic.agent.chat import ChatModel  # Slow to import, and most runs have no server.

        llm = ChatModel(config.override("model", url=args.model_url).model)
    whole = not (args.case or args.cases)
    chosen = [cases[name] for name in args.case or cases]
    baseline = _baseline(args, built_in=whole and llm is None)
    suite = run_suite(chosen, llm, config.budget if llm else None, baseline, whole)
    if args.junit:
        write_atomic(args.junit, report.as_junit(suite))
    if args.save_baseline:
        write_atomic(args.save_baseline, json.dumps(to_plain(suite.as_baseline()), indent=2) + "\n")
    emit(args, lambda: report.as_json(suite), lambda: report.as_text(suite, args.sweep))
    return suite.verdict.exit_code


def _baseline(args: Namespace, built_in: bool) -> Baseline | None:
    if args.baseline:
        return Baseline.parse(read_text(args.baseline), str(args.baseline))
    if not built_in or args.save_baseline:
        return None
    return Baseline.parse((eval_folder() / "baseline.json").read_text("utf-8"), "baseline.json")
