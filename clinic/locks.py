"""A lock between threads and processes that the system frees when its holder dies."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from clinic.errors import ClinicError
from clinic.files import StrPath


class BusyError(ClinicError):
    """Another thread or process holds the lock."""


@contextmanager
def locked(path: StrPath, timeout: float = 60.0) -> Iterator[None]:
    """Hold the lock that the file `path` stands for, waiting at most `timeout` seconds for it.

    The file is an empty SQLite database, since SQLite has the one file lock in the standard library
    that works on every system. It is never deleted: a waiter would then lock a file that is gone.
    """
    with ExitStack() as held:
        try:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            connection = sqlite3.connect(path, timeout=timeout, isolation_level=None)
            held.enter_context(closing(connection))
            # With no journal, taking the lock writes nothing, and so works on a full disk.
            connection.execute("PRAGMA journal_mode = OFF")
            connection.execute("BEGIN EXCLUSIVE")
        except (OSError, sqlite3.Error) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise BusyError(
                    f"{Path(path).parent}: in use by another run of clinic. Wait for it to finish."
                ) from None
            raise ClinicError(
                f"{path}: cannot be locked ({getattr(error, 'strerror', error)}). "
                "Check that you may write in its folder, or choose another place."
            ) from None
        yield
