"""Compares two files, two folders or two datasets: finds the pairs, and merges their results."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from clinic.datasets.catalog import Catalog
from clinic.datasets.dataset import Dataset
from clinic.datasets.readers import SUFFIXES
from clinic.datasets.spec import Spec, find_spec, read_spec
from clinic.errors import ClinicError, unknown_name
from clinic.files import StrPath
from clinic.qc.compare.listing import Listing
from clinic.qc.compare.pair import compare_pair
from clinic.qc.compare.result import SIDES, CompareResult, DatasetComparison, Difference, Topic
from clinic.results import Grade, digest_of
from clinic.settings.compare import CompareSettings, split_names
from clinic.settings.read import ReadSettings


@dataclass(frozen=True)
class NamePair:
    """A dataset's name in upper case, and its name on each side that has it."""

    name: str
    base: str | None
    other: str | None


def compare(
    base: StrPath | Dataset,
    other: StrPath | Dataset,
    keys: str | Sequence[str] | None = None,
    *,
    settings: CompareSettings | None = None,
    read: ReadSettings | None = None,
    other_read: ReadSettings | None = None,
    spec: Spec | None = None,
    listing: Listing | None = None,
    labels: tuple[str, str] = SIDES,
) -> CompareResult:
    """Compare by keys, and explain the differences. Each side is a file, a folder or a Dataset.

    `other_read` is for an other side that is not read as the base is. Without `spec`, a
    define.xml beside the data is used. `listing` is extended with a row for every difference.
    `labels` are what the messages call the two sides.
    """
    settings = settings or CompareSettings()
    ours, theirs = _Side(base, read), _Side(other, other_read or read)
    pairs = _pairs(ours, theirs)
    spec = spec or ours.spec() or theirs.spec()
    wanted = split_names([keys] if isinstance(keys, str) else keys or ())
    compared, refusals = [], []
    for pair in pairs:
        if pair.base and pair.other:
            datasets = ours.open(pair.base), theirs.open(pair.other)
            refusals.append(_unknown_key(wanted, datasets, settings))
            if refusals[-1] and len(pairs) == 1:
                break
            compared.append(
                compare_pair(
                    *datasets,
                    wanted,
                    name=pair.name,
                    settings=settings,
                    spec=spec,
                    listing=listing,
                    labels=labels,
                )
            )
    # In a folder, keys that suit some datasets leave the others to find their own.
    if refusals and all(refusals) and refusals[0]:
        raise refusals[0]
    result = merge(pairs, compared, settings, labels)
    if listing is not None:
        listing += [(d.dataset, d.grade, d.label, *[""] * 6, d.message) for d in result.one_sided]
    return replace(result, notes=(*ours.notes(theirs), *theirs.notes(ours)))


def pair_names(base: Iterable[str], other: Iterable[str]) -> list[NamePair]:
    """Equal names pair first. Then `qc_adsl`, `v_adsl` and `adsl_qc` pair with `adsl`."""
    ours, theirs = ({name.upper(): name for name in sorted(names)} for names in (base, other))
    pairs = [NamePair(_plain(n), ours.pop(n), theirs.pop(n)) for n in list(ours) if n in theirs]
    for name in list(ours):
        if twin := next((n for n in theirs if _plain(n) == _plain(name)), None):
            pairs.append(NamePair(_plain(name), ours.pop(name), theirs.pop(twin)))
    pairs += [NamePair(key, name, None) for key, name in ours.items()]
    pairs += [NamePair(key, None, name) for key, name in theirs.items()]
    # Where ADSL and QC_ADSL are both paired, each keeps its own name.
    names = [pair.name for pair in pairs]
    named = [
        replace(p, name=(p.base or p.name).upper()) if names.count(p.name) > 1 else p for p in pairs
    ]
    return sorted(named, key=lambda pair: (pair.name != "ADSL", pair.name))


