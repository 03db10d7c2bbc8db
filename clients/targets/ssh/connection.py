"""One login to a host: an `ssh` process that carries many channels."""

import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from threading import Lock

from .. import clock
from ..errors import TransportError
from .channel import Channel
from .config import SshAddress, SshCommand, messages, ssh_command
from .control_socket import MuxClient
from .streams import ForwardedStreams

_ANSWER_SECONDS = 120
"""A last resort. By default ssh drops a silent connection after 30 s."""

# Stdin ends when seatrial does, even by SIGKILL. Otherwise ssh would keep the target's lock.
_UNTIL_STDIN_ENDS = """
exec 3<&0 </dev/null
{ read -r _ <&3; rm -rf "$0"; kill -s KILL 0; } &
exec "$@" 3<&-
"""


class Connection:
    """Logs in when created, or raises `TransportError`. Once closed or lost, it is not reused."""

    def __init__(self, address: SshAddress) -> None:
        self._address = address
        self._process: subprocess.Popen[bytes] | None = None
        self._streams: ForwardedStreams | None = None
        self._closing = Lock()
        self._retrying = Lock()
        # Not in TMPDIR, whose path may be too long for a socket.
        self._folder = Path(tempfile.mkdtemp(prefix="seatrial-ssh-", dir="/tmp"))
        self._socket, self._log = self._folder / "control", self._folder / "log"
        try:
            self._log_in(ssh_command(address, self._folder))
        except BaseException:
            self.close()
            raise

    @property
    def is_running(self) -> bool:
        return (process := self._process) is not None and process.poll() is None

    def run(self, command: str) -> Channel | None:
        """Start a command in the user's shell. None if the server refuses another session."""
        try:
            return self._open(lambda control, ends: control.run(command, ends), 3, _ANSWER_SECONDS)
        except TimeoutError as error:
            raise self._close_as_lost() from error

    def forward(self, host: str, port: int, timeout: float) -> Channel | str:
        """A channel to a port, or the server's reason for refusing. May raise `TimeoutError`."""
        with self._retrying:  # only to wait for a retry below
            pass
        found = self._forward(host, port, timeout)
        # The log does not say which reason is ours, so ask again until there is only one.
        while isinstance(found, set) and len(found) > 1:
            with self._retrying:
                found = self._forward(host, port, timeout)
        return "".join(found) if isinstance(found, set) else found

    def forwarded_streams(self) -> ForwardedStreams | None:
        """The streams, which are set up on first use. None if the server forwards no ports."""
        if self._streams is None:
            path = str(self._folder / "input")
            try:
                self._streams = ForwardedStreams(path)
                with closing(MuxClient(str(self._socket), _ANSWER_SECONDS)) as control:
                    self._streams.port = control.listen(path) or 0
            except OSError as error:
                raise self._close_as_lost() from error
        return self._streams if self._streams.port else None

    def check_process(self) -> None:
        """Raise if ssh has ended. This sends nothing to the server."""
        try:
            MuxClient(str(self._socket), _ANSWER_SECONDS).close()
        except OSError as error:
            raise self._close_as_lost() from error

    def check_server(self) -> None:
        """Raise unless the server answers. It refuses port 0 at once."""
        try:
            self._forward("127.0.0.1", 0, _ANSWER_SECONDS)
        except TimeoutError as error:
            raise self._close_as_lost() from error

    def close(self) -> None:
        with self._closing:
            if process := self._process:
                self._process = None
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.communicate()
            if self._streams:
                self._streams.close()
            shutil.rmtree(self._folder, ignore_errors=True)

    def _forward(self, host: str, port: int, timeout: float) -> Channel | set[str]:
        """A channel, or the reasons for all the refusals that ssh logged during the attempt."""
        try:
            log = self._log.open("rb")
        except FileNotFoundError as error:
            raise self._close_as_lost() from error
        with log:
            log.seek(0, os.SEEK_END)
            if channel := self._open(lambda c, ends: c.connect(host, port, ends), 2, timeout):
                return channel
            text = log.read().decode(errors="replace")
        return set(re.findall(r"(?m)^channel \d+: open failed: ([\w ]+)", text))

    def _open(
        self,
        request: Callable[[MuxClient, list[socket.socket]], bool],
        streams: int,
        timeout: float,
    ) -> Channel | None:
        with ExitStack() as unless_opened, ExitStack() as passed_on:
            pairs = [socket.socketpair() for _ in range(streams)]
            ours = [unless_opened.enter_context(pair[0]) for pair in pairs]
            theirs = [passed_on.enter_context(pair[1]) for pair in pairs]
            try:
                control = unless_opened.enter_context(
                    closing(MuxClient(str(self._socket), timeout))
                )
                if not request(control, theirs):
                    return None
            except TimeoutError:
                raise
            except OSError as error:
                raise self._close_as_lost() from error
            unless_opened.pop_all()
            return Channel(control, ours, self.check_process)

    def _close_as_lost(self) -> TransportError:
        self.close()
        return TransportError(f"the connection to {self._address} was lost")

    def _log_in(self, command: SshCommand) -> None:
        argv = command.argv("-N", "-oControlMaster=yes", "-S", str(self._socket))
        log = self._log
        with log.open("ab") as file:
            # In a session of its own, so that Ctrl-C leaves it for the cleanup.
            self._process = process = subprocess.Popen(
                ["/bin/sh", "-c", _UNTIL_STDIN_ENDS, self._folder, *argv],
                stdin=subprocess.PIPE,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )
        deadline = clock.now() + command.login_seconds
        while not self._socket.exists():
            if process.poll() is not None:
                raise TransportError(_explain(command.route, log.read_text(errors="replace")))
            if clock.now() > deadline:
                raise TransportError(
                    f"cannot connect to {self._address}: the login did not finish in "
                    f"{command.login_seconds:g} s. {messages(log.read_text(errors='replace'))}"
                )
            time.sleep(0.005)


