"""Grades follow the impact of a difference, and the worst comes first."""

import pytest

from clinic.qc.compare.folders import compare
from clinic.report.compare import as_text
from clinic.results import Grade
from tests.qc.compare.support import data, pair, save

GRADES = {
    "critical": "SUBJID TRT01P TRT01AN TRTA ARM SAFFL ITTFL ANL01FL TRTEMFL ABLFL PARAM DTYPE",
    "major": "AVAL AVALC BASE CHG PCHG CNSR ADT ASTDY AGE AGEGR1 AVISIT SEX AEDECOD BMIBL",
    "minor": "ADURU AGEU SRCVAR COMMENT",
}


@pytest.mark.parametrize(
    ("name", "grade"), [(name, grade) for grade, names in GRADES.items() for name in names.split()]
)
def test_a_variable_is_graded_by_its_role(name, grade):
    assert pair(data(**{name: [1, 2]}), data(**{name: [1, 9]})).grade == grade


def test_one_flag_outranks_a_whole_column():
    base = data(NOTE="a" * 50, AVAL=range(50), SAFFL="Y" * 50)
    other = data(NOTE="b" * 50, AVAL=range(1, 51), SAFFL="N" + "Y" * 49)
    found = [(d.variables[0], d.grade, d.n_subjects) for d in pair(base, other).differences]
    assert found == [("SAFFL", "critical", 1), ("AVAL", "major", 50), ("NOTE", "minor", 50)]


@pytest.mark.parametrize(
    ("fail_on", "verdict"),
    [("critical", "pass"), ("major", "fail"), ("minor", "fail"), ("cosmetic", "fail")],
)
def test_fail_on_relaxes_the_verdict_and_hides_nothing(fail_on, verdict):
    result = pair(data(AVAL=[1], X=[2]), data(AVAL=[5]), fail_on=fail_on)
    assert (result.verdict, [d.grade for d in result.differences]) == (verdict, ["major"] * 2)


def test_the_settings_may_grade_a_variable():
    assert pair(data(X=[1]), data(X=[2]), grades={"adxx.x": Grade.CRITICAL}).grade == "critical"


def test_between_data_cuts_what_was_lost_or_changed_precedes_what_is_new(tmp_path):
    old = data(USUBJID="ABC", AVAL=[1, 2, 3], X="abc")
    new = data(USUBJID="BCDE", AVAL=[2, 9, 4, 5], X="bzde")
    topics = [found.topic for found in pair(old, new).differences]
    assert topics == ["rows_only_base", "values", "values", "rows_only_other"]

    save(old.take([0]), tmp_path / "old" / "adae.csv")
    save(old, tmp_path / "new" / "adae.csv")
    save(data(AVAL=[1]), tmp_path / "old" / "advs.csv")
    save(data(AVAL=[7]), tmp_path / "new" / "advs.csv")
    said = as_text(compare(tmp_path / "old", tmp_path / "new"))
    assert said.index("ADVS:") < said.index("ADAE:")


def test_a_digest_follows_keys_and_values_and_not_the_order_of_rows():
    def digest(values, order=(0, 1, 2)):
        return pair(data(X=[1, 2, 3]), data(X=values).take(order)).differences[0].digest

    assert digest([1, 2, 9]) == digest([1, 2, 9], (2, 0, 1))
    assert len({digest([1, 2, 9]), digest([1, 2, 8]), digest([1, 9, 3])}) == 3


@pytest.mark.parametrize(
    "sides",
    [
        lambda x: (data(X=x, K="ab"), data(K="ab")),
        lambda x: (data(K="ab"), data(X=x, K="ab")),
        lambda x: (data(X=x), data(Y=x)),
        lambda x: (data(X=x), data(X=map(str, x))),
    ],
    ids=["lost", "new", "renamed", "retyped"],
)
def test_the_digest_of_a_whole_variable_follows_its_values(sides):
    digests = [pair(*sides(x)).differences[0].digest for x in ([1, 2], [1, 2], [2, 1], [1, 3])]
    assert digests[0] == digests[1] and len(set(digests)) == 3


def test_accepting_one_difference_leaves_the_others():
    result = pair(data(X=[1], Y=[1]), data(X=[5], Y=[7]))
    digests = [found.digest for found in result.differences]
    assert [result.verdict_without(digests[:n]) for n in (1, 2)] == ["fail", "pass"]
