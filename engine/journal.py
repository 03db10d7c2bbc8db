"""The journal: the only record of a run, appended to as things happen."""

import errno
import fcntl
import os
import time
from collections.abc import Callable, Container, Mapping
from pathlib import Path
from threading import RLock
from typing import Any, cast

from . import jsonl
from .events import Event, record
from .fold import fold
from .redaction import Redactor
from .results import RunResult

FILE_NAME = "events.jsonl"
LONGEST_TEXT = 4000

Listener = Callable[[Event, RunResult], None]

# The engine's own words. Everything else may have come from a product or a person.
_OWN_FIELDS = {
    *("run_id", "scenario", "number", "id", "kind", "stage", "tier", "tiers", "status"),
    *("verdict", "cause", "reason", "follows", "evidence", "retries", "operation", "inherited"),
}
_OWN_PLAN_KEYS = {
    *("id", "kind", "layer", "group", "suite", "checks", "aliases", "pack", "source"),
    *("axes", "build_facts", "digest"),
}


class Journal:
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
        self._file = jsonl.open_for_append(folder / FILE_NAME) if folder else None
        if self._file is not None:
            fcntl.flock(self._file, fcntl.LOCK_EX)  # tells readers that the run is alive
            jsonl.drop_torn_line(self._file)

    def append(self, event: Event) -> None:
        """Never raises for a full disk, so that cleanup still runs. See `write_error`."""
        event, given = object.__new__(type(event)), event  # a copy, at a tenth of the cost
        (fields := vars(event)).update(vars(given))
        for name, value in fields.items():
            if value and name not in _OWN_FIELDS:
                own_keys = _OWN_PLAN_KEYS if name in ("plan", "shard") else ()
                fields[name] = self._redact(value, own_keys)
        with self._lock:
            fields["time"] = round(time.time(), 3)
            if self._file is not None and self.write_error is None:
                try:
                    jsonl.append_line(self._file, record(event))
                except OSError as error:
                    self.write_error = error
            self.observe(event)

    def observe(self, event: Event) -> None:
        """Take in an event that is in the file already, such as one that a worker wrote."""
        with self._lock:
            fold(self.result, event)
            if self.listener:
                self.listener(event, self.result)

    def close(self) -> None:
        with self._lock:
            if self._file is not None:
                if not os.fstat(self._file).st_nlink:
                    gone = OSError(errno.ENOENT, f"{FILE_NAME} was removed during the run")
                    self.write_error = self.write_error or gone
                os.close(self._file)
                self._file = None

    def _redact(self, value: object, own_keys: Container[object]) -> Any:
        if value is None or isinstance(value, int | float):
            return value
        if isinstance(value, Mapping):
            redact_key = self.redactor.redact_key
            return {
                redact_key(str(key)): item if key in own_keys else self._redact(item, own_keys)
                for key, item in cast(Mapping[object, object], value).items()
            }
        if isinstance(value, list | tuple):
            return [self._redact(item, own_keys) for item in cast(list[object], value)]
        return clip(self.redactor.redact(str(value)))


def clip(text: str, limit: int = LONGEST_TEXT) -> str:
    """Shorten text that is already redacted. Cutting first could leave half a secret."""
    if len(text) <= limit:
        return text
    keep = limit // 2 - 20
    return f"{text[:keep]} [{len(text) - 2 * keep} characters cut] {text[-keep:]}"
