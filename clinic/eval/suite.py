"""A whole run of the evals, and how it stands against a saved one."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from clinic.errors import ClinicError
from clinic.eval.case import EvalCase
from clinic.eval.harness import Harness, Outcome
from clinic.eval.probes import Probe
from clinic.records import from_plain
from clinic.results import Verdict
from clinic.toolbox.tools.knowledge import THRESHOLD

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
    #: These three belong to the built-in run as a whole.
    faults: Mapping[str, bool] = field(default_factory=dict)
    ablation: Mapping[str, Mapping[str, bool]] = field(default_factory=dict)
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
        missed = (fault for fault, found in self.faults.items() if not found)
        wrong = (probe for probe in self.probes if not probe.is_right(THRESHOLD))
        return [
            *_idle_guards(self.ablation),
            *(f"A planted fault was missed: {fault}" for fault in missed),
            *(f"A probe went wrong: {probe.question}" for probe in wrong),
            *self.regressions,
        ]

    @property
    def verdict(self) -> Verdict:
        if self.shortfalls or any(outcome.problems for outcome in self.outcomes):
            return Verdict.FAIL
        return Verdict.PASS if self.outcomes or self.probes else Verdict.INCOMPLETE


def run_cases(
    harness: Harness,
    cases: Sequence[EvalCase],
    on_outcome: Callable[[Outcome], object] | None = None,
) -> Suite:
    outcomes = []
    for case in cases:
        outcomes.append(harness.run(case))
        if on_outcome:
            on_outcome(outcomes[-1])
    return Suite(harness.model_name, tuple(outcomes))


def with_runtime_checks(suite: Suite, harness: Harness, cases: Sequence[EvalCase]) -> Suite:
    """Adds what no model has a part in: the ablation of the guards, and the search's probes."""
    # A case that fails anyway shows nothing about a guard.
    passed = {outcome.name for outcome in suite.outcomes if not outcome.problems}
    ablation = harness.ablation([case for case in cases if case.name in passed])
    return replace(suite, ablation=ablation, probes=harness.probes())


def _idle_guards(ablation: Mapping[str, Mapping[str, bool]]) -> Iterator[str]:
    for guard, cases in ablation.items():
        if not cases:
            yield f"No case that passes shows the need for the guard {guard}."
        for name in (name for name, failed in cases.items() if not failed):
            yield f"{name} passes without the guard {guard}, which it is there to test."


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
