"""What `clinic pair` saw, kept for `clinic qc`. It holds only for the outputs that it saw made."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from clinic.errors import ClinicError
from clinic.files import file_digest, read_text, write_atomic
from clinic.qc.independence.result import Independence, IndependenceStatus, side_name
from clinic.records import from_plain, to_plain
from clinic.results import digest_of

VERSION = 1
_AGAIN = "Run `clinic pair` again."


@dataclass(frozen=True)
class Evidence:
    #: By side, the SHA-256 of the output.
    outputs: Mapping[str, str]
    #: The names of the declared inputs, without their folders, so that a study can be moved.
    inputs: tuple[str, ...]
    independence: Independence

    def save(self, path: Path) -> None:
        content = to_plain(self)
        document = {"version": VERSION, "evidence": content, "digest": digest_of(content)}
        write_atomic(path, json.dumps(document, indent=2) + "\n")

    @staticmethod
    def load(path: Path) -> "Evidence":
        try:
            document = json.loads(read_text(path, cure=_AGAIN))
            version = document["version"]
            if version > VERSION:
                raise ClinicError(
                    f"{path}: version {version} is from a newer clinic. Upgrade clinic."
                )
            intact = document["digest"] == digest_of(document["evidence"])
        except (ValueError, TypeError, KeyError, RecursionError):
            intact = False
        if not intact:
            raise ClinicError(f"{path}: the evidence is damaged, or has been edited. {_AGAIN}")
        return from_plain(Evidence, document["evidence"], str(path))

    def applied_to(self, outputs: Mapping[str, Path], inputs: tuple[Path, ...]) -> Independence:
        """What it shows of these files as they are now."""
        found = self.independence
        changed = [
            f"{side_name(side, first=True)}'s output {path.name} has changed since the programs "
            f"were watched. {_AGAIN}"
            for side, path in outputs.items()
            if file_digest(path) != self.outputs.get(side)
        ]
        if changed:
            unverified = IndependenceStatus.UNVERIFIED
            return Independence(unverified, gaps=tuple(changed), observed_by=found.observed_by)
        added = [
            f"The input {path.name} was not declared when the programs were watched. {_AGAIN}"
            for path in inputs
            if path.name not in self.inputs
        ]
        if added and found.status is IndependenceStatus.INDEPENDENT:
            return replace(found, status=IndependenceStatus.UNVERIFIED, gaps=tuple(added))
        return found


def evidence_path(out: Path, dataset: str) -> Path:
    return out / "independence" / f"{dataset.lower()}.json"
