"""The `docker://` target.

The engine's address cannot be `ssh://`. Forward its socket with `ssh -L`, and name that socket in
`DOCKER_HOST`. For an engine at `tcp://`, `DOCKER_TLS_VERIFY`, `DOCKER_TLS` and `DOCKER_CERT_PATH`
are read as the `docker` command reads them. On the `local` target, certificates that are stored in
a Docker context are not read.
"""

import os
import re
import socket
import struct
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from . import clock
from .docker.engine import DockerEngine, refusal_reason
from .errors import ProbeError, TransportError
from .local.target import LocalTarget
from .models import Command, sh_argv
from .remote.pipe import Output, Pipe
from .remote.target import RemoteTarget

if TYPE_CHECKING:
    from docker import APIClient

_FRAME = struct.Struct("!BxxxI")
_STDERR = 2
_API_SECONDS = 30
_STOP_SECONDS = 3

_DIAL = """
if command -v bash >/dev/null; then
  exec bash -c 'exec 3<>"/dev/tcp/$0/$1" 4<&0 || exit
    { cat <&4 >&3; kill $$; } >/dev/null 2>&1 & exec cat <&3' "$@"
fi
exec nc "$@"
"""
# Listeners on 127.0.0.1, or on every address, as the kernel lists them.
_LISTENS = """
[ -r /proc/net/tcp ] || exit 2
cat /proc/net/tcp /proc/net/tcp6 2>/dev/null | grep -Eq ": (0+|(0+FFFF0000)?0100007F):$1 [0:]+ 0A "
"""


class ContainerTarget(RemoteTarget):
    """A running container on the user's Docker engine. Each command is a `docker exec`."""

    example = "docker://CONTAINER"

    @classmethod
    def at(cls, place: str) -> "ContainerTarget":
        if not re.fullmatch(r"[A-Za-z0-9][\w.-]*", place, re.ASCII):
            raise ValueError(f"write it as {cls.example}, with a name or an ID")
        return cls(place)

    @classmethod
    def _login_command(cls, place: str, argv: Sequence[str], has_terminal: bool) -> list[str]:
        return ["docker", "exec", "-it" if has_terminal else "-i", place, *argv]

    def __init__(self, container: str) -> None:
        super().__init__()
        self.name = f"docker://{container}"
        self._container = container

    def port_is_open(self, port: int) -> bool:
        code = self._run_own(self._script(_LISTENS, f"{port:04X}")).exit_code
        if code not in (0, 1):
            raise TransportError(f"cannot tell whether port {port} is open in {self.name}")
        return code == 0

    def close(self) -> None:
        if api := vars(self).pop("_api", None):
            api.close()

    @cached_property
    def _api(self) -> "APIClient":
        from docker import APIClient, ContextAPI

        from .docker.client import DirectClient

        # The SDK would fall back to the default engine if a context were missing.
        host = DockerEngine(LocalTarget()).host
        # Over SSH the SDK exposes no socket, and ignores most of the SSH config.
        if host.strip().startswith("ssh:"):
            raise TransportError(
                f"{self.name} cannot use a Docker engine that is reached over SSH. Forward its "
                "socket with `ssh -NL /tmp/docker.sock:/var/run/docker.sock HOST`, and set "
                "DOCKER_HOST=unix:///tmp/docker.sock"
            )
        if not os.environ.get("DOCKER_HOST"):
            context = ContextAPI.kwargs_from_context()
            if context.get("base_url") == host and (tls := context.get("tls")):
                return APIClient(host, "auto", _API_SECONDS, tls)
        return DirectClient(host, _API_SECONDS, os.environ)

    @cached_property
    def _can_dial(self) -> bool:
        return bool(self.which("bash") or self.which("nc"))

    def _spawn(
        self, argv: Sequence[str], check_cancelled: Callable[[], None], *, urgent: bool = False
    ) -> Pipe:
        with self._client() as api:
            made = api.exec_create(self._container, list(argv), stdin=True)
            return _Exec(api.exec_start(made["Id"], socket=True))

    def _dial(self, host: str, port: int, timeout: float) -> Pipe:
        if not self._can_dial:
            raise TransportError(f"{self.name} needs bash or nc to connect to a port")
        return self._start(Command(sh_argv(_DIAL, host, str(port)), self.environment))

    def _check_alive(self) -> None:
        with self._client() as api:
            # Its programs end a moment before Docker says that it has stopped.
            deadline = clock.now() + (0 if self._starts_programs(api) else _STOP_SECONDS)
            while api.inspect_container(self._container)["State"]["Running"]:
                if clock.now() >= deadline:
                    return
                time.sleep(0.05)
        raise TransportError(f"the container {self._container} has stopped")

    def _starts_programs(self, api: Any) -> bool:
        from docker.errors import APIError

        try:
            made = api.exec_create(self._container, ["/bin/sh", "-c", "echo alive"])
            return api.exec_start(made["Id"]).strip() == b"alive"
        except APIError:
            return False

    @contextmanager
    def _client(self) -> Generator[Any]:
        from docker.errors import APIError, DockerException, NotFound

        try:
            yield self._api
        except NotFound:
            raise TransportError(
                f"Docker has no container {self._container}. `docker ps` lists them"
            ) from None
        except APIError as error:
            raise TransportError(f"Docker refused {self.name}: {error.explanation}") from error
        except ProbeError as error:
            raise TransportError(f"cannot reach {self.name}: {error}") from error
        except (DockerException, OSError) as error:
            if reason := refusal_reason(error):
                raise TransportError(f"Docker refused {self.name}: {reason}") from error
            raise TransportError(
                f"no Docker engine answers for {self.name}. Start it, or set DOCKER_HOST"
            ) from error


class _Exec(Pipe):
    def __init__(self, attached: Any) -> None:
        self._attached = attached
        # For a plain connection the SDK returns a read-only file, which holds the socket.
        self._socket: socket.socket = getattr(attached, "_sock", attached)
        self._socket.settimeout(None)

    def send(self, data: bytes) -> None:
        self._socket.sendall(data)

    def end_input(self) -> None:
        # A TLS socket's own `shutdown` would also stop decrypting.
        socket.socket.shutdown(self._socket, socket.SHUT_WR)

    def outputs(self) -> list[Output]:
        return [self._frames()]

    def close(self) -> None:
        with suppress(OSError):
            socket.socket.shutdown(self._socket, socket.SHUT_RDWR)
        self._attached.close()
        self._socket.close()

    def _frames(self) -> Output:
        while len(header := self._read(_FRAME.size)) == _FRAME.size:
            kind, length = _FRAME.unpack(header)
            yield "stderr" if kind == _STDERR else "stdout", self._read(length)

    def _read(self, size: int) -> bytes:
        data = bytearray()
        with suppress(OSError):
            while len(data) < size and (chunk := self._socket.recv(size - len(data))):
                data += chunk
        return bytes(data)
