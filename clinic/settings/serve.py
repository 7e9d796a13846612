"""`[serve]`: the HTTP service."""

from dataclasses import dataclass, field

from clinic.errors import ClinicError

MIN_TOKEN_CHARS = 32


@dataclass(frozen=True)
class ServeSettings:
    host: str = "127.0.0.1"
    #: 0 takes any free port.
    port: int = 8750
    #: Names that clients may reach the service by, besides `host` and this machine's loopback.
    allowed_hosts: tuple[str, ...] = ()
    #: Each is PERSON=TOKEN.
    tokens: tuple[str, ...] = field(default=(), repr=False, metadata={"secret": True})
    #: What cost is booked to. The default is the name of the data folder.
    project: str | None = None
    #: Jobs that one process runs at a time.
    workers: int = 2
    max_queue: int = 1_000
    #: Finished jobs and their results are deleted after this long. The audit log never is.
    retention_days: int | None = None
    #: Model tokens that one person's questions may spend in 24 hours.
    daily_tokens: int | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.port <= 65_535:
            raise ClinicError(f"port must be from 0 to 65535, not {self.port}.")
        if not 1 <= self.workers <= 64:
            raise ClinicError(f"workers must be from 1 to 64, not {self.workers}.")
        for name in ("max_queue", "retention_days", "daily_tokens"):
            if (value := getattr(self, name)) is not None and value < 1:
                raise ClinicError(f"{name} must be at least 1, not {value}.")
        for host in (self.host, *self.allowed_hosts):
            if not host or "/" in host or host.count(":") == 1:
                raise ClinicError(f"{host!r} is not a host. Give a name alone, with no port.")
        if len(self.people) < len(self.tokens):
            raise ClinicError("two people have the same token. Give each their own.")

    @property
    def people(self) -> dict[str, str]:
        """Whom each token names."""
        people = {}
        for number, entry in enumerate(self.tokens, 1):
            person, _, token = (part.strip() for part in entry.partition("="))
            if not (person and token.strip("=") and token.isascii() and person.isprintable()):
                raise ClinicError(f"token {number} must be written PERSON=TOKEN, TOKEN in ASCII.")
            people[token] = person
        return people

    def weak_tokens(self) -> list[str]:
        """The people whose token is short or repetitive."""
        return [
            person
            for token, person in self.people.items()
            if len(token) < MIN_TOKEN_CHARS or len(set(token)) < 10
        ]
