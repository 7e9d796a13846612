"""The audit hook, which a watched Python loads as `sitecustomize` from a folder of its own.

That Python may be as old as 3.8 and lack clinic, so this file stands alone. It imports little, so
as not to load a module ahead of the program's own. Each line that it logs is a tuple of text.
"""

from __future__ import annotations

import os
import sys
import zlib
from _thread import get_ident

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

OUTPUT_FILE = "output"
EVENTS_FILE = "events"

# Their native code and their commands read no study file, except through Python's own `open`.
_TRUSTED = {"numpy", "pandas", "scipy", "dateutil", "markupsafe", "yaml", "charset_normalizer"}
_TRUSTED_CALLERS = _TRUSTED | {"platform", "uuid", "multiprocessing", "colorama"}
_GO_BETWEENS = {"sitecustomize", "subprocess", "ctypes", "os", "socket"}
_BLIND_STANDARD_MODULES = {"_dbm", "_gdbm", "_tkinter"}
_SPAWNS = {"os.system", "os.exec", "os.spawn", "os.posix_spawn", "os.startfile"}


def state_of(path: str) -> str:
    """A checksum of what a file holds at this moment."""
    size = checksum = 0
    try:
        with open(path, "rb") as stream:
            while block := stream.read(2**20):
                size, checksum = size + len(block), zlib.crc32(block, checksum)
    except OSError:
        return "absent"
    return f"{size}:{checksum}"


class _Watcher:
    def __init__(self, folder: str) -> None:
        self.events = os.path.join(folder, EVENTS_FILE)
        with open(os.path.join(folder, OUTPUT_FILE), "rb") as stream:
            self.output = os.fsdecode(stream.read())
        self.stamp: object = None
        self.folders: set[str] = set()
        self.busy: set[int] = set()
        self.handlers = {
            "open": self.opened,
            "os.rename": self.renamed,
            "os.link": self.renamed,
            "os.truncate": self.truncated,
            "sqlite3.connect": self.connected,
            "_winapi.CopyFile2": self.copied,
            "import": self.imported,
            **dict.fromkeys(("subprocess.Popen", "ctypes.dlsym", *_SPAWNS), self.escaped),
            **dict.fromkeys(("socket.connect", "socket.bind", "socket.sendto"), self.escaped),
        }

    def audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event not in self.handlers or get_ident() in self.busy:
            return
        self.busy.add(get_ident())
        try:
            self.handlers[event](event, args)
        except (TypeError, ValueError):
            pass  # The call has a bad argument, and is about to fail with its own error.
        finally:
            self.busy.discard(get_ident())

    def log(self, *fields: object) -> None:
        # Opened anew each time, since a program may close every descriptor that it has.
        with open(self.events, "ab", buffering=0) as stream:
            stream.write(ascii(fields).encode("ascii") + b"\n")

    def read(self, path: str) -> None:
        """Writing raises no event, so note at each read whether the output has changed."""
        if not os.path.exists(path) or os.path.isdir(path):
            return
        status = os.stat(self.output) if os.path.exists(self.output) else None
        stamp = status and (status.st_ino, status.st_size, status.st_mtime_ns)
        if stamp != self.stamp:
            self.stamp = stamp
            self.log("state", state_of(self.output))
        self.log("read", os.path.realpath(path))

    def opened(self, event: str, args: tuple[Any, ...]) -> None:
        target, mode, flags = args
        if isinstance(target, int):
            return
        path = os.fsdecode(target)
        exists = os.path.exists(path)
        fresh = flags & (os.O_TRUNC | os.O_EXCL) or not exists
        if mode is None and not flags & (os.O_WRONLY | os.O_TRUNC | os.O_CREAT):
            self.opened_from_folder(path)
        if os.path.isdir(path) or (exists and flags & os.O_EXCL):
            return
        if not flags & os.O_WRONLY and not fresh:
            self.read(path)
        if flags & (os.O_WRONLY | os.O_RDWR) and (exists or flags & os.O_CREAT):
            self.log("write" if fresh else "change", os.path.realpath(path))

    def opened_from_folder(self, path: str) -> None:
        """The event of `os.open` leaves out `dir_fd`, so any folder that it opened may be meant."""
        if os.path.isdir(path) and os.path.isabs(path):
            self.folders.add(path)
        for folder in () if os.path.isabs(path) else [os.getcwd(), *sorted(self.folders)]:
            candidate = os.path.realpath(os.path.join(folder, path))
            if os.path.isdir(candidate):
                self.folders.add(candidate)
            else:
                self.read(candidate)

    def renamed(self, event: str, args: tuple[Any, ...]) -> None:
        source, target = _entry(args[0], args[2]), _entry(args[1], args[3])
        if event == "os.link":
            source = os.path.realpath(source)
        if os.path.lexists(source):
            self.log("move" if event == "os.rename" else "link", target, source)

    def truncated(self, event: str, args: tuple[Any, ...]) -> None:
        if not isinstance(args[0], int):
            self.log("change", os.path.realpath(os.fsdecode(args[0])))

    def copied(self, event: str, args: tuple[Any, ...]) -> None:
        self.read(args[0])
        self.log("write", os.path.realpath(args[1]))

    def connected(self, event: str, args: tuple[Any, ...]) -> None:
        name = os.fsdecode(args[0])
        if name.startswith("file:"):
            name = name[len("file:") :].partition("?")[0]
        if name not in ("", ":memory:"):
            self.opened("open", (name, "r+", os.O_RDWR | os.O_CREAT))

    def imported(self, event: str, args: tuple[Any, ...]) -> None:
        name, library = args[:2]
        if library is None:
            return  # Only the loading of a native module names its file.
        standard = os.path.basename(os.path.dirname(library)) in ("lib-dynload", "DLLs")
        package = name.partition(".")[0]
        if package in _BLIND_STANDARD_MODULES or not (standard or package in _TRUSTED):
            self.log("native", package)

    def escaped(self, event: str, args: tuple[Any, ...]) -> None:
        callers: list[str] = []
        frame: Any = sys._getframe()
        while frame and (not callers or callers[-1] in _GO_BETWEENS):
            callers.append(str(frame.f_globals.get("__name__")).partition(".")[0])
            frame = frame.f_back
        if callers[-1] in _TRUSTED_CALLERS or (event in _SPAWNS and "subprocess" in callers):
            return
        if event == "ctypes.dlsym":
            self.log("native", "ctypes")
        elif event.startswith("socket."):
            self.log("network")
        else:
            command = args[
                0 if event in ("os.system", "os.startfile") else 2 if event == "os.spawn" else 1
            ]
            words = command if isinstance(command, (list, tuple)) else [command]
            self.log("spawn", *map(os.fsdecode, words))


def _entry(name: Any, folder_fd: int | None) -> str:
    """The path of a folder's entry, which is itself not followed if it is a symbolic link."""
    folder = "" if folder_fd is None or folder_fd < 0 else f"/proc/self/fd/{folder_fd}"
    parent, base = os.path.split(os.path.join(folder, os.fsdecode(name)).rstrip("/" + os.sep))
    return os.path.join(os.path.realpath(parent), base)


def _install() -> None:
    folder = os.path.dirname(os.path.abspath(__file__))
    watcher = _Watcher(folder)
    watcher.log("start", *getattr(sys, "orig_argv", ["python", *sys.argv])[1:])
    sys.addaudithook(watcher.audit)
    # The site's own sitecustomize, which this one has hidden, must still run.
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != folder]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        pass
    finally:
        sys.modules.setdefault(__name__, this)


if __name__ == "sitecustomize":
    _install()
