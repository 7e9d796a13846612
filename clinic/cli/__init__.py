"""The command line. Each command is a module with `configure(parser)` and `run(args)`.

Only the chosen command is imported, so that `clinic --help` starts at once.
"""

import gc
import io
import os
import sys

import clinic

COMMANDS = {
    "demo": "run the whole product on a built-in synthetic study",
    "init": "write a commented clinic.toml for a study folder",
    "qc": "QC a whole study, and write the report and its evidence",
    "status": "show what has passed, and whether that is still true",
    "accept": "record that a finding or a difference is known",
    "sign": "record a person's review of the evidence",
    "verify": "check that the evidence has not been changed",
    "describe": "show a dataset's variables",
    "check": "check datasets against the ADaM rules and their specification",
    "rules": "list, search and explain the rules",
    "compare": "compare datasets or RTF tables, and explain the differences",
    "pair": "run production and QC programs, and show whether they were independent",
    "logs": "check SAS and R logs",
    "table": "read, make or check a table",
    "ask": "answer a question about a study, with a source for every number",
    "approve": "allow an action that the agent is waiting to take",
    "trace": "replay an agent's run step by step",
    "eval": "run the agent's eval cases",
    "selftest": "run known-answer checks on this machine, and write a record",
    "mcp": "serve the tools to an assistant over MCP",
    "serve": "serve the tools and jobs to a team over HTTP",
}

BAD_INPUT = 2
INCOMPLETE = 3


def main(argv: "list[str] | None" = None) -> int:
    """Run one command, and return 0 (pass), 1 (fail), 2 (bad input or usage) or 3 (incomplete)."""
    words = list(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        # A Windows console or pipe cannot encode every character that a dataset holds.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Reading makes millions of small lists and no cycles, so frequent collection only costs time.
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000, *thresholds[1:])
    try:
        code = _dispatch(words)
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("clinic: interrupted before it finished.", file=sys.stderr)
        return INCOMPLETE
    except BrokenPipeError:
        # The reader, such as `head`, has gone. Python would fail again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return INCOMPLETE
    finally:
        gc.set_threshold(*thresholds)
    return code


def _dispatch(words: list[str]) -> int:
    if not words:
        print(_usage(), file=sys.stderr)
        return BAD_INPUT
    if words[0] in ("-h", "--help", "help"):
        print(_usage())
        return 0
    if words[0] == "--version":
        print(f"clinic {clinic.__version__}")
        return 0
    return _run(words[0], words[1:])


def _run(name: str, words: list[str]) -> int:
    from argparse import ArgumentParser
    from importlib import import_module

    from clinic.errors import ClinicError, unknown_name

    try:
        if name not in COMMANDS:
            raise unknown_name("command", name, COMMANDS)
        command = import_module(f"clinic.cli.{name}")
        summary = f"{COMMANDS[name][0].upper()}{COMMANDS[name][1:]}."
        parser = ArgumentParser(prog=f"clinic {name}", description=summary, allow_abbrev=False)
        command.configure(parser)
        try:
            args = parser.parse_args(words)
        except SystemExit as stop:
            return BAD_INPUT if stop.code else 0
        return int(command.run(args))
    except ClinicError as error:
        print(f"clinic: {error}", file=sys.stderr)
        return BAD_INPUT


def _usage() -> str:
    return "\n".join(
        [
            "usage: clinic COMMAND [options]",
            "",
            "Offline QC for ADaM datasets and tables.",
            "",
            *(f"  {name:<9} {summary}" for name, summary in COMMANDS.items()),
            "",
            "`clinic COMMAND --help` lists a command's options; `clinic --version` the release.",
            "Exit codes: 0 pass, 1 fail, 2 bad input or usage, 3 incomplete.",
        ]
    )
