"""The demo study's laboratory values (ADLB) and vital signs (ADVS)."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from clinic.study.demo.sheet import Sheet
from clinic.study.demo.subjects import STUDY, Subject, between, normal


@dataclass(frozen=True)
class Parameter:
    code: str
    name: str
    mean: float
    sd: float
    decimals: int
    #: The change that the high dose brings by the last visit.
    effect: float = 0
    normal_range: tuple[float, float] | None = None


LAB = (
    Parameter("ALT", "Alanine Aminotransferase (U/L)", 24, 6, 0, 4, (7, 35)),
    Parameter("CREAT", "Creatinine (umol/L)", 88, 14, 1, 0, (53, 115)),
    Parameter("GLUC", "Glucose (mmol/L)", 5.5, 0.7, 2, 0, (3.9, 6.9)),
    Parameter("SODIUM", "Sodium (mmol/L)", 140, 2.4, 0, -1, (135, 145)),
)
VITALS = (
    Parameter("DIABP", "Diastolic Blood Pressure (mmHg)", 77, 8, 0, -2),
    Parameter("PULSE", "Pulse Rate (beats/min)", 72, 8, 0, -4),
    Parameter("SYSBP", "Systolic Blood Pressure (mmHg)", 134, 13, 0, -5),
)
_WEEKS = (0, 8, 16, 24)


def make_bds(subjects: list[Subject], parameters: Sequence[Parameter], rand: Random) -> Sheet:
    sheet = Sheet()
    for subject in subjects:
        dates = {week: subject.first_dose + 7 * week - between(rand, 0, 3) for week in _WEEKS}
        visits = {week: date for week, date in dates.items() if date <= subject.last_dose}
        for parameter in parameters:
            _add_series(sheet, subject, parameter, visits, rand)
    return sheet


def _add_series(
    sheet: Sheet, subject: Subject, parameter: Parameter, visits: dict[int, int], rand: Random
) -> None:
    level, base = normal(rand, parameter.mean, parameter.sd * 0.85), 0.0
    for week, date in visits.items():
        drift = parameter.effect * subject.dose / 100 * week / _WEEKS[-1]
        value = round(normal(rand, level + drift, parameter.sd * 0.5), parameter.decimals)
        base = base if week else value
        sheet.add(
            STUDYID=STUDY,
            USUBJID=subject.id,
            TRTP=subject.arm,
            TRTA=subject.arm,
            SAFFL="Y",
            TRTSDT=subject.first_dose,
            PARAMCD=parameter.code,
            PARAM=parameter.name,
            AVISIT=f"Week {week}" if week else "Baseline",
            AVISITN=week,
            ADT=date,
            ADY=subject.study_day(date),
            AVAL=value,
            BASE=base,
            CHG=round(value - base, parameter.decimals) if week else None,
            ABLFL=None if week else "Y",
            ANL01FL="Y",
        )
        if parameter.normal_range:
            low, high = parameter.normal_range
            indicator = "LOW" if value < low else "HIGH" if value > high else "NORMAL"
            sheet.add(ANRLO=low, ANRHI=high, ANRIND=indicator)
