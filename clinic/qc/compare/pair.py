"""Compares one pair of datasets."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from clinic.datasets.dataset import Dataset
from clinic.datasets.misfits import UNREAD_MEMBERS
from clinic.datasets.spec import Spec
from clinic.qc.compare.cells import Cells, Diagnosis, gap_of, is_noise, is_within
from clinic.qc.compare.diagnosis import explain
from clinic.qc.compare.keys import choose_keys
from clinic.qc.compare.ledger import Ledger
from clinic.qc.compare.listing import Listing
from clinic.qc.compare.one_sided import report_duplicates, report_rows
from clinic.qc.compare.renumbering import Renumbering, find_renumbering
from clinic.qc.compare.result import (
    SIDES,
    CauseKind,
    DatasetComparison,
    KeySource,
    RowExample,
    Topic,
)
from clinic.qc.compare.shortcut import all_unequal_cells
from clinic.qc.compare.sides import Sides, prepare
from clinic.qc.compare.variables import (
    attributes_of,
    informat_note,
    report_attributes,
    report_variables,
)
from clinic.qc.compare.where import where
from clinic.results import Grade, listed
from clinic.settings.compare import CompareSettings, for_dataset, split_names

# One fault of these kinds often reaches several variables, as a wrong epoch does every date.
_SHARED_KINDS = (CauseKind.OFFSET, CauseKind.SCALE, CauseKind.ROUNDING)


def compare_pair(
    base: Dataset,
    other: Dataset,
    keys: Sequence[str] | None = None,
    *,
    name: str | None = None,
    settings: CompareSettings | None = None,
    spec: Spec | None = None,
    listing: Listing | None = None,
    labels: tuple[str, str] = SIDES,
) -> DatasetComparison:
    """`name` finds the pair's settings and specification, and `labels` name its sides.

    `listing` is extended with a row for every difference.
    """
    settings, name = settings or CompareSettings(), (name or base.name).upper()
    specified = spec.dataset(name) if spec else None
    sides = prepare(
        name,
        base,
        other,
        [variable.as_variable() for variable in specified.variables] if specified else [],
        for_dataset(settings.rename, name),
        for_dataset(dict.fromkeys(settings.ignore), name),
    )
    sides = replace(sides, labels=labels)
    choice = choose_keys(
        sides,
        [
            (KeySource.FLAG, split_names(keys or ())),
            (KeySource.SETTINGS, split_names(for_dataset(settings.keys, "").get(name, ()))),
            (KeySource.METADATA, specified.keys if specified else ()),
            (KeySource.METADATA, base.keys),
            (KeySource.METADATA, other.keys),
        ],
    )
    matching, paired = choice.matching, choice.matching.paired
    ledger = Ledger(name, paired, for_dataset(settings.grades, name), listing)
    tally = _Tally(ledger, settings.exact, for_dataset(settings.tolerance, name))
    for cells in all_unequal_cells(paired):
        tally.add(cells)
    unequal = {variable: len(cells) for variable, cells in tally.unequal.items()}
    attributes = attributes_of(sides)

    renumbering = find_renumbering(matching, list(tally.unequal.values()))
    _report_values(ledger, tally.unequal, renumbering)
    _report_unread(ledger, sides)
    if not matching.unique:
        report_duplicates(ledger, sides, matching)
    report_rows(ledger, sides, matching, unequal, renumbering)
    report_variables(ledger, sides)
    report_attributes(ledger, sides, attributes)
    return DatasetComparison(
        name=name,
        files=(_file(base), _file(other)),
        keys=paired.keys,
        key_source=choice.source,
        n_rows=(base.n_rows, other.n_rows),
        n_compared=len(paired),
        n_variables=len(paired.variables),
        differences=ledger.close(),
        variables_only_base=sides.only(sides.base, sides.other),
        variables_only_other=sides.only(sides.other, sides.base),
        unequal=unequal,
        noise=tally.noise,
        tolerated={n: tally.tolerated.get(n, 0) for n in paired.variables if n in tally.tolerances},
        noise_examples=tuple(tally.noise_examples),
        attributes=tuple(attributes),
        ignored=sides.ignored,
        renamed=sides.renamed,
        notes=(*choice.notes, *_notes(sides), *informat_note(sides)),
        sides=labels,
        fail_on=settings.fail_on,
    )


@dataclass
class _Tally:
    """Sorts unequal cells into noise, what a tolerance absorbs, and differences."""

    ledger: Ledger
    exact: bool
    tolerances: Mapping[str, float]
    unequal: dict[str, Cells] = field(default_factory=dict)
    noise: dict[str, int] = field(default_factory=dict)
    tolerated: dict[str, int] = field(default_factory=dict)
    noise_examples: list[RowExample] = field(default_factory=list)

    def add(self, cells: Cells) -> None:
        name = cells.variable.key
        if not self.exact:
            noise, cells = cells.split_by(is_noise)
            if noise:
                self.noise[name] = len(noise)
                gaps = list(map(gap_of, noise.pairs.values))
                widest = noise.pairs.codes.index(gaps.index(max(gaps)))
                self.noise_examples += self.ledger.examples(noise, [widest])
        if name in self.tolerances:
            within, cells = cells.split_by(partial(is_within, self.tolerances[name]))
            self.tolerated[name] = len(within)
        if cells:
            self.unequal[name] = cells


def _report_values(
    ledger: Ledger, unequal: Mapping[str, Cells], renumbering: Renumbering | None
) -> None:
    paired = ledger.paired
    groups: dict[object, list[Diagnosis]] = {}
    rest = list(unequal.values())
    moved, rest = renumbering.split(paired, rest) if renumbering else ([], rest)
    if moved:
        ledger.add_cells(moved, "", sorted({row for found in moved for row in found.rows}))
    for found in explain(paired, rest):
        variable = found.cells.variable
        scope = ledger.grade(variable) if found.kind in _SHARED_KINDS else variable.key
        groups.setdefault((found.text, scope), []).append(found)
    # A condition has to mean the same on both sides.
    steady = [name for name in paired.variables if name not in unequal]
    for group in groups.values():
        rows = group[0].rows if len(group) == 1 else sorted({r for d in group for r in d.rows})
        kind, own = group[0].kind, group[0].cells.variable.key
        if kind in (CauseKind.KNOCK_ON, CauseKind.BOUNDARY):  # Their messages say where.
            ledger.add_cells(group, "", rows)
        else:
            place = where(paired.base, rows, steady, own if kind is CauseKind.OFFSET else "")
            ledger.add_cells(group, place, rows)


def _report_unread(ledger: Ledger, sides: Sides) -> None:
    for side, dataset in enumerate((sides.base, sides.other)):
        for finding in dataset.findings:
            if finding.rule == UNREAD_MEMBERS:
                message = f"In {sides.labels[side]}: {finding.message}"
                content = side, finding.digest
                difference = ledger.draft(Topic.DATASET, Grade.CRITICAL, message, content)
                ledger.add(difference, [("", "", None, None, "", "")])


def _notes(sides: Sides) -> Iterator[str]:
    paths = sides.base.path, sides.other.path
    if paths[0] and paths[1] and paths[0].resolve() == paths[1].resolve():
        yield "The two sides are the same file."
    for side, dataset in zip(sides.labels, (sides.base, sides.other), strict=True):
        for rule in dict.fromkeys(f.rule for f in dataset.findings if f.rule != UNREAD_MEMBERS):
            first, *rest = (finding for finding in dataset.findings if finding.rule == rule)
            more = [name for finding in rest for name in finding.variables]
            yield f"In {side}: {first.message}" + f" Also {listed(more)}." * bool(more)


def _file(dataset: Dataset) -> str:
    return dataset.path.name if dataset.path else dataset.name
