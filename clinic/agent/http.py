"""A JSON client that retries only what is safe, rests a failing server and keeps its secrets."""

import json
import math
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from email.utils import mktime_tz, parsedate_tz
from typing import Any
from urllib.parse import quote, urlencode, urljoin, urlsplit

from clinic.agent.http_transport import HttpError, Response, exchange, shown
from clinic.agent.retry import ErrorKind, RetryPolicy
from clinic.errors import ClinicError
from clinic.results import Json, digest_of
from clinic.settings.model import host_of, is_loopback

__all__ = ["HttpClient", "HttpError", "Response", "Watermark"]

MAX_REDIRECTS = 5
MAX_PAGES = 10_000
BREAKER_FAILURES = 5
BREAKER_SECONDS = 30.0

_IDEMPOTENT = ("GET", "HEAD", "OPTIONS", "PUT", "DELETE")
_REDIRECTS = (301, 302, 303, 307, 308)
_KIND_OF_STATUS = {
    **dict.fromkeys((401, 403), ErrorKind.PERMISSION),
    **dict.fromkeys((404, 410), ErrorKind.NOT_FOUND),
    **dict.fromkeys((408, 500, 502, 503, 504), ErrorKind.TRANSIENT),
    429: ErrorKind.RATE_LIMITED,
}


@dataclass(frozen=True)
class Watermark:
    """How far a pull got. `seen` tells the records at `value` from late arrivals that tie."""

    value: str | float | None = None
    seen: tuple[str, ...] = ()


