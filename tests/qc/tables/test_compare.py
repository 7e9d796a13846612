from pathlib import Path

import pytest

from clinic.qc.tables.compare import compare_rtf
from tests.qc.tables.printing import rows, write

TABLE = "|A (N=4)|B (N=3)\nSkin|2 (50%)|1 (33%)\n  Rash|1 (25%)|1 (33%)\n  Itch|1 (25%)|0"


def differences(base, other):
    (table,) = compare_rtf(write(base, "a.rtf"), write(other, "b.rtf")).tables
    return [(d.kind, d.row, d.column, d.base, d.other) for d in table.differences]


@pytest.mark.parametrize(
    ("base", "other"),
    [
        ("19:25 Tuesday, June 16, 2020", "9:05 Monday, May 4, 2021"),
        ("Run: 01JAN2024", "Run: 02FEB2024"),
        ("2024-01-01T10:00:03", "2024-02-02T11:10:09"),
        (r"C:\\My Study\\t1.sas 01JAN24:10:00", "/prod/qc/v_t1.R 02FEB24:11:11"),
        ("Data cut 01JAN2024, run 05JAN2024", "Data cut 01JAN2024, run 06JAN2024"),
        ("Page 1 of 2", "Page 1 of 3"),
        ("Date: 01JAN2024 Time: 10:00", "Date: 02JAN2024 Time: 11:00"),
        ("Table Generation: 01JAN2024 (10:00)", "Table Generation: 02JAN2024 (11:00)"),
        ("Output date: 2024-01-01", "Output date: 2024-01-02"),
        ("Time: 10:00", "Time: 11:00"),
        (r"C:\\OneDrive - Acme Inc\\Study 2\\t.sas", r"D:\\qc\\t.sas"),
    ],
)
def test_run_dates_and_paths_are_set_aside(base, other):
    assert differences(rows(TABLE) + base, rows(TABLE) + other) == []


@pytest.mark.parametrize(
    ("base", "other"),
    [
        ("Data cut-off: 01JAN2024", "Data cut-off: 02JAN2024"),
        ("t1.sas, data as of 2024-01-01 10:00", "t1.sas, data as of 2024-02-01 10:00"),
        ("Visits after 01JAN2024 are left out.", "Visits after 02JAN2024 are left out."),
        ("Dose in mg/kg/day.", "Dose in mg/m2/day."),
        ("MedDRA 26.0", "MedDRA 26.1"),
        ("2023", "2024"),
        ("/prod/out Data cut: 01JAN2024 t.sas", "/prod/out Data cut: 02JAN2024 t.sas"),
        ("/prod/out MedDRA 26.0 t.sas", "/prod/out MedDRA 26.1 t.sas"),
        ("t.sas, visits from 01JAN2024", "t.sas, visits from 02JAN2024"),
        ("The run-in ended 01JAN2024.", "The run-in ended 02JAN2024."),
        ("See page 12 of the SAP.", "See page 13 of the SAP."),
        ("5 mg /kg/day", "5 mg /m2/day"),
    ],
)
def test_other_dates_and_slashes_are_content(base, other):
    found = differences(rows(TABLE) + base, rows(TABLE) + other)
    assert found == [("footnote", "", "", base, other)]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("2 (50%)", "2 ( 50%)", []),
        ("2 (50%)", "2 (51%)", [("cell", "Skin", "A", "2 (50%)", "2 (51%)")]),
        ("N=3", "N=5", [("header", "", "B", "B (N=3)", "B (N=5)")]),
        ("\n  Itch|1 (25%)|0", "", [("row", "Skin / Itch", "", "Itch | 1 (25%) | 0", None)]),
    ],
)
def test_differences(old, new, expected):
    assert differences(rows(TABLE), rows(TABLE.replace(old, new))) == expected


def test_order_and_hierarchy_count_and_page_breaks_do_not():
    head, skin, rash, itch = TABLE.split("\n")
    base = rows(TABLE)
    assert differences(base, rows("\n".join((head, skin, itch, rash))))[0][0] == "order"
    assert len(differences(base, rows(TABLE.replace("  Itch", "Itch")))) == 2
    second = rows(f"{head}\nSkin (cont.)||\n{itch}")
    assert differences(base, rows(f"{head}\n{skin}\n{rash}") + r"\page " + second) == []


def test_an_added_column_is_one_difference():
    wider = "\n".join(line + "|1" for line in TABLE.split("\n")).replace("(N=3)|1", "(N=3)|C")
    assert differences(rows(TABLE), rows(wider)) == [("header", "", "C", None, "C")]


def test_what_cannot_be_compared_does_not_pass():
    pictures = (write(rf"T\par{{\pict {data}}}", f"{data}.rtf") for data in ("00", "ff"))
    assert compare_rtf(*pictures).verdict == "incomplete"
    assert compare_rtf(write(""), write("")).verdict == "incomplete"


def test_lines_that_repeat_in_a_file_with_no_table():
    assert differences(r"Yes\par No\par Yes", r"Yes\par No\par No") != []


def test_folders():
    for name in ("a/t1.rtf", "b/T1.RTF", "a/t2.rtf", "a/~$t1.rtf", "a/bad.rtf"):
        write(rows(TABLE), name)
    Path("b/bad.rtf").write_bytes(b"")
    result = compare_rtf(Path("a"), Path("b"))
    assert [(t.name, t.verdict) for t in result.tables] == [
        ("bad.rtf", "incomplete"),
        ("t1.rtf", "pass"),
    ]
    assert (result.files_only_base, result.verdict) == (("t2.rtf",), "fail")
