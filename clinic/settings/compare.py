"""`[compare]`: how production and QC datasets are paired, and what counts as a difference."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from clinic.errors import ClinicError
from clinic.results import Grade

T = TypeVar("T")


@dataclass(frozen=True)
class CompareSettings:
    """A variable is named as `AVAL` for every dataset, or as `ADLB.AVAL` for one."""

    #: The least grade of difference that fails.
    fail_on: Grade = Grade.COSMETIC
    #: Count floating-point noise as a difference.
    exact: bool = False
    #: By dataset.
    keys: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    #: The largest absolute gap that is no difference, by variable.
    tolerance: Mapping[str, float] = field(default_factory=dict)
    ignore: tuple[str, ...] = ()
    #: The other side's name for a base variable.
    rename: Mapping[str, str] = field(default_factory=dict)
    #: By variable, in place of the grade that ADaM's names imply.
    grades: Mapping[str, Grade] = field(default_factory=dict)
    #: Datasets that may be on one side only.
    not_double_programmed: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name, gap in self.tolerance.items():
            if not 0 <= gap < float("inf"):
                raise ClinicError(f"the tolerance of {name} must be a number of 0 or more.")
        for name, keys in self.keys.items():
            if not keys:
                raise ClinicError(f"the keys of {name} are empty. Name some, or remove the entry.")


def for_dataset(entries: Mapping[str, T], dataset: str) -> dict[str, T]:
    """The entries that apply to a dataset, by upper-case variable. `ADLB.AVAL` outranks `AVAL`."""
    prefix = f"{dataset.upper()}."
    named = {name.strip().upper(): value for name, value in entries.items()}
    own = {name[len(prefix) :]: value for name, value in named.items() if name.startswith(prefix)}
    return named | own


def split_names(texts: Iterable[str]) -> tuple[str, ...]:
    """Names in upper case, each once, from lists that people write with commas or blanks."""
    return tuple(dict.fromkeys(" ".join(texts).replace(",", " ").upper().split()))
