"""One HTTP exchange, bounded in time and in size. `HttpClient` decides what follows from it."""

import http.client
import io
import json
import socket
import ssl
import threading
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from clinic.agent.retry import ErrorKind
from clinic.errors import ClinicError


class HttpError(ClinicError):
    """A request that failed. `status` is None where no reply came."""

    def __init__(
        self,
        message: str,
        kind: ErrorKind,
        status: int | None = None,
        retry_after: float = 0.0,
        untouched: bool = False,
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.status = status
        self.retry_after = retry_after
        #: The server certainly did not act on the request.
        self.untouched = untouched


@dataclass(frozen=True)
class Response:
    url: str
    status: int
    #: By lower-case name.
    headers: Mapping[str, str]
    body: bytes

    def json(self) -> Any:
        try:
            return json.loads(self.body)
        except (ValueError, RecursionError):
            message = f"{shown(self.url)}: the reply is not JSON. Check the address."
            raise HttpError(message, ErrorKind.BUG, self.status) from None


def shown(url: str) -> str:
    """An address without its query, which may hold a secret."""
    return url.partition("?")[0]


def exchange(
    method: str,
    url: str,
    headers: Mapping[str, str],
    body: bytes | None,
    timeout: float,
    max_bytes: int,
) -> Response:
    """Send one request. No proxy is used, so it goes to the host that was checked, or nowhere."""
    parts = urlsplit(url)
    kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
    with closing(kind(parts.netloc, timeout=timeout)) as connection:
        connection.response_class = _Reply
        _connect(connection, url)
        # A socket's time-out restarts with each byte, so a dripping server would never meet it.
        late = threading.Event()
        watch = threading.Timer(timeout, _hang_up, (connection.sock, late))
        watch.daemon = True
        watch.start()
        try:
            target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
            connection.request(method, target, body, dict(headers))
            with connection.getresponse() as reply:
                content = _read(reply, url, max_bytes)
            if late.is_set():
                raise TimeoutError
        except (OSError, http.client.HTTPException) as error:
            timed_out = late.is_set() or isinstance(error, TimeoutError)
            cause = f"no whole reply in {timeout:.3g} s" if timed_out else "the reply broke off"
            raise HttpError(f"{shown(url)}: {cause}.", ErrorKind.TRANSIENT) from None
        finally:
            watch.cancel()
    return Response(url, reply.status, {k.lower(): v for k, v in reply.getheaders()}, content)


class _WholeLines(io.BufferedReader):
    def readline(self, size: int | None = -1) -> bytes:
        line = super().readline(size)
        if not line.endswith(b"\n"):
            raise http.client.IncompleteRead(line)
        return line


class _Reply(http.client.HTTPResponse):
    """The base class takes a reply that is cut off in its headers for a success with no body."""

    def begin(self) -> None:
        self.fp = _WholeLines(self.fp.detach())
        super().begin()


def _connect(connection: http.client.HTTPConnection, url: str) -> None:
    try:
        connection.connect()
    except ssl.SSLError as error:
        cure = "Check that it speaks https, and name your site's certificates in SSL_CERT_FILE."
        message = f"{shown(url)}: no secure connection ({error.reason}). {cure}"
        raise HttpError(message, ErrorKind.PERMISSION, untouched=True) from None
    except OSError as error:
        message = f"{shown(url)}: cannot connect ({error.strerror or error}). Is it running?"
        raise HttpError(message, ErrorKind.TRANSIENT, untouched=True) from None


def _read(reply: http.client.HTTPResponse, url: str, max_bytes: int) -> bytes:
    if (reply.length or 0) <= max_bytes:
        # Only a read without a size notices a body that is shorter than was announced.
        content = reply.read(max_bytes + 1) if reply.length is None else reply.read()
        if len(content) <= max_bytes:
            return content
    message = f"{shown(url)}: the reply is over the limit of {max_bytes:,} bytes. Ask for less."
    raise HttpError(message, ErrorKind.BUG, reply.status)


def _hang_up(connection: socket.socket, late: threading.Event) -> None:
    late.set()
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
