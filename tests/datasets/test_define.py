"""Define-XML in its three versions, as tools and people write it."""

import pickle
from pathlib import Path

import pytest

from clinic.datasets.readers import read_dataset
from clinic.datasets.spec import Comparator, Condition, find_spec, read_spec
from clinic.datasets.values import Kind, VarType
from clinic.errors import ClinicError
from tests.spec_writers import define_text


def read(text, encoding="utf-8"):
    Path("define.xml").write_bytes(text.encode(encoding))
    return read_spec("define.xml")


def edited(old, new, version="2.1"):
    text = define_text(version)
    assert old in text
    return read(text.replace(old, new))


@pytest.mark.parametrize(("version", "adamig"), [("1.0", "1.0"), ("2.0", "1.1"), ("2.1", "1.1")])
def test_each_version_says_the_same(version, adamig):
    spec = read(define_text(version))
    assert (spec.file_format, spec.adamig) == (f"Define-XML {version}", adamig)
    advs = spec.dataset("advs")
    assert (advs.label, advs.class_name) == ("Vital Signs", "BASIC DATA STRUCTURE")
    assert advs.keys == ("USUBJID", "PARAMCD")
    assert [(v.name, v.type, v.length, v.format, v.mandatory) for v in advs.variables] == [
        ("USUBJID", VarType.CHAR, 6, "", True),
        ("PARAMCD", VarType.CHAR, 8, "", True),
        ("AVAL", VarType.NUM, 8, "8.1", False),
    ]
    [pain] = advs.variable("aval").value_level
    assert (pain.where_text, pain.item.name) == ("PARAMCD EQ PAIN", "AVAL")
    assert pain.item.codelist.terms == {"0": "None", "1.1": "Some"}
    assert spec.datasets == read(define_text("2.1")).datasets
    assert pickle.loads(pickle.dumps(spec)) == spec


@pytest.mark.parametrize(
    ("folder", "adamig", "n_datasets", "class_name", "method"),
    [
        ("pilot-sas", "1.0", 10, "ADAE", ""),
        ("pilot-r", "1.1", 5, "ADAM OTHER", "ASTDT"),
        ("pilot-json", "1.1", 12, "OCCURRENCE DATA STRUCTURE", "ASTDT"),
    ],
)
def test_the_pilots(shared, folder, adamig, n_datasets, class_name, method):
    spec = read_spec(find_spec(shared / "data" / folder))
    adae = spec.dataset("ADAE")
    assert (spec.adamig, len(spec.datasets), adae.class_name) == (adamig, n_datasets, class_name)
    assert adae.keys == ("USUBJID", "AETERM", "ASTDT", "AESEQ")
    assert adae.variable("AEDECOD").codelist.dictionary == "MedDRA 8.0"
    assert set(adae.variable("SEX").codelist.terms) >= {"F", "M"}
    assert method in adae.variable("ASTDY").method
    assert "ASTDT" in adae.variable("ASTDY").method + adae.variable("ASTDY").comment
    assert not any(dataset.problems for dataset in spec.datasets.values())


@pytest.mark.parametrize(
    ("declared", "encoding", "label"),
    [
        ("ISO-8859-1", "latin-1", "Größe"),
        ("windows-1252", "cp1252", "Größe’s"),
        ("UTF-8", "utf-8-sig", "Größe"),
        ("UTF-16", "utf-16", "Größe"),
        ("Shift_JIS", "shift_jis", "解析値"),
    ],
)
def test_it_is_read_in_the_encoding_that_it_declares(declared, encoding, label):
    text = define_text().replace("UTF-8", declared).replace("Größe &amp; Wert", label)
    assert read(text.replace("\n", "\r\n"), encoding).dataset("ADVS").variables[2].label == label


def test_prefixes_and_other_namespaces_do_not_matter():
    text = define_text().replace("def:", "d:").replace("xmlns:def", 'xmlns:def="urn:x" xmlns:d')
    text = text.replace('Name="SEX"', 'Name="SEX" def:DisplayFormat="$9." def:Length="9"')
    assert read(text).datasets == read(define_text()).datasets


