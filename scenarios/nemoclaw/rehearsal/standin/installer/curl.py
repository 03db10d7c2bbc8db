"""The host's `curl`, which knows only the installers, GitHub's API and Cloudflare's tunnels."""

import json
import re
import sys

from ..core import Flags, NotSimulated, fault, fault_once, say, warn, world
from ..services.cloudflare import local_url
from ..services.internet import exchange
from .releases import refs

_API = "https://api.github.com/repos/NVIDIA/NemoClaw/"
_INSTALLER = r"https://(www\.nvidia\.com/nemoclaw|raw\.githubusercontent\.com/.*/install)\.sh"


def main(args: list[str]) -> None:
    known = "-fsSL,-sS -L -w= -D= --max-time="
    flags = Flags(args, known, "curl: option {}: is unknown", words=1)
    url = flags.words[0]
    if re.fullmatch(_INSTALLER, url):
        say(world.launcher("installer main", "-"))
    elif url.endswith("/scripts/brev-launchable-ci-cpu.sh"):
        say(world.launcher("installer launchable"))
    elif url.startswith(_API):
        status, body = _call_github(url.removeprefix(_API))
        sys.stdout.write(f"{json.dumps(body)}\n{status}")
    elif (local := local_url(url)) is not None:
        status, _, page = exchange(local, "") if local else (530, "", "")
        if status == 200 and fault("dashboard-refuses-tunnel"):
            status, page = 403, "Forbidden"
        sys.stdout.write(f"{page}\n{status or 502}")
    else:
        raise NotSimulated(f"a download from {url}")


def _call_github(path: str) -> tuple[int, object]:
    if fault_once("github-flaky-once"):
        warn("retry-after: 1")
        return 403, {"message": "You have exceeded a secondary rate limit."}
    known = refs()
    if path.startswith("tags"):
        return 200, [
            {"name": ref, "commit": {"sha": known[ref][1]}} for ref in known if ref != "main"
        ]
    ref = path.removeprefix("commits/")
    return (200, {"sha": known[ref][1]}) if ref in known else (422, {"message": "No commit found"})
