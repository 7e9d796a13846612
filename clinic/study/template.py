"""`clinic init`: a commented `clinic.toml` that says what was found in a study's folder."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from clinic.datasets.spec import find_spec
from clinic.records import to_plain
from clinic.study.acceptances import FILE_NAME, acceptances_path, toml_text
from clinic.study.survey import Survey

_TEMPLATE = """\
# Settings for `clinic qc`. Paths start from this file's folder.
# A line that starts with # is a comment, or a setting that is switched off.

[study]
# This folder is searched on every run, so that a new dataset, log or table is not missed.
{folder}
# ignore = ["drafts", "scratch_*.log"]
# Production: {datasets}
{study}
# Known findings, written by `clinic accept`. Keep this file under version control.
{acceptances}
# out = "clinic-out"

[read]
# Files are read as UTF-8. SAS and Excel on Windows write cp1252.
{read}

[check]
# adamig = "1.3"       # else from define.xml, or from the data
# fail_on = "error"    # let warnings through

# A rule of the study's own. ADSL's variables are in reach.
# [[rules]]
# id = "OWN001"
# dataset = "adae"
# fails_when = "ASTDT > ADSL.TRTEDT + 30 and TRTEMFL = 'Y'"
# message = "A treatment-emergent event starts over 30 days after the last dose."

[compare]
# fail_on = "minor"    # let differences in labels, lengths and formats through
# keys = {{ ADLB = ["USUBJID", "PARAMCD", "AVISITN"] }}
# tolerance = {{ "ADLB.AVAL" = 1e-6 }}
# A dataset on one side only fails, unless it is listed here.
# not_double_programmed = [{one_sided}]

[independence]
# require = true       # a pair must be shown, or attested, to be independent

{pairs}
[logs]
{logs}
# allow = ["Unable to copy SASUSER registry"]

# A shell is a file, or one of: demographics, populations, disposition, teae.
# Without one, only a table's own arithmetic is checked, and it stays incomplete.
{tables}"""


def settings_text(found: Survey, home: Path) -> str:
    """The text of a `clinic.toml` that will lie in the folder `home`."""

    def path(place: Path) -> str:
        try:
            return toml_text(Path(os.path.relpath(place, home)).as_posix())
        except ValueError:  # Another drive.
            return toml_text(place.as_posix())

    def line(key: str, place: Path | None, example: str) -> str:
        return f"{key} = {path(place)}" if place else f'# {key} = "{example}"'

    config, study = found.config, found.config.study

    def pairs() -> Iterator[str]:
        for pair in config.pairs:
            logs = line("production_log", pair.production_log, ""), line("qc_log", pair.qc_log, "")
            yield "\n".join(["[[pairs]]", f"dataset = {toml_text(pair.dataset)}", *logs, ""])

    def tables() -> Iterator[str]:
        for table in config.tables:
            shell = line("shell", table.shell, "demographics")
            yield f"[[tables]]\nrtf = {path(table.rtf)}\n{shell}\n"

    read = to_plain(config.read)
    in_data = study.data is not None and study.data.resolve() == home.resolve()
    kept = acceptances_path(config).absolute()  # What was accepted so far must not be left behind.
    acceptances = kept if kept.exists() else None if in_data else home / FILE_NAME
    one_sided = [name for name in found.production if found.qc and name not in found.qc]
    log_folders = ", ".join(map(path, dict.fromkeys(log.parent for log in config.logs.paths)))
    return _TEMPLATE.format(
        folder=line("folder", study.folder, "."),
        datasets=" ".join(", ".join(found.production).upper().split()),
        study="\n".join(
            [
                line("data", study.data, "adam"),
                line("against", study.against, "qc"),
                line("sdtm", study.sdtm, "sdtm"),
                line("define", find_spec(study.data or home), "define.xml"),
                line("spec", study.spec, "spec.xlsx"),
            ]
        ),
        acceptances=line("acceptances", acceptances, f"../{FILE_NAME}"),
        read="\n".join(f"{key} = {json.dumps(value)}" for key, value in read.items() if value)
        or '# encoding = "cp1252"',
        one_sided=", ".join(toml_text(name.upper()) for name in one_sided or ["ADEG"]),
        pairs="\n".join(pairs())
        or '# [[pairs]]\n# dataset = "adsl"\n# production_log = "logs/adsl.log"\n'
        '# qc_log = "logs/qc_adsl.log"\n',
        logs=f"paths = [{log_folders}]" if log_folders else '# paths = ["logs"]',
        tables="\n".join(tables()) or '# [[tables]]\n# rtf = "tables/t_demog.rtf"\n',
    )
