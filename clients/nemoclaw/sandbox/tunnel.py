"""The dashboard's public tunnel: `nemoclaw tunnel`, and the `cloudflared` that it runs."""

import re
import shlex
from dataclasses import dataclass

from ...targets import CommandResult, Target, mutates
from ..fields import Fields
from ..replies import CURL, Reply
from .agent import CONFIG_FILES
from .client import InSandboxClient

TUNNEL_URL = r"https://[a-z0-9]+(-[a-z0-9]+)+\.trycloudflare\.com"
"""The address of a quick tunnel. Cloudflare's own API, which errors name, has no hyphen."""

_WRAPPER = """#!/usr/bin/env bash
echo "$$ $*" >> {folder}/calls
exec {program} "$@" > >(tee -a {folder}/output) 2>&1
"""
_PRINT_AND_WAIT = '[ "$1" = tunnel ] || exit 0; echo "INF |  $0  |"; while sleep 1; do :; done'


def tunnel_url_in(text: str) -> str | None:
    """The first address of a quick tunnel in the text."""
    return found[0] if (found := re.search(TUNNEL_URL, text)) else None


def fetch_public(target: Target, url: str, seconds: int) -> Reply:
    """Request an address on the internet with the target's curl, which knows its proxy."""
    argv = [*CURL, "--max-time", str(seconds), url]
    return Reply.from_curl(target.run(argv, timeout=seconds + 15))


@dataclass(frozen=True)
class WatchedCloudflared:
    """A `cloudflared` in `folder` that records how it was called, and what it printed."""

    folder: str

    def wrap(self, target: Target, *program: str) -> None:
        """Make it run this command, with its own arguments added."""
        script = _WRAPPER.format(folder=shlex.quote(self.folder), program=shlex.join(program))
        target.write_file(f"{self.folder}/cloudflared", script.encode(), mode=0o700)

    def imitate(self, target: Target, url: str) -> None:
        """Make it print this address and keep running, with no connection to anywhere."""
        # Later releases signal a process only if its executable is called cloudflared.
        shell = f"{self.folder}/shell/cloudflared"
        target.script("copy bash", 'mkdir -p "${1%/*}" && cp "$(command -v bash)" "$1"', shell)
        self.wrap(target, shell, "-c", _PRINT_AND_WAIT, url)

    def tunnels(self, target: Target) -> dict[int, str]:
        """The local address that each of its processes was told to publish, by process ID."""
        calls = target.read_text(f"{self.folder}/calls") or ""
        found = re.findall(r"(?m)^(\d+) tunnel .*?--url[ =](\S+)", calls)
        return {int(pid): address for pid, address in found}

    def output(self, target: Target) -> str:
        """What it has printed."""
        return target.read_text(f"{self.folder}/output") or ""


class TunnelClient(InSandboxClient):
    """Starts, shows and stops the tunnel of the sandbox that NEMOCLAW_SANDBOX_NAME names."""

    @mutates
    def start(self, cloudflared: WatchedCloudflared) -> CommandResult:
        """Run `tunnel start` with this program first on PATH. It restarts OpenClaw's gateway."""
        path = f"{cloudflared.folder}:{self.target.environment['PATH']}"
        return self.target.run(["nemoclaw", "tunnel", "start"], env={"PATH": path}, timeout=600)

    @mutates
    def stop(self) -> CommandResult:
        """Run `tunnel stop`, which may also stop OpenClaw's gateway."""
        return self.target.run(["nemoclaw", "tunnel", "stop"], timeout=240)

    def status(self) -> CommandResult:
        """Run `tunnel status`."""
        return self.target.run(["nemoclaw", "tunnel", "status"], timeout=120)

    def overview(self) -> CommandResult:
        """Run `nemoclaw status`, which shows the tunnel below the sandboxes."""
        return self.target.run(["nemoclaw", "status"], timeout=240)

    def allowed_origins(self) -> list[str]:
        """The sites from which OpenClaw's gateway lets a browser use its dashboard."""
        config = Fields.parse(self._sandbox.read_text(path := CONFIG_FILES["openclaw"]), path)
        return config.strings("gateway.controlUi.allowedOrigins", optional=True)
