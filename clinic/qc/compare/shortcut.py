"""A shortcut for XPT and SAS7BDAT that proves rows equal from their bytes, and nothing else.

Every cell that it does not prove equal goes through `cells.unequal_cells`.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from operator import ne

from clinic.datasets.column import rows_of
from clinic.datasets.fixedwidth import BLOCK_ROWS, Field, FixedWidth, picker
from clinic.datasets.values import VarType
from clinic.qc.compare.cells import Cells, unequal_cells
from clinic.qc.compare.rows import Paired

#: Below this, reading every cell is as quick.
MIN_ROWS = 4096

_DIGEST_BYTES = 32


def all_unequal_cells(paired: Paired) -> list[Cells]:
    """What `unequal_cells` gives for every variable."""
    base, other = paired.base.dataset.source, paired.other.dataset.source
    names = list(paired.variables)
    if len(paired) < MIN_ROWS or not (
        isinstance(base, FixedWidth) and isinstance(other, FixedWidth)
    ):
        return list(unequal_cells(paired, names))
    # One variable that differs throughout would leave no row to be proved equal.
    sample = paired.sample
    busy = {c.variable.key for c in unequal_cells(sample, names) if len(c) * 50 > len(sample)}
    quiet = [n for n in names if n not in busy and _bytes_tell(paired, n, base, other)]
    found = list(unequal_cells(paired, sorted(set(names).difference(quiet))))
    if quiet:
        layouts = _Layout.common(quiet, base, other)
        in_step = paired.base.whole and paired.other.whole
        unproven = _by_bytes(*layouts) if in_step else _by_digest(paired, *layouts)
        found += unequal_cells(paired, quiet, unproven) if unproven else ()
    order = {name: index for index, name in enumerate(names)}
    return sorted(found, key=lambda cells: order[cells.variable.key])


def _bytes_tell(paired: Paired, name: str, base: FixedWidth, other: FixedWidth) -> bool:
    """Whether equal bytes in the two files mean equal values."""
    if paired.variables[name].type is VarType.CHAR:
        return base.encoding == other.encoding
    return base.numbers == other.numbers and base.fields[name].length == other.fields[name].length


@dataclass(frozen=True)
class _Layout:
    """How to copy one file's rows into a layout that both files share."""

    source: FixedWidth
    #: The offset in the file's row, and in the shared row, of each byte.
    moves: Sequence[tuple[int, int]]
    row_length: int

    @staticmethod
    def common(names: Iterable[str], *sources: FixedWidth) -> list["_Layout"]:
        shared, size = {}, 0
        for name in sorted(names, key=lambda name: sources[0].fields[name].offset):
            shared[name] = Field(size, max(source.fields[name].length for source in sources))
            size += shared[name].length
        return [
            _Layout(
                source,
                [
                    (source.fields[name].offset + byte, field.offset + byte)
                    for name, field in shared.items()
                    for byte in range(source.fields[name].length)
                ],
                size,
            )
            for source in sources
        ]

    def blocks(self) -> Iterator[bytes]:
        """Runs of BLOCK_ROWS shared rows. Text that is shorter here is padded with blanks."""
        old, new = self.source.row_length, self.row_length
        as_stored = old == new == len(self.moves) and all(a == b for a, b in self.moves)
        for block in _even_blocks(self.source.blocks(), old * BLOCK_ROWS):
            if as_stored:
                yield block
                continue
            stored, shared = bytearray(block), bytearray(b" ") * (len(block) // old * new)
            for origin, target in self.moves:
                shared[target::new] = stored[origin::old]
            yield bytes(shared)

    def records(self, block: bytes) -> tuple[bytes, ...]:
        size = self.row_length
        return picker(size, size, len(block) // size).unpack(block)


def _by_bytes(base: _Layout, other: _Layout) -> list[int]:
    """The rows that differ, where both files have them in the same order."""
    rows: list[int] = []
    for index, (ours, theirs) in enumerate(zip(base.blocks(), other.blocks(), strict=True)):
        if ours != theirs:
            numbers = range(index * BLOCK_ROWS, (index + 1) * BLOCK_ROWS)
            rows += compress(numbers, map(ne, base.records(ours), other.records(theirs)))
    return rows


def _by_digest(paired: Paired, base: _Layout, other: _Layout) -> list[int]:
    """The same for any order. A row's SHA-256 stands in for it, so no file is held in memory."""
    ours, theirs = _digests(base), _digests(other)
    pairs = (
        map(ours.__getitem__, paired.base.numbers),
        map(theirs.__getitem__, paired.other.numbers),
    )
    return rows_of(bytes(map(ne, *pairs)))


def _digests(layout: _Layout) -> list[bytes]:
    from hashlib import sha256  # Slow to import.

    digest = type(sha256()).digest
    digests: list[bytes] = []
    for block in layout.blocks():
        digests += map(digest, map(sha256, layout.records(block)))
    return digests


def _even_blocks(blocks: Iterable[bytes], size: int) -> Iterator[bytes]:
    rest = b""
    for block in blocks:
        rest += block
        while len(rest) >= size:
            yield rest[:size]
            rest = rest[size:]
    if rest:
        yield rest
