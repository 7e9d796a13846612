"""A comparison of RTF files as JSON and text."""

from collections.abc import Iterator

from clinic.qc.tables.results import Difference, RtfCompareResult, TableComparison
from clinic.records import to_plain
from clinic.report.text import visible
from clinic.results import Json, Verdict, counted

_MAX_SHOWN = 25


def as_json(result: RtfCompareResult) -> Json:
    tables = [{"verdict": table.verdict.value, **to_plain(table)} for table in result.tables]
    return {"verdict": result.verdict.value, **to_plain(result), "tables": tables}


def as_text(result: RtfCompareResult) -> str:
    n_equal = sum(table.verdict is Verdict.PASS for table in result.tables)
    pairs = counted(len(result.tables), "pair")
    lines = [f"{result.verdict.upper()}: {pairs} of RTF files compared, {n_equal:,} equal."]
    lines += [f"Only in base: {name}" for name in result.files_only_base]
    lines += [f"Only in other: {name}" for name in result.files_only_other]
    for table in result.tables:
        lines += ["", *_table(table)]
    return "\n".join(map(visible, lines))


def _table(table: TableComparison) -> Iterator[str]:
    found = counted(len(table.differences), "difference")
    yield f"{table.name}: {table.verdict}, {found}, {counted(table.n_cells, 'cell')} compared"
    yield from map(_difference, table.differences[:_MAX_SHOWN])
    if (more := len(table.differences) - _MAX_SHOWN) > 0:
        yield f"  and {more:,} more: see --json."
    yield from (f"  set aside: {base!r} against {other!r}" for base, other in table.set_aside)
    yield from (f"  not compared: {gap}" for gap in table.gaps)


def _difference(difference: Difference) -> str:
    base, other = difference.base, difference.other
    place = " | ".join(filter(None, (difference.row, difference.column)))
    if base is None or other is None:
        what = f"only in {'other' if base is None else 'base'}: {other if base is None else base!r}"
    elif difference.kind == "order":
        what = f"base has {base!r} where other has {other!r}"
    else:
        what = f"{base!r} against {other!r}"
    return f"  {difference.kind}{' ' * bool(place)}{place}: {what}"
