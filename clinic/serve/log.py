"""The service's own log: one JSON line an event, each with its request's id."""

import json
import sys
import threading
import traceback
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TextIO

from clinic.agent.audit import new_rid
from clinic.errors import ClinicError
from clinic.toolbox.workspace import REDACTOR


class Log:
    def __init__(self, stream: TextIO | None = None) -> None:
        #: For what belongs to the process, and to no request.
        self.rid = new_rid()
        self._stream = stream
        self._lock = threading.Lock()

    def write(self, event: str, rid: str, **details: object) -> None:
        ts = datetime.now(UTC).isoformat(timespec="milliseconds")
        line = json.dumps({"ts": ts, "event": event, "rid": rid, **details})
        # The audit log is the record. A request does not fail because this one cannot be written.
        with self._lock, suppress(OSError, ValueError):
            print(line, file=self._stream or sys.stderr, flush=True)

    def fault(self, rid: str, error: BaseException) -> None:
        """A bug's own words may quote a cell, so only its type and place are kept."""
        frames = traceback.extract_tb(error.__traceback__)[-5:]
        places = [f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames]
        said = REDACTOR.text(str(error)) if isinstance(error, ClinicError) else None
        self.write("fault", rid, type=type(error).__name__, error=said, at=places)
