"""The demo study's adverse events (ADAE), and the time to the first one of the skin (ADTTE)."""

from random import Random

from clinic.datasets.values import Kind, show
from clinic.study.demo.sheet import Sheet
from clinic.study.demo.subjects import STUDY, Subject, between, pick

_SKIN = "SKIN AND SUBCUTANEOUS TISSUE DISORDERS"
# By term: its body system, and the share of subjects who have it on placebo and on the high dose.
_TERMS = {
    "PRURITUS": (_SKIN, 0.10, 0.34),
    "ERYTHEMA": (_SKIN, 0.08, 0.22),
    "RASH": (_SKIN, 0.06, 0.14),
    "DIZZINESS": ("NERVOUS SYSTEM DISORDERS", 0.05, 0.17),
    "HEADACHE": ("NERVOUS SYSTEM DISORDERS", 0.16, 0.18),
    "SYNCOPE": ("NERVOUS SYSTEM DISORDERS", 0.01, 0.05),
    "NAUSEA": ("GASTROINTESTINAL DISORDERS", 0.07, 0.16),
    "DIARRHOEA": ("GASTROINTESTINAL DISORDERS", 0.11, 0.10),
    "VOMITING": ("GASTROINTESTINAL DISORDERS", 0.04, 0.08),
    "NASOPHARYNGITIS": ("INFECTIONS AND INFESTATIONS", 0.14, 0.14),
    "URINARY TRACT INFECTION": ("INFECTIONS AND INFESTATIONS", 0.06, 0.06),
    "SINUS BRADYCARDIA": ("CARDIAC DISORDERS", 0.02, 0.08),
    "ATRIAL FIBRILLATION": ("CARDIAC DISORDERS", 0.02, 0.03),
}


def make_adae(subjects: list[Subject], rand: Random) -> tuple[Sheet, dict[str, int]]:
    """ADAE, and the date of each subject's first treatment-emergent event of the skin."""
    adae = Sheet()
    first_of_skin: dict[str, int] = {}
    for subject in subjects:
        seen = False
        for number, (start, term) in enumerate(_events(subject, rand), 1):
            system, emergent = _TERMS[term][0], start >= subject.first_dose
            last_day = start + between(rand, 0, 30)
            end = last_day if last_day <= subject.last_dose else None
            severity = pick(rand, {"MILD": 62, "MODERATE": 31, "SEVERE": 7})
            related = {"NOT RELATED": 40, "POSSIBLE": 35 * emergent, "PROBABLE": 25 * emergent}
            adae.add(
                STUDYID=STUDY,
                USUBJID=subject.id,
                TRTA=subject.arm,
                TRTAN=subject.dose,
                SAFFL="Y",
                TRTSDT=subject.first_dose,
                TRTEDT=subject.last_dose,
                AESEQ=number,
                AETERM=term,
                **_coding(term),
                AESEV=severity,
                AESER="Y" if severity == "SEVERE" and system != _SKIN else "N",
                AEREL=pick(rand, related),
                AESTDTC=show(float(start), Kind.DATE),
                AEENDTC=end and show(float(end), Kind.DATE),
                ASTDT=start,
                ASTDY=subject.study_day(start),
                AENDT=end,
                AENDY=end and subject.study_day(end),
                ADURN=end and end - start + 1,
                ADURU=end and "DAYS",
                TRTEMFL="Y" if emergent else None,
                AOCCFL="Y" if emergent and not seen else None,
            )
            seen = seen or emergent
            if emergent and system == _SKIN:
                first_of_skin.setdefault(subject.id, start)
    return adae, first_of_skin


def _coding(term: str) -> dict[str, object]:
    """The levels of a dictionary. Its groups and codes are made up, and are not MedDRA's."""
    system = _TERMS[term][0]
    organ, code = system.split()[0], 9_000_000 + list(_TERMS).index(term)
    system_code = 8_000_000 + [entry[0] for entry in _TERMS.values()].index(system)
    return {
        "AELLT": term,
        "AELLTCD": code,
        "AEDECOD": term,
        "AEPTCD": code,
        "AEHLT": f"{organ} SIGNS",
        "AEHLTCD": system_code + 200,
        "AEHLGT": f"{organ} GROUP",
        "AEHLGTCD": system_code + 100,
        "AEBODSYS": system,
        "AEBDSYCD": system_code,
        "AESOC": system,
        "AESOCCD": system_code,
    }


def _events(subject: Subject, rand: Random) -> list[tuple[int, str]]:
    events = set()
    for term, (_, on_placebo, on_high_dose) in _TERMS.items():
        if rand.random() < on_placebo + (on_high_dose - on_placebo) * subject.dose / 100:
            for _ in range(1 + (rand.random() < 0.3)):
                events.add((between(rand, subject.first_dose - 8, subject.last_dose), term))
    return sorted(events)


def make_adtte(subjects: list[Subject], first_events: dict[str, int]) -> Sheet:
    adtte = Sheet()
    for subject in subjects:
        date, censored = (
            first_events.get(subject.id, subject.last_dose),
            subject.id not in first_events,
        )
        adtte.add(
            STUDYID=STUDY,
            USUBJID=subject.id,
            AGE=subject.age,
            SEX=subject.sex,
            TRTP=subject.arm,
            TRTA=subject.arm,
            SAFFL="Y",
            PARAM="Time to First Skin Event (days)",
            PARAMCD="TTSKIN",
            STARTDT=subject.first_dose,
            ADT=date,
            AVAL=date - subject.first_dose + 1,
            CNSR=int(censored),
            EVNTDESC="End of study" if censored else "Skin event",
        )
    return adtte
