"""One door to every reader. A file's extension says its format."""

import os
from dataclasses import replace
from pathlib import Path

from clinic.datasets.dataset import Dataset
from clinic.errors import ClinicError, unknown_name
from clinic.files import StrPath, reading
from clinic.results import Finding, Severity, digest_of
from clinic.settings.read import ReadOptions

SUFFIXES = (".xpt", ".sas7bdat", ".csv", ".tsv", ".json", ".ndjson", ".dsjc")


def read_dataset(
    path: StrPath,
    encoding: str | None = None,
    *,
    options: ReadOptions | None = None,
    member: str | None = None,
) -> Dataset:
    """Read XPT, SAS7BDAT, Dataset-JSON or CSV. `member` picks from an XPT that holds several.

    Raises `ClinicError` on a file that cannot be read whole and rightly.
    """
    path, options = Path(path), options or ReadOptions()
    if encoding:
        options = replace(options, encoding=encoding)
    if os.path.isdir(path):  # Unlike Path's, it does not raise on a name that is too long.
        raise ClinicError(f"{path}: is a folder. Name one dataset's file in it.")
    with reading(path) as stream:
        if not stream.read(1):
            raise ClinicError(f"{path}: the file is empty. Export or copy it again.")
    # A reader is imported only for its own format, which keeps a small job quick.
    match path.suffix.lower():
        case ".xpt" | ".xport":
            from clinic.datasets.xpt import read_members

            return _one_member(read_members(path, options.encoding), member)
        case ".sas7bdat":
            from clinic.datasets.sas7bdat import read_sas7bdat

            return read_sas7bdat(path, options.encoding)
        case ".csv" | ".tsv" | ".txt":
            from clinic.datasets.csvfile import read_csv

            return read_csv(path, options)
        case ".json":
            from clinic.datasets.datasetjson import read_json

            return read_json(path)
        case ".ndjson" | ".dsjc" as suffix:
            from clinic.datasets.datasetjson import read_ndjson

            return read_ndjson(path, compressed=suffix == ".dsjc")
    raise ClinicError(
        f"{path}: not a format that clinic reads. Save it as one of: {', '.join(SUFFIXES)}."
    )


def _one_member(members: list[Dataset], name: str | None) -> Dataset:
    if name is not None:
        by_name = {member.name.upper(): member for member in members}
        if name.upper() not in by_name:
            raise unknown_name("member", name, by_name, str(members[0].path))
        return by_name[name.upper()]
    first, *others = members
    if not others:
        return first
    from clinic.datasets.misfits import UNREAD_MEMBERS

    names = ", ".join(other.name.upper() for other in others)
    finding = Finding(
        UNREAD_MEMBERS,
        Severity.ERROR,
        first.name.upper(),
        f"The file holds further datasets, which were not read: {names}. "
        "Write each dataset to a file of its own.",
        digest=digest_of(UNREAD_MEMBERS, names),
    )
    return replace(first, findings=(finding,))
