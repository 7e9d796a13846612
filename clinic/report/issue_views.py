"""What stands behind each issue on the page: example rows, marked differences and plots."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest

from clinic.qc.compare.result import Difference
from clinic.qc.overview import Detail
from clinic.qc.tables.results import Mismatch
from clinic.report.html import Content, Html, table, tag
from clinic.results import Finding, counted

_NUMBER = re.compile(r"-?[0-9.]{1,40}")
_SHOWN, _UNBROKEN = 160, 20
_WIDTH, _HEIGHT, _LEFT, _BOTTOM, _MARGIN = 250, 140, 46, 18, 8


def views(detail: Detail) -> dict[str, Iterator[Content]]:
    """By the issue's digest. Each is built only if it is shown."""
    found: dict[str, Iterator[Content]] = {}
    if detail.check:
        found |= {finding.digest: _finding(finding) for finding in detail.check.findings}
    if detail.compare:
        found |= {d.digest: _difference(d) for d in detail.compare.differences}
    if detail.table:
        found |= {mismatch.digest: _mismatch(mismatch) for mismatch in detail.table.mismatches}
    for log in detail.logs.findings if detail.logs else ():
        lines = ", ".join(map(str, log.lines))
        found[log.digest] = iter([tag("div", tag("p", f"Kind: {log.kind}. Lines: {lines}."))])
    for change in detail.rtf.tables[0].differences if detail.rtf else ():
        sides = table(["Production", "QC"], [marked(change.base or "", change.other or "")])
        found[change.digest] = iter([tag("div", sides)])
    return found


def marked(base: str, other: str) -> tuple[Html, Html]:
    """Two values, with the characters that differ marked in each."""
    same = next((at for at, (x, y) in enumerate(zip_longest(base, other)) if x != y), 0)
    start = same - 20 if max(len(base), len(other)) > _SHOWN else 0
    a, b = (_window(text, max(start, 0)) for text in (base, other))
    changes: Sequence[tuple[str, int, int, int, int]]
    if _NUMBER.fullmatch(a) and _NUMBER.fullmatch(b):  # Past the first unequal digit, none match.
        changes = [("equal", 0, same, 0, same), ("replace", same, len(a), same, len(b))]
    else:
        changes = SequenceMatcher(None, a, b, autojunk=False).get_opcodes()

    def side(text: str, spans: list[tuple[str, int, int]]) -> Html:
        parts = (
            text[i:j] if kind == "equal" else tag("mark", text[i:j].replace(" ", "␣"))
            for kind, i, j in spans
            if i < j
        )
        return _value(text, parts)

    return side(a, [c[:3] for c in changes]), side(b, [(c[0], c[3], c[4]) for c in changes])


def _window(text: str, start: int) -> str:
    return "…" * bool(start) + text[start : start + _SHOWN] + "…" * (len(text) > start + _SHOWN)


def _value(text: str, content: Content) -> Html:
    """A short value is never broken over two lines, where 110 would read as 11 and 0."""
    if not text:
        return tag("i.quiet", "missing")
    return tag("span.value.long" if len(text) > _UNBROKEN else "span.value", content)


def _keys(keys: Mapping[str, str]) -> list[Content]:
    return [_value(value, _window(value, 0)) for value in keys.values()]


def _finding(finding: Finding) -> Iterator[Content]:
    about = f"Rule {finding.rule}"
    if finding.p21_id:
        about += f" ({'as' if finding.p21_id == finding.rule else finding.p21_id} in Pinnacle 21)"
    about += f", and with it {', '.join(finding.related)}." if finding.related else "."
    rows: Content = None
    if finding.examples:
        shown = [{**example.keys, **example.values} for example in finding.examples]
        names = list(dict.fromkeys(name for cells in shown for name in cells))[:14]
        body = (
            [example.row, *(_keys({name: cells[name]}) if name in cells else "" for name in names)]
            for example, cells in zip(finding.examples, shown, strict=True)
        )
        rows = table(["Row", *names], body), _of(len(shown), finding.n_rows, "row")
    yield tag("div", tag("p.quiet", about), rows)


def _difference(found: Difference) -> Iterator[Content]:
    rows: Content = None
    if found.examples:
        valued = any(example.variable for example in found.examples)
        header = [
            *found.examples[0].keys,
            *["Variable", "Production", "QC"] * valued,
            "Row (production / QC)",
        ]
        body = (
            [
                *_keys(example.keys),
                *[example.variable, *marked(example.base, example.other)] * valued,
                " / ".join(f"{n:,}" if n else "–" for n in (example.base_row, example.other_row)),
            ]
            for example in found.examples
        )
        total, noun = (found.n_cells, "cell") if found.n_cells else (found.n_rows, "row")
        rows = table(header, body), _of(len(found.examples), total, noun)
    yield tag("div", tag("p.quiet", f"Kind: {_kind(found)}."), rows)
    yield _plot(found.points)


def _kind(found: Difference) -> str:
    words = found.label.replace("only_base", "only in production").replace(
        "only_other", "only in QC"
    )
    return words.replace("_", " ")


def _mismatch(found: Mismatch) -> Iterator[Content]:
    cells = [found.row, found.column, found.statistic, *marked(found.printed, found.expected)]
    behind = f"{found.source}: {counted(found.n_subjects, 'subject')}"
    behind += ", among them " if found.n_subjects > len(found.subjects) else ", "
    yield tag(
        "div",
        table(["Row", "Column", "Statistic", "Printed", "From the data"], [cells]),
        tag("p.quiet", behind, ", ".join(found.subjects)) if found.subjects else None,
    )


def _of(shown: int, total: int, noun: str) -> Content:
    return tag("p.quiet", f"{shown} of {counted(total, noun)}.") if total > shown else None


def _plot(points: Sequence[tuple[float, float]]) -> Content:
    """The gap against the value: flat for an offset, sloped for a unit, a saw for rounding."""
    xs, gaps = [base for base, _ in points], [other - base for base, other in points]
    if len(set(xs)) < 4:
        return None
    left, right, low, high = min(xs), max(xs), min(*gaps, 0), max(*gaps, 0)
    if not 0 < high - low < math.inf or not right - left < math.inf:
        return None
    floor = _HEIGHT - _BOTTOM

    def x(value: float) -> str:
        return f"{_LEFT + 6 + (value - left) / (right - left) * (_WIDTH - _LEFT - 12):.1f}"

    def y(gap: float) -> str:
        return f"{floor - _MARGIN - (gap - low) / (high - low) * (floor - 2 * _MARGIN):.1f}"

    caption = "QC minus production (up) against production (across)"
    drawing = tag(
        "svg",
        tag("path.axis", d=f"M{_LEFT} 0V{floor}H{_WIDTH}"),
        tag("path.zero", d=f"M{_LEFT} {y(0)}H{_WIDTH}"),
        (tag("circle", cx=x(a), cy=y(gap), r=2.5) for a, gap in zip(xs, gaps, strict=True)),
        (
            tag("text", f"{v:.4g}", x=_LEFT - 4, y=y(v), dy=3, text_anchor="end")
            for v in (low, high)
        ),
        tag("text", f"{left:.6g}", x=_LEFT, y=_HEIGHT - 4),
        tag("text", f"{right:.6g}", x=_WIDTH, y=_HEIGHT - 4, text_anchor="end"),
        viewBox=f"0 0 {_WIDTH} {_HEIGHT}",
        role="img",
        aria_label=caption,
    )
    return tag("figure", drawing, tag("figcaption", caption))
