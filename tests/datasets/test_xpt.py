import json
import math
import pickle
import random

import pytest

from clinic import ClinicError, read_dataset
from clinic.datasets.dataset import Dataset
from clinic.datasets.values import Special, is_missing
from clinic.datasets.xpt import ibm_numbers
from tests.writers import ibm, write_xpt


def assert_as_expected(dataset, expected):
    """Holds a dataset to one of the `.expected.json` files of the public test data."""
    assert (dataset.name, dataset.label) == (expected["name"], expected["label"])
    assert dataset.n_rows == expected["n_rows"]
    columns = dataset.columns(dataset.names)
    for variable, column, wanted in zip(
        dataset.variables, columns, expected["columns"], strict=True
    ):
        for attribute in ("name", "type", "label", "length", "format"):
            assert getattr(variable, attribute) == wanted[attribute]
        assert sum(map(is_missing, column)) == wanted["n_missing"]
        if wanted.get("sum") is not None:
            assert math.fsum(v for v in column if isinstance(v, float)) == wanted["sum"]
    for key, row in (("first_row", 0), ("last_row", -1)):
        if expected[key] is not None:
            cells = [None if is_missing(column[row]) else column[row] for column in columns]
            assert cells == [None if cell == "" else cell for cell in expected[key]]


def test_every_public_file_matches_its_expected_values(shared):
    paths = sorted((shared / "data/formats/xpt").glob("*.xpt"))
    assert len(paths) >= 16
    for path in paths:
        expected = json.loads(path.with_suffix(".xpt.expected.json").read_text("utf-8"))
        if "error" in expected:
            with pytest.raises(ClinicError, match="PROC CPORT"):
                read_dataset(path)
            continue
        assert_as_expected(read_dataset(path, expected["encoding"]), expected)
        for member in expected.get("members", ()):
            assert_as_expected(read_dataset(path, member=member["name"]), member)


@pytest.fixture
def wide(tmp_path):
    columns = {"ID": [f"S{n}".ljust(97, "x") for n in range(9)], "X": range(9)}
    return write_xpt(Dataset.from_columns("ADSL", columns), tmp_path / "adsl.xpt")


def test_numbers_survive_the_ibm_format():
    rand = random.Random(1)
    values = [rand.uniform(-1, 1) * 10 ** rand.randint(-60, 60) for _ in range(2000)]
    values += [0.0, 1.0, None, *Special]
    assert ibm_numbers([ibm(value) for value in values]) == values


@pytest.mark.parametrize("n_rows", range(12))
def test_padding_is_not_taken_for_short_rows(tmp_path, n_rows):
    dataset = Dataset.from_columns("A", {"X": range(n_rows), "C": ["a"] * n_rows})
    assert read_dataset(write_xpt(dataset, tmp_path / "a.xpt")).n_rows == n_rows


def test_every_cut_is_refused(wide):
    whole = wide.read_bytes()
    rows_start = whole.index(b"S0x")
    for size in {1, 79, len(whole) - 1, *range(80, len(whole), 80)} - {rows_start}:
        wide.write_bytes(whole[:size])
        with pytest.raises(ClinicError, match=r"adsl\.xpt: truncated"):
            read_dataset(wide)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "empty"), (b"**COMPRESSED** " * 16, "CPORT"), (b"A,B\n1,2\n", "not a SAS transport")],
)
def test_other_files_are_refused_by_name(wide, content, cause):
    wide.write_bytes(content)
    with pytest.raises(ClinicError, match=cause):
        read_dataset(wide)


def test_a_second_member_is_not_passed_over_in_silence(wide, tmp_path):
    second = write_xpt(Dataset.from_columns("TWO", {"Y": [7]}), tmp_path / "two.xpt")
    wide.write_bytes(wide.read_bytes() + second.read_bytes()[240:])
    first = read_dataset(wide)
    assert first.n_rows == 9
    assert "TWO" in first.findings[0].message
    assert list(read_dataset(wide, member="two").column("y")) == [7]


def test_text_in_another_encoding_names_the_cell_and_the_flag(tmp_path):
    path = write_xpt(Dataset.from_columns("A", {"T": ["a", "µg"]}), tmp_path / "a.xpt", "cp1252")
    with pytest.raises(ClinicError, match=r"row 2, T.*--encoding"):
        read_dataset(path).column("T")
    assert read_dataset(path, "cp1252").column("T")[1] == "µg"


def test_columns_never_come_from_a_file_that_has_changed(wide):
    dataset = pickle.loads(pickle.dumps(read_dataset(wide)))
    assert dataset.column("x")[8] == 8
    write_xpt(Dataset.from_columns("ADSL", {"ID": ["a"], "X": [1]}), wide)
    with pytest.raises(ClinicError, match="changed while"):
        dataset.column("id")
