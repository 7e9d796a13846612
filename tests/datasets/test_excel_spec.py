"""The Excel spec, as programs save it and as people type it."""

import zipfile
from pathlib import Path

import pytest

from clinic.datasets.spec import read_spec
from clinic.datasets.spec.where import parse_where
from clinic.errors import ClinicError
from tests.spec_writers import define_text, spec_sheets, workbook_parts, zipped


def read_file(data):
    Path("spec.xlsx").write_bytes(data)
    return read_spec("spec.xlsx")


def read(sheets, inline=False):
    return read_file(zipped(workbook_parts(sheets, inline)))


@pytest.fixture
def clean():
    Path("define.xml").write_text(define_text(), encoding="utf-8")
    return read_spec("define.xml").datasets


@pytest.fixture
def sheets():
    return spec_sheets()


@pytest.mark.parametrize("inline", [False, True])
def test_it_says_what_the_define_says(clean, sheets, inline):
    spec = read(sheets, inline)
    assert (spec.datasets, spec.adamig) == (clean, "1.1")


def test_the_pilot_workbook_says_what_the_define_made_from_it_says(shared):
    folder = shared / "data/pilot-r"
    assert (
        read_spec(folder / "adam-pilot-3.xlsx").datasets
        == read_spec(folder / "define.xml").datasets
    )


def test_the_older_layout(clean, sheets):
    sheets["Study"] = sheets.pop("Define")
    sheets["Study"][2][1] = 1
    sheets["Datasets"][0][1] = "Description"
    sheets["ValueLevel"][1][2] = "WC.1"
    sheets["WhereClauses"] = [
        ["ID", "Dataset", "Variable", "Comparator", "Value"],
        ["WC.1", "ADVS", "PARAMCD", "EQ", "PAIN"],
    ]
    spec = read(sheets)
    assert (spec.datasets, spec.adamig) == (clean, "1.0")


def test_headings_notes_and_copies_as_people_leave_them(clean, sheets):
    heading = sheets["Variables"][0]
    for old, new in [("Label", "Variable Label"), ("Length", "Length (bytes)")]:
        heading[heading.index(old)] = new
    sheets["Variables"].insert(3, heading)
    sheets["Variables (2)"] = [heading]
    sheets["Datasets"].append(["Note: as of the May cut"])
    sheets["Codelist"] = sheets.pop("Codelists")
    sheets["Value Level Metadata"] = sheets.pop("ValueLevel")
    assert read(sheets).datasets == clean


def test_a_renamed_column_does_not_go_unchecked(sheets):
    heading = sheets["Variables"][0]
    heading[heading.index("Length")] = "Max Length"
    with pytest.raises(ClinicError, match=r"Variables row 1: no column 'Length'.*'Max Length'"):
        read(sheets)


def test_as_people_type_it(clean, sheets):
    heading, usubjid, sex, date, *rest = sheets.pop("Variables")
    heading[4] = " DATA\nTYPE "
    usubjid[1:8] = ["adsl ", "usubjid\xa0", usubjid[3], "Char", "$6", "", "y"]
    sex[8], date[6], rest[2][6] = "sex", "date9", 8.1
    sheets["variables "] = [["Study 1"], [], heading, date, [], sex, usubjid, *rest, [99]]
    sheets["Value Level"] = sheets.pop("ValueLevel")
    sheets["Datasets"][2][3] = "usubjid\nparamcd;"
    sheets["Notes"] = [["anything"]]
    found = read(sheets).datasets
    assert found["ADVS"] == clean["ADVS"]
    assert found["ADSL"].variables[1:] == clean["ADSL"].variables[1:]
    assert found["ADSL"].variables[0].as_variable() == clean["ADSL"].variables[0].as_variable()


@pytest.mark.parametrize(
    ("cell", "label"),
    [
        ('<c t="inlineStr"><is><r><t>S</t></r><r><rPr><b/></rPr><t>ex</t></r></is></c>', "Sex"),
        ('<c t="inlineStr"><is><t>性別</t><rPh><t>セイベツ</t></rPh></is></c>', "性別"),
        ('<c t="str"><f>A1</f><v>A_x000D_\nB_x005F_x0041_</v></c>', "A\r\nB_x0041_"),
        ('<c t="str"><f>""</f><v></v></c>', ""),
        ('<c t="e"><f>NA()</f><v>#N/A</v></c>', "#N/A"),
        ('<c t="b"><v>1</v></c>', "TRUE"),
        ("<c><v>1.2E1</v></c>", "12"),
        ('<c s="3"/>', ""),
    ],
)
def test_kinds_of_cell(sheets, cell, label):
    sheets["Variables"][2][3] = cell.encode()
    assert read(sheets).dataset("ADSL").variable("SEX").label == label


