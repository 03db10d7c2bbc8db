"""Blocks a check that builds on an earlier one which did not get far enough."""

from typing import NoReturn, TypeVar

from ....engine import Context

T = TypeVar("T")


def require_earlier(ctx: Context, kind: type[T], what: str) -> T:
    """What an earlier check of the suite shared. Blocks if that check did not get so far."""
    if (found := ctx.shared_if_any(kind)) is None:
        block_on_earlier(ctx, what)
    return found


def block_on_earlier(ctx: Context, missing: str) -> NoReturn:
    """Block because an earlier check did not produce what this one needs."""
    remedy = "Fix the first check of this suite that did not pass."
    ctx.block(f"This check needs {missing}, and there was none.", remedy, code="earlier-check")
