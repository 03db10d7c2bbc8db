"""A machine that is reached with OpenSSH's own client."""

import shlex
import time
from collections.abc import Callable, Sequence
from threading import Lock

from ..errors import ProbeError, TransportError, Unreachable
from ..process_table import list_processes
from .pipe import Pipe
from .shell import GREETING
from .ssh_channel import Channel
from .ssh_config import SshAddress
from .ssh_connection import Connection
from .target import RemoteTarget

_MOST_SESSIONS = 10
"""sshd's default for MaxSessions. Forwarded ports do not count against it."""
_MOST_CONNECTIONS = 16
_KEPT_FOR_URGENT = 2
_FULL_SECONDS = 1
"""If no session has come free in so long, another connection is opened."""
_OPEN_SECONDS = 30


class _Silent(Unreachable):
    """Neither accepted nor refused, as by a server that hangs."""


class SshTarget(RemoteTarget):
    example = "ssh://HOST"

    @classmethod
    def at(cls, place: str) -> "SshTarget":
        return cls(SshAddress.parse(place))

    def __init__(self, address: SshAddress) -> None:
        super().__init__()
        self.name = str(address)
        self._address = address
        self._sessions: dict[Connection, list[Channel]] = {}
        self._unused: set[Connection] = set()
        self._full_since: float | None = None
        # For connecting and for counting sessions. A port may take long, so it waits outside.
        self._opening = Lock()

    def port_is_open(self, port: int) -> bool:
        self._keep_lock()
        try:
            self._dial("127.0.0.1", port, _OPEN_SECONDS).close()
        except _Silent as error:
            raise ProbeError(f"cannot tell whether port {port} is open: {error}") from error
        except Unreachable:
            return False
        return True

    def local_pids(self) -> set[int]:
        leaders = {pid for connection in list(self._sessions) if (pid := connection.pid)}
        table = list_processes() if leaders else []
        found = {process.pid for process in table if process.leader in leaders}
        while children := {process.pid for process in table if process.parent in found} - found:
            found |= children
        return found

    def close(self) -> None:
        for connection in list(self._sessions):
            connection.close()

    def _spawn(
        self, argv: Sequence[str], require_wanted: Callable[[], None], *, urgent: bool = False
    ) -> Pipe | None:
        # The user's startup files may have left a PATH without `env`.
        line = f"exec {shlex.join(['/usr/bin/env', *argv[1:]] if argv[0] == 'env' else argv)}"
        with self._opening:
            channel = self._open_session(line, urgent)
        if channel:
            try:
                channel.await_start(GREETING, line, require_wanted)
            except BaseException:
                channel.close()
                raise
        return channel

    def _open_session(self, line: str, urgent: bool) -> Channel | None:
        self._forget_ended()
        most = _MOST_CONNECTIONS - (0 if urgent else _KEPT_FOR_URGENT)
        stalled = self._full_since and time.monotonic() - self._full_since > _FULL_SECONDS
        for connection, sessions in sorted(self._sessions.items(), key=lambda pair: len(pair[1])):
            if len(sessions) < _MOST_SESSIONS and (channel := self._run_on(connection, line)):
                return channel
        if not self._sessions or (stalled and len(self._sessions) < most):
            return self._run_on(self._connect(), line)
        self._full_since = self._full_since or time.monotonic()
        return None

    def _run_on(self, connection: Connection, line: str) -> Channel | None:
        if channel := connection.run(line):
            self._sessions[connection].append(channel)
            self._unused.discard(connection)
            self._full_since = None
        elif connection in self._unused:
            raise TransportError(
                f"{self.name} lets this user run no commands. See MaxSessions in its sshd_config"
            )
        return channel

    def _no_room(self, program: str) -> TransportError:
        return TransportError(
            f"{self.name} had no session free for `{program}` on {len(self._sessions)} "
            "connections. Raise MaxSessions in its sshd_config"
        )

    def _dial(self, host: str, port: int, timeout: float) -> Pipe:
        connection = self._connected()
        try:
            found = connection.forward(host, port, timeout)
        except TimeoutError:
            connection.require_answer()
            raise _Silent(f"nothing answered at {host}:{port} in time") from None
        if isinstance(found, Channel):
            return found
        if found == "connect failed":
            raise Unreachable(f"nothing answers at {host}:{port}")
        raise TransportError(
            f"{self.name} does not forward to {host}:{port} ({found or 'no reason given'}). "
            "See AllowTcpForwarding and PermitOpen in its sshd_config"
        )

    def _require_link(self) -> None:
        for connection in list(self._sessions):
            connection.require_answer()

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