def test_a_merged_cell_stands_in_each_of_its_rows(clean, sheets):
    sheets["Variables"][2][1] = sheets["Variables"][3][1] = ""
    parts = workbook_parts(sheets)
    merged = '</sheetData><mergeCells><mergeCell ref="B2:B4"/></mergeCells>'
    name = "xl/worksheets/sheet3.xml"
    parts[name] = parts[name].replace("</sheetData>", merged)
    assert read_file(zipped(parts)).datasets == clean


def test_the_strict_variant_and_windows_part_names(clean, sheets):
    def strict(text):
        old, new = "http://schemas.openxmlformats.org/", "http://purl.oclc.org/ooxml/"
        text = text.replace(f"{old}spreadsheetml/2006", f"{new}spreadsheetml")
        return text.replace(f"{old}officeDocument/2006", f"{new}officeDocument")

    parts = {n.replace("/", "\\").upper(): strict(t) for n, t in workbook_parts(sheets).items()}
    assert read_file(zipped(parts)).datasets == clean


@pytest.mark.parametrize(
    ("sheet", "row", "column", "value", "problem"),
    [
        ("Variables", 6, 8, "UNIT", "Variables row 7, the codelist 'UNIT' of AVAL is not defined"),
        ("Variables", 6, 7, "Req", "Mandatory of AVAL is 'Req'"),
        ("Variables", 6, 5, "8.1", "the length of AVAL, '8.1', is not a number"),
        ("Variables", 4, 2, "PARAMCD", "PARAMCD is listed twice"),
        ("ValueLevel", 1, 1, "AVALC", "the Variables sheet lacks AVALC"),
        ("ValueLevel", 1, 2, "all pain rows", "ValueLevel row 2, the where clause 'all pain rows'"),
        ("Datasets", 2, 0, "ADLB", "the Datasets sheet lacks ADVS"),
    ],
)
def test_what_cannot_be_used_is_named(sheets, sheet, row, column, value, problem):
    sheets[sheet][row][column] = value
    [found] = read(sheets).dataset("ADVS").problems
    assert problem in found


@pytest.mark.parametrize(
    ("row", "column", "value", "message"),
    [
        (0, 4, "Data Typ", "sheet Variables row 1: no column 'Data Type'. Did you mean Data Typ"),
        (2, 1, "", "sheet Variables row 3: Dataset is empty"),
        (2, 3, b"<c><f>A1</f><v/></c>", "row 3: the formula =A1 was saved without its result"),
        (2, 3, b'<c t="s"><v>999</v></c>', "damaged: sheet Variables row 3"),
    ],
)
def test_a_refusal_names_the_place(sheets, row, column, value, message):
    sheets["Variables"][row][column] = value
    with pytest.raises(ClinicError, match=message):
        read(sheets)


def test_files_that_are_not_such_a_workbook(sheets):
    parts = workbook_parts(sheets)
    for data, message in [
        (b"Dataset,Variable\n", "not an .xlsx workbook"),
        (zipped(parts)[:-40], "or cut short"),
        (zipped({"content.xml": ""}), "not an .xlsx workbook"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "97-2003 workbook, or one with a password"),
        (zipped(workbook_parts({"ADSL": [["a"]]})), "no sheet is named Datasets.*are: ADSL"),
        (zipped(parts, zipfile.ZIP_STORED).replace(b"Female", b"Fumale"), "cannot be unpacked"),
        (zipped(parts | {"xl/workbook.xml": '<!DOCTYPE a [<!ENTITY b "c">]><a/>'}), "DOCTYPE"),
    ]:
        with pytest.raises(ClinicError, match=f"spec.xlsx.*{message}"):
            read_file(data)


@pytest.mark.parametrize(
    ("text", "clauses"),
    [
        ("paramcd='ALT'", [[("PARAMCD", "EQ", "ALT")]]),
        ("PARAM EQ Hy's Law and more", [[("PARAM", "EQ", "Hy's Law and more")]]),
        ('PARAM EQ "A and B EQ 1"', [[("PARAM", "EQ", "A and B EQ 1")]]),
        ('X IN (A, "B, C", Week 2 (am))', [[("X", "IN", "A", "B, C", "Week 2 (am)")]]),
        ("X not in ('A' “B”)", [[("X", "NOTIN", "A", "B")]]),
        ('ADVS.X NE "" AND\nY>=2', [[("X", "NE", ""), ("Y", "GE", "2")]]),
        (
            "X EQ <65 or Y LT 2 and Z EQ 3",
            [[("X", "EQ", "<65")], [("Y", "LT", "2"), ("Z", "EQ", "3")]],
        ),
    ],
)
def test_where_clauses(text, clauses):
    found = parse_where(text, "ADVS")
    assert [[(t.variable, t.comparator, *t.values) for t in c] for c in found] == clauses
    assert not any(test.dataset for clause in found for test in clause)


@pytest.mark.parametrize("text", ["", "ALT", "X LIKE A%", "X EQ 1 and (Y EQ 2 or Y EQ 3)"])
def test_what_is_no_where_clause_is_not_guessed_at(text):
    assert parse_where(text, "ADVS") is None
