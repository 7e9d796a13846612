"""Where an item's result lies in the output folder, and reading it back."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from clinic.qc.overview import Detail, Item
from clinic.report.issues import summarised
from clinic.study.evidence import load
from clinic.study.jobs import Job


def result_name(job: Job) -> str:
    return f"results/{_stem(job)}.json"


def listing_name(job: Job) -> str:
    return f"differences/{_stem(job).removeprefix('compare-')}.csv"


def finished(job: Job, files: dict[str, str], out: Path) -> tuple[Item, Detail]:
    """An item with its stored result."""
    detail = load(Detail, out / result_name(job))
    return summarised(replace(job.item, files=files), detail), detail


def stored_details(items: tuple[Item, ...], out: Path) -> Iterator[tuple[str, Detail]]:
    for item in items:
        for name in item.files:
            if name.endswith(".json"):
                yield item.name, load(Detail, out / name)


def _stem(job: Job) -> str:
    """The key keeps a new result from overwriting one that the current evidence still needs."""
    return f"{re.sub('[^a-z0-9]+', '-', job.item.name.lower())[:60]}-{job.key[:12]}"
