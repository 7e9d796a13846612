"""CDISC Dataset-JSON 1.1: one object (.json), or a row a line (.ndjson; compressed, .dsjc)."""

import json
import math
import re
import zlib
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NoReturn

from clinic.datasets.column import Coder, Column
from clinic.datasets.dataset import MAX_VARIABLES, Dataset, Memory, Variable
from clinic.datasets.misfits import STRAY_TEXT, WRONG_TYPE, misfit_finding
from clinic.datasets.values import Kind, Value, VarType, kind_of_format, parse_iso, text_value
from clinic.errors import ClinicError
from clinic.files import read_bytes, reading
from clinic.results import Finding

MAX_JSON_BYTES = 2 * 2**30
MAX_LINE_BYTES = 32 * 2**20
#: Real files shrink 10 to 40 times; only one made to exhaust a machine comes near this.
MAX_EXPANSION = 400

_CHUNK = 2**18
#: So few that a block's cells stay in the processor's cache.
_BLOCK_ROWS = 128
_NUMERIC = ("integer", "float", "double", "decimal", "boolean")
_DECIMAL = re.compile(r"[-+]?((\d+|\d{1,3}(,\d{3})+)(\.\d*)?|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_SIGNATURE = re.compile(
    rb'"(datasetJSONVersion|itemGroupOID|itemOID)"\s*:\s*"|"rows"\s*:\s*\[\s*\['
)
_AGAIN = "Export or copy it again."


def looks_like_dataset(path: Path) -> bool:
    """Whether a .json file is a dataset, and not one of the other things that JSON holds."""
    with reading(path) as stream:
        return _SIGNATURE.search(stream.read(2**16)) is not None


def read_json(path: Path) -> Dataset:
    head = _parse(read_bytes(path, MAX_JSON_BYTES), path, 1)
    rows = (head.pop("rows", None) or []) if isinstance(head, dict) else []
    if not isinstance(rows, list):
        raise ClinicError(f"{path}: 'rows' is not a list. {_AGAIN}")
    starts = range(0, len(rows), _BLOCK_ROWS)
    return _dataset(path, head, (rows[start : start + _BLOCK_ROWS] for start in starts))


def read_ndjson(path: Path, compressed: bool = False) -> Dataset:
    with reading(path) as stream:
        chunks: Iterator[bytes] = iter(partial(stream.read, _CHUNK), b"")
        blocks = _parsed_lines(_inflated(chunks, path) if compressed else chunks, path)
        head, *rows = next(blocks, [None])
        return _dataset(path, head, chain([rows], blocks))


def _inflated(chunks: Iterator[bytes], path: Path) -> Iterator[bytes]:
    # The standard asks for zlib, but its own examples are gzip. 47 takes either.
    inflater, n_in, n_out = zlib.decompressobj(47), 0, 0
    for chunk in chunks:
        n_in += len(chunk)
        while chunk:
            if inflater.eof:
                inflater = zlib.decompressobj(47)
            try:
                data = inflater.decompress(chunk, _CHUNK)
            except zlib.error as error:
                raise ClinicError(
                    f"{path}: damaged, or not compressed ({error}). {_AGAIN}"
                ) from None
            n_out += len(data)
            if n_out > max(MAX_LINE_BYTES, MAX_EXPANSION * n_in):
                raise ClinicError(
                    f"{path}: expands past the limit of {MAX_EXPANSION} times its size. "
                    "If it is a real dataset, decompress it to .ndjson."
                )
            yield data
            chunk = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
    yield inflater.flush()
    if not inflater.eof:
        raise ClinicError(f"{path}: truncated: the compressed data stops short. {_AGAIN}")


