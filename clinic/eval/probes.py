"""The search's probes, and the sweep that its threshold comes from."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass

from clinic.eval.files import eval_folder
from clinic.toolbox.tools.knowledge import MAX_HITS, search
from clinic.toolbox.workspace import Workspace

THRESHOLDS = tuple(step / 20 for step in range(2, 19))


@dataclass(frozen=True)
class Probe:
    question: str
    should_hit: bool
    #: Of the right document, if it is among those shown; or of the best one, for a miss.
    score: float

    def is_right(self, threshold: float) -> bool:
        return (self.score >= threshold) == self.should_hit

    def margin(self, threshold: float) -> float:
        return (self.score - threshold) * (1 if self.should_hit else -1)


@dataclass(frozen=True)
class Tally:
    threshold: float
    hits: int
    misses: int
    #: The least distance of any probe from the threshold. It is negative if one is wrong.
    margin: float


def run_probes(workspace: Workspace) -> list[Probe]:
    table = tomllib.loads((eval_folder() / "probes" / "probes.toml").read_text("utf-8"))
    probes = []
    for question, wanted in table["hit"].items():
        every = search(workspace, question, threshold=0)
        right = next((h for h in every if wanted in f"{h.document.id} {h.document.title}"), None)
        # Weaker hits that are listed before it fall away at any threshold that it reaches.
        shown = [hit for hit in every if right and hit.score >= right.score][:MAX_HITS]
        probes.append(Probe(question, True, right.score if right and right in shown else 0.0))
    for question in table["miss"]:
        scores = (hit.score for hit in search(workspace, question, threshold=0))
        probes.append(Probe(question, False, max(scores, default=0.0)))
    return probes


def tally(probes: Sequence[Probe], threshold: float) -> Tally:
    right = [probe.should_hit for probe in probes if probe.is_right(threshold)]
    margin = min(probe.margin(threshold) for probe in probes)
    return Tally(threshold, right.count(True), right.count(False), round(margin, 4))
