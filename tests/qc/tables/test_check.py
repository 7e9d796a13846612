import pickle
import random
import re
from pathlib import Path

import pytest

from clinic.errors import ClinicError
from clinic.qc.tables.check import table_inputs
from clinic.qc.tables.results import TableCheck
from clinic.records import from_plain, to_plain
from clinic.report.table import as_text
from clinic.settings.tables import TableSettings
from tests.qc.tables.printing import ADAE, ADSL, check, found, row, shell_file, study

TOP = "columns = 'TRT01P'\npopulation = \"SAFFL = 'Y'\"\n"
SHELL = f"""{TOP}
[[block]]
label = "Age"
summary = "AGE"
statistics = ["n", "Mean (SD)"]

[[block]]
label = "Sex"
categories = "SEX"
rows = {{ Female = "F", Male = "M" }}
"""
TABLE = """
|Placebo (N=4)|Drug 10 mg (N=3)
Age (years)||
  n|4|2
  Mean (SD)|62.3 (2.22)|52.5 (3.54)
  Q1, Q3|60.5, 64.0|50, 55
Sex, n (%)||
  Female|3 (75.0)|1 (33.3)
  Male|1 (25.0)|2 (66.7)
"""
EVENTS = f"""{TOP}dataset = "ADAE"
where = "TRTEMFL = 'Y'"
[[block]]
incidence = ["AEBODSYS", "AEDECOD"]
test = "fisher"
"""
EVENT_TABLE = """
|Placebo (N=4)|Drug (N=3)|p-value
Subjects with any TEAE|2 (50%) [4]|1 (33%) [2]|>.99
Heart|0|1 (33%) [1]|0.429
  Angina|0|1 (33%) [1]|0.429
Skin|2 (50%) [4]|1 (33%) [1]|
  Rash|1 (25%) [3]|1 (33%) [1]|
  Itch|1 (25%) [1]|0|
"""


def lone(rows):
    return [row.label for row in rows]


def test_a_right_table_passes():
    result = check(TABLE, SHELL)
    assert (result.verdict, result.n_checked, result.n_unchecked) == ("pass", 20, 0)
    assert check(EVENT_TABLE, EVENTS).verdict == "pass"


def test_rows_and_columns_are_found_by_label():
    lines = [line.split("|") for line in TABLE.strip("\n").split("\n")]
    moved = [lines[n] for n in (0, 5, 7, 6, 1, 4, 3, 2)]
    assert check("\n".join(f"{a}|{c}|{b}" for a, b, c in moved), SHELL).verdict == "pass"


def test_terms_that_are_not_indented_stand_under_the_last_body_system():
    assert check(EVENT_TABLE.replace("  ", ""), EVENTS).verdict == "pass"


def test_a_mismatch_leads_to_its_subjects_and_can_be_accepted():
    result = check(TABLE.replace("3 (75.0)", "9 (75.0)"), SHELL)
    assert found(result) == [("Sex, n (%) / Female", "Placebo", "9", "3", None)]
    (mismatch,) = result.mismatches
    assert mismatch.subjects == ("S1", "S2", "S4")
    assert mismatch.source == "ADSL where SAFFL = 'Y' and SEX = 'F' and TRT01P = 'Placebo'"
    assert (result.verdict, result.verdict_accepting({mismatch.digest})) == ("fail", "pass")
    assert check(TABLE.replace("3 (75.0)", "8 (75.0)"), SHELL).faults[0].digest != mismatch.digest
    assert from_plain(TableCheck, to_plain(result), "") == pickle.loads(pickle.dumps(result))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("62.3", "62.2", "rounding_tie"),
        ("3 (75.0)", "3 (42.9)", "other_denominator"),
        ("60.5, 64.0", "60.75, 63.50", "other_definition"),
        ("(2.22)", "(1.11)", "other_definition"),
        ("(2.22)", "(1.92)", "other_definition"),
        ("(2.22)", "(2.32)", None),
        ("(N=4)", "(N=3)", "other_treatment"),
    ],
)
def test_causes(old, new, cause):
    assert {m.cause for m in check(TABLE.replace(old, new), SHELL).mismatches} == {cause}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("Rash|1 (25%) [3]", "Rash|3 (75%) [3]", "events_for_subjects"),
        ("Rash|1 (25%) [3]", "Rash|1 (25%) [1]", "subjects_for_events"),
    ],
)
def test_events_and_subjects_confused(old, new, cause):
    result = check(EVENT_TABLE.replace(old, new), EVENTS)
    assert {m.cause for m in result.mismatches} == {cause}


