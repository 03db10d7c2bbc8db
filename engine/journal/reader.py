"""Reads a journal, which may have been made anywhere, and may still be growing."""

import fcntl
import os
from pathlib import Path

from ..enums import Json, RunStatus
from ..errors import InputError
from ..files import jsonl
from .events import EVENT_TYPES, SCHEMA_VERSION, RunStarted
from .reducer import apply_event
from .results import RunResult
from .run_order import order_of_results
from .writer import FILE_NAME


class JournalReader:
    """Reads one run's journal into `result`, and can follow it while it grows."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.result = RunResult()
        self.alive = False
        self._path = folder / FILE_NAME
        self._lines = jsonl.LineReader(self._path)

    def catch_up(self) -> bool:
        """Read the new events, and return whether anything changed."""
        # Asked first: a run that is gone by now has written all that it ever will.
        was_alive, self.alive = self.alive, has_live_process(self.folder)
        changed = was_alive != self.alive
        for line, record in self._lines.new_records():
            self._apply_record(line, record)
            changed = True
        return changed

    @property
    def in_progress(self) -> bool:
        """Whether the run has not finished, and its process is alive."""
        return self.alive and self.result.status is RunStatus.UNFINISHED

    def evidence_file(self, path: str) -> Path | None:
        """The file that this path of the journal names, if it is in the run's folder."""
        return evidence_file(self.folder, path)

    def _apply_record(self, line: int, record: Json) -> None:
        result, place = self.result, f"{self._path}:{line}"
        if not result.id:
            jsonl.require_version(self._path, record.get("schema_version"), SCHEMA_VERSION)
        kind = EVENT_TYPES.get(str(record.get("type")))
        if kind is None or (kind is RunStarted) == bool(result.id):
            raise InputError(f"{place}: this type of event is unknown, or out of place.")
        from .validation import stored_event  # pydantic is slow to load, and a run needs none

        try:
            apply_event(result, stored_event(kind, record))
        except (TypeError, LookupError, ValueError) as error:
            cause = f"{error} is unknown" if isinstance(error, LookupError) else error
            raise InputError(f"{place}: this event is damaged: {cause}.") from None
        if kind is RunStarted and result.started:
            order = order_of_results(self.folder, result.started)
            result.clock_offset = order / 1000 - result.started


def read_run(folder: Path) -> RunResult:
    """The result of the run in this folder. Raises `InputError` if its journal is damaged."""
    reader = JournalReader(folder)
    reader.catch_up()
    if not reader.result.id:
        raise InputError(f"{folder / FILE_NAME}: the journal is empty; the run never began.")
    return reader.result


def has_live_process(folder: Path) -> bool:
    """Whether a process holds the journal of the run in this folder."""
    try:
        descriptor = os.open(folder / FILE_NAME, os.O_RDONLY | os.O_NONBLOCK)
    except OSError:
        return False
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    finally:
        os.close(descriptor)
    return False


def evidence_file(folder: Path, path: str) -> Path | None:
    """The file at this path in a run's folder. None if the path leads out of the folder."""
    return file_inside(os.path.realpath(folder), path)


def file_inside(real_folder: str, path: str) -> Path | None:
    """As `evidence_file`, for a folder whose links have been resolved already."""
    try:
        real = os.path.realpath(Path(real_folder, path))
        inside = real.startswith(f"{real_folder}/")
        return file if inside and (file := Path(real)).is_file() else None
    except (OSError, ValueError, RuntimeError):
        return None
