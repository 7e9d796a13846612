"""Columns as plain doubles, one for each row.

An expression runs once for each distinct tuple of its inputs. Laboratory results have nearly as
many of those as rows, so their arithmetic is done here instead, by loops that run in C.
"""

import math
from array import array
from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from operator import add, gt, mul, sub, truediv
from typing import TypeAlias

from clinic.datasets.column import Column, Mask
from clinic.datasets.values import Value
from clinic.expr import Expression
from clinic.expr.syntax import Call, Literal, Name, Node, parse

#: NaN, which is neither greater nor less than anything, stands for all that is not a number.
Numbers: TypeAlias = Sequence[float]

_ARITHMETIC = {"+": add, "-": sub, "*": mul, "/": truediv}


def numbers_of(column: Column[Value]) -> Numbers:
    table = [value if type(value) is float else math.nan for value in column.values]
    return list(map(table.__getitem__, column.codes))


def computed(expression: Expression, numbers: Callable[[Column[Value]], Numbers]) -> Numbers:
    """The numbers of `expression.column()`. `numbers` is `numbers_of`, perhaps with a cache."""

    def stream(node: Node) -> Iterable[float] | None:
        if isinstance(node, Name):
            known = node.name in expression.variables
            return numbers(expression.input(node.name)) if known else None
        if isinstance(node, Literal):
            return repeat(node.value) if isinstance(node.value, float) else None
        if node.function not in _ARITHMETIC or len(node.arguments) != 2:
            return None
        left, right = map(stream, node.arguments)
        if left is None or right is None:
            return None
        if node.function == "/" and (not isinstance(right, list) or 0.0 in right):
            right = (divisor or math.nan for divisor in right)
        return map(_ARITHMETIC[node.function], left, right)

    tree = parse(expression.text)
    values = stream(tree) if isinstance(tree, Call) and expression.variables else None
    return numbers_of(expression.column()) if values is None else array("d", values)


def apart(a: Numbers, b: Numbers, tolerances: Iterable[float]) -> Mask:
    return bytes(map(gt, map(abs, map(sub, a, b)), tolerances))


def shown_on(numbers: Numbers, rows: Mask) -> Column[Value]:
    """The numbers of some rows, short of the digits that are only noise."""
    pairs = zip(numbers, rows, strict=True)
    return Column.of(float(f"{n:.12g}") if on and math.isfinite(n) else None for n, on in pairs)