def _parsed_lines(chunks: Iterable[bytes], path: Path) -> Iterator[list[Any]]:
    """The JSON value of each line that is not blank, in blocks."""
    rest, number = b"", 1
    for chunk in chain(chunks, [b"\n"]):
        # Only LF ends a line: U+2028 may stand inside text.
        *lines, rest = (rest + chunk).split(b"\n")
        if len(rest) > MAX_LINE_BYTES:
            raise ClinicError(
                f"{path} line {number:,}: longer than the limit of {MAX_LINE_BYTES >> 20} MiB. "
                "If the file is one JSON object, name it .json."
            )
        for start in range(0, len(lines), _BLOCK_ROWS):
            if values := _values(lines[start : start + _BLOCK_ROWS], path, number + start):
                yield values
        number += len(lines)


def _values(lines: list[bytes], path: Path, first: int) -> list[Any]:
    filled = list(filter(bytes.strip, lines))
    with suppress(ClinicError):
        values: list[Any] = _parse(b"[%b]" % b",".join(filled), path, first)
        if len(values) == len(filled):
            return values
    return [_parse(line, path, number) for number, line in enumerate(lines, first) if line.strip()]


def _parse(data: bytes, path: Path, line: int) -> Any:
    try:
        return json.loads(data.decode("utf-8-sig"), parse_constant=str)
    except json.JSONDecodeError as error:
        at_end = error.msg.startswith("Unterminated") or not error.doc[error.pos :].strip()
        cause = "truncated: the JSON stops short" if at_end else f"not valid JSON ({error.msg})"
        place = f"line {line + error.lineno - 1:,}, column {error.colno:,}"
        raise ClinicError(f"{path} {place}: {cause}. {_AGAIN}") from None
    except UnicodeDecodeError as error:
        line += data.count(b"\n", 0, error.start)
        raise ClinicError(
            f"{path} line {line:,}: not UTF-8 text. Dataset-JSON allows no other encoding, "
            "whatever --encoding says, so save it as UTF-8."
        ) from None
    except (RecursionError, ValueError):
        raise ClinicError(f"{path}: nested too deeply, or a number is too long. {_AGAIN}") from None


def _dataset(path: Path, head: Any, blocks: Iterable[list[Any]]) -> Dataset:
    columns = _columns(path, head)
    coders: list[Coder[Hashable]] = [Coder() for _ in columns]
    n_rows = 0
    for rows in blocks:
        try:
            if not set(map(type, rows)) <= {list}:
                raise TypeError
            for coder, cells in zip(coders, zip(*rows, strict=True), strict=bool(rows)):
                coder.extend(cells)
        except (TypeError, ValueError):
            _refuse_row(path, rows, n_rows, len(columns))
        n_rows += len(rows)
    stated = head.get("records", n_rows)
    if stated != n_rows:
        cause = "truncated" if isinstance(stated, int) and stated > n_rows else "damaged"
        raise ClinicError(
            f"{path}: {cause}: it holds {n_rows:,} rows, but 'records' is {stated!r:.30}. {_AGAIN}"
        )
    name = head.get("name") or path.stem
    variables, decoded, findings = [], {}, []
    for column, coder in zip(columns, coders, strict=True):
        variable = _variable(column)
        variables.append(variable)
        decoded[variable.key], found = _decode(name, variable, column["dataType"], coder.column())
        findings += found
    keyed = sorted((c["keySequence"], c["name"].upper()) for c in columns if c.get("keySequence"))
    return Dataset(
        name,
        tuple(variables),
        n_rows,
        Memory(decoded),
        head.get("label"),
        path,
        "json",
        keys=tuple(key for _, key in keyed),
        findings=tuple(findings),
    )


def _columns(path: Path, head: Any) -> list[dict[str, Any]]:
    if not isinstance(head, dict) or not isinstance(head.get("columns"), list):
        old = isinstance(head, dict) and ("clinicalData" in head or "referenceData" in head)
        cause = "it is version 1.0" if old else "it has no list of 'columns'"
        raise ClinicError(f"{path}: not Dataset-JSON 1.1: {cause}. Export it as version 1.1.")
    columns: list[Any] = head["columns"]
    if len(columns) > MAX_VARIABLES:
        raise ClinicError(f"{path}: more than the limit of {MAX_VARIABLES:,} variables. Split it.")
    _check_fields(f"{path}", head, name=str, label=str)
    for number, column in enumerate(columns, 1):
        place = f"{path}, column {number}"
        if not isinstance(column, dict) or not column.get("name") or not column.get("dataType"):
            raise ClinicError(f"{place}: needs a 'name' and a 'dataType'. {_AGAIN}")
        _check_fields(place, column, name=str, dataType=str, label=str, displayFormat=str)
        _check_fields(place, column, length=int, keySequence=int)
    return columns


