import io
import json
import threading
from types import SimpleNamespace

import pytest

from clinic.config import Config

TOKENS = {"ann": "token-of-ann", "bo": "token-of-bo"}
ADSL = """STUDYID,USUBJID,AGE,SEX,VAR1,PATNAME
S,S-001,60,F,one@example.org,Ann Lee
S,S-002,70,F,two@example.org,Bo Chen
S,S-003,83,M,three@example.org,Cy Diaz
"""


@pytest.fixture
def data(tmp_path):
    folder = tmp_path / "study"
    folder.mkdir()
    (folder / "adsl.csv").write_text(ADSL, encoding="utf-8")
    return folder


@pytest.fixture
def config(data, tmp_path):
    tokens = tuple(f"{person}={token}" for person, token in TOKENS.items())
    study = Config().override("study", data=data, out=tmp_path / "out")
    return study.override("serve", tokens=tokens)


class Client:
    """Calls the application in this thread. Jobs run only when `work` is called."""

    def __init__(self, config):
        from clinic.serve.app import Application
        from clinic.serve.log import Log
        from clinic.serve.service import Service

        self.log = io.StringIO()
        self.service = Service(config, log=Log(self.log))
        self.app = Application(self.service)

    def __call__(self, method, path, body=None, person="ann", **environ):
        from wsgiref.util import setup_testing_defaults
        from wsgiref.validate import validator

        content = body if isinstance(body, bytes) else json.dumps(body or {}).encode()
        environ = {
            "REQUEST_METHOD": method,
            "SCRIPT_NAME": "",
            "PATH_INFO": path,
            "QUERY_STRING": "",
            "HTTP_AUTHORIZATION": f"Bearer {TOKENS.get(person)}",
            "CONTENT_LENGTH": str(len(content)),
            "wsgi.input": io.BytesIO(content),
            **environ,
        }
        setup_testing_defaults(environ)
        reply = SimpleNamespace()

        def start_response(status, headers):
            reply.status, reply.headers = int(status[:3]), dict(headers)

        pieces = validator(self.app)(environ, start_response)
        reply.text = b"".join(pieces).decode()
        pieces.close()
        if reply.text and "json" in reply.headers["Content-Type"]:
            reply.json = json.loads(reply.text)
        return reply

    def ask(self, goal="mean age in adsl", **options):
        return self("POST", "/jobs", {"kind": "question", "goal": goal}, **options)

    def job(self, job_id):
        return self("GET", f"/jobs/{job_id}").json

    def work(self):
        while job := self.service.store.claim(0):
            self.service._runner.run(job)

    def script(self, *replies):
        from clinic.agent.models import ScriptedLLM

        self.service.agent.llm = ScriptedLLM(replies, tokens=100)
        return self.service.agent.llm

    def metrics(self):
        lines = self("GET", "/metrics").text.splitlines()
        pairs = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
        return {name.removeprefix("clinic_"): float(value) for name, value in pairs}

    def until(self, job_id, status):
        for _ in range(3000):
            if (job := self.job(job_id))["status"] == status:
                return job
            threading.Event().wait(0.01)
        raise AssertionError(job)


@pytest.fixture
def connect(config):
    """Opens a service on the test's output folder, with these `[serve]` settings changed."""
    clients = []

    def connect(base=config, **settings):
        clients.append(Client(base.override("serve", **settings)))
        return clients[-1]

    yield connect
    for client in clients:
        client.service.close()


@pytest.fixture
def client(connect):
    return connect()
