"""A sound dataset and a faulty one for each rule that has no failing public case."""

import pytest

from clinic.qc.rules.catalogue import find_rule
from clinic.qc.rules.run import check
from tests.qc.rules.helpers import table

#: By rule: the sound columns, the change that breaks the rule, the rows, and other datasets.
CASES = {}
ABSENT = ...


def case(ids, sound, change, rows=(), **others):
    for id_ in str(ids).split():
        CASES[id_ if id_.startswith("P21") else f"AD{id_:0>4}"] = (
            sound,
            change,
            list(rows),
            others,
        )


def needs(ids, needed, *given, **others):
    case(ids, dict.fromkeys([needed, *given], 1), {needed: ABSENT}, **others)


def forbids(ids, name):
    case(ids, {}, {name: 1})


def allows(ids, name, good, bad):
    case(ids, {name: [good, good]}, {name: [good, bad]}, [2])


def one_to_one(ids, one, per, **keys):
    case(ids, {one: [1, 1, 2, None], per: [1, 1, 2, 2], **keys}, {one: [1, 3, 2, None]}, [1, 2])


def fills(ids, needed, *given):
    sound = {needed: [1, 1, None], **{name: [1, 1, None] for name in given}}
    case(ids, sound, {needed: [1, None, None]}, [2])


needs(66, "TR01PG1", "TR01PG1N")
needs(72, "TRT01P")
needs(78, "TR01SDT", "TRT01P", "TRT02P", "TR02SDT")
needs(79, "TR02EDT", "TRT01P", "TRT02P", "TR01EDT")
needs(81, "TRT02P", "TRT01P", "TRT03P")
needs(88, "STUDYID")
needs(89, "USUBJID", "STUDYID")
needs("156 895", "CRIT1", "CRIT1FL")
needs("239 764", "TRTAG2", "TRTPG2", "TRTA")
needs(346, "A1LO", "R2A1LO")
needs(352, "A2HI", "A2IND", "A1LO")
needs(373, "CNSR")
needs(661, "DOSEDURU", "ADOSEDUR", "NDOSEDUR")
needs(665, "COHORT", "COHORTN")
needs(670, "ACYCLE", "ACYCLEC")
needs(689, "SPDEVID")
needs(896, "AWTARGET", "AWU")
needs("P21-AD0127A", "ABLFL", "BASEC")
needs("P21-AD0170", "CNSR", "STARTDT")
needs("P21-AD0245", "STARTDT", "CNSR")
needs("P21-AD0246", "ADTM", "CNSR")
needs("P21-AD0250", "CNSR", "CNSDTDSC")
case("P21-AD1012A", {"RACE": "A", "RACEN": 1, "RACEN_label": "Race (N)"}, {"RACE": ABSENT})
for number, name in enumerate(["AESTDY", "AEENDY", "AEDUR", "AESEV", "AETOXGR"], 641):
    needs(number, name, AE={name: 1})
for number, name in {
    252: "AVALC",
    254: "PARAM",
    622: "AEOCCUR",
    653: "SRCDOM",
    654: "SRCSEQ",
}.items():
    forbids(number, name)

for id_, good, bad in [
    ("P21-AD0273", "AOCC01FL", "AOCC1FL"),
    ("P21-AD0299", "SMQ99SCN", "SMQ00CD"),
    ("P21-AD0303", "CQ01NAM", "CQ100NAM"),
    ("P21-AD1018", "ANL10FL", "ANL1FN"),
]:
    case(id_, {good: 1}, {bad: 1})
case("18 708 709", {"AVAL": 1, "AVAL_label": "Analysis Value"}, {"AVAL_label": "Result"})
case(200, {"AVAL": 1}, {"AVAL": "1"})
case(41, {"ADT": 1, "ADT_format": "YYMMDD10."}, {"ADT_format": ""})
case(42, {"ATM": 1, "ATM_format": "TIME5.", "ARELTM": 1, "ARELTM_format": ""}, {"ATM_format": "8."})
case(43, {"ADTM": 1, "ADTM_format": "E8601DT19."}, {"ADTM_format": "DATE9."})
case(59, {"ATM": 1}, {"ATM": "10:30"})
case(60, {"ADTM": 1}, {"ADTM": "2020-01-01T10:30"})

case(11, {"ITTFL": ["Y", "N"], "ITTFN": [1, 0]}, {"ITTFN": [1, None]}, [2])
allows(196, "PARAM", "Pulse", None)
allows(197, "PARAMCD", "PULSE", None)
for number, name in {211: "ABLFN", 212: "ANL01FN", 658: "NCAXFN", 659: "PKSUMXFN"}.items():
    allows(number, name, 1, 0)
