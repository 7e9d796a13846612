"""The rows that a where clause of the spec selects.

A set of rows is a mask read as one integer, so that `&` and `|` serve all rows at once.
"""

import operator
import re
from collections.abc import Callable, Iterable
from functools import reduce

from clinic.datasets.column import Column
from clinic.datasets.dataset import Dataset, Variable
from clinic.datasets.spec import Comparator, Condition, ValueSpec
from clinic.datasets.values import Value, VarType, is_missing, parse_iso, sort_key, text_value
from clinic.qc.spec.context import Context

NUMBER = r"\s*[-+]?([0-9]++\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?"

_ORDERS = {
    Comparator.LT: operator.lt,
    Comparator.LE: operator.le,
    Comparator.GT: operator.gt,
    Comparator.GE: operator.ge,
}


def rows_where(column: Column[Value], predicate: Callable[[Value], object]) -> int:
    return int.from_bytes(column.mask(predicate), "little")


def term_value(text: str, variable: Variable) -> Value:
    """A term of the spec as the variable would hold it, ready to be matched with `plain`."""
    if variable.type is not VarType.NUM:
        return text_value(text)
    if re.fullmatch(NUMBER, text.rstrip()):
        return plain(float(text))
    moment = parse_iso(text, variable.kind) if variable.kind else None
    return text_value(text.removesuffix(".")) if moment is None else plain(moment)


def plain(value: Value) -> Value:
    """With one kind of missing, and no binary error: a visit computed as 3.1 + 0.2 is 3.3."""
    if is_missing(value):
        return None
    return float(f"{value:.14g}") if isinstance(value, float) else value


def unknown_variables(context: Context, value: ValueSpec) -> list[str]:
    """Those that the clause tests, and that are not in reach."""
    tests = (test for clause in value.where for test in clause)
    return [f"{t.dataset}.{t.variable}".lstrip(".") for t in tests if _holder(context, t) is None]


def selected(context: Context, value: ValueSpec) -> int:
    def meeting(clause: Iterable[Condition]) -> int:
        return reduce(operator.and_, (_meeting(context, test) for test in clause))

    return reduce(operator.or_, map(meeting, value.where))


def _holder(context: Context, test: Condition) -> Dataset | None:
    """A copy in the dataset itself serves where the variable's own dataset is not in reach."""
    dataset, adsl = context.dataset, context.adsl
    is_joined = test.dataset == "ADSL" and "USUBJID" in dataset
    if is_joined and adsl is not None and "USUBJID" in adsl and test.variable in adsl:
        return adsl
    return dataset if test.variable in dataset else None


def _meeting(context: Context, test: Condition) -> int:
    holder = _holder(context, test) or context.dataset
    variable, column = holder.variable(test.variable), holder.column(test.variable)
    if holder is not context.dataset:
        by_subject = dict(zip(holder.column("USUBJID"), column, strict=True))
        column = context.dataset.column("USUBJID").map(by_subject.get)
    terms = [term_value(text, variable) for text in test.values]
    if compare := _ORDERS.get(test.comparator):
        bound = sort_key(terms[0])
        return rows_where(
            column, lambda v: not is_missing(v) and compare(sort_key(plain(v)), bound)
        )
    wanted, is_positive = set(terms), test.comparator in (Comparator.EQ, Comparator.IN)
    return rows_where(column, lambda v: (plain(v) in wanted) is is_positive)
