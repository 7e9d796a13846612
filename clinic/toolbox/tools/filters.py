"""Runs a tool's filters, and notes where one picks other rows than its writer may think."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

from clinic.datasets.column import Column, rows_of
from clinic.datasets.dataset import Dataset
from clinic.datasets.values import Value
from clinic.errors import ClinicError, UnknownNameError
from clinic.expr import compile_expression, parse
from clinic.expr.compiler import Expression
from clinic.expr.syntax import Call, Literal, Name, Node, names_in
from clinic.toolbox.tools.tallies import Tally, split_tallies, with_columns
from clinic.toolbox.workspace import Workspace

SINGLES_OUT = r"\w*(SUBJID|SEQ|DTC)"

_TEXT_TESTS: dict[str, Callable[[str, str], bool]] = {
    **dict.fromkeys(("=", "!=", "in"), str.__eq__),
    "contains": str.__contains__,
    "startswith": str.startswith,
    "endswith": str.endswith,
}


class Filters:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.notes: list[str] = []

    def meeting(self, frame: Dataset, condition: str) -> Sequence[int]:
        if not condition.strip():
            return range(frame.n_rows)
        text, tallies = split_tallies(condition)
        adsl = self.tallied(tallies) if tallies else self.workspace.adsl
        expression = compile_expression(text, frame, adsl).require_condition()
        for name in expression.variables:
            key = name.removeprefix("ADSL.")
            if key not in tallies:
                self.use(frame if key == name or adsl is None else adsl, key)
            if not self.workspace.subject_level and re.fullmatch(SINGLES_OUT, key):
                raise PermissionError(
                    f"A filter on {key} singles out subjects, which is not allowed here."
                )
        for name, sought, close in expression.unmatched():
            if same := [value for value in close if _folded(value) == _folded(sought)]:
                cause = f"No record has {name} = {sought!r}. Did you mean {same[0]!r}?"
                raise UnknownNameError(f"{cause} Letter case and leading blanks matter.", same)
            self.notes.append(f"No record of {frame.name.upper()} has {name} = {sought!r}.")
        rows = rows_of(expression.mask())
        self.notes += _cautions(expression, rows)
        return rows

    def tallied(self, tallies: Mapping[str, Tally]) -> Dataset:
        """ADSL with a column for each tally."""
        adsl = self.workspace.adsl
        if adsl is None:
            raise ClinicError("There is no ADSL, so subjects with no record cannot be known.")
        return with_columns(adsl, {name: self._counts(adsl, t) for name, t in tallies.items()})

    def use(self, home: Dataset, key: str) -> None:
        """Every variable that a result rests on passes here."""
        if self.workspace.is_private(home, key):
            raise PermissionError(f"{key} identifies people directly, so no tool reads it.")
        self.notes += self.workspace.read_amiss(home, key)

    def _counts(self, adsl: Dataset, tally: Tally) -> Column[Value]:
        frame = self.workspace.open(tally.dataset)
        counts = Counter(frame.column("USUBJID").take(self.meeting(frame, tally.where)))
        return adsl.column("USUBJID").map(lambda subject: float(counts[subject]))


def filtered_on(*conditions: str) -> list[str]:
    """The variables that some filters read, outside their tallies."""
    parts = [split_tallies(condition) for condition in conditions if condition.strip()]
    return [n for text, tallies in parts for n in names_in(parse(text)) if n not in tallies]


def _cautions(expression: Expression, rows: Sequence[int]) -> Iterator[str]:
    known = {name.removeprefix("ADSL."): name for name in expression.variables}
    for function, name, texts, negated in _text_tests(parse(expression.text)):
        if name not in known:
            continue
        column, test = expression.input(known[name]), _TEXT_TESTS[function]
        missed = (
            value
            for value in column.values
            if isinstance(value, str)
            and not any(test(value, text) for text in texts)
            and any(test(_folded(value), _folded(text)) for text in texts)
        )
        if value := next(missed, None):
            yield f"{name} is also spelt {value!r}, which the filter misses: letter case matters."
        # A blank flag means no, but a blank race is not known to be other than white.
        if negated and texts != {"Y"} and None in column.take(rows).values:
            yield f"Records in which {name} is missing are included."


def _text_tests(node: Node, negated: bool = False) -> Iterator[tuple[str, str, set[str], bool]]:
    """Each test of a variable against texts, and whether it is negated."""
    if not isinstance(node, Call):
        return
    first, *others = node.arguments
    texts = {o.value for o in others if isinstance(o, Literal) and isinstance(o.value, str)}
    if node.function in _TEXT_TESTS and isinstance(first, Name) and texts:
        yield node.function, first.name, texts, negated != (node.function == "!=")
    for argument in node.arguments:
        yield from _text_tests(argument, negated != (node.function == "not"))


def _folded(text: str) -> str:
    return text.strip().casefold()
