"""Runs a command under strace, and reads the trace."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from clinic.qc.independence.observation import Observation
from clinic.qc.independence.places import named_code, real
from clinic.qc.independence.result import Action

_OPENS = ("open", "openat", "openat2", "creat")
_MOVES = ("rename", "renameat", "renameat2")
_LINKS = ("link", "linkat")
_FORKS = ("clone", "clone3", "fork", "vfork")
#: Each call that changes a file through a descriptor, and which of its descriptors that is.
_CHANGES = {
    **dict.fromkeys(("write", "writev", "pwrite64", "pwritev", "pwritev2", "sendfile"), 0),
    **dict.fromkeys(("sendfile64", "ftruncate", "ftruncate64", "fallocate"), 0),
    **dict.fromkeys(("copy_file_range", "splice"), -1),
}
_BLIND = ("io_uring_setup", "io_submit", "open_by_handle_at", "process_vm_readv")
_OTHERS = ("unlink", "unlinkat", "mkdir", "mkdirat", "truncate", "chdir", "fchdir", "execve")
_MAY_CHANGE = (*_CHANGES, "mmap", "ioctl")
_TRACED = (*_OPENS, *_MOVES, *_LINKS, *_FORKS, *_MAY_CHANGE, *_BLIND, *_OTHERS, "connect")

_DAMAGED = "left a trace with a line that cannot be read. Run it again."
_MAX_PATH_BYTES = 4096

_LINE = re.compile(r"(\d+) +(?:<\.\.\. \w+ resumed> ?)?(.*?)( <unfinished \.\.\.>)?$")
_CALL = re.compile(r"(\w+)\((.*)\) += (-?\w+|\?)(?:<(.*)>)?(?: ?\(deleted\)| .*)?$")
_ARGUMENT = re.compile(r'"((?:[^"\\]|\\.)*)"|(AT_FDCWD|\d+)<((?:[^>\\]|\\.)*)>|(AT_FDCWD)')
# The services that the C library asks for names, the time zone and a screen.
_SYSTEM_SOCKET = re.compile(r'AF_NETLINK|AF_UNSPEC|/nscd/|/sss/|/dbus/|/systemd/|\.X11-|"/dev/log"')


def strace_command() -> list[str]:
    """The words that go before the trace's path and the command. Empty if strace cannot be used.

    A container may have strace and still forbid it.
    """
    # The ? lets a call be unknown on this processor. -y gives the file behind each descriptor.
    calls = ",".join(f"?{call}" for call in _TRACED)
    # Since version 5.3, strace can spare a program the stops at calls that are not traced.
    for quick in (["--seccomp-bpf"], []) if shutil.which("strace") else ():
        words = ["strace", *quick, "-f", "-qq", "-y", "-s", "256", "-e", f"trace={calls}", "-o"]
        if not subprocess.run([*words, os.devnull, "true"], capture_output=True).returncode:
            return words
    return []


@dataclass
class _Folder:
    """A working folder, which the threads of a process share."""

    path: str


class TraceReader:
    """`absent` are the paths known not to exist when the command started in `folder`."""

    def __init__(self, seen: Observation, folder: str, absent: Iterable[str]) -> None:
        self._seen = seen
        self._start = _Folder(folder)
        self._folders: dict[str, _Folder] = {}
        self._absent = set(absent)
        self._new_folders: set[str] = set()
        self._open_for_writing: set[str] = set()
        self._mapped: dict[str, None] = {}

    def read(self, lines: Iterable[str]) -> None:
        for pid, text in self._whole_calls(lines):
            try:
                self._take(pid, text)
            except (ValueError, IndexError):
                self._seen.missed(_DAMAGED)
        # Writing to mapped memory takes no call, so it may have gone on to the end.
        for path in self._mapped:
            self._seen.saw(Action.CHANGE, path)
        if not self._folders:
            self._seen.means = "nothing"

    def _take(self, pid: str, text: str) -> None:
        if call := _CALL.match(text):
            name, arguments, result, opened = call.groups()
            if name == "connect":
                self._connect(arguments, text)
            elif not result.startswith("-"):
                self._call(pid, name, arguments, _unescaped(opened) if opened else result)
        elif text.startswith((*_OPENS, *_MOVES, *_LINKS, *_CHANGES)):
            self._seen.missed(_DAMAGED)

    def _whole_calls(self, lines: Iterable[str]) -> Iterator[tuple[str, str]]:
        """strace breaks a call in two where another process got in between."""
        begun: dict[str, str] = {}
        for line in filter(None, map(_LINE.match, lines)):
            pid, text, unfinished = line.groups()
            if pid not in self._folders:
                # A child can show up before the call that made it has returned.
                parents = [(p, call) for p, call in begun.items() if call.startswith(_FORKS)]
                self._folders[pid] = self._inherited(*parents[-1]) if parents else self._start
            if text.startswith(("---", "+++")):
                continue
            text = begun.pop(pid, "") + text if "resumed>" in line[0][:48] else text
            if unfinished:
                begun[pid] = text
            else:
                yield pid, text

    def _inherited(self, parent: str, call: str) -> _Folder:
        folder = self._folders[parent]
        return folder if "CLONE_FS" in call else _Folder(folder.path)

    def _call(self, pid: str, name: str, arguments: str, result: str) -> None:
        if name in _FORKS:
            self._folders.setdefault(result, self._inherited(pid, arguments))
        elif name in _OPENS:
            flags = "O_WRONLY|O_TRUNC" if name == "creat" else arguments.rpartition('"')[2]
            self._open(result.removesuffix(" (deleted)"), flags)
        elif name in _MAY_CHANGE:
            self._change(name, arguments)
        elif name in _BLIND:
            self._seen.missed(f"used {name}, through which strace cannot see files.")
        elif name == "execve":
            words = [_unescaped(found[1] or "") for found in _ARGUMENT.finditer(arguments)]
            self._seen.programs += named_code(words, self._folders[pid].path)
        elif name == "fchdir":
            self._folders[pid].path = _descriptors(arguments)[0]
        else:
            self._by_name(pid, name, arguments)

    def _open(self, path: str, flags: str) -> None:
        if not os.path.isabs(path) or re.search("O_PATH|O_DIRECTORY|O_TMPFILE", flags):
            return
        in_new_folder = os.path.dirname(path) in self._new_folders
        new = path in self._absent or (in_new_folder and path not in self._open_for_writing)
        fresh = re.search("O_TRUNC|O_EXCL", flags) or (new and "O_CREAT" in flags)
        self._absent.discard(path)
        if not (fresh or "O_WRONLY" in flags or os.path.isdir(path)):
            self._seen.saw(Action.READ, path)
        if "O_RDONLY" not in flags:
            self._open_for_writing.add(path)
            if fresh:
                self._seen.saw(Action.WRITE, path)

    def _change(self, name: str, arguments: str) -> None:
        paths = _descriptors(arguments)
        path = paths[_CHANGES.get(name, 0)] if paths else ""
        if path not in self._open_for_writing:
            return  # A pipe, or the terminal.
        if name in _CHANGES or (name == "ioctl" and "CLONE" in arguments.partition(", ")[2]):
            last = self._seen.events[-1] if self._seen.events else None
            if not (last and last.action is Action.CHANGE and last.path == path):
                self._seen.saw(Action.CHANGE, path)
        elif "MAP_SHARED" in arguments and "PROT_WRITE" in arguments:
            self._mapped[path] = None

    def _by_name(self, pid: str, name: str, arguments: str) -> None:
        first, *others = self._entries(pid, arguments)
        if name == "chdir":
            self._folders[pid].path = real(first)
        elif name == "truncate":
            self._seen.saw(Action.CHANGE, real(first))
        elif name.startswith("mkdir"):
            self._new_folders.add(first)
        elif name.startswith("unlink"):
            self._absent.add(first)
        elif "RENAME_EXCHANGE" in arguments.rpartition('"')[2]:
            self._seen.missed(f"swapped {first} with another file, which cannot be followed.")
        else:
            self._seen.saw(Action.MOVE if name in _MOVES else Action.LINK, others[0], first)
            self._absent.discard(others[0])
            self._open_for_writing.add(others[0])
            if name in _MOVES:
                self._absent.add(first)

    def _entries(self, pid: str, arguments: str) -> Iterator[str]:
        """The paths that a call names, each from the descriptor before it or the working folder."""
        folder = self._folders[pid].path
        for found in _ARGUMENT.finditer(arguments):
            if found[1] is None:
                folder = _unescaped(found[3]) if found[3] else self._folders[pid].path
            else:
                parent, name = os.path.split(os.path.join(folder, _unescaped(found[1])).rstrip("/"))
                if len(parent) > _MAX_PATH_BYTES:
                    raise ValueError("no folder lies so deep")
                yield os.path.normpath(os.path.join(real(parent or "/"), name))

    def _connect(self, arguments: str, text: str) -> None:
        refused = re.search(r"= -1 (?!EINPROGRESS|EINTR|EAGAIN)", text)
        if not (refused or _SYSTEM_SOCKET.search(arguments)):
            self._seen.missed("used a network connection, and what came over it cannot be seen.")


def _descriptors(arguments: str) -> list[str]:
    return [_unescaped(found[3]) for found in _ARGUMENT.finditer(arguments) if found[3]]


def _unescaped(text: str) -> str:
    """strace writes names as C does, with octal escapes for bytes that are not ASCII."""
    name = text.encode("latin-1").decode("unicode_escape").encode("latin-1")
    if b"\0" in name or len(name) > _MAX_PATH_BYTES:
        raise ValueError("no file has such a name")
    return os.fsdecode(name)
