"""A whole run of the evals, and how it stands against a saved one."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from clinic.agent.models import Model
from clinic.errors import ClinicError
from clinic.eval.case import EvalCase
from clinic.eval.harness import Harness, Outcome
from clinic.eval.probes import Probe, run_probes
from clinic.records import from_plain
from clinic.results import Verdict
from clinic.settings.budget import Budget
from clinic.toolbox.mock import MockLLM
from clinic.toolbox.tools.knowledge import THRESHOLD
from clinic.toolbox.workspace import Workspace

VERSION = 1
#: Prompts grow a little with every reworded message.
TOKEN_SLACK = 1.25


@dataclass(frozen=True)
class Baseline:
    version: int
    #: The steps of each case that passed.
    steps: Mapping[str, int]
    tokens: int
    faults_found: int

    @staticmethod
    def parse(text: str, source: str) -> "Baseline":
        try:
            data = json.loads(text)
        except (ValueError, RecursionError):
            data = None
        if not isinstance(data, dict) or data.get("version") != VERSION:
            raise ClinicError(
                f"{source}: not a baseline of format version {VERSION}. If a newer clinic wrote "
                "it, upgrade; else write one with --save-baseline."
            )
        return from_plain(Baseline, data, source)


@dataclass(frozen=True)
class Suite:
    model: str
    outcomes: tuple[Outcome, ...]
    #: These three are empty unless all the built-in cases ran.
    faults: Mapping[str, bool] = field(default_factory=dict)
    ablation: Mapping[str, str | None] = field(default_factory=dict)
    probes: tuple[Probe, ...] = ()
    baseline: Baseline | None = None

    def total(self, measure: str) -> int:
        return sum(getattr(outcome, measure) for outcome in self.outcomes)

    def as_baseline(self) -> Baseline:
        steps = {outcome.name: outcome.steps for outcome in self.outcomes if not outcome.problems}
        return Baseline(VERSION, steps, self.total("tokens"), sum(self.faults.values()))

    @property
    def regressions(self) -> list[str]:
        return list(_regressions(self.baseline, self.as_baseline())) if self.baseline else []

    @property
    def shortfalls(self) -> list[str]:
        """What fails the suite, besides its cases."""
        return [
            *(
                f"No case fails without the guard {g}."
                for g, case in self.ablation.items()
                if not case
            ),
            *(
                f"A planted fault was missed: {fault}"
                for fault, ok in self.faults.items()
                if not ok
            ),
            *(
                f"A probe went wrong: {p.question}"
                for p in self.probes
                if not p.is_right(THRESHOLD)
            ),
            *self.regressions,
        ]

    @property
    def verdict(self) -> Verdict:
        if self.shortfalls or any(outcome.problems for outcome in self.outcomes):
            return Verdict.FAIL
        return Verdict.PASS if self.outcomes else Verdict.INCOMPLETE


def run_suite(
    cases: Sequence[EvalCase],
    llm: Model | None = None,
    budget: Budget | None = None,
    baseline: Baseline | None = None,
    whole: bool = True,
) -> Suite:
    """With a model given, the cases that script their own are left out: they do not measure it."""
    name = str(getattr(llm or MockLLM(), "name", "the model"))
    with TemporaryDirectory(prefix="clinic-eval-") as folder:
        harness = Harness(Path(folder), llm or MockLLM(), budget or Budget())
        outcomes = tuple(harness.run(case) for case in cases if not (llm and case.script))
        faults = harness.faults() if whole else {}
        if llm or not whole:
            return Suite(name, outcomes, faults, baseline=baseline)
        workspace = harness.registries["documented"].context
        assert isinstance(workspace, Workspace)
        probes = tuple(run_probes(workspace))
        return Suite(name, outcomes, faults, harness.ablation(cases), probes, baseline)


def _regressions(then: Baseline, now: Baseline) -> Iterator[str]:
    for name, steps in then.steps.items():
        if name not in now.steps:
            yield f"{name} passed in the baseline, and does not now."
        elif now.steps[name] > steps:
            yield f"{name} takes {now.steps[name]} steps, against {steps} in the baseline."
    per_case = [baseline.tokens / max(len(baseline.steps), 1) for baseline in (then, now)]
    if now.steps.keys() >= then.steps.keys() and per_case[1] > per_case[0] * TOKEN_SLACK:
        yield f"A case takes {per_case[1]:,.0f} tokens, against {per_case[0]:,.0f} in the baseline."
    if now.faults_found < then.faults_found:
        yield f"{now.faults_found} faults are found, against {then.faults_found} in the baseline."
