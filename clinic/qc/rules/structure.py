"""Which structure a dataset has, and which ADaMIG version it follows."""

import re
from collections.abc import Iterable

from clinic.datasets.dataset import Dataset
from clinic.datasets.spec import DatasetSpec
from clinic.settings.check import STRUCTURES, VERSIONS

# By the letters of a class or subclass, as Define-XML 1.0 to 2.1 and spreadsheets write them.
_CLASSES = {
    "ADSL": "ADSL|SUBJECTLEVEL.*",
    "BDS": "BDS|BASICDATA.*",
    "TTE": "(AD)?TTE|TIMETOEVENT",
    "NCA": "NCA|NONCOMPARTMENTAL.*",
    "PPK": "PPK|POPULATIONPHARMACOKINETIC.*",
    "OCCDS": "OCCDS|OCCURRENCE.*",
    "OCCDS-AE": "ADAE|ADVERSEEVENT.*",
    "ADDL": "ADDL|DEVICELEVEL.*",
    "MDBDS": "MDBDS|MEDICALDEVICEBASIC.*",
    "MDTTE": "MDTTE|MEDICALDEVICETIME.*",
    "MDOCCDS": "MDOCCDS|MEDICALDEVICEOCCURRENCE.*",
    "OTHER": "(ADAM)?OTHER",
    "SDTM": "EVENTS|FINDINGS.*|INTERVENTIONS|SPECIALPURPOSE|RELATIONSHIP|TRIALDESIGN",
}


def with_parents(structures: Iterable[str]) -> tuple[str, ...]:
    """TTE is also BDS."""
    named = {structure.upper() for structure in structures}
    named |= {STRUCTURES[structure] or structure for structure in named}
    return tuple(structure for structure in STRUCTURES if structure in named)


def declared_structures(declared: DatasetSpec, dataset: Dataset) -> tuple[str, ...]:
    """What a spec's class says, or nothing where it says nothing that is known."""
    words = [re.sub("[^A-Z]", "", text) for text in (declared.class_name, declared.subclass)]
    named = [
        structure
        for structure, pattern in _CLASSES.items()
        if any(re.fullmatch(pattern, word) for word in words)
    ]
    # Before OCCDS was a class, ADAE had to be declared as OTHER.
    if named == ["OTHER"] and declared.name == "ADAE":
        return ()
    # Only Define-XML 2.1 has subclasses.
    if len(named) == 1 and not declared.subclass:
        named += [s for s in inferred_structures(dataset) if STRUCTURES[s] == named[0]]
    return with_parents(named)


def inferred_structures(dataset: Dataset) -> tuple[str, ...]:
    """What a dataset's name and variables say."""
    name = dataset.name.upper()
    if is_named_adsl(name):
        return ("ADSL",)
    if name == "ADDL":
        return ("ADDL",)
    if _is_sdtm(dataset):
        return ("SDTM",)
    device = "MD" * ("SPDEVID" in dataset)
    is_bds = _count(dataset, "PARAMCD", "PARAM", "AVAL|AVALC") >= 2
    if name == "ADAE" or (not is_bds and _count(dataset, "AETERM|AEDECOD")):
        return with_parents(["MDOCCDS" if device else "OCCDS-AE"])
    # DCDECOD and the like also stand in datasets of one row for each subject.
    terms = "..(TERM|DECOD)|(CM|PR|SU)TRT", "..(TERM|SEQ)|(CM|PR|SU)TRT|ASTDT"
    if not is_bds and _count(dataset, *terms) == 2:
        return (f"{device}OCCDS",)
    if name.startswith("ADPPK") or _count(dataset, "EVID", "DV|MDV") == 2:
        return with_parents(["PPK"])
    if name.startswith("ADTTE") or "CNSR" in dataset:
        return with_parents([f"{device}TTE"])
    if is_bds or _count(dataset, "PARAMCD|PARAM|AVAL|AVALC"):
        is_nca = name.startswith("ADNCA") or _count(dataset, "ARRLT", "NRRLT") == 2
        return with_parents(["NCA" if is_nca else f"{device}BDS"])
    if _count(dataset, "SUBJID", "SITEID", "ARM", "TRT01P") == 4 and not name.startswith("AD"):
        return ("ADSL",)
    return ("OTHER",)


def is_named_adsl(name: str) -> bool:
    """ADSL, or a copy of it such as ADSL_V2."""
    return "ADSL" in re.split("[^A-Z]", name)


def looks_like_adam(dataset: Dataset) -> bool:
    named = re.search("(?<![A-Z])AD", dataset.name.upper())
    return bool(named or _count(dataset, "STUDYID|U?SUBJID|SPDEVID|PARAM(CD)?|AVALC?|TRT(01)?[PA]"))


def inferred_version(dataset: Dataset) -> tuple[str, str]:
    """The newest version that the dataset's variables allow, and the grounds."""
    if "PARAMTYP" in dataset:
        return "1.1", "PARAMTYP, which 1.2 dropped"
    return VERSIONS[-1], "clinic's default"


def _is_sdtm(dataset: Dataset) -> bool:
    if dataset.name.upper().startswith("AD"):
        return False
    return bool(_count(dataset, "R?DOMAIN")) and not _count(dataset, "PARAMCD|ASTDT|TRT01P|TRT[PA]")


def _count(dataset: Dataset, *patterns: str) -> int:
    """How many of the patterns some variable's name fits."""
    return sum(any(map(re.compile(pattern).fullmatch, dataset.names)) for pattern in patterns)
