"""The capped process: prints one outcome a line, so that its parent can tell where it ended."""

import json
import sys
from pathlib import Path

from evals.fuzz.harness import cap, outcomes
from evals.fuzz.targets import TARGETS


def main(name: str, seed: str, first: str, end: str, folder: str, keep: str) -> None:
    numbers = range(int(first), int(end))
    for outcome in outcomes(TARGETS[name][0], int(seed), numbers, Path(folder), Path(keep)):
        print(json.dumps(outcome), flush=True)
        cap()


if __name__ == "__main__":
    main(*sys.argv[1:])
