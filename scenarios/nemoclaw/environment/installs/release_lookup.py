"""Finds the commit that a moving ref stands for. It is asked once in a run."""

import os
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from .....clients.nemoclaw.host.releases import (
    Answer,
    Release,
    ReleaseClient,
    github_token,
    newest_first,
)
from .....engine import Cause, Context, FailureClass
from ...support.retries import RELEASE_LOOKUP

T = TypeVar("T")

_LONGEST_WAIT = 60
_MOST_PAGES = 100


class _RateLimited(Exception):
    """GitHub asks for a longer wait than a step makes."""

    def __init__(self, until: float) -> None:
        super().__init__(until)
        self.until = until


def resolve(ctx: Context, ref: str) -> Release:
    """The commit that a ref stands for in this run."""

    def look_up(client: ReleaseClient) -> Release:
        return Release(ref, _ask(ctx, partial(client.commit, ref)).commit())

    return _once(ctx, f"nemoclaw.ref.{ref}", look_up)


def tagged(ctx: Context, setting: str, back: int) -> Release:
    """The release that the setting names, or else the one so many before the newest."""
    if named := ctx.setting(setting):
        return resolve(ctx, named)
    known = _once(ctx, "nemoclaw.tags", partial(_releases, ctx))
    if len(known) <= back:
        remedy = f"Name one with --set {setting}=v0.0.N."
        ctx.block("GitHub lists too few 0.0.x releases.", remedy, code="no-release")
    return known[back]


def _releases(ctx: Context, client: ReleaseClient) -> list[Release]:
    tags: list[Release] = []
    for page in range(1, _MOST_PAGES + 1):
        answer = _ask(ctx, partial(client.tags, page))
        tags += answer.tags()
        if not answer.has_next_page:
            return newest_first(tags)
    ctx.fail(f"GitHub lists more than {_MOST_PAGES} pages of tags", cause=Cause.EXTERNAL)


def _once(ctx: Context, key: str, look_up: Callable[[ReleaseClient], T]) -> T:
    """A rate limit is remembered too, so that other scenarios do not ask again before it ends."""
    # A stand-in has no use for a real token.
    token = "" if ctx.is_rehearsal else github_token(os.environ)
    if token:
        ctx.conceal(token)

    def work() -> T | _RateLimited:
        try:
            return look_up(ReleaseClient(ctx.target, token))
        except _RateLimited as limit:
            return limit

    while isinstance(found := ctx.once(key, work), _RateLimited):
        if (seconds := found.until - time.time()) > 0:
            more = "" if token else ", or export GH_TOKEN for a higher limit"
            ctx.block(
                f"GitHub's rate limit allows no request for {seconds / 60:.0f} min.",
                f"Run it again after that{more}.",
                code="github-rate-limit",
            )
        key += ".again"
    return found


def _ask(ctx: Context, request: Callable[[], Answer]) -> Answer:
    def attempt() -> Answer:
        answer = request()
        if not answer.reply.ok and (wait := answer.asked_wait or 0) > _LONGEST_WAIT:
            raise _RateLimited(time.time() + wait)
        return answer

    return ctx.retry(RELEASE_LOOKUP, attempt, _classify, wait=lambda answer: answer.asked_wait)


def _classify(answer: Answer) -> FailureClass | None:
    status = answer.reply.status
    if answer.reply.ok:
        return None
    if status in (None, 408, 429) or (status or 0) >= 500 or answer.asked_wait is not None:
        return FailureClass.TRANSIENT_EXTERNAL
    return FailureClass.AUTHORIZATION if status in (401, 403) else FailureClass.DETERMINISTIC
