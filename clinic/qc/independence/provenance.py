"""Files that were there before the observation began. Only their content can say whose they are."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from clinic.datasets.dataset import Dataset
from clinic.datasets.readers import read_dataset
from clinic.errors import ClinicError
from clinic.files import read_bytes
from clinic.qc.independence.places import key
from clinic.qc.independence.record import Print, Record, Work, print_of, size_of
from clinic.qc.independence.result import Action
from clinic.results import Grade, Verdict
from clinic.settings.compare import CompareSettings
from clinic.settings.read import ReadSettings

COPY = "a copy of"

_IDENTIFIERS = ("STUDYID", "USUBJID", "SUBJID", "SITEID")
_MAX_LOOKUP_BYTES = 4 * 2**20
_SAMPLED_SUBJECTS = 40
#: With fewer rows, a file that has as many lines as the dataset may well do so by chance.
_TELLING_ROWS = 20


class Copies:
    """Knows each side's work by its bytes."""

    def __init__(self, record: Record) -> None:
        self._record = record
        declared = record.declared
        found = [(print_of(work.path), work) for work in record.works] + record.earlier
        for index, event in enumerate(record.events):
            if event.action is Action.WRITE:
                work = declared.get(key(event.path)) or Work(event.side, event.path, "file")
                found.append((record.print_at(index), work))
        self._works: dict[Print, list[Work]] = {}
        for mark, work in found:
            if mark and work.side in record.parties:
                self._works.setdefault(mark, []).append(replace(work, relation=COPY))
        self._sizes = {size for size, _ in self._works}

    def recognise(self, index: int) -> list[Work]:
        """The work of which the file of this event is a copy, at most one for each side."""
        mark = self._print(index)
        works = (
            {w.side: w for w in reversed(self._works.get(mark, [])) if self._fits(w, index)}
            if mark
            else {}
        )
        return list(works.values())

    def _print(self, index: int) -> Print | None:
        record = self._record
        known = index in record.prints or size_of(record.events[index].path) in self._sizes
        return record.print_at(index) if known else None

    def _fits(self, work: Work, index: int) -> bool:
        """An output that equals its own source does not make that source its copy."""
        if work.kind == "program":
            return True
        made = self._record.first_write(work)
        return made < index and not any(
            event.side == work.side
            and event.action is Action.READ
            and self._record.is_from_before(earlier)
            and self._print(earlier) == self._print(index)
            for earlier, event in enumerate(self._record.events[:made])
        )


class Likeness:
    """Tells whether a file could be drawn from the outputs that one side made of `sources`."""

    def __init__(self, outputs: Iterable[str], sources: Iterable[str], read: ReadSettings) -> None:
        self._read = read
        self._sources = sources
        self._datasets: dict[str, Dataset | None] = {}
        self._outputs = [(path, data) for path in outputs if (data := self._dataset(path))]

    def copied_output(self, path: str) -> str | None:
        """The output whose values this file holds, in whatever format and order."""
        from clinic.qc.compare.folders import compare

        settings = CompareSettings(fail_on=Grade.MINOR)
        dataset = self._dataset(path)
        for output, original in self._outputs:
            if (
                dataset
                and dataset.n_rows == original.n_rows
                and {*dataset.names} == {*original.names}
                and self.derived_variables(path)
            ):
                with suppress(ClinicError):
                    if compare(original, dataset, settings=settings).verdict is Verdict.PASS:
                        return output
        return None

    def derived_variables(self, path: str) -> list[str]:
        """Those in this file that the outputs have, and did not just take from their sources."""
        dataset = self._dataset(path)
        names = [
            name
            for name in (dataset.names if dataset else ())
            if name not in _IDENTIFIERS and any(name in output for _, output in self._outputs)
        ]
        for source in filter(None, map(self._dataset, self._sources if names else ())):
            names = [name for name in names if name not in source]
        return names

    def is_harmless(self, path: str) -> bool:
        """A small text with nothing for each subject, such as a codelist or a settings file."""
        try:
            data = read_bytes(path, _MAX_LOOKUP_BYTES)
            if b"\0" in data or (data and not self._outputs):
                return False
            if (dataset := self._dataset(path)) and "USUBJID" in dataset:
                return False
            return not any(_lists_rows(data, output) for _, output in self._outputs)
        except ClinicError:
            return False

    def _dataset(self, path: str) -> Dataset | None:
        if path not in self._datasets:
            self._datasets[path] = None
            with suppress(ClinicError):
                self._datasets[path] = read_dataset(path, options=self._read.for_path(Path(path)))
        return self._datasets[path]


def _lists_rows(data: bytes, output: Dataset) -> bool:
    n_lines = len(data.splitlines())
    if output.n_rows >= _TELLING_ROWS and n_lines - output.n_rows in (0, 1):
        return True
    for column in output.columns(output.names) if output.n_rows >= _TELLING_ROWS else ():
        # A category for each row, with nothing to say whose it is.
        words = [v for v in column.values[:_SAMPLED_SUBJECTS] if isinstance(v, str) and len(v) > 1]
        if sum(data.count(word.encode("utf-8", "replace")) for word in words) >= output.n_rows:
            return True
    for name in [n for n in ("USUBJID", "SUBJID") if n in output] or output.names[:1]:
        values = [value for value in output.column(name).values if isinstance(value, str | float)]
        sample = [f"{v:.15g}" if isinstance(v, float) else v for v in values[:_SAMPLED_SUBJECTS]]
        if 2 * sum(subject.encode("utf-8", "replace") in data for subject in sample) > len(sample):
            return True
    return False