allows(279, "AESEVN", 3, 4)
allows(282, "ASEVN", 1, 0)
allows(493, "ANL02FL", "Y", "N")
allows(494, "ABLFL", "Y", "N")
allows(660, "METABFL", "Y", "N")
case(361, {"ASTDT": [5, 5, 5], "AENDT": [5, 6, None]}, {"AENDT": [5, 4, None]}, [2])
case(362, {"ASTDTM": [5, 5, 5], "AENDTM": [5, 6, None]}, {"AENDTM": [5, 4, None]}, [2])
for number, part, whole in [
    (647, "TREM01FL", "TRTEMFL"),
    (648, "TRTEM1FL", "TRTEMFL"),
    (649, "ONTR02FL", "ONTRTFL"),
    (650, "ONTRT2FL", "ONTRTFL"),
]:
    case(number, {part: [None, "Y"], whole: ["Y", "Y"]}, {whole: [None, None]}, [2])
case("P21-AD0366A", {"RANDFL": ["N", "Y"], "RANDDT": [None, 5]}, {"RANDDT": [5, None]}, [2])
case("P21-AD0366B", {"RANDFL": ["N", "Y"], "RANDDT": [None, 5]}, {"RANDFL": ["N", "N"]}, [2])
for id_, ratio, divisor in [
    ("P21-AD0132A", "R2BASE", "BASE"),
    ("P21-AD0133C", "R2A1LO", "A1LO"),
    ("P21-AD0134C", "R2A1HI", "A1HI"),
    ("P21-AD0225A", "PCHG", "BASE"),
]:
    case(id_, {ratio: [1, None], divisor: [2, 0]}, {ratio: [1, 0]}, [2])

case(369, {"ADTF": [None, "D"], "ADTM": [None, 5]}, {"ADTM": [5, None]}, [2])
case(370, {"ATMF": [None, "H"], "ATM": [None, 5]}, {"ATM": ABSENT}, [2])
fills(401, "ATOXGRL", "ATOXDSCL", "AVAL")
fills(402, "AVAL", "ATOXDSCH", "ATOXGRH")
fills(662, "NRRLT", "TMPCTDF", "ARRLT")
fills(666, "DOSEP", "DOSPCTDF", "DOSEA")
fills("P21-AD0133B", "A1LO", "R2A1LO", "AVAL")
fills("P21-AD0134B", "AVAL", "R2A1HI", "A1HI")
case("P21-AD1011", {"RACE": ["A", "B"], "RACEN": [1, 2]}, {"RACE": ["A", None]}, [2])

one_to_one("37 714", "AGEGR1N", "AGEGR1")
one_to_one("38 715", "AGEGR1", "AGEGR1N")
one_to_one("129 693 732", "BASE", "BASEC", PARAMCD="A", SPDEVID="D")
one_to_one("130 694 733", "BASEC", "BASE", PARAMCD="A", SPDEVID="D")
one_to_one(146, "PARAM", "PARAMN")
one_to_one(147, "PARAMN", "PARAM")
one_to_one(323, "APHASEN", "APHASE")
one_to_one(324, "APHASE", "APHASEN")
one_to_one(325, "ASPER", "ASPERC", APERIOD=1)
one_to_one(326, "ASPERC", "ASPER", APERIOD=1)
one_to_one(403, "ATOXDSCL", "PARAM")
one_to_one(405, "ATOXDSCH", "PARAM")

case(44, {"ADTM": [90000, 90060], "ATM": [3600, 3660]}, {"ATM": [3600, 3661]}, [2])
case(45, {"ADTM": [90000, 172800], "ADT": [1, 2]}, {"ADT": [1, 1]}, [2])
case(84, {"TR01EDT": [5, 5], "TR02EDT": [None, 9], "TRTEDT": [5, 9]}, {"TRTEDT": [5, 5]}, [2])
case("P21-AD0083", {"TR01SDT": [5, 6], "TRTSDT": [5, 6]}, {"TRTSDT": [5, 7]}, [2])
for ids, name, values in [
    (132, "R2BASE", [1.25, 2]),
    (133, "R2A1LO", [2.5, 4]),
    (134, "R2A1HI", [0.5, 0.8]),
    ("223 700", "CHG", [1, 4]),
    ("225 701", "PCHG", [25, 100]),
    ("582 704", "BCHG", [-1, -4]),
    ("586 705", "PBCHG", [-20, -50]),
]:
    inputs = {"AVAL": [5, 8], "BASE": 4, "A1LO": 2, "A1HI": 10}
    case(ids, {**inputs, name: values}, {name: [values[0], values[1] + 1]}, [2])

VISITS = {"PARAMCD": ["A", "A", "B"], "SPDEVID": "D", "ABLFL": ["Y", None, "Y"]}
TYPED = {**VISITS, "PARAMCD": "A", "BASETYPE": ["X", "X", "Y"]}
for ids, name in [("127 691", "BASE"), ("128 692", "BASEC")]:
    case(ids, {**VISITS, name: 1}, {"ABLFL": ["Y", None, None]}, [3])
