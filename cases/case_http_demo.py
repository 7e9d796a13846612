"""HttpClient against a flaky server of its own: retries, a key for a POST, and incremental pulls.

python cases/case_http_demo.py
"""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from clinic import ClinicError, HttpClient

visits = [{"subject": f"S{day}", "updated_at": f"2024-03-0{day}"} for day in range(1, 6)]
queries: dict[str, bytes] = {}
#: The statuses that the next requests get in place of their answer.
faults: list[int] = []


class FlakyServer(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        asked = dict(parse_qsl(urlsplit(self.path).query))
        rows = [visit for visit in visits if visit["updated_at"] >= asked.get("since", "")]
        end = int(asked.get("cursor", 0)) + 2
        self.answer({"items": rows[end - 2 : end], "next": end if end < len(rows) else None})

    def do_POST(self) -> None:
        # The query is stored even when the reply then fails, so a blind retry would double it.
        key = self.headers.get("Idempotency-Key", str(len(queries)))
        queries[key] = self.rfile.read(int(self.headers["Content-Length"]))
        self.answer({"stored": len(queries)})

    def answer(self, data: object) -> None:
        status = faults.pop(0) if faults else 200
        self.send_response(status)
        if status == 429:
            self.send_header("Retry-After", "7")
        self.end_headers()
        if status == 200:
            self.wfile.write(json.dumps(data).encode())

    def log_message(self, *_: object) -> None:
        pass


def show(url: str) -> None:
    waits: list[float] = []
    client = HttpClient(url, sleep=waits.append, rand=lambda: 0.5)

    faults[:] = [503, 502]
    client.get("visits")
    print("1. Two failures, then an answer. Waits:", waits)

    waits.clear()
    faults[:] = [429]
    client.get("visits")
    print("2. The server asks for a rest. Waits:", waits)

    faults[:] = [503]
    try:
        client.post("queries", {"text": "Is this date right?"})
    except ClinicError:
        print("3. A failed POST is not sent again. Stored:", len(queries))

    queries.clear()
    faults[:] = [503]
    reply = client.post("queries", {"text": "Is this date right?"}, idempotency_key="query-1")
    print("4. With a key it is, and harmlessly. Stored:", reply["stored"])

    rows, mark = client.pull("visits")
    print(f"5. The first pull: {len(rows)} visits, up to {mark.value}")
    visits.append({"subject": "S6", "updated_at": str(mark.value)})
    rows, mark = client.pull("visits", mark)
    print("6. The next gets only a late arrival of the same day:", rows)

    faults[:] = [503] * 9
    for _ in range(3):
        try:
            client.get("visits")
        except ClinicError as error:
            print("7. The server stays down:", str(error).removeprefix(url))


if __name__ == "__main__":
    with ThreadingHTTPServer(("127.0.0.1", 0), FlakyServer) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        show(f"http://127.0.0.1:{server.server_port}")
        server.shutdown()
