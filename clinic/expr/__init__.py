"""The one expression language, for filters, rules, derivations and table populations.

Text is parsed into a tree, checked against a dataset's variables and types, and only then
evaluated, over whole columns. Nothing is ever passed to Python's `eval`.
"""

from clinic.expr.compiler import Expression, compile_expression
from clinic.expr.syntax import parse

__all__ = ["Expression", "compile_expression", "parse"]
