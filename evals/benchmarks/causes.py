"""Seeds faults, and counts the causes that are named rightly: `python -m evals.benchmarks.causes`.

A fault is named wrongly if even one of its cells gets another named cause. It is named rightly if
it is not, and nine in ten of its cells get the seeded one. Otherwise it was left unexplained.
"""

import sys
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from random import Random

from clinic.datasets.catalog import Catalog
from clinic.datasets.dataset import Dataset
from clinic.qc.compare.pair import compare_pair
from clinic.qc.compare.result import Difference
from clinic.study.demo import make_study
from evals.benchmarks.faults import FAULTS, Fault, NoPlaceError, Trial
from evals.benchmarks.held_out import HELD_OUT
from evals.benchmarks.mishaps import MISHAPS
from evals.benchmarks.slips import SLIPS

MAX_ROWS = 2000
SETS = {"tuned": FAULTS + SLIPS + MISHAPS, "held-out": HELD_OUT}


def measure(
    datasets: Sequence[Dataset], faults: Sequence[Fault], n_trials: int, seed: int
) -> Iterator[tuple[str, str, str]]:
    """For each fault: its kind, `right`, `wrong` or `unexplained`, and what was said of it."""
    datasets = [dataset.take(range(min(dataset.n_rows, MAX_ROWS))) for dataset in datasets]
    keys = [compare_pair(dataset, dataset).keys for dataset in datasets]
    for number in range(n_trials):
        rand, index = Random(f"{seed}-{number}"), number % len(datasets)
        trial = Trial(datasets[index], keys[index], rand)
        for fault in rand.sample(faults, rand.randint(1, 3)):
            with suppress(NoPlaceError):
                fault(trial)
        base, other = rand.sample(trial.sides(), 2)
        other = other.take(rand.sample(range(other.n_rows), other.n_rows))
        result = compare_pair(base, other, trial.keys)
        for name, kind in trial.expected.items():
            causes = [cause for cause in result.causes if name in cause.variables]
            if causes or name not in result.noise:
                said = " ".join(f"[{c.kind} {c.n_cells}] {c.message}" for c in causes)
                yield kind, _outcome(kind, causes), f"trial {number}, {base.name}.{name}: {said}"


def _outcome(kind: str, causes: Sequence[Difference]) -> str:
    if any(cause.kind not in (kind, "unexplained") for cause in causes):
        return "wrong"
    right = [cause for cause in causes if cause.kind == kind]
    share = sum(c.n_cells for c in right) >= 0.9 * sum(c.n_cells for c in causes)
    return "right" if right and share else "unexplained"


def main() -> int:
    parser = ArgumentParser(prog="python -m evals.benchmarks.causes")
    parser.add_argument("--data", type=Path, help="a folder of datasets (default: the demo study)")
    parser.add_argument("--faults", choices=SETS, default="tuned")
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--misses", action="store_true", help="print each fault that was missed")
    args = parser.parse_args()
    if args.data:
        catalog = Catalog.of(args.data)
        datasets = [catalog.open(name) for name in catalog.names]
    else:
        datasets = list(make_study(faults=False).production.values())
    counts: dict[str, Counter[str]] = {}
    for kind, outcome, said in measure(datasets, SETS[args.faults], args.trials, args.seed):
        counts.setdefault(kind, Counter())[outcome] += 1
        if args.misses and outcome != "right":
            print(f"{outcome}: {kind}: {said}")
    total = sum(counts.values(), Counter[str]())
    print(f"{'':12} {'faults':>7} {'right':>7} {'wrong':>7} {'unexplained':>12}")
    for kind, n in [*sorted(counts.items()), ("all", total)]:
        print(f"{kind:12} {n.total():7} {n['right']:7} {n['wrong']:7} {n['unexplained']:12}")
    right, wrong = (total[outcome] / total.total() for outcome in ("right", "wrong"))
    print(f"{right:.1%} right (target 95%), {wrong:.1%} wrong (target under 1%)")
    return 0 if right >= 0.95 and wrong < 0.01 else 1


if __name__ == "__main__":
    sys.exit(main())
