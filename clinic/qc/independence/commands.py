"""Runs one side's command under the best watch that this machine offers."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from clinic.errors import ClinicError
from clinic.qc.independence.audited import AuditHook, is_python
from clinic.qc.independence.observation import Observation
from clinic.qc.independence.places import named_code, real, source_of
from clinic.qc.independence.result import Action, side_name
from clinic.qc.independence.traced import TraceReader, strace_command

_WINDOWS = os.name == "nt"
_QUOTED = re.compile(r'"[^"]*"' if _WINDOWS else r"""'[^']*'|"(?:[^"\\$`]|\\.)*"|\\.""")
_FOR_THE_SHELL = re.compile(r"[|&<>%]" if _WINDOWS else r"[|&;<>()$`*?\n]|^\s*\w+=|(^|\s)~")
_STDERR = 2


@dataclass(frozen=True)
class Command:
    side: str
    text: str
    words: Sequence[str]
    folder: str
    needs_shell: bool

    @staticmethod
    def parse(side: str, text: str, folder: Path) -> "Command":
        """Raises `ClinicError` on a command that cannot start, before either side has run."""
        place = f"the {side_name(side)} command {text!r}"
        try:
            words = shlex.split(text, posix=not _WINDOWS)
        except ValueError:
            raise ClinicError(f"{place} has a quote that is not closed. Close it.") from None
        words = [word.strip('"') for word in words] if _WINDOWS else words
        needs_shell = bool(_FOR_THE_SHELL.search(_QUOTED.sub("", text)))
        if not needs_shell:
            local = os.path.join(real(folder), words[0])
            if words[0].lower().endswith(".py") and os.path.isfile(local):
                words = [sys.executable, *words]
            elif found := shutil.which(local if os.path.dirname(words[0]) else words[0]):
                words[0] = found
            else:
                raise ClinicError(
                    f"{place}: {words[0]} is no program that can be run here. "
                    "Start with the program that runs the script, such as python or Rscript."
                )
        return Command(side, text, words, real(folder), needs_shell)

    @property
    def takes_hook(self) -> bool:
        """Whether it is just a Python, and not one told to ignore its site's customisation."""
        options = re.match(r"(?:-[WX] \S+ |-[^cm\s]\S* )*", " ".join(self.words[1:]))
        isolated = options and re.search(r"(^| )-[a-zA-VYZ]*[IES]", options[0])
        return is_python(self.words[0]) and not self.needs_shell and not isolated

    def run(self, output: Path, prefer_strace: bool) -> Observation:
        seen = Observation(self.side, "audit hook")
        seen.programs += named_code(self.words, self.folder)
        before = _stamp(output)
        with tempfile.TemporaryDirectory(prefix="clinic-") as scratch:
            if (prefer_strace or not self.takes_hook) and (strace := strace_command()):
                code = self._run_traced(seen, strace, Path(scratch, "trace"), output)
            else:
                code = self._run_hooked(seen, Path(scratch), output)
        seen.programs += self._module_run(seen)
        if _stamp(output) == before:
            # The hook hears of an attempt to write, even one that then fails.
            path = real(output)
            seen.events = [e for e in seen.events if e.action is Action.READ or e.path != path]
        if code:
            seen.failure = f"The {side_name(self.side)} command failed with exit code {code}."
            seen.missed(f"did not run to a clean end (exit code {code}).")
        return seen

    def _run_traced(self, seen: Observation, strace: list[str], trace: Path, output: Path) -> int:
        seen.means = "strace"
        reader = TraceReader(seen, self.folder, [] if output.exists() else [real(output)])
        trace.touch()
        words = ["/bin/sh", "-c", self.text] if self.needs_shell else self.words
        code = self._call([*strace, str(trace), "--", *words], {})
        with open(trace, encoding="latin-1") as lines:
            reader.read(lines)
        return code

    def _run_hooked(self, seen: Observation, scratch: Path, output: Path) -> int:
        hook = AuditHook(scratch, output)
        code = self._call(self.text if self.needs_shell else self.words, hook.environment())
        hook.read(seen)
        if seen.means == "nothing" or not self.takes_hook:
            seen.missed(
                "could not be watched in full: the audit hook sees only a plain command of Python "
                "3.8 or later (no shell syntax, -I, -E or -S). For any other, install strace."
            )
        return code

    def _call(self, command: str | Sequence[str], settings: Mapping[str, str]) -> int:
        """What the program prints goes to stderr, so that stdout holds only the result."""
        environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1", **settings}
        try:
            return subprocess.call(
                command,
                shell=isinstance(command, str),
                cwd=self.folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=_STDERR,
            )
        except OSError as error:
            raise ClinicError(
                f"the {side_name(self.side)} command {self.text!r} cannot be started "
                f"({error.strerror}). Check that it runs by itself."
            ) from None

    def _module_run(self, seen: Observation) -> list[str]:
        """The file behind `python -m NAME`."""
        if "-m" not in self.words[:-1]:
            return []
        stem = os.sep + self.words[self.words.index("-m") + 1].replace(".", os.sep)
        endings = (f"{stem}.py", os.path.join(stem, "__main__.py"))
        paths = (source_of(event.path) for event in seen.events)
        return [path for path in paths if path.endswith(endings)][:1]


def _stamp(path: Path) -> tuple[int, ...]:
    if not path.exists():
        return ()
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
