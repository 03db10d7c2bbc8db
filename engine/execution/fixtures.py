"""Fixtures: values that are set up once for a scenario, by the first step that asks for them."""

import inspect
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import wraps
from threading import RLock
from typing import TypeVar, cast

from ...clients.targets import Effect
from ..enums import Stage, Verdict
from ..errors import PlanError
from ..outcome import Outcome
from .context import Context
from .session import Session
from .step_state import CurrentStep, StepState

T = TypeVar("T")

_UNSET = object()


def fixture(function: Callable[[Context], T]) -> Callable[[Context], T]:
    """Declare a value that is set up once for a scenario. A step gets it by calling `name(ctx)`.

    What it starts or defers is cleaned up when the scenario ends. The value may keep its `ctx`,
    which always acts for the step that is using it. If the set-up fails, the first step that asked
    fails, and the later ones are not executed. If a base or an onboarding asked first, `--keep`
    leaves it up, and `--reuse` gets the same value, which must then be data that JSON can hold.
    """
    if inspect.isgeneratorfunction(function) or inspect.iscoroutinefunction(function):
        raise PlanError(
            f"The fixture {function.__name__} must return its value, with no yield or async. "
            "Record its cleanup with ctx.defer, so that a killed run is cleaned up too."
        )

    @wraps(function)
    def get(ctx: Context) -> T:
        session, state = ctx._session, ctx._state  # pyright: ignore[reportPrivateUsage]
        state = state.step_state if isinstance(state, CurrentStep) else state
        slot: _Slot = session.fixtures.setdefault(function, _Slot(CurrentStep(state)))
        slot.user.fall_back_on(state)
        with slot.lock:
            if slot.failure:
                state.end(slot.failure)
            if slot.value is _UNSET:
                slot.value = _kept_value(session, state, function)
            if slot.value is _UNSET:
                own, cleanups = (
                    Context(session, cast(StepState, slot.user)),
                    {*session.record.pending},
                )
                _set_up(slot, state, function.__name__, lambda: function(own))
                if session.record.pending.keys() - cleanups:
                    _keep_value(session, function, slot.value)
        state.cited += slot.evidence
        return cast(T, slot.value)

    return get


@dataclass
class _Slot:
    user: CurrentStep
    value: object = _UNSET
    failure: Outcome | None = None
    evidence: list[str] = field(default_factory=list[str])
    lock: RLock = field(default_factory=RLock)


def _key_of(function: Callable[..., object]) -> str:
    return f"{function.__module__.partition('.')[0]}.{function.__name__}()"


def _keep_value(session: Session, function: Callable[..., object], value: object) -> None:
    """Store it for `--reuse`, as a list that is empty if the value cannot be stored."""
    scenario = session.journal.result.scenarios.get(session.record.scenario)
    if scenario is None or scenario.stage is Stage.SUITES:
        return  # what a suite makes is never kept
    stored: list[object] = []
    with suppress(TypeError, ValueError, RecursionError):
        session.secrets.refuse_to_store("a fixture", text := json.dumps(value))
        stored = [copy] if (copy := json.loads(text)) == value else []
    session.shared.lasting[_key_of(function)] = stored


def _kept_value(session: Session, state: StepState, function: Callable[..., object]) -> object:
    """Setting it up again would test a new server in place of the one that was onboarded."""
    stored = session.record.kept and session.record.kept.shared.get(_key_of(function))
    if stored == []:
        message = f"The kept run set up {function.__name__}, and could not store its value."
        remedy = "Have it return plain data with no secret, such as a port or a dict."
        state.end(Outcome.blocked("fixture-not-kept", message, remedy))
    return stored[0] if stored else _UNSET


def _set_up(slot: _Slot, state: StepState, name: str, make: Callable[[], object]) -> None:
    """Even a read-only check may set one up, and its expectations are not the check's."""
    allowed, expectations = state.allowed, state.expectations
    state.allowed = Effect.PROVISION
    try:
        slot.value = make()
    except BaseException:
        first, outcome = state.step.id, state.outcome
        failed = Outcome.not_executed("earlier-failure", f"{name} failed in {first}", first)
        is_blocked = outcome is not None and outcome.verdict is Verdict.BLOCKED
        slot.failure = replace(outcome, follows=first) if outcome and is_blocked else failed
        raise
    finally:
        state.allowed, state.expectations = allowed, expectations
    slot.evidence = state.evidence.paths
