"""Sound data that a literal reading of a rule would fail, beside the fault that it is meant for."""

from collections import defaultdict
from random import Random

import pytest

from clinic.datasets.values import Special
from clinic.qc.rules.run import check
from tests.qc.rules.helpers import about, findings, rows, table


@pytest.mark.parametrize("adamig", ["1.0", "1.1", "1.3"])
@pytest.mark.parametrize(
    ("name", "values", "label"),
    [
        ("DISONSDT", [19000, 19001], "Date of Onset of Disease"),
        ("VISNUMEN", [4, 12], "End of Trt Visit"),
        ("ANTIBODY", [0, 1], "Antibodies on the Last Day"),
        ("REMEDY", [0, 2], "Remedies Taken"),
        ("MCVFL", [81.5, 92], "Mean Corpuscular Volume (fL)"),
        ("LIVERFL", ["Y", "N"], "Liver Disease Flag"),
        ("COMPFL", ["Y", "N"], "Completer Flag"),
        ("IFN", [12.5, 40], "Interferon"),
        ("BANDWIDT", ["WIDE", "NARROW"], "Bandwidth"),
        ("SYSTM", ["SKIN", "EYE"], "Organ System"),
        ("REGIMEN", [1, 2], "Regimen"),
        ("BR2A1LO", [3.0, 2.0], "Baseline Ratio to Lower Limit"),
        ("EOSDT", [19000, 19001], "End of Study Date"),
    ],
)
def test_a_name_that_merely_ends_like_a_standard_one(name, values, label, adamig):
    adlb = table("ADLB", PARAMCD="A", BR2A1HI=1, **{name: values, f"{name}_label": label})
    assert about(check(adlb, adamig=adamig), name) == []


@pytest.mark.parametrize(
    ("rule", "columns"),
    [
        ("AD0005", {"EFFFL": ["Y", "YES"]}),
        ("AD0005", {"EFFFL": "MAYBE", "EFFFL_label": "Efficacy Flag"}),
        ("AD0007", {"EFFFN": [0, 1]}),
        ("AD0033", {"EFFRFL": "N", "EFFFL": "Y"}),
        ("AD0046", {"ONSETDY": 0}),
        ("AD0046", {"ONSETDY": 0, "ONSETDY_label": "Day of Onset"}),
        ("AD0058", {"ONSETDT": "2020-01-31"}),
        ("AD0503", {"ONSETDT": 5, "ONSETDT_format": "DATE9.", "ONSETDT_label": "Onset"}),
        ("AD0509", {"XSDT": 5, "XEDT": 6, "XSDT_label": "Date of X"}),
    ],
)
def test_a_sponsors_variable_that_means_its_suffix(rule, columns):
    assert findings(rule, table("ADLB", PARAMCD="A", **columns), adamig="1.1")


def test_missing_values_are_left_out_of_one_to_one_rules():
    adlb = table(
        "ADLB", PARAMCD="A", AVAL=[None, None, Special.A], AVALC=["NEGATIVE", "TRACE", "X"]
    )
    assert findings(["AD0742", "AD0743"], adlb) == ()
    assert findings(["AD0149", "AD0150"], adlb, adamig="1.0") == ()


def test_character_trta_in_an_occurrence_dataset():
    assert about(check(table("ADAE", TRTA="Placebo", TRTAN=0)), "TRTA") == []


def test_a_code_whose_name_had_to_be_shortened():
    adlb = table("ADLB", PARAMCD="A", RESPCAT1="CR", RESPCA1N=1, RESPCA1N_label="Response (N)")
    assert findings("P21-AD1012A", adlb) == ()


def test_a_shift_may_rest_on_any_pair():
    assert (
        findings("AD0492", table("ADLB", PARAMCD="A", SHIFT2="X", BASECAT1="A", AVALCAT1="B")) == ()
    )


def test_a_row_outside_any_period_is_not_held_to_a_periods_dates():
    adsl = table("ADSL", AP01SDT=5, AP02SDT=9)
    adlb = table("ADLB", APERIOD=[1, 2, None, 2], APERSDT=[5, 9, 1, 5])
    assert rows("AD0592", adsl, adlb) == [4]


def test_times_are_compared_only_within_a_day():
    adlb = table("ADLB", PARAMCD="A", XSTM=80000, XETM=100, XSDT=1, XEDT=[2, 1])
    assert rows("AD0793", adlb) == [2]


@pytest.mark.parametrize(
    ("pchg", "wrong"),
    [
        ([33.3, 66.7, 133.3, 166.7], []),
        ([33, 67, 133, 167], []),
        ([33.333333, 66.666667, 133.33333, 166.66667], []),
        ([33.3, 66.6, 133.3, 166.7], [2]),
        ([33.33333333, 67, 133.3333333, 166.6666667], [2]),
    ],
)
def test_a_formula_allows_for_the_stored_precision_and_no_more(pchg, wrong):
    assert rows("AD0225", table("ADLB", PARAMCD="A", BASE=3, AVAL=[4, 5, 7, 8], PCHG=pchg)) == wrong


def test_tiny_and_huge_values_are_still_checked():
    tiny = table("ADLB", PARAMCD="A", BASE=1e-9, AVAL=[2e-9, 4e-9], CHG=[1e-9, 9e-9])
    huge = table(
        "ADLB", PARAMCD="A", BASE=0.25, AVAL=[900000.5, 800000.5], CHG=[900000.25, 800000.26]
    )
    assert (rows("AD0223", tiny), rows("AD0223", huge)) == ([2], [2])


def test_one_to_one_agrees_with_a_plain_reading_of_the_rule():
    rand = Random(3)
    n_faulty = 0
    for _ in range(150):
        n_rows = rand.randint(1, 9)
        codes, visits, numbers = (
            [rand.choice(options) for _ in range(n_rows)]
            for options in (["A", "B", None], ["V1", "V2", "V3", None], [1, 2, None])
        )
        groups = defaultdict(list)
        for row, (code, visit, number) in enumerate(zip(codes, visits, numbers, strict=True), 1):
            if visit and number:
                groups[code, visit].append((row, number))
        clashes = [group for group in groups.values() if len({n for _, n in group}) > 1]
        adlb = table("ADLB", PARAMCD=codes, AVISIT=visits, AVISITN=numbers)
        assert rows("AD0727", adlb) == sorted(row for group in clashes for row, _ in group)
        n_faulty += bool(clashes)
    assert 10 < n_faulty < 140
