"""Change each digit of the pilot study's tables in turn, and see that the check finds that cell.

Usage: python -m evals.pilot.digits ../shared/data
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from clinic.datasets.catalog import Catalog
from clinic.qc.tables.compute import compute
from clinic.qc.tables.figures import without_sizes
from clinic.qc.tables.layout import read_rtf
from clinic.qc.tables.printed import Table
from clinic.qc.tables.recheck import recheck
from clinic.qc.tables.shell import load_shell
from clinic.qc.tables.tally import HEADER, Tally

TABLES = ("14-1.01", "14-1.02", "14-2.01", "14-5.01")

#: A row's label, and the start of a column's.
Cell = tuple[str, str]


def changed(text: str, step: int) -> Iterator[str]:
    for digit in re.finditer(r"\d", text):
        yield f"{text[: digit.start()]}{(int(digit[0]) + step) % 10}{text[digit.end() :]}"


def mutants(table: Table, step: int) -> Iterator[tuple[Table, list[Cell]]]:
    """Tables with one digit changed in each of the cells named: one cell of every row at a time."""
    for number, headings in enumerate(table.headings):
        for index, heading in enumerate(headings):
            for text in changed(heading.text, step) if "N=" in heading.text else ():
                row = (*headings[:index], replace(heading, text=text), *headings[index + 1 :])
                header = (*table.headings[:number], row, *table.headings[number + 1 :])
                yield replace(table, headings=header), [(HEADER, without_sizes(text).split()[0])]
    for column in table.value_columns:
        texts = [list(changed(row.cells[column], step)) for row in table.rows]
        for turn in range(max(map(len, texts))):
            rows, cells = list(table.rows), []
            for n, (printed, options) in enumerate(zip(table.rows, texts, strict=True)):
                if turn < len(options):
                    new = (*printed.cells[:column], options[turn], *printed.cells[column + 1 :])
                    rows[n] = replace(printed, cells=new)
                    cells.append((printed.label, table.column_labels[column]))
            yield replace(table, rows=tuple(rows)), cells


def missed(name: str, data: Path, steps: range, stride: int = 1) -> tuple[int, list[Cell]]:
    """How many changes were tried, and the cells that were passed over or wrongly blamed."""
    catalog = Catalog.of(data / "pilot-sas")
    computed = compute(load_shell(Path(__file__).with_name(f"{name}.toml")), catalog, name)
    document = read_rtf(data / "tables" / f"{name}.rtf")

    def faults(table: Table) -> set[tuple[str, str, str]]:
        one = replace(document, tables=(table,))
        result = recheck(name, one, computed, name, catalog, Tally())
        return {(m.row, m.column, m.digest) for m in result.mismatches}

    whole = document.tables[0]
    known, n_tried, wrong = faults(whole), 0, []
    for step in steps:
        for table, cells in islice(mutants(whole, step), 0, None, stride):
            n_tried += len(cells)
            # A change to a figure that was wrong already shows as that fault changing or going.
            found = {(row, column) for row, column, _ in faults(table) ^ known}
            if cells[0][0] == HEADER:
                found = {(row, column.split()[0]) for row, column in found}
            wrong += sorted(found ^ set(cells))
    return n_tried, wrong


def main(data: Path) -> int:
    n_wrong = 0
    for name in TABLES:
        n_tried, wrong = missed(name, data, range(1, 10))
        print(f"{name}: {n_tried:,} changes, {len(wrong)} missed or misplaced", *wrong[:10])
        n_wrong += len(wrong)
    return int(n_wrong > 0)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if sys.argv[1:] else __doc__)
