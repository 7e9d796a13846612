"""The values of a dataset against the spec, for whole variables and at the value level."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from clinic.datasets.column import Column, rows_of, zip_columns
from clinic.datasets.dataset import Variable
from clinic.datasets.spec import ValueSpec, VariableSpec
from clinic.datasets.values import Value, VarType, is_missing
from clinic.qc.findings import MAX_EXAMPLES, quoted
from clinic.qc.spec.context import Context, Fault, Skipped, differing, listing, needs
from clinic.qc.spec.selection import (
    NUMBER,
    plain,
    rows_where,
    selected,
    term_value,
    unknown_variables,
)
from clinic.results import Severity, counted, listed

# ISO 8601 as CDISC uses it: any part may be left off the end, or be a hyphen where it is unknown.
_CLOCK = r"([01]\d|2[0-4]|-)(:([0-5]\d|-)(:[0-5]\d([.,]\d+)?)?)?(Z|[-+]\d\d(:?\d\d)?)?"
_MOMENT = rf"(\d{{4}}|-)(-(0[1-9]|1[0-2]|-)(-(0[1-9]|[12]\d|3[01]|-)(T{_CLOCK})?)?)?"
_TEXT_FORMS = {
    "integer": ("a whole number", r"\s*[-+]?[0-9]+(\.0*)?"),
    "float": ("a number", NUMBER),
    **dict.fromkeys(("time", "partialtime"), ("an ISO 8601 time", f"T?{_CLOCK}")),
    **dict.fromkeys(
        ("date", "datetime", "partialdate", "partialdatetime", "incompletedatetime"),
        ("an ISO 8601 date", _MOMENT),
    ),
}


@dataclass(frozen=True)
class _Demand:
    """What the spec asks of each value."""

    #: Equal for demands that the same values break.
    key: Hashable
    is_broken: Callable[[Value], object]
    #: Follows the variable's name: `is missing`.
    fault: str
    #: The values that are allowed, where the spec lists them.
    terms: Sequence[Value] = ()


_Demands = Callable[[Variable, VariableSpec], _Demand | None]


def mandatory(context: Context) -> Iterator[Fault | Skipped]:
    def demand(variable: Variable, item: VariableSpec) -> _Demand | None:
        fault = f"is mandatory in {context.source}, but missing"
        return _Demand(None, is_missing, fault) if item.mandatory and not item.no_data else None

    return _check(context, demand, "the spec makes no variable mandatory")


def codelists(context: Context) -> Iterator[Fault | Skipped]:
    def demand(variable: Variable, item: VariableSpec) -> _Demand | None:
        if item.codelist is None or not item.codelist.terms:
            return None
        terms = [term_value(term, variable) for term in item.codelist.terms]
        allowed = {None, *terms}
        fault = f"is not in the codelist {item.codelist.name!r} of {context.source}"
        return _Demand(id(item.codelist), lambda value: plain(value) not in allowed, fault, terms)

    return _check(context, demand, "the spec lists no terms for the dataset")


def data_types(context: Context) -> Iterator[Fault | Skipped]:
    def demand(variable: Variable, item: VariableSpec) -> _Demand | None:
        if item.data_type not in _TEXT_FORMS:
            return None
        noun, pattern = _TEXT_FORMS[item.data_type]
        fault = f"is {item.data_type} in {context.source}, but not {noun}"
        if variable.type is VarType.NUM:
            return _Demand(noun, _is_fraction, fault) if item.data_type == "integer" else None
        fits = re.compile(pattern, re.ASCII).fullmatch
        return _Demand(noun, lambda value: isinstance(value, str) and not fits(value), fault)

    return _check(context, demand, "the spec has no integers, and no dates or numbers as text")


def lengths(context: Context) -> Iterator[Fault | Skipped]:
    encoding = context.dataset.encoding
    is_stored = context.dataset.file_format in ("xpt", "xpt8", "sas7bdat")

    def demand(variable: Variable, item: VariableSpec) -> _Demand | None:
        limit = item.length
        if not limit or not variable.type is item.type is VarType.CHAR:
            return None
        fault = f"is longer than the {counted(limit, 'byte')} of {context.source}"
        if is_stored and (variable.length or 0) <= limit:
            return _Demand(None, _never, fault)
        return _Demand(
            limit,
            lambda v: isinstance(v, str) and len(v.encode(encoding, "replace")) > limit,
            fault,
        )

    too_long: set[str] = set()
    for result in _check(context, demand, "the spec gives no lengths of text"):
        too_long.update(result.variables if isinstance(result, Fault) else ())
        yield result
    wrong = {
        item.name: f"is {variable.length}, not {item.length}"
        for variable, item in context.pairs
        if variable.type is item.type is VarType.CHAR and variable.length and item.length
        if variable.length != item.length and item.name not in too_long
    }
    yield from listing(differing("length", len(wrong), context), wrong, Severity.WARNING)


def no_data(context: Context) -> Iterator[Fault | Skipped]:
    def demand(variable: Variable, item: VariableSpec) -> _Demand | None:
        fault = f"has no data by {context.source}, but is filled"
        return _Demand(None, lambda value: not is_missing(value), fault) if item.no_data else None

    if not context.declared.no_data:
        yield from _check(context, demand, "the spec declares nothing to have no data")
    elif n_rows := context.dataset.n_rows:
        yield Fault(
            f"The dataset has no data by {context.source}, but has {counted(n_rows, 'row')}."
        )


def decodes(context: Context) -> Iterator[Fault]:
    dataset = context.dataset
    coded = [
        (variable, partner, item.codelist)
        for variable, item in context.pairs
        if item.codelist and any(item.codelist.terms.values())
        if (partner := re.sub("(N|CD)$", "", item.name)) != item.name and partner in dataset
    ]
    needs(coded, "no code with decodes in the spec stands beside its text")
    for variable, partner, codelist in coded:
        meanings = {term_value(code, variable): text for code, text in codelist.terms.items()}
        known = set(meanings.values())
        both = zip_columns(dataset.columns([variable.key, partner]))
        wrong = {
            (code, text): f"{quoted(code)} means {quoted(meant)} but stands beside {quoted(text)}"
            for code, text in both.values
            if (meant := meanings.get(plain(code))) and text in known and text != meant
        }
        if rows := rows_of(both.mask(wrong.__contains__)):
            yield Fault(
                f"{variable.key} and {partner} contradict the codelist {codelist.name!r} of "
                f"{context.source} on {counted(len(rows), 'row')}: "
                f"{'; '.join(islice(wrong.values(), 3))}{'; and more' * (len(wrong) > 3)}.",
                (variable.key, partner),
                rows,
            )


def _check(context: Context, demands: _Demands, nothing: str) -> Iterator[Fault | Skipped]:
    """`nothing` is the reason why the rule does not apply, where no variable has a demand."""
    wanted = []
    for variable, item in context.pairs:
        own = demands(variable, item)
        parts = [(value, d) for value in item.value_level if (d := demands(variable, value.item))]
        if own or parts:
            wanted.append((variable, own, parts))
    needs(wanted, nothing)
    context.dataset.columns(variable.key for variable, _, _ in wanted)  # They load in one pass.
    for variable, own, parts in wanted:
        yield from _check_variable(context, variable, own, parts)


def _check_variable(
    context: Context,
    variable: Variable,
    own: _Demand | None,
    parts: Sequence[tuple[ValueSpec, _Demand]],
) -> Iterator[Fault | Skipped]:
    """A row that breaks the variable's own demand is not told again at the value level."""
    column = context.dataset.column(variable.key)
    told = rows_where(column, own.is_broken) if own else 0
    if own and told:
        yield _fault(variable, column, own, told, [])
    broken = {own.key: 0} if own else {}
    found: dict[Hashable, tuple[_Demand, int, list[str]]] = {}
    for value, demand in parts:
        if unknown := unknown_variables(context, value):
            yield Skipped(f"{unknown[0]}, which a where clause of {variable.key} tests, is absent")
            continue
        if demand.key not in broken:
            broken[demand.key] = rows_where(column, demand.is_broken) & ~told
        if broken[demand.key] and (rows := broken[demand.key] & selected(context, value)):
            _, earlier, clauses = found.get(demand.key, (demand, 0, []))
            found[demand.key] = (demand, earlier | rows, [*clauses, value.where_text])
    yield from (_fault(variable, column, *gathered) for gathered in found.values())


