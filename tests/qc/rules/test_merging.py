"""One fault, one finding; and what an acceptance is bound to."""

from clinic.qc.rules.run import check
from tests.qc.rules.helpers import about, table

VISITS = {"PARAMCD": "A", "ABLFL": ["Y", None, None], "AVAL": [4, 6, 8]}


def test_a_wrong_baseline_explains_what_was_computed_from_it():
    adlb = table("ADLB", **VISITS, BASE=[4, 4, 5], CHG=[None, 2, 4], PCHG=[None, 50, 100])
    (finding,) = about(check(adlb), "BASE")
    assert (finding.rule, finding.related, finding.rows) == ("AD0181", ("AD0223", "AD0225"), (3,))
    assert "CHG is not AVAL - BASE" in finding.message


def test_two_faults_in_one_variable_stay_apart():
    adlb = table("ADLB", **VISITS, BASE=[4, 4, 5], CHG=[None, 9, 3])
    assert [(f.rule, f.rows) for f in about(check(adlb), "BASE")] == [
        ("AD0181", (3,)),
        ("AD0223", (2,)),
    ]


def test_both_directions_of_a_pair_are_one_finding_that_shows_the_odd_row():
    adsl = table("ADSL", USUBJID=list("abcdef"), TRT01P=list("AAABBB"), TRT01PN=[1, 1, 2, 2, 2, 2])
    (finding,) = about(check(adsl), "TRT01PN")
    assert (finding.rule, finding.related, finding.p21_id) == ("AD0717", ("AD0718",), "AD0076")
    assert "TRT01P 'A' goes with more than one TRT01PN: 1 (2 rows) and 2 (1 row)" in finding.message
    assert finding.examples[0].keys == {"USUBJID": "c"}


def test_rules_that_overlap_report_once():
    (finding,) = about(check(table("ADLB", PARAMCD="A", CRIT1FL="Y")), "CRIT1")
    assert {finding.rule, *finding.related} == {"AD0335", "AD0895"}


def test_many_missing_variables_are_one_finding():
    (finding,) = about(check(table("ADSL", STUDYID="S", SAFFL="Y", TRT01P="A", ARM="A")), "AGE")
    assert finding.variables == ("SITEID", "AGE", "AGEU", "SEX", "RACE", "SUBJID")
    assert len(finding.related) == 5


def test_a_rule_that_is_asked_for_answers_under_its_own_id():
    result = check(table("ADSL", SAFFL=["X", "Y"], ITTFL=["Y", "X"]), rules=["AD0005", "AD0023"])
    assert [(f.rule, f.rows) for f in result.findings] == [("AD0005", (1, 2)), ("AD0023", (1,))]


def digest(subjects, flags, **more):
    (finding,) = about(
        check(table("ADSL", USUBJID=list(subjects), EFFFL=list(flags), **more)), "EFFFL"
    )
    return finding.digest


def test_a_digest_follows_the_values_and_not_the_rows():
    first = digest("abc", "YXZ")
    assert first == digest("cdba", "ZNXY")
    assert len({first, digest("abc", "YXW"), digest("abc", "YZX"), digest("abcd", "YXZX")}) == 4


def test_a_digest_covers_the_related_breaches():
    def of(change):
        adlb = table("ADLB", **VISITS, BASE=[4, 4, 5], CHG=[None, 2, change])
        return about(check(adlb), "BASE")[0].digest

    assert len({of(3), of(4), of(7)}) == 3


def test_labels_that_were_never_applied_are_one_finding():
    adlb = table("ADLB", PARAMCD="A", AVAL=1, ADT=1, PARAMCD_label="", AVAL_label="", ADT_label="")
    (finding,) = about(check(adlb), "AVAL")
    assert finding.message == "ADT, PARAMCD and AVAL have no label."
    assert (finding.rule, finding.related) == ("AD0503", ("AD0709",))


def test_a_mistyped_parameter_explains_its_lost_baseline():
    codes = ["ALT", "ALT", "ATL"]
    adlb = table(
        "ADLB", PARAMCD=codes, PARAM="ALT", AVAL=[1, 2, 3], BASE=1, ABLFL=["Y", None, None]
    )
    (finding,) = about(check(adlb), "BASE")
    assert (finding.rule, finding.related) == ("AD0739", ("AD0127",))
