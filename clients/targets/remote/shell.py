"""Starts a command through a shell on another machine, and follows it there.

The command line that sshd or Docker sees is always the same. The real command and its
environment follow on stdin, where no other user of the machine can read them.
"""

import os
import re
import secrets
import shlex
from collections.abc import Iterator
from contextlib import suppress
from threading import Event, Lock, Thread

from .. import clock
from ..errors import TransportError
from ..models import MARK_VARIABLE, Command, CommandResult
from ..output import STREAMS, OutputBuffer, Stream
from .limit_marks import set_limit
from .pipe import CHUNK, Output, Pipe

GREETING = b"seatrial-ready-"
# It greets on both streams, and runs the first line that starts with a colon. `read` takes one byte
# at a time, so it leaves the rest of stdin to the command. csh and fish pass this on unchanged,
# since it has no `!`, backslash or line break.
READER = (
    "/bin/sh",
    "-c",
    "printf %s- seatrial ready; printf %s- seatrial ready >&2; while IFS= read -r line; do "
    'case $line in :*) eval "$(printf %b "$line")"; exit; esac; done',
)
CLEAN_READER = ("env", "-i", *READER)

VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")

_TICK = 0.05
_BEGIN = 'say() { printf \'%s%s;\' "$note" "$1"; }; say $$; say $$ >&2\n'
# A note with the exit status follows the output on both streams, to show that all has arrived.
# A second note says that no process holds the stream any more. The end of the pipe cannot say so:
# a lost connection ends it too, and a job of the user's startup files may keep it open.
# The second `cat` discards a daemon's output after we have disconnected.
# The traps protect the relay from a command that signals its whole process group.
_MONITOR = """
trap '' HUP INT TERM
relay() { PATH=$PATH:/usr/bin:/bin; cat || exec cat >/dev/null; say end; }
{ {
  if enter; then (trap - HUP INT TERM; start 2>&4 3>&- 4>&-); code=$?; else code=folder; fi
  say $code; say $code >&4
} 4>&1 >&3 2>/dev/null | relay >&2 3>&-; } 3>&1 | relay
"""


class ShellPipe(Pipe):
    """Sends a command to `READER`, and filters the login's output and our notes from its output."""

    def __init__(self, pipe: Pipe, command: Command, *, monitor: bool = False) -> None:
        self.pid: int | None = None
        """The PID of the shell, which leads the command's session."""
        self.codes: dict[Stream, str] = {}
        self.ended: set[Stream] = set()
        """The streams that no process holds any more, and that have been read whole."""
        self.noise = bytearray()
        self._pipe = pipe
        self._monitor = monitor
        self._note = f"\x01{secrets.token_hex(8)}:".encode()
        try:
            pipe.send(_as_line(_script(command, self._note.decode(), monitor)))
        except OSError:
            pass  # the outputs say why
        except BaseException:
            pipe.close()
            raise

    def send(self, data: bytes) -> None:
        self._pipe.send(data)

    def end_input(self) -> None:
        self._pipe.end_input()

    def outputs(self) -> list[Output]:
        return [self._filter(output) for output in self._pipe.outputs()]

    def close(self) -> None:
        self._pipe.close()

    def _filter(self, output: Output) -> Output:
        held: dict[Stream, bytes] = {"stdout": b"", "stderr": b""}
        begun: set[Stream] = set()
        for stream, chunk in output:
            data, held[stream] = held[stream] + chunk, b""
            if stream not in begun:
                noise, pid, data = self._split(data)
                self.noise = (self.noise + noise)[-CHUNK:]
                if pid is None:
                    held[stream] = data
                    continue
                self.pid = int(pid)
                begun.add(stream)
            while self._monitor and stream not in self.ended:
                data, note, rest = self._split(data)
                yield stream, data
                if note is None:
                    held[stream] = rest
                    break
                if stream in self.codes:
                    self.ended.add(stream)
                else:
                    self.codes[stream] = note
                data = rest
                yield stream, b""  # so that the reader looks at `codes` and `ended`
            if data and not self._monitor:
                yield stream, data

    def _split(self, data: bytes) -> tuple[bytes, str | None, bytes]:
        """The data before a note, the note's value, and the rest, which may hold a partial note."""
        before, note, after = data.partition(self._note)
        if note:
            value, end, rest = after.partition(b";")
            return (before, value.decode(), rest) if end else (before, None, note + after)
        at = data.rfind(self._note[:1], -len(self._note))
        if at >= 0 and self._note.startswith(data[at:]):
            return data[:at], None, data[at:]
        return data, None, b""


