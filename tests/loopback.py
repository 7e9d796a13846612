"""A loopback server that answers from a script, however badly the script says."""

import json
import socket
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = SimpleNamespace(
            method=self.command, path=self.path, headers=self.headers, json=json.loads(body or "0")
        )
        self.server.requests.append(request)
        script = self.server.script
        reply = script.pop(0) if len(script) > 1 else script[0]
        reply = reply(request) if callable(reply) else reply
        with suppress(OSError):
            for piece in _encoded(*reply) if isinstance(reply, tuple) else reply:
                self.wfile.write(piece)

    do_GET = do_POST = answer


def _encoded(status, data=None, headers=None):
    body = data if isinstance(data, bytes) else json.dumps(data).encode()
    lines = [f"{name}: {value}\r\n" for name, value in (headers or {}).items()]
    head = f"HTTP/1.0 {status} X\r\nContent-Length: {len(body)}\r\n{''.join(lines)}\r\n"
    return [head.encode() + body]


@contextmanager
def scripted(*script):
    """Each reply is `(status, data, headers)`, raw pieces, or a function of the request that gives
    one of these. The last is repeated."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.script, server.requests = list(script), []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def refusing():
    """The address of a port that is ours, and where nothing listens."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unused.getsockname()[1]}"
