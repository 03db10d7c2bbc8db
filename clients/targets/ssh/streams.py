"""A second stdin and stderr, for startup files that read stdin to its end or redirect stderr.

The session's own stdin is ended at once. Then bash connects to a forwarded port for each stream.
Anyone on the target can connect too, so bash sends a random key both there and to stdout.
"""

import re
import socket
from collections.abc import Sequence
from threading import Condition

from ..errors import TransportError
from ..listener import SocketListener

_KEY_BYTES = 33
"""A key is 32 hex digits and the number of the descriptor."""
_ARRIVAL_SECONDS = 30
_CONNECT = (
    'exec 0<>"/dev/tcp/127.0.0.1/$0" 2>"/dev/tcp/127.0.0.1/$0" || exit; '
    "key=$(PATH=/usr/bin:/bin; od -An -N16 -tx1 /dev/urandom | tr -dc 0-9a-f); "
    'printf %s0 "$key" >&0; printf %s2 "$key" >&2; '
    'printf "seatrial-key-%s;" "$key"; exec "$@"'
)


class ForwardedStreams:
    """Accepts the connections that ssh forwards from a port on the target to the socket `path`."""

    def __init__(self, path: str) -> None:
        self.port = 0
        self._arrived: dict[bytes, socket.socket] = {}
        self._change = Condition()
        server = socket.create_server(path, family=socket.AF_UNIX)
        self._listener = SocketListener(server, self._accept)

    def wrap(self, argv: Sequence[str]) -> list[str]:
        """The command that runs `argv` with its stdin and stderr on the port."""
        return ["bash", "--norc", "-c", _CONNECT, str(self.port), *argv]

    def take(self, printed: bytes) -> tuple[socket.socket, socket.socket]:
        """The stdin and the stderr of the command whose key is in `printed`."""
        key = b"".join(re.findall(rb"seatrial-key-([0-9a-f]+);", printed)[-1:])
        stdin, stderr, arrived = key + b"0", key + b"2", self._arrived
        with self._change:
            if not self._change.wait_for(lambda: {stdin, stderr} <= set(arrived), _ARRIVAL_SECONDS):
                raise TransportError("the target did not connect to the port for a command's input")
            return arrived.pop(stdin), arrived.pop(stderr)

    def close(self) -> None:
        self._listener.close()
        with self._change:
            while self._arrived:
                self._arrived.popitem()[1].close()

    def _accept(self, connection: socket.socket) -> None:
        if len(key := connection.recv(_KEY_BYTES, socket.MSG_WAITALL)) == _KEY_BYTES:
            with self._change:
                self._arrived.setdefault(key, connection.dup())
                self._change.notify_all()
