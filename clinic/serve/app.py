"""The HTTP service as a WSGI application: its routes, and the handling of one request."""

import os
import re
import time
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from wsgiref.types import StartResponse, WSGIEnvironment

from clinic.agent.audit import new_rid
from clinic.agent.loop import MAX_GOAL_CHARACTERS
from clinic.agent.retry import ErrorKind
from clinic.agent.tools import SideEffect
from clinic.config import Config, find_config
from clinic.errors import ClinicError, unknown_name
from clinic.results import Json
from clinic.serve import metrics, openapi, web
from clinic.serve.jobs import Job, JobKind, JobStatus
from clinic.serve.openapi import Route, record
from clinic.serve.service import Service
from clinic.serve.web import Reply, RequestError

MAX_LISTED_JOBS = 100

_STATUS_OF_KIND = {
    ErrorKind.INVALID_ARGUMENTS: 400,
    ErrorKind.PERMISSION: 403,
    ErrorKind.NOT_FOUND: 404,
    ErrorKind.RATE_LIMITED: 429,
    ErrorKind.BUG: 500,
    ErrorKind.TRANSIENT: 503,
    ErrorKind.TIMEOUT: 504,
}


@dataclass(frozen=True)
class _Request:
    rid: str
    person: str
    #: The part of the path that is in braces in its route.
    name: str
    body: Json
    key: str | None


def create_app() -> "Application":
    """For any WSGI server. The settings come from `CLINIC_*` variables and `clinic.toml`."""
    folders = filter(None, [os.environ.get("CLINIC_DATA")])
    named = os.environ.get("CLINIC_CONFIG")
    settings_file = Path(named) if named else find_config(*folders)
    service = Service(Config.load(settings_file), settings_file)
    service.start()
    return Application(service)


class Application:
    def __init__(self, service: Service) -> None:
        self._service = service

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        rid, began = new_rid(), time.monotonic()
        # Only what is known to be ours is logged: a path or a header may hold anything.
        logged: Json = {}
        try:
            reply = self._dispatch(environ, rid, logged)
        except RequestError as refusal:
            reply = refusal.reply(rid)
        except ClinicError as error:
            self._service.log.fault(rid, error)
            reply = RequestError(503, ErrorKind.TRANSIENT, str(error)).reply(rid)
        except Exception as error:
            self._service.log.fault(rid, error)
            message = "A fault in clinic. The service's log has it under this request id."
            reply = RequestError(500, ErrorKind.BUG, message).reply(rid)
        seconds = round(time.monotonic() - began, 4)
        self._service.log.write("request", rid, **logged, status=reply.status, seconds=seconds)
        status, headers, body = reply.encode(rid)
        start_response(status, headers)
        return [] if environ["REQUEST_METHOD"] == "HEAD" else [body]

    def _dispatch(self, environ: WSGIEnvironment, rid: str, logged: Json) -> Reply:
        settings = self._service.config.serve
        web.check_site(environ, settings)
        logged["person"] = person = web.person_of(environ, settings.people)
        route, name = _route(environ["REQUEST_METHOD"], environ.get("PATH_INFO", ""))
        logged["route"] = f"{route.method} {route.path}"
        if "{id}" in route.path and re.fullmatch("[0-9a-f]{16}", name):
            logged["job"] = name
        body = {} if route.body is None else web.body_of(environ, route.body)
        request = _Request(rid, person, name, body, web.idempotency_key(environ))
        return route.handler(self._service, request)


def _route(method: str, path: str) -> tuple[Route, str]:
    methods = []
    for route in _ROUTES:
        pattern = re.sub(r"\\\{\w+\\\}", "([^/]+)", re.escape(route.path))
        if found := re.fullmatch(f"{pattern}/?", path):
            if method.replace("HEAD", "GET") == route.method:
                return route, "".join(found.groups())
            methods.append(route.method)
    if methods:
        message, allow = f"This path takes {' or '.join(methods)}.", {"Allow": ", ".join(methods)}
        raise RequestError(405, ErrorKind.INVALID_ARGUMENTS, message, headers=allow)
    paths = [f"{route.method} {route.path}" for route in _ROUTES]
    raise RequestError(404, ErrorKind.NOT_FOUND, "No such route.", "See /openapi.json.", paths)


def _call_tool(service: Service, request: _Request) -> Reply:
    tools = service.registry
    if request.name not in tools:
        error = unknown_name("tool", request.name[:80], (tool.name for tool in tools))
        raise RequestError(404, ErrorKind.NOT_FOUND, str(error), options=error.options)
    outcome = service.call(request.name, request.body, request.rid, request.person, request.key)
    result = outcome.result
    if result.kind:
        hint = result.hint
        if tools[request.name].side_effect is SideEffect.IRREVERSIBLE:
            hint = "Ask for it with POST /jobs. The job waits until a person approves."
        status = _STATUS_OF_KIND[result.kind]
        raise RequestError(status, result.kind, result.error or "", hint, result.options)
    source = {"data_version": outcome.data_version, "rid": request.rid}
    return Reply({"tool": request.name, "data": result.data, **source})


