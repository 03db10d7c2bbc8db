"""The `local` and `rehearsal` targets."""

import errno
import os
import socket
import stat
from collections.abc import Generator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from ..base import Target
from ..errors import ProbeError, TransportError
from ..listener import Listener, Serve, SocketListener
from ..models import READ_LIMIT, Command, CommandResult, HttpRequest, HttpResponse, Process
from ..processes import has_mark, list_processes, stop_processes
from .spawn import spawn

if TYPE_CHECKING:
    from docker import APIClient

_MAX_PORT_CLAIMS = 32
_port_claims: list[int] = []


def user_path(text: str) -> Path:
    """Expand `~`. Unlike `Path.expanduser`, this accepts an unknown ~name."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


class LocalTarget(Target):
    """The machine on which seatrial runs."""

    def __init__(self, environment: Mapping[str, str] | None = None) -> None:
        # A service or a cron job may start with neither of these.
        defaults = {"HOME": os.path.expanduser("~"), "PATH": os.defpath}  # noqa: PTH111
        self._environment = defaults | dict(os.environ if environment is None else environment)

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
        from ..http import send

        return send(request, environment=self._environment)

    @contextmanager
    def docker_api(self, host: str, timeout: float) -> Generator["APIClient"]:
        from ..docker.client import DirectClient

        route = nullcontext(host)
        if host.startswith("ssh:"):
            from ..ssh.target import forward_docker_engine

            route = forward_docker_engine(host)
        with route as url, DirectClient(url, timeout, self._environment) as api:
            yield api

    def _claim_port(self, port: int) -> bool:
        # Bind the same UDP port as a lock. Every process sees it, and it is freed when ours ends.
        with socket.socket(type=socket.SOCK_DGRAM) as claim:
            try:
                claim.bind(("127.0.0.1", port))
            except OSError as error:
                return error.errno != errno.EADDRINUSE
            _port_claims.append(claim.detach())
        if len(_port_claims) > _MAX_PORT_CLAIMS:
            os.close(_port_claims.pop(0))
        return True

    def port_is_open(self, port: int) -> bool:
        try:
            try:
                _connect(port)
            except ConnectionResetError:  # its listener was closing just then
                _connect(port)
        except ConnectionRefusedError:
            return False
        except OSError as error:
            raise TransportError(f"cannot tell whether port {port} is open: {error}") from error
        return True

    def listen(self, address: str, serve: Serve, *, port: int = 0, mark: str = "") -> Listener:
        try:
            return SocketListener(socket.create_server((address, port)), serve)
        except OSError as error:
            raise TransportError(f"cannot listen on {address}: {error.strerror}") from error

    def processes(self) -> list[Process]:
        return list_processes()

    def stop_marked(self, mark: str) -> list[Process]:
        return stop_processes(has_mark(mark))


def _connect(port: int) -> None:
    socket.create_connection(("127.0.0.1", port), timeout=5).close()


class RehearsalTarget(LocalTarget):
    """This machine with the stand-ins' environment. Files in `overlays` hide the real ones."""

    def __init__(self, environment: Mapping[str, str], overlays: Sequence[Path]) -> None:
        super().__init__(environment)
        self._overlays = overlays

    def read_file(self, path: str) -> bytes | None:
        places = [*(f"{overlay}/{path}" for overlay in self._overlays), path]
        return next((c for c in map(super().read_file, places) if c is not None), None)
