"""NemoClaw's releases on GitHub, read with the target's curl as the installer does."""

import re
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from urllib.parse import quote

from ...targets import Target
from ..fields import Fields
from ..replies import CURL, Reply

INSTALLER_URL = "https://www.nvidia.com/nemoclaw.sh"
DEFAULT_REF = "lkg"

_API_HOST = "https://api.github.com"
_API = f"{_API_HOST}/repos/NVIDIA/NemoClaw"
_TAG = re.compile(r"v0\.0\.(\d+)")
_DEFAULT_WAIT = 60
"""GitHub's documented wait for a rate limit that states no time."""


def file_url(ref: str, path: str) -> str:
    """The URL of one file of NemoClaw's repository at a ref."""
    return f"https://raw.githubusercontent.com/NVIDIA/NemoClaw/{quote(ref)}/{path}"


@dataclass(frozen=True)
class Release:
    """A ref and the commit that it points to."""

    ref: str
    commit: str

    @property
    def version(self) -> str | None:
        """The version, if the ref is a 0.0.x tag."""
        return self.ref.removeprefix("v") if _TAG.fullmatch(self.ref) else None


def newest_first(tags: Iterable[Release]) -> list[Release]:
    """The 0.0.x releases among these tags, which GitHub returns in any order."""
    numbered = {int(found[1]): tag for tag in tags if (found := _TAG.fullmatch(tag.ref))}
    return [numbered[number] for number in sorted(numbered, reverse=True)]


def github_token(shell: Mapping[str, str]) -> str:
    """The user's token for github.com, chosen as `gh` does, or an empty string."""
    if (shell.get("GITHUB_API_URL") or _API_HOST) != _API_HOST:
        return ""  # the token belongs to another GitHub server
    tokens = (shell.get(name, "").strip() for name in ("GH_TOKEN", "GITHUB_TOKEN"))
    return next((token for token in tokens if re.fullmatch(r"[!-~]+", token)), "")


@dataclass(frozen=True)
class GitHubReply:
    """One response of GitHub's API."""

    reply: Reply
    retry_after: float | None
    """The seconds that GitHub asks us to wait."""
    has_next_page: bool = False

    def commit(self) -> str:
        """The commit's ID in this response."""
        return Fields.parse(self.reply.body, "GitHub's commit").need("sha", str)

    def tags(self) -> list[Release]:
        """The tags on this page."""
        rows = Fields.parse(self.reply.body, "GitHub's tags").rows()
        return [Release(row.need("name", str), row.need("commit.sha", str)) for row in rows]

    def __str__(self) -> str:
        return str(self.reply)


class ReleaseClient:
    """Requests commits and tags, and drops the token if GitHub refuses it."""

    def __init__(self, target: Target, token: str = "") -> None:
        self.target = target
        self._token = token

    def commit(self, ref: str) -> GitHubReply:
        """Request the commit that a ref points to."""
        return self._get(f"commits/{quote(ref)}")

    def tags(self, page: int) -> GitHubReply:
        """Request one page of tags, counting from 1."""
        return self._get(f"tags?per_page=100&page={page}")

    def _get(self, path: str) -> GitHubReply:
        answer = self._request(path)
        if self._token and answer.reply.status in (401, 403) and answer.retry_after is None:
            # It may have expired, or be of a kind that the organization refuses.
            self.target.record("GitHub refused the token, so the request is repeated without it.")
            self._token = ""
            return self._request(path)
        return answer

    def _request(self, path: str) -> GitHubReply:
        # Only curl sees its stdin, and it drops this header on a redirect to another host.
        header = f"Authorization: Bearer {self._token}\n" if self._token else ""
        options = ["--max-time", "30", "-L", "-D", "/dev/stderr", *(["-H", "@-"] if header else [])]
        argv = [*CURL, *options, f"{_API}/{path}"]
        result = self.target.run(argv, stdin=header, timeout=40, keep_output=False)
        last_head = re.split(r"(?m)^HTTP/", result.stderr)[-1]
        found = re.findall(r"(?m)^([\w-]+):(.*)$", last_head)
        headers = {name.lower(): value.strip() for name, value in found}
        reply = Reply.from_curl(result)
        return GitHubReply(
            reply, _retry_after(reply, headers), 'rel="next"' in headers.get("link", "")
        )


def _retry_after(reply: Reply, headers: Mapping[str, str]) -> float | None:
    now = _time(headers.get("date", "")) or time.time()  # GitHub's clock, as ours may be off
    after, reset = headers.get("retry-after", ""), headers.get("x-ratelimit-reset", "")
    if after.isdecimal():
        return float(after)
    if until := _time(after):
        return max(1, until - now)
    if reply.status not in (403, 429):
        return None
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(1, float(reset) - now)
    return _DEFAULT_WAIT if reply.status == 429 or "rate limit" in reply.body else None


def _time(http_date: str) -> float | None:
    parsed = parsedate_tz(http_date)
    return parsed and mktime_tz(parsed)
