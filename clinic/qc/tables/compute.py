"""Work out the lines that a shell's blocks give on a cohort."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from clinic.datasets.catalog import Catalog
from clinic.datasets.column import Column
from clinic.datasets.values import Value, VarType, is_missing, show, sort_key
from clinic.errors import ClinicError, UnknownNameError
from clinic.expr import Expression
from clinic.qc.tables.cohort import Cohort, as_texts, in_order
from clinic.qc.tables.lines import MISSING, Line, Names, Role
from clinic.qc.tables.shell import Block, Shell, spellings

MAX_LEVELS = 50_000
_UNCODED = ("Uncoded", "Not coded", "Missing")


@dataclass(frozen=True)
class Computed:
    cohort: Cohort
    population: Line
    #: In the order in which a table prints them.
    lines: tuple[Line, ...]

    @property
    def notes(self) -> tuple[str, ...]:
        cohort = self.cohort
        basis = f"Population: {cohort.population or 'all of ADSL'}. Columns: {cohort.variable}."
        if cohort.dataset is not cohort.adsl or cohort.where:
            where = f" where {cohort.where}" if cohort.where else ""
            basis += f" Records: {cohort.dataset.name.upper()}{where}."
        return tuple(dict.fromkeys([basis, *cohort.notes]))


def compute(shell: Shell, catalog: Catalog, name: str) -> Computed:
    """`name` is the shell's, for errors."""
    place, absent = name, []
    try:
        cohort = Cohort(shell, catalog)
        _ = cohort.reference
        lines: list[Line] = []
        for number, block in enumerate(shell.block, 1):
            place = f"{name}, block[{number}]"
            try:
                lines += list(_Maker(cohort, block, number).lines())
            except UnknownNameError:
                if not shell.optional:
                    raise
                absent.append((spellings(block.label) or (f"block {number}",))[0])
    except UnknownNameError as error:
        raise UnknownNameError(f"{place}: {error}", error.options) from None
    except ClinicError as error:
        raise ClinicError(f"{place}: {error}") from None
    if absent:
        cohort.notes.append(f"The data lack the variables for: {', '.join(absent)}.")
    if not lines:
        raise ClinicError(
            f"{name}: {cohort.dataset.name.upper()} has none of the variables that its blocks "
            "need. Write a shell with this study's own."
        )
    return Computed(cohort, Line(cohort, None, 0, Role.POPULATION, (("N",),), ()), tuple(lines))


