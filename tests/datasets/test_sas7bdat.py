"""SAS7BDAT: real files against pyreadstat's values, and our own files in every layout."""

import json
import math
import pickle
import random
import struct
from collections import Counter

import pytest

from clinic.datasets.dataset import Dataset, Variable
from clinic.datasets.readers import read_dataset
from clinic.datasets.sas7bdat import ieee_numbers
from clinic.datasets.sas7bdat.compression import expand_rdc, expand_rle
from clinic.datasets.values import Kind, Special, VarType, is_missing
from clinic.errors import ClinicError
from tests.sas7bdat_writer import HEADER_SIZE, rdc, rle, write_sas7bdat

NUM, CHAR = VarType.NUM, VarType.CHAR


def cells(dataset):
    return [list(column) for column in dataset.columns(dataset.names)]


def summary(variable, column):
    found = {
        "name": variable.name,
        "type": variable.type,
        "label": variable.label,
        "length": variable.length,
        "format": variable.format,
        "n_missing": sum(map(is_missing, column)),
    }
    if variable.type is NUM:
        found["sum"] = math.fsum(value for value in column if not is_missing(value))
    if special := Counter(str(value) for value in column if isinstance(value, Special)):
        found["special_missing"] = special
    return found


def test_real_files_match_their_expected_values(shared):
    paths = sorted((shared / "data/formats/sas7bdat").glob("*.sas7bdat"))
    assert paths
    for path in paths:
        expected = json.loads(path.with_name(f"{path.name}.expected.json").read_bytes())
        dataset = read_dataset(path, "utf-8" if "mislabelled" in path.name else None)
        columns = cells(dataset)
        assert (dataset.name, dataset.label) == (expected["name"], expected["label"]), path
        assert {dataset.n_rows, *map(len, columns)} == {expected["n_rows"]}, path
        assert list(map(summary, dataset.variables, columns)) == expected["columns"], path
        for row, key in [(0, "first_row"), (-1, "last_row")] if dataset.n_rows else []:
            found = [None if is_missing(column[row]) else column[row] for column in columns]
            assert found == [None if cell == "" else cell for cell in expected[key]], path


def random_dataset(rng):
    n_rows = rng.choice([0, 1, 7, 60, 300])
    variables, columns = [], {}
    for number in range(rng.choice([1, 3, 8, 70] if n_rows < 60 else [1, 3, 8])):
        name, label = f"Var{number}", rng.choice(["", "Größe", "x" * 256])
        if rng.random() < 0.5:
            length = rng.randint(3, 8)
            pool = [0, 1, -3, 0.5, 8191, None, *rng.sample(list(Special), 2)]
            pool += [rng.uniform(-1e9, 1e9) for _ in range(20 if length == 8 else 0)]
            format_, kind = rng.choice([("", None), ("8.2", None), ("DATE9.", Kind.DATE)])
            variables.append(Variable(name, NUM, label, length, format_, "BEST12.", kind))
        else:
            pool = ["", " a", "é@@@@@", "ab" * 20, "z" * 30, "".join(rng.sample("abcdefghij", 9))]
            variables.append(Variable(name, CHAR, label, rng.choice([40, 200]), "$20.", ""))
        columns[name] = rng.choices(pool, k=n_rows)
    return Dataset.from_columns("ADXX", columns, variables, rng.choice(["", "Étude"]))


@pytest.mark.parametrize("compression", [None, "rle", "rdc"])
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("word", [4, 8])
def test_what_is_written_is_read(tmp_path, word, order, compression):
    rng = random.Random(f"{word}{order}{compression}")
    for _ in range(6):
        dataset = random_dataset(rng)
        rows = range(dataset.n_rows)
        deleted, moved = ({r for r in rows if rng.random() < p} for p in rng.sample([0, 0.2], 2))
        path = write_sas7bdat(
            dataset,
            tmp_path / "adxx.sas7bdat",
            compression=compression,
            word=word,
            order=order,
            encoding=rng.choice(["utf-8", "cp1252"]),
            page_size=rng.choice([2048, 65536]),
            deleted=deleted,
            moved=moved,
            amended=rng.random() < 0.3,
        )
        found, kept = read_dataset(path), dataset.take([r for r in rows if r not in deleted])
        assert (found.name, found.label, found.n_rows) == (kept.name, kept.label, kept.n_rows)
        assert found.variables == dataset.variables
        # One pass for each column, so that a compressed file's later passes are tried too.
        assert [list(found.column(name)) for name in found.names] == cells(kept)


@pytest.mark.parametrize(("pack", "expand"), [(rle, expand_rle), (rdc, expand_rdc)])
def test_a_row_expands_to_its_length_or_not_at_all(pack, expand):
    rng = random.Random(1)
    for _ in range(60):
        row = b""
        for size in rng.choices([1, 2, 3, 16, 17, 18, 19, 64, 65, 100, 300], k=6):
            row += rng.choice(
                [rng.randbytes(size), row[:size], bytes([rng.choice(b"@ \0x")]) * size]
            )
        packed = pack(row)
        assert expand(packed, len(row)) == row
        assert expand(packed, len(row) + 1) is None
        assert expand(packed[:-1], len(row)) is None


