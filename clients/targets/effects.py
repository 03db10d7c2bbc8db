"""Decorators for client methods that do more than observe."""

from collections.abc import Callable
from enum import IntEnum
from functools import wraps
from typing import TYPE_CHECKING, Concatenate, ParamSpec, Protocol, TypeVar

if TYPE_CHECKING:
    from .base import Target


class Effect(IntEnum):
    """How much a call may change. Each level includes those below it."""

    OBSERVE = 0
    MUTATE = 1
    PROVISION = 2


class _Client(Protocol):
    @property
    def target(self) -> "Target": ...


_C = TypeVar("_C", bound=_Client)
_P = ParamSpec("_P")
_R = TypeVar("_R")
_Method = Callable[Concatenate[_C, _P], _R]


def mutates(method: _Method[_C, _P, _R]) -> _Method[_C, _P, _R]:
    """Mark a client's method that may change its `target`. Read-only checks cannot call it."""
    return _guard(method, Effect.MUTATE)


def provisions(method: _Method[_C, _P, _R]) -> _Method[_C, _P, _R]:
    """Mark a client's method that installs or onboards. Only actions can call it."""
    return _guard(method, Effect.PROVISION)


def _guard(method: _Method[_C, _P, _R], effect: Effect) -> _Method[_C, _P, _R]:
    @wraps(method)
    def guarded(client: _C, /, *args: _P.args, **kwargs: _P.kwargs) -> _R:
        client.target.permit(effect, method.__qualname__)
        return method(client, *args, **kwargs)

    return guarded