case(696, TYPED, {"ABLFL": "Y"}, [1, 2])
case(697, VISITS, {"ABLFL": "Y"}, [1, 2])
for untyped, typed, name, source in [
    ("181 698", "152 695 789", "BASE", "AVAL"),
    ("182", "165 744", "BTOXGR", "ATOXGR"),
    ("183 699", "168 745", "BNRIND", "ANRIND"),
    ("354 703", "353 702 790", "B1IND", "A1IND"),
]:
    for ids, keys in ((untyped, VISITS), (typed, TYPED)):
        case(ids, {**keys, source: [1, 2, 3], name: [1, 1, 3]}, {name: [1, 2, 3]}, [2])
case(
    735,
    {
        "PARAMCD": ["A", "A", "B", "B"],
        "BASE": [1, 1, None, None],
        "BASETYPE": ["X", "X", "X", None],
    },
    {"BASETYPE": ["X", None, "X", None]},
    [2],
)

for source, label, type_ in [("ADSL", 85, 590), ("DM", 2, 199)]:
    age = {"AGE": 60, "AGE_label": "Age"}
    case(label, age, {"AGE_label": "AGE"}, **{source: age})
    case(type_, age, {"AGE": "60"}, **{source: age})
case(86, {"AGE": 1, "AGE_format": "3."}, {"AGE_format": "8."}, ADSL={"AGE": 1, "AGE_format": "3."})
case(591, {"AGE": [60, 60]}, {"AGE": [60, None]}, [2], ADSL={"AGE": 60})
case(367, {"ACTARM": "A"}, {"ACTARM": "B"}, [1], DM={"ACTARM": "A"})
case(180, {"SRCDOM": ["DM", None]}, {"SRCDOM": ["DM", "ADSL"]}, [2], DM={}, ADSL={})
case(746, {"SRCDOM": ["DM", "ADSL"]}, {"SRCDOM": ["DM", "XX"]}, [2], DM={}, ADSL={})
EVENTS = {"AESEQ": [1, 2], "AETERM": ["RASH", "COUGH"]}
case(898, EVENTS, {"AESEQ": [1, 3]}, [2], AE=EVENTS)
case(899, EVENTS, {"AETERM": ["RASH", "COLD"]}, [2], AE=EVENTS)
case("P21-AD0253", EVENTS, {"AESEQ": [1, 1]}, AE=EVENTS)
for number, name in {102: "TRT01P", 103: "TR01SDT", 104: "TR01EDT"}.items():
    case(number, {"APERIOD": [1, None]}, {"APERIOD": [1, 2]}, [2], ADSL={name: 1})
SUBPERIODS = {"APERIOD": [1, 1], "ASPER": [1, 1]}
case("498 707", SUBPERIODS, {"ASPER": [1, 2]}, [2], ADSL={"P01S1": "A"})
case("498 706", SUBPERIODS, {"APERIOD": [1, 2]}, [2], ADSL={"P01S1": "A"})
case(
    500, {"APHASE": ["A", "B"]}, {"APHASE": ["A", "C"]}, [2], ADSL={"APHASE1": "A", "APHASE2": "B"}
)
for offset, timing in enumerate(["SDT", "STM", "SDTM", "EDT", "ETM", "EDTM"]):
    short = timing.replace("DTM", "DM")
    for number, name, index, targets in [
        (592 + offset, f"APER{timing}", {"APERIOD": [1, 2]}, f"AP01{timing} AP02{timing}"),
        (
            598 + offset,
            f"ASPR{timing}",
            {"APERIOD": 1, "ASPER": [1, 2]},
            f"P01S1{short} P01S2{short}",
        ),
        (604 + 2 * offset, f"PH{timing}", {}, f"PH1{timing} PH2{timing}"),
        (605 + 2 * offset, f"PH{timing}", {"APHASEN": [1, 2]}, f"PH1{timing} PH2{timing}"),
    ]:
        adsl = dict(zip(targets.split(), [10, 20], strict=True))
        case(number, {name: [10, 20], **index}, {name: [10, 10 if index else 30]}, [2], ADSL=adsl)


@pytest.mark.parametrize("id_", sorted(CASES))
def test_a_rule_passes_sound_data_and_finds_its_fault(id_):
    sound, change, rows, others = CASES[id_]
    rule = find_rule(id_)
    structures = {name: "SDTM" for name in others if name != "ADSL"}
    structures["ADX"] = rule.structures[0] if rule.structures else "BDS"

    def run(columns):
        datasets = [table("ADX", **columns), *(table(n, **c) for n, c in others.items())]
        return check(datasets, rules=id_, adamig=rule.adamig[-1], structures=structures)

    assert run(sound).passed == (id_,)
    (finding,) = run(sound | change).findings
    assert (finding.rule, finding.dataset, list(finding.rows)) == (id_, "ADX", rows)
