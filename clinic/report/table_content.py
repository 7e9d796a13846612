"""A table's own content, as it was read from an RTF or made from a shell."""

from pathlib import Path

from clinic.qc.tables.make import MadeTable
from clinic.qc.tables.printed import Document, Table, one_line
from clinic.records import to_plain
from clinic.report.text import grid, visible
from clinic.results import Json


def read_json(document: Document) -> Json:
    """`header` is the first table's and `rows` are all; `tables` gives each table apart."""
    tables = [
        {
            "titles": list(table.titles),
            "footnotes": list(table.footnotes),
            "header": _header(table),
            "rows": [list(row.cells) for row in table.rows],
            "labels": [list(row.path) for row in table.rows],
        }
        for table in document.tables
    ]
    return {
        "titles": list(document.titles),
        "footnotes": list(document.footnotes),
        "header": tables[0]["header"] if tables else [],
        "rows": [list(row.cells) for table in document.tables for row in table.rows],
        "tables": tables,
    }


def read_text(document: Document) -> str:
    if not document.tables:
        lines = [*document.titles, *document.footnotes, "", "The file holds no table."]
        return "\n".join(map(visible, lines)).strip()
    return "\n\n".join("\n".join(_table_lines(table)).strip("\n") for table in document.tables)


def made_json(made: MadeTable, csv: Path) -> Json:
    return {
        "verdict": made.verdict.value,
        **to_plain(made),
        "header": [list(made.header)],
        "csv": str(csv),
    }


def made_text(made: MadeTable, csv: Path) -> str:
    body = grid([made.header, *made.rows], right=range(1, len(made.header)))
    notes = [*made.notes, *(f"Incomplete: {gap}" for gap in made.gaps), f"Written to {csv}."]
    return "\n".join([visible(made.title), "", *body, "", *map(visible, notes)]).lstrip("\n")


def _header(table: Table) -> list[list[str]]:
    return [list(map(one_line, row)) for row in table.header]


def _table_lines(table: Table) -> list[str]:
    header = [[""] * table.n_columns for _ in table.headings]
    for row, headings in zip(header, table.headings, strict=True):
        for heading in headings:
            row[heading.first] = one_line(heading.text)
    rows = [list(row.cells) for row in table.rows]
    for cells, printed in zip(rows, table.rows, strict=True):
        if table.n_stubs == 1 and cells[0]:
            cells[0] = "  " * (len(printed.path) - 1) + cells[0]
    lines = grid(header + rows)
    rule = ["-" * max(map(len, lines), default=0)]
    body = rule + lines[: len(header)] + rule * bool(header) + lines[len(header) :] + rule
    return [*map(visible, table.titles), *body, *map(visible, table.footnotes)]
