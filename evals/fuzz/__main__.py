"""Fuzz the parsers, and exit with 1 if any input gave neither a result nor a clear refusal."""

import sys
from argparse import ArgumentParser
from pathlib import Path

from evals.fuzz.harness import fuzz
from evals.fuzz.targets import TARGETS


def main() -> int:
    parser = ArgumentParser(prog="python -m evals.fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--inputs", type=int, metavar="N", help="for each target")
    parser.add_argument(
        "--keep",
        type=Path,
        default=Path("clinic-out/fuzz"),
        metavar="DIR",
        help="where the inputs that cause a fault are saved (default: %(default)s)",
    )
    args = parser.parse_args()
    if unknown := [name for name in args.targets if name not in TARGETS]:
        parser.error(f"no target {unknown[0]!r}. Choose from: {', '.join(TARGETS)}.")
    print(f"{'target':<14}{'inputs':>9}{'read':>9}{'refused':>9}{'faults':>9}")
    totals = [0, 0, 0, 0]
    for name in args.targets or TARGETS:
        tally = fuzz(name, args.seed, args.inputs or TARGETS[name][1], args.keep)
        counts = [tally.n_inputs, tally.n_read, tally.n_refused, tally.faults.total()]
        totals = [total + count for total, count in zip(totals, counts, strict=True)]
        _print_row(name, counts)
        for fault, count in tally.faults.items():
            print(f"  {count} x, first on input {tally.firsts[fault]}: {fault!a}")
    _print_row("all", totals)
    return 1 if totals[-1] else 0


def _print_row(name: str, counts: list[int]) -> None:
    print(f"{name:<14}" + "".join(f"{count:>9,}" for count in counts), flush=True)


if __name__ == "__main__":
    sys.exit(main())
