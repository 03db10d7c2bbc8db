"""The `ssh://` target, which spreads its commands over SSH sessions and connections.

Up to ten commands share one connection, or fewer if the server's `MaxSessions` is lower. When no
session is free for a second, another connection is opened, up to 16.

The login shell can be bash, dash, zsh, fish, tcsh or BusyBox. Its startup files get 60 s, which do
not count against a command's timeout. If they exit or take longer, commands get the variables that
`ssh HOST env` shows. If they read all of stdin or redirect stderr, the target needs `bash`.
"""

import shlex
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, contextmanager
from enum import Enum, auto
from threading import Lock
from urllib.parse import urlsplit

from .. import clock
from ..errors import ProbeError, TransportError, Unreachable
from ..remote.pipe import Pipe
from ..remote.target import RemoteTarget
from .channel import Channel, NotStarted
from .config import SshAddress
from .connection import Connection
from .streams import ForwardedStreams

_MAX_SESSIONS = 10
"""sshd's default for MaxSessions. Forwarded ports do not count against it."""
_MAX_CONNECTIONS = 16
_KEPT_FOR_URGENT = 2
_FULL_SECONDS = 1
"""If no session has come free in so long, another connection is opened."""
_OPEN_SECONDS = 30
_STARTUP_SECONDS = 60
_TRIAL_SECONDS = 5


class _Input(Enum):
    """How commands get their stdin and stderr."""

    UNTRIED = auto()
    SESSION = auto()
    PORT_UNTRIED = auto()
    PORT = auto()


_Session = tuple[Channel, str | ForwardedStreams]
"""A channel, and what its startup files get on stdin."""


class _NoReply(Unreachable):
    """The connection was neither accepted nor refused."""