def merge(
    pairs: Iterable[NamePair],
    compared: Iterable[DatasetComparison],
    settings: CompareSettings,
    labels: tuple[str, str] = SIDES,
) -> CompareResult:
    """The result for a study. A dataset on one side only fails, unless the settings expect it."""
    expected = split_names(settings.not_double_programmed)
    alone = [pair for pair in pairs if not (pair.base and pair.other)]
    excused = [pair for pair in alone if _plain(pair.name) in expected]
    lacking = [pair for pair in alone if pair not in excused]
    return CompareResult(
        datasets=tuple(compared),
        only_base=tuple(pair.name for pair in lacking if pair.base),
        only_other=tuple(pair.name for pair in lacking if pair.other),
        one_sided=tuple(_one_sided(pair, labels) for pair in lacking),
        not_double_programmed=tuple(pair.name for pair in excused),
        fail_on=settings.fail_on,
    )


class _Side:
    def __init__(self, given: StrPath | Dataset, read: ReadSettings | None) -> None:
        self.given = given if isinstance(given, Dataset) else Path(given)
        self.read = read
        self.is_folder = isinstance(self.given, Path) and self.given.is_dir()
        self.paths: Mapping[str, Path] = {}
        if isinstance(self.given, Dataset):
            self.names = [self.given.name or "DATA"]
            return
        catalog = Catalog.of(self.given, read)
        self.paths = {name: catalog.path(name) for name in catalog.names}
        self.names = list(self.paths)
        if catalog.unread:
            raise ClinicError(
                f"{catalog.unread[0]}: a dataset in a format that clinic does not read, so it "
                "cannot be compared. Save it as XPT or CSV too, or move it out of the folder."
            )
        if not self.names:
            raise ClinicError(f"{given}: no datasets in this folder. Name the one that holds them.")

    def open(self, name: str) -> Dataset:
        """Each is read by a catalog of its own, so that a folder is not all in memory at once."""
        if isinstance(self.given, Dataset):
            return self.given
        return Catalog.of(self.paths[name], self.read).open(name)

    def notes(self, opposite: "_Side") -> Iterator[str]:
        if isinstance(self.given, Dataset) or not (self.is_folder and opposite.is_folder):
            return
        compared = {path.parent.resolve() for path in opposite.paths.values()}
        below = {f.parent for f in self.given.glob("[!.]*/*") if f.suffix.lower() in SUFFIXES}
        for folder in sorted(below):
            if folder.resolve() not in compared:
                yield f"The files in {folder} were not compared, since it is a subfolder."

    def spec(self) -> Spec | None:
        if isinstance(self.given, Dataset):
            return None
        path = find_spec(self.given if self.is_folder else self.given.parent)
        return read_spec(path) if path else None


def _pairs(ours: _Side, theirs: _Side) -> list[NamePair]:
    if not (ours.is_folder or theirs.is_folder):
        names = [_plain(side.names[0]) for side in (ours, theirs)]
        name = next((name for name in names if name.startswith("AD")), names[0])
        return [NamePair(name, ours.names[0], theirs.names[0])]
    pairs = pair_names(ours.names, theirs.names)
    if ours.is_folder and theirs.is_folder:
        return pairs
    file, folder = (theirs, ours) if ours.is_folder else (ours, theirs)
    if found := [pair for pair in pairs if pair.base and pair.other]:
        return found
    raise unknown_name("dataset", file.names[0], folder.names, str(folder.given))


def _plain(name: str) -> str:
    return re.sub(r"^(?:QC|V)_(?=.)|(?<=.)_QC$", "", name.upper(), count=1)


def _unknown_key(
    keys: Sequence[str], datasets: Sequence[Dataset], settings: CompareSettings
) -> ClinicError | None:
    renamed = {name.upper().rpartition(".")[2] for name in settings.rename}
    for side, dataset in enumerate(datasets):
        for key in keys:
            if key not in dataset and not (side and key in renamed):
                place = f"{dataset.path or dataset.name}, for the keys"
                return unknown_name("variable", key, dataset.names, place)
    return None


def _one_sided(pair: NamePair, labels: tuple[str, str]) -> Difference:
    side = 0 if pair.base else 1
    message = f"{pair.name} is only in {labels[side]}, and not listed as not_double_programmed."
    digest = digest_of(pair.name, Topic.DATASET, side)
    return Difference(pair.name, Topic.DATASET, Grade.CRITICAL, message, digest)