def _check_fields(place: str, table: dict[str, Any], **kinds: type) -> None:
    for key, kind in kinds.items():
        if table.get(key) is not None and type(table[key]) is not kind:
            wanted = "text" if kind is str else "a whole number"
            raise ClinicError(
                f"{place}: {key!r} must be {wanted}, not {table[key]!r:.40}. {_AGAIN}"
            )


def _refuse_row(path: Path, rows: list[Any], before: int, width: int) -> NoReturn:
    for number, row in enumerate(rows, before + 1):
        if type(row) is not list or len(row) != width or {list, dict} & set(map(type, row)):
            raise ClinicError(
                f"{path} row {number:,}: not a list of {width} plain values, "
                f"one for each column. {_AGAIN}"
            )
    raise AssertionError("every row is sound")


def _variable(column: dict[str, Any]) -> Variable:
    data_type, format_ = column["dataType"], (column.get("displayFormat") or "").strip().upper()
    if format_ and "." not in format_:
        format_ += "."
    name, label = column["name"], column.get("label")
    label = label and label.rstrip(" ")
    if data_type in tuple(Kind) and column.get("targetDataType") == "integer":
        return Variable(name, VarType.NUM, label, format=format_ or None, kind=Kind(data_type))
    if data_type in _NUMERIC:
        # A number's `length` counts digits, which says nothing of its bytes of storage.
        return Variable(name, VarType.NUM, label, format=format_, kind=kind_of_format(format_))
    return Variable(name, VarType.CHAR, label, column.get("length"), format_)


def _decode(
    dataset: str, variable: Variable, data_type: str, raw: Column[Hashable]
) -> tuple[Column[Value], list[Finding]]:
    report = partial(misfit_finding, dataset=dataset, variable=variable.key)
    fault = f"is declared {data_type}, but holds"
    cure = "It is kept as it is. Mend the value or the dataType."
    if variable.type is VarType.CHAR:
        column = raw.map(_text)
        odd = {_text(cell) for cell in raw.values if not isinstance(cell, str | None)}
        return column, report(
            WRONG_TYPE,
            column=column,
            misfits=odd.__contains__,
            fault=f"{fault} a number",
            cure=cure,
        )
    column = raw.map(partial(_number, variable.kind))
    report = partial(report, column=column, cure=cure)
    found = report(STRAY_TEXT, misfits=lambda v: isinstance(v, str), fault=f"{fault} other text")
    if data_type == "integer":
        found += report(
            WRONG_TYPE,
            misfits=lambda value: isinstance(value, float) and not value.is_integer(),
            fault=f"{fault} a fraction",
        )
    return column, found


def _text(cell: Any) -> Value:
    return None if cell is None else text_value(cell if isinstance(cell, str) else json.dumps(cell))


def _number(kind: Kind | None, cell: Any) -> Value:
    """What a double cannot hold stays text, so that it is not taken for its neighbour."""
    if isinstance(cell, str):
        if kind is not None and (moment := parse_iso(cell, kind)) is not None:
            return moment
        # A year alone in a date column is not a count of days.
        if kind is not None or not _DECIMAL.fullmatch(cell.strip()):
            return text_value(cell)
        cell = float(cell.replace(",", ""))
    if cell is None:
        return None
    exact = abs(cell) < 2**1023 and float(cell) == cell
    return (
        float(cell) + 0.0 if exact or (type(cell) is float and math.isfinite(cell)) else str(cell)
    )
