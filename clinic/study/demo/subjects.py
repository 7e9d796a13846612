"""The demo study's subjects, and ADSL: 24 weeks of a made-up skin patch against placebo."""

from dataclasses import dataclass
from random import Random
from statistics import NormalDist

from clinic.study.demo.sheet import Sheet

STUDY = "DEMO01"
ARMS = {0: "Placebo", 50: "Low Dose", 100: "High Dose"}
FULL_COURSE = 170

_FIRST_DAY = 23_018  # 2023-01-08
_RACES = {"WHITE": 76, "BLACK OR AFRICAN AMERICAN": 12, "ASIAN": 12}
_REASONS = {
    "ADVERSE EVENT": 50,
    "WITHDRAWAL BY SUBJECT": 25,
    "LACK OF EFFICACY": 10,
    "LOST TO FOLLOW-UP": 9,
    "DEATH": 6,
}


@dataclass(frozen=True)
class Subject:
    site: str
    number: str
    dose: int
    age: int
    sex: str
    race: str
    height: float
    weight: float | None
    first_dose: int
    last_dose: int
    #: Why the subject left the study early, or None.
    reason: str | None

    @property
    def id(self) -> str:
        return f"{STUDY}-{self.site}-{self.number}"

    @property
    def arm(self) -> str:
        return ARMS[self.dose]

    def study_day(self, date: int) -> int:
        """There is no day 0."""
        return date - self.first_dose + (date >= self.first_dose)


# Of `Random`'s methods, only `random` is promised to repeat in every version of Python.
def between(rand: Random, low: int, high: int) -> int:
    return low + int(rand.random() * (high - low + 1))


def normal(rand: Random, mean: float, sd: float) -> float:
    """Cut at about 2.6 standard deviations, so that no value is absurd."""
    return NormalDist(mean, sd).inv_cdf(0.005 + 0.99 * rand.random())


def pick(rand: Random, weights: dict[str, int]) -> str:
    left = between(rand, 1, sum(weights.values()))
    return next(choice for choice, weight in weights.items() if (left := left - weight) <= 0)


def make_subjects(n_subjects: int, rand: Random) -> list[Subject]:
    subjects: list[Subject] = []
    block: list[int] = []
    for index in range(n_subjects):
        block = block or sorted([*ARMS, *ARMS], key=lambda _: rand.random())
        dose, sex = block.pop(), pick(rand, {"F": 55, "M": 45})
        height = round(normal(rand, 161 if sex == "F" else 174, 6.5), 1)
        weight = round(normal(rand, 26, 3.6) * (height / 100) ** 2, 1)
        reason = pick(rand, _REASONS) if rand.random() < 0.14 + dose / 450 else None
        first_dose = _FIRST_DAY + between(rand, 0, 420)
        days = between(rand, 9, 150) if reason else FULL_COURSE + between(rand, 0, 4)
        subjects.append(
            Subject(
                site=str(101 + index * 12 // n_subjects),
                number=str(1001 + index),
                dose=dose,
                age=round(normal(rand, 72, 7.5)),
                sex=sex,
                race=pick(rand, _RACES),
                height=height,
                weight=None if index % 120 == 17 else weight,
                first_dose=first_dose,
                last_dose=first_dose + days - 1,
                reason=reason,
            )
        )
    return subjects


def make_adsl(subjects: list[Subject]) -> Sheet:
    adsl = Sheet()
    for subject in subjects:
        age_group = (subject.age >= 65) + (subject.age > 80)
        bmi = subject.weight and round(subject.weight / (subject.height / 100) ** 2, 1)
        days, died = subject.last_dose - subject.first_dose + 1, subject.reason == "DEATH"
        adsl.add(
            STUDYID=STUDY,
            USUBJID=subject.id,
            SUBJID=subject.number,
            SITEID=subject.site,
            ARM=subject.arm,
            TRT01P=subject.arm,
            TRT01PN=subject.dose,
            TRT01A=subject.arm,
            TRT01AN=subject.dose,
            RANDDT=subject.first_dose,
            TRTSDT=subject.first_dose,
            TRTEDT=subject.last_dose,
            TRTDURD=days,
            AGE=subject.age,
            AGEU="YEARS",
            AGEGR1=("<65", "65-80", ">80")[age_group],
            AGEGR1N=age_group + 1,
            SEX=subject.sex,
            RACE=subject.race,
            HEIGHTBL=subject.height,
            WEIGHTBL=subject.weight,
            BMIBL=bmi,
            BMIBLGR1=bmi and ("<25", "25-<30", ">=30")[(bmi >= 25) + (bmi >= 30)],
            ITTFL="Y",
            SAFFL="Y",
            EFFFL="Y" if days > 56 else "N",
            COMPLFL="N" if subject.reason else "Y",
            EOSSTT="DISCONTINUED" if subject.reason else "COMPLETED",
            EOSDT=subject.last_dose,
            DCSREAS=subject.reason,
            DTHFL="Y" if died else None,
            DTHDT=subject.last_dose if died else None,
        )
    return adsl
