"""A comparison as a user asks for it, in Python or by flags, on top of the settings."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from clinic.config import Config
from clinic.datasets.dataset import Dataset
from clinic.datasets.spec import read_spec
from clinic.errors import ClinicError, unknown_name
from clinic.files import StrPath
from clinic.qc.compare import folders
from clinic.qc.compare.listing import Listing
from clinic.qc.compare.result import CompareResult
from clinic.results import Grade
from clinic.settings.compare import CompareSettings, split_names
from clinic.settings.read import ReadSettings


def compare(
    base: StrPath | Dataset,
    other: StrPath | Dataset,
    keys: str | Sequence[str] | None = None,
    *,
    fail_on: str | None = None,
    exact: bool | None = None,
    tolerance: Mapping[str, float] | None = None,
    ignore: str | Iterable[str] = (),
    rename: Mapping[str, str] | None = None,
    encoding: str | None = None,
    other_encoding: str | None = None,
    define: StrPath | None = None,
    config: Config | None = None,
) -> CompareResult:
    """Compare by keys, and explain the differences. Each side is a file, a folder or a `Dataset`.

    `rename` gives the other side's name for a base variable. The keywords outrank the same
    settings of `config`. Raises `ClinicError` on a file that cannot be read, or a bad argument.
    """
    request = Request(
        keys=keys,
        fail_on=fail_on,
        exact=exact,
        tolerance={name.upper(): gap for name, gap in (tolerance or {}).items()},
        ignore=split_names([ignore] if isinstance(ignore, str) else ignore),
        rename={name.upper(): theirs for name, theirs in (rename or {}).items()},
        encodings=(encoding, other_encoding or encoding),
        define=define,
    )
    return request.run(base, other, config or Config())


@dataclass(frozen=True)
class Request:
    """None leaves a matter to the settings. Variables are named in upper case."""

    keys: str | Sequence[str] | None
    fail_on: str | None
    exact: bool | None
    tolerance: Mapping[str, float]
    ignore: tuple[str, ...]
    rename: Mapping[str, str]
    encodings: tuple[str | None, str | None]
    define: StrPath | None

    def run(
        self,
        base: StrPath | Dataset,
        other: StrPath | Dataset,
        config: Config,
        listing: Listing | None = None,
    ) -> CompareResult:
        spec = self.define or config.study.define or config.study.spec
        result = folders.compare(
            base,
            other,
            self.keys,
            settings=self._settings(config.compare),
            read=_with_encoding(config.read, self.encodings[0]),
            other_read=_with_encoding(config.read, self.encodings[1]),
            spec=read_spec(spec) if spec else None,
            listing=listing,
        )
        self._check_used(result)
        return result

    def _settings(self, known: CompareSettings) -> CompareSettings:
        grade = (self.fail_on or known.fail_on).lower()
        if grade not in list(Grade):
            raise unknown_name("grade", grade, list(Grade), "fail_on")
        # A tolerance for AVAL also outranks the file's entry for ADLB.AVAL.
        kept = {n: g for n, g in known.tolerance.items() if _variable(n) not in self.tolerance}
        return replace(
            known,
            fail_on=Grade(grade),
            exact=known.exact if self.exact is None else self.exact,
            tolerance={**kept, **self.tolerance},
            ignore=known.ignore + self.ignore,
            rename={**known.rename, **self.rename},
        )

    def _check_used(self, result: CompareResult) -> None:
        """An option that did nothing is a slip of the pen."""
        for flag, names, field, need in (
            ("--ignore", self.ignore, "ignored", "in either dataset"),
            ("--tolerance", self.tolerance, "tolerated", "on both sides"),
            ("--rename", self.rename, "renamed", "in base, with its new name in other"),
        ):
            used = {(pair.name, name) for pair in result.datasets for name in getattr(pair, field)}
            known = {name for _, name in used} | {".".join(pair) for pair in used}
            for name in sorted(set(names) - known):
                raise ClinicError(f"{flag}: there is no variable {name} {need}. Check its name.")


def _variable(name: str) -> str:
    return name.upper().rpartition(".")[2]


def _with_encoding(read: ReadSettings, encoding: str | None) -> ReadSettings:
    if encoding is None:
        return read
    paths = {pattern: replace(given, encoding=encoding) for pattern, given in read.paths.items()}
    return replace(read, encoding=encoding, paths=paths)
