"""Every operation on codes gives what the same operation on a plain list gives."""

import random

import pytest

from clinic.datasets.column import Column, group_ids, rows_of, zip_columns


def holds(column, cells):
    assert list(column) == cells
    assert list(column.values) == list(dict.fromkeys(cells))
    assert isinstance(column.codes, bytes) == (len(column.values) <= 256)


@pytest.mark.parametrize("seed", range(40))
def test_operations_agree_with_lists(seed):
    rand = random.Random(seed)
    n_rows = rand.choice([0, 1, 2, 50, 700, 5000])
    sizes = rand.choices([1, 2, 16, 256, 257, 9000], k=rand.randint(1, 8))
    lists = [[rand.randrange(size) for _ in range(n_rows)] for size in sizes]
    columns = [Column.of(cells) for cells in lists]
    first, cells = columns[0], lists[0]
    rows = rand.choices(range(n_rows), k=n_rows // 2) if n_rows else []

    holds(first, cells)
    holds(first.map(lambda value: value % 300), [value % 300 for value in cells])
    holds(first.take(rows), [cells[row] for row in rows])
    holds(zip_columns(columns), list(zip(*lists, strict=True)))
    assert group_ids(columns).codes == zip_columns(columns).codes
    assert rows_of(first.mask(lambda v: v == 1)) == [i for i, v in enumerate(cells) if v == 1]
    assert first.counts() == [len(group) for group in first.groups()]
    assert sum(first.counts()) == n_rows
