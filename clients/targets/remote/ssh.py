"""A machine that is reached over SSH, through one connection."""

import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from threading import Lock
from typing import TYPE_CHECKING

from ..errors import ProbeError, TransportError, Unreachable
from ..messages import Stream
from .pipe import CHUNK, Output, Pipe
from .ssh_config import SshAddress
from .target import RemoteTarget

if TYPE_CHECKING:
    from paramiko import Channel

    from .ssh_connection import Connection

MOST_SESSIONS = 10
"""sshd's default for MaxSessions. Forwarded ports do not count against it."""
_KEPT_FOR_URGENT = 2
_CONNECT_FAILED = 2
_OPEN_SECONDS = 30


class _Silent(Unreachable):
    """Neither accepted nor refused, as by a server that hangs."""


class SshTarget(RemoteTarget):
    example = "ssh://HOST"

    @classmethod
    def at(cls, place: str) -> "SshTarget":
        return cls(SshAddress.parse(place))

    def __init__(self, address: SshAddress) -> None:
        self.name = str(address)
        self._address = address
        self._connection: Connection | None = None
        self._sessions: set[_Channel] = set()
        # For connecting and for counting sessions. A port may take long, so it waits outside.
        self._opening = Lock()

    def port_is_open(self, port: int) -> bool:
        try:
            self._dial("127.0.0.1", port, _OPEN_SECONDS).close()
        except _Silent as error:
            raise ProbeError(f"cannot tell whether port {port} is open: {error}") from error
        except Unreachable:
            return False
        return True

    def close(self) -> None:
        if self._connection:
            self._connection.close()

    def _spawn(self, argv: Sequence[str], *, urgent: bool = False) -> Pipe | None:
        from paramiko import ChannelException, SSHException

        with self._opening:
            connection = self._connected()
            self._sessions = {session for session in self._sessions if not session.is_closed}
            if len(self._sessions) >= MOST_SESSIONS - (0 if urgent else _KEPT_FOR_URGENT):
                return None
            try:
                channel = connection.open(_OPEN_SECONDS)
            except ChannelException:
                return None  # the server allows fewer, or has not yet freed the last one
            except (SSHException, OSError, EOFError) as error:
                raise connection.lose() from error
            self._sessions.add(pipe := _Channel(connection, channel))
        try:
            channel.exec_command(f"exec {shlex.join(argv)}")
        except (SSHException, OSError, EOFError) as error:
            pipe.close()
            connection.require_answer()
            raise TransportError(f"{self.name} does not let this user run commands") from error
        return pipe

    def _dial(self, host: str, port: int, timeout: float) -> Pipe:
        from paramiko import ChannelException, SSHException

        with self._opening:
            connection = self._connected()
        try:
            return _Channel(connection, connection.open(timeout, to=(host, port)))
        except ChannelException as error:
            if error.code == _CONNECT_FAILED:
                raise Unreachable(f"nothing answers at {host}:{port}") from error
            raise TransportError(
                f"{self.name} forwards no ports. Set AllowTcpForwarding in its sshd_config"
            ) from error
        except (SSHException, OSError, EOFError) as error:
            connection.require_answer()
            raise _Silent(f"nothing answered at {host}:{port} in time") from error

    def _require_link(self) -> None:
        if self._connection:
            self._connection.require_answer()

    def _connected(self) -> "Connection":
        if self._connection is None or not self._connection.transport.is_active():
            from .ssh_connection import connect

            self.close()
            self._sessions.clear()
            self._connection = connect(self._address)
        return self._connection


class _Channel(Pipe):
    def __init__(self, connection: "Connection", channel: "Channel") -> None:
        self.is_closed = False
        self._connection = connection
        self._channel = channel

    def send(self, data: bytes) -> None:
        try:
            self._channel.sendall(data)
        except EOFError as error:
            raise BrokenPipeError from error

    def end_input(self) -> None:
        with suppress(EOFError):
            self._channel.shutdown_write()

    def outputs(self) -> list[Output]:
        channel = self._channel
        return [self._read("stdout", channel.recv), self._read("stderr", channel.recv_stderr)]

    def close(self) -> None:
        self.is_closed = True
        with suppress(OSError, EOFError):
            self._channel.close()
        # paramiko wakes a reader only once the server has agreed, which waits for the command.
        self._channel.in_buffer.close()
        self._channel.in_stderr_buffer.close()

    def _read(self, stream: Stream, receive: Callable[[int], bytes]) -> Output:
        with suppress(OSError, EOFError):
            while chunk := receive(CHUNK):
                yield stream, chunk
        if not (self._channel.eof_received or self.is_closed):
            self._connection.require_answer()
