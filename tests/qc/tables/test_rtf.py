import random
from pathlib import Path

import pytest

from clinic.errors import ClinicError
from clinic.qc.tables.layout import read_rtf
from tests.qc.tables.printing import read, row, rows, write

FONTS = r"\ansi\deff0{\fonttbl{\f0 Times;}{\f1\fcharset2 Symbol;}{\f2\fcharset134 SimSun;}}"


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (r"a\{b\}\\c", r"a{b}\c"),
        ("bro\r\nken", "broken"),
        (r"\'b1 \'80", "± €"),
        (r"\u8805?65", "≥65"),
        (r"\u8805\'3f65", "≥65"),
        (r"{\uc0\u8805 6}\u8804*5", "≥6≤5"),
        (r"\uc2\u20013\'d6\'d0x", "中x"),
        (r"{\u8805}65", "≥65"),
        (r"\u-10179?\u-8704?", "😀"),
        (r"\u-3917?", "≥"),
        (r"{\f1\'b3}65 {\f1 m}g", "≥65 μg"),
        (r"{\f2\'c4\'ea\'81\\}", "年乗"),
        (r'{\field{\*\fldinst SYMBOL 179 \\f "Symbol"}{\fldrslt x}}', "≥"),
        (r"12{\super 1}", "12^{1}"),
        (r"m\super 2\nosupersub )", "m^{2})"),
        (r"C{\sub max}", "Cmax"),
        (r"a\~b\_c\-d\endash e", "a b-cd–e"),
        (r"1{\v 2}{\deleted 3}\v 4\v0 5", "15"),
        (r"a{\*\bkmkstart x}{\*\unknown {b}}{\tc c}d", "ad"),
        (r"{\field{\*\fldinst HYPERLINK x}{\fldrslt link}}", "link"),
        (r"Page {\field{\*\fldinst { PAGE }}{\fldrslt 7}} of \chpgn", "Page # of #"),
        (r"{\upr{ansi}{\*\ud{wide}}}", "wide"),
        (r"a{\pict\bin3 }{\}b", "ab"),
        (r"{\shp{\*\shpinst{\sp{\sn x}{\sv 1}}{\shptxt box}}{\shprslt again}}", "box"),
    ],
)
def test_text(source, text):
    assert read(source + r"\par", head=FONTS).titles == (text,)


def test_the_files_own_code_page():
    assert read(r"\'c4\'ea\par", head=r"\ansi\ansicpg936").titles == ("年",)


def test_unescaped_bytes_take_the_given_encoding():
    path = write("≥".encode().decode("latin-1") + r"\b0 \'b1\par")
    assert read_rtf(path, "utf-8").titles == ("≥±",)
    with pytest.raises(ClinicError, match=r"t.rtf line 1: not cp1252 text.*--encoding"):
        read("\x81")


def test_a_missing_fallback_does_not_swallow_a_cell():
    table = read(rows("|A") + r"\trowd\cellx2000\cellx4000 x\u178\cell 1\cell\row").tables[0]
    assert table.rows[0].cells == ("x²", "1")


def test_word_gives_a_rows_layout_after_its_text():
    late = r"\pard\intbl a\par b\cell 1\cell\cell"
    late += r"{\trowd\cellx2000\clmgf\cellx4000\clmrg\cellx6000\row}"
    table = read(rows("|A|B") + late).tables[0]
    assert table.rows[0].cells == ("a b", "1", "")


def test_a_table_inside_a_cell_is_its_text():
    inner = (
        r"\itap2 1\nestcell (2)\nestcell{\*\nesttableprops\trowd\cellx9\nestrow}{\nonesttables\par}"
    )
    assert read(rows(f"|A\nx|{inner}")).tables[0].rows[0].cells == ("x", "1 (2)")


def test_sections_inherit_headers_and_unused_ones_do_not_show():
    margins = r"{\header Title\par}{\headerf First\par}{\headerl Left\par}{\footer Foot\par}"
    document = read(margins + rows("|A\nx|1") + r"\sect " + rows("|A\ny|2"))
    assert [(t.titles, t.footnotes, len(t.rows)) for t in document.tables] == [
        (("Title",), ("Foot",), 2)
    ]
    assert read(r"\titlepg" + margins + rows("|A\nx|1")).titles == ("First", "Title")


def test_a_word_footnote_leaves_its_cell():
    document = read(rows(r"|A" + "\n" + r"x|1{\footnote\pard Said so.}"))
    assert (document.tables[0].rows[0].cells, document.footnotes) == (("x", "1"), ("Said so.",))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not an RTF file"),
        (b"PK\x03\x04", "not an RTF file"),
        (rb"{\rtf1 " + row("a|1").encode(), "t.rtf line 1: .* cut off"),
        (rb"{\rtf1 a}" + row("a|1").encode() + b"}", "cells follow"),
        (rb"{\rtf1 " + b"{" * 600, "nested more than 500"),
        (rb"{\rtf1 " + rb"\cell" * 1001 + b"}", "more than 1,000 cells"),
        (rb"{\rtf1 \bin99999999 }", "cut off"),
        (rb"{\rtf1{\header " + rb"a\par " * 1001 + b"}}", "over 1,000 lines"),
    ],
    ids=range(8),
)
def test_refusals(content, message):
    Path("t.rtf").write_bytes(content)
    with pytest.raises(ClinicError, match=message):
        read_rtf(Path("t.rtf"))


def test_any_text_survives_escaping():
    rand = random.Random(1)

    def escaped(char):
        units = char.encode("utf-16-le")
        wide = "".join(
            rf"\u{int.from_bytes(units[n : n + 2], 'little', signed=True)}?"
            for n in range(0, len(units), 2)
        )
        plain = rf"\'{ord(char):02x}" if ord(char) < 256 else wide
        return rand.choice([wide, plain, rf"{{\b {plain}}}", f"\n{plain}"])

    for _ in range(60):
        text = "".join(rand.choices("ab1{}\\'é±≥中😀", k=rand.randint(1, 12)))
        table = read(rows("|A") + row("".join(map(escaped, text)) + "|1")).tables[0]
        assert table.rows[0].cells == (text, "1")
