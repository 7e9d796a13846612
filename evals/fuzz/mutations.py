"""Ways to damage a file. Each takes its choices from the generator that it is given."""

import gzip
import io
import json
import re
import zipfile
from collections.abc import Callable
from copy import deepcopy
from random import Random
from typing import Any

from tests.spec_writers import zipped

Mutation = Callable[[Random, bytes], bytes]

_EDGES = (0, 1, 2, 3, 7, 8, 9, 79, 80, 127, 128, 255, 256, 2**15, 2**16 - 1, 2**31 - 1, 2**32 - 1)
_NUMBERS = (
    *("0", "-1", "1", "-0.0", "1.5", "13", "32768", "4294967296", "1e308", "1e999", "1e-400"),
    *("nan", "inf", "٣", "²", "9" * 20, "9" * 400, "9" * 5000, "0." + "0" * 400 + "1"),
)
_SCRAPS = (
    *(text.encode() for text in "\0\t\n\r\f\x1a \"',;.:=\\{}[]()<>&%$#*?-\ufeff\u2028\xa0ßİ頭"),
    *(b"\r\n", b"\xff", b"\xe9", b"\xed\xa0\x80", b"\\ud800", b"\\u0000", b"''", b'""', b"../"),
)
_VALUES: tuple[Any, ...] = (
    *(None, True, 0, -1, 1.5, 2**63, 10**400, 1e308, float("nan"), float("inf")),
    *("", " ", "x", "1", "\0", "\ud800", "../x", "9999-99-99", "x" * 5000, [], [[]], [None], {}),
    {"": {}},
)
_CELLS = (
    *(None, 0, -1, 0.5, 1e15, 1.7e308, -1.7e308, 5e-324),
    *("", " a", "<1e999", "²", "a\nb", "9999-12-31", "0001-01-01", "2014-02", "x" * 300),
)
_TOKEN = re.compile(rb'"[^"\n]{,80}"|\\[a-z]+|-?[0-9.]+|\w+|\s+|.', re.DOTALL)


def damage_bytes(rng: Random, data: bytes) -> bytes:
    """For binary formats, whose sizes and offsets are the numbers that matter."""
    out = bytearray(data)
    for _ in range(rng.choice((1, 1, 1, 2, 3, 8))):
        if not out:
            break
        # Much of such a file is padding, where damage shows nothing.
        places = [rng.randrange(len(out)) for _ in range(12)]
        at = next((place for place in places if out[place] not in b"\0 "), places[0])
        size = rng.choice((1, 2, 4, 8))
        match rng.randrange(12):
            case 0 | 1 | 2:
                out[at] ^= 1 << rng.randrange(8)
            case 3 | 4 | 5 | 6:
                edge = rng.choice(_EDGES) % 256**size
                at -= at % size
                out[at : at + size] = edge.to_bytes(size, rng.choice(("big", "little")))
            case 7 | 8:
                out[at : at + size] = rng.randbytes(size)
            case 9 | 10:
                piece = out[places[-1] :][: rng.choice((2, 8, 24, 80))]
                out[at : at + len(piece)] = piece
            case _:
                del out[at : rng.choice((at + 1, at + 80, len(out)))]
    return bytes(out)


