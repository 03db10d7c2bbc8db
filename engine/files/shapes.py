"""Holds stored JSON to a shape, so that damage is found where it is read and not where it is used.

A shape is a type annotation, `[shape]` for a list, or a mapping of keys to shapes. Keys that it
does not name are allowed, since a later version may add some.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from types import UnionType
from typing import Any, cast, get_args, get_origin


@dataclass(frozen=True)
class Maybe:
    """That shape, or null."""

    shape: Any


@dataclass(frozen=True)
class IfThere:
    shape: Any


def require_shape(value: Any, shape: Any, name: str) -> None:
    """Raises `ValueError`, naming the innermost key that is wrong."""
    if shape is Any or type(value) is shape or (shape is float and type(value) is int):
        return
    if isinstance(shape, dict) and type(value) is dict:
        _require_keys(cast(dict[str, Any], value), cast(dict[str, Any], shape))
    elif isinstance(shape, list) and type(value) is list:
        for item in cast(list[Any], value):
            require_shape(item, cast(list[Any], shape)[0], name)
    elif isinstance(shape, Maybe | UnionType):
        if value is not None:
            inner = shape.shape if isinstance(shape, Maybe) else get_args(shape)[0]
            require_shape(value, inner, name)
    elif get_origin(cast(Any, shape)) is type(cast(object, value)):
        items = cast(dict[str, Any], value).values() if type(value) is dict else value
        for item in items:
            require_shape(item, get_args(shape)[-1], name)
    else:
        raise ValueError(f"{name} has the wrong type")


def _require_keys(fields: Mapping[str, Any], shapes: Mapping[str, Any]) -> None:
    for key, shape in shapes.items():
        if key in fields:
            require_shape(fields[key], shape.shape if type(shape) is IfThere else shape, key)
        elif type(shape) is not IfThere:
            raise ValueError(f"{key} is missing")
