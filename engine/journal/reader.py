"""Reads a journal, which may have been made anywhere, and may still be growing."""

import fcntl
import os
from dataclasses import MISSING, fields
from functools import cache
from pathlib import Path

from ..authoring.plan import steps_in
from ..authoring.steps import is_id
from ..enums import Json, RunStatus
from ..errors import InputError
from ..files import jsonl
from ..files.shapes import IfThere, Maybe, require_shape
from .events import EVENT_TYPES, SCHEMA_VERSION, Event, RunStarted, StepAdded, StepFinished
from .reducer import apply_event
from .results import RunResult
from .run_order import order_of_results
from .writer import FILE_NAME

_PART = {"id": str, "description": str}
_STEP = {
    **_PART,
    "number": int,
    "kind": str,
    "layer": str,
    "group": str | None,
    "suite": str | None,
    "read_only": bool,
    "timeout": float,
    "boundaries": [str],
    "policies": [{"id": str, "kind": str, "bound": str}],
    "effects": dict[str, str],
    "source": str,
}
_FAILURE = {"step": str, "reason": str, "message": str}
_SCENARIO = {
    **_PART,
    "pack": str,
    "aliases": [str],
    "axes": dict[str, str],
    "base": Maybe({**_PART, "axes": dict[str, str]}),
    "onboarding": Maybe({**_PART, "axes": dict[str, str]}),
    "expected_state": Maybe({**_PART, "facts": Json, "failure": Maybe(_FAILURE)}),
    "onboarding_assertions": [{**_PART, "checks": [str]}],
    "suites": [{**_PART, "checks": [str], "family": str}],
    "secrets": [str],
    "runner": [str],
    "notes": [str],
    "build_facts": IfThere(dict[str, str]),
    "phases": [{"id": str, "deadline": float, "stages": [{"id": str, "steps": [_STEP]}]}],
}
_RETRY = {"operation": str, "outcome": str, "attempts": [Json]}
_LATEST_TIME = 2**37
"""Seconds since the epoch that a date can still hold."""


class JournalReader:
    """One run's result, as far as its journal has got."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.result = RunResult()
        self.alive = False
        self._path = folder / FILE_NAME
        self._lines = jsonl.LineReader(self._path)

    def catch_up(self) -> bool:
        """Fold in what is new, and return whether anything changed."""
        # Asked first: a run that is gone by now has written all that it ever will.
        was_alive, self.alive = self.alive, is_going(self.folder)
        changed = was_alive != self.alive
        for line, record in self._lines.new_records():
            self._apply_record(line, record)
            changed = True
        return changed

    @property
    def going(self) -> bool:
        return self.alive and self.result.status is RunStatus.UNFINISHED

    def evidence_file(self, path: str) -> Path | None:
        return evidence_file(self.folder, path)

    def _apply_record(self, line: int, record: Json) -> None:
        result, place = self.result, f"{self._path}:{line}"
        if not result.id:
            jsonl.require_version(self._path, record.get("schema_version"), SCHEMA_VERSION)
        kind = EVENT_TYPES.get(str(record.get("type")))
        if kind is None or (kind is RunStarted) == bool(result.id):
            raise InputError(f"{place}: no event of this type can stand here.")
        try:
            apply_event(result, stored_event(kind, record))
        except (TypeError, LookupError, ValueError) as error:
            cause = f"{error} is unknown" if isinstance(error, LookupError) else error
            raise InputError(f"{place}: this event is damaged: {cause}.") from None
        if kind is RunStarted and result.started:
            order = order_of_results(self.folder, result.started)
            result.clock_offset = order / 1000 - result.started


def read_run(folder: Path) -> RunResult:
    reader = JournalReader(folder)
    reader.catch_up()
    if not reader.result.id:
        raise InputError(f"{folder / FILE_NAME}: the journal is empty; the run never began.")
    return reader.result


def stored_event(kind: type[Event], record: Json) -> Event:
    """Raises `ValueError` for one that is damaged."""
    shape = _shape_of(kind)
    require_shape(record, shape, "the event")
    event = kind(**{name: record[name] for name in shape if name in record})
    if not 0 <= event.time < _LATEST_TIME:
        raise ValueError("time is no date")
    if isinstance(event, RunStarted):
        _require_id(event.run_id)
        require_plan(event.plan)
        require_shape(event.scope, [{"option": str, "source": str, "effect": str}], "scope")
        if event.shard is not None:
            require_shape(event.shard, {"number": int, "of": int, "plan": Json}, "shard")
            require_plan(event.shard["plan"])
    elif isinstance(event, StepAdded):
        _require_id(event.id)
    elif isinstance(event, StepFinished):
        require_shape(event.retries, [_RETRY], "retries")
    return event


def require_plan(plan: Json) -> None:
    require_shape(plan, {"scenarios": [_SCENARIO]}, "the plan")
    for scenario in plan["scenarios"]:
        steps = steps_in(scenario)
        for each in (scenario, *steps):
            _require_id(each["id"])
        if len({step["number"] for step in steps}) < len(steps):
            raise ValueError(f"two steps of {scenario['id']} have one number")


def _require_id(name: str) -> None:
    """IDs become folders, and stand unescaped in reports."""
    if not is_id(name):
        raise ValueError(f"{name[:80]} is no ID")


@cache
def _shape_of(kind: type[Event]) -> dict[str, object]:
    return {
        field.name: field.type
        if field.default is MISSING is field.default_factory
        else IfThere(field.type)
        for field in fields(kind)
    }


def is_going(folder: Path) -> bool:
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
    """None for a path that leaves the run's folder, as a journal from elsewhere might have."""
    return file_inside(os.path.realpath(folder), path)


def file_inside(real_folder: str, path: str) -> Path | None:
    """As `evidence_file`, for a folder whose links have been resolved already."""
    try:
        real = os.path.realpath(Path(real_folder, path))
        inside = real.startswith(f"{real_folder}/")
        return file if inside and (file := Path(real)).is_file() else None
    except (OSError, ValueError, RuntimeError):
        return None
