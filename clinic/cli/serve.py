"""`clinic serve`."""

import json
import secrets
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from clinic.cli.common import add_common, add_reading, config_path, emit, load_config
from clinic.config import Config
from clinic.results import Verdict
from clinic.serve.app import Application
from clinic.serve.server import Server
from clinic.serve.service import Service
from clinic.settings.model import is_loopback


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--data", type=Path, metavar="DIR", help="the study's datasets")
    add("--against", type=Path, metavar="DIR", help="the QC programmer's datasets")
    add("--out", type=Path, metavar="DIR", help="for jobs and the audit log (default: clinic-out)")
    add("--host", help="the address to listen on (default: 127.0.0.1)")
    add("--port", type=int, metavar="N", help="default: 8750; 0 takes any free port")
    add("--model-url", metavar="URL", help="an OpenAI-compatible server (default: the mock model)")
    add("--check", action="store_true", help="list what is unfit for production, and exit")
    add_common(parser)
    add_reading(parser)


def run(args: Namespace) -> int:
    config = (
        load_config(args, *filter(None, [args.data]))
        .override("study", data=args.data, against=args.against, out=args.out)
        .override("serve", host=args.host, port=args.port)
        .override("model", url=args.model_url)
    )
    return _check(args, config) if args.check else _serve(args, config)


def _check(args: Namespace, config: Config) -> int:
    problems = config.validate_for_prod()
    verdict = Verdict.FAIL if problems else Verdict.PASS
    lines = ["Unfit for production:", *problems] if problems else ["The settings are fit."]
    emit(args, lambda: {"verdict": verdict, "problems": problems}, lambda: "\n- ".join(lines))
    return verdict.exit_code


def _serve(args: Namespace, config: Config) -> int:
    made = None if config.serve.tokens else secrets.token_hex(24)
    if made:
        config = config.override("serve", tokens=(f"operator={made}",))
    with Server(config.serve.host, config.serve.port) as server:
        service = Service(config, config_path(args, *filter(None, [args.data])))
        server.set_app(Application(service))
        service.start()
        lines = [f"Serving {config.study.data} at {server.url}. Ctrl-C stops it."]
        if made:
            lines.append(f"Token, until then: {made}")
        if not is_loopback(config.serve.host):
            lines.append("Tokens cross the network as clear text. Put a TLS proxy in front.")
        # One line of JSON, since whoever reads it cannot wait for the output to end.
        ready = json.dumps({"url": server.url, "token": made}) if args.json else "\n".join(lines)
        print(ready, flush=True)
        # Jobs in hand are left as a kill would leave them, and resume at the next start.
        with suppress(KeyboardInterrupt):
            server.serve_forever()
    return 0
