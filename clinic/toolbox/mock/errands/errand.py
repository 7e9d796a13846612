"""A tool call that answers a question, and which of its facts do."""

from dataclasses import dataclass

from clinic.agent.actions import Call


@dataclass(frozen=True)
class Errand:
    call: Call
    #: By the `statistic` that a fact is about. None of them leaves just the essential facts.
    statistics: tuple[str, ...] = ()
    #: By its `variable`, where only some are asked about.
    variables: tuple[str, ...] = ()
    #: `highest` or `lowest`: which groups come first.
    order: str = ""
