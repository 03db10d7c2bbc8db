"""Opens an SSH connection, by way of any jump hosts, and notices when it goes silent."""

import logging
import os
import signal
import socket
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from threading import Event, Lock, Thread, Timer, local
from typing import Any, cast

from paramiko import Channel, ChannelException, Message, SSHException, Transport
from paramiko.common import CONNECTION_FAILED_CODE

from ..errors import TransportError
from .known_hosts import known_keys, verify
from .ssh_config import HostSettings, SshAddress, settings_for
from .ssh_login import log_in

_MOST_JUMPS = 8
_CHANNEL_CLOSE = bytes([97])

# With no handler, Python would print paramiko's tracebacks. What they say is raised as well.
logging.getLogger("paramiko").addHandler(logging.NullHandler())


class _Transport(Transport):
    """Keeps why each channel was refused.

    paramiko has one slot for that, so channels that open at once would get each other's reasons.
    """

    def __init__(self, link: Any) -> None:
        super().__init__(link)
        self._refusals: dict[int, int] = {}
        self._this_thread = local()

    def open(self, timeout: float, to: tuple[str, int] | None) -> Channel:
        kind, origin = "direct-tcpip" if to else "session", ("127.0.0.1", 0)
        self._this_thread.channel = -1
        try:
            return self.open_channel(kind, to, origin, timeout=timeout)  # pyright: ignore[reportUnknownMemberType]
        except SSHException as error:
            if (code := self._refusals.pop(self._this_thread.channel, None)) is None:
                raise SSHException(str(error)) from error
            raise ChannelException(code, CONNECTION_FAILED_CODE.get(code, "refused")) from None

    def _next_channel(self) -> int:
        self._this_thread.channel = number = cast(Any, super())._next_channel()
        return number

    def _parse_channel_open_failure(self, message: Message) -> None:
        copy = Message(message.get_remainder())
        number = copy.get_int()
        self._refusals[number] = copy.get_int()
        cast(Any, super())._parse_channel_open_failure(message)


class _SilentAfterClose:
    """One channel's way to the transport.

    paramiko decides on a message under a lock, and sends it outside. So when a command ends just as
    its input does, our EOF can follow our CLOSE, for which sshd drops the whole connection.
    """

    def __init__(self, transport: Transport) -> None:
        self._transport: Any = transport
        self._sending = Lock()
        self._has_closed = False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def _send_user_message(self, message: Message) -> None:
        with self._sending:
            if not self._has_closed:
                self._has_closed = message.asbytes().startswith(_CHANNEL_CLOSE)
                self._transport._send_user_message(message)


class Connection:
    def __init__(self, host: HostSettings, transport: _Transport, below: ExitStack) -> None:
        self.transport = transport
        self._host = host
        self._below = below
        self._closed = Event()
        self._asking = Lock()
        Thread(target=self._watch, daemon=True).start()

    def open(self, timeout: float, *, to: tuple[str, int] | None = None) -> Channel:
        """A channel to that host and port, or else one for a command."""
        channel = self.transport.open(timeout, to)
        channel.transport = cast(Transport, _SilentAfterClose(self.transport))
        return channel

    def require_answer(self) -> None:
        """paramiko's own keep-alive expects none, so it would never notice a dead link."""
        with self._asking:
            silence = Timer(self._host.alive_seconds * self._host.alive_count, self.close)
            silence.daemon = True
            silence.start()
            try:
                self.transport.global_request("keepalive@openssh.com")
            except (SSHException, OSError, EOFError):
                self.close()
            silence.cancel()
        if self._closed.is_set() or not self.transport.is_active():
            raise self.lose()

    def lose(self) -> TransportError:
        self.close()
        return TransportError(f"the connection to {self._host.address} was lost")

    def close(self) -> None:
        self._closed.set()
        with suppress(OSError, EOFError):
            self.transport.close()
            self._below.close()

    def _watch(self) -> None:
        with suppress(TransportError):  # whatever uses the connection finds it closed
            while not self._closed.wait(self._host.alive_seconds):
                self.require_answer()


def connect(address: SshAddress, via: list[SshAddress] | None = None, depth: int = 0) -> Connection:
    if depth > _MOST_JUMPS:
        raise TransportError(f"the jump hosts of {address} lead in a circle")
    host = settings_for(address)
    with ExitStack() as below:
        complaints = below.enter_context(tempfile.TemporaryFile())
        try:
            link = _reach(host, via or host.jumps, depth, below, complaints.fileno())
            transport = _Transport(link)
            below.callback(transport.close)
            _shake_hands(transport, host)
        except (SSHException, OSError, EOFError, UnicodeError) as error:
            said = os.pread(complaints.fileno(), 500, 0).decode(errors="replace").strip()
            reason = said or getattr(error, "strerror", None) or str(error) or "it hung up"
            raise TransportError(
                f"cannot connect to {address} ({host.hostname}, port {host.port}): {reason}"
            ) from error
        return Connection(host, transport, below.pop_all())


def _reach(
    host: HostSettings, jumps: list[SshAddress], depth: int, below: ExitStack, stderr: int
) -> socket.socket | Channel:
    if jumps:
        jump = connect(jumps[-1], jumps[:-1], depth + 1)
        below.callback(jump.close)
        return jump.open(host.connect_seconds, to=(host.hostname, host.port))
    if host.proxy_command:
        ours, its = socket.socketpair()
        # In a session of its own, so that Ctrl-C leaves it for the cleanup.
        with its:
            proxy = subprocess.Popen(
                ["/bin/sh", "-c", host.proxy_command],
                stdin=its.fileno(),
                stdout=its.fileno(),
                stderr=stderr,
                start_new_session=True,
            )
        below.callback(_stop, proxy)
        return below.enter_context(ours)
    link = socket.create_connection((host.hostname, host.port), host.connect_seconds)
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each command waits 40 ms
    return below.enter_context(link)


def _stop(proxy: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(proxy.pid, signal.SIGKILL)
    proxy.wait()


def _shake_hands(transport: Transport, host: HostSettings) -> None:
    known = known_keys(host)
    kinds = {entry.kind for entry in known if not entry.revoked}
    # A server has several keys, and must be asked for one of a kind that we know.
    options = transport.get_security_options()
    options.key_types = sorted(
        options.key_types, key=lambda kind: ("ssh-rsa" if "rsa" in kind else kind) not in kinds
    )
    # Later than the limit of the whole, which can say what happened.
    transport.banner_timeout = transport.handshake_timeout = host.connect_seconds + 5
    transport.start_client(timeout=host.connect_seconds)  # pyright: ignore[reportUnknownMemberType]
    if not transport.initial_kex_done:  # at its limit, start_client just returns
        raise TimeoutError(f"it did not finish the SSH handshake in {host.connect_seconds:g} s")
    verify(host, transport.get_remote_server_key(), known)
    log_in(transport, host)
