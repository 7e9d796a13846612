"""The standard's name templates, such as TRTxxP, and the variables that they stand for.

`xx` and `zz` are 01 to 99, `y` is 1 to 99, `w` is 1 to 9, `*` is any root and `--` is a domain.
"""

import re
from collections.abc import Mapping
from functools import cache

#: What each placeholder of a template stands for: `{"xx": "01"}`.
Binding = Mapping[str, str]

_TWO_DIGITS = "0[1-9]|[1-9][0-9]"
_PLACEHOLDERS = {
    "xx": _TWO_DIGITS,
    "zz": _TWO_DIGITS,
    "y": "[1-9][0-9]?",
    "w": "[1-9]",
    "*": "[A-Z0-9_]*",
    "--": "(?!RF)[A-Z]{2}",  # RFSTDTC is a reference date, and of no domain.
}
_PLACEHOLDER = re.compile(r"xx|zz|y|w|\*|--")
# In an expression or a sentence, a name is a word with two capitals, outside quotes.
_NAME = re.compile(r"'[^']*'|((?:\*|--|\b)(?:[A-Z]+\.)?[A-Z](?:[0-9wxyz]*[A-Z])+[0-9wxyz]*\b)")


@cache
def is_template(name: str) -> bool:
    return _PLACEHOLDER.search(name) is not None


def bind(template: str, name: str) -> Binding | None:
    """What the template's placeholders stand for in this name, or None where it does not fit."""
    if not is_template(template):
        return {} if name == template else None
    start, end = _ends(template)
    if not (name.startswith(start) and name.endswith(end)):
        return None
    placeholders, pattern = _compiled(template)
    match = pattern.fullmatch(name)
    return None if match is None else dict(zip(placeholders, match.groups(), strict=True))


def fill(template: str, binding: Binding) -> str:
    """The template with the placeholders that `binding` knows filled in."""
    return _PLACEHOLDER.sub(lambda found: binding.get(found[0], found[0]), template)


def names_in(text: str) -> list[str]:
    """The names and templates in an expression, in order, each once."""
    return list(dict.fromkeys(filter(None, _NAME.findall(text))))


def rename(text: str, names: Mapping[str, str]) -> str:
    """An expression or a sentence with other names in it."""
    return _NAME.sub(lambda found: names.get(found[0], found[0]), text)


@cache
def _ends(template: str) -> tuple[str, str]:
    """Most templates are ruled out by these, and their pattern is never compiled."""
    parts = _PLACEHOLDER.split(template)
    return parts[0], parts[-1]


@cache
def _compiled(template: str) -> tuple[list[str], re.Pattern[str]]:
    pattern = _PLACEHOLDER.sub(lambda found: f"({_PLACEHOLDERS[found[0]]})", template)
    return _PLACEHOLDER.findall(template), re.compile(pattern)
