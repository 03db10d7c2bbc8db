"""Finds the commit that a moving ref stands for. It is asked once in a run."""

from collections.abc import Callable

from ....clients.nemoclaw.releases import Answer, Release, ReleaseClient
from ....engine import Context, FailureClass
from ..policies import RELEASE_LOOKUP

_LONGEST_WAIT = 10


def resolve(ctx: Context, ref: str) -> Release:
    def look_up() -> Release:
        return Release(ref, _ask(ctx, lambda: ReleaseClient(ctx.target).commit(ref)).commit())

    return ctx.once(f"nemoclaw.ref.{ref}", look_up)


def tagged(ctx: Context, setting: str, back: int) -> Release:
    """The release that the setting names, or else the one so many before the newest."""
    if named := ctx.setting(setting):
        return resolve(ctx, named)
    known = ctx.once("nemoclaw.tags", lambda: _ask(ctx, ReleaseClient(ctx.target).tags).releases())
    if len(known) <= back:
        remedy = f"Name one with --set {setting}=v0.0.N."
        ctx.block("GitHub lists too few 0.0.x releases.", remedy, code="no-release")
    return known[back]


def _ask(ctx: Context, request: Callable[[], Answer]) -> Answer:
    def wait(answer: Answer) -> float | None:
        return answer.asked_wait and min(answer.asked_wait, _LONGEST_WAIT)

    return ctx.retry(RELEASE_LOOKUP, request, _classify, wait=wait)


def _classify(answer: Answer) -> FailureClass | None:
    status = answer.reply.status
    if answer.reply.ok:
        return None
    if status in (None, 408, 429) or (status or 0) >= 500 or answer.asked_wait is not None:
        return FailureClass.TRANSIENT_EXTERNAL
    return FailureClass.AUTHORIZATION if status in (401, 403) else FailureClass.DETERMINISTIC