def test_causes_that_a_whole_column_shows():
    other = TABLE.replace("1 (33.3)", "1 (25.0)").replace("2 (66.7)", "3 (75.0)")
    assert {m.cause for m in check(other, SHELL).mismatches} == {"other_population"}
    swapped = TABLE.replace("Placebo (N=4)|Drug 10 mg (N=3)", "Drug 10 mg|Placebo")
    swapped = check(swapped.partition("Sex")[0], SHELL)
    assert {m.cause for m in swapped.mismatches} == {"other_column"}
    cut = TABLE.replace("52.5 (3.54)", "52.5 (3.53)")
    cut = cut.replace("  Q1", "  SD|2.2|3\n  Q1")
    assert {m.cause for m in check(cut, SHELL).mismatches} == {"truncated"}


@pytest.mark.parametrize(
    ("old", "new", "printed", "expected"),
    [("|1 (25.0)|", "||", "", "1"), ("62.3 (2.22)", "62.3 (NE)", "", "2.22")],
)
def test_a_figure_that_is_left_out_is_a_mismatch(old, new, printed, expected):
    assert [m[2:4] for m in found(check(TABLE.replace(old, new), SHELL))] == [(printed, expected)]


def test_one_value_has_no_sd():
    catalog = study(ADSL.replace("Y,Y,55", "Y,Y,"))
    table = TABLE.replace("4|2", "4|1").replace("50, 55", "50, 50")
    assert check(table.replace("52.5 (3.54)", "50.0 (-)"), SHELL, catalog).verdict == "pass"
    wrong = check(table.replace("52.5 (3.54)", "50.0 (0.00)"), SHELL, catalog)
    assert [m[2:4] for m in found(wrong)] == [("0.00", "")]


def test_rows_on_one_side_only():
    result = check(EVENT_TABLE.replace("Itch", "Burn"), EVENTS)
    assert (lone(result.rows_only_data), lone(result.rows_only_table)) == (
        ["SKIN / ITCH"],
        ["Skin / Burn"],
    )
    assert (result.verdict, result.mismatches) == ("fail", ())
    assert result.verdict_accepting({fault.digest for fault in result.faults}) == "pass"


def test_a_term_under_the_wrong_body_system():
    moved = EVENT_TABLE.replace("  Itch|1 (25%) [1]|0|\n", "").replace(
        "Skin|", "  Itch|1 (25%) [1]|0|\nSkin|"
    )
    assert lone(check(moved, EVENTS).rows_only_table) == ["Heart / Itch"]


def test_a_lost_statistic_block_or_arm():
    assert lone(check(TABLE.replace("  n|4|2\n", ""), SHELL).faults) == ["Age / n"]
    assert lone(check(TABLE.partition("Sex")[0], SHELL).faults) == ["Sex / Female", "Sex / Male"]
    one_arm = "\n".join(line.rpartition("|")[0] for line in TABLE.split("\n"))
    assert lone(check(one_arm, SHELL).faults) == ["column Drug 10 mg"]


def test_an_empty_table_does_not_pass_for_a_built_in_shell():
    empty = "|Placebo (N=3)|Drug 10 mg (N=4)\nNone||"
    assert "SKIN / RASH" in lone(check(empty, "teae").rows_only_data)
    assert check(empty.replace("3", "4"), "populations").verdict == "incomplete"


def test_a_zero_row_is_checked_only_among_the_values_of_a_block():
    assert check(TABLE + "  Unknown|0|0 (0.0)", SHELL).verdict == "pass"
    assert check(EVENT_TABLE + "Deaths|0|0|", EVENTS).n_unchecked == 2


def test_a_threshold_excuses_rare_terms():
    common = EVENT_TABLE.replace("  Itch|1 (25%) [1]|0|\n", "")
    assert check(common, EVENTS + "min_percent = 30").verdict == "pass"
    assert check(common, EVENTS + "min_percent = 25").verdict == "fail"


def test_unchecked_figures_make_it_incomplete_unless_set_aside_by_name():
    table = TABLE.replace("Sex, n", "  LS Mean (SE)|1.0 (0.2)|2.0 (0.3)\nSex, n")
    result = check(table, SHELL, before=r"All (N=7)\par")
    assert (result.verdict, result.n_unchecked) == ("incomplete", 5)
    aside = "set_aside = ['LS Mean (SE)', 'titles', 'Typo']\n" + SHELL
    result = check(table, aside, before=r"All (N=7)\par")
    assert (result.verdict, result.n_set_aside) == ("pass", 5)
    assert "'Typo'" in result.notes[-1]


