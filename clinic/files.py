"""Reading, hashing and atomic writing of files, with failures turned into clear errors."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from pathlib import Path

from clinic.errors import ClinicError

StrPath = str | os.PathLike[str]

DEFAULT_ENCODING = "utf-8-sig"
MAX_TEXT_BYTES = 512 * 2**20


@contextmanager
def reading(path: StrPath) -> Iterator[BufferedReader]:
    """Open a file for reading its bytes."""
    if "\0" in os.fspath(path):
        raise ClinicError(f"{os.fspath(path)!r}: no file has such a name. Check the path.")
    try:
        with open(path, "rb") as stream:
            yield stream
    except FileNotFoundError:
        raise ClinicError(f"{path}: no such file. Check the path.") from None
    except OSError as error:
        raise ClinicError(
            f"{path}: cannot be read ({error.strerror}). "
            "Check that it is a file, that you may read it and that no program has locked it."
        ) from None


def read_bytes(path: StrPath, limit: int = MAX_TEXT_BYTES) -> bytes:
    """A whole file, unless it is larger than `limit` bytes."""
    with reading(path) as stream:
        if os.fstat(stream.fileno()).st_size > limit:
            raise ClinicError(
                f"{path}: larger than the limit of {limit / 2**20:,.0f} MiB for this kind of file. "
                "Check that it is the right file, or split it."
            )
        return stream.read()


def read_text(
    path: StrPath,
    encoding: str | None = None,
    limit: int = MAX_TEXT_BYTES,
    cure: str = "Give its encoding with --encoding (SAS and Excel on Windows write cp1252).",
) -> str:
    """A whole text file, with its line ends as they are."""
    data = read_bytes(path, limit)
    try:
        return data.decode(encoding or DEFAULT_ENCODING).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ClinicError(f"{path} line {line:,}: not {encoding or 'UTF-8'} text. {cure}") from None


def file_digest(path: StrPath) -> str:
    """The SHA-256 of a file's content, in hexadecimal."""
    import hashlib  # Slow to import, and most commands hash no file.

    with reading(path) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def write_atomic(path: StrPath, content: str | bytes) -> None:
    """Replace a file whole or not at all. Text is written as UTF-8, its line ends as given."""
    target = Path(path)
    scratch = target.parent / f".{target.name}.{os.urandom(6).hex()}.tmp"
    data = content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with open(scratch, "xb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(scratch, target)
    except OSError as error:
        raise ClinicError(
            f"{target}: cannot be written ({error.strerror}). "
            "Free some space, close the program that has it open, or choose another place."
        ) from None
    finally:
        with suppress(OSError):
            scratch.unlink()
