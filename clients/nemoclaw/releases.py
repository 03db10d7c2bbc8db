"""NemoClaw's releases on GitHub. They are read with the target's curl, as its installer does."""

import re
import time
from dataclasses import dataclass
from urllib.parse import quote

from ..targets import Target
from .fields import Fields
from .replies import CURL, Reply

INSTALLER_URL = "https://www.nvidia.com/nemoclaw.sh"
DEFAULT_REF = "lkg"

_API = "https://api.github.com/repos/NVIDIA/NemoClaw"
_TAG = re.compile(r"v0\.0\.(\d+)")


def file_url(ref: str, path: str) -> str:
    return f"https://raw.githubusercontent.com/NVIDIA/NemoClaw/{quote(ref)}/{path}"


@dataclass(frozen=True)
class Release:
    ref: str
    commit: str

    @property
    def version(self) -> str | None:
        return self.ref.removeprefix("v") if _TAG.fullmatch(self.ref) else None


@dataclass(frozen=True)
class Answer:
    reply: Reply
    asked_wait: float | None
    """The seconds for which GitHub asks us to stay away."""

    def commit(self) -> str:
        return Fields.parse(self.reply.body, "GitHub's commit").need("sha", str)

    def releases(self) -> list[Release]:
        """Those of the Node.js line, newest first."""
        rows = Fields.parse(self.reply.body, "GitHub's tags").rows()
        tags = [Release(row.need("name", str), row.need("commit.sha", str)) for row in rows]
        numbered = {int(found[1]): tag for tag in tags if (found := _TAG.fullmatch(tag.ref))}
        return [numbered[number] for number in sorted(numbered, reverse=True)]

    def __str__(self) -> str:
        return str(self.reply)


class ReleaseClient:
    def __init__(self, target: Target) -> None:
        self.target = target

    def commit(self, ref: str) -> Answer:
        return self._get(f"commits/{quote(ref)}")

    def tags(self) -> Answer:
        return self._get("tags?per_page=100")

    def _get(self, path: str) -> Answer:
        argv = [*CURL, "--max-time", "30", "-L", "-D", "/dev/stderr", f"{_API}/{path}"]
        result = self.target.run(argv, timeout=40, keep_output=False)
        headers = dict(re.findall(r"(?m)^([\w-]+): *(\d+)\s*$", result.stderr.lower()))
        wait = float(headers["retry-after"]) if "retry-after" in headers else None
        if wait is None and headers.get("x-ratelimit-remaining") == "0":
            wait = max(1, int(headers.get("x-ratelimit-reset", 0)) - time.time())
        return Answer(Reply.from_curl(result), wait)