def _submit_job(service: Service, request: _Request) -> Reply:
    kind, goal = JobKind(request.body["kind"]), request.body.get("goal", "").strip()
    if bool(goal) != (kind is JobKind.QUESTION):
        message = 'A "question" needs a goal, and a "qc" takes none.'
        raise RequestError(400, ErrorKind.INVALID_ARGUMENTS, message)
    job = service.submit(kind, goal, request.rid, request.person, request.key)
    status = 202 if job.id == request.rid else 200
    return Reply(_shown(service, job), status, headers={"Location": f"/jobs/{job.id}"})


def _list_jobs(service: Service, request: _Request) -> Reply:
    jobs = service.store.unfinished(MAX_LISTED_JOBS + 1)
    shown = [_shown(service, job) for job in jobs[:MAX_LISTED_JOBS]]
    return Reply({"jobs": shown, "more": len(jobs) > MAX_LISTED_JOBS})


def _get_job(service: Service, request: _Request) -> Reply:
    return Reply(_shown(service, service.job(request.name)))


def _cancel_job(service: Service, request: _Request) -> Reply:
    return Reply(_shown(service, service.cancel(request.name, request.person)))


def _approve_job(service: Service, request: _Request) -> Reply:
    job = service.approve(request.name, request.person, request.body["digest"])
    return Reply(_shown(service, job))


def _get_report(service: Service, request: _Request) -> Reply:
    return Reply(service.report(request.name), content_type=web.HTML)


def _get_trace(service: Service, request: _Request) -> Reply:
    job = service.job(request.name)
    return Reply({"id": job.id, "records": list(service.audit.records(job.id))})


def _get_health(service: Service, request: _Request) -> Reply:
    health = service.health()
    return Reply(health, 503 if health["status"] == "down" else 200)


def _get_metrics(service: Service, request: _Request) -> Reply:
    return Reply(metrics.as_text(service.measures()), content_type=metrics.CONTENT_TYPE)


def _get_openapi(service: Service, request: _Request) -> Reply:
    return Reply(openapi.document(_ROUTES, service.registry))


def _shown(service: Service, job: Job) -> Json:
    submitted, finished = (
        None if at is None else datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds")
        for at in (job.submitted, job.finished)
    )
    same = ("id", "kind", "person", "status", "interruptions", "result", "error")
    rest = {"submitted": submitted, "finished": finished, "waiting": service.waiting(job)}
    return {name: getattr(job, name) for name in same} | rest


def _body(required: str, **properties: Json) -> Json:
    return record(**properties) | {"required": [required], "additionalProperties": False}


_TEXT, _OBJECT, _MAYBE_TEXT = {"type": "string"}, {"type": "object"}, {"type": ["string", "null"]}
_KIND = {"enum": [kind.value for kind in JobKind]}
_JOB = record(
    id=_TEXT,
    kind=_KIND,
    person=_TEXT,
    status={"enum": [status.value for status in JobStatus]},
    interruptions={"type": "integer"},
    result={"type": ["object", "null"], "description": "As `clinic ask` or `clinic qc` gives it."},
    error=_MAYBE_TEXT,
    submitted=_TEXT,
    finished=_MAYBE_TEXT,
    waiting={"type": "array", "items": record(tool=_TEXT, args=_OBJECT, digest=_TEXT)},
)
_JOBS = record(jobs={"type": "array", "items": _JOB}, more={"type": "boolean"})
_SUBMISSION = _body("kind", kind=_KIND, goal={**_TEXT, "maxLength": MAX_GOAL_CHARACTERS})
_APPROVAL = _body("digest", digest={**_TEXT, "pattern": "^[0-9a-f]{64}$"})
_TRACE = record(id=_TEXT, records={"type": "array", "items": _OBJECT})
_HEALTH = record(
    status={"enum": ["ok", "degraded", "down"]},
    **dict.fromkeys(("settings", "data", "audit", "model", "jobs"), _OBJECT),
)

_ROUTES = (
    Route("POST", "/tools/{tool}", _call_tool, "Call a tool.", _OBJECT, _OBJECT),
    Route("POST", "/jobs", _submit_job, "Submit a job.", _JOB, _SUBMISSION, (202, 200), keyed=True),
    Route("GET", "/jobs", _list_jobs, "The unfinished jobs, waiting ones first.", _JOBS),
    Route("GET", "/jobs/{id}", _get_job, "A job's status, and its result once it has one.", _JOB),
    Route("POST", "/jobs/{id}/cancel", _cancel_job, "Stop a job before its next step.", _JOB),
    Route("POST", "/jobs/{id}/approve", _approve_job, "Allow a waiting action.", _JOB, _APPROVAL),
    Route("GET", "/jobs/{id}/report", _get_report, "A job's page.", _TEXT, content_type=web.HTML),
    Route("GET", "/jobs/{id}/trace", _get_trace, "A job's records in the audit log.", _TRACE),
    Route("GET", "/healthz", _get_health, "The service's state.", _HEALTH, statuses=(200, 503)),
    Route("GET", "/metrics", _get_metrics, "For Prometheus.", _TEXT, content_type="text/plain"),
    Route("GET", "/openapi.json", _get_openapi, "This document.", _OBJECT),
)
