"""Marks for client methods that do more than observe."""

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


class _Marker:
    def __init__(self, effect: Effect) -> None:
        self._effect = effect

    def __call__(
        self, method: Callable[Concatenate[_C, _P], _R]
    ) -> Callable[Concatenate[_C, _P], _R]:
        @wraps(method)
        def guarded(client: _C, /, *args: _P.args, **kwargs: _P.kwargs) -> _R:
            client.target.permit(self._effect, method.__qualname__)
            return method(client, *args, **kwargs)

        return guarded


mutates = _Marker(Effect.MUTATE)
"""The method may change the target, if only by repairing it. Read-only checks cannot call it."""

provisions = _Marker(Effect.PROVISION)
"""The method installs or onboards. Only actions can call it."""
