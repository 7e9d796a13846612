"""The faults that programmers make and no standard names, each beside its sound look-alike."""

import pytest

from clinic.qc.rules.result import Reason
from clinic.qc.rules.run import check
from tests.qc.rules.helpers import findings, message, rows, table

DAY = 22281  # 2021-01-01
SUBJECTS = ["S1", "S2", "S3", "S4"]


@pytest.mark.parametrize(
    ("rule", "name", "columns", "wrong"),
    [
        ("CL0026", "ADSL", {"AGE": [0, -1, 121, 400], "AGEU": ["YEARS"] * 3 + ["DAYS"]}, [2, 3]),
        ("CL0027", "ADSL", {"TRTSDT": [5, 4, None], "RANDDT": 5}, [2]),
        ("CL0028", "ADSL", {"EOSDT": [5, 4, None], "TRTSDT": 5}, [2]),
        ("CL0029", "ADTTE", {"ADT": [5, 4], "STARTDT": 5}, [2]),
        ("CL0030", "ADAE", {"ASTDT": DAY, "AESTDTC": ["2021-01-01T08", "2021-01-02", "2021"]}, [2]),
        ("CL0030", "ADAE", {"ASTDT": DAY, "AESTDTC": "2021-01-01", "RFSTDTC": "2020-01-01"}, []),
        ("CL0047", "ADAE", {"AENDT": DAY, "AEENDTC": ["2021-01", "2021-01-02"]}, [2]),
        ("CL0031", "ADAE", {"ASTDT": DAY, "AESTDTC": "2021-01", "ASTDTF": ["D", None]}, [2]),
        ("CL0032", "ADAE", {"AENDT": [None, DAY], "AEENDTC": "2021", "AENDTF": None}, [2]),
        ("CL0033", "ADLB", {"CHG": [1, 1, 1, None], "AVAL": [2, None, 2, None], "BASE": 1}, [2]),
        ("CL0034", "ADTTE", {"AVAL": [3, 3, None], "CNSR": [0, None, None]}, [2]),
        ("CL0035", "ADAE", {"AETERM": "X", "AEDECOD": ["X", None], "AEBODSYS": "Y"}, [2]),
        ("CL0036", "ADSL", {"AGE": [50, None, None], "ITTFL": ["Y", "Y", "N"]}, [2]),
        ("CL0037", "ADSL", {"TRTSDT": [5, None, None], "SAFFL": ["Y", "Y", "N"]}, [2]),
        ("CL0039", "ADLB", {"ASEQ": [1, 2, 2, None, None]}, [2, 3]),
        ("CL0040", "ADAE", {"AESEQ": [1, 1, 2, 2], "APERIOD": [1, 2, 1, 1]}, [3, 4]),
        ("CL0041", "ADTTE", {"PARAMCD": ["OS", "PFS", "PFS"]}, [2, 3]),
        ("CL0043", "ADAE", {"AEDECOD": ["A", "B", "B"], "AEBODSYS": ["X", "X", "Y"]}, [2, 3]),
        ("CL0045", "ADSL", {"SEX": ["M", "Male", "女", None, "f"]}, [2, 5]),
        ("CL0048", "ADSL", {"DCSREAS": "DEATH", "EOSSTT": ["DISCONTINUED", "Completed"]}, [2]),
        ("CL0049", "ADLB", {"AVAL": 1, "ANRLO": [1, 5, None], "ANRHI": 1}, [2]),
        ("CL0046", "ADAE", {"AESER": ["N", "No", None]}, [2]),
    ],
)
def test_just_the_faulty_rows_are_found(rule, name, columns, wrong):
    assert rows(rule, table(name, **columns)) == wrong


def test_dates_as_text_are_iso_8601():
    sound = ["2003", "2003-12", "2003---15", "--12-15", "2003-12-15T-:15", "2003-12-15T13:14:17.5Z"]
    sound += ["2003-12-01/2003-12-10", "2003-12-15T10:00/PT30M", None]
    wrong = ["2003-13-01", "15DEC2003", "12/15/2003", "2003-12-UN", "2003-12-15 10:00", "2003-1-5"]
    assert rows("CL0044", table("ADAE", AESTDTC=wrong + sound)) == [1, 2, 3, 4, 5, 6]


def test_only_the_input_that_is_blank_is_named():
    adlb = table("ADLB", CHG=1, AVAL=2, BASE=[1, None])
    assert message("CL0033", adlb) == "BASE is blank although CHG has a value on 1 row."


def test_a_low_score_is_no_other_unit():
    columns = {"PARAMCD": "X", "AVAL": [70, 80, 75, 85, 90, 8, 65, 72, 78]}
    assert rows("CL0016", table("ADVS", **columns)) == [6]
    assert not check(table("ADQS", **columns), rules="CL0016").findings


def test_a_change_is_due_where_the_rest_of_its_visit_has_one():
    visits = ["Week 2"] * 4 + ["Follow-up"] * 4 + ["Unscheduled"] * 4
    changes = [1, 1, 1, None] + [None] * 4 + [1, 1, 1, None]
    adlb = table("ADLB", PARAMCD="A", AVISIT=visits, AVAL=2, BASE=1, CHG=changes)
    assert rows("CL0038", adlb) == [4]


def test_one_record_of_a_visit_is_flagged_for_analysis():
    visits = ["Week 2", "Week 2", "Week 4", "Week 4", "Unscheduled", "Unscheduled"]
    adlb = table("ADLB", PARAMCD="A", AVISIT=visits, ANL01FL=[None] + ["Y"] * 5)
    assert rows("CL0042", adlb) == [3, 4]
    assert message("CL0042", adlb).endswith("not unique on 2 rows: 'S1', 'A', 'Week 4'.")


@pytest.mark.parametrize(
    ("rule", "dataset"),
    [
        ("CL0027", table("ADSL", USUBJID=SUBJECTS, TRTSDT=1, RANDDT=15)),
        ("CL0041", table("ADTTE", PARAMCD="RECUR", AVAL=[1, 2, 3, 4])),
        ("CL0004", table("ADTTE", STARTDT=1, ADT=[10, 20, 30, 40], AVAL=[240, 480, 720, 960])),
    ],
)
def test_what_most_rows_do_is_the_studys_design(rule, dataset):
    assert check(dataset, rules=rule).not_applicable == {Reason.OTHER_DEFINITION: (rule,)}


def test_a_crossover_has_a_washout_and_days_that_count_from_each_period():
    periods = {"TR01SDT": 101, "TR01EDT": 110, "TR02SDT": 121, "TR02EDT": 130}
    adsl = table("ADSL", TRTSDT=101, TRTEDT=130, TRTDURD=20, **periods)
    adae = table("ADAE", ASTDT=[105, 115, 125], TRTEMFL=["Y", None, None])
    adlb = table("ADLB", APERIOD=[1, 2, 2, 2], ADT=[101, 121, 125, 126], ADY=[1, 1, 5, 7])
    assert findings("CL0003", adsl) == ()
    assert rows("CL0007", adsl, adae) == [3]
    assert rows("CL0001", adsl, adlb) == [4]
    assert "the period's TRxxSDT" in message("CL0001", adsl, adlb)
