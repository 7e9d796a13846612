"""`[model]`: the language model, where one is wanted."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ModelSettings:
    url: str | None = None