def _explain(route: list[SshAddress], log: str) -> str:
    """Explain a failed login, adding what ssh tells only a user at a terminal."""
    *passed, last = re.split(r"(?m)^Authenticated to ", log)
    host, text = route[min(len(passed), len(route) - 1)], messages(log) or "ssh gave no reason"
    key = "".join(re.findall(r"Server host (?:key|certificate): (\S+ [^\s,]+)", last)[:1])
    if "REVOKED HOST KEY" in last:
        return f"the host key of {host} ({key}) is marked @revoked in a known_hosts file"
    if revoked := re.search(r"revoked by file .*", last):
        return f"the host key of {host} ({key}) is {revoked[0]}"
    if changed := re.search(r"(?s)HAS CHANGED.*Offending \S+ key in ([^\n]+)", last):
        forget = "".join(re.findall(r"ssh-keygen -f .*", last)[:1]) or "ssh-keygen -R"
        return (
            f"the host key of {host} has changed: it is {key}, and {changed[1]} has another. "
            "Someone may be intercepting the connection. If the machine was replaced, "
            f"run `{forget}`, then `ssh {host}` once"
        )
    if "Host key verification failed" in last and "revoked keys file" not in last:
        return (
            f"the host key of {host} is unknown: it is {key}. Check that fingerprint with the "
            f"machine's owner, and accept it by running `ssh {host}` once, with a "
            f"UserKnownHostsFile to keep it in. ssh said: {text}"
        )
    if "Permission denied (" in last:
        offered = re.findall(r"Offering public key: (.*?) \S+ SHA256:", last)
        read = filter(os.path.exists, re.findall(r"Trying private key: (.*)", last))
        tried = ", ".join(dict.fromkeys([*offered, *read])) or "none, as none was found"
        problem = (
            "accepted one key, but its AuthenticationMethods ask for more"
            if "with partial success" in last
            else "accepted no key"
        )
        return (
            f"{host} {problem}. Tried: {tried}. Name a key with IdentityFile in ~/.ssh/config, "
            f"or, if it has a passphrase, add it with ssh-add. ssh said: {text}"
        )
    return f"cannot connect to {host}: {text}"
