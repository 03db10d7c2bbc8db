"""`nemoclaw tunnel`, and the part of `nemoclaw status` that shows the tunnel."""

import os
import re
import time

from ...core import Exit, fault, getenv, read, read_json, say, world, write, write_json
from ...core.daemon import Daemon
from ..sandbox import Sandbox
from ..state import HostState

_RUN = 'exec cloudflared tunnel --url "$1" > "$2" 2>&1'


class Tunnel:
    """The cloudflared process of the sandbox that the variable names, or of the default one."""

    def __init__(self) -> None:
        self.sandbox = Sandbox(getenv("NEMOCLAW_SANDBOX_NAME", HostState().default_sandbox or ""))
        folder = world.path(f"nemoclaw-services-{self.sandbox.name}")
        self.process, self.log = Daemon(f"{folder}/cloudflared.pid"), f"{folder}/cloudflared.log"

    @property
    def url(self) -> str:
        """The address in the log, while the process runs."""
        found = re.search(r"(?<=\s)https://\S+\.trycloudflare\.com(?=\s)", read(self.log))
        shown = self.process.alive or fault("tunnel-status-keeps-address")
        return f"{found[0]}/" if found and shown else ""


def main(args: list[str]) -> None:
    if len(args) != 1 or args[0] not in ("start", "stop", "status"):
        raise Exit("  Usage: nemoclaw tunnel <subcommand>")
    {"start": _start, "stop": _stop, "status": _show}[args[0]](Tunnel())


def show_overview(args: list[str]) -> None:
    """`nemoclaw status`"""
    say("\n  Global status (registered sandboxes and host services):\n  Sandboxes:")
    for name, entry in HostState().sandboxes.items():
        say(f"    {name} ({entry.get('model')}) :{entry.get('dashboardPort')}")
    if HostState().sandboxes:
        _show(Tunnel())


def _start(tunnel: Tunnel) -> None:
    port = getenv("NEMOCLAW_DASHBOARD_PORT", "18789")
    if fault("tunnel-publishes-gateway-port"):
        port = tunnel.sandbox.host.port
    if not tunnel.process.alive:
        write(tunnel.log, "")
        command = ["/bin/sh", "-c", _RUN, "sh", f"http://localhost:{port}", tunnel.log]
        tunnel.process.spawn(command, [], PATH=os.environ["PATH"])
    say("[services] Waiting for tunnel URL...")
    deadline = time.monotonic() + 15
    while tunnel.process.alive and not tunnel.url and time.monotonic() < deadline:
        time.sleep(0.05)
    if (url := tunnel.url) and not fault("tunnel-origin-not-allowed"):
        config = read_json(file := f"{tunnel.sandbox.state_folder}/openclaw.json")
        config["gateway"]["controlUi"] = {"allowedOrigins": [url.rstrip("/")]}
        write_json(file, config)
        say(f"[services] Registered tunnel origin with gateway: {url.rstrip('/')}")
    say(f"  │  Public URL:  {url}" if url else "")


def _stop(tunnel: Tunnel) -> None:
    tunnel.sandbox.container.agent.stop()
    if fault("tunnel-stop-leaves-process"):
        os.remove(tunnel.process.pid_file)
    tunnel.process.stop()
    say("[services] All services stopped.")


def _show(tunnel: Tunnel) -> None:
    pid = read(tunnel.process.pid_file).strip()
    say(f"\n  ● cloudflared  ({f'PID {pid}' if tunnel.process.alive else 'stopped'})\n")
    if (url := tunnel.url) and not fault("tunnel-status-omits-address"):
        say(f"[services] Public URL: {url}")
