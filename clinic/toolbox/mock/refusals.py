"""What the mock model says when it does not answer. It holds no digit."""

import re

from clinic.agent.actions import Answer
from clinic.agent.figures import figures, tokens
from clinic.agent.models import Step
from clinic.errors import nearest
from clinic.toolbox.mock.words.atoms import is_chinese
from clinic.toolbox.mock.words.phrasebook import say
from clinic.toolbox.mock.words.terms import NotUnderstood

NO_BRACES = str.maketrans("{}", "()")


def of_failed_call(step: Step, goal: str) -> Answer:
    return Answer(_sayable(_cause(step, is_chinese(goal)), goal), declined=True)


def _cause(step: Step, chinese: bool) -> str:
    error, options = step.result.error or "", list(map(str, step.result.options or ()))
    name = str(step.args.get("dataset", ""))
    if not (options and name and name not in options and name in error and "variable" not in error):
        return say("failed", chinese, f"{error} {step.result.hint or ''}".strip())
    close = nearest(name, options)
    listed = say("datasets", chinese, ", ".join(options))
    return f"{say('no_dataset', chinese, name, (close or options)[0])} {listed}"


def refusal(failure: NotUnderstood, goal: str) -> Answer:
    chinese, words = is_chinese(goal), list(failure.words)
    if failure.reason == "unknown" and re.fullmatch(r"[\W\d]*\d[\W\d]*", "".join(words)):
        return Answer(f"{say('loose_number', chinese)}\n{say('can_do', chinese)}", declined=True)
    if failure.reason == "unknown":
        words = [", ".join(f'"{word}"' for word in words[:5])]
    text = say(failure.reason, chinese, *words)
    if failure.reason == "no_value" and words[1:] and not re.search(r"\d", "".join(words[1:])):
        text += " " + say("values", chinese, ", ".join(words[1:]))
    return Answer(f"{_sayable(text, goal)}\n{say('can_do', chinese)}", declined=True)


def _sayable(text: str, goal: str) -> str:
    """With no digit that could pass for a result, and nothing that the runtime would send back."""
    text = re.sub(r"\d+", "#", text).translate(NO_BRACES)
    for figure in set(figures(text, tokens(goal))):
        text = re.sub(rf"(?<![A-Za-z]){re.escape(figure)}(?![A-Za-z])", "#", text)
    return text
