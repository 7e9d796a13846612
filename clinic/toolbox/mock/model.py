"""The mock model's side of a run: make each call in turn, then cite the facts that were asked."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from clinic.agent.actions import Action, Answer, Call
from clinic.agent.facts import Fact
from clinic.agent.models import Reply, Request, Step
from clinic.agent.redaction import REMOVED
from clinic.report.answer import FOR_GROUP
from clinic.toolbox.mock.errands.errand import Errand
from clinic.toolbox.mock.errands.foreign import foreign_errands
from clinic.toolbox.mock.question import Reader
from clinic.toolbox.mock.refusals import NO_BRACES, of_failed_call, refusal
from clinic.toolbox.mock.words.atoms import is_chinese
from clinic.toolbox.mock.words.phrasebook import say
from clinic.toolbox.mock.words.terms import NotUnderstood
from clinic.toolbox.workspace import Workspace

_WRITERS = ("save_report", "add_query")


class MockLLM:
    """A model that needs no network and gives the same reply to the same request.

    It answers only when every word of the question has a part in the calls that it makes.
    """

    name = "the mock model"
    max_tools = None

    def complete(self, request: Request) -> Reply:
        try:
            return Reply(_next(request, _errands(request)))
        except NotUnderstood as failure:
            return Reply(refusal(failure, request.goal))


def _errands(request: Request) -> list[Errand]:
    if REMOVED in request.goal and not re.search("(?i)query|质疑", request.goal):
        raise NotUnderstood("removed")
    if not isinstance(request.context, Workspace):
        return foreign_errands(request)
    errands = _reader(request.context, request.context.version()).errands(request.goal)
    offered = {tool.name for tool in request.tools}
    for errand in errands:
        if errand.call.tool not in offered:
            raise NotUnderstood("no_tool", errand.call.tool)
    return errands


@lru_cache(maxsize=2)
def _reader(workspace: Workspace, version: str) -> Reader:
    return Reader(workspace)


def _next(request: Request, errands: Sequence[Errand]) -> Action:
    chinese = is_chinese(request.goal)
    lines: list[str] = []
    for errand in errands:
        call = errand.call
        step = next((step for step in request.steps if _is_of(step, call)), None)
        if step is None and call.tool == "save_report":
            title = request.goal.translate(NO_BRACES)
            return replace(call, args=call.args | {"text": "\n".join([f"# {title}", *lines])})
        if step is None:
            return call
        if not step.ok:
            return of_failed_call(step, request.goal)
        facts = list(_asked(errand, step.result.facts or ()))
        given = {fact.about.get("statistic") for fact in step.result.facts or ()}
        if call.tool == "summary_statistics" and "n" in given and not given >= {*errand.statistics}:
            raise NotUnderstood("not_given")
        if call.tool == "search_knowledge" and not facts:
            lacking = "spec" not in step.result.data["searched"] and "sources" in call.args
            return Answer(say("no_hits", chinese) + f" {say('no_spec', chinese)}" * lacking, True)
        if errand.order:
            facts = _in_order(facts, errand.order)
        lead = say(errand.order or call.tool, chinese)
        lines += filter(None, [lead, *(f"{{{fact.key}}}" for fact in facts)])
    return Answer("\n".join(dict.fromkeys(lines)))


def _is_of(step: Step, call: Call) -> bool:
    """The runtime fills in the text of a call that writes, and a question has only one such."""
    return step.tool == call.tool and (step.args == call.args or call.tool in _WRITERS)


def _asked(errand: Errand, facts: Sequence[Fact]) -> Iterator[Fact]:
    """In the order in which they were asked for, and the cautions last."""
    ranks = {statistic: rank for rank, statistic in enumerate(errand.statistics)}
    if "all" not in ranks:
        facts = sorted(facts, key=lambda f: ranks.get(f.about.get("statistic", ""), len(ranks)))
    for fact in facts:
        statistic, variable = fact.about.get("statistic"), fact.about.get("variable")
        wanted = statistic in errand.statistics or "all" in errand.statistics
        if errand.variables:
            wanted &= variable in errand.variables
        elif statistic == "missing" and errand.call.tool == "describe_dataset":
            wanted &= fact.value != 0
        if wanted or fact.essential:
            yield fact


def _in_order(facts: list[Fact], order: str) -> list[Fact]:
    """The groups by their values, and then the total and the cautions."""
    sign = -1 if order == "highest" else 1
    return sorted(
        facts,
        key=lambda fact: (
            sign * fact.value
            if FOR_GROUP in fact.label and isinstance(fact.value, int | float)
            else math.inf
        ),
    )
