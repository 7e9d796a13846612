import time
from urllib.parse import parse_qs, urlsplit

import pytest

from clinic.agent import http
from clinic.agent.http import HttpClient, HttpError, Response
from clinic.errors import ClinicError
from tests.loopback import refusing, scripted

OK = (200, {"ok": True})


@pytest.fixture
def waits():
    return []


@pytest.fixture
def client(waits):
    return lambda url, **options: HttpClient(url, sleep=waits.append, rand=lambda: 0.5, **options)


@pytest.fixture
def unplugged(monkeypatch):
    """Stands in for the network: every request is recorded, and answered from `replies`."""
    sent, replies = [], []

    def exchange(method, url, headers, *_):
        sent.append(url)
        return Response(url, *replies.pop(0), b"{}")

    monkeypatch.setattr(http, "exchange", exchange)
    return sent, replies


def test_two_retries_wait_as_the_policy_says(client, waits):
    with scripted((503,), (500,), OK) as server:
        assert client(server.url).get("a b", {"q": "x&y"}) == {"ok": True}
    assert waits == [1.15, 1.725]
    assert server.requests[0].path == "/a%20b?q=x%26y"


@pytest.mark.parametrize(
    ("status", "kind", "attempts"),
    [
        (400, "invalid_arguments", 1),
        (401, "permission", 1),
        (404, "not_found", 1),
        (429, "rate_limited", 3),
        (500, "transient", 3),
        (501, "bug", 1),
    ],
)
def test_each_status_gets_what_the_table_says(client, status, kind, attempts):
    with scripted((status, {"error": "why"})) as server, pytest.raises(HttpError) as caught:
        client(server.url).get()
    assert (caught.value.kind, len(server.requests)) == (kind, attempts)
    assert "why" in str(caught.value)


@pytest.mark.parametrize(
    ("retry_after", "expected"),
    [("7", 7), ("Mon, 01 Jan 2024 00:00:09 GMT", 9), ("soon", 1.15), ("-1", 1.15), ("nan", 1.15)],
)
def test_retry_after_is_honoured(client, waits, retry_after, expected):
    headers = {"Retry-After": retry_after, "Date": "Mon, 01 Jan 2024 00:00:00 GMT"}
    with scripted((429, None, headers), OK) as server:
        client(server.url).post("x", {})
    assert waits == [expected]


def test_a_wait_past_the_cap_or_the_deadline_fails_at_once(client, waits):
    with scripted((429, None, {"Retry-After": "3600"}), (503,)) as server:
        with pytest.raises(HttpError) as caught:
            client(server.url).get()
        with pytest.raises(HttpError, match="503"):
            client(server.url).request("GET", within=0.9)
    assert (caught.value.retry_after, waits) == (3600, [])


@pytest.mark.parametrize("failure", [(503,), []], ids=["503", "hung up"])
def test_a_post_is_repeated_only_with_a_key(client, failure):
    with scripted(failure, failure, OK) as server:
        with pytest.raises(HttpError):
            client(server.url).post("x", {})
        assert len(server.requests) == 1
        client(server.url).post("x", {}, idempotency_key="k")
    assert [request.headers["Idempotency-Key"] for request in server.requests] == [None, "k", "k"]


def test_a_post_that_was_never_sent_is_repeated(client, waits):
    with refusing() as url, pytest.raises(HttpError, match="cannot connect"):
        client(url).post("x", {})
    assert len(waits) == 2


def drip(_):
    yield b"HTTP/1.0 200 X\r\n\r\n"
    for _ in range(3000):
        yield b"1"
        time.sleep(0.01)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (drip, "no whole reply in 0.3 s"),
        ([b"HTTP/1.0 200 X\r\nContent-Length: 9\r\n\r\n12"], "broke off"),
        ([b"HTTP/1.1 200 X\r\nTransfer-Encoding: chunked\r\n\r\n2\r\n12\r\n"], "broke off"),
        ([b"HTTP/1.0 202 X\r\nServer: killed\r\n"], "broke off"),
        ([b"SSH-2.0\r\n"], "broke off"),
        ((200, b"<html>"), "not JSON"),
        ((200, b"[" * 4000), "not JSON"),
        ((200, b"1" * 5001), "over the limit"),
        ([b"HTTP/1.0 200 X\r\n\r\n" + b"1" * 5001], "over the limit"),
        ((302, None, {"Location": "/"}), "without end"),
        ((302, None, {"Location": "file:///x"}), "not followed"),
    ],
)
def test_a_faulty_reply_is_never_taken_for_data(client, reply, cause):
    timeout = 0.3 if reply is drip else 30
    with scripted(reply) as server, pytest.raises(HttpError, match=cause):
        client(server.url, timeout=timeout, retries=0, max_bytes=5000).get()


