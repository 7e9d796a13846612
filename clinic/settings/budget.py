"""`[budget]`: what one run of the agent may spend."""

from dataclasses import dataclass


@dataclass(frozen=True)
class BudgetSettings:
    max_steps: int = 10
    max_tokens: int = 50_000
    max_seconds: float = 60.0
