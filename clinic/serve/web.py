"""WSGI requests and replies, and the checks that a request passes before any route sees it."""

import hmac
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any
from wsgiref.types import WSGIEnvironment

from clinic.agent.schema import Schema, plain_problem, violations
from clinic.errors import ClinicError
from clinic.results import Json
from clinic.settings.model import is_loopback
from clinic.settings.serve import ServeSettings

JSON = "application/json"
HTML = "text/html; charset=utf-8"

MAX_BODY_BYTES = 2**20
MAX_DEPTH = 20

_KEY = r"[!-~]{1,200}"
# A report runs its own inline script, and may load nothing.
_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:; "
    "frame-ancestors 'none'"
)


@dataclass(frozen=True)
class Reply:
    content: Json | str
    status: int = 200
    content_type: str = JSON
    headers: Mapping[str, str] = field(default_factory=dict)

    def encode(self, rid: str) -> tuple[str, list[tuple[str, str]], bytes]:
        text = self.content
        if not isinstance(text, str):
            text = json.dumps(text, ensure_ascii=False) + "\n"
        body = text.encode("utf-8", "backslashreplace")
        headers = {
            "Content-Type": self.content_type,
            "Content-Length": str(len(body)),
            "X-Request-Id": rid,
            "Cache-Control": "no-store",
            "X-Content-Type-Options": "nosniff",
            "Content-Security-Policy": _POLICY,
            **self.headers,
        }
        return f"{self.status} {HTTPStatus(self.status).phrase}", list(headers.items()), body


class RequestError(Exception):
    """A refusal, in the one form that every error has."""

    def __init__(
        self,
        status: int,
        kind: str,
        message: str,
        hint: str | None = None,
        options: object = (),
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        self._status = status
        self._headers = {"Retry-After": "5"} if status in (429, 503) else {}
        self._headers.update(headers or {})
        self._error = {"error": message, "kind": kind, "hint": hint, "options": options}

    def reply(self, rid: str) -> Reply:
        return Reply({**self._error, "rid": rid}, self._status, headers=self._headers)


def check_site(environ: WSGIEnvironment, settings: ServeSettings) -> None:
    """Refuse what a web page elsewhere may have made a browser send."""
    site = environ.get("HTTP_HOST", "").casefold()
    host = re.sub(r":[0-9]*$", "", site).strip("[]")
    known = [name.casefold() for name in (settings.host, *settings.allowed_hosts)]
    if not is_loopback(host) and host not in known:
        hint = "Add the service's name to allowed_hosts under [serve]."
        raise RequestError(403, "permission", "This service does not answer to that Host.", hint)
    origin = environ.get("HTTP_ORIGIN")
    if origin is not None and origin.casefold() not in (f"http://{site}", f"https://{site}"):
        raise RequestError(403, "permission", "A page of another Origin may not call this service.")


def person_of(environ: WSGIEnvironment, people: Mapping[str, str]) -> str:
    """Whom the request's token names."""
    scheme, _, given = environ.get("HTTP_AUTHORIZATION", "").partition(" ")
    for token, person in people.items():
        matches = hmac.compare_digest(given.strip().encode(), token.encode())
        if matches and scheme.casefold() == "bearer":
            return person
    hint, challenge = "Send `Authorization: Bearer TOKEN`.", {"WWW-Authenticate": "Bearer"}
    raise RequestError(401, "permission", "A valid token is needed.", hint, headers=challenge)


def idempotency_key(environ: WSGIEnvironment) -> str | None:
    key: str | None = environ.get("HTTP_IDEMPOTENCY_KEY")
    if key is not None and not re.fullmatch(_KEY, key):
        message = "Idempotency-Key must be 1 to 200 ASCII characters, with no space."
        raise RequestError(400, "invalid_arguments", message)
    return key


def body_of(environ: WSGIEnvironment, schema: Schema) -> Json:
    """The request's JSON object. No body is an empty one."""
    try:
        data: Json = parse_json(_content(environ) or b"{}")
    except ClinicError as error:
        raise RequestError(400, "invalid_arguments", f"The body {error}") from None
    if broken := next(violations(schema, data), None):
        message = f"The body does not fit: {broken}"
        raise RequestError(400, "invalid_arguments", message, "See /openapi.json.", broken.options)
    return data


def parse_json(content: bytes) -> Any:
    """JSON that can be stored and passed on. The error's text follows a subject."""
    try:
        data = json.loads(content.decode("utf-8-sig"))
        if not plain_problem(data, MAX_DEPTH):
            json.dumps(data, ensure_ascii=False).encode()  # An escape can name half a character.
            return data
    except RecursionError:
        pass
    except ValueError as error:
        raise ClinicError(f"is not JSON in UTF-8: {error}.") from None
    raise ClinicError(f"must be nested at most {MAX_DEPTH} deep, and hold only finite numbers.")


def _content(environ: WSGIEnvironment) -> bytes:
    stated = environ.get("CONTENT_LENGTH") or ""
    if not stated and "HTTP_TRANSFER_ENCODING" not in environ:
        return b""
    if not re.fullmatch(r"[0-9]{1,18}", stated):
        raise RequestError(411, "invalid_arguments", "The request needs a valid Content-Length.")
    if int(stated) > MAX_BODY_BYTES:
        message = f"The body is over the limit of {MAX_BODY_BYTES:,} bytes."
        raise RequestError(413, "invalid_arguments", message)
    try:
        content: bytes = environ["wsgi.input"].read(int(stated))
    except OSError:
        raise RequestError(408, "timeout", "The body did not arrive in time.") from None
    if len(content) < int(stated):
        raise RequestError(400, "invalid_arguments", "The body is shorter than its Content-Length.")
    return content