def test_figures_outside_the_table_are_unchecked():
    result = check(TABLE, SHELL, before=r"14.1.1\par Deaths\tab 3 (75%)\par")
    assert result.n_unchecked == 2
    assert as_text(result).endswith("text  3 (75%)")


def test_p_values_need_a_test():
    untested = EVENTS.replace('test = "fisher"', "")
    assert check(EVENT_TABLE, untested).n_unchecked == 3
    assert check(EVENT_TABLE, "set_aside = 'p-value'\n" + untested).verdict == "pass"
    assert found(check(EVENT_TABLE.replace(">.99", "0.50"), EVENTS))[0][2:4] == ("0.50", "1.00")


def test_columns_of_statistics_by_group_and_pooled_arms():
    shell = f"""{TOP}[arms]
Both = ["Placebo", "Drug 10 mg"]
Active = "Drug 10 mg"
[[block]]
summary = "AGE"
by = "SEX"
"""
    table = """
|PBO|PBO|Active|Active|Both|Both
|n|Mean|n|Mean|n|Mean
F|3|62.0|0||3|62
M|1|63|2|52.5|3|56.0
"""
    result = check(table, shell)
    assert (result.verdict, result.n_checked) == ("pass", 11)


def test_counts_and_percentages_in_columns_of_their_own():
    table = """
|Placebo|Placebo|Drug 10 mg|Drug 10 mg
|n|(%)|n|(%)
Participants in population|4||3|
Age||||
Subjects with data|4||2|
Mean (SD)|62.3|(2.2)|52.5|(3.5)
Sex||||
Female|3|(75.0)|1|(33.3)
Male|1|(25.0)|2|(66.7)
"""
    assert check(table, SHELL).verdict == "pass"
    assert found(check(table.replace("(25.0)", ""), SHELL))[0][2:4] == ("", "25.0")


def test_the_titles_choose_among_a_shells_populations():
    table = "|Placebo (N=3)|Drug 10 mg (N=3)\nFemale|2 (67%)|1 (33%)\nMale|1 (33%)|2 (67%)"
    assert check(table, "demographics", before=r"Efficacy Population\par").verdict == "pass"
    assert check(table, "demographics").verdict == "fail"
    assert check(table, "demographics", population="EFFFL = 'Y'").verdict == "pass"


def test_faults_of_the_data_are_not_passed_over():
    result = check(EVENT_TABLE, EVENTS, study(adae=ADAE + "S9,SKIN,RASH,Y\n"))
    assert (result.verdict, "'S9'" in result.gaps[0]) == ("incomplete", True)
    rest = "".join(f"X{n},Placebo,Placebo,N,N,{n},F\n" for n in range(40))
    stray = study(ADSL.replace("Y,Y,,F", "Y,Y,old,F") + rest)
    assert check(TABLE, SHELL, stray).verdict == "incomplete"
    with pytest.raises(ClinicError, match="S8 has several rows"):
        check(TABLE, SHELL, study(ADSL + ADSL.split("\n")[-2]))


def test_inputs():
    shell = shell_file(EVENTS)
    rtf = Path("t.rtf")
    assert table_inputs(TableSettings(rtf, shell)) == ((rtf, shell), ("adsl", "adae"))
    assert table_inputs(TableSettings(rtf, Path("study/teae"))) == ((rtf,), ("adsl", "adae"))
    assert table_inputs(TableSettings(rtf)) == ((rtf,), ("adsl",))


def test_a_damaged_table_is_judged_or_refused_and_never_crashes():
    rand, catalog = random.Random(4), study()
    bits = [
        "|",
        "\n",
        "",
        " ",
        "0",
        "-",
        "%",
        "(",
        "/",
        "n",
        "Total",
        "N=0",
        "1e+99",
        "<",
        "{",
        "Age",
    ]
    verdicts = set()
    for _ in range(100):
        table, shell = rand.choice([(TABLE, SHELL), (EVENT_TABLE, EVENTS), (TABLE, None)])
        for _ in range(3):
            at = rand.randrange(len(table))
            table = table[:at] + rand.choice(bits) + table[at + rand.randint(0, 6) :]
        try:
            verdicts.add(check(table, shell, catalog).verdict)
        except ClinicError:
            verdicts.add("refused")
    assert verdicts >= {"fail", "incomplete", "refused"}


