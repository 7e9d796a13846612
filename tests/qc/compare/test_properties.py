"""Seeded properties: one change is found and nothing else, and shortcuts change no result."""

from collections import Counter
from dataclasses import replace
from itertools import product
from random import Random

import pytest

from clinic.datasets import fixedwidth, xpt
from clinic.datasets.dataset import Dataset, Variable
from clinic.datasets.readers import read_dataset
from clinic.datasets.values import Kind, Special, VarType
from clinic.qc.compare import rows as rows_module
from clinic.qc.compare import shortcut
from clinic.qc.compare.folders import compare
from clinic.settings.compare import CompareSettings
from tests.qc.compare.support import WRITERS, save

KEYS = ["USUBJID", "AESEQ"]
WORDS = ["A", "a", " A", "AB", "A,B", 'say "A"', "1", "01", "1.0", "é", "日本", "A\nB", "A\tB"]
NUMBERS = [0, 1, -1, 0.1, 1 / 3, 1e-9, 9e-9, 2**53 - 1, 2**53 - 2, -1e30, 4761]
VARIABLES = [
    Variable("USUBJID", VarType.CHAR, "Subject", 8, ""),
    Variable("AESEQ", VarType.NUM, "Sequence", 8, ""),
    Variable("AETERM", VarType.CHAR, "Term", 12, ""),
    Variable("AVALC", VarType.CHAR, "Result", 12, ""),
    Variable("AVAL", VarType.NUM, "Value", 8, "8.2"),
    Variable("SCORE", VarType.NUM, "Score", 8, ""),
    Variable("ADT", VarType.NUM, "Date", 8, "DATE9.", kind=Kind.DATE),
    Variable("ADTM", VarType.NUM, "Moment", 8, "DATETIME20.", kind=Kind.DATETIME),
]
POOLS = {
    "AETERM": WORDS,
    "AVALC": WORDS,
    "AVAL": NUMBERS,
    "SCORE": range(400),
    "ADT": range(-3, 30000),
    "ADTM": range(1_900_000_000, 1_900_090_000),
}


def random_rows(rand, n_rows):
    return [
        {"USUBJID": f"S{row // 3}", "AESEQ": row % 3}
        | {name: rand.choice(pool) if rand.random() < 0.8 else None for name, pool in POOLS.items()}
        for row in range(n_rows)
    ]


def build(rows, variables=VARIABLES, label="Events"):
    columns = {variable.name: [row[variable.key] for row in rows] for variable in variables}
    return Dataset.from_columns("ADAE", columns, variables, label)


def shuffled(rand, items):
    return rand.sample(items, len(items))


def another(rand, name, old):
    while (new := rand.choice([None, *rand.choices(POOLS[name], k=3)])) == old:
        pass
    return new


def summary(found):
    """Whatever a comparison found."""
    parts = {
        "unequal": found.unequal,
        "noise": found.noise,
        "lost": found.rows_only_base,
        "new": found.rows_only_other,
        "dropped": found.variables_only_base,
        "added": found.variables_only_other,
        "attributes": [(a.variable, a.attribute) for a in found.attributes],
    }
    return {name: part for name, part in parts.items() if part}


def changes(rand, rows, formats):
    """Datasets with one change each, and what should be found."""
    at, name = rand.randrange(len(rows)), rand.choice(list(POOLS))
    order = shuffled(rand, VARIABLES)

    def with_cell(name, value):
        return [row | {name: value} if row is rows[at] else row for row in rows]

    def with_attribute(name, **change):
        return [replace(v, **change) if v.key == name else v for v in order]

    yield rows, order, "Events", {}
    for varied in rand.sample(list(POOLS), 3):
        cells = with_cell(varied, another(rand, varied, rows[at][varied]))
        yield cells, order, "Events", {"unequal": {varied: 1}}
    yield with_cell("AESEQ", 9), order, "Events", {"lost": 1, "new": 1}
    yield rows[:at] + rows[at + 1 :], order, "Events", {"lost": 1}
    yield [*rows, rows[at] | {"USUBJID": "NEW"}], order, "Events", {"new": 1}
    yield [*rows, rows[at]], order, "Events", {"new": 1}
    yield rows, [v for v in order if v.key != name], "Events", {"dropped": (name,)}
    if "csv" in formats:
        return
    yield rows, order, "Other", {"attributes": [("", "dataset_label")]}
    for varied, attribute, value in (
        (name, "label", rand.choice(["", "Other"])),
        ("AETERM", "length", 13),
        ("AVAL", "format", "8.3"),
    ):
        found = {"attributes": [(varied, attribute)]}
        yield rows, with_attribute(varied, **{attribute: value}), "Events", found


