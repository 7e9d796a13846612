"""The moves of one run of the agent, which `loop` strings together."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from clinic.agent import prompt
from clinic.agent.actions import Action, Answer, Call, Malformed, Proposal, parse_action
from clinic.agent.answer import filled, with_essentials, without_model
from clinic.agent.audit import AuditLog
from clinic.agent.compiler import plan_problems, target_of
from clinic.agent.effects import Intent
from clinic.agent.facts import Fact
from clinic.agent.guards import Guard, Screen
from clinic.agent.intake import step_of
from clinic.agent.meter import Meter
from clinic.agent.models import Model, Reply, Request, Step
from clinic.agent.plan import forget_reads, summary_of
from clinic.agent.redaction import Redactor
from clinic.agent.registry import ToolRegistry
from clinic.agent.retry import ErrorKind
from clinic.agent.review import Review, tidied
from clinic.agent.runner import InlineExecutor, Runner
from clinic.agent.state import AgentState, Status, Stop, Strikes
from clinic.agent.tasks import Task, TaskStatus, literal
from clinic.agent.tools import ToolResult, within
from clinic.files import StrPath
from clinic.records import from_plain, to_plain
from clinic.results import Json, digest_of

MAX_MALFORMED = 3
#: An answer is sent back once, and a plan may be made again once.
MAX_ANSWERS = MAX_PLANS = 2
MAX_REPLY_TOKENS = 1000
#: For a model that does not say what it can take.
MAX_TOOLS, CONTEXT_TOKENS = 8, 3000


class Run:
    def __init__(
        self,
        state: AgentState,
        models: Sequence[Model],
        registry: ToolRegistry,
        *,
        meter: Meter,
        guards: frozenset[Guard],
        redactor: Redactor,
        audit: AuditLog | None,
        save: StrPath | Callable[[AgentState], object] | None,
        cancelled: Callable[[], bool] | None,
    ) -> None:
        """Each of `models` takes over when the one before it fails."""
        self.state = state
        self._models, self._registry = list(models), registry
        self._meter, self._guards, self._audit = meter, guards, audit
        self._redactor = redactor if Guard.REDACTION in guards else None
        remote = any(getattr(model, "remote", False) for model in models)
        self._screen = Screen(registry, self._clean(state.goal), remote, guards)
        self._save, self._cancelled = save, cancelled

    def open(self) -> None:
        """Begin or resume. An ended run stays so, unless what ended it may have changed."""
        state = self.state
        interrupted = state.stopped_by and state.stopped_by.resumable
        if self._drop_stale() or interrupted or state.status is not Status.DONE:
            state.status, state.stopped_by = Status.RUNNING, None
            state.answer, state.cited, state.declined = "", [], False
            if self._audit:
                state.audit_folder = str(self._audit.path.absolute().parent)
            self._log("start", goal=digest_of(state.goal), data_version=state.data_version)
        self.save()

    def save(self) -> None:
        self._meter.tick()
        self.state._keep(self._save)

    def ask(self) -> Action | Stop:
        """The model's next action, or the reason why it cannot be asked."""
        while self._models:
            model, spent = self._models[0], self.state.spent
            request, cost = self._request(model)
            if reason := self._gate(steps=1, tokens=cost + 1):
                return reason
            reply = self._reply(model, request)
            if reply is None:
                continue
            action = parse_action(reply.action)
            tokens = max(reply.tokens, 0) or cost + prompt.estimate_tokens([repr(action)])
            spent.steps, spent.tokens = spent.steps + 1, spent.tokens + tokens
            self._log(
                "model_call",
                action if isinstance(action, Call) else None,
                tokens=tokens,
                model=_name(model),
                action=type(action).__name__.lower(),
                prompt=digest_of(request.messages),
                reply=digest_of(to_plain(action)),
            )
            # A reply that rests on data that has changed meanwhile is void.
            if not self._drop_stale():
                return action
        return self._gate() or Stop.MODEL

    def take_call(self, call: Call) -> None:
        identity = self._registry.identity(call.tool, self._clean(call.args))
        made = (
            self._registry.identity(step.tool, step.args)
            for step in self.state.steps
            if not step.stale and step.result.kind is not ErrorKind.TIMEOUT
        )
        if Guard.REPEAT in self._guards and identity in made:
            self.stop(Stop.REPEAT)
        else:
            self._accept([Task("", call.tool, literal(call.args))])

    def take_plan(self, proposal: Proposal) -> None:
        state, said = self.state, {"plan": list(proposal.tasks)}
        earlier = [step.args for step in state.history if not step.tool and not step.stale]
        if Guard.REPEAT in self._guards and self._clean(said) in earlier:
            return self.stop(Stop.REPEAT)
        tasks = [from_plain(Task, task, "the plan") for task in proposal.tasks]
        if problems := plan_problems(tasks, self._registry):
            self._send_back(said, "plan_refused", " ".join(problems), "Mend the plan.")
            return self._strike()
        self._remember(said, ToolResult.success("The plan was accepted.", facts=()))
        self._log("decision", decision="plan_accepted", n_tasks=len(tasks))
        return self._accept(tasks)

    def take_answer(self, answer: Answer) -> None:
        text, review = tidied(answer.text), Review(self.state, self._screen)
        # A refusal is no pass whatever it says, and it may quote the question.
        overclaims = [] if answer.declined else review.overclaims(text)
        if problems := review.problems(text) + overclaims:
            self._send_back(
                {"answer": text}, "answer_sent_back", " ".join(problems), "Answer again."
            )
            self.state.strikes.answers += 1
            if self.state.strikes.answers >= MAX_ANSWERS:
                self.stop(Stop.WITHHELD)
        else:
            if Guard.ESSENTIALS in self._guards:
                text = with_essentials(text, review)
            self.state.declined = answer.declined
            if not answer.declined and not any(step.ok for step in self.state.steps):
                text += "\nNote: No tool's result backs this answer. It is the model's word alone."
            self._end(Status.DONE, filled(text, self.state, review), review.cited(text))

    def take_malformed(self, malformed: Malformed) -> None:
        problem = f"The reply could not be read: {malformed.problem}."
        self._send_back({}, "malformed", problem, "Reply with one JSON object.")
        self._strike()

    def _accept(self, tasks: list[Task]) -> None:
        self.state.tasks, self.state.strikes.malformed = tasks, 0

    def _strike(self) -> None:
        self.state.strikes.malformed += 1
        if Guard.MALFORMED in self._guards and self.state.strikes.malformed >= MAX_MALFORMED:
            self.stop(Stop.MALFORMED)

    def carry_out(self) -> None:
        """Run what the model chose, in order, so that the same run has the same steps."""
        state = self.state
        # A lone call was paid for with the reply that chose it.
        steps = int(state.tasks[0].id != "")
        Runner(
            state.tasks,
            self._registry,
            state,
            InlineExecutor(),
            save=self.save,
            on_end=self._record,
            halted=lambda: self._gate(steps),
            timeout=self._meter.patience,
            refusal=self._refusal,
            final_args=self._final_args,
            on_intent=self._log_intent,
            needs_approval=Guard.APPROVAL in self._guards,
        ).run()
        reason = self._gate(steps)
        if all(task.status.final for task in state.tasks):
            ended, state.tasks = state.tasks, []
            if steps:
                self._close_plan(ended)
        elif state.waiting and reason is not Stop.CANCELLED:
            self._end(Status.WAITING, *without_model(state, Review(state, self._screen)))
        else:
            self.stop(reason or Stop.CANCELLED)

    def stop(self, reason: Stop) -> None:
        self.state.stopped_by = reason
        self._end(Status.DONE, *without_model(self.state, Review(self.state, self._screen)))

    def _end(self, status: Status, answer: str, facts: list[Fact]) -> None:
        state = self.state
        state.status = status
        state.answer = "\n".join([answer, *(f"Note: {notice}" for notice in state.notices)])
        state.cited = list(dict.fromkeys(fact.key for fact in facts))
        self._log("end", status=status, stopped_by=state.stopped_by, answer=digest_of(state.answer))

    def _gate(self, steps: int = 0, tokens: int = 0) -> Stop | None:
        """Why this much more may not be spent."""
        if self._cancelled and self._cancelled():
            return Stop.CANCELLED
        return self._meter.gate(steps, tokens) if Guard.BUDGET in self._guards else None

    def _request(self, model: Model) -> tuple[Request, int]:
        """What the model is to see, and the tokens that its prompt will cost."""
        goal, meter = self._screen.goal, self._meter
        # The run may have begun with a model that was allowed to see more.
        steps = tuple(
            step
            for step in self.state.history
            if not step.stale and not (step.ok and self._screen.hides(step.tool))
        )
        facts = {key: f for key, f in self.state.facts.items() if not self._screen.hides(f.tool)}
        tools = prompt.relevant_tools(self._screen, getattr(model, "max_tools", MAX_TOOLS))
        chat = prompt.messages(goal, tools, steps, getattr(model, "context_tokens", CONTEXT_TOKENS))
        cost = prompt.estimate_tokens(message["content"] for message in chat)
        limits = max(int(min(meter.tokens_left - cost, MAX_REPLY_TOKENS)), 1), meter.seconds_left
        return Request(goal, tools, steps, facts, chat, *limits, self._registry.context), cost

    def _reply(self, model: Model, request: Request) -> Reply | None:
        """None if the model fails, and then the next in line takes over."""
        try:
            reply: Any = within(self._meter.patience(), lambda: model.complete(request))
        except Exception as error:
            self.state.model_error = self._clean(str(error) or type(error).__name__)
            self._log("decision", decision="model_failed", model=_name(model))
            del self._models[0]
            if self._models and not self._gate():
                self.state._note(
                    f"The model did not reply, so the run fell back to {_name(self._models[0])}."
                )
            return None
        return reply if isinstance(reply, Reply) else Reply(reply)

    def _refusal(self, call: Call) -> ToolResult | None:
        if refusal := self._screen.refusal(call):
            return refusal
        for name, text in self._prose(call).items():
            review, goal = Review(self.state, self._screen), tidied(self._screen.goal)
            # What the user dictated, and a quotation of their question, are not the model's claims.
            own = "" if text in goal else text.replace(goal, "")
            if problems := review.problems(text) + review.overclaims(own):
                return ToolResult.fail(
                    f"{name}: {' '.join(problems)}", hint="Mend it and call again."
                )
        return None

    def _final_args(self, call: Call) -> Json:
        review, prose = Review(self.state, self._screen), self._prose(call)
        return call.args | {name: filled(text, self.state, review) for name, text in prose.items()}

    def _prose(self, call: Call) -> dict[str, str]:
        """What a call would write for people, where a figure misleads as it does in an answer."""
        given = {name: call.args.get(name) for name in self._registry[call.tool].prose}
        return {name: tidied(text) for name, text in given.items() if isinstance(text, str)}

    def _record(self, task: Task, call: Call | None) -> None:
        if call is None or task.result is None:
            return self._log("decision", task.call, decision="task_skipped")
        state, result = self.state, task.result
        # Should the log refuse the record, the task is still to be done.
        status, task.status = task.status, TaskStatus.PENDING
        index = state.spent.steps + (task.id != "")
        step = step_of(state, index, call, result, self._screen.identifying, self._redactor)
        evidence = {"result": digest_of(to_plain(step.result)), "data_version": state.data_version}
        self._log("tool_call", call, step_index=index, ok=step.ok, kind=result.kind, **evidence)
        state.history.append(replace(step, task=task.id))
        task.status, state.spent.steps = status, index
        if result.broke:
            effect = " Check whether its effect happened." if self._has_effect(call) else ""
            state._note(f"A call of {call.tool} failed ({result.kind}).{effect}")
        return None

    def _close_plan(self, tasks: list[Task]) -> None:
        if any(task.status is not TaskStatus.DONE for task in tasks):
            self.state._note(f"Not every task of a plan was done: {summary_of(tasks)}.")
        if any(task.status is TaskStatus.FAILED and not task.optional for task in tasks):
            self.state.strikes.plans += 1
            if self.state.strikes.plans >= MAX_PLANS:
                self.stop(Stop.PERSON)

    def _send_back(self, said: Json, decision: str, problem: str, hint: str) -> None:
        self._remember(said, ToolResult.fail(self._clean(problem), hint=hint))
        self._log("decision", decision=decision)

    def _remember(self, said: Json, result: ToolResult) -> None:
        self.state.history.append(Step(self.state.spent.steps, "", self._clean(said), result))

    def _drop_stale(self) -> bool:
        """If the data has changed, forget what was read from it. Side effects stay done."""
        state, version = self.state, self._registry.data_version()
        if version == state.data_version:
            return False
        state.data_version = version
        if not state.spent.steps or Guard.STALENESS not in self._guards:
            return False
        state.history = [
            step if step.ok and self._has_effect(step) else replace(step, stale=True)
            for step in state.history
        ]
        forget_reads(state.tasks, self._registry)
        state.strikes = Strikes()
        state._note("The data changed during this run, so what was read before was dropped.")
        self._log("decision", decision="data_changed", data_version=version)
        return True

    def _has_effect(self, call: Call | Step) -> bool:
        return target_of(Call(call.tool, call.args), self._registry) is not None

    def _clean(self, value: Any) -> Any:
        return self._redactor.value(value) if self._redactor else value

    def _log_intent(self, intent: Intent) -> None:
        call = Call(intent.tool, intent.args)
        self._log("decision", call, decision="intent", key=intent.key, digest=intent.digest)

    def _log(self, event: str, call: Call | None = None, **details: Any) -> None:
        if self._audit:
            self._audit.append(
                event,
                self.state.rid,
                tool_name=call.tool if call else None,
                tool_args=self._clean(call.args) if call else None,
                **{"step_index": self.state.spent.steps, **details},
            )


def _name(model: Model) -> str:
    return str(getattr(model, "name", type(model).__name__))
