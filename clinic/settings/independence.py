"""`[independence]` and `[[pairs]]`: the programs behind the two sides."""

from dataclasses import dataclass


@dataclass(frozen=True)
class IndependenceSettings:
    require: bool = False


@dataclass(frozen=True)
class PairSettings:
    dataset: str
