import gzip
import json
import random
import zlib

import pytest

from clinic import ClinicError, read_dataset
from clinic.datasets.dataset import Dataset
from tests.writers import write_json


def cells(dataset):
    return {name: list(dataset.column(name)) for name in dataset.names}


def one_column(tmp_path, values, records=None, **column):
    path = tmp_path / "adx.json"
    head = {"name": "ADX", "label": "", "columns": [{"name": "X", "label": "", **column}]}
    rows = [[value] for value in values]
    path.write_text(json.dumps({**head, "records": records or len(rows), "rows": rows}), "utf-8")
    return path


def test_the_four_public_adsls_hold_the_same_values(shared):
    folder = shared / "data/json-samples"
    expected = cells(read_dataset(folder / "adsl.xpt"))
    for suffix in ("json", "ndjson", "dsjc"):
        dataset = read_dataset(folder / f"adsl.{suffix}")
        assert cells(dataset) == expected
        assert dataset.keys == ("USUBJID",)


@pytest.mark.parametrize("suffix", ["json", "ndjson", "dsjc"])
@pytest.mark.parametrize("n_rows", [0, 1, 9000])
def test_values_survive_each_form(tmp_path, suffix, n_rows):
    rand = random.Random(n_rows)
    columns = {
        "N": [rand.choice([None, 1.23e-7, rand.random()]) for _ in range(n_rows)],
        "T": ["".join(rand.choices('a頭\u2028\n"],[', k=9)) for _ in range(n_rows)],
    }
    path = write_json(Dataset.from_columns("ADX", columns), tmp_path / f"adx.{suffix}")
    assert cells(read_dataset(path)) == columns


def test_zlib_crlf_and_a_bom_are_read(tmp_path):
    path = write_json(Dataset.from_columns("ADX", {"X": [1, 2]}), tmp_path / "adx.dsjc")
    lines = b"\xef\xbb\xbf" + gzip.decompress(path.read_bytes()).replace(b"\n", b"\r\n\r\n")
    path.write_bytes(zlib.compress(lines))
    assert cells(read_dataset(path)) == {"X": [1, 2]}


def test_a_fraction_in_an_integer_column_is_kept_and_reported(tmp_path):
    dataset = read_dataset(one_column(tmp_path, [1, 1.5], dataType="integer"))
    assert cells(dataset) == {"X": [1, 1.5]}
    assert dataset.findings[0].rows == (2,)


def test_decimals_and_dates_become_numbers(tmp_path):
    decimals = one_column(tmp_path, ["1,234.5", "", None], dataType="decimal")
    assert cells(read_dataset(decimals)) == {"X": [1234.5, None, None]}
    dates = one_column(tmp_path, ["1960-01-02", "2014"], dataType="date", targetDataType="integer")
    dataset = read_dataset(dates)
    assert cells(dataset) == {"X": [1, "2014"]}
    assert "'2014' in row 2" in dataset.findings[0].message


def test_integers_that_a_double_cannot_tell_apart_stay_apart(tmp_path):
    dataset = read_dataset(one_column(tmp_path, [2**53, 2**53 + 1], dataType="integer"))
    assert len(dataset.column("X").values) == 2


def test_lost_rows_are_refused(tmp_path):
    with pytest.raises(ClinicError, match=r"truncated.*2 rows.*3"):
        read_dataset(one_column(tmp_path, [1, 2], records=3, dataType="integer"))


@pytest.mark.parametrize("suffix", ["json", "ndjson", "dsjc"])
def test_a_cut_file_is_refused_as_truncated(tmp_path, suffix):
    path = write_json(Dataset.from_columns("ADX", {"X": range(99)}), tmp_path / f"adx.{suffix}")
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ClinicError, match="truncated"):
        read_dataset(path)


@pytest.mark.parametrize("row", ["[1, 2]", "[]", "[[1]]", '"a"', "[1],[2]"])
def test_a_bad_row_is_named(tmp_path, row):
    path = write_json(Dataset.from_columns("ADX", {"X": [1, 2]}), tmp_path / "adx.ndjson")
    path.write_text(path.read_text("utf-8").replace("[2]", row), "utf-8")
    with pytest.raises(ClinicError, match=r"row 2|line 3"):
        read_dataset(path)
