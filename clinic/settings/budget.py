"""`[budget]`: what one run of the agent may spend."""

from dataclasses import dataclass, fields

from clinic.errors import ClinicError


@dataclass(frozen=True)
class Budget:
    """The limits of one run, over all its resumptions. Each is checked before it is spent."""

    #: Replies of the model, and tasks of the plans that it proposes.
    max_steps: int = 10
    #: Prompts and replies together.
    max_tokens: int = 50_000
    #: Working time. Waiting for a person is not counted.
    max_seconds: float = 60.0

    def __post_init__(self) -> None:
        for limit in fields(self):
            value = getattr(self, limit.name)
            if not isinstance(value, int | float) or not value >= 0:
                raise ClinicError(f"{limit.name} must be a number, zero or more, not {value!r}.")
