"""Which variables a dataset has, and their order and attributes, against the spec."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from clinic.datasets.spec.model import sas_format
from clinic.datasets.values import VarType, kind_of_format
from clinic.qc.findings import quoted
from clinic.qc.spec.context import MAX_LISTED, Context, Fault, differing, listing, needs
from clinic.results import Severity, counted, listed

_TYPE_WORDS = {VarType.NUM: "numeric", VarType.CHAR: "character", None: ""}


def undeclared_dataset(context: Context) -> Iterator[Fault]:
    if context.spec is None:
        name = context.dataset.name.upper()
        yield Fault(f"{name} is not in {context.source}, so it was not checked against it.")


def absent_variables(context: Context) -> Iterator[Fault]:
    declared = context.declared.variables
    if names := [v.name for v in declared if not (v.name in context.dataset or v.no_data)]:
        opening = f"The dataset lacks {counted(len(names), 'variable')} of {context.source}"
        yield Fault(f"{opening}: {listed(names, limit=MAX_LISTED)}.", names, items=names)


def undeclared_variables(context: Context) -> Iterator[Fault]:
    declared = {item.name for item in context.declared.variables}
    if names := [name for name in context.dataset.names if name not in declared]:
        opening = f"{context.source} lacks {counted(len(names), 'variable')} of the dataset"
        yield Fault(f"{opening}: {listed(names, limit=MAX_LISTED)}.", names, items=names)


def order(context: Context) -> Iterator[Fault]:
    wanted = [item.name for _, item in context.pairs]
    places = {name: place for place, name in enumerate(wanted)}
    staying = _longest_rising([places[name] for name in context.dataset.names if name in places])
    moves = {
        name: f"belongs after {wanted[place - 1]}" if place else "belongs first"
        for name, place in places.items()
        if place not in staying
    }
    yield from listing(f"The variables are not in the order of {context.source}", moves)


def types(context: Context) -> Iterator[Fault]:
    # A CSV takes its types from the spec, and its reader reports each cell that does not fit.
    is_typed = context.dataset.file_format != "csv"
    pairs = [(v, item) for v, item in context.pairs if is_typed and v.type and item.type]
    needs(pairs, "the file holds no types")
    wrong = {
        item.name: f"is {_TYPE_WORDS[v.type]}, not {_TYPE_WORDS[item.type]} ({item.data_type})"
        for v, item in pairs
        if v.type is not item.type
    }
    yield from listing(differing("type", len(wrong), context), wrong)


def labels(context: Context) -> Iterator[Fault]:
    pairs = {
        item.name: (variable.label, item.label)
        for variable, item in context.pairs
        if variable.label is not None and item.label
    }
    own, declared = context.dataset.label, context.declared.label
    needs([pairs, own is not None and declared], "the file or the spec holds no labels")
    if own is not None and declared and _label_difference(own, declared):
        found = f"The dataset's label is {quoted(own)}" if own else "The dataset has no label"
        yield Fault(f"{found}, but {context.source} gives {quoted(declared)}.")
    wrong = {name: text for name, pair in pairs.items() if (text := _label_difference(*pair))}
    yield from listing(differing("label", len(wrong), context), wrong)


def formats(context: Context) -> Iterator[Fault]:
    pairs = [(v, item) for v, item in context.pairs if v.format is not None and item.format]
    needs(pairs, "the file or the spec holds no formats")
    wrong, unformatted = {}, {}
    for variable, item in pairs:
        found = sas_format(variable.format or "")
        if found == item.format or (item.type and variable.type is not item.type):
            continue
        if found or (variable.type is VarType.NUM and kind_of_format(item.format)):
            wrong[item.name] = f"has {repr(found) if found else 'none'}, not {item.format!r}"
        else:
            unformatted[item.name] = f"({item.format})"
    yield from listing(differing("format", len(wrong), context), wrong)
    opening = f"{context.source} gives a display format that the dataset does not store"
    yield from listing(opening, unformatted, Severity.NOTE)


def usable(context: Context) -> Iterator[Fault]:
    problems = list(context.declared.problems)
    for item in context.declared.variables:
        if item.type is None:
            problems.append(f"The data type of {item.name}, {item.data_type!r}, is not known.")
        if item.codelist and not (item.codelist.terms or item.codelist.dictionary):
            problems.append(f"The codelist {item.codelist.name!r} of {item.name} has no terms.")
    if problems:
        more = f" And {len(problems) - 10:,} more." if len(problems) > 10 else ""
        opening = f"A part of {context.source} cannot be used, and so was not checked."
        yield Fault(f"{opening} {' '.join(problems[:10])}{more}", items=problems)


def _label_difference(found: str, wanted: str) -> str:
    if found.split() == wanted.split():
        return ""
    return f"has {repr(found) if found else 'none'}, not {wanted!r}"


def _longest_rising(numbers: Sequence[int]) -> set[int]:
    """The most numbers that already stand in rising order."""
    ends: list[int] = []
    before: dict[int, int | None] = {}
    for number in numbers:
        length = bisect_left(ends, number)
        ends[length : length + 1] = [number]
        before[number] = ends[length - 1] if length else None
    rising, last = set(), ends[-1] if ends else None
    while last is not None:
        rising.add(last)
        last = before[last]
    return rising
