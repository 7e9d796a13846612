from pathlib import Path

import pytest

from clinic.datasets.catalog import Catalog
from clinic.errors import ClinicError
from clinic.qc.tables.check import check_table, make_table
from clinic.qc.tables.shell import BUILT_IN
from clinic.settings.tables import TableSettings
from tests.conftest import ROOT
from tests.qc.tables.printing import rows, shell_file, study, write

TOP = "columns = 'TRT01P'\n"
SEX = "[[block]]\ncategories = 'SEX'\n"


def made(text):
    return make_table(shell_file(text), study())


def test_make():
    table = made(f"""{TOP}total = "All"
population = "SAFFL = 'Y'"
[[block]]
label = "Age"
summary = "AGE"
statistics = ["n", "Mean (SD)", "Median (Range)"]
[[block]]
label = "Old"
categories = "if missing(AGE) then '' else if AGE > 60 then 'Yes' else 'No'"
denominator = "nonmissing"
test = "fisher"
""")
    assert table.header == ("", "Drug 10 mg (N=3)", "Placebo (N=4)", "All (N=7)", "p-value")
    assert table.rows == (
        ("Age", "", "", "", ""),
        ("  n", "2", "4", "6", ""),
        ("  Mean (SD)", "52.5 (3.54)", "62.3 (2.22)", "59.0 (5.55)", ""),
        ("  Median (Range)", "52.5 (50, 55)", "62.0 (60, 65)", "60.5 (50, 65)", ""),
        ("Old", "", "", "", ""),
        ("  n", "2", "4", "6", "0.4000"),
        ("  No", "2 (100.0%)", "1 (25.0%)", "3 (50.0%)", ""),
        ("  Yes", "0", "3 (75.0%)", "3 (50.0%)", ""),
        ("  Missing", "1", "0", "1", ""),
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version = 2\nnew = 1", "version 2.*newer clinic"),
        (TOP + "[[blocks]]", "Did you mean block"),
        (TOP + "[[block]]\nlabel = 'x'", r"block\[1\]: give each block just one of"),
        (TOP + "[[block]]\nsummary = 'AEG'", r"block\[1\]: .*Did you mean AGE"),
        (TOP + "[[block]]\nsummary = 'SEX'", "SEX is text"),
        (TOP + "[[block]]\nsummary = 'AGE'\nstatistics = ['Mode']", "'Mode' is not a row"),
        (TOP + "[[block]]\nsummary = 'AGE'\ntest = 'fisher'", "is anova, not fisher"),
        (TOP + "[[block]]\nsummary = 'AGE'\nmin_percent = 5", "min_percent is for"),
        (TOP + "population = 'AGE >'\n[[block]]\nsummary = 'AGE'", "shell.toml"),
        (TOP + "population = 'AGE > 99'\n[[block]]\nsummary = 'AGE'", "no subject"),
        (TOP + "versus = 'placebo'\n[[block]]\nsummary = 'AGE'", "Did you mean Placebo"),
        (TOP + "arms.P = 'Plcebo'\n[[block]]\nsummary = 'AGE'", "Did you mean Placebo"),
        (TOP + "dataset = 'ADEA'\n[[block]]\nsummary = 'AGE'", "Did you mean adae"),
        ("columns = 'TRT1P'\n[[block]]\nsummary = 'AGE'", "Did you mean TRT01P"),
        ("columns = 'AEDECOD'\ndataset = 'ADAE'\n[[block]]\nsummary = 'AGE'", "adsl_columns"),
        (TOP + "[block]\nsummary = 'AGE'", "double brackets"),
        (TOP + "[[block]]\nsummary = 'AGE'\ntotal = true", "total is for the whole shell"),
        (TOP + SEX + "[block.rows]\nWomen = 'F'\nset_aside = 'n'", "set_aside is for the whole"),
        (TOP + "total = 'yes'\n" + SEX, "without quotes"),
        (TOP + SEX + "rows = { F = 'Female' }", "the label comes first"),
        (TOP + SEX + "rows = { Female = 'f' }", "some are 'F'"),
        (TOP + SEX + "rows = { A = 'F', B = ['F', 'M'] }\ntest = 'chisq'", "in two rows"),
        (TOP + "population = \"SAFFL = 'y'\"\n" + SEX, "some are 'Y'"),
        (TOP + "[[block]]\nincidence = 'AEDECOD'", 'dataset = "ADAE"'),
        (TOP + "dataset = 'ADAE'\npopulation = \"TRTEMFL = 'Y'\"\n" + SEX, "Give it as where"),
    ],
)
def test_a_bad_shell_is_refused_with_its_cure(text, message):
    with pytest.raises(ClinicError, match=message):
        made(text)


def test_a_list_that_is_taken_for_a_conjunction_is_noted():
    table = made(TOP + "where = ['AGE > 50', 'AGE < 65']\n" + SEX)
    assert table.notes[-1].startswith("AGE > 50 is used and AGE < 65 is not")


def test_bands_are_in_the_order_of_their_numbers():
    bands = ["<9", "9-<25", "25", ">25", "None"]
    adsl = "USUBJID,TRT01P,BAND\n" + "".join(f"S{b},A,{b}\n" for b in sorted(bands))
    table = make_table(shell_file(TOP + "[[block]]\ncategories = 'BAND'"), study(adsl))
    assert [row[0].strip() for row in table.rows[1:]] == bands


def test_an_unknown_built_in_shell():
    with pytest.raises(ClinicError, match="Did you mean demographics"):
        make_table("demographic", study())


def test_a_shell_as_notepad_saves_it():
    text = f"{TOP}[[block]]\nlabel = 'Âge'\nsummary = 'age'\n"
    Path("saved.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert make_table("saved.toml", study()) == made(text)


@pytest.mark.parametrize("name", BUILT_IN)
@pytest.mark.parametrize("data", ["demo", "pilot-sas", "pilot-json"])
def test_a_built_in_shell_checks_the_table_that_it_makes(name, data, request):
    folder = ROOT / "data/production"
    if data != "demo":
        folder = request.getfixturevalue("shared") / "data" / data
    catalog = Catalog.of(folder)
    table = make_table(name, catalog)
    rtf = write(rows("\n".join(map("|".join, (table.header, *table.rows)))))
    result = check_table(TableSettings(rtf, Path(name)), catalog)
    assert (result.faults, result.unchecked) == ((), ())
    assert result.n_checked > 20
