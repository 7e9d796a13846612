"""Facts: the only values that an answer may state."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

Value = str | int | float | bool | None

MAX_DERIVED_FACTS = 1000


@dataclass(frozen=True)
class Fact:
    """One value. A tool gives its key and its meaning; the runtime adds its source."""

    key: str
    value: Value
    #: What the value is, in words: `Mean of AGE in ADSL, TRT01P = Placebo`.
    label: str = ""
    #: How it is printed, where that is not the plain value: `75.2`.
    text: str = ""
    #: What it belongs to: `{"variable": "AGE", "TRT01P": "Placebo"}`. A sentence that cites the
    #: fact may name these, and none of their rivals.
    about: Mapping[str, str] = field(default_factory=dict)
    #: It is shown whether or not the model cites it, as a verdict must be.
    essential: bool = False
    tool: str = ""
    step: int = 0
    data_version: str = ""

    def __post_init__(self) -> None:
        texts = (self.key, self.label, self.text)
        if not isinstance(self.value, Value) or not all(isinstance(t, str) for t in texts):
            raise TypeError(f"fact {self.key!r} must hold one text, number, truth value or None")
        about = {str(aspect): str(value) for aspect, value in self.about.items()}
        object.__setattr__(self, "about", about)

    @property
    def shown(self) -> str:
        if self.text:
            return self.text
        if self.value is None:
            return "missing"
        if isinstance(self.value, bool):
            return "yes" if self.value else "no"
        return f"{self.value:.12g}" if isinstance(self.value, float) else str(self.value)


def derive_facts(tool: str, args: Mapping[str, Any], data: object) -> tuple[Fact, ...]:
    """The facts of a tool that names none: each value in its result, such as `adsl.n_rows`."""
    names = {name: value for name, value in sorted(args.items()) if isinstance(value, str)}
    words = [value.lower() for value in names.values() if value.isidentifier()]
    if data is None:
        return ()
    if isinstance(data, Mapping):
        # An echo of an argument would turn the model's own figure into a fact.
        echoes = {name for name, value in names.items() if not value.isalpha()}
        data = {k: v for k, v in data.items() if k not in echoes or v != args[k]}
    leaves = islice(_leaves(data, ".".join(words) or tool), MAX_DERIVED_FACTS)
    return tuple(Fact(key, value, about=names) for key, value in leaves)


def _leaves(data: Any, key: str) -> Iterator[tuple[str, Value]]:
    if not isinstance(data, Mapping | list):
        yield key, data
        return
    parts = data.items() if isinstance(data, Mapping) else enumerate(data)
    # Totals come before details, so that a long list cannot crowd them out.
    for name, part in sorted(parts, key=lambda item: isinstance(item[1], Mapping | list)):
        yield from _leaves(part, f"{key}.{name}")
