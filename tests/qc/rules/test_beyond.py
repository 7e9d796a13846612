"""The checks that no standard asks for."""

from random import Random

import pytest

from clinic.qc.rules.families.categories import Range, parse_range
from clinic.qc.rules.result import Reason
from clinic.qc.rules.run import check
from tests.qc.rules.helpers import findings, message, rows, table

ADSL = table("ADSL", USUBJID=["S1", "S2"], TRTSDT=100, TRTEDT=200, RANDDT=90, DTHDT=[None, 150])


def days(ady, adt=(99, 100, 101, 110), **more):
    return table("ADLB", ADT=list(adt), ADY=ady, **more)


def test_a_study_day_counts_from_first_dose_without_day_0():
    assert rows("CL0001", ADSL, days([-1, 1, 2, 11])) == []
    assert rows("CL0001", ADSL, days([-1, 1, 2, 12])) == [4]
    assert rows("CL0001", ADSL, days([0, 1, 2, 11])) == [1]
    assert "each is 1 too low" in message("CL0001", ADSL, days([-1, 0, 1, 10]))


def test_a_study_day_may_count_from_another_reference():
    assert rows("CL0001", ADSL, days([10, 11, 12, 21])) == []
    assert "RANDDT" in message("CL0001", ADSL, days([10, 11, 12, 25]))


def test_study_days_with_no_known_reference_must_agree_within_a_subject():
    subjects = ["S1"] * 3 + ["S2"] * 3
    dates = [100, 101, 102] * 2
    assert rows("CL0001", ADSL, days([5, 6, 7, 21, 22, 23], dates, USUBJID=subjects)) == []
    assert rows("CL0001", ADSL, days([5, 6, 9, 21, 22, 23], dates, USUBJID=subjects)) == [3]
    assert rows("CL0001", days([5, 6, 9, 21, 22, 23], dates, USUBJID=subjects)) == [3]


def test_durations_follow_from_their_dates():
    event = {"AETERM": "A", "ASTDT": 10, "AENDT": 12}
    units = ["DAYS", "day", "HOURS"]
    assert rows("CL0002", table("ADAE", **event, ADURN=[3, 2, 48], ADURU=units)) == [2]
    adsl = table("ADSL", TRTSDT=10, TRTEDT=[19, 29, 39], TRTDURD=[9, 19, 29])
    assert "each is 1 too low" in message("CL0003", adsl)


def test_a_duration_that_the_sponsor_defines_otherwise_is_not_applicable():
    adsl = table("ADSL", TRTSDT=10, TRTEDT=[19, 29, 39, 49], TRTDURD=[8, 15, 21, 33])
    assert list(check(adsl, rules="CL0003").not_applicable) == [Reason.OTHER_DEFINITION]


def test_each_time_to_event_parameter_has_its_own_unit():
    events = {"PARAMCD": list("DDDMMM"), "CNSR": 0, "STARTDT": 0, "ADT": [60, 121, 182] * 2}
    assert rows("CL0004", table("ADTTE", **events, AVAL=[61, 122, 183, 2, 4, 6])) == []
    assert rows("CL0004", table("ADTTE", **events, AVAL=[61, 100, 183, 2, 4, 7])) == [2, 6]


@pytest.mark.parametrize(("height", "weight"), [(180, 81), (1.8, 81), (70.87, 178.6)])
def test_bmi_follows_from_height_and_weight(height, weight):
    adsl = table("ADSL", HEIGHTBL=height, WEIGHTBL=weight, BMIBL=[25.0, 25.0, 27.3, None])
    assert rows("CL0005", adsl) == [3]


def test_the_treatment_emergent_flag_agrees_with_the_dates():
    starts = [99, 99, 100, 100, 201, None]
    adae = table("ADAE", ASTDT=starts, TRTEMFL=["Y", None, "Y", None, None, "Y"])
    assert (rows("CL0006", ADSL, adae), rows("CL0007", ADSL, adae)) == ([1], [4])
    assert rows("CL0006", table("ADAE", ASTDT=[1, 5], TRTEMFL="Y", TRTSDT=5)) == [1]


