"""Runs tasks on an executor. Every call of a plan or of an agent is made here."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from dataclasses import dataclass, field
from typing import Any

from clinic.agent.actions import Call
from clinic.agent.compiler import target_of
from clinic.agent.effects import Intent, Resumable, Stage
from clinic.agent.registry import ToolRegistry
from clinic.agent.retry import ErrorKind, RetryPolicy
from clinic.agent.tasks import Reference, Task, TaskStatus, references, resolved
from clinic.agent.tools import SideEffect, Tool, ToolResult
from clinic.results import Json

# On Windows, Ctrl-C does not interrupt a wait that has no time-out.
_POLL_SECONDS = 0.2

Outcome = tuple[ToolResult, float]


def perform(tool: Tool, args: Json, retry: RetryPolicy, key: str, timeout: float | None) -> Outcome:
    """All that a worker does. Its clock starts here, so time in a queue is not counted."""
    started = time.monotonic()
    return tool.run(args, retry, key, timeout), time.monotonic() - started


class InlineExecutor(Executor):
    """One task after another, in the plan's order."""

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(fn(*args, **kwargs))
        return future


@dataclass(frozen=True)
class _Flight:
    task: Task
    call: Call
    intent: Intent | None = None
    cache_key: str | None = None


@dataclass
class Runner:
    tasks: Sequence[Task]
    registry: ToolRegistry
    ledger: Resumable
    executor: Executor
    save: Callable[[], object]
    #: Told of each task that ends, with its call as it was made, or None if it was skipped.
    on_end: Callable[[Task, Call | None], object]
    #: Once it is true, no further task is begun.
    halted: Callable[[], object]
    #: For a task with no time-out of its own.
    timeout: Callable[[], float | None]
    refusal: Callable[[Call], ToolResult | None]
    #: Told of each side effect before it is begun.
    on_intent: Callable[[Intent], object] = lambda intent: None
    #: The arguments of a side effect as they are approved and carried out.
    final_args: Callable[[Call], Json] = lambda call: call.args
    needs_approval: bool = True
    _flights: dict[Future[Outcome], _Flight] = field(default_factory=dict)
    _writers: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._by_id = {task.id: task for task in self.tasks}
        self._needs = {task.id: [self._by_id[name] for name in task.needs] for task in self.tasks}

    def run(self) -> None:
        """Go on until every task has ended or waits for a person."""
        self._make_pending(TaskStatus.RUNNING, TaskStatus.WAITING)
        # Each is asked for afresh, since its arguments or the data may have changed.
        self.ledger.intents = [i for i in self.ledger.intents if i.stage is not Stage.WAITING]
        try:
            while (task := self._next()) or self._flights:
                if task:
                    self._begin(task)
                else:
                    wait(self._flights, _POLL_SECONDS, FIRST_COMPLETED)
                for future in [future for future in self._flights if future.done()]:
                    self._land(future)
        finally:
            for future in self._flights:
                future.cancel()
            self._make_pending(TaskStatus.RUNNING)
            self.save()

    def _make_pending(self, *statuses: TaskStatus) -> None:
        for task in self.tasks:
            if task.status in statuses:
                task.status = TaskStatus.PENDING

    def _next(self) -> Task | None:
        pending = (task for task in self.tasks if task.status is TaskStatus.PENDING)
        ready = (task for task in pending if all(n.status.final for n in self._needs[task.id]))
        task = next(ready, None)
        if task or self._flights:
            if not self.halted():
                return task
            self._recall()
        return None

    def _recall(self) -> None:
        """Take back what no worker has begun."""
        for future, flight in list(self._flights.items()):
            # Some executors agree to cancel what is under way, so an effect is left to end.
            if not flight.intent and future.cancel():
                del self._flights[future]

    def _begin(self, task: Task) -> None:
        used = {reference.task for reference in references(task.call.args)}
        for other in self._needs[task.id]:
            spared = other.id not in used and (other.optional or other.id not in task.depends_on)
            if other.status is not TaskStatus.DONE and not spared:
                why = ToolResult.fail(f"it needs {other.id}, which is not done.", "not_found")
                return self._end(task, None, why)
        try:
            call = Call(task.call.tool, resolved(task.call.args, self._look_up))
        except LookupError as error:
            return self._end(task, task.call, ToolResult.fail(str(error), ErrorKind.NOT_FOUND))
        if refusal := self.refusal(call) or self._second_writer(task, call):
            return self._end(task, call, refusal)
        tool = self.registry[call.tool]
        if tool.side_effect is not SideEffect.READ:
            return self._begin_effect(task, call, tool)
        key = self.registry.cache_key(tool, call.args)
        if key and (cached := self.registry.cache.get(key)):
            return self._end(task, call, cached)
        return self._submit(_Flight(task, call, cache_key=key))

    def _look_up(self, reference: Reference) -> object:
        result = self._by_id[reference.task].result
        return reference.pick(result.data if result else None)

    def _second_writer(self, task: Task, call: Call) -> ToolResult | None:
        """A file that a reference names is known only now."""
        target = target_of(call, self.registry)
        if target and (first := self._writers.setdefault(target, task.id)) != task.id:
            return ToolResult.fail(f"two writers: task {first} writes the same file.")
        return None

    def _begin_effect(self, task: Task, call: Call, tool: Tool) -> None:
        ask = self.needs_approval and tool.side_effect is SideEffect.IRREVERSIBLE
        intent = self.ledger._intend(self.registry, tool, self.final_args(call), ask)
        if intent.result:
            self._end(task, call, intent.result)
        elif intent.stage is Stage.WAITING:
            task.status = TaskStatus.WAITING
        else:
            self.on_intent(intent)
            intent.stage = Stage.STARTED
            self.save()
            self._submit(_Flight(task, call, intent))

    def _submit(self, flight: _Flight) -> None:
        task, call, intent = flight.task, flight.call, flight.intent
        args, key = (intent.args, intent.key) if intent else (call.args, "")
        work = (self.registry[call.tool], args, self.registry.retry, key)
        task.status = TaskStatus.RUNNING
        try:
            future = self.executor.submit(perform, *work, task.timeout or self.timeout())
        except Exception as error:
            future = Future()
            future.set_exception(error)
        self._flights[future] = flight

    def _land(self, future: Future[Outcome]) -> None:
        flight = self._flights.pop(future)
        try:
            result, flight.task.seconds = future.result()
        except Exception as error:
            # Nobody knows how far it got, so an intent stays as it is.
            result = ToolResult.fail(
                f"the executor could not run {flight.call.tool}: {type(error).__name__}: {error}",
                ErrorKind.BUG,
                "A worker may have run out of memory. For other processes, a tool must be a "
                "function at the top level of a module.",
            )
        else:
            if flight.intent:
                self.ledger._settle(flight.intent, result)
            if flight.cache_key and result.ok:
                self.registry.cache.put(flight.cache_key, result)
        self._end(flight.task, flight.call, result)

    def _end(self, task: Task, call: Call | None, result: ToolResult) -> None:
        if call and not result.ok and self._may_fall_back(task, call, result):
            task.status, task.fell_back = TaskStatus.PENDING, True
        else:
            ended = TaskStatus.DONE if result.ok else TaskStatus.FAILED
            task.status, task.result = ended if call else TaskStatus.SKIPPED, result
            self.on_end(task, call)
        self.save()

    def _may_fall_back(self, task: Task, call: Call, result: ToolResult) -> bool:
        """Not after an effect that was refused, or that may have happened after all."""
        barred = result.kind in (ErrorKind.PERMISSION, ErrorKind.TIMEOUT, ErrorKind.BUG)
        unsafe = barred and target_of(call, self.registry) is not None
        return task.fallback is not None and not task.fell_back and not unsafe
