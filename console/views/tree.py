"""The rows of a collapsible tree."""

from collections.abc import Hashable
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")


class Node(NamedTuple, Generic[T]):
    """One row. A tree is a list of them, in which the deeper rows after a branch belong to it."""

    key: Hashable
    """Identifies the row when the tree is rebuilt."""
    value: T
    depth: int = 0
    is_branch: bool = False
    starts_folded: bool = False
