"""Where the keys come from, and what happens when they are not unique."""

from dataclasses import replace

import pytest

from clinic.errors import ClinicError
from clinic.qc.compare.folders import compare
from clinic.qc.compare.pair import compare_pair
from clinic.settings.compare import CompareSettings
from tests.qc.compare.support import data, pair

VISITS = data(
    "ADVS",
    USUBJID="AAAABBBB",
    PARAMCD="XXYYXXYY",
    AVISITN=[1, 2] * 4,
    ASEQ=[1, 2, 3, 4] * 2,
    ROW=range(8),
    AVAL=range(8),
)


def test_the_flag_outranks_the_settings_and_those_the_metadata():
    declared = replace(VISITS, keys=("AVAL",))
    settings = CompareSettings(keys={"advs": ("usubjid", "aseq")})
    results = (
        compare_pair(declared, VISITS, ["row"], settings=settings),
        compare_pair(declared, VISITS, settings=settings),
        compare_pair(VISITS, declared),
        compare_pair(VISITS, VISITS),
    )
    assert [(result.key_source, result.keys) for result in results] == [
        ("flag", ("ROW",)),
        ("settings", ("USUBJID", "ASEQ")),
        ("metadata", ("AVAL",)),
        ("inferred", ("USUBJID", "PARAMCD", "AVISITN")),
    ]


@pytest.mark.parametrize(
    ("dataset", "keys"),
    [
        (data("ADSL", STUDYID="SS", AGE=[1, 2]), "USUBJID"),
        (data("ADAE", USUBJID="AA", ASEQ=[1, 2], AESEQ=[4, 5], AETERM="XY"), "USUBJID AESEQ"),
        (data("ADTTE", PARAMCD="XX", SRCSEQ=[1, 2]), "USUBJID PARAMCD"),
        (
            data("ADLB", USUBJID="AA", PARAMCD="XX", AVISITN=[1, 1], DTYPE=[None, "LOCF"]),
            "USUBJID PARAMCD DTYPE",
        ),
    ],
)
def test_keys_are_inferred_from_adam_conventions(dataset, keys):
    result = pair(dataset, dataset.take([1, 0]))
    assert (result.keys, result.verdict) == (tuple(keys.split()), "pass")


def test_a_declared_key_that_is_not_unique_is_reported_and_extended():
    result = pair(VISITS, VISITS.take(range(7, -1, -1)), ["USUBJID", "PARAMCD"])
    assert (result.keys, result.n_compared) == (("USUBJID", "PARAMCD", "AVISITN"), 8)
    assert "not unique" in result.notes[0] and "extended with AVISITN" in result.notes[0]


def test_a_subject_twice_in_adsl_is_never_explained_away():
    twice = data("ADSL", USUBJID="AAB", STUDYID="STS")
    assert pair(twice, twice).differences[0].topic == "duplicate_keys"


def test_a_declared_key_that_one_side_lacks_is_said_to_be_unused():
    result = pair(replace(VISITS, keys=("USUBJID", "LBSEQ")), VISITS)
    assert result.key_source == "inferred" and "LBSEQ cannot be compared" in result.notes[0]


def test_an_unknown_key_is_refused_with_the_nearest_name():
    with pytest.raises(ClinicError, match=r"USUBJD.*USUBJID"):
        compare(VISITS, VISITS, "USUBJD")


def test_numeric_keys_match_however_they_are_written(tmp_path):
    (tmp_path / "a.csv").write_text("USUBJID,AESEQ,X\nA,27,1\nA,3,2\n")
    (tmp_path / "b.csv").write_text("x,aeseq,usubjid\n2,3.0,A\n1,27.0,A\n")
    assert compare(tmp_path / "a.csv", tmp_path / "b.csv").verdict == "pass"


def test_noise_in_a_key_is_noise():
    base, other = (data(USUBJID="AA", VISITNUM=[4, n]) for n in (4.1, 4.1000000000000005))
    result = pair(base, other)
    assert (result.verdict, result.n_compared, result.noise) == ("pass", 2, {"VISITNUM": 1})
    assert pair(base, other, exact=True).grade == "critical"


def test_values_swapped_between_subjects_are_found():
    assert pair(data(X=[1, 2]), data(X=[2, 1])).unequal == {"X": 2}


def test_keys_do_not_run_into_each_other():
    base, other = data(USUBJID=["AB"], K=["C"]), data(USUBJID=["A"], K=["BC"])
    assert pair(base, other, ["USUBJID", "K"]).n_compared == 0
