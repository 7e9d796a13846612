"""Building blocks of the HTML pages. Text is escaped unless it was made here."""

import base64
import hashlib
from collections.abc import Callable, Iterable, Sequence
from html import escape
from importlib.resources import files
from typing import TypeAlias, TypeVar

from clinic.errors import ClinicError
from clinic.report.text import visible
from clinic.results import Verdict

T = TypeVar("T")

MAX_PAGE_BYTES = 4_800_000
MAX_TEXT = 700

_MARKS = {Verdict.PASS: "✓", Verdict.FAIL: "✕", Verdict.INCOMPLETE: "?"}


class Html(str):
    """Markup, as against text."""


Content: TypeAlias = "str | int | Iterable[Content] | None"


def markup(content: Content) -> Html:
    if isinstance(content, Html):
        return content
    if content is None:
        return Html()
    if isinstance(content, int):
        return Html(f"{content:,}")
    if isinstance(content, str):
        return Html(escape(visible(clipped(content))))
    return Html("".join(map(markup, content)))


def clipped(text: str) -> str:
    return text if len(text) <= MAX_TEXT else f"{text[:MAX_TEXT]}… ({len(text):,} characters)"


def tag(name: str, /, *children: Content, **attributes: object) -> Html:
    """`tag("td.num", 3, data_kind="x")`. What follows a dot is a class."""
    name, *classes = name.split(".")
    given = {"class": " ".join(classes) or None, **attributes}
    pairs = ((key.replace("_", "-"), value) for key, value in given.items() if value is not None)
    opening = name + "".join(f' {key}="{escape(str(value))}"' for key, value in pairs)
    return Html(f"<{opening}>" if name == "input" else f"<{opening}>{markup(children)}</{name}>")


def table(header: Sequence[str], rows: Iterable[Iterable[Content]], style: str = "") -> Html:
    head = tag("thead", tag("tr", (tag("th", name, scope="col") for name in header)))
    body = (tag("tr", (tag("td.num" if type(c) is int else "td", c) for c in row)) for row in rows)
    return tag("div.scroll", tag(f"table{style}", head, tag("tbody", body)))


def section(anchor: str, title: str, *children: Content) -> Html:
    return tag("section", tag("h2", title), children, id=anchor)


def badge(verdict: Verdict, text: str) -> Html:
    """A mark and a word go with every colour."""
    return tag(
        f"span.badge.{verdict}", tag("b", _MARKS[verdict], aria_label=verdict, role="img"), text
    )


def banner(title: str, verdict: Verdict, word: str, line: str, facts: dict[str, Content]) -> Html:
    return tag(
        f"header.{verdict}",
        tag("p.eyebrow", title),
        tag("h1", tag("span.word", _MARKS[verdict], " ", word), " ", tag("span", line)),
        tag("dl", (tag("div", tag("dt", k), tag("dd", v)) for k, v in facts.items() if v)),
    )


def some(items: Sequence[T], limit: int, noun: str) -> tuple[Sequence[T], Content]:
    """The first items, and a notice if there are more."""
    rest = len(items) - limit
    return items[:limit], tag("p.quiet", f"And {rest:,} more {noun}.") if rest > 0 else None


def page(title: str, body: Callable[[int], Content]) -> str:
    """One file that loads nothing. `body` gets a limit for its lists, lowered until it fits."""
    style, script = (
        files(__package__).joinpath(n).read_text("utf-8") for n in ("page.css", "page.js")
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    for limit in (2000, 600, 200, 60, 20, 5):
        text = (
            '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
            f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f"{tag('title', title)}<style>{style}</style></head>\n"
            f"<body>{markup(body(limit))}<script>{script}</script></body></html>\n"
        )
        if len(text.encode()) <= MAX_PAGE_BYTES:
            return text
    raise ClinicError("the report would pass its limit of 5 MB. QC the study in parts.")