class RemoteJob:
    """Feeds a command's stdin and collects its output, in threads."""

    def __init__(self, pipe: Pipe, command: Command) -> None:
        self.shell = ShellPipe(pipe, command, monitor=True)
        self.done = Event()
        """Set once the command has ended, or the connection to it is lost."""
        self._drained = Event()
        self._command = command
        self._buffers = {stream: OutputBuffer() for stream in STREAMS}
        self._failure: BaseException | None = None
        self._closed = False
        self._lock = Lock()
        outputs = self.shell.outputs()
        self._open_outputs = len(outputs)
        for output in outputs:
            Thread(target=self._read, args=(output,), daemon=True).start()
        Thread(target=self._feed, daemon=True).start()

    @property
    def still_open(self) -> bool:
        """Whether a process that the command left may yet print something."""
        return len(self.shell.ended) < len(self._buffers)

    def linger(self) -> None:
        """Give the processes that the command left their time to finish printing."""
        until = clock.now() + self._command.linger
        while not self._drained.wait(_TICK):
            if clock.now() > until or self._command.is_cancelled:
                return

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self.shell.close()

    def result(self) -> CommandResult:
        command, codes = self._command, self.shell.codes
        if len(codes) < len(self._buffers):
            raise self._failure or TransportError(self._why_no_status())
        if self._failure and self.still_open:
            raise self._failure
        if codes["stdout"] == "folder":
            raise TransportError(f"cannot enter the folder {command.cwd}")
        with self._lock:
            still_open = self.still_open
            stdout, stderr = (capture.content() for capture in self._buffers.values())
        return CommandResult(command.argv, int(codes["stdout"]), stdout, stderr, still_open)

    def _why_no_status(self) -> str:
        if self.shell.pid is not None:
            return f"the shell that ran `{self._command.program}` was killed"
        text = self.shell.noise.replace(GREETING, b"").decode(errors="replace").strip()[-300:]
        return f"/bin/sh did not start on the target: {text or 'it gave no reason'}"

    def _feed(self) -> None:
        with suppress(OSError):  # the command need not read all that it is given
            for chunk in _chunks(self._command.stdin):
                self.shell.send(chunk)
            self.shell.end_input()

    def _read(self, output: Output) -> None:
        try:
            for stream, chunk in output:
                self._take(stream, chunk)
        except BaseException as error:
            self._failure = error
        with self._lock:
            self._open_outputs -= 1
            if self._failure or not self._open_outputs:
                self.done.set()
                self._drained.set()

    def _take(self, stream: Stream, chunk: bytes) -> None:
        with self._lock:
            if chunk and not self._closed:
                self._buffers[stream].add(chunk)
                if self._command.on_output:
                    self._command.on_output(stream, chunk)
            if len(self.shell.codes) == len(self._buffers):
                self.done.set()
            if not self.still_open:
                self._drained.set()


def _chunks(data: bytes) -> Iterator[bytes]:
    return (data[at : at + CHUNK] for at in range(0, len(data), CHUNK))


def _script(command: Command, note: str, monitor: bool) -> str:
    variables = {**command.env, MARK_VARIABLE: command.mark}
    for name in variables:
        if not VARIABLE_NAME.fullmatch(name):
            raise ValueError(f"a shell cannot pass on a variable called {name!r}")
    exports = shlex.join(f"{name}={value}" for name, value in variables.items())
    words = shlex.join(command.argv)
    enter = "true" if command.cwd is None else f"cd -- {shlex.quote(command.cwd)}"
    limit = set_limit(command.mark) if command.mark else "true"
    return (
        f":; note={shlex.quote(note)}\n"
        f"enter() {{ {enter}; }}\n"
        f"start() {{ {limit}; unset PWD OLDPWD SHLVL; export {exports}; exec {words}; }}\n"
        f"{_BEGIN}{_MONITOR if monitor else 'enter && start'}"
    )


def _as_line(script: str) -> bytes:
    """Encode a script for `printf %b`. Some shells' `read` garbles all but ASCII."""
    if "\0" in script:
        raise ValueError("embedded null byte")
    line = re.sub(rb"[^ -\[\]-~]", lambda found: rb"\0%03o" % found[0][0], os.fsencode(script))
    return line + b"\n"