def test_order_numbers_outrank_the_order_in_the_file():
    spec = edited('"ADSL.USUBJID" OrderNumber="1"', '"ADSL.USUBJID" OrderNumber="10"')
    assert [v.name for v in spec.dataset("ADSL").variables] == ["SEX", "TRTSDT", "USUBJID"]


def test_the_english_label_is_taken():
    english = '<TranslatedText xml:lang="en">Sex<'
    spec = edited(english, f'<TranslatedText xml:lang="ja">性別</TranslatedText>{english}')
    assert spec.dataset("ADSL").variable("SEX").label == "Sex"


def test_a_where_clause_may_test_another_dataset():
    spec = edited('def:ItemOID="ADVS.PARAMCD"', 'def:ItemOID="ADSL.SEX"')
    [value] = spec.dataset("ADVS").variable("AVAL").value_level
    assert value.where == ((Condition("SEX", Comparator.EQ, ("PAIN",), "ADSL"),),)


def test_a_list_of_version_1_may_hang_on_the_parameter():
    reference = '<def:ValueListRef ValueListOID="VL"></def:ValueListRef>'
    opening = 'def:Label="Parameter Code">'
    spec = read(define_text("1.0").replace(reference, "").replace(opening, opening + reference))
    assert spec.datasets == read(define_text("1.0")).datasets


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ('CodeListOID="SCORE"', 'CodeListOID="X"', "codelist 'X' of AVAL is not defined"),
        ('ItemOID="ADVS.AVAL"', 'ItemOID="X"', "no ItemDef with the OID 'X'"),
        ('ItemOID="ADVS.AVAL"', 'ItemOID="ADVS.PARAMCD"', "PARAMCD is listed twice"),
        ('WhereClauseOID="WC"', 'WhereClauseOID="X"', "no WhereClauseDef with the OID 'X'"),
        ('Comparator="EQ"', 'Comparator="LIKE"', "lacks a known Comparator"),
        ('"float" Length="8"', '"float" Length="long"', "'long', is not a number"),
    ],
)
def test_what_cannot_be_used_is_named_and_the_rest_is_read(old, new, problem):
    spec = edited(old, new)
    [found] = spec.dataset("ADVS").problems
    assert problem in found
    assert spec.dataset("ADSL") == read(define_text()).dataset("ADSL")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</ODM>", "", r"line \d+, column \d+: not valid XML"),
        ("&amp;", "&", "is an & or a < not escaped"),
        ("UTF-8", "ascii", "not in the encoding that its first line names"),
        ("UTF-8", "klingon", "not in the encoding that its first line names"),
        ("odm/v1.3", "odm/v9", "not Define-XML"),
        ("<ODM", '<!DOCTYPE ODM [<!ENTITY a "b">]><ODM', "line 2: its DOCTYPE"),
        ("<ODM", '<!DOCTYPE ODM SYSTEM "other.dtd"><ODM', "line 2: its DOCTYPE"),
        ('Name="ADVS"', 'Name="adsl"', "two ItemGroupDefs are named ADSL"),
        ("ItemGroupDef", "Other", "describes no dataset"),
    ],
)
def test_refusals(old, new, message):
    with pytest.raises(ClinicError, match=f"define.xml.*{message}"):
        edited(old, new)


def test_it_is_found_in_any_letter_case(tmp_path):
    assert find_spec(tmp_path) is None
    (tmp_path / "Define.XML").touch()
    assert find_spec(tmp_path) == tmp_path / "Define.XML"


@pytest.mark.parametrize("date_type", ['"integer" Length="8" def:DisplayFormat="DATE9."', '"date"'])
def test_it_gives_a_csv_its_types(date_type):
    spec = edited('"integer" Length="8" def:DisplayFormat="DATE9."', date_type)
    Path("adsl.csv").write_text("USUBJID,SEX,TRTSDT\n1,,1960-01-03\n", encoding="utf-8")
    adsl = spec.typed(read_dataset("adsl.csv"))
    assert [v.type for v in adsl.variables] == [VarType.CHAR, VarType.CHAR, VarType.NUM]
    assert (adsl.variable("TRTSDT").kind, adsl.column("TRTSDT")[0]) == (Kind.DATE, 2)
