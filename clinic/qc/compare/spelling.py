"""Causes in how a value is written: white space, letter case, a cut, a blank or another code."""

from collections import Counter
from collections.abc import Callable, Iterator
from operator import itemgetter

from clinic.datasets.column import Column, zip_columns
from clinic.datasets.values import Special, Value, VarType, is_missing
from clinic.qc.compare.cells import Cells, Diagnosis, Pair
from clinic.qc.compare.result import CauseKind
from clinic.qc.compare.rows import Paired
from clinic.qc.compare.wording import quoted
from clinic.results import listed

_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200c\u200d\u2060\ufeff\0"))
_MAX_NUMERIC_CODES = 30
_MAX_MERGED = 3

#: Takes the cells that it can explain, and returns the rest.
Outcome = tuple[list[Diagnosis], Cells]


def spacing_and_case(cells: Cells, paired: Paired) -> Outcome:
    if cells.variable.type is VarType.NUM:
        return [], cells
    spaced, rest = cells.split_by(lambda pair: _squeezed(pair[0]) == _squeezed(pair[1]))
    cased, rest = rest.split_by(lambda p: _squeezed(p[0]).casefold() == _squeezed(p[1]).casefold())
    return [
        Diagnosis(CauseKind.WHITESPACE, "differs only in white space", spaced),
        Diagnosis(CauseKind.CASE, "differs only in letter case", cased),
    ], rest


def truncation(cells: Cells, paired: Paired) -> Outcome:
    found = []
    for side in (1, 0) if cells.variable.type is VarType.CHAR else ():
        encoding = (paired.base, paired.other)[side].dataset.encoding
        for unit, codec in (("characters", None), ("bytes", encoding)):
            if cut := _cut(cells, paired, side, codec):
                length, chosen = cut
                explained, cells = cells.split_by(chosen.__contains__)
                text = f"cut off at {length} {unit} in {paired.sides[side]}"
                found.append(Diagnosis(CauseKind.TRUNCATION, text, explained))
    return found, cells


def blanks(cells: Cells, paired: Paired) -> Outcome:
    special, cells = cells.split_by(lambda pair: all(map(is_missing, pair)))
    text = f"another kind of missing value: {_transitions(special)}"
    found = [Diagnosis(CauseKind.MISSING, text, special)]
    for side in (1, 0):
        blank, cells = cells.split(cells.pairs.map(itemgetter(side)).mask(is_missing))
        values = list(dict.fromkeys(pair[1 - side] for pair in blank.pairs.values))
        text = f"blank in {paired.sides[side]}"
        if len(values) == 1:
            text += f" where {paired.sides[1 - side]} has {quoted(values[0], cells.variable.kind)}"
        found.append(Diagnosis(CauseKind.MISSING, text, blank))
    return found, cells


def recode(cells: Cells, paired: Paired) -> Outcome:
    """A value that one side replaces throughout, and not just in one subject's rows."""
    name = cells.variable.key
    numeric = cells.variable.type is VarType.NUM
    if cells.variable.kind or (numeric and not all(map(_are_codes, paired.sample.both(name)))):
        return [], cells
    pairs = [p for p in zip_columns(paired.both(name)).values if not any(map(is_missing, p))]
    ours, theirs = Counter(pair[0] for pair in pairs), Counter(pair[1] for pair in pairs)
    kept = {base for base, other in pairs if base == other}
    # A value may also be split into several, if it is left nowhere.
    whole: set[Pair] = {
        (base, other)
        for base, other in cells.pairs.values
        if ours[base] == 1 or (theirs[other] == 1 and base not in kept and not numeric)
    }
    support = _subjects_by_pair(cells, paired)
    # Slips of the keys are rare spellings of a value that stays, just as merged categories are.
    merged = {pair for pair in whole if pair[1] in kept}
    few = len(merged) <= _MAX_MERGED or len({other for _, other in merged}) == 1
    if not (few and whole == set(cells.pairs.values) and _mostly_common(merged, support, 2)):
        whole -= merged
    # A rare value proves nothing, unless the common values were recoded with it.
    if not _mostly_common(whole, support, 1):
        whole = {pair for pair in whole if support[pair] > 3}
    explained, rest = cells.split_by(whole.__contains__)
    # Among many changes that follow no rule, a few fall on one value by chance.
    if len(explained) * 5 < len(cells):
        return [], cells
    text = f"recoded in {paired.sides[1]}: {_transitions(explained)}"
    return [Diagnosis(CauseKind.RECODE, text, explained)], rest


