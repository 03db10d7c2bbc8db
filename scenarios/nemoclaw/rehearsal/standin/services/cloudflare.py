"""`cloudflared`, and the public side of its quick tunnels. Nothing leaves this machine."""

import os
import re

from ..core import Exit, Flags, fault, fault_once, read, warn, world
from ..core.daemon import Daemon, serve


def main(args: list[str]) -> None:
    """`cloudflared tunnel --url URL`"""
    import fcntl

    flags = Flags(args, "--no-autoupdate --protocol= --url=", "flag not defined: {}", words=1)
    warn("INF Requesting new quick Tunnel on trycloudflare.com...")
    if fault("cloudflare-refuses-tunnels") or fault_once("quick-tunnel-refused-once"):
        raise Exit('failed to request quick Tunnel: Post "https://api.trycloudflare.com/tunnel"')
    name = f"stand-in-{os.urandom(6).hex()}"
    os.makedirs(world.path("tunnels"), exist_ok=True)
    with open(world.path("tunnels", name), "w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # held while the tunnel is up
        print(flags.get("--url"), file=file, flush=True)
        warn(f"INF |  https://{name}.trycloudflare.com  |")
        serve([], lambda listener, connection: None)


def local_url(url: str) -> str | None:
    """Where a public URL leads. It is empty if its tunnel is down, and None for any other site."""
    if not (found := re.fullmatch(r"https://([\w-]+)\.trycloudflare\.com(/\S*)?", url)):
        return None
    file = world.path("tunnels", found[1])
    return read(file).strip() + (found[2] or "/") if Daemon(file).alive else ""
