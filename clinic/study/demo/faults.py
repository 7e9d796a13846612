"""The faults planted in the demo study, each of a kind that real studies have."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from clinic.datasets.values import Kind, show
from clinic.study.demo.sheet import Sheet


@dataclass(frozen=True)
class Fault:
    dataset: str
    #: A variable that a finding or a cause should name; None where whole rows are lost.
    variable: str | None
    #: A fault on both sides shows only in `check`: double programming cannot see it.
    side: Literal["both", "production", "qc"]
    #: The kind of cause that a comparison of the two sides should give, if any.
    cause: str | None
    description: str


def _lower_case_flag(adsl: Sheet) -> None:
    for row in adsl.rows(lambda flag: flag == "Y", "EFFFL")[2:3]:
        adsl["EFFFL"][row] = "y"


def _category_without_value(adsl: Sheet) -> None:
    for row in adsl.rows(lambda bmi: bmi is None, "BMIBL"):
        adsl["BMIBLGR1"][row] = "<25"


def _age_cut(adsl: Sheet) -> None:
    for row in adsl.rows(lambda age: age == 65, "AGE"):
        adsl["AGEGR1"][row], adsl["AGEGR1N"][row] = "<65", 1


def _renamed_duration(adsl: Sheet) -> None:
    adsl["TRTDUR"] = adsl.pop("TRTDURD")


def _end_before_start(adae: Sheet) -> None:
    for row in adae.rows(lambda day, days: day > 9 and days, "ASTDY", "ADURN")[3:5]:
        adae["AENDT"][row], adae["AENDY"][row] = adae["ASTDT"][row] - 3, adae["ASTDY"][row] - 3
        adae["AEENDTC"][row] = show(float(adae["AENDT"][row]), Kind.DATE)
        adae["ADURN"][row] = adae["ADURU"][row] = None


def _recoded_unit(adae: Sheet) -> None:
    adae["ADURU"] = [unit and "DAY" for unit in adae["ADURU"]]


def _wrong_change(adlb: Sheet) -> None:
    for row in adlb.rows(lambda code, change: code == "ALT" and change, "PARAMCD", "CHG")[4:7]:
        adlb["CHG"][row] *= -1


def _other_unit(adlb: Sheet) -> None:
    for row in adlb.rows(lambda code, week: code == "GLUC" and week, "PARAMCD", "AVISITN")[9:10]:
        adlb["AVAL"][row] = round(adlb["AVAL"][row] * 18.016)
        adlb["CHG"][row] = round(adlb["AVAL"][row] - adlb["BASE"][row], 2)
        adlb["ANRIND"][row] = "HIGH"


def _rounded_baseline(adlb: Sheet) -> None:
    for row in adlb.rows(lambda code: code == "CREAT", "PARAMCD"):
        adlb["BASE"][row] = int(adlb["BASE"][row] + 0.5)
        if adlb["CHG"][row] is not None:
            adlb["CHG"][row] = round(adlb["AVAL"][row] - adlb["BASE"][row], 1)


def _second_baseline(advs: Sheet) -> None:
    for row in advs.rows(lambda week, change: week == 8 and change == 0, "AVISITN", "CHG")[:1]:
        advs["ABLFL"][row] = "Y"


def _day_zero(advs: Sheet) -> None:
    advs["ADY"] = [day - (day > 0) for day in advs["ADY"]]


def _stale_age(adtte: Sheet) -> None:
    adtte["AGE"][len(adtte["AGE"]) // 2] += 1


def _lost_subject(adtte: Sheet) -> None:
    for cells in adtte.values():
        del cells[-1]


_FAULTS: dict[Callable[[Sheet], None], Fault] = {
    _lower_case_flag: Fault("ADSL", "EFFFL", "both", None, "A population flag is 'y'."),
    _category_without_value: Fault(
        "ADSL", "BMIBLGR1", "production", "missing", "A missing BMI is grouped as '<25'."
    ),
    _age_cut: Fault("ADSL", "AGEGR1", "qc", "boundary", "Age 65 is grouped as '<65'."),
    _renamed_duration: Fault("ADSL", "TRTDURD", "qc", "rename", "TRTDURD is named TRTDUR."),
    _end_before_start: Fault("ADAE", "AENDT", "both", None, "Events end before they start."),
    _recoded_unit: Fault("ADAE", "ADURU", "qc", "recode", "DAYS is written DAY."),
    _wrong_change: Fault("ADLB", "CHG", "both", None, "Some changes in ALT have the wrong sign."),
    _other_unit: Fault("ADLB", "AVAL", "both", None, "One glucose value is in mg/dL."),
    _rounded_baseline: Fault(
        "ADLB", "BASE", "qc", "rounding", "Creatinine's baseline is rounded, which changes CHG."
    ),
    _second_baseline: Fault("ADVS", "ABLFL", "both", None, "A subject has two baselines."),
    _day_zero: Fault("ADVS", "ADY", "qc", "offset", "Study days count from 0, not from 1."),
    _stale_age: Fault("ADTTE", "AGE", "both", None, "One age disagrees with ADSL."),
    _lost_subject: Fault("ADTTE", None, "qc", None, "The last subject is left out."),
}


def plant(production: Mapping[str, Sheet], qc: Mapping[str, Sheet]) -> tuple[Fault, ...]:
    """Plant every fault for which the study has a row, and list those."""
    planted = []
    for change, fault in _FAULTS.items():
        sides = {"both": (production, qc), "production": (production,), "qc": (qc,)}[fault.side]
        sheets = [side[fault.dataset.lower()] for side in sides]
        before = sheets[0].copy()
        for sheet in sheets:
            change(sheet)
        if sheets[0] != before:
            planted.append(fault)
    return tuple(planted)
