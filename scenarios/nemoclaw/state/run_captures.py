"""Captures as a run's checks use them."""

from collections.abc import Iterable

from ....clients.nemoclaw import Clients
from ....engine import Context
from .capture import PARTS, Capture
from .collection import take_capture
from .difference import Change, compare

SETTINGS = ("inference", "channels", "credentials")
"""The choices of onboarding, which neither a rebuild nor an upgrade has cause to touch."""


def observe(ctx: Context, stack: Clients, *only: str) -> Capture:
    return take_capture(ctx, stack.instance, only=only or PARTS).redacted(ctx.redacted)


def record(ctx: Context, stack: Clients, name: str) -> Capture:
    """A whole capture, which the run keeps under that name."""
    capture = observe(ctx, stack)
    ctx.save_capture(name, capture.document())
    return capture


def changes(ctx: Context, before: Capture, after: Capture, parts: Iterable[str]) -> list[Change]:
    """Fails if one of these parts is unknown, since that is no sign that it stayed the same."""
    difference = compare(before, after, parts)
    ctx.expect(difference.unknown, "the parts that could not be compared").is_empty()
    return difference.changes


def expect_settings_kept(ctx: Context, before: Capture, stack: Clients) -> None:
    ctx.expect(before.parts.get("inference", {}).get("model"), "the model before").is_not_empty()
    found = changes(ctx, before, observe(ctx, stack, *SETTINGS), SETTINGS)
    harmed = [f"{c.name}: {c.before} became {c.after}" for c in found if c.kind != "added"]
    ctx.expect(harmed, "the settings that were lost or changed").is_empty()
