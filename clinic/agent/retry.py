"""The kinds of failure, the one table of what each gets, and the waits between attempts."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, StrEnum, auto


class ErrorKind(StrEnum):
    TRANSIENT = "transient"
    RATE_LIMITED = "rate_limited"
    INVALID_ARGUMENTS = "invalid_arguments"
    NOT_FOUND = "not_found"
    PERMISSION = "permission"
    #: The call outran its time limit, and may still be running.
    TIMEOUT = "timeout"
    BUG = "bug"

    @classmethod
    def _missing_(cls, value: object) -> "ErrorKind | None":
        """People write `not-found`, `invalid_args` and `rate_limit` too."""
        start = str(value).lower().replace("-", "_").replace(" ", "_")[:7]
        return next((kind for kind in cls if kind.value[:7] == start), None)


class Handling(Enum):
    #: Wait, then make the same call again.
    RETRY = auto()
    #: The same call would fail again, so the caller gets the options and chooses another.
    MEND = auto()
    #: No caller can mend it: the call stops, and the user is told.
    REPORT = auto()


RETRY_TABLE = {
    ErrorKind.TRANSIENT: Handling.RETRY,
    ErrorKind.RATE_LIMITED: Handling.RETRY,
    ErrorKind.INVALID_ARGUMENTS: Handling.MEND,
    ErrorKind.NOT_FOUND: Handling.MEND,
    ErrorKind.PERMISSION: Handling.MEND,
    ErrorKind.TIMEOUT: Handling.REPORT,
    ErrorKind.BUG: Handling.REPORT,
}


def _jitter() -> float:
    # `random.random` itself would carry one generator's state into every worker process.
    return random.random()


@dataclass(frozen=True)
class RetryPolicy:
    retries: int = 2
    #: The longest single wait, in seconds.
    cap: float = 30.0
    sleep: Callable[[float], object] = time.sleep
    rand: Callable[[], float] = _jitter

    def wait(self, attempt: int) -> float:
        """The seconds to wait after attempt 0, 1, ..., to the microsecond."""
        return min(self.cap, round(1.5 ** min(attempt, 99) * (1 + 0.3 * self.rand()), 6))

    def pause(self, kind: ErrorKind | None, attempt: int, retry_after: float = 0.0) -> bool:
        """Wait and return True if an attempt that ended this way is to be made again.

        A server that asks for a longer rest than the cap is not called early: the call fails.
        """
        if kind is None or RETRY_TABLE[kind] is not Handling.RETRY:
            return False
        if attempt >= self.retries or retry_after > self.cap:
            return False
        self.sleep(max(self.wait(attempt), retry_after))
        return True