class SshTarget(RemoteTarget):
    """A machine reached over SSH. The first command finds out how its shell treats stdin."""

    example = "ssh://HOST"

    @classmethod
    def at(cls, place: str) -> "SshTarget":
        return cls(SshAddress.parse(place))

    @classmethod
    def _login_command(cls, place: str, argv: Sequence[str], has_terminal: bool) -> list[str]:
        address = SshAddress.parse(place)
        user = ["-l", address.user] if address.user else []
        port = ["-p", str(address.port)] if address.port else []
        terminal = "-t" if has_terminal else "-T"
        return ["ssh", terminal, *user, *port, "--", address.host, shlex.join(argv)]

    def __init__(self, address: SshAddress) -> None:
        super().__init__()
        self.name = str(address)
        self._address = address
        self._sessions: dict[Connection, list[Channel]] = {}
        self._unused: set[Connection] = set()
        self._input = _Input.UNTRIED
        self._full_since: float | None = None
        # Held to connect and to count sessions, but not to open a port, which may be slow.
        self._opening = Lock()

    def port_is_open(self, port: int) -> bool:
        self._renew_lock()
        try:
            self._dial("127.0.0.1", port, _OPEN_SECONDS).close()
        except _NoReply as error:
            raise ProbeError(f"cannot tell whether port {port} is open: {error}") from error
        except Unreachable:
            return False
        return True

    def close(self) -> None:
        for connection in list(self._sessions):
            connection.close()

    def _spawn(
        self, argv: Sequence[str], check_cancelled: Callable[[], None], *, urgent: bool = False
    ) -> Pipe | None:
        # The user's startup files may have left a PATH without `env`.
        argv = ["/usr/bin/env", *argv[1:]] if argv[0] == "env" else argv
        mode = self._input
        with self._opening:
            started = self._open_session(argv, mode in (_Input.PORT, _Input.PORT_UNTRIED), urgent)
        if started is None:
            return None
        channel, stdin = started
        try:
            seconds = _TRIAL_SECONDS if mode is _Input.UNTRIED else _STARTUP_SECONDS
            channel.await_start(stdin, seconds, check_cancelled)
        except BaseException as error:
            channel.close()
            if not isinstance(error, NotStarted):
                raise
            if mode is _Input.UNTRIED and not error.has_ended:
                self._input = _Input.PORT_UNTRIED  # startup files may have taken stdin or stderr
            elif mode is _Input.PORT_UNTRIED and error.has_ended:
                self._input = _Input.SESSION  # there is no bash; the files may only be slow
            else:
                raise
            return self._spawn(argv, check_cancelled, urgent=urgent)
        self._input = _Input.SESSION if isinstance(stdin, str) else _Input.PORT
        return channel

    def _open_session(self, argv: Sequence[str], by_port: bool, urgent: bool) -> _Session | None:
        self._forget_ended()
        limit = _MAX_CONNECTIONS - (0 if urgent else _KEPT_FOR_URGENT)
        stalled = self._full_since and clock.now() - self._full_since > _FULL_SECONDS
        for connection, open_now in sorted(self._sessions.items(), key=lambda pair: len(pair[1])):
            if len(open_now) < _MAX_SESSIONS and (new := self._run_on(connection, argv, by_port)):
                return new
        if not self._sessions or (stalled and len(self._sessions) < limit):
            return self._run_on(self._connect(), argv, by_port)
        self._full_since = self._full_since or clock.now()
        return None

    def _run_on(
        self, connection: Connection, argv: Sequence[str], by_port: bool
    ) -> _Session | None:
        forwarded = connection.forwarded_streams() if by_port else None
        line = f"exec {shlex.join(forwarded.wrap(argv) if forwarded else argv)}"
        if channel := connection.run(line):
            self._sessions[connection].append(channel)
            self._unused.discard(connection)
            self._full_since = None
            return channel, forwarded or line
        if connection in self._unused:
            raise TransportError(
                f"{self.name} lets this user run no commands. See MaxSessions in its sshd_config"
            )
        return None

    def _busy_error(self, program: str) -> TransportError:
        return TransportError(
            f"{self.name} had no session free for `{program}` on {len(self._sessions)} "
            "connections. Raise MaxSessions in its sshd_config"
        )

    def _dial(self, host: str, port: int, timeout: float) -> Pipe:
        connection = self._connected()
        try:
            found = connection.forward(host, port, timeout)
        except TimeoutError:
            connection.check_server()
            raise _NoReply(f"nothing answered at {host}:{port} in time") from None
        if isinstance(found, Channel):
            return found
        if found == "connect failed":
            raise Unreachable(f"nothing answers at {host}:{port}")
        raise TransportError(
            f"{self.name} does not forward to {host}:{port} ({found or 'no reason given'}). "
            "See AllowTcpForwarding and PermitOpen in its sshd_config"
        )

    def _check_alive(self) -> None:
        for connection in list(self._sessions):
            connection.check_server()

    def _connected(self) -> Connection:
        with self._opening:
            self._forget_ended()
            return next(iter(self._sessions), None) or self._connect()

    def _connect(self) -> Connection:
        connection = Connection(self._address)
        self._sessions[connection] = []
        self._unused.add(connection)
        return connection

    def _forget_ended(self) -> None:
        for connection, sessions in list(self._sessions.items()):
            sessions[:] = [session for session in sessions if not session.is_closed]
            if not connection.is_running:
                connection.close()
                del self._sessions[connection]
                self._unused.discard(connection)


@contextmanager
def forward_docker_engine(url: str) -> Generator[str]:
    """Yield a local address for an ssh:// engine. The SDK's own SSH ignores most of the config."""
    parts = urlsplit(url)
    try:
        target = SshTarget.at(parts.netloc)
    except ValueError as error:
        raise ProbeError(f"the Docker engine's ssh:// address is not valid: {error}") from None
    host = f"unix://{parts.path}" if parts.path.strip("/") else None
    try:
        with closing(target), target.docker_socket(host) as address:
            yield address
    except TransportError as error:
        raise ProbeError(f"cannot log in to the Docker engine at {url}: {error}") from error
