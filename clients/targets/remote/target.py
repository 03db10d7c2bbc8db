"""All that a target does, built on starting a shell and on reaching a port."""

import posixpath
import secrets
import time
from abc import abstractmethod
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from signal import Signals
from typing import TYPE_CHECKING, ClassVar
from urllib.parse import urlsplit

from ..base import Target
from ..errors import Cancelled, ProbeError, TimedOut, TransportError
from ..listening import Listener, Serve
from ..messages import READ_LIMIT, Command, CommandResult, HttpRequest, HttpResponse, Process
from ..process_table import stop_processes
from . import processes, scripts
from .bridge import bridge
from .listener import RemoteListener, far_end_command
from .pipe import Pipe, stdout_of
from .shell import CLEAN_READER, READER, VARIABLE_NAME, Running, Started

if TYPE_CHECKING:
    from docker import APIClient

_TICK = 0.05
_ON_ITS_WAY = 0.3
_CHORE_SECONDS = 60
_URGENT_SECONDS = 20
_READ_ONLY_IN_BASH = ("UID", "EUID", "PPID", "SHELLOPTS", "BASHOPTS", "BASH_VERSINFO")


class RemoteTarget(Target):
    """It connects when first used, and again after a loss. Nothing that was cut off is repeated."""

    name: str
    """Its address, in one spelling."""
    example: ClassVar[str]

    @classmethod
    @abstractmethod
    def at(cls, place: str) -> "RemoteTarget":
        """From what follows the `://`. Raises `ValueError`, with the cause."""

    @abstractmethod
    def _spawn(self, argv: Sequence[str], *, urgent: bool = False) -> Pipe | None:
        """Start a program. None means that there is no room for another just now.

        What ends a command is `urgent`, so that it need not wait for that command's place.
        """

    @abstractmethod
    def _dial(self, host: str, port: int, timeout: float) -> Pipe:
        """Connect to a port, as a program on the target would."""

    @abstractmethod
    def _require_link(self) -> None:
        """Raise if the machine has gone, which then explains why something there ended."""

    @abstractmethod
    def close(self) -> None: ...

    @cached_property
    def _login_environment(self) -> dict[str, str]:
        separator = f"--{secrets.token_hex(8)}--"
        look = Command(("/bin/sh", "-c", scripts.LOGIN_ENVIRONMENT, "sh", separator))
        entries = self._chore(look, reader=READER).stdout.split(separator)[1:-1]
        found = dict(entry.split("=", 1) for entry in entries if "=" in entry)
        if "PATH" not in found:
            raise TransportError(f"the login shell of {self.name} did not show its environment")
        names = [n for n in found if VARIABLE_NAME.fullmatch(n) and n not in _READ_ONLY_IN_BASH]
        return {"HOME": "/"} | {name: found[name] for name in names}

    @property
    def environment(self) -> Mapping[str, str]:
        return self._login_environment

    def execute(self, command: Command) -> CommandResult:
        return self._execute(command, CLEAN_READER, urgent=False)

    def read_file(self, path: str) -> bytes | None:
        result = self._chore(self._script(scripts.READ_FILE, path, str(READ_LIMIT)))
        if result.exit_code == scripts.ABSENT:
            return None
        if result.exit_code != 0:
            raise ProbeError(f"cannot read {path}: {result.stderr.strip()}")
        return result.raw_stdout

    def write_file(self, path: str, content: bytes, *, mode: int = 0o600) -> None:
        arguments = (path, posixpath.dirname(path) or ".", f"{mode:o}")
        result = self._chore(self._script(scripts.WRITE_FILE, *arguments, stdin=content))
        if result.exit_code != 0:
            raise TransportError(f"cannot write {path}: {result.stderr.strip()}")

    def request(self, request: HttpRequest) -> HttpResponse:
        from ..web import send

        url = urlsplit(request.url)
        host, port = url.hostname or "", url.port or (443 if url.scheme == "https" else 80)
        try:
            with bridge(lambda: self._dial(host, port, request.timeout)) as path:
                return send(request, via=path)
        except (ProbeError, TimedOut):
            self._require_link()
            raise

    @contextmanager
    def docker_api(self, host: str, timeout: float) -> Generator["APIClient"]:
        from ..docker_client import DirectClient

        # As Docker's own ssh:// does: it works for every kind of address, and with its rights.
        dial = Command(("docker", "--host", host, "system", "dial-stdio"), self.environment)
        try:
            with (
                bridge(lambda: self._start(dial)) as path,
                DirectClient(f"unix://{path}", timeout) as api,
            ):
                yield api
        except Exception:
            self._require_link()
            raise

    def listen(self, address: str, serve: Serve, *, port: int = 0, mark: str = "") -> Listener:
        if not self.which("python3"):
            raise TransportError(f"{self.name} has no python3, which listening there takes")
        command = Command(far_end_command(address, port), self.environment, mark=mark)
        return RemoteListener(self._start(command), address, serve)

    def processes(self) -> list[Process]:
        listing = self._chore(self._script(processes.LIST), urgent=True)
        if listing.exit_code != 0:
            raise TransportError(f"cannot list processes: {listing.stderr.strip()}")
        return processes.parse_listing(listing.stdout)

    def stop_marked(self, mark: str) -> list[Process]:
        if not mark:
            raise ValueError("an empty mark would match every process")
        return stop_processes(lambda p: p.mark.startswith(mark), self.processes, self._signal)

    @contextmanager
    def claim(self, file_name: str, holder: str) -> Generator[str | None]:
        with closing(self._start(self._script(scripts.LOCK, file_name, holder))) as pipe:
            answer = b""
            for chunk in stdout_of(pipe):
                if (answer := answer + chunk).endswith(b"\n"):
                    break
            word, _, other = answer.decode(errors="replace").strip().partition(" ")
            if word not in ("ours", "busy"):
                raise TransportError(f"{self.name} did not say whether another run holds it")
            yield other if word == "busy" else None

    def _script(self, text: str, *arguments: str, stdin: bytes = b"") -> Command:
        argv = ("/bin/sh", "-c", text, "sh", *arguments)
        return Command(argv, self.environment, stdin, timeout=_CHORE_SECONDS)

    def _chore(
        self, command: Command, *, reader: Sequence[str] = CLEAN_READER, urgent: bool = False
    ) -> CommandResult:
        """Run a command of our own. If that hangs, it is not the product that is slow."""
        try:
            return self._execute(command, reader, urgent=urgent)
        except TimedOut as error:
            raise TransportError(f"{self.name} does not answer") from error

    def _start(self, command: Command) -> Pipe:
        """Start a program to talk to. It must end when its stdin does."""
        deadline = time.monotonic() + _CHORE_SECONDS
        return Started(self._wait_for_room(command, CLEAN_READER, deadline, False), command)

    def _execute(self, command: Command, reader: Sequence[str], *, urgent: bool) -> CommandResult:
        seconds = min(command.timeout, _URGENT_SECONDS) if urgent else command.timeout
        deadline = time.monotonic() + seconds
        running = Running(self._wait_for_room(command, reader, deadline, urgent), command)
        with closing(running):
            try:
                while not running.over.wait(_TICK):
                    _require_wanted(command)
                    if time.monotonic() >= deadline:
                        raise command.timed_out()
            except BaseException:
                if not urgent:
                    self._end(running, command.mark)
                raise
            if not running.shell.codes:
                self._require_link()
            still_open = not running.shell_exits(command.linger + _ON_ITS_WAY)
            result = running.result(still_open)
            if still_open and running.shell.pid and not urgent:
                # It would hold its place for as long as the daemon lives.
                with suppress(TransportError):
                    self._signal([running.shell.pid], Signals.SIGKILL)
            return result

    def _wait_for_room(
        self, command: Command, reader: Sequence[str], deadline: float, urgent: bool
    ) -> Pipe:
        while (pipe := self._spawn(reader, urgent=urgent)) is None:
            _require_wanted(command)
            if time.monotonic() >= deadline:
                raise TransportError(f"{self.name} had no room for `{command.program}` in time")
            time.sleep(_TICK / 5)
        return pipe

    def _end(self, running: Running, mark: str) -> None:
        # Until the shell has given its pid, it may be about to start the command.
        give_up = time.monotonic() + _URGENT_SECONDS
        while (leader := running.shell.pid) is None:
            if running.over.wait(_TICK) or time.monotonic() > give_up:
                raise TransportError(f"{self.name} does not answer")
        stop_processes(lambda other: other.belongs_to(leader, mark), self.processes, self._signal)

    def _signal(self, pids: Iterable[int], number: Signals) -> None:
        words = (number.name.removeprefix("SIG"), *map(str, pids))
        self._chore(self._script('kill -s "$@"', *words), urgent=True)


def _require_wanted(command: Command) -> None:
    if command.is_cancelled:
        raise Cancelled