class HttpClient:
    """Requests to one server. Failures raise `HttpError`, whose `kind` is from the retry table."""

    def __init__(
        self,
        url: str,
        *,
        token: str | None = None,
        timeout: float = 30.0,
        retries: int = RetryPolicy.retries,
        max_bytes: int = 16 * 2**20,
        allow_remote: bool = False,
        sleep: Callable[[float], object] = RetryPolicy.sleep,
        rand: Callable[[], float] = RetryPolicy.rand,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.url = url
        self._token = token
        self._timeout = timeout
        self._max_bytes = max_bytes
        self._allow_remote = allow_remote
        self._retry = RetryPolicy(retries, sleep=sleep, rand=rand)
        self._clock = clock
        self._breaker = _Breaker(clock)
        self._check(url)

    def get(self, path: str = "", params: Mapping[str, object] | None = None) -> Any:
        """The JSON at a path under the client's address."""
        return self.request("GET", path, params=params).json()

    def post(self, path: str = "", body: object = None, idempotency_key: str | None = None) -> Any:
        """Send JSON. Without a key it is sent again only if the server cannot have acted on it."""
        response = self.request("POST", path, body, idempotency_key=idempotency_key)
        return response.json() if response.body else None

    def request(
        self,
        method: str,
        path: str = "",
        body: object = None,
        *,
        params: Mapping[str, object] | None = None,
        idempotency_key: str | None = None,
        repeatable: bool = False,
        within: float = math.inf,
    ) -> Response:
        """A successful reply. `within` bounds all attempts and waits together, in seconds."""
        method, url = method.upper(), self._address(path, params)
        content = None if body is None else json.dumps(body, allow_nan=False).encode("ascii")
        headers = self._headers(content, idempotency_key)
        repeatable = repeatable or method in _IDEMPOTENT or bool(idempotency_key)
        deadline = self._clock() + within
        self._breaker.admit(url)
        attempt = 0
        while True:
            try:
                response = self._follow(method, url, headers, content, deadline)
            except HttpError as error:
                self._breaker.record(failed=error.kind is ErrorKind.TRANSIENT)
                if not (repeatable or error.untouched) or not self._pause(error, attempt, deadline):
                    raise
                attempt += 1
            else:
                self._breaker.record(failed=False)
                return response

    def pages(self, path: str = "", params: Mapping[str, object] | None = None) -> Iterator[Json]:
        """Each record of `{"items": [...], "next": CURSOR}`, asking on with `?cursor=`."""
        query = dict(params or {})
        cursors: set[str] = set()
        while True:
            page = self.get(path, query)
            items = page.get("items") if isinstance(page, dict) else None
            if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
                raise self._unusable(path, 'a page has no list of records under "items"')
            yield from items
            if page.get("next") in (None, ""):
                return
            query["cursor"] = cursor = str(page["next"])
            if cursor in cursors or len(cursors) >= MAX_PAGES:
                raise self._unusable(path, f"its pages repeat, or are over {MAX_PAGES:,}")
            cursors.add(cursor)

    def pull(
        self, path: str = "", since: Watermark | None = None, field: str = "updated_at"
    ) -> tuple[list[Json], Watermark]:
        """The records that are new or changed, and the mark to pull from next time.

        The server gets `?since=`, and must include the records at that value. A pull that fails
        returns no mark, so nothing is skipped.
        """
        mark = since or Watermark()
        found = {digest_of(item): item for item in self.pages(path, {"since": mark.value})}
        try:
            if mark.value is not None:
                found = {key: item for key, item in found.items() if item[field] >= mark.value}
            latest = max((item[field] for item in found.values()), default=mark.value)
        except (KeyError, TypeError):
            raise self._unusable(path, f"its records cannot be ordered by {field!r}") from None
        known = set(mark.seen)
        seen = {key for key, item in found.items() if item[field] == latest}
        seen |= known if latest == mark.value else set()
        fresh = [item for key, item in found.items() if key not in known]
        return fresh, Watermark(latest, tuple(sorted(seen)))

    def _pause(self, error: HttpError, attempt: int, deadline: float) -> bool:
        if self._breaker.is_open:
            return False
        # With no jitter this is the shortest wait, and draws no number from `rand`.
        shortest = replace(self._retry, rand=lambda: 0.0).wait(attempt)
        in_time = self._clock() + max(shortest, error.retry_after) < deadline
        return in_time and self._retry.pause(error.kind, attempt, error.retry_after)

    def _follow(
        self, method: str, url: str, headers: dict[str, str], body: bytes | None, deadline: float
    ) -> Response:
        for _ in range(MAX_REDIRECTS + 1):
            timeout = max(min(self._timeout, deadline - self._clock()), 0.001)
            response = exchange(method, url, headers, body, timeout, self._max_bytes)
            if 200 <= response.status < 300:
                return response
            if response.status not in _REDIRECTS or "location" not in response.headers:
                raise self._failure(response)
            target = self._redirect(method, response)
            if _origin(target) != _origin(url):
                headers = {"Accept": headers["Accept"]}
            url = target
        raise HttpError(f"{shown(url)}: redirects without end. Check the address.", ErrorKind.BUG)

    def _redirect(self, method: str, response: Response) -> str:
        try:
            target = urljoin(response.url, response.headers["location"])
            self._check(target)
        except (ClinicError, ValueError) as error:
            message = f"{shown(response.url)}: its redirect is not followed: {error}"
            raise HttpError(message, ErrorKind.PERMISSION, response.status) from None
        here, there = _origin(response.url), _origin(target)
        may_resend = here == there and response.status in (307, 308)
        if (here[0], there[0]) == ("https", "http") or not (method == "GET" or may_resend):
            message = f"{shown(response.url)}: moved to {shown(target)}. Use that if you trust it."
            raise HttpError(message, ErrorKind.PERMISSION, response.status)
        return target

    def _failure(self, response: Response) -> HttpError:
        status = response.status
        other = ErrorKind.INVALID_ARGUMENTS if 400 <= status < 500 else ErrorKind.BUG
        said = " ".join(response.body[:2_000].decode("utf-8", "replace").split())
        if self._token:
            said = said.replace(self._token, "[token]")
        said = "".join(filter(str.isprintable, said[:300]))
        message = f"{shown(response.url)}: HTTP {status} {said}".rstrip()
        kind = _KIND_OF_STATUS.get(status, other)
        return HttpError(message, kind, status, _retry_after(response), untouched=status == 429)

    def _check(self, url: str) -> None:
        if not is_loopback(host := host_of(url)) and not self._allow_remote:
            raise ClinicError(f"{host} is not this machine. Connecting to it needs allow_remote.")

    def _address(self, path: str, params: Mapping[str, object] | None) -> str:
        """Always under the client's address: no path can name another host."""
        base, _, own_query = self.url.partition("?")
        path, _, path_query = path.partition("?")
        if path:
            base = f"{base.rstrip('/')}/{quote(path.lstrip('/'), safe='/%:')}"
        given = {name: value for name, value in (params or {}).items() if value is not None}
        queries = (own_query, quote(path_query, safe="=&%+:,"), urlencode(given))
        return f"{base}?{'&'.join(filter(None, queries))}".removesuffix("?")

    def _headers(self, content: bytes | None, idempotency_key: str | None) -> dict[str, str]:
        wanted = {
            "Accept": "application/json",
            "Content-Type": content and "application/json",
            "Authorization": self._token and f"Bearer {self._token}",
            "Idempotency-Key": idempotency_key,
        }
        headers = {name: str(value) for name, value in wanted.items() if value}
        for name, value in headers.items():
            if not (value.isascii() and value.isprintable()):
                raise ClinicError(f"the {name} header must be printable ASCII, on one line.")
        return headers

    def _unusable(self, path: str, cause: str) -> HttpError:
        return HttpError(f"{shown(self._address(path, None))}: {cause}.", ErrorKind.BUG)


class _Breaker:
    """After a run of failures, calls fail at once. After a rest, one is let through as a trial."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._failures = 0
        self._rest_ends = 0.0
        self._lock = threading.Lock()

    @property
    def is_open(self) -> bool:
        return self._failures >= BREAKER_FAILURES

    def admit(self, url: str) -> None:
        with self._lock:
            if not self.is_open:
                return
            if (left := self._rest_ends - self._clock()) > 0:
                message = f"{shown(url)}: keeps failing, so its circuit is open for {left:.0f} s."
                raise HttpError(message, ErrorKind.TRANSIENT, retry_after=left, untouched=True)
            self._rest_ends = self._clock() + BREAKER_SECONDS

    def record(self, failed: bool) -> None:
        with self._lock:
            self._failures = self._failures + 1 if failed else 0
            self._rest_ends = self._clock() + BREAKER_SECONDS


def _origin(url: str) -> tuple[str, str | None, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


def _retry_after(response: Response) -> float:
    """Seconds, or a date, which is read against the server's own clock."""
    text = response.headers.get("retry-after", "").strip()
    try:
        if then := parsedate_tz(text):
            now = parsedate_tz(response.headers.get("date", ""))
            return max(0.0, mktime_tz(then) - (mktime_tz(now) if now else time.time()))
        return max(0.0, float(text))
    except (ValueError, OverflowError):
        return 0.0
