"""Writes a Dataset as SAS7BDAT, in each of the layouts that clinic reads."""

import re
import struct
from pathlib import Path

from clinic.datasets.sas7bdat.header import MAGIC
from clinic.datasets.values import Special, VarType

HEADER_SIZE = 1024

_FORMATS = {"date": "DATE9.", "datetime": "DATETIME20.", "time": "TIME8."}
_ENCODINGS = {"utf-8": 20, "latin-1": 29, "cp1252": 62, "cp932": 138}
_PLAIN, _MOVED, _COMPRESSED, _DELETED, _ARRIVED = 0, 3, 4, 5, 6


def write_sas7bdat(
    dataset,
    path,
    *,
    compression=None,
    word=8,
    order="<",
    encoding="utf-8",
    page_size=65536,
    deleted=(),
    moved=(),
    amended=False,
):
    """`compression` is None, "rle" or "rdc". A variable with no length takes its longest value's.

    The 0-based rows in `deleted` are stored and marked so. Those in `moved` of a compressed file
    lie on its last pages, and so does the text of an `amended` file.
    """
    columns, lengths = [], []
    for variable, column in zip(dataset.variables, dataset.columns(dataset.names), strict=True):
        if variable.type is VarType.NUM:
            length = variable.length or 8
            columns.append(column.map(lambda v, n=length: _number(v, n, order, word)))
        else:
            raw = column.map(lambda value: (value or "").encode(encoding))
            length = variable.length or max(map(len, raw.values), default=0) or 1
            columns.append(raw.map(lambda cell, n=length: cell.ljust(n)[:n]))
        lengths.append(length)
    rows = map(b"".join, zip(*columns, strict=True))
    page_size = max(page_size, -(-(sum(lengths) + 1024) // 1024) * 1024)
    with open(path, "wb") as out:
        pages = _Pages(out, word, order, page_size)
        metadata = _Metadata(dataset, lengths, pages, encoding)
        subheaders, texts = metadata.subheaders(compression, len(deleted))
        out.seek(HEADER_SIZE)
        for subheader, kind in subheaders[:2] + ([] if amended else texts) + subheaders[2:]:
            pages.add(subheader, _PLAIN, kind)
        if compression:
            _add_compressed(pages, rows, {"rle": rle, "rdc": rdc}[compression], deleted, moved)
        else:
            _add_plain(pages, rows, dataset.n_rows, sum(lengths), deleted)
        pages.flush()
        pages.subheader_type = 0x0400
        for subheader, kind in texts if amended else ():
            pages.add(subheader, _PLAIN, kind)
        pages.flush()
        out.seek(HEADER_SIZE + page_size - len(subheaders[0][0]) + 15 * word)
        out.write(pages.pack("W", pages.n_mixed_rows))
        out.seek(0)
        out.write(_header(dataset.name.upper().encode(encoding), pages, encoding))
    return Path(path)


def rle(row):
    out = bytearray()
    for found in re.finditer(rb"(?s)(.)\1{2,4000}|(?:(?!(.)\2\2).){1,8000}", row):
        size, byte = len(found[0]), found[1]
        filler = b"@ \0".find(byte) if byte else -1
        if byte is None and size <= 64:
            out += bytes([0x80 + size - 1]) + found[0]
        elif byte is None:
            out += bytes([0x20 + size - 96]) if 96 <= size < 112 else (size - 64).to_bytes(2, "big")
            out += found[0]
        elif filler >= 0 and size < 17:
            out.append(0xD0 + 16 * filler + size - 2)
        elif filler >= 0:
            out += (0x5000 + 0x1000 * filler + size - 17).to_bytes(2, "big")
        else:
            out += (
                bytes([0xC0 + size - 3]) if size < 18 else (0x4000 + size - 18).to_bytes(2, "big")
            )
            out += byte
    return bytes(out)


def rdc(row):
    items, at = [], 0
    while at < len(row):
        run = len(re.match(rb"(?s)(.)\1{,4000}", row[at:])[0])
        start = row.rfind(row[at : at + 3], max(0, at - 4098), at) if at + 3 <= len(row) else -1
        size = 1
        if run >= 19:
            size, item = run, [0x10 + (run - 19) % 16, (run - 19) // 16, row[at]]
        elif run >= 3:
            size, item = run, [run - 3, row[at]]
        elif start >= 0:
            limit = min(271, at - start, len(row) - at)
            size = next((n for n in range(limit) if row[start + n] != row[at + n]), limit)
            high, low = divmod(at - start - 3, 16)
            item = [16 * size + low, high] if size < 16 else [0x20 + low, high, size - 16]
        else:
            item = [row[at]]
        items.append(bytes(item))
        at += size
    out = bytearray()
    for first in range(0, len(items), 16):
        group = items[first : first + 16]
        flags = sum(0x8000 >> index for index, item in enumerate(group) if len(item) > 1)
        out += flags.to_bytes(2, "big") + b"".join(group)
    return bytes(out)


def _number(value, length, order, word):
    if isinstance(value, float):
        cell = struct.pack(">d", value)
    else:
        letter = value.value if isinstance(value, Special) else "."
        # Windows, which writes the 32-bit layout, stores the letter, and Unix its place.
        tag = ord(letter) if word == 4 else "_.ABCDEFGHIJKLMNOPQRSTUVWXYZ".index(letter)
        cell = bytes([255, 255, 255 - tag, 0, 0, 0, 0, 0])
    return cell[:length] if order == ">" else cell[:length][::-1]


class _Pages:
    def __init__(self, out, word, order, size):
        self.out, self.word, self.order, self.size = out, word, order, size
        self.subheader_type = 0x0000
        self.count = self.n_mixed_rows = 0
        self.items = []
        self.used = 0

    def pack(self, fields, *values):
        return struct.pack(self.order + fields.replace("W", "IQ"[self.word == 8]), *values)

    def rows_start(self):
        return -(-(4 * self.word + 8 + 3 * self.word * len(self.items)) // 8) * 8

    def room(self):
        return self.size - self.rows_start() - self.used

    def add(self, data, flag, kind):
        """Returns the 1-based numbers of the page and of the pointer."""
        if len(data) + 3 * self.word + 8 > self.room():
            self.flush()
        self.items.append((data, flag, kind))
        self.used += len(data)
        return self.count + 1, len(self.items)

    def flush(self, rows=(), marks=""):
        if not (self.items or rows):
            return
        page, end, table = bytearray(self.size), self.size, b""
        for data, flag, kind in self.items:
            page[end - len(data) : end] = data
            end -= len(data)
            table += self.pack("WWBB", end, len(data), flag, kind) + bytes(self.word - 2)
        code = self.subheader_type if not rows else 0x0200 if self.items else 0x0100
        self.n_mixed_rows += len(rows) if self.items else 0
        body = b"".join(rows)
        if "1" in marks:
            code |= 0x0080
            n_bytes = -(-len(marks) // 8)
            body += bytes(2) + int(marks.ljust(8 * n_bytes, "0"), 2).to_bytes(n_bytes, "big")
        top = self.pack("WHHHH", 2, code, len(self.items) + len(rows), len(self.items), 0)
        head = (bytes(3 * self.word) + top + table).ljust(self.rows_start(), b"\0")
        page[: len(head) + len(body)] = head + body
        self.out.write(page)
        self.count, self.items, self.used = self.count + 1, [], 0


def _add_plain(pages, rows, n_rows, row_length, deleted):
    done = 0
    while done < n_rows:
        fitting = max(0, 8 * (pages.room() - 3) // (8 * row_length + 1))
        numbers = range(done, min(n_rows, done + fitting, done + 60_000))
        marks = "".join("01"[number in deleted] for number in numbers) if deleted else ""
        pages.flush([next(rows) for _ in numbers], marks)
        done += len(numbers)


def _add_compressed(pages, rows, compress, deleted, moved):
    departures = []
    for number, row in enumerate(rows):
        packed = compress(row)
        if number in deleted:
            pages.add(packed[: len(row)], _DELETED, 1)
        elif len(packed) >= len(row):
            pages.add(row, _PLAIN, 1)
        elif number in moved:
            departures.append((pages.add(b"", _MOVED, 1), packed))
        else:
            pages.add(packed, _COMPRESSED, 1)
    links = [(source, pages.add(packed, _ARRIVED, 1)) for source, packed in departures]
    pages.flush()
    end = pages.out.tell()
    for (page, pointer), target in links:
        pages.out.seek(HEADER_SIZE + (page - 1) * pages.size + (1 + 3 * pointer) * pages.word + 8)
        pages.out.write(pages.pack("WW", *target))
    pages.out.seek(end)


class _Metadata:
    def __init__(self, dataset, lengths, pages, encoding):
        self.dataset, self.lengths, self.encoding = dataset, lengths, encoding
        self.pack, self.word = pages.pack, pages.word
        self.texts = [bytearray(8)]

    def reference(self, text):
        raw = (text or "").encode(self.encoding)
        if len(self.texts[-1]) + len(raw) > 800:
            self.texts.append(bytearray(8))
        offset = len(self.texts[-1])
        self.texts[-1] += raw + b" " * (-len(raw) % 4)
        return self.pack("3H", len(self.texts) - 1, offset, len(raw))

    def framed(self, signature, content):
        """A subheader of variable length states what remains of it."""
        size = self.pack("H6x", len(content) + 8)
        return self.signature(signature) + size + content + bytes(self.word + 4), 1

    def signature(self, signature):
        return self.pack("W", signature % 256**self.word)

    def subheaders(self, compression, n_deleted):
        """Those that describe, and those that hold text, each with its kind."""
        dataset, word, variables = self.dataset, self.word, self.dataset.variables
        size = bytearray(b"\xf7" * 4).ljust(480 if word == 4 else 808, b"\0")
        size[5 * word : 8 * word] = self.pack("WWW", sum(self.lengths), dataset.n_rows, n_deleted)
        size[-118:-112] = self.reference({"rle": "SASYZCRL", "rdc": "SASYZCR2"}.get(compression))
        size[-130:-124] = self.reference(dataset.label)
        count = (b"\xf6" * 4).ljust(word, b"\0") + self.pack("WW", len(variables), 0)
        names, attributes, offset = [], [], 0
        for variable, length in zip(variables, self.lengths, strict=True):
            code = 1 if variable.type is VarType.NUM else 2
            names.append(self.reference(variable.name) + bytes(2))
            attributes.append(self.pack("WI2xBx", offset, length, code))
            offset += length
        lists = [
            self.framed(signature, b"".join(entries[first : first + 50]))
            for signature, entries in ((-1, names), (-4, attributes))
            for first in range(0, len(entries), 50)
        ]
        formats = [(self.format(variable), 0) for variable in variables]
        texts = [self.framed(-3, bytes(text[8:])) for text in self.texts]
        return [(bytes(size), 0), (count, 0), *lists, *formats], texts

    def format(self, variable):
        format_, *sizes = _split(variable.format or _FORMATS.get(variable.kind))
        informat, *in_sizes = _split(variable.informat)
        references = b"".join(map(self.reference, (informat, format_, variable.label)))
        numbers = self.pack("4H8x", *sizes, *in_sizes)
        return self.signature(-1026) + bytes(2 * self.word) + numbers + references + bytes(6)


def _split(format_):
    name, _, decimals = (format_ or "").partition(".")
    stem = name.rstrip("0123456789")
    return stem, int(name[len(stem) :] or 0), int(decimals or 0)


def _header(name, pages, encoding):
    header, wide = bytearray(MAGIC.ljust(HEADER_SIZE, b"\0")), pages.word == 8
    header[32] = header[35] = 0x33 if wide else 0x22
    header[37] = pages.order == "<"
    header[70] = _ENCODINGS[encoding]
    header[84:160] = b"SAS FILE" + name.ljust(64) + b"DATA"
    sizes = pages.pack("IIW8x", HEADER_SIZE, pages.size, pages.count) + b"9.0401M5Linux"
    header[196 + 4 * wide : 196 + 4 * wide + len(sizes)] = sizes
    return header
