import pytest

from clinic.qc.tables.layout import read_rtf
from tests.qc.tables.printing import read, row, rows

HEAD = "|A (N=4)|B (N=3)|Total (N=7)"


def labels(table):
    return [row.label for row in table.rows]


def test_pages_join_under_repeated_titles_and_headers():
    def page(n, body):
        top = row(f"Sponsor|Page {n} of 2", edges=[4000, 8000])
        title = row("Table 1" + " (continued)" * (n - 1))
        foot = row("Note.") + row("t.sas||01JAN2024 10:00", edges=[2000, 6000, 8000])
        return top + title + rows(f"{HEAD}\n{body}") + foot

    document = read(page(1, "SKIN|1|1|2") + r"\page " + page(2, "  RASH|1|0|1"))
    (table,) = document.tables
    assert table.titles == ("Sponsor", "Page 1 of 2", "Table 1")
    assert table.footnotes == ("Note.", "t.sas", "01JAN2024 10:00")
    assert table.header == [HEAD.split("|")]
    assert labels(table) == ["SKIN", "SKIN / RASH"]


def test_a_header_repeated_with_no_break_is_dropped():
    (table,) = read(rows(f"{HEAD}\na|1|1|2\n{HEAD}\nb|1|1|2")).tables
    assert labels(table) == ["a", "b"]


def test_a_page_with_no_header_continues_the_table():
    (table,) = read(r"T\par" + rows(f"{HEAD}\na|1|1|2") + r"\page " + rows("b|1|1|2")).tables
    assert labels(table) == ["a", "b"]


def test_columns_that_run_over_to_other_pages_are_tables_of_their_own():
    pages = ["|A\nx|1", "|B\nx|2", "|A\ny|3", "|B\ny|4"]
    first, second = read(r"\page ".join(map(rows, pages))).tables
    assert [r.cells for r in first.rows] == [("x", "1"), ("y", "3")]
    assert second.header == [["", "B"]]


def test_titles_and_column_header_in_the_page_header():
    margin = r"{\header Study\tab Page \chpgn\par Table 1\par" + rows(f"|||\n{HEAD}") + "}"
    (table,) = read(margin + rows("Group|||\n  a|1|1|2")).tables
    assert (table.titles, table.header) == (("Study", "Page #", "Table 1"), [HEAD.split("|")])
    assert labels(table) == ["Group", "Group / a"]


@pytest.mark.parametrize(
    "spanner",
    [
        row("|Drug|", edges=[2000, 6000, 8000]),
        row("|Drug|Drug|", edges=[2000, r"\clmgf", 4000, r"\clmrg", 6000, 8000]),
    ],
)
def test_a_heading_spans_by_width_or_by_merging(spanner):
    (table,) = read(spanner + rows("|Low|High|Total\na|1|1|2")).tables
    assert table.column_labels[1:] == ["Drug / Low", "Drug / High", "Total"]


@pytest.mark.parametrize("indent", ["  ", r"\~\~", r"\tab ", r"\li200 ", r"\fi120 ", r"\u160?"])
def test_indentation_is_hierarchy(indent):
    (table,) = read(rows(f"|A\nx|1\n{indent}y|1\nz|1")).tables
    assert labels(table) == ["x", "x / y", "z"]


def test_padding_indents_and_a_hanging_indent_does_not():
    padded = row("y|1", edges=[r"\clpadt300", 2000, 4000])
    (table,) = read(rows("|A\nx|1") + padded + row(r"\li200\fi-200 z|1")).tables
    assert labels(table) == ["x", "x / y", "z"]


def test_a_heading_holds_rows_that_are_not_indented_until_a_gap():
    (table,) = read(rows("|A\nSex|\nMale|1\n|\nDeaths|1\nRace\nAsian|1")).tables
    assert labels(table) == ["Sex", "Sex / Male", "Deaths", "Race", "Race / Asian"]


def test_a_heading_may_have_a_p_value_and_nothing_else():
    (table,) = read(rows("|A|B|C|p-value\nSex||||0.5\nMale|1|1|1|\n|||\nx|||1|\ny|1|1|1|")).tables
    assert labels(table) == ["Sex", "Sex / Male", "x", "y"]


def test_a_blank_label_is_the_one_above():
    (table,) = read(rows("||A\nAge|n|3\n|Mean|2.0\nSex|Male|1")).tables
    assert labels(table) == ["Age / n", "Age / Mean", "Sex / Male"]


def test_stacked_results_become_rows_and_a_wrapped_one_does_not():
    body = row(r"n\line Mean|3\line 2.5") + row(r"Long\line label|3\line (75%)")
    (table,) = read(rows("|A") + body).tables
    assert [r.cells for r in table.rows] == [("n", "3"), ("Mean", "2.5"), ("Long label", "3 (75%)")]


def test_a_last_row_that_looks_like_a_page_number_stays():
    assert labels(read(rows("|A\nx|1/4\ny|-5")).tables[0]) == ["x", "y"]


def test_a_listing_has_one_header_row():
    (table,) = read(rows("Subject|Sex\nS1|F\nS2|M")).tables
    assert (table.header, len(table.rows)) == ([["Subject", "Sex"]], 2)


def test_a_table_typed_in_a_fixed_font():
    page = """\
Sponsor                                     Page 1 of 1
                      Table 1

                               Xanomeline
                          --------------------
               Placebo     Low Dose  High Dose
                (N=86)      (N=84)     (N=84)
-------------------------------------------------
Age (years) at the first visit
  n              86          84          84
  Mean (SD)  75.2 (8.59) 75.7 (8.29) 74.4 (7.89)

Male         33 ( 38%)    4 (  5%)   44 ( 52%)
-------------------------------------------------
Run 01JAN2024    10:00
"""
    (table,) = read(page.replace("\n", "\\line\n")).tables
    assert table.titles == ("Sponsor", "Page 1 of 1", "Table 1")
    assert table.column_labels[1:] == ["Placebo", "Xanomeline / Low Dose", "Xanomeline / High Dose"]
    assert table.rows[2].path == ("Age (years) at the first visit", "Mean (SD)")
    assert table.rows[2].cells[1:] == ("75.2 (8.59)", "75.7 (8.29)", "74.4 (7.89)")
    assert table.rows[3].cells == ("Male", "33 ( 38%)", "4 ( 5%)", "44 ( 52%)")
    assert table.footnotes == ("Run 01JAN2024", "10:00")


def test_dashes_that_end_in_text_are_no_rule():
    note = "-" * 120 + " continued"
    lines = ["        Placebo", "-" * 20, "Male    33 (38%)", note]
    (table,) = read("\\line\n".join(lines)).tables
    assert table.rows[0].cells == ("Male", "33 (38%)")
    assert table.footnotes == (note,)


def test_sas_tabulate(shared):
    first, second = read_rtf(shared / "data/tables/sas_ods_race_analysis.rtf").tables
    assert first.titles[-1] == "Summary of Race"
    assert first.header[1][1:5] == ["Drug A", "Drug A", "Drug B", "Drug B"]
    assert first.rows[1].cells == ("Asian", "3", "1.0", "3", "1.0", "6", "1.0")
    assert second.rows[-2].label == "Total / Race / White"
