"""What is sent to a target, and what comes back."""

import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from threading import Event
from typing import Any

from .errors import Cancelled, ProbeError, TimedOut
from .output import Stream, strip_escapes

Word = str | int | os.PathLike[str]
"""One argument of a command."""

READ_LIMIT = 64 * 2**20
"""The largest file or HTTP body that is read."""

# Environment filters, sudo and sshd let `LC_*` through.
MARK_VARIABLE = "LC_SEATRIAL_MARK"
"""seatrial sets this for every command, so that cleanup can find the command's processes."""


@dataclass(frozen=True)
class Command:
    """A program to run, and how to run it."""

    argv: tuple[str, ...]
    env: Mapping[str, str] = field(default_factory=dict[str, str], repr=False)
    stdin: bytes = field(default=b"", repr=False)
    cwd: str | None = None
    timeout: float = 60
    linger: float = 0.2
    """Seconds that its children get to finish writing after it has exited."""
    keep_output: bool = True
    """False: no part of the output is stored or shown, not even in a failure's message."""
    log_output: bool = True
    """False leaves a long output out of the evidence, though a failure may still quote it."""
    title: str = ""
    """Shown in the evidence in place of the command line."""
    mark: str = ""
    """Inherited by every descendant, so that even a detached one can be found."""
    cancel: Event | None = None
    on_output: Callable[[Stream, bytes], None] | None = None

    @property
    def program(self) -> str:
        return self.argv[0].rpartition("/")[2]

    @property
    def is_cancelled(self) -> bool:
        return self.cancel is not None and self.cancel.is_set()

    def check_cancelled(self) -> None:
        if self.is_cancelled:
            raise Cancelled

    def timed_out(self) -> TimedOut:
        return TimedOut(f"`{self.program}` was still running after {round(self.timeout, 1):g} s")


@dataclass(frozen=True)
class CommandResult:
    """A finished command's exit code and output."""

    argv: tuple[str, ...]
    exit_code: int
    """As a shell reports it: 127 for a missing program, 128 + N for death by signal N."""
    raw_stdout: bytes = field(default=b"", repr=False)
    raw_stderr: bytes = field(default=b"", repr=False)
    still_open: bool = False
    """A child process still holds its streams, so more output may follow."""
    keep_output: bool = True

    @cached_property
    def stdout(self) -> str:
        """As text, with its last newline."""
        return self.raw_stdout.decode(errors="replace")

    @cached_property
    def stderr(self) -> str:
        """As text."""
        return self.raw_stderr.decode(errors="replace")

    @cached_property
    def output(self) -> str:
        """Both streams without terminal escapes, for matching markers."""
        return strip_escapes("\n".join(filter(None, (self.stdout, self.stderr))))

    def summary(self, lines: int = 6) -> str:
        """The exit code and the last lines printed."""
        if not self.keep_output:
            return f"exit {self.exit_code}, output not kept"
        last = [line for line in self.output.splitlines() if line.strip()][-lines:]
        return "\n".join([f"exit {self.exit_code}{'' if last else ', no output'}", *last])

    def succeeded(self) -> "CommandResult":
        """Return this result, or raise `ProbeError` unless the command exited 0."""
        if self.exit_code != 0:
            raise self.unreadable("exit 0")
        return self

    def json(self) -> Any:
        """Parse stdout as JSON, or raise `ProbeError`."""
        try:
            return json.loads(self.stdout)
        except (ValueError, RecursionError):
            raise self.unreadable("JSON on stdout") from None

    def unreadable(self, expected: str) -> ProbeError:
        """The error to raise when the output is not what was `expected`."""
        message = f"`{self.label}` gave no usable answer"
        return ProbeError(message, expected=expected, observed=self.summary())

    @property
    def label(self) -> str:
        """The program and its subcommand. An option is named only if it is the only argument."""
        plain = r"[\w.-]+" if len(self.argv) == 2 else r"\w[\w.-]*"
        words = takewhile(re.compile(plain).fullmatch, self.argv[1:5])
        return " ".join([self.argv[0].rpartition("/")[2], *words])


@dataclass(frozen=True)
class HttpRequest:
    """What `Target.request` sends."""

    method: str
    url: str
    headers: Mapping[str, str] = field(default_factory=dict[str, str], repr=False)
    body: bytes = field(default=b"", repr=False)
    timeout: float = 10


@dataclass(frozen=True)
class HttpResponse:
    """The status, the decoded body and the headers of an answer."""

    status: int
    text: str = field(repr=False)
    """The body, decoded by the answer's charset."""
    headers: Mapping[str, str] = field(default_factory=dict[str, str], repr=False, compare=False)
    """The letter case of a name does not matter."""

    def json(self) -> Any:
        """Parse the body as JSON, or raise `ProbeError`."""
        try:
            return json.loads(self.text)
        except (ValueError, RecursionError):
            observed = f"HTTP {self.status}: {self.text}"
            raise ProbeError("the answer is not JSON", expected="JSON", observed=observed) from None


@dataclass(frozen=True)
class Process:
    """A live process on the target."""

    pid: int
    parent: int
    arguments: str = field(repr=False)
    mark: str = ""
    leader: int = field(default=0, compare=False)
    """Its session's leader, or its group's on a system without /proc."""

    def belongs_to(self, leader: int, mark: str) -> bool:
        """Whether it came from the command with that first process and that mark."""
        return self.leader == leader or (bool(mark) and self.mark == mark)


def words_of(argv: Sequence[Word]) -> tuple[str, ...]:
    """A command line as text."""
    if isinstance(argv, str) or not argv:
        raise TypeError('argv is a list of words, such as ["sh", "-c", "echo ok"]')
    return tuple(str(word) if isinstance(word, int) else os.fspath(word) for word in argv)


def sh_argv(script: str, *arguments: str) -> tuple[str, ...]:
    """The command line that runs a POSIX shell script with these arguments."""
    return ("/bin/sh", "-c", script, "sh", *arguments)
