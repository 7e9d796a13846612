"""Looking rules and standard variables up."""

import pytest

from clinic.errors import UnknownNameError
from clinic.qc.rules.catalogue import all_rules, find_rule, search
from clinic.qc.rules.names import bind, names_in
from clinic.qc.rules.standard import standard_variable


def test_every_rule_states_itself_in_a_sentence():
    rules = all_rules()
    assert sum(rule.id.startswith("AD") for rule in rules) == 790
    assert sum(rule.id.startswith("P21-") for rule in rules) == 21
    assert all(rule.statement.endswith(".") and len(rule.statement) > 15 for rule in rules)


@pytest.mark.parametrize(
    ("typed", "id_"),
    [("ad0085", "AD0085"), ("85", "AD0085"), ("AD0127A", "P21-AD0127A"), ("AD0091", "AD0720")],
)
def test_a_rule_is_found_by_any_of_its_ids(typed, id_):
    assert find_rule(typed).id == id_


def test_an_unknown_id_offers_the_nearest():
    with pytest.raises(UnknownNameError, match="Did you mean CL0001"):
        find_rule("CL00001")


@pytest.mark.parametrize(
    ("words", "found", "left_out"),
    [
        ("TRT01PN", "AD0717", "AD0072"),
        ("AGE", "AD0204", "AD0205"),
        ("change baseline", "AD0223", "AD0181"),
        ("bmibl", "CL0005", "CL0004"),
    ],
)
def test_searching(words, found, left_out):
    ids = [rule.id for rule in search(words)]
    assert found in ids and left_out not in ids


@pytest.mark.parametrize(
    ("template", "name", "binding"),
    [
        ("TRxxPGy", "TR01PG12", {"xx": "01", "y": "12"}),
        ("TRTxxP", "TRT00P", None),
        ("CRITy", "CRIT01", None),
        ("*GRyN", "AGEGR1N", {"*": "AGE", "y": "1"}),
        ("--SEQ", "SRCSEQ", None),
    ],
)
def test_templates(template, name, binding):
    assert bind(template, name) == binding


def test_the_names_in_an_expression():
    text = "upcase(AyIND) = 'LOW' and 100 * *FN > ADSL.TRxxSDT"
    assert names_in(text) == ["AyIND", "*FN", "ADSL.TRxxSDT"]


def test_the_standards_variables():
    assert standard_variable("trt02pn").label == "Planned Treatment for Period 02 (N)"
    assert standard_variable("CMDECOD").label == "Standardized Medication Name"
    assert standard_variable("AESEQ").type == "num"
    assert standard_variable("DCDECOD") is None
