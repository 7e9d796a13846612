"""A graph of tool calls: compiled before it runs, run in parallel, and resumable."""

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Self

from clinic.agent.compiler import plan_problems, target_of
from clinic.agent.effects import Resumable
from clinic.agent.registry import ToolRegistry
from clinic.agent.runner import Runner
from clinic.agent.tasks import Task, TaskStatus
from clinic.errors import ClinicError, unknown_name
from clinic.files import StrPath
from clinic.results import Verdict, counted

__all__ = ["Plan", "Task", "TaskStatus", "forget_reads", "summary_of"]


@dataclass
class Plan(Resumable):
    FORMAT = "plan"

    tasks: list[Task]
    #: Of the data that the results so far came from.
    data_version: str = field(default="", kw_only=True)

    def __post_init__(self) -> None:
        self.tasks = list(self.tasks)

    def __getitem__(self, name: str) -> Task:
        for task in self.tasks:
            if task.id == name:
                return task
        raise unknown_name("task", str(name), (task.id for task in self.tasks))

    def compile(self, registry: ToolRegistry) -> list[str]:
        """Every problem of the plan; empty when it can run."""
        return plan_problems(self.tasks, registry)

    def run(
        self,
        registry: ToolRegistry,
        executor: Executor | None = None,
        *,
        timeout: float | None = None,
        on_task: Callable[[Task], object] | None = None,
        save: StrPath | Callable[[Self], object] | None = None,
        cancelled: Callable[[], bool] | None = None,
    ) -> Self:
        """Run the tasks that have not ended, on threads unless an executor is given.

        `on_task` is called in this thread as each task ends. The plan is saved after that, and
        before each side effect. After Ctrl-C or `cancelled`, what did not end is pending again.
        """
        if problems := self.compile(registry):
            heading = f"The plan has {counted(len(problems), 'problem')}, so nothing was run:"
            raise ClinicError("\n  ".join([heading, *problems]))
        last, self.data_version = self.data_version, registry.data_version()
        if last and last != self.data_version:
            forget_reads(self.tasks, registry)
        workers = executor or ThreadPoolExecutor()
        try:
            Runner(
                self.tasks,
                registry,
                self,
                workers,
                save=lambda: self._keep(save),
                on_end=lambda task, call: on_task and on_task(task),
                halted=cancelled or (lambda: False),
                timeout=lambda: timeout,
                refusal=lambda call: registry.refusal(call.tool, call.args),
            ).run()
        finally:
            if workers is not executor:
                workers.shutdown(wait=False)
        return self

    def rerun_failed(
        self, registry: ToolRegistry, executor: Executor | None = None, **options: Any
    ) -> Self:
        """Run again only the tasks that failed and those that they blocked."""
        for task in self.tasks:
            if task.status in (TaskStatus.FAILED, TaskStatus.SKIPPED):
                task.reset()
        return self.run(registry, executor, **options)

    def summary(self) -> str:
        """Such as `9 of 11 done, 2 failed`."""
        return summary_of(self.tasks)

    @property
    def verdict(self) -> Verdict:
        """Whether the tasks ran, whatever they found. A failed optional one is incomplete."""
        return Verdict.worst(map(_verdict, self.tasks))


def forget_reads(tasks: Sequence[Task], registry: ToolRegistry) -> None:
    """After a change of the data, all is to be done again but the side effects that happened."""
    for task in tasks:
        if task.status is not TaskStatus.DONE or target_of(task.call, registry) is None:
            task.reset()


def summary_of(tasks: Sequence[Task]) -> str:
    counts = Counter(task.status for task in tasks)
    done = f"{counts.pop(TaskStatus.DONE, 0):,} of {len(tasks):,} done"
    return ", ".join([done, *(f"{counts[kind]:,} {kind}" for kind in TaskStatus if counts[kind])])


def _verdict(task: Task) -> Verdict:
    if task.status is TaskStatus.DONE:
        return Verdict.PASS
    failed = task.status is TaskStatus.FAILED and not task.optional
    return Verdict.FAIL if failed else Verdict.INCOMPLETE