@pytest.mark.parametrize("size", ["(N = 9)", "N: 9", "(N 9)", "(N*=9)", "(N[1]=9)", "(N=4.5)"])
def test_a_wrong_n_is_found_however_it_is_written(size):
    result = check(TABLE.replace("(N=4)", size), SHELL)
    assert [(m.row, float(m.expected)) for m in result.mismatches] == [("column header", 4)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *(("(N=4)", new) for new in ("(9)", r"\line 99", "(9 subjects)", "(N=xx)", "(N=4, 99%)")),
        ("(N=4)", "(N=4) (E=77)"),
        ("Female", "Female (99.1%)"),
        ("Age (years)", "Age (p<0.001)"),
    ],
)
def test_other_results_in_headings_and_labels_are_listed(old, new):
    table = TABLE.replace(old, new)
    assert check(table, SHELL).verdict == "incomplete"
    assert check(table, "set_aside = 'labels'\n" + SHELL).n_set_aside == 1


def test_a_footnotes_mark_in_a_heading_is_no_result():
    table = TABLE.replace("(N=4)", "(N=4) (1)")
    assert check(table, SHELL, before=r"{\footer (1) A note.\par}").verdict == "pass"


@pytest.mark.parametrize("minus", ["- ", r"\emdash ", r"\u8208?"])
def test_a_minus_sign_is_not_overlooked(minus):
    result = check(TABLE.replace("62.3", minus + "62.3"), SHELL)
    assert [m[2:4] for m in found(result)] == [("-62.3", "62.3")]


def test_a_count_that_has_lost_its_percentage():
    assert [m[2:4] for m in found(check(TABLE.replace("3 (75.0)", "3"), SHELL))] == [("", "75.0")]
    assert check(TABLE.replace(" (75.0)", "").replace(" (33.3)", ""), SHELL).verdict == "pass"


def test_a_percentage_of_a_wrong_count_has_no_cause_of_its_own():
    count, share = check(TABLE.replace("1 (33.3)", "3 (100)"), SHELL).mismatches
    assert (count.printed, share.cause) == ("3", None)
    assert "follows from the printed count" in share.message


def test_lost_p_values_and_events():
    untested = "\n".join(line.rpartition("|")[0] for line in EVENT_TABLE.split("\n"))
    assert lone(check(untested, EVENTS).faults) == ["Any event / p-value"]
    assert check(untested, "set_aside = 'p-value'\n" + EVENTS).verdict == "pass"
    subjects_only = re.sub(r" \[\d\]", "", EVENT_TABLE)
    assert lone(check(subjects_only, EVENTS + "events = true").faults) == ["Any event / events"]


def test_what_a_built_in_shell_does_not_require_is_named():
    result = check(TABLE.partition("Sex")[0], "demographics")
    assert result.verdict == "pass"
    assert "Not in the table, and not required: Sex." in result.notes


def test_titles_that_name_other_subjects_do_not_pass():
    result = check(TABLE, SHELL, before=r"Efficacy Population\par")
    assert (result.verdict, "EFFFL" in result.gaps[0]) == ("incomplete", True)
    same_subjects = SHELL.replace("SAFFL = 'Y'", "USUBJID != 'S8'")
    assert check(TABLE, same_subjects, before=r"Safety Population\par").verdict == "pass"


def test_another_title_is_noted():
    shell = "title = 'Table 1: Demographics'\n" + SHELL
    assert "do not say" in check(TABLE, shell, before=r"Table 2\par Demographics\par").notes[-1]
    assert len(check(TABLE, shell, before=r"Table 1\par Demographics\par").notes) == 1


def test_counts_and_percentages_under_one_heading():
    header = row("|Placebo (N=4)|Drug 10 mg (N=3)", edges=[2000, 6000, 10000])
    table = "Age||||\n n|4||2|\n Mean (SD)|62.3|(2.2)|52.5|(3.5)\nSex||||\n"
    table += " Female|3|(75.0)|1|(33.3)\n Male|1|(25.0)|2|(66.7)"
    result = check(table, SHELL, before=header)
    assert (result.verdict, result.n_checked) == ("pass", 16)


def test_a_variable_that_is_named_above_its_table():
    table = "|Placebo (N=4)|Drug 10 mg (N=3)\nn|4|2\nMean|62.3|52.5\nUnknown|0|1"
    result = check(table, "demographics", before=r"Age at screening (years)\par")
    assert (result.verdict, result.n_checked) == ("pass", 8)


def test_a_row_of_all_events():
    table = EVENT_TABLE.replace("Heart|", "Overall total number of events|4|2|\nHeart|")
    assert check(table, EVENTS).verdict == "pass"
