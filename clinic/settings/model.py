"""`[model]`: the language model, where one is wanted."""

from dataclasses import dataclass, field
from typing import Literal

from clinic.errors import ClinicError


@dataclass(frozen=True)
class ModelSettings:
    #: An OpenAI-compatible server, such as http://127.0.0.1:8080/v1. None is the mock model.
    url: str | None = None
    #: Needed only where the server offers several models.
    name: str | None = None
    api_key: str | None = field(default=None, repr=False, metadata={"secret": True})
    #: Allows a server off this machine. It gets aggregates and metadata, and no subject's rows.
    allow_remote: bool = False
    #: `auto` uses native tool calls only where the server says that the model supports them.
    tool_calls: Literal["auto", "native", "json"] = "auto"
    #: For one reply.
    timeout_seconds: float = 120.0
    max_reply_tokens: int = 512

    def __post_init__(self) -> None:
        if self.timeout_seconds <= 0 or self.max_reply_tokens <= 0:
            raise ClinicError("timeout_seconds and max_reply_tokens must be more than 0.")
        if self.api_key and not (self.api_key.isascii() and self.api_key.isprintable()):
            raise ClinicError("the API key holds a line end or a stray character. Copy it again.")
        if self.remote and not self.allow_remote:
            raise ClinicError(
                f"the model at {host_of(self.url or '')} is not on this machine. If an agreement "
                "covers it, set allow_remote = true under [model], or CLINIC_MODEL_ALLOW_REMOTE=1."
            )

    @property
    def remote(self) -> bool:
        return self.url is not None and not is_loopback(host_of(self.url))


def host_of(url: str) -> str:
    """The host of an http or https address."""
    from urllib.parse import urlsplit  # Slow to import, and most runs have no model.

    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.port != 0 and url.isascii()
    except ValueError:
        sound = False
    if "@" in url.partition("?")[0]:
        raise ClinicError("the address holds a user name or password. Give an API key instead.")
    if not sound or not parts.hostname or url.split() != [url]:
        raise ClinicError(f"{url!r} is not a web address. Write it like http://127.0.0.1:8080/v1.")
    return parts.hostname


def is_loopback(host: str) -> bool:
    """Judged from the text alone: a name look-up is a connection, and its answer can change."""
    from ipaddress import ip_address

    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.casefold() == "localhost"
