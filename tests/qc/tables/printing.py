"""Small RTF files and a small study for the tests."""

from pathlib import Path

from clinic.datasets.catalog import Catalog
from clinic.qc.tables.check import check_table
from clinic.qc.tables.layout import read_rtf
from clinic.settings.tables import TableSettings

ADSL = """\
USUBJID,TRT01P,TRT01A,SAFFL,EFFFL,AGE,SEX
S1,Placebo,Placebo,Y,Y,60,F
S2,Placebo,Placebo,Y,Y,61,F
S3,Placebo,Placebo,Y,Y,63,M
S4,Placebo,Drug 10 mg,Y,N,65,F
S5,Drug 10 mg,Drug 10 mg,Y,Y,50,M
S6,Drug 10 mg,Drug 10 mg,Y,Y,55,M
S7,Drug 10 mg,Drug 10 mg,Y,Y,,F
S8,Drug 10 mg,Drug 10 mg,N,N,70,M
"""
ADAE = """\
USUBJID,AEBODSYS,AEDECOD,TRTEMFL
S1,SKIN,RASH,Y
S1,SKIN,RASH,Y
S1,SKIN,RASH,Y
S2,SKIN,ITCH,Y
S3,HEART,ANGINA,N
S5,SKIN,RASH,Y
S5,HEART,ANGINA,Y
S8,HEART,ANGINA,Y
"""


def row(line, marks="", edges=None):
    """`a|b|c` as a table row."""
    cells = line.split("|")
    edges = edges or ([2000 * (n + 1) for n in range(len(cells))] if len(cells) > 1 else [8000])
    layout = "".join(e if isinstance(e, str) else rf"\cellx{e}" for e in edges)
    texts = "".join(rf"\pard\intbl {cell}\cell" for cell in cells)
    return rf"\trowd{marks}{layout}{texts}\row\pard" + "\n"


def rows(text):
    return "".join(row(line) for line in text.strip("\n").split("\n"))


def write(body, name="t.rtf", head=r"\ansi"):
    path = Path(name)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes((rf"{{\rtf1{head} " + body + "}").encode("latin-1"))
    return path


def read(body, **options):
    return read_rtf(write(body, **options))


def study(adsl=ADSL, adae=ADAE):
    folder = Path("adam")
    folder.mkdir(exist_ok=True)
    (folder / "adsl.csv").write_text(adsl, encoding="utf-8")
    (folder / "adae.csv").write_text(adae, encoding="utf-8")
    return Catalog.of(folder)


def shell_file(text):
    Path("shell.toml").write_text(text, encoding="utf-8")
    return Path("shell.toml")


def check(table, shell=None, catalog=None, before="", **entry):
    path = shell and (shell_file(shell) if "\n" in shell else Path(shell))
    rtf = write(before + rows(table))
    return check_table(TableSettings(rtf, path, **entry), catalog or study())


def found(result):
    return [(m.row, m.column, m.printed, m.expected, m.cause) for m in result.mismatches]
