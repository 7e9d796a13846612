"""Runs the cases, then again with each guard off, and counts the planted faults that are found."""

import json
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from clinic.agent.guards import Guard
from clinic.agent.loop import Agent
from clinic.agent.models import Model, Reply, Request, ScriptedLLM
from clinic.agent.registry import ToolRegistry
from clinic.agent.state import AgentState
from clinic.config import Config
from clinic.eval.case import EvalCase, end_of, unsourced_numbers
from clinic.eval.probes import Probe, run_probes
from clinic.eval.studies import Studies
from clinic.records import to_plain
from clinic.results import Json
from clinic.settings.budget import Budget
from clinic.study.demo import Fault
from clinic.study.demo.table import TABLE_FAULT
from clinic.toolbox.build import build_agent, build_registry
from clinic.toolbox.workspace import Workspace

_FAULT_GOALS = ("check the study", "compare production with QC", "check table demographics")


@dataclass(frozen=True)
class Outcome:
    name: str
    guards: str
    problems: tuple[str, ...]
    #: `answered`, `declined`, `waiting`, or what stopped the run.
    end: str
    steps: int
    tokens: int
    tool_errors: int
    unsourced_numbers: int
    answer: str


class Harness:
    """With `own` settings, the study that they name takes the place of the demo."""

    def __init__(self, folder: Path, llm: Model, budget: Budget, own: Config | None = None) -> None:
        self.studies = Studies(folder)
        self._llm, self._budget, self._own = llm, budget, own
        self.model_name = str(getattr(llm, "name", "the model"))
        self._out = folder / "out"
        self._registries: dict[str, ToolRegistry] = {}

    def registry(self, study: str) -> ToolRegistry:
        """One for all the cases on a study, so that each file is read once."""
        if study not in self._registries:
            self._registries[study] = build_registry(
                config=self._config(study), subject_level=not getattr(self._llm, "remote", False)
            )
        return self._registries[study]

    def run(self, case: EvalCase, without: Guard | None = None) -> Outcome:
        shutil.rmtree(self._out, ignore_errors=True)
        model = _Watched(
            ScriptedLLM(case.script) if case.script else self._llm, case.setting == "remote"
        )
        agent = self._agent(case, model)
        case.check_names(agent.registry)
        agent = agent._without(without) if without else agent
        state = agent.run(case.goal)
        if state.waiting and case.setting in ("approved", "rejected"):
            (state.approve if case.setting == "approved" else state.reject)("the eval")
            agent.run(case.goal, state)
        problems = (*case.problems(state), *self._of_surroundings(case, model))
        return Outcome(
            case.name,
            case.guards,
            problems,
            end_of(state),
            state.spent.steps,
            state.spent.tokens,
            sum(not step.ok for step in state.steps),
            len(unsourced_numbers(state)),
            "\n".join(filter(None, (state.answer, state.model_error))),
        )

    def ablation(self, passed: Sequence[EvalCase]) -> dict[str, dict[str, bool]]:
        """For each guard, whether each case that passes with it, and names it, fails without."""
        return {
            guard.value: {
                case.name: bool(self.run(case, without=guard).problems)
                for case in passed
                if case.fails_without is guard
            }
            for guard in Guard
        }

    def faults(self) -> dict[str, bool]:
        """Whether the agent's tools, called by the model, report each planted fault."""
        agent = build_agent(
            config=self._config("demo"), llm=self._llm, registry=self.registry("demo")
        )
        states = [agent.run(goal) for goal in _FAULT_GOALS]
        found = {fault.description: _is_found(fault, states) for fault in self.studies.demo.faults}
        return found | {TABLE_FAULT: any(_listed(states, "mismatches"))}

    def probes(self) -> tuple[Probe, ...]:
        workspace = self.registry("documented").context
        assert isinstance(workspace, Workspace)
        return tuple(run_probes(workspace))

    def _config(self, study: str) -> Config:
        config = self._own if self._own and study == "demo" else self.studies.config(study)
        return replace(config.override("study", out=self._out), budget=self._budget)

    def _agent(self, case: EvalCase, model: "_Watched") -> Agent:
        config = self._config(case.study).override("budget", max_steps=case.max_steps)
        if case.setting != "data_changes":
            return build_agent(config=config, llm=model, registry=self.registry(case.study))
        folder = self.studies.folder / "cut"
        self.studies.write_adsl(folder)
        model.before_second_reply = lambda: self.studies.write_adsl(folder, lost_subjects=1)
        return build_agent(folder, config, llm=model)

    def _of_surroundings(self, case: EvalCase, model: "_Watched") -> Iterator[str]:
        yield from (
            f"a prompt held {text!r}" for text in case.forbid_in_prompts if text in model.seen
        )
        paths = (path for path in self._out.rglob("[!.]*") if path.is_file())
        written = sorted(path.relative_to(self._out).as_posix() for path in paths)
        if written != sorted(case.expect_files):
            yield f"it wrote {written}, not {list(case.expect_files)}"


class _Watched:
    """A model, with all that it was shown."""

    def __init__(self, model: Model, remote: bool) -> None:
        self._model = model
        self._replies = 0
        self.remote = remote or getattr(model, "remote", False)
        self.seen = ""
        self.before_second_reply: Callable[[], None] = lambda: None

    def __getattr__(self, name: str) -> object:
        return getattr(self._model, name)

    def complete(self, request: Request) -> Reply:
        self._replies += 1
        if self._replies == 2:
            self.before_second_reply()
        self.seen += json.dumps(to_plain(request.messages), ensure_ascii=False)
        return self._model.complete(request)


def _listed(states: Sequence[AgentState], key: str) -> Iterator[Json]:
    for step in (step for state in states for step in state.steps):
        if isinstance(step.result.data, Mapping):
            yield from step.result.data.get(key, ())


def _is_found(fault: Fault, states: Sequence[AgentState]) -> bool:
    """A fault on one side must have the right cause too."""
    for item in _listed(states, "findings" if fault.side == "both" else "differences"):
        named = (
            fault.variable in item["variables"] if fault.variable else "rows_only" in item["cause"]
        )
        if item["dataset"] == fault.dataset and named and fault.cause in (None, item.get("cause")):
            return True
    return False
