"""The journal: the only record of a run, appended to as things happen."""

import errno
import fcntl
import os
import time
from collections.abc import Callable, Container, Mapping
from pathlib import Path
from threading import RLock
from typing import Any, cast

from ..enums import Json
from ..files import jsonl
from ..redaction.redactor import Redactor
from .events import EVENT_TYPES, Event, record
from .reducer import apply_event
from .results import RunResult

FILE_NAME = "events.jsonl"
LONGEST_TEXT = 4000
WIRE_SUFFIX = ".wire.json"
"""Of the evidence files that hold a product's traffic."""

Listener = Callable[[Event, RunResult], None]

# These are the engine's own. Any other field may hold text from a product or a person.
_OWN_FIELDS = {
    *("run_id", "scenario", "number", "id", "kind", "stage", "tier", "tiers", "status"),
    *("verdict", "cause", "reason", "follows", "evidence", "retries", "operation", "inherited"),
    *("expectations", "attempt", "attempts", "delay", "schema_version", "walked", "require_tier"),
    "location",
    "known_failures",  # a masked pattern would match other failures, and a masked link is broken
    "pairs",
}
_OWN_PLAN_KEYS = {
    *("id", "kind", "layer", "group", "suite", "checks", "aliases", "pack", "source"),
    *("axes", "build_facts", "digest", "walk", "repeat_of"),
}


class Journal:
    """Redacts events, appends them to `events.jsonl`, and keeps `result` up to date.

    The supervisor opens the file and locks it for as long as the run lives. Each worker calls
    `join` to append to the same file, and the supervisor reads their events with `catch_up`.
    """

    def __init__(
        self,
        folder: Path | None,
        redactor: Redactor,
        listener: Listener | None = None,
        result: RunResult | None = None,
    ) -> None:
        """With no folder, nothing is written. With a result, an earlier journal is continued."""
        self.folder = folder
        self.redactor = redactor
        self.result = result or RunResult()
        self.write_error: OSError | None = None
        self.listener: Listener | None = listener
        self._lock = RLock()
        self._is_discarding = False
        self._on_unwritten: Callable[[Event], None] | None = None
        self._read_up_to: int | None = None
        self._own_lines: set[bytes] = set()
        self._file = jsonl.open_for_append(folder / FILE_NAME) if folder else None
        if self._file is not None:
            fcntl.flock(self._file, fcntl.LOCK_EX)  # tells readers that the run is alive
            jsonl.drop_torn_line(self._file)

    @classmethod
    def discarding(cls, redactor: Redactor) -> "Journal":
        """A journal that keeps nothing, for steps that belong to no run."""
        journal = cls(None, redactor)
        journal._is_discarding = True
        return journal

    @property
    def descriptors(self) -> list[int]:
        """The descriptors of the lock by which readers know that the run is alive."""
        return [] if self._file is None else [self._file]

    def join(self, folder: Path, on_unwritten: Callable[[Event], None]) -> None:
        """In a worker, append to its supervisor's journal. What cannot be written is handed on."""
        self.folder, self._on_unwritten = folder, on_unwritten
        try:
            self._file = os.open(folder / FILE_NAME, os.O_WRONLY | os.O_APPEND)
        except OSError as error:
            self.write_error = error

    def follow(self) -> None:
        """Mark the end of the file as the place from which `catch_up` reads."""
        self._read_up_to = os.fstat(self._file).st_size if self._file is not None else None

    def catch_up(self) -> None:
        """Read the events that workers have appended since the last call."""
        if self._file is None or self._read_up_to is None:
            return
        size = max(0, os.fstat(self._file).st_size - self._read_up_to)
        whole, newline, _ = os.pread(self._file, size, self._read_up_to).rpartition(b"\n")
        self._read_up_to += len(whole + newline)
        for line in whole.split(b"\n") if newline else ():
            # A worker that was killed while writing has left half a line before this one.
            if not any(map(line.endswith, self._own_lines)):
                self._observe_line(line)
        self._own_lines.clear()

    def _observe_line(self, line: bytes) -> None:
        try:
            fields = jsonl.parse_line(line)
            self.observe(EVENT_TYPES[fields.pop("type")](**fields))
        except (ValueError, LookupError, TypeError):
            damaged = OSError(errno.EIO, f"another program has changed {FILE_NAME}")
            self.write_error = self.write_error or damaged

    def append(self, event: Event) -> None:
        """Redact and date the event, in place, and write it.

        This never raises for a full disk, so that cleanup still runs. See `write_error`.
        """
        if self._is_discarding:
            return
        fields = vars(event)
        for name, value in fields.items():
            if value and name not in _OWN_FIELDS:
                own_keys = _OWN_PLAN_KEYS if name in ("plan", "shard") else ()
                fields[name] = self._redact(value, own_keys)
        with self._lock:
            fields["time"] = round(time.time(), 3)
            if not self._write(event) and self._on_unwritten:
                self._on_unwritten(event)
            self.observe(event)

    def _write(self, event: Event) -> bool:
        if self._file is None or self.write_error:
            return False
        line = jsonl.encode_line(record(event))
        try:
            jsonl.write_all(self._file, line)
        except OSError as error:
            self.write_error = error
            return False
        if self._read_up_to is not None:
            self._own_lines.add(line[:-1])
        return True

    def observe(self, event: Event) -> None:
        """Apply an event that is in the file already, such as one that a worker wrote."""
        with self._lock:
            apply_event(self.result, event)
            if self.listener:
                self.listener(event, self.result)

    def notice_removal(self) -> None:
        """Set `write_error` if the file has been deleted, since writing to it would still work."""
        if self._file is not None and not os.fstat(self._file).st_nlink:
            gone = OSError(errno.ENOENT, f"{FILE_NAME} was removed during the run")
            self.write_error = self.write_error or gone

    def close(self) -> None:
        """Close the file, and with it the lock."""
        with self._lock:
            if self._file is not None:
                self.notice_removal()
                os.close(self._file)
                self._file = None

    def redacted(self, document: Json) -> Json:
        """A document as it would be stored."""
        return self._redact(document, ())

    def _redact(self, value: object, own_keys: Container[object]) -> Any:
        if own_keys and not value:
            return value  # as most of a plan's fields are
        if value is None or isinstance(value, int | float):
            # The plan's numbers are our own, and its readers need them to stay numbers.
            return value if own_keys else self.redactor.redact_data(value)
        if isinstance(value, Mapping):
            redact_key = self.redactor.redact_key
            return {
                redact_key(str(key)): item if key in own_keys else self._redact(item, own_keys)
                for key, item in cast(Mapping[object, object], value).items()
            }
        if isinstance(value, list | tuple):
            return [self._redact(item, own_keys) for item in cast(list[object], value)]
        return shorten(self.redactor.redact(str(value)))


def shorten(text: str, limit: int = LONGEST_TEXT) -> str:
    """Shorten text that is already redacted. Cutting first could leave half a secret."""
    if len(text) <= limit:
        return text
    keep = limit // 2 - 20
    return f"{text[:keep]} [{len(text) - 2 * keep} characters cut] {text[-keep:]}"
