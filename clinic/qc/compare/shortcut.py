"""A shortcut that proves whole rows equal without looking at each cell, and does nothing else.

Every cell that it does not prove equal goes through `cells.unequal_cells`.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, starmap, zip_longest
from operator import eq, ne

from clinic.datasets.column import Codes, rows_of, widen
from clinic.datasets.fixedwidth import BLOCK_ROWS, FixedWidth, picker
from clinic.datasets.values import VarType
from clinic.qc.compare.cells import Cells, unequal_cells
from clinic.qc.compare.rows import Paired, mask_of

#: Below this, reading every cell is as quick.
MIN_ROWS = 4096
_MAX_HELD_BYTES = 20 * 2**20

#: For each row of a dataset, bytes that two rows share only if their values are equal.
Records = Iterable[bytes]


def all_unequal_cells(paired: Paired) -> list[Cells]:
    """What `unequal_cells` gives for every variable."""
    names = list(paired.variables)
    if len(paired) < MIN_ROWS:
        return list(unequal_cells(paired, names))
    # One variable that differs throughout would leave no row to be proved equal.
    sample = paired.sample
    busy = {c.variable.key for c in unequal_cells(sample, names) if len(c) * 50 > len(sample)}
    quiet = [name for name in names if name not in busy]
    in_step = paired.base.whole and paired.other.whole
    stored, records = _stored_records(paired, quiet)
    found = list(unequal_cells(paired, stored, _unproven(paired, *records))) if stored else []
    # Columns in the same order are compared at once anyway.
    coded = [] if in_step else _without(quiet, stored)
    if coded:
        found += unequal_cells(paired, coded, _unproven(paired, *_coded_records(paired, coded)))
    found += unequal_cells(paired, _without(names, stored + coded))
    order = {name: index for index, name in enumerate(names)}
    return sorted(found, key=lambda cells: order[cells.variable.key])


def same_throughout(paired: Paired, names: Sequence[str]) -> bool:
    """Whether stored bytes prove these variables of two whole datasets equal, row by row."""
    if not MIN_ROWS <= len(paired.base) == len(paired.other):
        return False
    sources, widths = _stored_alike(paired, filter(paired.variables.__contains__, names))
    if len(widths) < len(names):
        return False
    return all(starmap(eq, zip_longest(*(_laid_out(source, widths) for source in sources))))


def _without(names: Iterable[str], done: Iterable[str]) -> list[str]:
    taken = set(done)
    return [name for name in names if name not in taken]


def _unproven(paired: Paired, ours: Records, theirs: Records) -> list[int]:
    """The positions whose records differ. The base's paired rows are in their own order."""
    base, other = paired.base, paired.other
    if not base.whole:
        ours = compress(ours, mask_of(base.numbers, base.dataset.n_rows))
    if not other.whole:
        theirs = map(list(theirs).__getitem__, other.numbers)
    return rows_of(bytes(map(ne, ours, theirs)))


def _stored_records(paired: Paired, names: Sequence[str]) -> tuple[list[str], list[Records]]:
    """The variables whose stored bytes can be compared, and those bytes."""
    sources, widths = _stored_alike(paired, names)
    size = sum(widths.values())
    records: list[Records] = [_rows(_laid_out(source, widths), size) for source in sources]
    if not paired.other.whole and size * paired.other.dataset.n_rows > _MAX_HELD_BYTES:
        records = list(map(_digests, records))
    return list(widths), records


def _stored_alike(paired: Paired, names: Iterable[str]) -> tuple[list[FixedWidth], dict[str, int]]:
    """The two files, and the widths of the variables in which equal bytes mean equal values."""
    base, other = paired.base.dataset.source, paired.other.dataset.source
    if not (isinstance(base, FixedWidth) and isinstance(other, FixedWidth)):
        return [], {}
    widths = {}
    for name in sorted(names, key=lambda name: base.fields[name].offset):
        lengths = {base.fields[name].length, other.fields[name].length}
        if paired.variables[name].type is VarType.CHAR:
            alike = base.encoding == other.encoding
        else:
            alike = base.numbers == other.numbers and len(lengths) == 1
        if alike:
            widths[name] = max(lengths)
    return [base, other], widths


def _laid_out(source: FixedWidth, widths: dict[str, int]) -> Iterator[bytes | bytearray]:
    """Blocks of rows with just these fields, in this order, and text padded to these widths."""
    moves, size, stored_size = [], 0, source.row_length
    for name, width in widths.items():
        field = source.fields[name]
        moves += [(field.offset + byte, size + byte) for byte in range(field.length)]
        size += width
    as_stored = size == stored_size == len(moves) and all(old == new for old, new in moves)
    for block in source.blocks():
        if as_stored:
            yield block
            continue
        stored, rows = bytearray(block), bytearray(b" ") * (len(block) // stored_size * size)
        for old, new in moves:
            rows[new::size] = stored[old::stored_size]
        yield rows


def _rows(blocks: Iterable[bytes | bytearray], size: int) -> Records:
    return chain.from_iterable(picker(size, size, len(b) // size).unpack(b) for b in blocks)


def _digests(records: Records) -> Records:
    """Rows in another order are held in memory, where SHA-256 stands in for too many of them."""
    from hashlib import sha256  # Slow to import.

    return map(type(sha256()).digest, map(sha256, records))


def _coded_records(paired: Paired, names: Sequence[str]) -> list[Records]:
    """Each row's codes, where one code means one value on both sides."""
    base, other = paired.base.dataset, paired.other.dataset
    ours, theirs = base.columns(names), other.columns(names)
    shared = [a.codes_for(b) for a, b in zip(ours, theirs, strict=True)]
    widths = [1 if isinstance(codes, bytes) else codes.itemsize for codes in shared]
    return [
        _rows(_packed(codes, widths), sum(widths))
        for codes in ([column.codes for column in ours], shared)
    ]


def _packed(columns: Sequence[Codes], widths: Sequence[int]) -> Iterator[bytearray]:
    size = sum(widths)
    for start in range(0, len(columns[0]), BLOCK_ROWS):
        n_rows = min(BLOCK_ROWS, len(columns[0]) - start)
        rows, offset = bytearray(n_rows * size), 0
        for codes, width in zip(columns, widths, strict=True):
            run = codes[start : start + BLOCK_ROWS]
            raw = bytearray(widen(run) if width > 1 else run)
            for byte in range(width):
                rows[offset + byte :: size] = raw[byte::width]
            offset += width
        yield rows
