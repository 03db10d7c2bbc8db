"""Runs one command on this machine, within its deadline."""

import errno
import os
import select
import subprocess
from contextlib import suppress
from threading import Thread

from .. import clock
from ..errors import TransportError
from ..models import MARK_VARIABLE, Command, CommandResult
from ..output import STREAMS, OutputBuffer, Stream
from ..processes import remember_session, stop_processes

_TICK = 0.05
_CHUNK = 2**16


def spawn(command: Command) -> CommandResult:
    """Run the command in a new session. On a timeout or a cancellation, kill its children too."""
    if command.cwd is not None and not os.access(command.cwd, os.X_OK):
        raise TransportError(f"cannot enter the folder {command.cwd}")
    pipes = _Pipes(command)
    try:
        process = _start(command, pipes)
    except BaseException as error:
        pipes.close()
        if isinstance(error, OSError):
            return _not_started(command, error)
        raise

    try:
        _wait(process, pipes, command)
    except BaseException:
        stop_processes(lambda other: other.belongs_to(process.pid, command.mark))
        process.poll()
        raise
    finally:
        still_open = pipes.finish()
    remember_session(process.pid, command.mark)
    code = 128 - process.returncode if process.returncode < 0 else process.returncode
    return CommandResult(command.argv, code, *pipes.contents(), still_open)


def _start(command: Command, pipes: "_Pipes") -> subprocess.Popen[bytes]:
    """Uses bare descriptors, because Popen's own pipes take a third of the time to start."""
    theirs: list[int] = []
    try:
        for stream in (None, "stdout", "stderr"):
            theirs.append(pipes.add(stream))
        return subprocess.Popen(
            command.argv,
            executable=_find_program(command),
            env={**command.env, MARK_VARIABLE: command.mark},
            cwd=command.cwd,
            stdin=theirs[0],
            stdout=theirs[1],
            stderr=theirs[2],
            start_new_session=True,
        )
    finally:
        for descriptor in theirs:
            os.close(descriptor)


def _find_program(command: Command) -> str | None:
    """Its first match on the PATH. Popen's own search would skip a broken one, and is slower."""
    name = command.argv[0]
    for folder in command.env.get("PATH", "").split(":") if "/" not in name else ():
        if not folder.startswith("/"):
            break
        if os.access(path := f"{folder}/{name}", os.X_OK):
            return None if os.access(f"{path}/.", os.F_OK) else path
    return None


def _not_started(command: Command, error: OSError) -> CommandResult:
    if error.filename is None:  # the machine is out of processes or descriptors
        raise TransportError(f"cannot start {command.argv[0]}: {error.strerror}") from error
    name, folders = command.argv[0], command.env.get("PATH", "").split(":")
    is_searched = "/" not in name and error.filename == name
    if is_searched and not any(os.path.lexists(f"{folder}/{name}") for folder in folders):
        # A folder on the PATH that cannot be read makes the search end in "permission denied".
        error = FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
    message = os.fsencode(f"{name}: {error.strerror}\n")
    if command.on_output:
        command.on_output("stderr", message)
    code = 127 if isinstance(error, FileNotFoundError) else 126
    return CommandResult(command.argv, code, b"", message)


def _wait(process: subprocess.Popen[bytes], pipes: "_Pipes", command: Command) -> None:
    deadline = clock.now() + command.timeout
    while True:
        if pipes.open:
            pipes.pump(_TICK)
        else:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_TICK)
        if process.poll() is not None:
            return
        command.check_cancelled()
        if clock.now() >= deadline:
            raise command.timed_out()


class _Pipes:
    """Feeds stdin and drains both outputs together, so that no full pipe can stall the command."""

    def __init__(self, command: Command) -> None:
        self._command = command
        self._unsent = memoryview(command.stdin)
        self._buffers = {stream: OutputBuffer() for stream in STREAMS}
        self._poll = select.poll()
        self.open: dict[int, Stream | None] = {}
        """The stream of each descriptor that we hold. None is stdin."""

    def add(self, stream: Stream | None) -> int:
        """Open the pipe for a stream, and return the command's end of it."""
        if not (stream or self._unsent):
            return os.open(os.devnull, os.O_RDWR)
        reading, writing = os.pipe()
        ours, theirs = (reading, writing) if stream else (writing, reading)
        self.open[ours] = stream
        self._poll.register(ours, select.POLLIN if stream else select.POLLOUT)
        if not stream:
            os.set_blocking(ours, False)
        return theirs

    def pump(self, timeout: float | None, *, keep: bool = True) -> None:
        for descriptor, _ in self._poll.poll(timeout and timeout * 1000):
            stream = self.open[descriptor]
            if not (self._read(descriptor, stream, keep) if stream else self._send(descriptor)):
                self._poll.unregister(descriptor)
                del self.open[descriptor]
                os.close(descriptor)

    def close(self) -> None:
        while self.open:
            os.close(self.open.popitem()[0])

    def finish(self) -> bool:
        """Read the remaining output, and return whether a daemon still holds it open."""
        until = clock.now() + self._command.linger
        while self.open:
            self.pump(_TICK)
            if clock.now() > until or self._command.is_cancelled:
                break
        # A pipe's last output and its end take a read each, and only then is it known to be closed.
        self.pump(0)
        self.pump(0)
        if not self.open:
            return False
        still_open = any(self.open.values())
        # Closing the pipes would kill the daemon at its next write.
        Thread(target=self._discard, daemon=True).start()
        return still_open

    def contents(self) -> tuple[bytes, bytes]:
        return self._buffers.pop("stdout").content(), self._buffers.pop("stderr").content()

    def _send(self, descriptor: int) -> bool:
        try:
            self._unsent = self._unsent[os.write(descriptor, self._unsent[:_CHUNK]) :]
        except BrokenPipeError:
            return False
        except BlockingIOError:
            pass
        return len(self._unsent) > 0

    def _read(self, descriptor: int, stream: Stream, keep: bool) -> bool:
        chunk = os.read(descriptor, _CHUNK)
        if chunk and keep:
            self._buffers[stream].add(chunk)
            if self._command.on_output:
                self._command.on_output(stream, chunk)
        return bool(chunk)

    def _discard(self) -> None:
        while self.open:
            self.pump(None, keep=False)
