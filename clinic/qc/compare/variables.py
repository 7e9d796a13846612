"""Differences in the variables themselves: on one side only, renamed, or of other attributes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from clinic.datasets.column import Column, zip_columns
from clinic.datasets.dataset import Variable
from clinic.datasets.values import Value, is_missing
from clinic.qc.compare.cells import is_noise, unequal_rows
from clinic.qc.compare.ledger import Ledger
from clinic.qc.compare.result import Attribute, CauseKind, Topic
from clinic.qc.compare.rows import Paired
from clinic.qc.compare.sides import Sides, as_text
from clinic.qc.compare.wording import quoted
from clinic.results import Grade, counted, listed

_MAX_RENAME_TRIES = 2500
_TYPE_WORDS = {"num": "numeric", "char": "character"}


def attributes_of(sides: Sides) -> list[Attribute]:
    """An attribute that one format cannot carry is unknown, and so no difference."""
    found = [("", "dataset_label", sides.base.label, sides.other.label)]
    for name in sides.shared:
        ours, theirs = sides.base.variable(name), sides.other.variable(name)
        if sides.conflicts(name):
            found.append((name, "type", str(ours.type), str(theirs.type)))
        elif ours.kind and theirs.kind:
            found.append((name, "type", str(ours.kind), str(theirs.kind)))
        found += [
            (name, a, getattr(ours, a), getattr(theirs, a)) for a in ("label", "length", "format")
        ]
        # Dataset-JSON marks a date by its type, where the others do so by its format.
        stored = not {sides.base.file_format, sides.other.file_format} & {None, "csv"}
        if stored and None in (ours.format, theirs.format) and bool(ours.kind) != bool(theirs.kind):
            found.append((name, "format", str(ours.kind or ""), str(theirs.kind or "")))
    return [
        Attribute(name, attribute, base, other)
        for name, attribute, base, other in found
        if base is not None and other is not None and base != other
    ]


def informat_note(sides: Sides) -> Iterator[str]:
    informats = {
        n: {d.variable(n).informat for d in (sides.base, sides.other)} for n in sides.shared
    }
    if names := [name for name, found in informats.items() if len(found - {None}) > 1]:
        yield f"Informats differ, which fails nothing: {listed(names)}."


def report_attributes(ledger: Ledger, sides: Sides, attributes: Sequence[Attribute]) -> None:
    for found in attributes:
        name, base, other = found.variable, found.base, found.other
        if found.attribute == "type":
            difference = ledger.draft(Topic.TYPE, *_type_conflict(ledger, sides, found))
        else:
            what = f"The {found.attribute} of {name} is" if name else "The dataset's label is"
            message = f"{what} {_each(sides, _shown(base), _shown(other))}."
            content = name, found.attribute, base, other
            difference = ledger.draft(Topic.ATTRIBUTE, Grade.COSMETIC, message, content)
        details = [(name, "", None, None, base, other)]
        ledger.add(replace(difference, variables=(name,) if name else ()), details)


def report_variables(ledger: Ledger, sides: Sides) -> None:
    only = [list(sides.only(sides.base, sides.other)), list(sides.only(sides.other, sides.base))]
    for dataset, names in zip((sides.base, sides.other), only, strict=True):
        dataset.columns(names)  # In one pass.
    paired = ledger.paired
    for old, new, text in list(_renames(paired, *only)):
        only[0].remove(old)
        only[1].remove(new)
        values = ledger.values_digest(sides.base, old), ledger.values_digest(sides.other, new)
        message = f"{old} is {new} in {sides.labels[1]}{text or ', with the same values'}."
        difference = ledger.draft(Topic.VARIABLES, _lost(ledger, old), message, old, new, values)
        difference = replace(difference, kind=CauseKind.RENAME, variables=(old, new))
        ledger.add(difference, [(old, "", None, None, old, new)])
    for side, names in enumerate(only):
        for name in names:
            message = f"{name} is only in {paired.sides[side]}."
            content = side, name, ledger.values_digest((sides.base, sides.other)[side], name)
            difference = ledger.draft(Topic.VARIABLES, _lost(ledger, name), message, content)
            shown = ("", name) if side else (name, "")
            ledger.add(replace(difference, variables=(name,)), [(name, "", None, None, *shown)])


def _lost(ledger: Ledger, name: str) -> Grade:
    return ledger.grades.get(name, Grade.MAJOR)


def _each(sides: Sides, ours: str, theirs: str) -> str:
    return f"{ours} in {sides.labels[0]} and {theirs} in {sides.labels[1]}"


def _shown(value: str | int) -> str:
    return repr(value) if value != "" else "none"


def _type_conflict(ledger: Ledger, sides: Sides, found: Attribute) -> tuple[Grade, str, object]:
    name, paired = found.variable, ledger.paired
    ours, theirs = (_TYPE_WORDS.get(str(word), f"a {word}") for word in (found.base, found.other))
    message = f"{name} is {_each(sides, ours, theirs)}"
    content: list[object] = [name, found.base, found.other]
    if not sides.conflicts(name):
        return Grade.MAJOR, f"{message}.", content
    # Relaxing or accepting the conflict must not hide the values behind it.
    content += [ledger.values_digest(dataset, name) for dataset in (sides.base, sides.other)]
    variables = sides.base.variable(name), sides.other.variable(name)
    rows = unequal_rows(*map(as_text, paired.both(name), variables))
    if not rows:
        return Grade.MAJOR, f"{message}; as text, no value differs.", content
    grade = min(Grade.MAJOR, ledger.grade(variables[0]), key=lambda grade: grade.rank)
    return grade, f"{message}; as text too, it differs in {counted(len(rows), 'row')}.", content


def _renames(paired: Paired, ours: list[str], theirs: list[str]) -> Iterator[tuple[str, str, str]]:
    """The old name, the new one, and what is not the same in their values."""
    if not (ours and theirs and paired):
        return
    from difflib import SequenceMatcher  # Slow to import.

    sample, found = paired.sample, []
    for _, (old, new) in zip(range(_MAX_RENAME_TRIES), product(ours, theirs), strict=False):
        variables = paired.base.dataset.variable(old), paired.other.dataset.variable(new)
        pairs = zip(sample.base.column(old), sample.other.column(new), strict=True)
        if (
            sum(
                a != b and a is not None and b is not None and not is_noise((a, b))
                for a, b in pairs
            )
            > len(sample) / 4
        ):
            continue
        likeness = SequenceMatcher(None, old, new).ratio()
        alike = likeness >= 0.75 or _same_label(*variables)
        verdict = _same_values(paired.base.column(old), paired.other.column(new), alike)
        if verdict is not None:
            found.append((verdict[0], -likeness, old, new, verdict[1]))
    taken = set()
    for *_, old, new, text in sorted(found):
        if old not in taken and new not in taken:
            taken |= {old, new}
            yield old, new, text


def _same_label(ours: Variable, theirs: Variable) -> bool:
    return bool(ours.label) and ours.label == theirs.label


def _same_values(base: Column[Value], other: Column[Value], alike: bool) -> tuple[int, str] | None:
    """How many rows differ, and in words. None where the values do not show a rename."""
    pairs = zip_columns([base, other])
    counts = dict(zip(pairs.values, pairs.counts(), strict=True))
    equal = {p: n for p, n in counts.items() if p[0] == p[1] or is_noise(p)}
    filled = {p: n for p, n in equal.items() if not is_missing(p[0])}
    n_unequal, n_filled = len(pairs) - sum(equal.values()), sum(filled.values())
    # Two flags that are Y throughout are equal, and yet not one variable.
    if not n_unequal:
        return (0, "") if len(equal) > 1 or (filled and alike) else None
    blank = {p: n for p, n in counts.items() if p not in equal and None in p}
    if (
        len(filled) < 3
        or n_filled < 9 * (n_unequal - sum(blank.values()))
        or n_filled * 3 < n_unequal
    ):
        return None
    text = f", but for {counted(n_unequal, 'row')}"
    if len(counts) - len(equal) == 1:
        ours, theirs = next(pair for pair in counts if pair not in equal)
        text += f" where {quoted(ours)} is {quoted(theirs)}"
    return n_unequal, text
