"""Resolves refs and releases on GitHub, once in each run."""

import os
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from .....clients.nemoclaw.host.releases import (
    GitHubReply,
    Release,
    ReleaseClient,
    github_token,
    newest_first,
)
from .....engine import Cause, Context, FailureClass
from ...support.retries import RELEASE_LOOKUP

T = TypeVar("T")

_MAX_WAIT = 60
_MAX_PAGES = 100


class _RateLimited(Exception):
    """GitHub asks for a wait longer than `_MAX_WAIT`."""

    def __init__(self, until: float) -> None:
        super().__init__(until)
        self.until = until


def resolve_ref(ctx: Context, ref: str) -> Release:
    """The commit that a ref stands for in this run."""

    def look_up(client: ReleaseClient) -> Release:
        return Release(ref, _request_with_retries(ctx, partial(client.commit, ref)).commit())

    return _once(ctx, f"nemoclaw.ref.{ref}", look_up)


def choose_release(ctx: Context, setting: str, back: int) -> Release:
    """The release that the setting names, or else the one `back` before the newest."""
    if named := ctx.setting(setting):
        return resolve_ref(ctx, named)
    known = _once(ctx, "nemoclaw.tags", partial(_releases, ctx))
    if len(known) <= back:
        remedy = f"Name one with --set {setting}=v0.0.N."
        ctx.block("GitHub lists too few 0.0.x releases.", remedy, code="no-release")
    return known[back]


def _releases(ctx: Context, client: ReleaseClient) -> list[Release]:
    tags: list[Release] = []
    for page in range(1, _MAX_PAGES + 1):
        answer = _request_with_retries(ctx, partial(client.tags, page))
        tags += answer.tags()
        if not answer.has_next_page:
            return newest_first(tags)
    ctx.fail(f"GitHub lists more than {_MAX_PAGES} pages of tags", cause=Cause.EXTERNAL)


def _once(ctx: Context, key: str, look_up: Callable[[ReleaseClient], T]) -> T:
    """Cache the lookup. A rate limit is cached too, so that no scenario asks before it ends."""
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


def _request_with_retries(ctx: Context, request: Callable[[], GitHubReply]) -> GitHubReply:
    def attempt() -> GitHubReply:
        answer = request()
        if not answer.reply.ok and (wait := answer.retry_after or 0) > _MAX_WAIT:
            raise _RateLimited(time.time() + wait)
        return answer

    return ctx.retry(RELEASE_LOOKUP, attempt, _classify, wait=lambda answer: answer.retry_after)


def _classify(answer: GitHubReply) -> FailureClass | None:
    status = answer.reply.status
    if answer.reply.ok:
        return None
    if status in (None, 408, 429) or (status or 0) >= 500 or answer.retry_after is not None:
        return FailureClass.TRANSIENT_EXTERNAL
    return FailureClass.AUTHORIZATION if status in (401, 403) else FailureClass.DETERMINISTIC
