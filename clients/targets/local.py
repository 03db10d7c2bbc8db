"""The machine on which seatrial itself runs."""

import os
import random
import socket
import stat
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from .base import Target
from .errors import ProbeError, TimedOut, TransportError, Unreachable
from .messages import Command, CommandResult, HttpRequest, HttpResponse, Process
from .process_table import list_processes, stop_processes
from .spawn import spawn

if TYPE_CHECKING:
    import httpx
    from docker import APIClient

READ_LIMIT = 64 * 2**20
"""The largest file or HTTP body that is read."""

# Below the range that the system hands to outgoing connections, so they stay free until used.
_QUIET_PORTS = range(20000, 32000)


class LocalTarget(Target):
    def __init__(self, environment: Mapping[str, str] | None = None) -> None:
        # A service or a cron job may start with neither of these.
        usual = {"HOME": os.path.expanduser("~"), "PATH": os.defpath}  # noqa: PTH111
        self._environment = usual | dict(os.environ if environment is None else environment)

    @property
    def environment(self) -> Mapping[str, str]:
        return self._environment

    def execute(self, command: Command) -> CommandResult:
        return spawn(command)

    def read_file(self, path: str) -> bytes | None:
        file = Path(path)
        try:
            status = file.stat()
            if not stat.S_ISREG(status.st_mode) or status.st_size > READ_LIMIT:
                raise ProbeError(f"{path} is not a regular file of at most 64 MiB")
            return file.read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise ProbeError(f"cannot read {path}: {error.strerror}") from error

    def write_file(self, path: str, content: bytes, *, mode: int = 0o600) -> None:
        file = Path(path)
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch(mode)
            file.chmod(mode)
            file.write_bytes(content)
        except OSError as error:
            raise TransportError(f"cannot write {path}: {error.strerror}") from error

    def request(self, request: HttpRequest) -> HttpResponse:
        import httpx

        what = f"{request.method} {request.url}"
        late = TimedOut(f"{what} had not finished after {round(request.timeout, 1):g} s")
        deadline = time.monotonic() + request.timeout
        body = bytearray()
        try:
            with self._http.stream(
                request.method,
                request.url,
                headers=dict(request.headers),
                content=request.body or None,
                timeout=request.timeout,
            ) as response:
                # httpx limits each read, so a trickling answer needs a deadline of its own.
                for chunk in response.iter_bytes():
                    body += chunk
                    if time.monotonic() > deadline:
                        raise late
                    if len(body) > READ_LIMIT:
                        raise ProbeError(f"{what} answered with over 64 MiB")
        except httpx.TimeoutException as error:
            raise late from error
        except httpx.HTTPError as error:
            raise Unreachable(f"{what} got no answer: {error}") from error
        return HttpResponse(response.status_code, body.decode(errors="replace"))

    @cached_property
    def _http(self) -> "httpx.Client":
        import httpx

        # No proxy of the operator's may answer for the target's own ports, and with no
        # connection kept there is nothing to close.
        return httpx.Client(trust_env=False, limits=httpx.Limits(max_keepalive_connections=0))

    def docker_api(self, host: str, timeout: float) -> "APIClient":
        from docker import APIClient

        return APIClient(base_url=host, version="auto", timeout=max(1, int(timeout)))

    def port_is_open(self, port: int) -> bool:
        try:
            socket.create_connection(("127.0.0.1", port), timeout=5).close()
        except ConnectionRefusedError:
            return False
        except OSError as error:
            raise TransportError(f"cannot tell whether port {port} is open: {error}") from error
        return True

    def free_ports(self, count: int) -> list[int]:
        ports: list[int] = []
        for port in random.SystemRandom().sample(_QUIET_PORTS, 200):
            with suppress(OSError), socket.create_server(("127.0.0.1", port)):
                ports.append(port)
            if len(ports) == count:
                return ports
        raise TransportError("cannot listen on any loopback port")

    def processes(self) -> list[Process]:
        return list_processes()

    def stop_marked(self, mark: str) -> list[Process]:
        if not mark:
            raise ValueError("an empty mark would match every process")
        return stop_processes(lambda process: process.mark.startswith(mark))
