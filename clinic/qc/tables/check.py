"""Make or check one table, as an entry of `[[tables]]` names it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from clinic.datasets.catalog import Catalog
from clinic.errors import ClinicError
from clinic.files import StrPath
from clinic.qc.tables.cohort import Cohort
from clinic.qc.tables.compute import compute
from clinic.qc.tables.consistency import check_consistency
from clinic.qc.tables.labels import words
from clinic.qc.tables.layout import read_rtf
from clinic.qc.tables.make import MadeTable, lay_out
from clinic.qc.tables.populations import flags_in
from clinic.qc.tables.recheck import recheck
from clinic.qc.tables.results import TableCheck
from clinic.qc.tables.shell import Shell, is_built_in, load_shell
from clinic.qc.tables.tally import Tally
from clinic.results import MAX_LISTED_ROWS
from clinic.settings.tables import TableSettings


def check_table(
    entry: TableSettings,
    catalog: Catalog | None,
    *,
    encoding: str | None = None,
    max_subjects: int | None = MAX_LISTED_ROWS,
) -> TableCheck:
    """Check an RTF against its shell or, with none, against its own arithmetic and ADSL."""
    if entry.shell is None:
        document = read_rtf(entry.rtf, encoding)
        adsl = catalog.open("adsl") if catalog and "adsl" in catalog else None
        return check_consistency(entry, document, adsl, Tally(max_subjects=max_subjects))
    shell = _varied(load_shell(entry.shell), entry.population, entry.columns)
    if catalog is None:
        raise ClinicError(f"{entry.shell}: a shell needs the study's datasets. Give --data DIR.")
    document = read_rtf(entry.rtf, encoding)
    if flags := flags_in(document.titles):
        # Of the populations that the shell allows, the one in the table's titles comes first.
        ranked = sorted(shell.population, key=lambda text: not text.upper().startswith(flags[0]))
        shell = replace(shell, population=tuple(ranked))
    computed = compute(shell, catalog, entry.shell.name)
    tally = Tally(shell.set_aside, max_subjects)
    result = recheck(entry.rtf.name, document, computed, entry.shell.name, catalog, tally)
    return replace(
        result,
        notes=(*result.notes, *_other_title(shell, document.titles)),
        gaps=(*result.gaps, *_other_population(computed.cohort, flags)),
    )


def make_table(
    shell: StrPath, catalog: Catalog, *, population: str | None = None, columns: str | None = None
) -> MadeTable:
    """The table that a shell's file, or a built-in shell, gives."""
    varied = _varied(load_shell(shell), population, columns)
    return lay_out(compute(varied, catalog, Path(shell).name))


def table_inputs(entry: TableSettings) -> tuple[tuple[Path, ...], tuple[str, ...]]:
    """The files that a check reads, and the datasets by their lower-case names."""
    if entry.shell is None:
        return (entry.rtf,), ("adsl",)
    files = (entry.rtf,) if is_built_in(entry.shell) else (entry.rtf, entry.shell)
    return files, tuple(dict.fromkeys(("adsl", load_shell(entry.shell).dataset.lower())))


def _other_title(shell: Shell, titles: Sequence[str]) -> list[str]:
    is_printed = shell.optional or {*words(shell.title)} <= {w for t in titles for w in words(t)}
    return [] if is_printed else [f"The table's titles do not say {shell.title!r}."]


def _other_population(cohort: Cohort, flags: Sequence[str]) -> list[str]:
    """Right figures under a title that names other subjects are no right table."""
    named = [flag for flag in flags if flag in cohort.adsl]
    if not named or any(map(cohort.is_population, named)):
        return []
    return [
        f"The titles suggest {named[0]} = 'Y', but the figures were checked for other subjects: "
        f"{cohort.population or 'all of ADSL'}. Mend the title, or give that population."
    ]


def _varied(shell: Shell, population: str | None, columns: str | None) -> Shell:
    if columns:
        shell = replace(shell, columns=(columns,), adsl_columns="")
    return replace(shell, population=(population,)) if population else shell
