"""`[compare]`: how production and QC datasets are paired, and what counts as a difference."""

from dataclasses import dataclass

from clinic.results import Grade


@dataclass(frozen=True)
class CompareSettings:
    fail_on: Grade = Grade.COSMETIC
