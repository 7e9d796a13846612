"""How alike two programs are, by fingerprints that ignore names, comments and layout."""

import keyword
import re
from collections.abc import Iterator, Sequence

#: Tokens in a fingerprint. Shorter runs are common to all programs.
RUN = 8
MAX_PROGRAM_BYTES = 4 * 2**20

_TEXT = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_REST = r"(?P<number>\d+\.?\d*)|(?P<name>{name})|\S"
_HASH_COMMENTS = re.compile(
    rf"""(?P<comment>#.*|(?s:'''.*?'''|\"\"\".*?\"\"\"))|(?P<text>{_TEXT})|"""
    + _REST.format(name=r"\w+")
)
_SAS_COMMENTS = re.compile(
    r"""(?P<comment>(?s:/\*.*?(?:\*/|\Z))|(?:(?<=;)|(?<=\*/)\r?\n|\A)\s*%?\*[^;]*)|(?P<text>'[^']*'|"[^"]*")|"""
    + _REST.format(name=r"%?\w+")
)
_KEYWORDS = frozenset(
    [
        *keyword.kwlist,
        *"""function repeat next data set merge by proc run quit then do end keep drop rename
        length format label retain array output where select create table join on group order
        having case when otherwise libname sort sql %macro %mend %let %if %then %do %end""".split(),  # noqa: SIM905
    ]
)


def similarity(first: str, second: str) -> float | None:
    """The share of their runs of tokens that two programs have in common (Dice's coefficient).

    None if one is too short to have any.
    """
    ours, theirs = _fingerprints(first), _fingerprints(second)
    return round(2 * len(ours & theirs) / (len(ours) + len(theirs)), 3) if ours and theirs else None


def _fingerprints(source: str) -> set[Sequence[str]]:
    tokens = tuple(_tokens(source))
    return {tokens[start : start + RUN] for start in range(len(tokens) - RUN + 1)}


def _tokens(source: str) -> Iterator[str]:
    is_sas = re.search(r"\b(run|quit)\s*;", source, re.IGNORECASE)
    previous = ";"
    for found in (_SAS_COMMENTS if is_sas else _HASH_COMMENTS).finditer(source):
        token = found[0].lower()
        if found.lastgroup == "text":
            token = "text"
        elif found.lastgroup == "name" and token not in _KEYWORDS:
            # A library's methods, unlike variables and one's own functions, cannot be renamed.
            token = token if source.startswith("(", found.end()) and previous == "." else "name"
        if found.lastgroup != "comment" and not token == previous == ";":
            yield token
            previous = token