def test_an_event_before_the_dose_on_the_first_day_is_not_emergent():
    adsl = table("ADSL", TRTSDT=1, TRTSDTM=90000, TRTEDT=5)
    assert rows("CL0007", adsl, table("ADAE", ASTDT=1, ASTDTM=[89000, 91000], TRTEMFL=None)) == [2]


def test_nothing_happens_after_death():
    subjects = ["S1", "S2", "S2"]
    assert rows("CL0008", ADSL, table("ADAE", USUBJID=subjects, ASTDT=[160, 150, 151])) == [3]
    assert rows("CL0009", ADSL, table("ADLB", USUBJID=subjects, ADT=[160, 150, 151])) == [3]
    assert rows("CL0010", ADSL) == [2]
    assert rows("CL0011", table("ADSL", DTHDT=[None, 5, 5], DTHFL=[None, "Y", None])) == [3]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<65", Range(high=65, with_high=False)),
        ("≥ 65 years", Range(low=65)),
        ("65 years or older", Range(low=65)),
        ("75+", Range(low=75)),
        ("65-80", Range(65, 80)),
        ("18 to 64", Range(18, 64)),
        ("25-<30", Range(25, 30, with_high=False)),
        (">=18.5 and <25 kg/m2", Range(18.5, 25, with_high=False)),
        ("> 60 to <= 90 msec", Range(60, 90, with_low=False)),
        ("25 <= BMI < 30", Range(25, 30, with_high=False)),
        ("-10 - -5", Range(-10, -5)),
        (">3 x ULN", None),
        (">=30% decrease", None),
        ("Missing", None),
        ("701", None),
    ],
)
def test_reading_a_category(text, expected):
    assert parse_range(text) == expected


def test_a_category_holds_its_value():
    adsl = table("ADSL", AGE=[64, 65, 80, 80, None], AGEGR1=["<65", "<65", "65-80", ">80", "<65"])
    assert (rows("CL0012", adsl), rows("CL0013", adsl)) == ([2, 4], [5])


def test_a_category_leaves_room_for_gaps_and_for_missing():
    adsl = table("ADSL", AGE=[64.5, 70, None], AGEGR1=["18-64", ">=65", "Missing"])
    assert findings(["CL0012", "CL0013"], adsl) == ()


@pytest.mark.parametrize(
    ("rule", "names"), [("CL0014", "ANRIND ANRLO ANRHI"), ("CL0015", "A2IND A2LO A2HI")]
)
def test_a_range_indicator_agrees_with_its_limits(rule, names):
    indicator, low, high = names.split()
    flags = ["LOW", "NORMAL", "Normal", "H", "HIGH", "LOW", "NORMAL"]
    columns = {indicator: flags, low: [2] * 6 + [None], high: 8}
    assert rows(rule, table("ADLB", AVAL=[1, 2, 9, 9, 5, None, 1], **columns)) == [3, 5]


def measured(code, values, **more):
    return table("ADLB", PARAMCD=code, AVAL=values, **more)


@pytest.mark.parametrize(
    ("code", "usual", "spread", "wrong", "cause"),
    [
        ("GLUC", 5.5, 0.15, 99, "mg/dL"),
        ("HEIGHT", 170, 0.05, 66, "inches"),
        ("TEMP", 36.8, 0.01, 98.2, "Fahrenheit"),
        ("SODIUM", 140, 0.02, 14.1, "decimal place"),
        ("PLAT", 250, 0.25, 250_000, "1,000"),
    ],
)
def test_a_value_in_another_unit(code, usual, spread, wrong, cause):
    rand = Random(1)
    values = [round(usual * rand.lognormvariate(0, spread), 1) for _ in range(200)]
    assert rows("CL0016", measured(code, values)) == []
    (finding,) = findings("CL0016", measured(code, [*values, wrong]))
    assert finding.rows == (201,) and cause in finding.message