def damage_text(rng: Random, data: bytes) -> bytes:
    """Words, numbers and lines are lost, repeated, swapped and replaced."""
    if rng.random() < 0.1:
        return damage_bytes(rng, data)
    pieces = data.splitlines(keepends=True) if rng.random() < 0.2 else _TOKEN.findall(data)
    for _ in range(rng.choice((1, 1, 1, 2, 3, 6))):
        if not pieces:
            break
        at, other = rng.randrange(len(pieces)), rng.choice(pieces)
        match rng.randrange(10):
            case 0 | 1:
                del pieces[at : at + rng.choice((1, 1, 1, 3, 20, len(pieces)))]
            case 2:
                run = b"".join(pieces[at : at + rng.randint(1, 3)])[:200] or b" "
                # The longest runs show up work that grows with the square of the size.
                times = rng.choices((1, 2, 30, 1200, 200_000 // len(run)), (20, 10, 10, 8, 1))
                pieces.insert(at, run * times[0])
            case 3:
                pieces.insert(at, other)
            case 4 | 5:
                pieces.insert(at, rng.choice(_SCRAPS))
            case 6 | 7:
                numbers = [i for i, piece in enumerate(pieces) if piece[-1:].isdigit()]
                pieces[rng.choice(numbers or [at])] = rng.choice(_NUMBERS).encode()
            case _:
                alike = [piece for piece in pieces if _sort(piece) == _sort(pieces[at])]
                pieces[at] = rng.choice(alike)
    return b"".join(pieces)


def damage_json(rng: Random, data: bytes) -> bytes:
    """Mostly still JSON, or lines of it, but of another shape."""
    if rng.random() < 0.3:
        return damage_text(rng, data)
    try:
        documents = [json.loads(data)]
    except ValueError:
        documents = list(map(json.loads, data.splitlines()))
    slots = _slots(documents)
    for holder, key in rng.sample(slots, min(len(slots), rng.choice((1, 1, 2, 3)))):
        values = rng.choice((_VALUES, [donor[donor_key] for donor, donor_key in slots]))
        # A value of the same type gets past the first checks, to the code behind them.
        alike = [value for value in values if type(value) is type(holder[key])]
        holder[key] = deepcopy(rng.choice(rng.choice((values, alike, alike)) or values))
    if rng.random() < 0.2:
        holder, key = rng.choice(slots)
        del holder[key]
    return "".join(json.dumps(document) + "\n" for document in documents).encode()


def damage_cells(rng: Random, data: bytes) -> bytes:
    """Still Dataset-JSON, but with odd cells, columns that are all alike, and other types."""
    document = json.loads(data)
    rows, columns = document["rows"], document["columns"]
    for _ in range(rng.choice((1, 2, 5))):
        index = rng.randrange(len(columns))
        if rng.random() < 0.2:
            columns[index] = rng.choice(columns) | {"name": columns[index]["name"]}
        value = rng.choice(rng.choice((_CELLS, _CELLS, rng.choice(rows))))
        for row in rng.choice((rows, rng.choices(rows, k=1), rng.choices(rows, k=4))):
            row[index] = value
    document["rows"] = rng.choice((rows, rows, rows, rows[:1], [], rows + rows[:2]))
    return json.dumps(document | {"records": len(document["rows"])}).encode()


def damage_toml(rng: Random, data: bytes) -> bytes:
    """Mostly still TOML, but with other texts and numbers."""
    if rng.random() < 0.4:
        return damage_text(rng, data)
    values = list(re.finditer(rb'(?<=[ \[]")[^"\n]+(?=")|(?<== )[0-9.]+', data))
    span = rng.choice(values)
    new = rng.choice((damage_text(rng, span[0]), rng.choice(values)[0]))
    return data[: span.start()] + new + data[span.end() :]


def damage_markup(rng: Random, data: bytes) -> bytes:
    """Mostly still XML, but with other attributes, texts and elements."""
    if rng.random() < 0.25:
        return damage_text(rng, data)
    for _ in range(rng.choice((1, 1, 2, 4))):
        pattern = rng.choice((rb'(?<==")[^"]*', rb"(?<=>)[^<\n]+", rb' [\w:]+="[^"]*"', None))
        spans = list(re.finditer(pattern or rb"(?s)<([\w:]+)[^>]*>[^<]*</\1>", data))
        if spans:
            span, others = rng.choice(spans), [b"", *(other[0] for other in spans)]
            new = rng.choice((b"", rng.choice(others), rng.choice(_NUMBERS).encode()))
            data = data[: span.start()] + new + data[span.end() :]
    return data


def damage_archive(rng: Random, data: bytes) -> bytes:
    """A checksum stops most damage to a ZIP file at the door, so it is mostly done inside."""
    if rng.random() < 0.25:
        return damage_bytes(rng, data)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    name = rng.choice(list(parts))
    parts[name] = damage_markup(rng, parts[name])
    if rng.random() < 0.03:
        del parts[name]
    return zipped(parts)


def damage_gzip(rng: Random, data: bytes) -> bytes:
    if rng.random() < 0.4:
        return damage_bytes(rng, data)
    return gzip.compress(damage_json(rng, gzip.decompress(data)), 1, mtime=0)


def _sort(piece: bytes) -> bytes | bool:
    first = piece[:1]
    return first if first in b'"\\' else first.isalpha()


def _slots(value: Any) -> list[tuple[Any, Any]]:
    """Each list or object within `value`, with each of its keys."""
    keys = list(value) if isinstance(value, dict) else range(len(value))
    inner = (value[key] for key in keys if isinstance(value[key], dict | list))
    return [(value, key) for key in keys] + [slot for item in inner for slot in _slots(item)]
