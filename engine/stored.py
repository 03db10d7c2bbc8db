"""Events and plans as they come back from a file, which may have been made anywhere."""

from dataclasses import MISSING, fields
from functools import cache

from .events import Event, RunStarted, StepAdded, StepFinished
from .plan import steps_in
from .reading.shapes import IfThere, Maybe, require_shape
from .steps import is_id
from .vocabulary import Json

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