def test_a_long_tail_and_a_low_score_are_no_other_unit():
    rand = Random(2)
    enzyme = [round(20 * rand.lognormvariate(0, 0.3)) for _ in range(300)] + [60, 90, 150, 210, 400]
    assert rows("CL0016", measured("ALT", enzyme)) == []
    assert rows("CL0016", measured("SCORE", [7, 8] * 99 + [1, 2, 3, 4, 5, 6])) == []


def test_a_weight_in_pounds_shows_against_the_subjects_own():
    subjects = ["S1"] * 3 + ["S2"] * 3
    assert rows("CL0016", measured("WEIGHT", [50, 51, 112, 110, 112, 111], USUBJID=subjects)) == [3]


@pytest.mark.parametrize("odd", ["placebo arm", "Placebo  Arm", " Placebo Arm", "Plaecbo Arm"])
def test_another_spelling(odd):
    assert rows("CL0017", table("ADSL", ARM=["Placebo Arm"] * 12 + [odd])) == [13]


@pytest.mark.parametrize(
    ("usual", "other"),
    [
        ("Arm A", "Arm B"),
        ("Week 1", "Week 11"),
        ("Week 1 2", "Week 12"),
        ("1.5", "15"),
        ("SYMPTOMATIC", "ASYMPTOMATIC"),
        ("Macrocytes", "Microcytes"),
        ("HYPERTENSION", "HYPOTENSION"),
        ("HER2+", "HER2-"),
    ],
)
def test_terms_that_are_merely_alike(usual, other):
    assert rows("CL0017", table("ADSL", GROUP=[usual] * 12 + [other])) == []


def test_verbatim_terms_and_other_parameters_may_be_spelt_freely():
    assert (
        rows(
            "CL0017",
            table("ADAE", AETERM=["Rash", "RASH"]),
            table("ADLB", PARAMCD=["A", "B"], AVALC=["No", "NO"]),
        )
        == []
    )


def test_a_label_of_40_characters_can_be_over_40_bytes():
    adsl = table("ADSL", X=1, X_label="é" + "a" * 39)
    assert findings("AD0016", adsl) == ()
    assert "40 characters and takes 41 bytes" in message("CL0018", adsl)


def test_the_other_limits_of_a_transport_file():
    assert rows("CL0018", table("ADSL", X=["a" * 200, "日" * 67])) == [2]
    assert "300 bytes wide" in message("CL0018", table("ADSL", X="a", X_length=300))
    assert "name ADLBCHEMISTRY" in message("CL0018", table("ADLBCHEMISTRY"))


def test_an_empty_dataset_is_no_pass():
    result = check(
        table(
            "ADLB",
            STUDYID=[],
            PARAMCD=[],
            PARAM=[],
            AVAL=[],
            TRTP=[],
            BASE=[],
            CHG=[],
            ABLFL=[],
            ADT=[],
            ADY=[],
            AGEGR1=[],
            AGE=[],
            TRTPN=[],
            BASETYPE=[],
        )
    )
    assert ([finding.rule for finding in result.findings], result.not_run) == (["CL0019"], ())


def test_copied_rows():
    assert rows("CL0020", table("ADLB", PARAMCD="A", AVAL=[1, 2, 1, 2], X=[1, 1, 1, 2])) == [1, 3]


def test_a_blank_subject():
    assert rows("CL0021", table("ADSL", STUDYID="S", USUBJID=["S1", None])) == [2]


def test_the_baselines_that_the_standard_leaves_out():
    visits = {"PARAMCD": "A", "ABLFL": ["Y", None]}
    assert rows("CL0022", table("ADLB", **visits, BASETYPE=None, AVAL=[1, 2], BASE=[1, 2])) == [2]
    assert rows("CL0023", table("ADLB", **visits, AVALC=["A", "B"], BASEC=["A", "B"])) == [2]
