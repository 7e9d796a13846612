"""Where clauses as a spreadsheet holds them: `PARAMCD IN (ALT, AST) and AVISIT EQ "Week 2"`.

This is Pinnacle 21's notation for Define-XML's range checks. Unlike in an expression, a bare word
on the right is text, and may hold blanks.
"""

import re

from clinic.datasets.spec.model import Comparator, Condition

_SIGNS = {
    "=": "EQ",
    "==": "EQ",
    "^=": "NE",
    "!=": "NE",
    "<": "LT",
    "<=": "LE",
    ">": "GT",
    ">=": "GE",
}
_QUOTED = r""""[^"]*"|'[^']*'|“[^“”]*”|‘[^‘’]*’"""
_HEAD = (
    r"(?i)(?:^|\s(and|or)\s++)(\(*+)(?:(\w++)\.)?(\w++)"
    r"(\s++(?:EQ|NE|LT|LE|GT|GE|IN|NOT\s*+IN)\b|\s*+(?:[=^!<>]=|[=<>]))"
)


def parse_where(text: str, dataset: str) -> tuple[tuple[Condition, ...], ...] | None:
    """The clauses that `or` joins, or None where the text is not a where clause."""
    text = text.strip()
    heads = list(re.finditer(_HEAD, _masked(text)))
    if not heads or heads[0].start() > 0:
        return None
    clauses: list[list[Condition]] = []
    for head, end in zip(heads, [head.start() for head in heads[1:]] + [len(text)], strict=True):
        joint, bracket, owner, variable, comparator = head.groups("")
        test = condition(dataset, owner, variable, comparator, text[head.end() : end])
        if test is None or bracket:
            return None
        if joint.lower() != "and":
            clauses.append([])
        clauses[-1].append(test)
    return tuple(map(tuple, clauses))


def condition(dataset: str, owner: str, variable: str, word: str, value: str) -> Condition | None:
    """One test on a variable of `owner`, for the rows of `dataset`."""
    word = "".join(word.upper().split())
    comparator = Comparator.__members__.get(_SIGNS.get(word, word))
    if comparator is None or not variable:
        return None
    values = [value.strip()]
    if comparator in (Comparator.IN, Comparator.NOTIN):
        listed = values[0][1:-1] if re.fullmatch(r"(?s)\(.*\)", values[0]) else values[0]
        # SAS lets blanks alone part quoted values.
        parts = re.finditer(r"\0+|[^,\s\0][^,\0]*", _masked(listed))
        values = [listed[part.start() : part.end()].strip() for part in parts] or [""]
    bare = tuple(text[1:-1] if re.fullmatch(_QUOTED, text) else text for text in values)
    other = "" if owner.upper() == dataset else owner.upper()
    return Condition(variable.upper(), comparator, bare, other)


def _masked(text: str) -> str:
    """The text with what is quoted blotted out. The mark in `Hy's Law` opens no quote."""
    return re.sub(rf"(?<!\w)(?:{_QUOTED})", lambda quoted: "\0" * len(quoted[0]), text)
