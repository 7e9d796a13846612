"""The results that stand among words: in titles, footnotes, labels and column headings.

Most numbers there are parts of names or rules (`Week 24`, `54 mg`, `at least 2 subjects`).
"""

import re
from collections.abc import Sequence

from clinic.qc.tables.figures import is_figures, without_sizes, without_superscripts

_NUMBER = r"(?:\d{1,3}(?:,\d{3})+|\d{0,15}\.\d{1,15}|\d{1,15})(?![\d,.]?\d)"
_PEOPLE = "(?:subject|patient|participant|death)"
_RESULT = re.compile(
    "|".join(
        (
            rf"(?<![a-z])(?:n\d?|e|p|p[- ]values?) ?= ?{_NUMBER}",
            rf"\b(?:{_PEOPLE}s|events|total|mean|median|sd|p[- ]value)(?: \w+){{0,2}}"
            rf"(?: ?[:=]| was| were) ?-?{_NUMBER}",
            rf"\bp[- ]value {_NUMBER}",
            rf"(?P<bound>\bp(?:[- ]value)? ?[<>]=? ?{_NUMBER})",
            rf"(?<!\S)\d[\d,]{{0,9}}(?:/{_NUMBER})? \( ?<?(?:\d+\.\d+|{_NUMBER} ?%) ?\)",
            rf"(?<![\w.,/:-])(?P<count>\d[\d,]{{0,9}} {_PEOPLE}s?)(?![\w-]| years)",
            rf"\( ?<?{_NUMBER} ?% ?\)",
            rf"(?<!\S){_NUMBER}(?: {_NUMBER}){{1,30}}$",
        )
    ),
    re.I,
)
_LEGEND = re.compile(r"[*†‡]|signific|\b(?:if|when|where)\b", re.I)
#: What makes the number after it a threshold or a name, and no count.
_NO_COUNT = re.compile(
    r"(?:[<>≤≥=]|\b(?:least|most|than|per|every|over|table|listing|phase|part|cohort|stage|period"
    r"|group|type|visit|week|day|grade)) ?$",
    re.I,
)
#: In a heading, this is an N unless a footnote has it for its mark.
_MARK = re.compile(r"[(\[]\d+[)\]]")
_UNREAD_SIZE = re.compile(r"\b[Nn] ?=[^\s)]*")


def stated_in(text: str) -> list[str]:
    """Such as `N=86`, `p<0.001`, `3 (1.2%)` and `3 subjects`."""
    plain = " ".join(without_superscripts(text).split())
    is_legend = bool(_LEGEND.search(plain))
    return [
        match[0]
        for match in _RESULT.finditer(plain)
        if not (match["bound"] and is_legend)
        and not (match["count"] and _NO_COUNT.search(plain[: match.start()][-10:]))
    ]


def stated_in_heading(text: str, footnotes: Sequence[str]) -> list[str]:
    """What a heading states besides its N, and an N that was never filled in: `N=xx`."""
    notes = "\n".join(footnotes)
    rest = without_sizes(without_superscripts(text))
    rest = _MARK.sub(lambda mark: "" if mark[0] in notes else mark[0], rest)
    found = []
    for line in map(str.strip, rest.split("\n")):
        if is_figures(line):
            found.append(line)
        else:
            # The comma is what is left of `(N=86, 34%)`.
            stated = stated_in(re.sub(r"\( *[,;]", "(", line))
            found += stated or _UNREAD_SIZE.findall(line) or _MARK.findall(line)
    return found
