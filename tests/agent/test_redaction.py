import random

import pytest

from clinic.agent.redaction import REMOVED, Redactor
from clinic.results import digest_of

redactor = Redactor(names=("BRTHD*",), keep=("USUBJID",))

IDENTIFIERS = [
    "ann.o'lee+x@mail.example.org",
    "123-45-6789",
    "(555) 010-4477",
    "555.010.4477",
    "1-555-010-4477",
    "+44 20 7946 0958",
    "+8613800138000",
    "138 0013 8000",
    "１３８００１３８０００",
    "010-12345678",
    "03-1234-5678",
    "06 12 34 56 78",
    "11010519491231002X",
    "QQ 12 34 56 C",
]


@pytest.mark.parametrize("identifier", IDENTIFIERS)
@pytest.mark.parametrize("frame", ["{}", "call {}.", "联系{}谢谢", "X = '{}'", '{{"a": "{}"}}'])
def test_identifiers_go_and_their_surroundings_stay(identifier, frame):
    assert redactor.text(frame.format(identifier)) == frame.format(REMOVED)


def test_measurements_dates_codes_and_digests_stay():
    rng = random.Random(5)
    texts = ["01-701-1015", "ABC-101-701-1015", "2014-01-02T10:30:00", "AGE >= 65", "1,204,332"]
    for _ in range(300):
        number = rng.uniform(-1, 1) * 10 ** rng.randint(-9, 9)
        texts += [repr(number), f"{number:+.9f}", digest_of(number)]
    assert [text for text in texts if redactor.text(text) != text] == []


@pytest.mark.parametrize(
    "name", ["PATNAME", "patient_first_name", "NAME", "Email2", "HOMEPHONE", "BRTHDTC", "患者姓名"]
)
def test_columns_are_known_by_name(name):
    assert redactor.identifies(name)


@pytest.mark.parametrize("name", ["PARAM", "LBNAM", "DRUGNAME", "USUBJID", "MOBILITY", "AGE"])
def test_ordinary_columns_are_not(name):
    assert not redactor.identifies(name, ["A", 1.5, None, ""], "Parameter Name")


def test_columns_are_known_by_label_and_by_shape():
    assert redactor.identifies("VAR1", label="Subject's Initials")
    assert redactor.identifies("VAR1", ["a@example.org", "unknown", "", "", "", None])
    assert redactor.identifies("VAR1", [13800138001.0, 5550104477.0])
    assert not redactor.identifies("AVAL", [250e9, 4.51e12])
    assert not redactor.identifies("USUBJID", ["101-701-1015"])
    assert not redactor.identifies("COMMENT", ["a@example.org", *"abcdefghi"])


def test_what_an_identifier_is_compared_with_goes():
    text = "SEX = 'F' and upcase(patname) in ('O''NEIL', 'LEE') or MRN=4711"
    assert redactor.text(text) == (
        "SEX = 'F' and upcase(patname) in ('[removed]') or MRN='[removed]'"
    )


@pytest.mark.parametrize("text", ["index(PATNAME, 'Lee') > 0", "X = 'a' and \"Lee\" = PATNAME"])
def test_so_does_a_name_in_a_function_or_on_the_left(text):
    assert "Lee" not in redactor.text(text) and "PATNAME" in redactor.text(text)


def test_nested_data_is_cleaned_without_losing_entries():
    data = {
        "name": "adsl",
        "rows": ({"USUBJID": "101-701-1015", "NAME": "Ann", "AGE": 70},),
        "counts": {"a@example.org": 1, "b@example.org": 2},
    }
    clean = redactor.value(data)
    assert clean["name"] == "adsl"
    assert clean["rows"] == [{"USUBJID": "101-701-1015", "NAME": REMOVED, "AGE": 70}]
    assert list(clean["counts"].values()) == [1, 2] and "example" not in str(clean)
    assert redactor.value(clean) == clean