def _fault(
    variable: Variable, column: Column[Value], demand: _Demand, chosen: int, clauses: list[str]
) -> Fault:
    rows = rows_of(chosen.to_bytes(len(column), "little"))
    offending = column.take(rows)
    shown = [quoted(value, variable.kind) for value in offending.values[:5] if value is not None]
    if len(offending.values) > 5:
        shown.append(f"{len(offending.values) - 5:,} more")
    where = f"Where {listed(clauses, 'or', limit=3)}, " if clauses else ""
    values = f": {listed(shown)}" if shown else ""
    firsts = range(min(MAX_EXAMPLES, len(offending.values)))
    return Fault(
        f"{where}{variable.key} {demand.fault} on {counted(len(rows), 'row')}{values}."
        + _near_miss(offending.values, demand.terms),
        (variable.key,),
        rows,
        [rows[offending.codes.index(code)] for code in firsts] if len(firsts) > 1 else (),
    )


def _near_miss(values: Sequence[Value], terms: Sequence[Value]) -> str:
    folds: dict[str, Callable[[str], str]] = {
        "blanks": lambda text: "".join(text.split()),
        "letter case": str.casefold,
        "blanks and letter case": lambda text: "".join(text.casefold().split()),
    }
    for cause, fold in folds.items():
        folded = {fold(term) for term in terms if isinstance(term, str)}
        if all(isinstance(value, str) and fold(value) in folded for value in values):
            return f" The codelist differs only in {cause}."
    return ""


def _is_fraction(value: Value) -> bool:
    return isinstance(value, float) and not (value.is_integer() or plain(value) == round(value))


def _never(value: Value) -> bool:
    return False
