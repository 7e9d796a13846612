"""A synthetic three-arm study, with a production side, a QC side and planted faults."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from random import Random

from clinic.datasets.dataset import Dataset
from clinic.study.demo.events import make_adae, make_adtte
from clinic.study.demo.faults import Fault, plant
from clinic.study.demo.measures import LAB, VITALS, make_bds
from clinic.study.demo.sheet import write_csv
from clinic.study.demo.subjects import make_adsl, make_subjects

__all__ = ["DemoStudy", "Fault", "make_study"]

SEED = 2024


@dataclass(frozen=True)
class DemoStudy:
    #: By lower-case name.
    production: Mapping[str, Dataset]
    qc: Mapping[str, Dataset]
    faults: tuple[Fault, ...]

    def write(self, folder: Path) -> None:
        """Write each side's datasets as CSV, into `production` and `qc` under the folder."""
        for side, datasets in (("production", self.production), ("qc", self.qc)):
            for name, dataset in datasets.items():
                write_csv(dataset, folder / side / f"{name}.csv")


def make_study(n_subjects: int = 254, seed: int = SEED, faults: bool = True) -> DemoStudy:
    """The same arguments give the same study. Without faults, the two sides are equal and sound."""
    rand = Random(seed)
    subjects = make_subjects(n_subjects, rand)
    adae, first_events = make_adae(subjects, rand)
    production = {
        "adsl": make_adsl(subjects),
        "adae": adae,
        "adlb": make_bds(subjects, LAB, rand),
        "advs": make_bds(subjects, VITALS, rand),
        "adtte": make_adtte(subjects, first_events),
    }
    qc = {name: sheet.copy() for name, sheet in production.items()}
    planted = plant(production, qc) if faults else ()
    return DemoStudy(
        {name: sheet.dataset(name.upper()) for name, sheet in production.items()},
        {name: sheet.dataset(name.upper()) for name, sheet in qc.items()},
        planted,
    )
