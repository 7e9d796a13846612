"""Make or check one table, as an entry of `[[tables]]` names it."""

from dataclasses import replace
from pathlib import Path

from clinic.datasets.catalog import Catalog
from clinic.errors import ClinicError
from clinic.files import StrPath
from clinic.qc.tables.compute import compute
from clinic.qc.tables.consistency import check_consistency
from clinic.qc.tables.layout import read_rtf
from clinic.qc.tables.make import MadeTable, lay_out
from clinic.qc.tables.populations import flag_in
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
    if flag := flag_in(document.titles):
        # Of the populations that the shell allows, the one in the table's titles comes first.
        ranked = sorted(shell.population, key=lambda text: not text.upper().startswith(flag))
        shell = replace(shell, population=tuple(ranked))
    computed = compute(shell, catalog, entry.shell.name)
    if flag and flag in computed.cohort.adsl and flag not in computed.cohort.population.upper():
        computed.cohort.notes.append(f"The titles suggest {flag}, which the shell does not use.")
    tally = Tally(shell.set_aside, max_subjects)
    return recheck(entry.rtf.name, document, computed, entry.shell.name, catalog, tally)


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


def _varied(shell: Shell, population: str | None, columns: str | None) -> Shell:
    if columns:
        shell = replace(shell, columns=(columns,), adsl_columns="")
    return replace(shell, population=(population,)) if population else shell
