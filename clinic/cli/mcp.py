"""`clinic mcp`."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout
from pathlib import Path

from clinic.cli.common import add_reading, load_config
from clinic.serve.calls import Caller
from clinic.serve.mcp import McpServer, offered


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--data", type=Path, metavar="DIR", help="the study's datasets")
    add("--against", type=Path, metavar="DIR", help="the QC programmer's datasets")
    add("--out", type=Path, metavar="DIR", help="for the audit log (default: clinic-out)")
    add("--config", type=Path, metavar="F", help="settings (default: clinic.toml)")
    add("--allow-rows", action="store_true", help="let the assistant see subject-level rows")
    add("--allow-writes", action="store_true", help="let it save reports in the output folder")
    add_reading(parser)


def run(args: Namespace) -> int:
    config = load_config(args, *filter(None, [args.data]))
    config = config.override("study", data=args.data, against=args.against, out=args.out)
    protocol = sys.stdout.buffer
    with redirect_stdout(sys.stderr):  # A stray print would break the protocol.
        caller = Caller.open(config, "mcp", subject_level=args.allow_rows)
        tools = offered(caller.registry, args.allow_rows, args.allow_writes)
        McpServer(caller, tools).serve(sys.stdin.buffer, protocol)
    return 0
