"""Writes a Dataset in the formats that clinic reads, for tests, fuzzing and benchmarks."""

import csv
import gzip
import json
import math
import struct
from pathlib import Path

from clinic.datasets.values import Special, VarType, show, to_json

_FORMATS = {"date": "DATE9.", "datetime": "DATETIME20.", "time": "TIME8."}


def ibm(value):
    if not isinstance(value, float):
        return (value.value if isinstance(value, Special) else ".").encode().ljust(8, b"\0")
    if value == 0:
        return bytes(8)
    fraction, exponent = math.frexp(abs(value))
    sixteens = -(-exponent // 4)
    whole = int(math.ldexp(fraction, 56 + exponent - 4 * sixteens))
    return bytes([(128 if value < 0 else 0) + 64 + sixteens]) + whole.to_bytes(7, "big")


def write_xpt(dataset, path, encoding="utf-8"):
    """Version 5. A character variable with no length takes that of its longest value."""

    def text(value, size):
        return (value or "").encode(encoding).ljust(size)[:size]

    def header(tag, parameters="0" * 30):
        return f"HEADER RECORD*******{tag:<8}HEADER RECORD!!!!!!!{parameters:<32}".encode()

    def padded(block):
        return block + b" " * (-len(block) % 80)

    def format_fields(format_):
        name, _, decimals = (format_ or "").partition(".")
        stem = name.rstrip("0123456789")
        return text(stem, 8), int(name[len(stem) :] or 0), int(decimals or 0)

    descriptions, cells, offset = [], [], 0
    columns = dataset.columns(dataset.names)
    for number, (variable, column) in enumerate(zip(dataset.variables, columns, strict=True), 1):
        numeric = variable.type is VarType.NUM
        if numeric:
            length = variable.length or 8
            cells.append(column.map(lambda value, n=length: ibm(value)[:n]))
        else:
            longest = max((len(v.encode(encoding)) for v in column.values if v), default=1)
            length = variable.length or longest
            cells.append(column.map(lambda value, n=length: text(value, n)))
        descriptions.append(
            struct.pack(
                ">4H8s40s8sHH4x8sHHI52x",
                *(1 if numeric else 2, 0, length, number),
                *(text(variable.name, 8), text(variable.label, 40)),
                *format_fields(variable.format or _FORMATS.get(variable.kind)),
                *format_fields(variable.informat),
                offset,
            )
        )
        offset += length
    when = b"01JAN24:00:00:00"
    made = b"9.4     Linux   ".ljust(40) + when
    with open(path, "wb") as out:
        out.write(header("LIBRARY") + b"SAS     SAS     SASLIB  " + made + when.ljust(80))
        out.write(header("MEMBER", "0" * 17 + "1600000000140") + header("DSCRPTR"))
        out.write(b"SAS     " + text(dataset.name, 8) + b"SASDATA " + made)
        out.write(when.ljust(32) + text(dataset.label, 48))
        out.write(header("NAMESTR", f"{len(descriptions):010}" + "0" * 20))
        out.write(padded(b"".join(descriptions)) + header("OBS"))
        out.writelines(map(b"".join, zip(*cells, strict=True)))
        out.write(b" " * (-out.tell() % 80))
    return Path(path)


def write_json(dataset, path):
    """Dataset-JSON 1.1, in the form that the extension names."""
    columns = []
    for variable in dataset.variables:
        numeric = variable.type is VarType.NUM
        column = {
            "itemOID": f"IT.{variable.name}",
            "name": variable.name,
            "label": variable.label or "",
            "dataType": variable.kind or ("double" if numeric else "string"),
            "targetDataType": variable.kind and "integer",
            "length": None if numeric else variable.length,
            "displayFormat": variable.format or _FORMATS.get(variable.kind),
            "keySequence": variable.key in dataset.keys and dataset.keys.index(variable.key) + 1,
        }
        columns.append({key: value for key, value in column.items() if value or key == "label"})
    head = {
        "datasetJSONCreationDateTime": "2024-01-01T00:00:00",
        "datasetJSONVersion": "1.1.0",
        "itemGroupOID": f"IG.{dataset.name}",
        "records": dataset.n_rows,
        "name": dataset.name,
        "label": dataset.label or "",
        "columns": columns,
    }
    rows = list(_rows(dataset, to_json))
    path = Path(path)
    if path.suffix == ".json":
        data = json.dumps({**head, "rows": rows}, ensure_ascii=False).encode()
    else:
        data = "".join(json.dumps(x, ensure_ascii=False) + "\n" for x in [head, *rows]).encode()
    path.write_bytes(gzip.compress(data, mtime=0) if path.suffix == ".dsjc" else data)
    return path


def write_csv(dataset, path, **dialect):
    with open(path, "w", encoding="utf-8", newline="") as out:
        writer = csv.writer(out, **dialect)
        writer.writerow(variable.name for variable in dataset.variables)
        writer.writerows(_rows(dataset, show))
    return Path(path)


def _rows(dataset, spell):
    pairs = zip(dataset.variables, dataset.columns(dataset.names), strict=True)
    spelt = [column.map(lambda value, kind=v.kind: spell(value, kind)) for v, column in pairs]
    return zip(*spelt, strict=True)
