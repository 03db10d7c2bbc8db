"""A step's evidence file: what it ran, what came back, and what it expected.

Lines of stdout start with `|`, and lines of stderr with `!`. From a long stream, the first 1 MiB
and at least the last 250 kB are kept.
"""

import json
from collections.abc import Callable
from io import FileIO
from pathlib import Path, PurePosixPath
from threading import Lock
from typing import Literal

from ...clients.targets import CUT_NOTICE
from ...clients.targets.output import Stream
from ..files.jsonl import write_all
from ..journal.writer import Journal, shorten
from ..redaction.redactor import RedactedStream, Redactor

HEAD_BYTES = 2**20
TAIL_BYTES = 2**18
"""How much of each stream of each command is kept."""


class Evidence:
    """A step's log file. It is created at the first write, and takes only redacted text."""

    def __init__(self, journal: Journal, name: str, mode: Literal["a", "w"] = "a") -> None:
        self._mode: Literal["a", "w"] = mode
        self.redactor = journal.redactor
        self._journal = journal
        self._name = name
        self._file: FileIO | None = None
        self._attached: list[str] = []
        self._closed = False
        self._lock = Lock()

    @property
    def paths(self) -> list[str]:
        """The files written, relative to the run's folder."""
        return ([self._name] if self._file else []) + self._attached

    def note(self, title: str, body: str = "") -> None:
        """Redact a text and add it."""
        text = self.redactor.redact(f"{title}\n{body}".rstrip("\n"))
        self.write_redacted(f"{shorten(text, HEAD_BYTES)}\n")

    def write_redacted(self, text: str) -> None:
        """Add a text that is redacted already. A failure to write is noted in the journal."""
        with self._lock:
            if not text or self._closed or self._journal.folder is None:
                return
            try:
                self._file = self._file or _open(f"{self._journal.folder}/{self._name}", self._mode)
                write_all(self._file.fileno(), text.encode(errors="replace"))
            except OSError as error:
                self._journal.write_error = self._journal.write_error or error

    def write_beside(self, file_name: str, text: str) -> list[str]:
        """Write a file of its own into the same folder, and return its path if there is one.

        An earlier file of that name stays, and this one gets a number: `name-2.json`.
        """
        first = path = PurePosixPath(self._name).with_name(file_name)
        number = 1
        while self._journal.folder and Path(self._journal.folder, path).exists():
            number += 1
            path = first.with_stem(f"{first.stem}-{number}")
        other = Evidence(self._journal, str(path), "w")
        other.note(text)
        other.close()
        return other.paths

    def attach(self, path: str, document: object) -> list[str]:
        """Add a JSON file. Its texts are redacted one by one, so that it stays JSON."""
        other = Evidence(self._journal, path, "w")
        other.write_redacted(json.dumps(self.redactor.redact_data(document), indent=2) + "\n")
        other.close()
        self._attached += other.paths
        return other.paths

    def close(self) -> None:
        """Close the file. Later writes are dropped."""
        with self._lock:
            self._closed = True
            try:
                if self._file:
                    self._file.close()
            except OSError as error:
                self._journal.write_error = self._journal.write_error or error


def _open(path: str, mode: Literal["a", "w"]) -> FileIO:
    try:
        return FileIO(path, mode)
    except FileNotFoundError:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        return FileIO(path, mode)


class OutputLog:
    """Streams a command's output into the evidence: `|` before stdout, `!` before stderr."""

    def __init__(self, evidence: Evidence, echo: Callable[[str], None] | None = None) -> None:
        """`echo` also gets the lines, once they are redacted."""
        self._evidence, self._echo = evidence, echo
        self._streams: dict[Stream, _StreamLog] = {}

    def add(self, stream: Stream, chunk: bytes) -> None:
        if stream not in self._streams:
            prefix = "  | " if stream == "stdout" else "  ! "
            self._streams[stream] = _StreamLog(self._evidence, prefix, self._echo)
        self._streams[stream].add(chunk)

    def close(self) -> None:
        for stream in self._streams.values():
            stream.close()


class _StreamLog:
    def __init__(self, evidence: Evidence, prefix: str, echo: Callable[[str], None] | None) -> None:
        self._evidence, self._echo = evidence, echo
        self._prefix = prefix
        self._stream = RedactedStream(evidence.redactor)
        self._size = 0
        self._tail = bytearray()
        self._cut = False

    def add(self, chunk: bytes) -> None:
        if self._size < HEAD_BYTES:
            self._size += len(chunk)
            self._write(self._stream.feed(chunk))
            return
        self._tail += chunk
        if len(self._tail) > 2 * TAIL_BYTES:
            del self._tail[:-TAIL_BYTES]
            self._cut = True

    def close(self) -> None:
        if self._cut:
            # What the stream still holds is dropped: it may be the first half of a secret.
            self._write(f"{CUT_NOTICE}\n{_redact_tail(self._evidence.redactor, self._tail)}")
        elif self._size:
            self._write(self._stream.feed(bytes(self._tail)) + self._stream.close())

    def _write(self, text: str) -> None:
        if text:
            lines = text.removesuffix("\n").replace("\n", f"\n{self._prefix}")
            self._evidence.write_redacted(f"{self._prefix}{lines}\n")
            if self._echo:
                self._echo(text.removesuffix("\n"))


def _redact_tail(redactor: Redactor, tail: bytearray) -> str:
    """The end of a long output. Its start is dropped, since that may be half of a secret."""
    return redactor.redact(tail.decode(errors="replace"))[redactor.secrets.reach :]
