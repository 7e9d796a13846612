"""The three gates of a budget, and what a run has spent against them."""

from collections.abc import Callable

from clinic.agent.state import Spent, Stop
from clinic.settings.budget import Budget

#: What was begun within the budget of seconds may run this far past it.
GRACE_SECONDS = 1.0


class Meter:
    """Counts time only while it exists, so the wait between two sittings of a run is free."""

    def __init__(self, budget: Budget, spent: Spent, clock: Callable[[], float]) -> None:
        self._budget, self._spent, self._clock = budget, spent, clock
        self._last = clock()

    def tick(self) -> None:
        last, self._last = self._last, self._clock()
        self._spent.seconds += self._last - last

    def gate(self, steps: int, tokens: int) -> Stop | None:
        """The limit that spending this much more would pass."""
        self.tick()
        if steps and self._spent.steps + steps > self._budget.max_steps:
            return Stop.STEPS
        if tokens and tokens > self.tokens_left:
            return Stop.TOKENS
        return None if self.seconds_left else Stop.SECONDS

    @property
    def tokens_left(self) -> int:
        return self._budget.max_tokens - self._spent.tokens

    @property
    def seconds_left(self) -> float:
        return max(self._budget.max_seconds - self._spent.seconds, 0)

    def patience(self) -> float:
        """How long to wait for a model or a tool."""
        return self.seconds_left + GRACE_SECONDS
