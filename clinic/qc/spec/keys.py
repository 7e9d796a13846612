"""Declared keys against the rows that they should tell apart."""

from collections.abc import Iterator, Sequence

from clinic.datasets.column import Column, group_ids, rows_of
from clinic.datasets.dataset import Dataset
from clinic.qc.findings import MAX_EXAMPLES
from clinic.qc.spec.context import Context, Fault, Skipped, needs
from clinic.results import counted, listed

#: What most often completes a key, best first. Any `--SEQ` is tried after them.
_CANDIDATES = ("DTYPE", "BASETYPE", "ATPT", "ATPTN", "ADT", "ADTM", "VISITNUM", "ASTDT")


def unique(context: Context) -> Iterator[Fault | Skipped]:
    dataset = context.dataset
    keys = context.declared.keys or dataset.keys
    needs(keys, "no keys are declared")
    source = context.source if context.declared.keys else "the file"
    if absent := [key for key in keys if key not in dataset]:
        yield Skipped(f"the dataset lacks {listed(absent)}, which {source} names as a key")
        return
    ids = group_ids(dataset.columns(keys))
    if len(ids.values) == dataset.n_rows:
        return
    rows = rows_of(ids.recode([n > 1 for n in ids.counts()]).mask(bool))
    first = ids[rows[0]]
    cure = (
        f" Adding {name} would make them so." if (name := _completion(dataset, keys, ids)) else ""
    )
    yield Fault(
        f"The keys that {source} declares are not unique: {listed(keys, limit=20)} "
        f"{'takes' if len(keys) == 1 else 'take'} {counted(len(ids.values), 'value')} "
        f"on {dataset.n_rows:,} rows.{cure}",
        keys,
        rows,
        telling=rows_of(ids.mask(first.__eq__))[:MAX_EXAMPLES],
    )


def _completion(dataset: Dataset, keys: Sequence[str], ids: Column[int]) -> str | None:
    sequences = [name for name in dataset.names if name.endswith("SEQ")]
    names = [
        name for name in (*_CANDIDATES, *sequences[:3]) if name in dataset and name not in keys
    ]
    for name, column in zip(names, dataset.columns(names), strict=True):
        if len(group_ids([ids, column]).values) == dataset.n_rows:
            return name
    return None
