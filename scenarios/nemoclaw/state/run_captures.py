"""Takes and compares captures for a run's checks."""

from collections.abc import Iterable

from ....clients.nemoclaw import Clients
from ....engine import Context
from .capture import PARTS, Capture
from .collection import take_capture
from .difference import Change, compare

SETTINGS = ("inference", "channels", "credentials")
"""The onboarding choices that a rebuild or an upgrade must keep."""


def read_parts(ctx: Context, stack: Clients, *only: str) -> Capture:
    """A redacted capture of these parts, or of all."""
    return take_capture(ctx, stack.instance, only=only or PARTS).redacted(ctx.redacted)


def save_capture(ctx: Context, stack: Clients, name: str) -> Capture:
    """Take a whole capture, and save it with the run under that name."""
    capture = read_parts(ctx, stack)
    ctx.save_capture(name, capture.document())
    return capture


def changes_in(ctx: Context, before: Capture, after: Capture, parts: Iterable[str]) -> list[Change]:
    """The changes in these parts. Fails if a part is unknown, since it may have changed."""
    difference = compare(before, after, parts)
    ctx.expect(difference.unknown, "the parts that could not be compared").is_empty()
    return difference.changes


def expect_settings_kept(ctx: Context, before: Capture, stack: Clients) -> None:
    """Expect that no onboarding choice was lost or changed since `before`."""
    ctx.expect(before.parts.get("inference", {}).get("model"), "the model before").is_not_empty()
    found = changes_in(ctx, before, read_parts(ctx, stack, *SETTINGS), SETTINGS)
    lost = [f"{c.name}: {c.before} became {c.after}" for c in found if c.kind != "added"]
    ctx.expect(lost, "the settings that were lost or changed").is_empty()
