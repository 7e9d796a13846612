"""`clinic selftest`."""

import json
from argparse import ArgumentParser, Namespace

from clinic.cli.common import add_common, add_out, emit, out_folder
from clinic.files import write_atomic
from clinic.records import to_plain
from clinic.report.text import grid, visible
from clinic.study.selftest import Record, selftest


def configure(parser: ArgumentParser) -> None:
    add_out(parser)
    add_common(parser)


def run(args: Namespace) -> int:
    out, record = out_folder(args), selftest()
    path = out / f"selftest-{record.when.replace(':', '').replace('-', '')}.json"
    write_atomic(path, json.dumps(to_plain(record), indent=2, ensure_ascii=False) + "\n")
    emit(
        args,
        lambda: {**to_plain(record), "record": str(path)},
        lambda: f"{_as_text(record)}\nRecord: {path}",
    )
    return record.verdict.exit_code


def _as_text(record: Record) -> str:
    checks = record.checks
    rows = (["ok" if check.passed else "FAILED", check.area, check.name] for check in checks)
    failures = [f"{c.name}: expected {c.expected}, found {c.found}" for c in checks if not c.passed]
    n_passed = len(checks) - len(failures)
    return "\n".join(
        [
            *grid(rows),
            "",
            *map(visible, failures),
            f"{record.verdict.upper()}: {n_passed} of {len(checks)} known answers.",
            f"clinic {record.clinic} on {record.system}",
        ]
    )
