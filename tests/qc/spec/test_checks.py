"""Each spec rule passes on what conforms, and names the one thing that does not."""

import random
from dataclasses import replace
from pathlib import Path

import pytest

from clinic.datasets.dataset import Dataset, Variable
from clinic.datasets.readers import read_dataset
from clinic.datasets.spec import Codelist, DatasetSpec, Spec, ValueSpec, VariableSpec, read_spec
from clinic.datasets.spec.where import parse_where
from clinic.datasets.values import Special, VarType
from clinic.qc.spec import SPEC_RULES, check_spec, check_spec_study
from clinic.results import RuleStatus, Severity

NUM, CHAR = VarType.NUM, VarType.CHAR
SEXES = Codelist("SEX", {"F": "", "M": ""})


def spec_of(*variables, **about):
    return Spec(Path("define.xml"), "Excel", {"AD": DatasetSpec("AD", variables, **about)})


def data(*variables, label=None, **columns):
    return Dataset.from_columns("ad", columns, variables, label)


def at(where, *about, **more):
    return ValueSpec(parse_where(where, "AD"), VariableSpec("X", *about, **more))


def findings(dataset, spec, adsl=None):
    return [f for outcome in check_spec(dataset, spec, adsl) for f in outcome.findings]


def only(dataset, spec, rule, adsl=None):
    [finding] = findings(dataset, spec, adsl)
    assert finding.rule == rule
    return finding


def statuses(dataset, spec, rule):
    return [outcome.status for outcome in check_spec(dataset, spec, only={rule})]


def test_what_conforms_passes_and_what_was_not_looked_at_does_not():
    item = VariableSpec("X", "text", "Two\n words", 1, "$1.", True, codelist=SEXES)
    dataset = data(Variable("x", CHAR, "Two words", 1, "$1."), x=["F", "M"])
    outcomes = check_spec(dataset, spec_of(item, keys=("X",)))
    assert [o.rule for o in outcomes] == [r.id for r in SPEC_RULES if not r.whole_study]
    others = {o.rule: o.status for o in outcomes if o.status is not RuleStatus.PASSED}
    assert others == dict.fromkeys(["SP0013", "SP0014", "SP0015"], RuleStatus.NOT_APPLICABLE)


def test_a_csv_has_no_attributes_to_pass_or_fail():
    Path("ad.csv").write_text("X\n1\n", encoding="utf-8")
    spec = spec_of(VariableSpec("X", "text", "Label", 5, "$5."), label="Label")
    dataset = spec.typed(read_dataset("ad.csv"))
    assert not findings(dataset, spec)
    for rule in ("SP0006", "SP0008", "SP0009"):
        assert statuses(dataset, spec, rule) == [RuleStatus.NOT_APPLICABLE]


def test_datasets_on_one_side_only():
    spec = spec_of()
    assert "ADX is not in define.xml" in only(replace(data(), name="adx"), spec, "SP0002").message
    [finding] = check_spec_study(["adx"], spec)[0].findings
    assert (finding.dataset, finding.message) == (
        "AD",
        "The study lacks 1 dataset of define.xml: AD.",
    )
    assert check_spec_study(["ad"], spec)[0].status is RuleStatus.PASSED
    assert check_spec_study([], spec_of(no_data=True))[0].status is RuleStatus.PASSED


def test_variables_on_one_side_only():
    spec = spec_of(VariableSpec("A", "float"), VariableSpec("B", "float", no_data=True))
    found = findings(data(TEMP=[1]), spec)
    assert [(f.rule, f.variables) for f in found] == [("SP0003", ("A",)), ("SP0004", ("TEMP",))]


def test_order_names_only_what_has_to_move():
    spec = spec_of(*(VariableSpec(name, "float") for name in "ABCDE"))
    finding = only(data(**dict.fromkeys("BCDAE", (1,))), spec, "SP0005")
    assert finding.message.endswith("order of define.xml: A belongs first.")