def _are_codes(column: Column[Value]) -> bool:
    """A few numbers, of which most are whole."""
    fractions = [value for value in column.values if isinstance(value, float) and value % 1]
    return 2 * len(fractions) < len(column.values) <= _MAX_NUMERIC_CODES


def _mostly_common(pairs: set[Pair], support: Counter[Pair], rare: int) -> bool:
    """Whether two thirds of the subjects have a pair that more than `rare` of them have."""
    counts = [support[pair] for pair in pairs]
    return 3 * sum(n for n in counts if n > rare) > 2 * sum(counts)


def _subjects_by_pair(cells: Cells, paired: Paired) -> Counter[Pair]:
    if "USUBJID" not in paired.keys or len(paired.base.column("USUBJID").values) < 3:
        return Counter(dict(zip(cells.pairs.values, cells.pairs.counts(), strict=True)))
    subjects = paired.base.column("USUBJID").take(cells.rows)
    distinct = set(zip(cells.pairs.codes, subjects.codes, strict=True))
    return Counter(cells.pairs.values[code] for code, _ in distinct)


def _transitions(cells: Cells) -> str:
    counts = dict(zip(cells.pairs.values, cells.pairs.counts(), strict=True))
    texts = {p: " -> ".join(quoted(v) if v is not None else "." for v in p) for p in counts}
    return listed((texts[p] for p in sorted(counts, key=lambda p: (-counts[p], texts[p]))), limit=4)


def _squeezed(value: Value) -> str:
    if isinstance(value, float | Special):
        return repr(value)
    text = "".join((value or "").split())
    return text if text.isascii() and "\0" not in text else text.translate(_INVISIBLE)


def _cut(
    cells: Cells, paired: Paired, side: int, codec: str | None
) -> tuple[int, set[Pair]] | None:
    """The one length at which `side` cuts values off, and the pairs that it explains."""
    size: Callable[[str], int] = (lambda t: len(t.encode(codec, "replace"))) if codec else len
    prefixes = list(_prefixes(cells, side))
    if not prefixes:
        return None
    # The cut lies after the short text, and before the next character that is not a blank.
    spans = {
        pair: range(size(short), size(long[: len(long) - len(long[len(short) :].lstrip(" ")) + 1]))
        for pair, short, long in prefixes
    }
    votes = Counter(length for span in spans.values() for length in span)
    length = max(votes, key=lambda length: (votes[length], -length))
    chosen = {pair for pair, span in spans.items() if length in span}
    if not codec and len(chosen) < len(spans) and not all(p[1].isascii() for p in prefixes):
        return None  # Bytes may explain them all.
    column = paired.both(cells.variable.key)[side]
    none_longer = all(size(value) <= length for value in column.values if isinstance(value, str))
    # DAY against DAYS, and Y against YES, are other codes.
    lost = {str(pair[1 - side])[len(str(pair[side])) :].upper() for pair in chosen}
    if length < 2 or (lost == {"S"} and length < 10):
        return None
    if none_longer:
        return (length, chosen) if len(chosen) > 1 or length > 3 else None
    return (length, chosen) if len(chosen) > 2 and 2 * len(chosen) > len(spans) else None


def _prefixes(cells: Cells, side: int) -> Iterator[tuple[Pair, str, str]]:
    for pair in cells.pairs.values:
        short, long = pair[side], pair[1 - side]
        if isinstance(short, str) and isinstance(long, str) and long.startswith(short):
            yield pair, short, long
