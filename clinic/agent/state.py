"""All that a run of the agent has done, spent and still has to do."""

from dataclasses import dataclass, field
from enum import StrEnum, auto

from clinic.agent.effects import Resumable
from clinic.agent.facts import Fact
from clinic.agent.models import Step
from clinic.agent.schema import canonical
from clinic.agent.tasks import Task
from clinic.errors import ClinicError
from clinic.results import Verdict


class Status(StrEnum):
    RUNNING = auto()
    #: For a person's approval.
    WAITING = auto()
    DONE = auto()


class Stop(StrEnum):
    """Why a run ended without an answer from the model."""

    STEPS = auto()
    TOKENS = auto()
    SECONDS = auto()
    MODEL = auto()
    CANCELLED = auto()
    REPEAT = auto()
    MALFORMED = auto()
    WITHHELD = auto()
    PERSON = auto()

    @property
    def resumable(self) -> bool:
        """The cause lay outside the run, and may be gone."""
        return self in (Stop.STEPS, Stop.TOKENS, Stop.SECONDS, Stop.MODEL, Stop.CANCELLED)


@dataclass
class Spent:
    steps: int = 0
    tokens: int = 0
    seconds: float = 0.0


@dataclass
class Strikes:
    """The model's lapses that end a run when they mount up."""

    #: Replies in a row that could not be read or compiled.
    malformed: int = 0
    #: Answers sent back, and plans that failed.
    answers: int = 0
    plans: int = 0


@dataclass
class AgentState(Resumable):
    FORMAT = "agent run"

    goal: str = ""
    status: Status = Status.RUNNING
    stopped_by: Stop | None = None
    answer: str = ""
    #: The model said that it could not meet the goal.
    declined: bool = False
    #: The keys of the facts that the answer shows.
    cited: list[str] = field(default_factory=list)
    #: What the runtime has to tell the user. The answer ends with them.
    notices: list[str] = field(default_factory=list)
    #: Why a model did not reply.
    model_error: str = ""
    data_version: str = ""
    #: Where its audit log is, so that a decision made later goes into the same one.
    audit_folder: str = ""
    spent: Spent = field(default_factory=Spent)
    strikes: Strikes = field(default_factory=Strikes)
    #: Every turn, with the replies that were sent back.
    history: list[Step] = field(default_factory=list)
    #: What the model last chose, until it is all done. A lone call is a task with no id.
    tasks: list[Task] = field(default_factory=list)

    def __post_init__(self) -> None:
        names = {task.id for task in self.tasks}
        if not all(names.issuperset(task.needs) for task in self.tasks):
            raise ClinicError("a task depends on another that is not there. Start a new run.")

    @property
    def steps(self) -> list[Step]:
        """The tool calls."""
        return [step for step in self.history if step.tool]

    @property
    def facts(self) -> dict[str, Fact]:
        """What is confirmed for the data as it now is, by key."""
        facts: dict[str, Fact] = {}
        for step in self.history:
            for fact in () if step.stale else step.result.facts or ():
                facts.setdefault(fact.key, fact)
        return facts

    @property
    def verdict(self) -> Verdict:
        """Whether the goal got an answer that rests on sound calls. It says nothing of the data."""
        answered = self.status is Status.DONE and not self.stopped_by and not self.declined
        steps = [step for step in self.steps if not step.stale]
        last = {(step.tool, canonical(step.args)): step.result for step in steps}.values()
        backed = any(result.ok for result in last) and not any(result.broke for result in last)
        return Verdict.PASS if answered and backed else Verdict.INCOMPLETE

    def _note(self, notice: str) -> None:
        if notice not in self.notices:
            self.notices.append(notice)
