"""The standard library's WSGI server, threaded, with limits on slow and on numerous clients."""

import io
import os
import socket
import threading
import time
from contextlib import suppress
from socketserver import TCPServer, ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

from clinic.agent.audit import new_rid
from clinic.errors import ClinicError
from clinic.serve.web import RequestError

#: For a client to send its whole request, and again to take each piece of the reply.
CLIENT_SECONDS = 15.0
MAX_CONNECTIONS = 256


class Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True
    request_queue_size = 128
    # On Windows this option would let a second server take a port that is in use.
    allow_reuse_address = os.name != "nt"

    def __init__(self, host: str, port: int, client_seconds: float = CLIENT_SECONDS) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.client_seconds = client_seconds
        self._places = threading.BoundedSemaphore(MAX_CONNECTIONS)
        try:
            super().__init__((host, port), _Handler)
        except OSError as error:
            raise ClinicError(
                f"cannot listen on {host} port {port} ({error.strerror}). "
                "Check --host, or choose another --port."
            ) from None
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self.server_port}"

    def server_bind(self) -> None:
        # The inherited method looks the host's name up, which hangs where there is no network.
        TCPServer.server_bind(self)
        self.server_name, self.server_port = self.socket.getsockname()[:2]
        self.setup_environ()

    def process_request(self, request: Any, client_address: Any) -> None:
        if self._places.acquire(blocking=False):
            super().process_request(request, client_address)
            return
        busy = RequestError(503, "transient", "Too many connections.")
        with suppress(OSError):
            request.sendall(_raw(busy))
        self.shutdown_request(request)

    def finish_request(self, request: Any, client_address: Any) -> None:
        try:
            with suppress(OSError):  # The client has gone, or is too slow.
                super().finish_request(request, client_address)
        finally:
            self._places.release()


class _Handler(WSGIRequestHandler):
    server: Server

    def setup(self) -> None:
        super().setup()
        self.rfile.close()
        self.rfile = io.BufferedReader(_Timed(self.connection, self.server.client_seconds))

    def handle(self) -> None:
        try:
            super().handle()
        except TimeoutError:
            self.send_error(408, "The request did not arrive in time.")
        # Closing with a refused body unread would reset the connection, and lose the refusal.
        self.connection.shutdown(socket.SHUT_WR)
        while self.rfile.read(2**16):
            pass

    def send_error(self, code: int, message: str | None = None, explain: str | None = None) -> None:
        kind = "timeout" if code == 408 else "invalid_arguments"
        self.wfile.write(_raw(RequestError(code, kind, (message or "A bad request.")[:200])))

    def log_message(self, format: str, *args: Any) -> None:
        """The application writes the log."""


class _Timed(io.RawIOBase):
    """Reads until a deadline. A plain time-out starts afresh with each byte that drips in."""

    def __init__(self, connection: socket.socket, seconds: float) -> None:
        self._connection = connection
        self._seconds = seconds
        self._deadline = time.monotonic() + seconds

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise TimeoutError
        self._connection.settimeout(left)
        try:
            return self._connection.recv_into(buffer)
        finally:
            self._connection.settimeout(self._seconds)


def _raw(error: RequestError) -> bytes:
    """A whole reply, for a request that never reached the application."""
    rid = new_rid()
    status, headers, body = error.reply(rid).encode(rid)
    lines = [f"HTTP/1.0 {status}", *(f"{name}: {value}" for name, value in headers), "", ""]
    return "\r\n".join(lines).encode("ascii") + body
