"""The numbers and dates that a variable is compared with."""

import re
from calendar import monthrange
from dataclasses import dataclass

from clinic.datasets.values import Kind, Value, show
from clinic.expr.syntax import moment_literal
from clinic.toolbox.mock.parse.cursor import Cursor
from clinic.toolbox.mock.words.atoms import Shape
from clinic.toolbox.mock.words.phrasebook import phrasebook
from clinic.toolbox.mock.words.terms import Field, NotUnderstood


@dataclass(frozen=True)
class Operand:
    """As the expression language writes it. A month or a year has a first and a last day."""

    end: int
    first: str
    last: str

    def bound(self, sign: str) -> str:
        return f"{sign} {self.last if sign in ('>', '<=') else self.first}"


class Operands:
    def __init__(self, cursor: Cursor) -> None:
        self.cursor = cursor
        #: The parameters named last, whose unit is the unit of AVAL.
        self.parameters: tuple[Value, ...] = ()

    def at(self, field: Field, at: int) -> Operand | None:
        if self.cursor.shape(at) is None or not field.is_number:
            return None
        return self._moment(field, at) if field.variable.kind else self._number(field, at)

    def past_unit(self, field: Field, at: int) -> int:
        """A unit of measure has to be the one that the data is in."""
        atoms, dataset = self.cursor.atoms, self.cursor.vocabulary.dataset
        for end, patterns in phrasebook().units.at(atoms, at):
            about = f"{field.name} {field.label}"
            if field.name in ("AVAL", "BASE", "CHG") and "PARAM" in dataset:
                names = self.cursor.vocabulary.parameter_names
                about += "".join(f" {names.get(code)}" for code in self.parameters)
            if not re.search(patterns[0], about, re.IGNORECASE):
                typed = "".join(atom.text for atom in atoms[at:end])
                raise NotUnderstood("unit", typed, field.label or field.name, weight=-5)
            return end
        return at

    def _moment(self, field: Field, at: int) -> Operand | None:
        atom = self.cursor.atoms[at]
        period = re.fullmatch(r"((?:19|20)\d\d)(?:-(0[1-9]|1[0-2]))?", atom.key)
        if period and field.variable.kind is Kind.DATE:
            year, first, last = period[1], period[2] or "01", period[2] or "12"
            days = monthrange(int(year), int(last))[1]
            end = self.cursor.skip(at + 1, "年")
            return Operand(end, f"'{year}-{first}-01'", f"'{year}-{last}-{days}'")
        moment = moment_literal(atom.unquoted) if atom.shape is not Shape.WORD else None
        text = moment and f"'{show(moment.value, moment.kind)}'"
        return Operand(at + 1, text, text) if text else None

    def _number(self, field: Field, at: int) -> Operand | None:
        cursor = self.cursor
        at += cursor.key(at) == "day" and field.name.endswith("DY")
        sign = "-" if cursor.key(at) == "-" else ""
        if cursor.shape(at := at + len(sign)) is not Shape.NUMBER:
            return None
        number, at = sign + cursor.key(at), at + 1
        while cursor.key(at) == "," and self._is_thousands(at):
            number, at = number + cursor.key(at + 1), at + 2
        return Operand(self.past_unit(field, at), number, number)

    def _is_thousands(self, comma: int) -> bool:
        atoms = self.cursor.atoms
        if not re.fullmatch(r"\d{3}(\.\d+)?", self.cursor.key(comma + 1)):
            return False
        in_list = any(atom.key == "(" for atom in atoms[:comma])
        return atoms[comma + 1].start == atoms[comma].end and not in_list