@pytest.mark.parametrize(
    ("variable", "item", "rule", "words"),
    [
        (
            Variable("X", NUM),
            VariableSpec("X", "date"),
            "SP0006",
            "is numeric, not character (date)",
        ),
        (Variable("X", CHAR, length=9), VariableSpec("X", "text", length=8), "SP0007", "9, not 8"),
        (
            Variable("X", NUM, "age"),
            VariableSpec("X", "float", "Age"),
            "SP0008",
            "'age', not 'Age'",
        ),
        (Variable("X", NUM, ""), VariableSpec("X", "float", "Age"), "SP0008", "has none"),
        (
            Variable("X", NUM, format=""),
            VariableSpec("X", "date", format="DATE9."),
            "SP0009",
            "none",
        ),
        (
            Variable("X", NUM, format="8.2"),
            VariableSpec("X", "float", format="8.1"),
            "SP0009",
            "8.2",
        ),
        (Variable("X", NUM), VariableSpec("X", "flaot"), "SP0016", "'flaot', is not known"),
    ],
)
def test_attributes(variable, item, rule, words):
    finding = only(data(variable, X=[None]), spec_of(item), rule)
    assert words in finding.message
    assert finding.severity is not Severity.NOTE


def test_a_plain_display_format_that_is_not_stored_is_a_note():
    spec = spec_of(VariableSpec("X", "float", length=3, format="8.1"))
    finding = only(data(Variable("X", NUM, length=8, format=""), X=[1]), spec, "SP0009")
    assert finding.severity is Severity.NOTE


def test_an_acceptance_binds_to_what_a_long_list_leaves_out():
    names = [f"V{number}" for number in range(60)]
    spec = spec_of(*(VariableSpec(name, "float", "Right") for name in names))
    columns = dict.fromkeys(names, (1,))
    first, second = (
        only(
            data(*(Variable(n, NUM, "A" if n != "V59" else last) for n in names), **columns),
            spec,
            "SP0008",
        )
        for last in "AB"
    )
    assert first.message == second.message
    assert first.digest != second.digest


@pytest.mark.parametrize(
    ("about", "values", "rule", "rows", "words"),
    [
        ({"mandatory": True}, [1, None, Special.A], "SP0011", (2, 3), "missing on 2 rows"),
        ({"codelist": SEXES}, ["F", "", "U", "U"], "SP0012", (3, 4), "on 2 rows: 'U'."),
        ({"codelist": SEXES}, ["f", "M"], "SP0012", (1,), "only in letter case"),
        ({"codelist": SEXES}, [" F", "M\xa0"], "SP0012", (1, 2), "only in blanks"),
        (
            {"codelist": Codelist("V", {"3.30": ""})},
            [3.1 + 0.2, 3, Special.B],
            "SP0012",
            (2,),
            ": 3.",
        ),
        ({"data_type": "integer"}, [1, 1.5, 0.1 * 3 * 10], "SP0013", (2,), "not a whole number"),
        (
            {"data_type": "date"},
            ["2014", "2014---05", "02JAN2014", "2014-13"],
            "SP0013",
            (3, 4),
            "ISO",
        ),
        ({"length": 3}, ["abc", "abé"], "SP0007", (2,), "longer than the 3 bytes"),
        ({"no_data": True, "mandatory": True}, [None, 1], "SP0015", (2,), "is filled"),
    ],
)
def test_values(about, values, rule, rows, words):
    item = VariableSpec("X", "text" if isinstance(values[0], str) else "float")
    finding = only(data(X=values), spec_of(replace(item, **about)), rule)
    assert (finding.variables, finding.rows) == (("X",), rows)
    assert words in finding.message


def test_a_dataset_that_should_be_empty():
    spec = spec_of(VariableSpec("X", "float"), no_data=True)
    assert "has 1 row" in only(data(X=[1]), spec, "SP0015").message


def test_a_value_that_is_too_long_is_one_finding_with_its_stored_length():
    dataset = data(Variable("X", CHAR, length=4), X=["DAYS"])
    assert only(dataset, spec_of(VariableSpec("X", "text", length=3)), "SP0007").rows == (1,)


def test_keys():
    dataset = data(A=[1, 2, None, 2, None], AESEQ=[1, 1, 1, 2, 2])
    items = VariableSpec("A", "float"), VariableSpec("AESEQ", "float")
    finding = only(dataset, spec_of(*items, keys=("A",)), "SP0010")
    assert finding.message.endswith("3 values on 5 rows. Adding AESEQ would make them so.")
    assert (finding.rows, [e.row for e in finding.examples]) == ((2, 3, 4, 5), [2, 4])
    assert statuses(dataset, spec_of(*items, keys=("B",)), "SP0010") == [RuleStatus.NOT_RUN]
    assert only(replace(dataset, keys=("A",)), None, "SP0010").rows == finding.rows


