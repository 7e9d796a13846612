"""The agent: ask the model, do what it chose, save, and stop when a guard says so."""

import time
from collections.abc import Callable
from copy import copy
from dataclasses import KW_ONLY, dataclass, field

from clinic.agent.actions import Answer, Call, Malformed, Proposal
from clinic.agent.audit import AuditLog
from clinic.agent.guards import Guard
from clinic.agent.meter import Meter
from clinic.agent.models import Model
from clinic.agent.redaction import Redactor
from clinic.agent.registry import ToolRegistry
from clinic.agent.run import Run
from clinic.agent.state import AgentState, Status, Stop
from clinic.errors import ClinicError
from clinic.files import StrPath
from clinic.settings.budget import Budget

MAX_GOAL_CHARACTERS = 20_000


@dataclass
class Agent:
    """A model, its tools and its limits. It keeps nothing of a run, so threads may share it."""

    llm: Model
    registry: ToolRegistry
    budget: Budget = field(default_factory=Budget)
    _: KW_ONLY
    #: Takes over when `llm` does not reply.
    fallback: Model | None = None
    audit: AuditLog | None = None
    redact: Redactor | None = None
    clock: Callable[[], float] = time.monotonic
    _guards: frozenset[Guard] = field(default=frozenset(Guard), init=False, repr=False)

    def run(
        self,
        goal: str,
        state: AgentState | None = None,
        *,
        save: StrPath | Callable[[AgentState], object] | None = None,
        cancelled: Callable[[], bool] | None = None,
    ) -> AgentState:
        """Work on a goal until it is answered, a limit is met or a person is needed.

        `state` resumes an earlier run, and is updated in place. `save`, a path or a function,
        gets the state after every step and before every side effect.
        """
        state = _state_for(goal, state)
        run = Run(
            state,
            [self.llm, *([self.fallback] if self.fallback else [])],
            self.registry,
            meter=Meter(self.budget, state.spent, self.clock),
            guards=self._guards,
            redactor=self.redact or Redactor(),
            audit=self.audit,
            save=save,
            cancelled=cancelled,
        )
        run.open()
        while run.state.status is Status.RUNNING:
            _step(run)
            run.save()
        return run.state

    def _without(self, *guards: Guard) -> "Agent":
        """A copy with these guards off. For the evals alone."""
        agent = copy(self)
        agent._guards = self._guards - set(map(Guard, guards))
        agent.registry = copy(self.registry)
        agent.registry._checks_arguments = Guard.ARGUMENTS in agent._guards
        return agent


def _step(run: Run) -> None:
    if run.state.tasks:
        return run.carry_out()
    match run.ask():
        case Stop() as reason:
            run.stop(reason)
        case Call() as call:
            run.take_call(call)
        case Proposal() as proposal:
            run.take_plan(proposal)
        case Answer() as answer:
            run.take_answer(answer)
        case Malformed() as malformed:
            run.take_malformed(malformed)
    return None


def _state_for(goal: str, state: AgentState | None) -> AgentState:
    if not goal.strip():
        raise ClinicError("The goal is empty. Say what you want to know.")
    if len(goal) > MAX_GOAL_CHARACTERS:
        raise ClinicError(f"The goal is over {MAX_GOAL_CHARACTERS:,} characters long. Shorten it.")
    state = state or AgentState()
    if state.goal and state.goal.split() != goal.split():
        raise ClinicError(
            f"The saved run has another goal: {state.goal[:200]!r}. "
            "Give that goal to resume it, or use a new state for a new one."
        )
    state.goal = goal
    return state
