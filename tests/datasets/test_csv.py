import csv
import random

import pytest

from clinic import ClinicError, read_dataset
from clinic.datasets.dataset import Dataset, Variable
from clinic.datasets.values import Kind, Special, VarType
from clinic.settings.read import ReadOptions
from tests.writers import write_csv

CLEAN = "USUBJID,AVAL,ADT,NOTE\nS1,1.5,2014-01-02,a\nS2,,2014-03-24,\nS3,1200,,b c\n"
VALUES = {
    "USUBJID": ["S1", "S2", "S3"],
    "AVAL": [1.5, None, 1200],
    "ADT": [19725, 19806, None],
    "NOTE": ["a", None, "b c"],
}


@pytest.fixture
def read(tmp_path):
    def run(text, **options):
        path = tmp_path / "adx.csv"
        path.write_bytes(text.encode(options.get("encoding", "utf-8")))
        return read_dataset(path, options=ReadOptions(**options))

    return run


def cells(dataset):
    return {name: list(dataset.column(name)) for name in dataset.names}


def dated(first, second):
    return CLEAN.replace("2014-01-02", first).replace("2014-03-24", second)


SAVED = {
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "european thousands": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "thousands": CLEAN.replace("1200", '"1,200"'),
    "excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "lower case": CLEAN.replace("USUBJID,AVAL", "usubjid,Aval "),
    "blank rows": "\n" + CLEAN.replace("S2", "\n,,,\nS2") + ",,,\n\n",
    "title": "Listing of values\n\n" + CLEAN,
    "padded titles": "Study X,,,\nCut,2014-05-01,,\n,,,\n" + CLEAN,
    "labels above names": "Subject ID,Analysis Value,Analysis Date,A Note\n" + CLEAN,
    "spare columns": CLEAN.replace("\n", ",,\n"),
    "blank after commas": CLEAN.replace(",", ", "),
    "sas": dated("02JAN2014", "24mar2014").replace("S2,,", "S2,.,").replace("00,,", "00,.,"),
    "excel dates": dated("2-Jan-2014", "24-Mar-2014"),
    "us dates": dated("1/2/2014", "3/24/2014"),
    "german dates": dated("02.01.2014", "24.03.2014"),
    "midnights": dated("2014-01-02 00:00:00", "2014-03-24 00:00:00"),
    "r": '"","USUBJID","AVAL","ADT","NOTE"\n"1","S1",1.5,2014-01-02,"a"\n'
    '"2","S2",NA,2014-03-24,NA\n"3","S3",1.2e+03,NA,"b c"\n',
    "r table": '"USUBJID","AVAL","ADT","NOTE"\n"1","S1",1.5,2014-01-02,"a"\n'
    '"2","S2",NA,2014-03-24,NA\n"3","S3",1200,NA,"b c"\n',
    "r's copied rows": '"","USUBJID","AVAL","ADT","NOTE"\n"1","S1",1.5,2014-01-02,"a"\n'
    '"1.1","S2",NA,2014-03-24,NA\n"1.2","S3",1200,NA,"b c"\n',
    "readr for excel": '"USUBJID";"AVAL";"ADT";"NOTE"\n"S1";"1,5";"2014-01-02";"a"\n'
    '"S2";NA;"2014-03-24";NA\n"S3";"1200";NA;"b c"\n',
    "pandas in utc": dated("2014-01-02 00:00:00+00:00", "2014-03-24 00:00:00+00:00"),
    "packed dates": dated("20140102", "20140324"),
    "short labels above names": "Subject,Value,Date,Note\n" + CLEAN,
    "a title of two cells": "Study,ABC,,\n" + CLEAN,
    "a pasted name": CLEAN.replace("AVAL", "\u200bAVAL\xa0"),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
}


@pytest.mark.parametrize("way", SAVED)
def test_each_way_of_saving_gives_the_same_values(read, way):
    dataset = read(SAVED[way])
    assert cells(dataset) == VALUES
    assert dataset.variable("adt").kind is Kind.DATE
    assert not dataset.findings


