import json
import socket
import threading
import time
from contextlib import suppress

import pytest

from clinic.agent.http import HttpClient, HttpError
from clinic.errors import ClinicError
from clinic.serve import server as server_module
from clinic.serve.app import create_app
from clinic.serve.server import Server
from tests.serve.conftest import TOKENS

HEAD = f"POST /jobs HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKENS['ann']}\r\n"


@pytest.fixture
def server(client, monkeypatch):
    monkeypatch.setattr(server_module, "MAX_CONNECTIONS", 2)
    with Server("127.0.0.1", 0) as server:
        server.set_app(client.app)
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.shutdown()


def reply_to(server, text):
    with socket.create_connection(server.server_address, 30) as connection:
        connection.sendall(text.encode())
        with connection.makefile("rb") as stream:
            head, _, body = stream.read().partition(b"\r\n\r\n")
    return int(head.split()[1]), json.loads(body)


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("", 408),
        (HEAD, 408),
        (HEAD + "Content-Length: 50\r\n\r\n{", 408),
        (HEAD + "Content-Length: -1\r\n\r\n", 411),
        (HEAD + "X: y\r\n" * 200, 431),
        ("nonsense\r\n\r\n", 400),
    ],
    ids=range(6),
)
def test_slow_and_broken_clients_get_json(server, text, status):
    server.client_seconds = 0.1 if status == 408 else 30
    got, error = reply_to(server, text)
    assert got == status and error["rid"]


def test_a_dripping_client_is_cut_off(server):
    server.client_seconds = 0.2
    with socket.create_connection(server.server_address) as connection, pytest.raises(OSError):
        for _ in range(2000):
            connection.sendall(b"G")
            time.sleep(0.01)


def test_the_refusal_of_a_large_body_reaches_its_sender(server):
    with pytest.raises(HttpError, match="413"):
        HttpClient(server.url, token=TOKENS["ann"]).post("jobs", {"goal": "x" * 8_000_000})


def test_connections_are_limited_and_their_places_come_back(server):
    address = server.server_address
    with socket.create_connection(address), socket.create_connection(address):
        assert reply_to(server, "")[0] == 503
    assert HttpClient(server.url, token=TOKENS["ann"]).get("healthz")["status"] == "ok"


def test_a_port_in_use_is_a_clear_error(server):
    with pytest.raises(ClinicError, match="another --port"):
        Server("127.0.0.1", server.server_port)


def test_it_runs_under_waitress(data, monkeypatch):
    waitress = pytest.importorskip("waitress")
    monkeypatch.setenv("CLINIC_DATA", str(data))
    monkeypatch.setenv("CLINIC_SERVE_TOKENS", "ann=secret")
    app = create_app()
    server = waitress.create_server(app, host="127.0.0.1", port=0)

    def run():
        with suppress(OSError, ValueError):  # It is closed from another thread.
            server.run()

    threading.Thread(target=run, daemon=True).start()
    try:
        client = HttpClient(f"http://127.0.0.1:{server.effective_port}", token="secret")
        job = client.post("jobs", {"kind": "question", "goal": "mean age in adsl"})
        for _ in range(3000):
            if (job := client.get(f"jobs/{job['id']}"))["finished"]:
                break
            time.sleep(0.01)
        assert "71.0" in job["result"]["answer"]
    finally:
        server.task_dispatcher.shutdown()
        server.close()
        app._service.close()
