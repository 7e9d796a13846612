"""Puts the audit hook into a child Python, and reads what it logged."""

import ast
import os
import re
import subprocess
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from clinic.qc.independence import hook
from clinic.qc.independence.observation import Observation
from clinic.qc.independence.places import real, within
from clinic.qc.independence.result import Action

_PYTHON = r"(?:.*[\\/])?(?:python|pypy|py)[\d.]*[wt]?(?:\.exe)?"
_CURE = "which the audit hook cannot see into. On Linux, run it with --strace."


def is_python(word: str) -> bool:
    return bool(re.fullmatch(_PYTHON, word, re.IGNORECASE))


class AuditHook:
    """The hook reaches the child as source, so clinic may be a zip and the child may lack it."""

    def __init__(self, scratch: Path, output: Path) -> None:
        self._scratch = scratch
        self._output = output
        self._state = hook.state_of(str(output))
        self._native: set[str] = set()
        source = files("clinic.qc.independence").joinpath("hook.py").read_bytes()
        (scratch / "sitecustomize.py").write_bytes(source)
        (scratch / hook.OUTPUT_FILE).write_bytes(os.fsencode(output.absolute()))
        (scratch / hook.EVENTS_FILE).touch()

    def environment(self) -> dict[str, str]:
        folders = filter(None, (str(self._scratch), os.environ.get("PYTHONPATH")))
        return {"PYTHONPATH": os.pathsep.join(folders)}

    def read(self, seen: Observation) -> None:
        started: list[Sequence[str]] = []
        spawned: list[Sequence[str]] = []
        with open(self._scratch / hook.EVENTS_FILE, encoding="latin-1") as log:
            for kind, *fields in map(_parsed, log):
                if kind in ("start", "spawn"):
                    (started if kind == "start" else spawned).append(fields)
                else:
                    self._take(seen, kind, fields)
        self._note_state(seen, hook.state_of(str(self._output)))
        if self._native:
            seen.missed(f"used native code ({', '.join(sorted(self._native))}), {_CURE}")
        if not started:
            seen.means = "nothing"
        for words in spawned:
            # A child Python inherits the hook, and logs its own start.
            if child := next((s for s in started[1:] if _is_start_of(s, words)), None):
                started.remove(child)
            else:
                seen.missed(f"started another program ({' '.join(words):.80}), {_CURE}")

    def _take(self, seen: Observation, kind: str, fields: Sequence[str]) -> None:
        if kind == "state":
            self._note_state(seen, fields[0])
        elif kind == "native":
            self._native.add(fields[0])
        elif kind == "network":
            seen.missed("used a network connection, and what came over it cannot be seen.")
        elif kind not in list(Action):
            seen.missed("left a damaged record of its files. Run it again, in one process.")
        elif not within(fields[0], real(self._scratch)):
            seen.saw(Action(kind), fields[0], source="".join(fields[1:]))

    def _note_state(self, seen: Observation, state: str) -> None:
        if state != self._state:
            self._state = state
            seen.saw(Action.CHANGE, real(self._output))


def _parsed(line: str) -> tuple[str, ...]:
    try:
        fields = ast.literal_eval(line)
    except (SyntaxError, ValueError):
        return ("damaged",)
    return fields if isinstance(fields, tuple) and fields else ("damaged",)


def _is_start_of(arguments: Sequence[str], words: Sequence[str]) -> bool:
    # Windows has already joined the words into one line.
    line = words[0] if len(words) == 1 else subprocess.list2cmdline(words)
    parts = re.fullmatch(r'(?:"([^"]*)"|(\S*)) (.*)', line, re.DOTALL)
    if not parts:
        return False
    return is_python(parts[1] or parts[2] or "") and parts[3] == subprocess.list2cmdline(arguments)