def test_identifiers_and_standard_text_stay_as_typed(read):
    dataset = read(
        "SUBJID,SITEID,AESTDTC,CODE,BIG,COUNTRY\n001,701,2014,007,12345678901234567,NA\n"
    )
    assert [column[0] for column in dataset.columns(dataset.names)] == (
        ["001", "701", "2014", "007", "12345678901234567", "NA"]
    )


def test_na_is_missing_only_where_the_file_or_the_user_says_so(read):
    assert cells(read('"R","N","G"\n"NA",1,"7"\nNA,NA,"8"\n')) == {
        "R": ["NA", None],
        "N": [1, None],
        "G": ["7", "8"],
    }
    assert cells(read("R,N\nNA,1\nPOS,NA\n")) == {"R": ["NA", "POS"], "N": [1, None]}
    assert cells(read("R,N\nNA,1\nPOS,-99\n", na=("NA", "-99"))) == {
        "R": [None, "POS"],
        "N": [1, None],
    }


def test_a_blank_column_has_no_type_and_no_attribute_is_known(read):
    assert read("A,DTHDT\n1,\n").variable("DTHDT") == Variable("DTHDT", None, guessed=True)


def test_a_stray_word_is_a_finding_that_names_its_cell(read):
    dataset = read("ID,SCORE\na,1\n\nb,ND\nc,.A\nd,4\n")
    assert dataset.variable("SCORE").type is VarType.NUM
    assert list(dataset.column("SCORE")) == [1, "ND", Special.A, 4]
    (finding,) = dataset.findings
    assert (finding.variables, finding.rows) == (("SCORE",), (2,))
    assert "'ND' in row 2 (line 4)" in finding.message


def test_dates_saved_as_excels_serial_numbers_are_pointed_out(read):
    assert "Excel" in read("ADT\n45107\n").findings[0].message
    assert "Excel" in read("ADTM\n45107.25\n").findings[0].message
    assert not read("ADT\n23191\n").findings


def test_a_standard_number_does_not_turn_into_text_in_silence(read):
    dataset = read("PCHG,ADT,STUDY\n12%,2014-01-02,1A\n-3%,2014-01-03 08:30,1A\n")
    assert [(f.variables, f.rows) for f in dataset.findings] == [
        (("PCHG",), (1, 2)),
        (("ADT",), (2,)),
    ]


def test_a_marker_of_missing_that_is_read_as_text_is_pointed_out(read):
    text = "AGE,DCSREAS\nNA,NA\n61,DEATH\n"
    (note,) = read(text).findings
    assert (note.severity, note.variables) == ("note", ("DCSREAS",))
    assert "--na NA" in note.message
    assert not read(text, na=("NA",)).findings
    assert not read(text + "62,\n").findings


@pytest.mark.parametrize(
    "text",
    [
        "ARM,N\nPlacebo,86\nTotal,86\n",
        "DATASET,VARIABLE\nADSL,USUBJID\nADSL,AGE\n",
        "USUBJID,AGE,SEX\nS1,old,F\nS2,61,M\n",
        "USUBJID,AGE,SEX\n,,F\nS2,61,M\n",
        "USUBJID,AGE,SEX\nS1,61,F\nS2,,\n",
        "USUBJID,TERM\nS1,a\0\nS2,b\n",
    ],
)
def test_odd_rows_are_still_data(read, text):
    assert read(text).n_rows == 2


def test_an_encoding_that_the_file_contradicts_is_refused(read, tmp_path):
    read("\ufeff" + CLEAN)
    assert cells(read_dataset(tmp_path / "adx.csv", "UTF8")) == VALUES
    with pytest.raises(ClinicError, match="marked as UTF-8"):
        read_dataset(tmp_path / "adx.csv", "cp1252")


def test_a_column_of_words_and_digits_is_text(read):
    dataset = read("RESULT\nNEG\n1\nTRACE\n2\n")
    assert cells(dataset) == {"RESULT": ["NEG", "1", "TRACE", "2"]}
    assert not dataset.findings


def test_datetimes_and_times(read):
    dataset = read("ADTM,ATM\n02JAN1960:00:00:05,1:00 PM\n1960-01-01,0:01:01\n")
    assert cells(dataset) == {"ADTM": [86405, 0], "ATM": [46800, 61]}


