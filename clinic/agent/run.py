"""The moves of one run of the agent, which `loop` strings together."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from clinic.agent import prompt
from clinic.agent.actions import Action, Answer, Call, Malformed, Proposal, parse_action
from clinic.agent.answer import filled, without_model
from clinic.agent.compiler import plan_problems, target_of
from clinic.agent.effects import Intent
from clinic.agent.facts import Fact
from clinic.agent.guards import Guard, Screen
from clinic.agent.intake import step_of
from clinic.agent.models import Model, Reply, Request, Step
from clinic.agent.plan import summary_of
from clinic.agent.redaction import Redactor
from clinic.agent.retry import RETRY_TABLE, ErrorKind, Handling
from clinic.agent.review import Review, tidied
from clinic.agent.runner import InlineExecutor, Runner
from clinic.agent.state import AgentState, Status, Stop, Strikes
from clinic.agent.tasks import Task, TaskStatus, literal
from clinic.agent.tools import ToolResult, within
from clinic.files import StrPath
from clinic.records import from_plain, to_plain
from clinic.results import Json, digest_of

if TYPE_CHECKING:
    from clinic.agent.loop import Agent

MAX_MALFORMED = 3
#: An answer is sent back once, and a plan may be made again once.
MAX_ANSWERS = MAX_PLANS = 2
MAX_REPLY_TOKENS = 1000
#: What was begun within the budget of seconds may run this far past it.
GRACE_SECONDS = 1.0


class Run:
    def __init__(
        self,
        agent: "Agent",
        state: AgentState,
        save: StrPath | Callable[[AgentState], object] | None,
        cancelled: Callable[[], bool] | None,
    ) -> None:
        self.state = state
        self._agent = agent
        self._registry, self._budget, self._guards = agent.registry, agent.budget, agent._guards
        self._redactor = (agent.redact or Redactor()) if Guard.REDACTION in self._guards else None
        self._models = [agent.llm, *([agent.fallback] if agent.fallback else [])]
        remote = any(getattr(model, "remote", False) for model in self._models)
        self._screen = Screen(agent.registry, self._clean(state.goal), remote, self._guards)
        self._save, self._cancelled = save, cancelled
        self._metered = agent.clock()

    def open(self) -> None:
        """Begin or resume. An ended run stays so, unless what ended it may have changed."""
        state = self.state
        changed = self._drop_stale()
        if (
            changed
            or state.status is not Status.DONE
            or (state.stopped_by or Stop.REPEAT).resumable
        ):
            state.status, state.stopped_by = Status.RUNNING, None
            state.answer, state.cited, state.declined = "", [], False
            self._log("start", goal=digest_of(state.goal), data_version=state.data_version)
        self.save()

    def save(self) -> None:
        self._meter()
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
            if not isinstance(action, Malformed):
                self.state.strikes.malformed = 0
            self._drop_stale()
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
            self.state.tasks = [Task("", call.tool, literal(call.args))]

    def take_plan(self, proposal: Proposal) -> None:
        state, said = self.state, {"plan": list(proposal.tasks)}
        earlier = [step.args for step in state.history if not step.tool and not step.stale]
        if Guard.REPEAT in self._guards and self._clean(said) in earlier:
            return self.stop(Stop.REPEAT)
        tasks = [from_plain(Task, task, "the plan") for task in proposal.tasks]
        if problems := plan_problems(tasks, self._registry):
            self._send_back(said, "plan_refused", " ".join(problems), "Mend the plan.")
            return self._plan_failed()
        self._remember(said, ToolResult.success("The plan was accepted.", facts=()))
        self._log("decision", decision="plan_accepted", n_tasks=len(tasks))
        state.tasks = tasks
        return None

    def take_answer(self, answer: Answer) -> None:
        text, review = tidied(answer.text), Review(self.state, self._screen)
        if problems := review.problems(text):
            self._send_back(
                {"answer": text}, "answer_sent_back", " ".join(problems), "Answer again."
            )
            self.state.strikes.answers += 1
            if self.state.strikes.answers >= MAX_ANSWERS:
                self.stop(Stop.WITHHELD)
        else:
            self.state.declined = answer.declined
            self._end(
                Status.DONE, *filled(text, self.state, review, Guard.ESSENTIALS in self._guards)
            )

    def take_malformed(self, malformed: Malformed) -> None:
        problem = f"The reply could not be read: {malformed.problem}."
        self._send_back({}, "malformed", problem, "Reply with one JSON object.")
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
            timeout=self._patience,
            refusal=self._screen.refusal,
            on_intent=self._log_intent,
            needs_approval=Guard.APPROVAL in self._guards,
        ).run()
        if all(task.status.final for task in state.tasks):
            ended, state.tasks = state.tasks, []
            if steps and any(task.status is not TaskStatus.DONE for task in ended):
                state._note(f"Not every task of a plan was done: {summary_of(ended)}.")
                if any(task.status is TaskStatus.FAILED and not task.optional for task in ended):
                    self._plan_failed()
        elif any(task.status is TaskStatus.WAITING for task in state.tasks):
            self._end(Status.WAITING, *without_model(state, Review(state, self._screen)))
        else:
            self.stop(self._gate(steps) or Stop.CANCELLED)

    def stop(self, reason: Stop) -> None:
        self.state.stopped_by = reason
        self._end(Status.DONE, *without_model(self.state, Review(self.state, self._screen)))

    def _end(self, status: Status, answer: str, facts: list[Fact]) -> None:
        state = self.state
        state.status, state.answer = status, answer
        state.cited = list(dict.fromkeys(fact.key for fact in facts))
        self._log("end", status=status, stopped_by=state.stopped_by, answer=digest_of(answer))

    def _meter(self) -> None:
        last, self._metered = self._metered, self._agent.clock()
        self.state.spent.seconds += self._metered - last

    def _gate(self, steps: int = 0, tokens: int = 0) -> Stop | None:
        """Why this much more may not be spent."""
        self._meter()
        spent, budget = self.state.spent, self._budget
        if self._cancelled and self._cancelled():
            return Stop.CANCELLED
        over = {
            Stop.STEPS: steps and spent.steps + steps > budget.max_steps,
            Stop.TOKENS: tokens and spent.tokens + tokens > budget.max_tokens,
            Stop.SECONDS: spent.seconds >= budget.max_seconds,
        }
        return next((gate for gate in over if over[gate] and Guard.BUDGET in self._guards), None)

    def _patience(self) -> float:
        return max(self._budget.max_seconds - self.state.spent.seconds, 0) + GRACE_SECONDS

    def _request(self, model: Model) -> tuple[Request, int]:
        """What the model is to see, and the tokens that its prompt will cost."""
        goal, steps = self._screen.goal, tuple(s for s in self.state.history if not s.stale)
        tools = prompt.relevant_tools(self._screen, getattr(model, "max_tools", 8))
        chat = prompt.messages(goal, tools, steps, getattr(model, "context_tokens", 3000))
        cost = prompt.estimate_tokens(message["content"] for message in chat)
        left = self._budget.max_tokens - self.state.spent.tokens - cost
        room, seconds = max(int(min(left, MAX_REPLY_TOKENS)), 1), self._patience() - GRACE_SECONDS
        facts, context = self.state.facts, self._registry.context
        return Request(goal, tools, steps, facts, chat, room, seconds, context), cost

    def _reply(self, model: Model, request: Request) -> Reply | None:
        """None if the model fails, and then the next in line takes over."""
        try:
            reply: Any = within(self._patience(), lambda: model.complete(request))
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

    def _record(self, task: Task, call: Call | None) -> None:
        if call is None or task.result is None:
            return self._log("decision", task.call, decision="task_skipped")
        state = self.state
        state.spent.steps += task.id != ""
        step = step_of(state, call, task.result, self._screen.identifying, self._redactor)
        kind = step.result.kind
        self._log(
            "tool_call",
            call,
            ok=step.ok,
            kind=kind,
            result=digest_of(to_plain(step.result)),
            data_version=state.data_version,
        )
        state.history.append(replace(step, task=task.id))
        if kind and RETRY_TABLE[kind] is Handling.REPORT:
            what = "failed through a bug" if kind is ErrorKind.BUG else "was cut short"
            effect = " Check whether its effect happened." * bool(target_of(call, self._registry))
            state._note(f"A call of {call.tool} {what}, so its result is missing.{effect}")
        return None

    def _plan_failed(self) -> None:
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
        for task in state.tasks:
            if not (task.status is TaskStatus.DONE and self._has_effect(task.call)):
                task.reset()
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
        if self._agent.audit:
            self._agent.audit.append(
                event,
                self.state.rid,
                step_index=self.state.spent.steps,
                tool_name=call.tool if call else None,
                tool_args=self._clean(call.args) if call else None,
                **details,
            )


def _name(model: Model) -> str:
    return str(getattr(model, "name", type(model).__name__))