@pytest.mark.parametrize("formats", list(product(WRITERS, repeat=2)), ids="-".join)
def test_one_change_in_any_format_is_found_and_nothing_else(tmp_path, formats):
    rand = Random("-".join(formats))
    rows = random_rows(rand, rand.randint(2, 14))
    base = save(build(rows), tmp_path / f"a.{formats[0]}")
    for changed, variables, label, expected in changes(rand, rows, formats):
        dataset = build(shuffled(rand, changed), variables, label)
        result = compare(base, save(dataset, tmp_path / f"b.{formats[1]}"), KEYS)
        assert summary(result.datasets[0]) == expected
        assert result.verdict == ("fail" if expected else "pass")


def naive(base, other):
    """The unequal cells, and the rows on each side only, by a dictionary of rows."""
    ours, theirs = (
        {row[:2]: row for row in zip(*side.columns(v.key for v in VARIABLES), strict=True)}
        for side in (base, other)
    )
    cells = {
        (variable.key, f"USUBJID={key[0]}, AESEQ={key[1]:.0f}")
        for key in ours.keys() & theirs.keys()
        for variable, a, b in zip(VARIABLES, ours[key], theirs[key], strict=True)
        if a != b
    }
    return cells, len(ours.keys() - theirs.keys()), len(theirs.keys() - ours.keys())


@pytest.mark.parametrize("seed", range(48))
def test_shortcuts_find_what_a_naive_comparison_finds(tmp_path, monkeypatch, seed):
    # Small files take the paths of large ones.
    monkeypatch.setattr(shortcut, "MIN_ROWS", 1)
    monkeypatch.setattr(rows_module, "SAMPLE_ROWS", 8)
    for module in (fixedwidth, xpt, shortcut):
        monkeypatch.setattr(module, "BLOCK_ROWS", 37)
    rand = Random(seed)
    monkeypatch.setattr(shortcut, "_MAX_HELD_BYTES", rand.choice([0, 2**20]))
    formats = [("xpt", "xpt"), ("sas7bdat", "sas7bdat"), ("csv", "csv"), ("xpt", "sas7bdat")][
        seed % 4
    ]
    rows = random_rows(rand, rand.choice([40, 450]))
    others, variables = [dict(row) for row in rows], VARIABLES
    for name in rand.sample(list(POOLS), rand.randint(0, 3)):
        for row in rand.sample(others, rand.choice([1, 1, 5, len(rows) // 2])):
            row[name] = another(rand, name, row[name])
    rand.choice(others)["AVAL"] = rand.choice([Special.A, 4761 - 9.09e-13])
    if rand.random() < 0.5:
        others = shuffled(rand, others)
    if rand.random() < 0.5:
        longer = [replace(v, length=20) if v.type is VarType.CHAR else v for v in VARIABLES]
        variables = shuffled(
            rand, [rand.choice(two) for two in zip(VARIABLES, longer, strict=True)]
        )
    for side in (rows, others):
        for _ in range(rand.choice([0, 0, 3])):
            side.pop(rand.randrange(len(side)))
    base = save(build(rows), tmp_path / f"a.{formats[0]}")
    other = save(build(others, variables), tmp_path / f"b.{formats[1]}")

    listing = []
    exact = CompareSettings(exact=True)
    (found,) = compare(base, other, KEYS, settings=exact, listing=listing).datasets
    cells, n_lost, n_new = naive(read_dataset(base), read_dataset(other))
    assert (found.rows_only_base, found.rows_only_other) == (n_lost, n_new)
    assert found.unequal == Counter(name for name, _ in cells)
    # Each cell belongs to one cause.
    assert sum(cause.n_cells for cause in found.causes) == len(cells)
    listed = [row[3:5] for row in listing if row[5] and row[6] and row[3] not in KEYS]
    assert sorted(listed) == sorted(cells)


def test_equal_bytes_in_two_encodings_prove_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(shortcut, "MIN_ROWS", 1)
    rows = [row | {"AETERM": "A", "AVALC": "A"} for row in random_rows(Random(0), 200)]
    rows[77]["AETERM"] = "é"
    path = save(build(rows), tmp_path / "a.xpt")
    (found,) = compare(read_dataset(path), read_dataset(path, "cp1252")).datasets
    assert found.unequal == {"AETERM": 1}