def test_rare_and_undefined_commands():
    assert expand_rle(b"\x10\x01" + b"ab" * 2080 + b"c", 4161) == b"ab" * 2080 + b"c"
    assert expand_rle(b"\x30\x00", 17) is None
    assert expand_rdc(b"\x80\x00\x30\x00", 3) is None, "a copy from before the row"


def test_numbers_that_sas_would_not_write():
    doubles = [struct.pack(">d", number) for number in (-0.0, math.inf, -math.inf, math.nan)]
    found = ieee_numbers(">", [*doubles, b"\x7f\xf8\xff" + bytes(5), b"\x7f\xf8\xbe" + bytes(5)])
    assert list(map(str, found)) == ["0.0", "Inf", "-Inf", "None", "None", ".A"]


@pytest.mark.parametrize("word", [4, 8])
def test_an_uncompressed_row_may_start_as_a_subheader_does(tmp_path, word):
    (number,) = struct.unpack("<d", b"\xf7\xf7\xf7\xf7\x12\x34\x56\x40")
    dataset = Dataset.from_columns("A", {"X": [math.pi, number]})
    path = write_sas7bdat(dataset, tmp_path / "a.sas7bdat", compression="rdc", word=word)
    assert cells(read_dataset(path)) == [[math.pi, number]]


@pytest.fixture
def small():
    return Dataset.from_columns("A", {"ID": range(3000), "TERM": ["café" + "." * 30] * 3000})


@pytest.mark.parametrize("compression", [None, "rle"])
def test_it_survives_pickling(tmp_path, small, compression):
    dataset = read_dataset(write_sas7bdat(small, tmp_path / "a.sas7bdat", compression=compression))
    assert cells(pickle.loads(pickle.dumps(dataset))) == cells(small)


def test_a_character_that_sas_cut_in_half_is_shown(tmp_path):
    dataset = Dataset.from_columns(
        "A", {"T": ["頭痛", "頭", "ab"]}, [Variable("T", CHAR, length=5)]
    )
    path = write_sas7bdat(dataset, tmp_path / "a.sas7bdat")
    assert cells(read_dataset(path)) == [["頭\ufffd", "頭", "ab"]]


def patched(path, offset, data):
    whole = bytearray(path.read_bytes())
    whole[offset : offset + len(data)] = data
    path.write_bytes(whole)
    return path


@pytest.mark.parametrize(("code", "message"), [(20, "row 1, TERM: not utf-8"), (250, "number 250")])
def test_a_wrong_or_unknown_encoding_names_the_flag(tmp_path, small, code, message):
    path = write_sas7bdat(small, tmp_path / "a.sas7bdat", encoding="cp1252")
    with pytest.raises(ClinicError, match=f"{message}.*--encoding"):
        cells(read_dataset(patched(path, 70, bytes([code]))))
    assert cells(read_dataset(path, "cp1252")) == cells(small)


PAGE = 4096
SECOND_PAGE = HEADER_SIZE + PAGE


@pytest.mark.parametrize(
    ("compression", "offset", "data", "message"),
    [
        (None, 15, b"\x63", "not a SAS dataset"),
        (None, 37, b"\x07", "byte order"),
        (None, 208, b"\xff\xff", "truncated"),
        (None, 208, b"\x02", "states 3,000 rows and holds"),
        (None, SECOND_PAGE + 32, b"\x00\x08", "page 2 is of type 0x0800"),
        (None, SECOND_PAGE + 34, b"\x01\x00", "states 3,000 rows and holds"),
        (None, SECOND_PAGE + 34, b"\xff\x7f", "more rows than it can hold"),
        (None, SECOND_PAGE - 808, b"junk", "encrypted.*subheader 6a756e6b"),
        ("rle", SECOND_PAGE + 40 + 16, b"\x0d", "flag 13"),
        ("rle", SECOND_PAGE + 40 + 16, b"\x03", "moved to page"),
        ("rle", SECOND_PAGE + 40 + 2, b"\x01", "points outside itself"),
        ("rle", SECOND_PAGE + 40 + 8, b"\x02", "page 2 does not expand"),
    ],
)
def test_what_is_not_known_is_refused(tmp_path, small, compression, offset, data, message):
    path = write_sas7bdat(small, tmp_path / "a.sas7bdat", compression=compression, page_size=PAGE)
    with pytest.raises(ClinicError, match=f"a.sas7bdat: .*{message}"):
        cells(read_dataset(patched(path, offset, data)))


def test_an_unknown_compression_is_refused(tmp_path, small):
    path = write_sas7bdat(small, tmp_path / "a.sas7bdat", compression="rle")
    path.write_bytes(path.read_bytes().replace(b"SASYZCRL", b"SASYZCR9"))
    with pytest.raises(ClinicError, match="SASYZCR9"):
        read_dataset(path)


@pytest.mark.parametrize("size", [20, 200, HEADER_SIZE, SECOND_PAGE, -1])
def test_a_file_cut_anywhere_is_refused(tmp_path, small, size):
    path = write_sas7bdat(small, tmp_path / "a.sas7bdat", page_size=PAGE)
    path.write_bytes(path.read_bytes()[:size])
    with pytest.raises(ClinicError, match="truncated"):
        read_dataset(path)
