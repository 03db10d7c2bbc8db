"""Checks stored events and plans, so that damage is found as they are read."""

from dataclasses import MISSING, fields
from functools import cache
from typing import Any, NotRequired, cast

from pydantic import ConfigDict, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from ..authoring.plan_document import PlanDocument, steps_in
from ..authoring.steps import is_id
from ..enums import Json
from .events import Event, RunStarted, StepAdded, StepFinished

_LATEST_TIME = 2**37
"""Seconds since the epoch that a date can still hold."""


class _RetryRecord(TypedDict):
    operation: str
    outcome: str
    attempts: list[Json]


def stored_event(kind: type[Event], record: Json) -> Event:
    """The event that a line of a journal holds. Raises `ValueError` if it is damaged."""
    _validate(_fields_of(kind), record)
    event = kind(**{name: record[name] for name in kind.__dataclass_fields__ if name in record})
    if not 0 <= event.time < _LATEST_TIME:
        raise ValueError("its time is not a date")
    if isinstance(event, RunStarted):
        _require_id(event.run_id)
        for plan in (event.plan, *([event.shard["plan"]] if event.shard else [])):
            _require_ids(plan)
    elif isinstance(event, StepAdded):
        _require_id(event.id)
    elif isinstance(event, StepFinished) and event.retries:
        _validate(list[_RetryRecord], event.retries)
    return event


def stored_plan(document: Any) -> PlanDocument:
    """The plan that `plan --json` printed. Raises `ValueError` if it is damaged."""
    _validate(PlanDocument, document)
    _require_ids(document)
    return document


def _validate(kind: Any, value: object) -> None:
    """The value itself is used afterwards, so that it keeps any keys which its type lacks."""
    try:
        _adapter(kind).validate_python([value])
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"][1:])) or "the document"
        cause = "is missing" if first["type"] == "missing" else "has the wrong type"
        raise ValueError(f"{place} {cause}") from None


@cache
def _fields_of(kind: Any) -> Any:
    """The `TypedDict` of an event's line. In strict mode a dataclass would take only instances."""
    optional: Any = NotRequired
    types = {
        f.name: f.type if f.default is MISSING is f.default_factory else optional[f.type]
        for f in fields(kind)
    }
    return cast(Any, TypedDict)(kind.__name__, types)


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    # Inside a list, since pydantic takes no settings for a TypedDict itself.
    list_of: Any = list
    return TypeAdapter(list_of[kind], config=ConfigDict(strict=True))


def _require_ids(plan: PlanDocument) -> None:
    for scenario in plan["scenarios"]:
        steps = steps_in(scenario)
        for each in (scenario, *steps):
            _require_id(each["id"])
        if len({step["number"] for step in steps}) < len(steps):
            raise ValueError(f"two steps of {scenario['id']} have the same number")


def _require_id(name: str) -> None:
    """IDs become folders, and stand unescaped in reports."""
    if not is_id(name):
        raise ValueError(f"{name[:80]} is not a valid ID")
