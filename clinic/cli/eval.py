"""`clinic eval`: run the agent's eval cases."""

import json
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from clinic.agent.models import Model
from clinic.cli.common import add_common, add_reading, emit, load_config
from clinic.config import Config
from clinic.errors import ClinicError, unknown_name
from clinic.eval import EvalCase, report
from clinic.eval.files import eval_folder, load_cases
from clinic.eval.harness import Harness, Outcome
from clinic.eval.suite import Baseline, Suite, run_cases, with_runtime_checks
from clinic.files import read_text, write_atomic
from clinic.records import to_plain
from clinic.settings.budget import Budget
from clinic.toolbox.mock import MockLLM

#: How long a server gets to show that it is up.
PROBE_SECONDS = 10.0


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--case", action="append", metavar="NAME", help="run only this case (may repeat)")
    add("--cases", type=Path, metavar="F", help="run the cases of this TOML file instead")
    add("--data", type=Path, metavar="DIR", help="run those on this study (default: the demo)")
    add("--model-url", metavar="URL", help="measure this server's model (default: the mock model)")
    add("--max-seconds", type=float, metavar="S", help="the budget of seconds for each case")
    add("--baseline", type=Path, metavar="F", help="compare with this (default: the built-in one)")
    add("--save-baseline", type=Path, metavar="F", help="write this run as a baseline")
    add("--junit", type=Path, metavar="F", help="also write JUnit XML")
    add("--sweep", action="store_true", help="run only the search's probes, at each threshold")
    add_common(parser)
    add_reading(parser)


def run(args: Namespace) -> int:
    if args.sweep and (args.case or args.cases or args.model_url or args.save_baseline):
        raise ClinicError("--sweep runs the search's probes and no case. Give it alone.")
    if args.data and not args.cases:
        raise ClinicError("The built-in cases fit only the demo study. With --data, give --cases.")
    with TemporaryDirectory(prefix="clinic-eval-") as folder:
        suite = _sweep(Path(folder)) if args.sweep else _suite(args, Path(folder))
    if args.junit:
        write_atomic(args.junit, report.as_junit(suite))
    if args.save_baseline:
        write_atomic(args.save_baseline, json.dumps(to_plain(suite.as_baseline()), indent=2) + "\n")
    emit(args, lambda: report.as_json(suite), lambda: report.as_text(suite))
    return suite.verdict.exit_code


def _sweep(folder: Path) -> Suite:
    harness = Harness(folder, MockLLM(), Budget())
    return Suite(harness.model_name, (), probes=harness.probes())


def _suite(args: Namespace, folder: Path) -> Suite:
    config = load_config(args, *filter(None, [args.data])).override("study", data=args.data)
    whole, real = not (args.case or args.cases), bool(args.model_url)
    cases, baseline = _cases(args), _baseline(args, built_in=whole and not real)
    llm = _served_model(config, args.model_url) if real else MockLLM()
    # The settings of whatever study is at hand must not change the built-in run.
    budget = config.budget if real or args.data else Budget()
    if args.max_seconds is not None:
        budget = replace(budget, max_seconds=args.max_seconds)
    harness = Harness(folder, llm, budget, config if args.data else None)
    suite = replace(run_cases(harness, cases, _progress if real else None), baseline=baseline)
    if whole:
        suite = replace(suite, faults=harness.faults())
    return with_runtime_checks(suite, harness, cases) if whole and not real else suite


def _cases(args: Namespace) -> list[EvalCase]:
    cases = {case.name: case for case in load_cases(args.cases)}
    for name in args.case or ():
        if name not in cases:
            raise unknown_name("case", name, cases)
    chosen = [cases[name] for name in dict.fromkeys(args.case or cases)]
    # A case that scripts its own model says nothing of the one that is measured.
    return [case for case in chosen if not (args.model_url and case.script)]


def _served_model(config: Config, url: str) -> Model:
    from clinic.agent.chat import ChatModel  # Slow to import, and most runs have no server.

    model = ChatModel(config.override("model", url=url).model)
    if problem := model.problem(PROBE_SECONDS):
        raise ClinicError(f"The model cannot be measured: {problem}")
    return model


def _progress(outcome: Outcome) -> None:
    if sys.stderr.isatty():
        print(f"{'FAIL' if outcome.problems else 'pass'} {outcome.name}", file=sys.stderr)


def _baseline(args: Namespace, built_in: bool) -> Baseline | None:
    if args.baseline:
        return Baseline.parse(read_text(args.baseline), str(args.baseline))
    if not built_in or args.save_baseline:
        return None
    return Baseline.parse((eval_folder() / "baseline.json").read_text("utf-8"), "baseline.json")
