"""The mock model's side of a run: make each call in turn, then cite the facts that were asked."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from clinic.agent.actions import Action, Answer, Call
from clinic.agent.facts import Fact
from clinic.agent.figures import figures, tokens
from clinic.agent.models import Reply, Request, Step
from clinic.agent.redaction import REMOVED
from clinic.errors import nearest
from clinic.toolbox.mock.atoms import is_chinese
from clinic.toolbox.mock.foreign import foreign_errands
from clinic.toolbox.mock.intents import Errand
from clinic.toolbox.mock.phrasebook import say
from clinic.toolbox.mock.question import Reader
from clinic.toolbox.mock.terms import NotUnderstood
from clinic.toolbox.workspace import Workspace

_QUOTED_REASONS = (
    "unknown",
    "misspelt",
    "placed",
    "absent",
    "absent_from",
    "define",
    "inference",
    "cause",
    "which_variable",
)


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
            return Reply(_refusal(failure, request.goal))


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
        if call.tool == "save_report":
            call = replace(call, args=call.args | {"text": _report(request, lines)})
        step = next((s for s in request.steps if Call(s.tool, s.args) == call), None)
        if step is None:
            return call
        if not step.ok:
            return Answer(_sayable(_failure(step, chinese), request.goal), declined=True)
        facts = list(_asked(errand, step.result.facts or ()))
        given = {fact.about.get("statistic") for fact in step.result.facts or ()}
        if call.tool == "summary_statistics" and "n" in given and not given >= {*errand.statistics}:
            raise NotUnderstood("of_dates")
        if call.tool == "search_knowledge" and not facts:
            lacking = "spec" not in step.result.data["searched"] and "sources" in call.args
            return Answer(say("no_hits", chinese) + f" {say('no_spec', chinese)}" * lacking, True)
        lines += filter(None, [say(call.tool, chinese), *(f"{{{fact.key}}}" for fact in facts)])
    return Answer("\n".join(dict.fromkeys(lines)))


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


def _report(request: Request, lines: Sequence[str]) -> str:
    facts = filter(None, (request.facts.get(line.strip("{}")) for line in lines))
    found = (f"- {fact.label}: {fact.shown} [{fact.key}]" for fact in facts)
    return "\n".join([f"# {request.goal}", "", *found])


def _failure(step: Step, chinese: bool) -> str:
    error, options = step.result.error or "", list(map(str, step.result.options or ()))
    name = str(step.args.get("dataset", ""))
    if not (options and name and name not in options and name in error and "variable" not in error):
        return say("failed", chinese, f"{error} {step.result.hint or ''}".strip())
    close = nearest(name, options)
    listed = say("datasets", chinese, ", ".join(options))
    return f"{say('no_dataset', chinese, name, (close or options)[0])} {listed}"


def _refusal(failure: NotUnderstood, goal: str) -> Answer:
    chinese, words = is_chinese(goal), list(failure.words)
    if failure.reason == "unknown":
        words = [", ".join(f'"{word}"' for word in words[:5])]
    elif failure.reason in _QUOTED_REASONS:
        words[0] = f'"{words[0]}"'
    text = say(failure.reason, chinese, *words)
    if failure.reason == "no_value" and words[1:] and not re.search(r"\d", "".join(words[1:])):
        text += " " + say("values", chinese, ", ".join(words[1:]))
    return Answer(f"{_sayable(text, goal)}\n{say('can_do', chinese)}", declined=True)


def _sayable(text: str, goal: str) -> str:
    """With no digit that could pass for a result, and nothing that the runtime would send back."""
    text = re.sub(r"\d", "#", text).translate(str.maketrans("{}", "()"))
    for figure in set(figures(text, tokens(goal))):
        text = re.sub(rf"(?<![A-Za-z]){re.escape(figure)}(?![A-Za-z])", "#", text)
    return text