def test_the_breaker_opens_rests_tries_once_and_closes(client):
    now = [0.0]
    with scripted(*[(503,)] * 6, OK) as server:
        tired = client(server.url, clock=lambda: now[0])
        for rest, cause, n_sent in [(0, "503", 3), (0, "503", 5), (29, "open", 5), (2, "503", 6)]:
            now[0] += rest
            with pytest.raises(HttpError, match=cause):
                tired.get()
            assert len(server.requests) == n_sent
        now[0] += 31
        assert tired.get() == tired.get() == {"ok": True}


def test_credentials_and_bodies_stay_with_their_origin(client):
    with scripted(OK) as other:
        away = (307, None, {"Location": other.url})
        with scripted((302, None, {"Location": "/moved"}), away) as server:
            client(server.url, token="secret").get()
            with pytest.raises(HttpError, match="moved to"):
                client(server.url, token="secret").post("x", {"private": 1})
    assert server.requests[1].headers["Authorization"] == "Bearer secret"
    assert [request.headers["Authorization"] for request in other.requests] == [None]


def test_errors_show_no_secret(client):
    with scripted((401, "bad key hunter2")) as server, pytest.raises(HttpError) as caught:
        client(server.url, token="hunter2").get("x", {"key": "hunter2"})
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("host", ["model.invalid", "127.0.0.1.invalid", "localhost@model.invalid"])
def test_another_machine_is_refused_before_any_connection(unplugged, host):
    with pytest.raises(ClinicError, match=r"allow_remote|user name"):
        HttpClient(f"http://{host}/")
    assert unplugged[0] == []


def test_neither_a_path_nor_a_redirect_leaves_the_machine_or_tls(unplugged):
    sent, replies = unplugged
    replies += [(302, {"location": "http://model.invalid/"})] * 2
    with pytest.raises(HttpError, match="allow_remote"):
        HttpClient("http://localhost/api").get("//model.invalid/x")
    with pytest.raises(HttpError, match="moved to"):
        HttpClient("https://model.invalid/", allow_remote=True).get()
    assert sent == ["http://localhost/api/model.invalid/x", "https://model.invalid/"]


def test_a_pull_gets_each_change_once_even_when_times_tie(client):
    rows = [{"id": n, "updated_at": f"2024-01-0{1 + n // 2}"} for n in range(5)]

    def page(request):
        query = {name: value for name, [value] in parse_qs(urlsplit(request.path).query).items()}
        matching = [row for row in rows if row["updated_at"] >= query.get("since", "")]
        end = int(query.get("cursor", 0)) + 2
        return 200, {"items": matching[end - 2 : end], "next": end if matching[end:] else None}

    with scripted(page, (503,), page) as server:
        first, mark = client(server.url).pull("rows")
        assert first == rows
        assert client(server.url).pull("rows", mark) == ([], mark)
        rows.append({"id": 5, "updated_at": mark.value})
        late, mark = client(server.url).pull("rows", mark)
        rows[0] = {"id": 0, "updated_at": "2024-02-01"}
        changed, mark = client(server.url).pull("rows", mark)
    assert (late, changed, mark.value) == ([rows[5]], [rows[0]], "2024-02-01")


@pytest.mark.parametrize(
    ("page", "cause"),
    [({"items": [], "next": "a"}, "repeat"), ([], "no list"), ({"items": [{}]}, "ordered by")],
)
def test_faulty_paging_is_an_error(client, page, cause):
    with scripted((200, page)) as server, pytest.raises(HttpError, match=cause):
        client(server.url).pull()