class _Maker:
    def __init__(self, cohort: Cohort, block: Block, number: int) -> None:
        self.cohort, self.block, self.number = cohort, block, number
        self._ordered: dict[str, tuple[Column[Value], dict[Value, int]]] = {}

    def lines(self) -> Iterator[Line]:
        block, cohort = self.block, self.cohort
        described = block.summary or block.categories
        subject = cohort.first(described) if described else None
        names = spellings(block.label) + (self._own_names(subject) if subject else ())
        whole = Line(
            cohort, block, self.number, Role.ANY, (names,) if names else (), cohort.records
        )
        if block.where:
            whole = self._where(whole, cohort.first(block.where))
        for part in self._parts(whole, block.by):
            if subject is None:
                yield from self._counts(part) if block.counts else self._incidence(part)
            else:
                yield from (self._summary if block.summary else self._categories)(part, subject)

    def _own_names(self, subject: Expression) -> Names:
        name = subject.text.strip()
        data = self.cohort.dataset if name in self.cohort.dataset else self.cohort.adsl
        label = data.variable(name).label if name in data else None
        return (label, name) if label else (name,)

    def _parts(self, line: Line, by: Sequence[str]) -> Iterator[Line]:
        if not by:
            yield line
            return
        variable = self.cohort.first((by[0],))
        for text, records in self._levels(variable, line.records).items():
            if text:
                part = _under(line, Role.ANY, (text,), records, _equals(variable, (text,)))
                yield from self._parts(replace(part, parent=None), by[1:])

    def _summary(self, part: Line, subject: Expression) -> Iterator[Line]:
        if subject.type is VarType.CHAR:
            raise ClinicError(f"{subject.text} is text, so it has no mean. Use categories for it.")
        column = subject.column()
        line = replace(part, role=Role.SUMMARY, column=column)
        total = self.cohort.total
        if len(line.subjects(total)) < sum(isinstance(column[r], float) for r in line.records):
            self.cohort.notes.append(
                f"{line.path[0][0]}: some subjects have several records, and n counts each. "
                "A where or a by may be missing."
            )
        absent = [row for row in line.records if not isinstance(column[row], float)]
        yield line
        yield _under(line, Role.EXTRA, (*MISSING, "Unknown"), absent, f"missing({subject.text})")

    def _categories(self, part: Line, subject: Expression) -> Iterator[Line]:
        levels = self._levels(subject, part.records)
        listed = {label: as_texts(given) for label, given in self.block.rows.items()}
        named = {text for texts in listed.values() for text in texts}
        if not self.cohort.shell.optional:
            _refuse_slips(listed, [text for text in levels if text not in named], levels, subject)
        absent = [] if "" in named else levels.pop("", [])
        heading = replace(
            part,
            role=Role.HEADING,
            records=[row for records in levels.values() for row in records],
        )
        yield heading
        rows = [
            ((*spellings(label), *texts * (len(texts) == 1)), texts)
            for label, texts in listed.items()
        ]
        for names, texts in rows + [((text,), (text,)) for text in levels if text not in named]:
            records = [row for text in texts for row in levels.get(text, ())]
            if records or not self.cohort.shell.optional:
                yield _under(heading, Role.COUNT, names, records, _equals(subject, texts))
        yield _under(heading, Role.EXTRA, MISSING, absent, f"missing({subject.text})")
        everyone = part.records if self.block.denominator == "column" else heading.records
        yield _under(heading, Role.EXTRA, ("Total", "合计"), everyone)

    def _counts(self, part: Line) -> Iterator[Line]:
        for label, choices in self.block.counts.items():
            try:
                condition = self.cohort.first(choices)
            except UnknownNameError:
                if self.cohort.shell.optional:
                    continue
                raise
            line = self._where(part, condition)
            yield replace(line, role=Role.COUNT, path=(*part.path, spellings(label) or (label,)))

    def _incidence(self, part: Line) -> Iterator[Line]:
        try:
            variables = [self.cohort.first(choices) for choices in self.block.incidence]
        except UnknownNameError as error:
            if self.cohort.dataset is not self.cohort.adsl:
                raise
            cure = 'For events, name their dataset at the top: dataset = "ADAE".'
            raise UnknownNameError(f"{error} {cure}", error.options) from None
        yield (
            whole := replace(part, path=(*part.path, spellings(self.block.any) or ("Any event",)))
        )
        yield from self._terms(whole, part.path, variables)

    def _terms(
        self, parent: Line, path: tuple[Names, ...], variables: Sequence[Expression]
    ) -> Iterator[Line]:
        """Body systems in alphabetical order, and their terms from the commonest down."""
        variable, *inner = variables
        lines = []
        for text, records in self._levels(variable, parent.records).items():
            names = (text,) if text else _UNCODED
            line = _under(parent, Role.COUNT, names, records, _equals(variable, (text,)))
            line.path = (*path, names)
            lines.append(line)
        if not inner:
            lines.sort(key=lambda line: -len({self.cohort.subject[row] for row in line.records}))
        for line in lines:
            yield line
            if inner:
                yield from self._terms(line, line.path, inner)

    def _where(self, line: Line, condition: Expression) -> Line:
        mask = condition.mask()
        records = [row for row in line.records if mask[row]]
        return replace(line, records=records, conditions=(*line.conditions, condition.text))

    def _levels(self, variable: Expression, records: Sequence[int]) -> dict[str, list[int]]:
        """The records of each value, in the values' order. Missing ones are under blank text."""
        if variable.text not in self._ordered:
            name, dataset = variable.text.strip(), self.cohort.dataset
            values = in_order(dataset, name) if name in dataset else []
            self._ordered[variable.text] = variable.column(), {v: n for n, v in enumerate(values)}
        column, order = self._ordered[variable.text]
        taken = column.take(records)
        if len(taken.values) > MAX_LEVELS:
            raise ClinicError(f"{variable.text} has over {MAX_LEVELS:,} values. Group them.")
        levels: dict[str, list[int]] = {}
        groups = zip(taken.values, taken.groups(), strict=True)
        for value, group in sorted(groups, key=lambda g: (order.get(g[0], 0), sort_key(g[0]))):
            text = "" if is_missing(value) else show(value, variable.kind)
            levels.setdefault(text, []).extend(records[index] for index in group)
        return levels


def _refuse_slips(
    listed: Mapping[str, Names], unlisted: Sequence[str], levels: Container[str], of: Expression
) -> None:
    """A row that counts no one is a slip where a value that no row names is its very label."""
    values = {text.casefold(): text for text in unlisted}
    for label, texts in listed.items():
        meant = [values[key] for key in map(str.casefold, (*texts, label)) if key in values]
        if meant and texts and not any(text in levels for text in texts):
            raise ClinicError(
                f"no {of.text} is {texts[0]!r}, though some are {meant[0]!r}. "
                'In rows, the label comes first and then the value: Female = "F".'
            )


def _under(parent: Line, role: Role, names: Names, records: Sequence[int], *where: str) -> Line:
    path, conditions = (*parent.path, names), (*parent.conditions, *where)
    line = Line(parent.cohort, parent.block, parent.number, role, path, records, conditions, parent)
    parent.children.append(line)
    return line


def equals(expression: str, texts: Sequence[str], is_text: bool) -> str:
    """The condition that picks these values, for a person to follow."""
    name = expression if expression.strip().isidentifier() else f"({expression})"
    if tuple(texts) == ("",):
        return f"missing({name})"
    values = ["'" + text.replace("'", "''") + "'" if is_text else text for text in texts]
    return f"{name} = {values[0]}" if len(values) == 1 else f"{name} in ({', '.join(values)})"


def _equals(variable: Expression, texts: Sequence[str]) -> str:
    return equals(variable.text, texts, variable.type is not VarType.NUM or bool(variable.kind))
