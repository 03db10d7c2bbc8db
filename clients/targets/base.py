"""The interface that every target implements."""

import os
import random
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import filterfalse, islice
from json import dumps
from typing import TYPE_CHECKING

from .effects import Effect
from .errors import TransportError
from .listener import Listener, Serve
from .models import (
    Command,
    CommandResult,
    HttpRequest,
    HttpResponse,
    Process,
    Word,
    sh_argv,
    words_of,
)

if TYPE_CHECKING:
    from docker import APIClient

# Below the ephemeral range, so that no outgoing connection takes one before it is used.
_PORT_RANGE = range(20000, 32000)
# In BusyBox, `command -v` would name a built-in applet and not a file.
_WHICH = """
show() {
  [ -f "$1" ] && [ -x "$1" ] || return 0
  case $1 in /*) printf '%s\\n' "$1" ;; *) printf '%s\\n' "$PWD/$1" ;; esac; exit
}
case $1 in */*) show "$1" ;; *) set -f; IFS=:; for d in $PATH; do show "${d:-.}/$1"; done ;; esac
"""


class Target(ABC):
    """A machine under test. A step gets one as `ctx.target`, which is valid until the step ends.

    Its calls work alike on this machine, over SSH and in a container, and are kept as evidence.
    """

    @property
    @abstractmethod
    def environment(self) -> Mapping[str, str]:
        """The variables that a command gets unless it is given others."""

    @abstractmethod
    def execute(self, command: Command) -> CommandResult:
        """Run a command with exactly `command.env`. On a timeout, kill it and its children."""

    @abstractmethod
    def read_file(self, path: str) -> bytes | None:
        """A file's content, or None if it does not exist. An unreadable file raises."""

    @abstractmethod
    def write_file(self, path: str, content: bytes, *, mode: int = 0o600) -> None:
        """Write a file, making its folders. In a step, `content` may also be text."""

    @abstractmethod
    def request(self, request: HttpRequest) -> HttpResponse:
        """Send an HTTP request from the target."""

    @abstractmethod
    def docker_api(self, host: str, timeout: float) -> AbstractContextManager["APIClient"]:
        """A connection to the Docker engine at `host`, as the target sees it."""

    @abstractmethod
    def port_is_open(self, port: int) -> bool:
        """Whether anything accepts connections on that loopback port."""

    @abstractmethod
    def listen(self, address: str, serve: Serve, *, port: int = 0, mark: str = "") -> Listener:
        """Listen on one of the target's addresses, and serve it from this process.

        It lasts until the scenario ends. `serve` gets each connection, as the one of a
        `Recorder` from `seatrial.clients.wire` does.
        """

    @abstractmethod
    def processes(self) -> list[Process]:
        """The live processes, except seatrial and its ancestors."""

    @abstractmethod
    def stop_marked(self, mark: str) -> list[Process]:
        """End the processes whose mark starts with `mark`, and return any that survive."""

    def claim(self, file_name: str, holder: str) -> AbstractContextManager[str | None]:
        """Lock a file in a remote machine's state folder. Yields the other holder, if any."""
        return nullcontext()

    def permit(self, effect: Effect, what: str) -> None:  # noqa: B027
        """Raise if the caller may not have that effect. A bare target allows everything."""

    def record(self, title: str, body: str = "") -> None:  # noqa: B027
        """Add an observation to the caller's evidence. A bare target keeps none."""

    def run(
        self,
        argv: Sequence[Word],
        *,
        env: Mapping[str, str | int] | None = None,
        stdin: str | bytes | None = None,
        timeout: float | None = None,
        cwd: str | None = None,
        keep_output: bool = True,
        log_output: bool = True,
    ) -> CommandResult:
        """Run a program, without a shell, and wait for it. A timeout fails the step.

        `env` is added to the target's environment. With `keep_output=False`, no part of the
        output is stored or shown. `log_output=False` only leaves it out of the evidence.
        """
        return self.execute(
            Command(
                argv=words_of(argv),
                env={**self.environment, **{k: str(v) for k, v in (env or {}).items()}},
                stdin=stdin.encode() if isinstance(stdin, str) else stdin or b"",
                cwd=cwd,
                timeout=float("inf") if timeout is None else timeout,
                keep_output=keep_output,
                log_output=log_output,
            )
        )

    def http(
        self,
        url: str,
        *,
        method: str = "GET",
        headers: Mapping[str, str] | None = None,
        body: bytes | str = b"",
        json: object = None,
        timeout: float = 10,
    ) -> HttpResponse:
        """Send an HTTP request from the target. `timeout` covers the whole exchange.

        `json` is sent as the body, with its content type. Any status is returned, and a redirect
        is not followed. No answer at all raises `Unreachable`. Certificates are trusted according
        to `SSL_CERT_FILE` and `SSL_CERT_DIR` of the machine that runs seatrial.
        """
        if json is not None:
            body, headers = dumps(json), {"Content-Type": "application/json", **(headers or {})}
        body = body.encode() if isinstance(body, str) else body
        return self.request(HttpRequest(method, url, headers or {}, body, timeout))

    def free_ports(self, count: int) -> list[int]:
        """Distinct loopback ports on which nothing listens now."""
        candidates = random.SystemRandom().sample(_PORT_RANGE, 200)
        ours = filter(self._claim_port, candidates)
        ports = list(islice(filterfalse(self.port_is_open, ours), count))
        if len(ports) < count:
            raise TransportError("too few loopback ports are free")
        return ports

    def _claim_port(self, port: int) -> bool:
        """Reserve a port. False if another scenario has it, even if it is not listening yet."""
        return True

    def read_text(self, path: str) -> str | None:
        """A file's content as text, or None if it does not exist."""
        content = self.read_file(path)
        return None if content is None else content.decode(errors="replace")

    def which(self, program: str) -> str | None:
        """The absolute path that a shell would run for this name or path."""
        return self.script(f"look for {program}", _WHICH, program).rstrip("\n") or None

    def real_path(self, path: str) -> str:
        """The absolute path with all links resolved."""
        return self.run(["readlink", "-f", "--", path], timeout=30).succeeded().stdout.rstrip("\n")

    def files_under(self, folder: str) -> list[str]:
        """Every regular file below a folder; none if the folder does not exist."""
        listing = self.script(
            f"list {folder}", '[ ! -e "$1" ] || find "$1/" -type f -print0', folder
        )
        return sorted(os.path.normpath(path) for path in listing.split("\0") if path)

    def script(self, title: str, text: str, *arguments: str, timeout: float = 60) -> str:
        """Run a POSIX shell script, which must succeed, and return its stdout."""
        command = Command(sh_argv(text, *arguments), self.environment, timeout=timeout, title=title)
        return self.execute(command).succeeded().stdout
