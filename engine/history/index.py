"""An SQLite index of an output folder's runs, so that no journal is read twice.

It is only a cache. A run whose journal has changed is read again, and an index that is missing,
damaged or of another version is rebuilt.
"""

import json
import os
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, fields
from hashlib import sha256
from pathlib import Path
from typing import Any

from ..enums import Cause, RunStatus, Verdict
from ..errors import InputError
from ..journal.known_failures import KnownFailure
from ..journal.reader import has_live_process, read_run
from ..journal.run_order import order_of_results
from ..journal.writer import FILE_NAME
from ..outcome import Outcome
from .causes import Signature
from .groups import Failure
from .runs import MAX_RUNS, run_folders
from .summaries import RunSummary, ScenarioSummary, summarise

INDEX_FILE = ".seatrial-index.sqlite"
_VERSION = 3
"""Raise it when a summary or a signature changes."""
_SCHEMA = """
CREATE TABLE IF NOT EXISTS runs (folder BLOB PRIMARY KEY, summary TEXT, checksum TEXT);
CREATE TABLE IF NOT EXISTS step_lists (checksum TEXT PRIMARY KEY, ids TEXT);
"""
_DAMAGE = (sqlite3.Error, OSError, ValueError, LookupError, TypeError)

Progress = Callable[[int, int], None]
"""Is told how many runs have been read, and how many there are."""


@dataclass(frozen=True)
class RunIndex:
    """The summaries of the last `MAX_RUNS` runs of an output folder."""

    runs: Sequence[RunSummary]
    """Oldest first."""
    unreadable: Sequence[str] = ()
    """Why each of the other journals was left out."""

    @classmethod
    def read(cls, out: Path, progress: Progress | None = None) -> "RunIndex":
        """Bring the index of `out` up to date, and read it. `out` need not be writable."""
        folders, path = run_folders(out)[:MAX_RUNS], out / INDEX_FILE
        for _ in range(2 if folders and not path.is_symlink() else 0):
            try:
                os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
                return _read(path, folders, progress)
            except _DAMAGE as error:
                if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                    break
                with suppress(OSError):
                    path.unlink()
        return _read(":memory:", folders, progress)

    @property
    def newest(self) -> RunSummary | None:
        """The last run that is not still going."""
        ended = (
            run
            for run in reversed(self.runs)
            if run.status is not RunStatus.UNFINISHED or not has_live_process(run.folder)
        )
        return next(ended, None)


def _read(database: Path | str, folders: Sequence[Path], progress: Progress | None) -> RunIndex:
    runs, unreadable = list[RunSummary](), list[str]()
    with closing(sqlite3.connect(database, timeout=5)) as db:
        db.executescript(f"PRAGMA synchronous = OFF; {_SCHEMA}")
        store = _Store(db)
        for done, folder in enumerate(reversed(folders), 1):
            try:
                runs.append(store.summary_of(folder))
            except InputError as error:
                unreadable.append(str(error))
            if progress:
                progress(done, len(folders))
        store.keep_only(folders)
    runs.sort(key=lambda run: order_of_results(run.folder, run.started))
    return RunIndex(runs, unreadable)


class _Store:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._places: dict[str, dict[str, int]] = {}

    def summary_of(self, folder: Path) -> RunSummary:
        name, stamp = os.fsencode(folder.name), _stamp(folder)
        query = "SELECT summary, checksum FROM runs WHERE folder = ?"
        text, checksum = self._db.execute(query, [name]).fetchone() or ("", "")
        if checksum != _checksum(stamp + text):
            run = summarise(read_run(folder), folder)
            with self._db:
                text = self._encode(run)
                row = [name, text, _checksum(stamp + text)]
                self._db.execute("INSERT OR REPLACE INTO runs VALUES (?, ?, ?)", row)
        return self._decode(json.loads(text), folder)

    def keep_only(self, folders: Sequence[Path]) -> None:
        """Forget the runs that were removed, with the messages of their failures."""
        stored = {name for (name,) in self._db.execute("SELECT folder FROM runs")}
        with self._db:
            for name in stored - {os.fsencode(folder.name) for folder in folders}:
                self._db.execute("DELETE FROM runs WHERE folder = ?", [name])

    def _encode(self, run: RunSummary) -> str:
        scenarios = [
            {field.name: getattr(scenario, field.name) for field in fields(scenario)}
            | {"places": self._save_steps(" ".join(scenario.places))}
            for scenario in run.scenarios.values()
        ]
        return json.dumps(vars(run) | {"folder": None, "scenarios": scenarios}, default=vars)

    def _save_steps(self, ids: str) -> str:
        checksum = _checksum(ids)
        self._db.execute("INSERT OR IGNORE INTO step_lists VALUES (?, ?)", [checksum, ids])
        return checksum

    def _load_steps(self, checksum: str) -> dict[str, int]:
        if checksum not in self._places:
            query = "SELECT ids FROM step_lists WHERE checksum = ?"
            (ids,) = self._db.execute(query, [checksum]).fetchone()
            if _checksum(ids) != checksum:
                raise ValueError("a list of steps is damaged")
            self._places[checksum] = {name: place for place, name in enumerate(ids.split())}
        return self._places[checksum]

    def _decode(self, run: dict[str, Any], folder: Path) -> RunSummary:
        for scenario in run["scenarios"]:
            scenario["verdict"] = Verdict(scenario["verdict"])
            scenario["places"] = self._load_steps(scenario["places"])
            scenario["failures"] = list(map(_failure, scenario["failures"]))
        run["scenarios"] = {each["id"]: ScenarioSummary(**each) for each in run["scenarios"]}
        run["known_failures"] = [KnownFailure(**entry) for entry in run["known_failures"]]
        run["status"], run["verdict"] = RunStatus(run["status"]), Verdict(run["verdict"])
        run["folder"] = folder
        return RunSummary(**run)


def _failure(stored: dict[str, Any]) -> Failure:
    outcome = stored["outcome"]
    outcome["verdict"], outcome["cause"] = (
        Verdict.FAIL,
        outcome["cause"] and Cause(outcome["cause"]),
    )
    stored["outcome"], stored["signature"] = Outcome(**outcome), Signature(**stored["signature"])
    stored["known"] = stored["known"] and KnownFailure(**stored["known"])
    return Failure(**stored)


def _stamp(folder: Path) -> str:
    try:
        found = (folder / FILE_NAME).stat()
    except OSError as error:
        raise InputError(f"{folder / FILE_NAME}: cannot be read: {error.strerror}.") from None
    return f"{_VERSION} {found.st_size} {found.st_mtime_ns} "


def _checksum(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:20]
