"""The base class of the targets on other machines."""

import posixpath
import secrets
import sys
import time
from abc import abstractmethod
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from signal import Signals
from threading import Lock
from typing import TYPE_CHECKING, ClassVar
from urllib.parse import urlsplit

from .. import clock
from ..base import Target
from ..errors import ProbeError, TimedOut, TransportError
from ..listener import Listener, Serve
from ..models import READ_LIMIT, Command, CommandResult, HttpRequest, HttpResponse, Process, sh_argv
from ..processes import has_mark, stop_processes
from . import processes, scripts
from .limit_marks import KnownMarks
from .listener import RemoteListener, relay_script_command
from .lock import RemoteLock
from .pipe import Pipe, bridge
from .shell import CLEAN_READER, READER, VARIABLE_NAME, RemoteJob, ShellPipe

if TYPE_CHECKING:
    from docker import APIClient

_TICK = 0.05
_SCRIPT_SECONDS = 60
_PROFILE_SECONDS = 60
_URGENT_SECONDS = 20
_READ_ONLY_IN_BASH = ("UID", "EUID", "PPID", "SHELLOPTS", "BASHOPTS", "BASH_VERSINFO")


class RemoteTarget(Target):
    """A target that is built on two operations: starting a program and connecting to a port.

    It connects on first use, and again after a loss. An interrupted command is never repeated.
    """

    name: str
    """Its canonical address."""
    example: ClassVar[str]

    def __init__(self) -> None:
        self._marks = KnownMarks()
        self._lock: tuple[Command, RemoteLock] | None = None
        """The target's lock and the command that took it, while it is claimed."""
        self._locking = Lock()

    @classmethod
    @abstractmethod
    def at(cls, place: str) -> "RemoteTarget":
        """Make a target from the address after `://`, or raise `ValueError`."""

    @classmethod
    def terminal_command(cls, place: str, env: Mapping[str, str], argv: Sequence[str]) -> list[str]:
        """The user's own command that runs `argv` there, or else a shell, with these variables."""
        inner = argv or ["sh", "-c", 'exec "${SHELL:-/bin/sh}"']
        assignments = [f"{name}={value}" for name, value in env.items()]
        return cls._login_command(place, ["env", *assignments, *inner], sys.stdin.isatty())

    @classmethod
    @abstractmethod
    def _login_command(cls, place: str, argv: Sequence[str], has_terminal: bool) -> list[str]:
        """The command of an ordinary client that runs `argv` on the machine at this address."""

    @abstractmethod
    def _spawn(
        self, argv: Sequence[str], check_cancelled: Callable[[], None], *, urgent: bool = False
    ) -> Pipe | None:
        """Start a program, or return None if no session is free.

        A program that stops a command is `urgent`, and must not wait for that command's session.
        `check_cancelled` is called while waiting, and raises to end the wait.
        """

    @abstractmethod
    def _dial(self, host: str, port: int, timeout: float) -> Pipe:
        """Connect to a port, as a program on the target would."""

    @abstractmethod
    def _check_alive(self) -> None:
        """Raise `TransportError` if the machine can no longer be reached."""

    @abstractmethod
    def close(self) -> None: ...

    def _busy_error(self, program: str) -> TransportError:
        return TransportError(f"{self.name} had no session free for `{program}`")

    def _read_variables(self, script: str, *, urgent: bool) -> dict[str, str]:
        """Run a script that prints the environment. The result is empty if it hangs."""
        separator = f"--{secrets.token_hex(8)}--"
        command = Command(sh_argv(script, separator), timeout=_PROFILE_SECONDS)
        try:
            entries = self._execute(command, READER, urgent=urgent).stdout.split(separator)[1:-1]
        except TimedOut:
            return {}
        found = dict(entry.split("=", 1) for entry in entries if "=" in entry)
        names = [n for n in found if VARIABLE_NAME.fullmatch(n) and n not in _READ_ONLY_IN_BASH]
        return {"HOME": "/"} | {name: found[name] for name in names}

    @cached_property
    def _plain_environment(self) -> dict[str, str]:
        """The environment of `ssh HOST COMMAND` or `docker exec`, which read no profile."""
        found = self._read_variables(scripts.PLAIN_ENVIRONMENT, urgent=True)
        if "PATH" not in found:
            raise TransportError(f"the shell of {self.name} did not show its environment")
        return found

    @cached_property
    def _login_environment(self) -> dict[str, str]:
        # A container's image sets its PATH, which a login there would only reset.
        if "SSH_CONNECTION" not in (plain := self._plain_environment):
            return plain
        found = self._read_variables(scripts.LOGIN_ENVIRONMENT, urgent=False)
        # A profile that exits or hangs does not stop `ssh HOST true` either.
        return found if "PATH" in found else plain

    @property
    def environment(self) -> Mapping[str, str]:
        return self._login_environment

    def execute(self, command: Command) -> CommandResult:
        return self._execute(command, CLEAN_READER, urgent=False)

    def read_file(self, path: str) -> bytes | None:
        result = self._run_own(self._script(scripts.READ_FILE, path, str(READ_LIMIT)))
        if result.exit_code == scripts.ABSENT:
            return None
        if result.exit_code != 0:
            raise ProbeError(f"cannot read {path}: {result.stderr.strip()}")
        return result.raw_stdout

    def write_file(self, path: str, content: bytes, *, mode: int = 0o600) -> None:
        arguments = (path, posixpath.dirname(path) or ".", f"{mode:o}")
        result = self._run_own(self._script(scripts.WRITE_FILE, *arguments, stdin=content))
        if result.exit_code != 0:
            raise TransportError(f"cannot write {path}: {result.stderr.strip()}")

    def request(self, request: HttpRequest) -> HttpResponse:
        from ..http import send

        self._renew_lock()
        url = urlsplit(request.url)
        host, port = url.hostname or "", url.port or (443 if url.scheme == "https" else 80)
        try:
            with bridge(lambda: self._dial(host, port, request.timeout)) as path:
                return send(request, via=path)
        except (ProbeError, TimedOut):
            self._check_alive()
            raise

    @contextmanager
    def docker_api(self, host: str, timeout: float) -> Generator["APIClient"]:
        from ..docker.client import DirectClient

        with self.docker_socket(host) as url, DirectClient(url, timeout, {}) as api:
            yield api

    @contextmanager
    def docker_socket(self, host: str | None) -> Generator[str]:
        """Yield a local unix:// address for a Docker engine on the target, or its default one."""
        # As Docker's own ssh:// does: it works for every kind of address, and with its rights.
        argv = ("docker", *(("--host", host) if host else ()), "system", "dial-stdio")
        dial = Command(argv, self.environment)
        try:
            with bridge(lambda: self._start(dial)) as path:
                yield f"unix://{path}"
        except Exception:
            self._check_alive()
            raise

    def listen(self, address: str, serve: Serve, *, port: int = 0, mark: str = "") -> Listener:
        if not self.which("python3"):
            raise TransportError(f"{self.name} has no python3, which is needed to listen there")
        command = Command(relay_script_command(address, port), self.environment, mark=mark)
        return RemoteListener(self._start(command), address, serve)

    def processes(self) -> list[Process]:
        listing = self._run_urgent(processes.LIST)
        if listing.exit_code != 0:
            raise TransportError(f"cannot list processes: {listing.stderr.strip()}")
        return processes.parse_listing(listing.stdout, self._marks)

    def stop_marked(self, mark: str) -> list[Process]:
        self._marks.add(mark)
        return stop_processes(has_mark(mark), self.processes, self._signal)

    @contextmanager
    def claim(self, file_name: str, holder: str) -> Generator[str | None]:
        script = self._script(scripts.LOCK, file_name, holder)
        command = replace(script, mark=f"lock-{secrets.token_hex(8)}.")
        lock = self._take_lock(command)
        self._lock = (command, lock) if lock.other is None else None
        try:
            yield lock.other
        finally:
            with self._locking:
                (self._lock[1] if self._lock else lock).close()
                self._lock = None

    def _take_lock(self, command: Command) -> RemoteLock:
        pipe = self._get_session(command, CLEAN_READER, urgent=True)
        return RemoteLock(ShellPipe(pipe, command), self.name)

    def _renew_lock(self) -> None:
        """Take the target's lock again if a lost connection has dropped it."""
        with self._locking:
            if not (self._lock and self._lock[1].dropped.is_set()):
                return
            command, lock = self._lock
            lock.close()
            # If the target has not noticed the loss, our earlier shell still has the lock.
            self.stop_marked(command.mark)
            if (lock := self._take_lock(command)).other is not None:
                lock.close()
                raise TransportError(
                    f"the connection to {self.name} was lost, and {lock.other or 'another run'} "
                    "has taken the target since"
                )
            self._lock = (command, lock)

    def _script(self, text: str, *arguments: str, stdin: bytes = b"") -> Command:
        return Command(sh_argv(text, *arguments), self.environment, stdin, timeout=_SCRIPT_SECONDS)

    def _run_urgent(self, text: str, *arguments: str) -> CommandResult:
        """Run a script that finds or ends processes, which may be those of a hanging profile."""
        command = Command(sh_argv(text, *arguments), self._plain_environment)
        return self._run_own(command, urgent=True)

    def _run_own(self, command: Command, *, urgent: bool = False) -> CommandResult:
        """Run one of seatrial's own commands. A timeout is not blamed on the product."""
        try:
            return self._execute(command, CLEAN_READER, urgent=urgent)
        except TimedOut as error:
            raise TransportError(f"{self.name} does not answer") from error

    def _start(self, command: Command) -> Pipe:
        """Start a program to talk to. It must end when its stdin does."""
        return ShellPipe(self._get_session(command, CLEAN_READER, urgent=False), command)

    def _execute(self, command: Command, reader: Sequence[str], *, urgent: bool) -> CommandResult:
        running = RemoteJob(self._get_session(command, reader, urgent=urgent), command)
        # The deadline starts here, so that the login does not count against it.
        seconds = min(command.timeout, _URGENT_SECONDS) if urgent else command.timeout
        deadline = clock.now() + seconds
        with closing(running):
            try:
                while not running.done.wait(_TICK):
                    command.check_cancelled()
                    if clock.now() >= deadline:
                        raise command.timed_out()
            except BaseException:
                if not urgent:
                    self._kill(running, command.mark)
                raise
            if not running.shell.codes:
                self._check_alive()
            running.linger()
            if running.still_open and running.shell.codes and running.shell.pid and not urgent:
                # The shell would hold its session for as long as the daemon lives. This round
                # trip also gives the last of the output time to arrive.
                with suppress(TransportError):
                    self._signal([running.shell.pid], Signals.SIGKILL)
            return running.result()

    def _get_session(self, command: Command, reader: Sequence[str], *, urgent: bool) -> Pipe:
        """An `urgent` command only lists processes or stops our own, so it needs no lock."""
        self._marks.add(command.mark)
        deadline = clock.now() + max(command.timeout, _SCRIPT_SECONDS)
        while (pipe := self._spawn(reader, command.check_cancelled, urgent=urgent)) is None:
            command.check_cancelled()
            if clock.now() >= deadline:
                raise self._busy_error(command.program)
            time.sleep(_TICK / 5)
        try:
            if not urgent:
                self._renew_lock()  # only now, since `_spawn` may have connected again
        except BaseException:
            pipe.close()
            raise
        return pipe

    def _kill(self, running: RemoteJob, mark: str) -> None:
        # Until the shell has given its pid, it may be about to start the command.
        deadline = clock.now() + _URGENT_SECONDS
        while (leader := running.shell.pid) is None:
            if running.done.wait(_TICK) or clock.now() > deadline:
                raise TransportError(f"{self.name} does not answer")
        stop_processes(lambda other: other.belongs_to(leader, mark), self.processes, self._signal)

    def _signal(self, pids: Iterable[int], number: Signals) -> None:
        words = (number.name.removeprefix("SIG"), *map(str, pids))
        self._run_urgent('kill -s "$@"', *words)