def test_swapped_codes_fail_but_other_wording_does_not():
    codes = Codelist("RACEN", {"1": "WHITE", "2": "ASIAN"})
    spec = spec_of(VariableSpec("RACE", "text"), VariableSpec("RACEN", "integer", codelist=codes))
    finding = only(data(RACE=["White", "ASIAN", "ASIAN"], RACEN=[1, 2, 1]), spec, "SP0014")
    assert finding.rows == (3,)
    assert "1 means 'WHITE' but stands beside 'ASIAN'" in finding.message


def test_value_level_faults_are_gathered_and_not_told_twice():
    levels = at("P EQ A", "integer"), at("P IN (B, C)", "integer"), at("P EQ D", "text", length=1)
    spec = spec_of(
        VariableSpec("P", "text"), VariableSpec("X", "text", length=3, value_level=levels)
    )
    found = findings(data(P="AABDDE", X=["1", "x", "1.5", "ab", "abcd", "y"]), spec)
    assert [(f.rule, f.rows) for f in found] == [
        ("SP0007", (5,)),
        ("SP0007", (4,)),
        ("SP0013", (2, 3)),
    ]
    assert found[2].message.startswith("Where P EQ A or P IN (B, C), X is integer")


def test_a_where_clause_reaches_adsl_or_says_that_it_could_not():
    item = VariableSpec("X", "float", value_level=(at("ADSL.SEX EQ F", mandatory=True),))
    spec = spec_of(VariableSpec("USUBJID", "text"), item)
    dataset = data(USUBJID="aabc", X=[1, None, None, None])
    assert only(dataset, spec, "SP0011", data(USUBJID="ba", SEX="MF")).rows == (2,)
    assert statuses(dataset, spec, "SP0011") == [RuleStatus.NOT_RUN]


def test_where_clauses_select_the_rows_that_a_plain_loop_does():
    tests = {
        "N EQ 2": lambda n, c: n == 2,
        "N NE 2.0": lambda n, c: n != 2,
        "N LT 2": lambda n, c: n is not None and n < 2,
        "N GE 2": lambda n, c: n is not None and n >= 2,
        "N EQ .": lambda n, c: n is None,
        "C GT a": lambda n, c: c > "a",
        "C NOTIN (a, b)": lambda n, c: c not in ("a", "b"),
        "C EQ ''": lambda n, c: not c,
    }
    rng = random.Random(4)
    for _ in range(100):
        numbers, texts = rng.choices([None, 1, 2, 10], k=15), rng.choices(["", *"abc"], k=15)
        clauses = [rng.sample(list(tests), rng.randint(1, 2)) for _ in range(rng.randint(1, 2))]
        where = " or ".join(map(" and ".join, clauses))
        item = VariableSpec("X", "float", value_level=(at(where, mandatory=True),))
        spec = spec_of(VariableSpec("N", "float"), VariableSpec("C", "text"), item)
        found = findings(data(N=numbers, C=texts, X=[None] * 15), spec)
        assert [row for finding in found for row in finding.rows] == [
            row
            for row, cells in enumerate(zip(numbers, texts, strict=True), 1)
            if any(all(tests[test](*cells) for test in clause) for clause in clauses)
        ], where


@pytest.mark.parametrize(
    ("spec", "file", "expected"),
    [
        ("pilot-sas/define.xml", "adsl.xpt", [("SP0008", (), 0), ("SP0012", ("BMIBLGR1",), 28)]),
        ("pilot-r/define.xml", "adsl.xpt", []),
        ("pilot-r/adam-pilot-3.xlsx", "adae.xpt", [("SP0007", ("ADURU",), 718)]),
        ("pilot-json/define.xml", "adae.dsjc", []),
    ],
)
def test_the_pilots(shared, spec, file, expected):
    path = shared / "data" / spec
    found = findings(read_dataset(path.with_name(file)), read_spec(path))
    assert [(f.rule, f.variables, f.n_rows) for f in found] == expected