def test_declared_types_replace_guessed_ones(read):
    declared = [Variable("A", VarType.CHAR), Variable("SITEID", VarType.NUM)]
    typed = read("A,SITEID\n1.50,007\n").with_types(declared)
    assert cells(typed) == {"A": ["1.50"], "SITEID": [7]}


@pytest.mark.parametrize(
    ("text", "message", "cure", "values"),
    [
        ("A,ADT\nx,03/04/1960\n", "line 2.*--date-order", {"date_order": "mdy"}, [63]),
        ("A,ADT\nx,03/04/1960\n", "line 2.*--date-order", {"date_order": "dmy"}, [93]),
        ("A;N\nx;1,234\n", "line 2.*--decimal", {"decimal": ","}, [1.234]),
        ("A;N\nx;1.234\n", "line 2.*a point.*--decimal", {"decimal": ","}, [1234]),
        ('A,N\nx,"1,234"\n', "line 2.*--decimal", {"decimal": "."}, [1234]),
        ('A,N\nx,"1,5"\n', "line 2.*--decimal", {"decimal": ","}, [1.5]),
        ("1,2\nA,N\nx,3\n", "line 1.*--header-row", {"header_row": 2}, [3]),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cure(read, text, message, cure, values):
    with pytest.raises(ClinicError, match=message):
        read(text)
    assert list(cells(read(text, **cure)).values())[1] == values


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A,B\n1,2\n3,x,y\n4,5\n", "line 3: 3 fields, but the header .* has 2"),
        ("A,B\n1,2\n3,x,y\n", "line 3: 3 fields"),
        ("A,B,C\n1,2,3\n4", "line 3: 1 field.*truncated"),
        ('A,B\n1,"open\n2,x\n', "line 2: a quoted value is not closed"),
        ("A,a\n1,2\n", "two variables are named A"),
        ("A,,C\n1,x,3\n", "field 2 holds values but has no name|line 1.*header"),
        ("A,B\n1,2\nA,B\n", "line 3: the header stands here again"),
        ("A,ADT\n1,02-Jan-14\n", "line 2.*two digits"),
        ("\n\n", "empty"),
        (CLEAN.replace("S1", "Subject ID,Value,Date,\nS1"), "line 2: .*labels or units"),
        (CLEAN.replace("S1", ",kg,,\nS1"), "line 2: .*labels or units"),
        (CLEAN + "Total,1201.5,,\n", "line 5: .*totals"),
        (CLEAN + ",,,\nSource: adx.sas,,,\n", "line 6: .*a note"),
        ('"A,B"\n"1,2"\n', "line 1: 'A,B' is one field"),
        ('"A" "B"\n"x" 2\n', "line 1: .* is one field"),
        ("<html><body>Not found</body></html>\n", "is one field"),
        ("PK\3\4\x14\0", "Excel workbook"),
    ],
)
def test_damage_is_refused_with_its_place(read, text, message):
    with pytest.raises(ClinicError, match=message):
        read(text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_needs_its_flag(read, tmp_path, encoding):
    assert cells(read("U\nµg\n", encoding=encoding)) == {"U": ["µg"]}
    with pytest.raises(ClinicError, match="--encoding"):
        read_dataset(tmp_path / "adx.csv")


@pytest.mark.parametrize("seed", range(30))
def test_any_values_survive_any_dialect(tmp_path, seed):
    rand = random.Random(seed)
    n_rows = rand.choice([1, 5, 300, 4000])
    letters = rand.choice(["ab", 'ab,;\t"\n é'])
    columns = {
        "USUBJID": [f"S{row}" for row in range(n_rows)],
        "AVAL": [rand.choice([None, -3, rand.random() * 1e6]) for _ in range(n_rows)],
        "TEXT": ["".join(rand.choices(letters, k=rand.randrange(40))) + "z" for _ in range(n_rows)],
    }
    path = write_csv(
        Dataset.from_columns("ADX", columns),
        tmp_path / "adx.csv",
        delimiter=rand.choice(",;\t"),
        lineterminator=rand.choice(["\n", "\r\n"]),
        quoting=rand.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    )
    assert cells(read_dataset(path)) == columns
