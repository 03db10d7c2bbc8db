"""Runs one command on this machine, within its deadline."""

import os
import selectors
import subprocess
import time
from contextlib import suppress
from threading import Thread
from typing import IO, cast

from .capture import Capture
from .errors import Cancelled, TransportError
from .messages import MARK_VARIABLE, Command, CommandResult, Stream
from .process_table import stop_processes

_TICK = 0.05
_LINGER = 0.2
"""After the command exits, how long its pipes are still read while a child holds them open."""
_CHUNK = 2**16


def spawn(command: Command) -> CommandResult:
    if command.cwd is not None and not os.access(command.cwd, os.X_OK):
        raise TransportError(f"cannot enter the folder {command.cwd}")
    try:
        process = subprocess.Popen(
            command.argv,
            executable=_program(command),
            env={**command.env, MARK_VARIABLE: command.mark},
            cwd=command.cwd,
            stdin=subprocess.PIPE if command.stdin else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
        )
    except OSError as error:
        return _not_started(command, error)

    pipes = _Pipes(process, command)
    try:
        _wait(process, pipes, command)
    except BaseException:
        stop_processes(lambda other: other.belongs_to(process.pid, command.mark))
        process.poll()
        raise
    finally:
        pipes.finish()
    code = process.returncode
    return CommandResult(command.argv, 128 - code if code < 0 else code, *pipes.contents())


def _program(command: Command) -> str | None:
    """Where it is on the PATH, if that is plain. Popen's own search costs a tenth of a start."""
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
    message = os.fsencode(f"{command.argv[0]}: {error.strerror}\n")
    if command.on_output:
        command.on_output("stderr", message)
    code = 127 if isinstance(error, FileNotFoundError) else 126
    return CommandResult(command.argv, code, b"", message)


def _wait(process: subprocess.Popen[bytes], pipes: "_Pipes", command: Command) -> None:
    deadline = time.monotonic() + command.timeout
    while process.poll() is None:
        if command.cancel is not None and command.cancel.is_set():
            raise Cancelled
        if time.monotonic() >= deadline:
            raise command.timed_out()
        if pipes.open:
            pipes.pump(_TICK)
        else:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_TICK)


class _Pipes:
    """Feeds stdin and drains both outputs together, so that no full pipe can stall the command."""

    def __init__(self, process: subprocess.Popen[bytes], command: Command) -> None:
        self._on_output = command.on_output
        self._unsent = memoryview(command.stdin)
        self._captures: dict[Stream, Capture] = {"stdout": Capture(), "stderr": Capture()}
        self._selector = selectors.PollSelector()
        for name in ("stdin", "stdout", "stderr"):
            if pipe := getattr(process, name):
                os.set_blocking(pipe.fileno(), False)
                event = selectors.EVENT_WRITE if name == "stdin" else selectors.EVENT_READ
                self._selector.register(pipe, event, name)

    @property
    def open(self) -> bool:
        return bool(self._selector.get_map())

    def pump(self, timeout: float | None, *, keep: bool = True) -> None:
        for key, _ in self._selector.select(timeout):
            more = self._send(key.fd) if key.data == "stdin" else self._read(key, keep)
            if not more:
                self._selector.unregister(key.fileobj)
                cast(IO[bytes], key.fileobj).close()

    def finish(self) -> None:
        until = time.monotonic() + _LINGER
        while self.open:
            self.pump(_TICK)
            if time.monotonic() > until:
                break
        if self.open:
            # A daemon kept the pipes. Closing them would kill it at its next write.
            Thread(target=self._discard, daemon=True).start()

    def contents(self) -> tuple[bytes, bytes]:
        return self._captures.pop("stdout").content(), self._captures.pop("stderr").content()

    def _send(self, descriptor: int) -> bool:
        try:
            self._unsent = self._unsent[os.write(descriptor, self._unsent[:_CHUNK]) :]
        except BrokenPipeError:
            return False
        except BlockingIOError:
            pass
        return len(self._unsent) > 0

    def _read(self, key: selectors.SelectorKey, keep: bool) -> bool:
        chunk = os.read(key.fd, _CHUNK)
        if chunk and keep:
            self._captures[key.data].add(chunk)
            if self._on_output:
                self._on_output(key.data, chunk)
        return bool(chunk)

    def _discard(self) -> None:
        while self.open:
            self.pump(None, keep=False)
