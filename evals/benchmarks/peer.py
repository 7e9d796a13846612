"""The same job in datacompy: `python peer.py polars|pandas BASE OTHER KEYS`."""

import json
import sys
from importlib import import_module
from typing import Any


def read(engine: str, path: str) -> Any:
    if engine == "pandas":
        if path.endswith(".csv"):
            return import_module("pandas").read_csv(path, low_memory=False)
        return import_module("pyreadstat").read_xport(path)[0]
    if path.endswith(".csv"):
        return import_module("polars").read_csv(path, infer_schema_length=10_000)
    return import_module("polars_readstat").scan_readstat(path).collect()


def main(engine: str, base: str, other: str, keys: str) -> None:
    tool = getattr(import_module("datacompy"), f"{engine.capitalize()}Compare")
    found = tool(read(engine, base), read(engine, other), keys.split(","))
    found.report()
    counts = {stat["column"].upper(): int(stat["unequal_cnt"]) for stat in found.column_stats}
    result = {
        "unequal": {name: n for name, n in counts.items() if n},
        "rows_only_base": len(found.df1_unq_rows),
        "rows_only_other": len(found.df2_unq_rows),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
