"""Lays out the machine that a rehearsal runs on."""

import contextlib
import hashlib
import os
import secrets
import shutil
import threading
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .docker_api import DockerServer
from .faults import FAULTS
from .world import NEMOCLAW_VERSION, OPENSHELL_VERSION, World, link, load, save, write

SECRET_PREFIXES = {
    "NVIDIA_INFERENCE_API_KEY": "nvapi-",
    "BRAVE_API_KEY": "BSA",
    "TAVILY_API_KEY": "tvly-",
    "TELEGRAM_BOT_TOKEN": "1000000001:",
    "DISCORD_BOT_TOKEN": "discord.",
    "SLACK_BOT_TOKEN": "xoxb-",
    "SLACK_APP_TOKEN": "xapp-",
}
OS_RELEASE = """\
PRETTY_NAME="Ubuntu 24.04 LTS"
NAME="Ubuntu"
VERSION_ID="24.04"
VERSION_CODENAME=noble
ID=ubuntu
ID_LIKE=debian
"""
BLUEPRINT = f"""\
version: "{NEMOCLAW_VERSION}"
min_openshell_version: "{OPENSHELL_VERSION}"
max_openshell_version: "{OPENSHELL_VERSION}"
"""
LONGEST_SOCKET_PATH = 100  # macOS has room for 103 bytes, Linux for 107


@dataclass(frozen=True)
class Machine:
    root: Path
    bin: Path
    checkout: Path
    overlay: Path
    docker_host: str
    secrets: dict[str, str] = field(repr=False)


def build(root: Path, faults: Sequence[str]) -> Machine:
    """Set up `root` to play these faults, keeping whatever earlier commands left there."""
    if unknown := [name for name in faults if name not in FAULTS]:
        raise ValueError(f"The stand-in has no such fault: {', '.join(unknown)}")
    root = root.resolve()
    world = World(str(root))

    active = dict.fromkeys(faults, True)
    if active != load(world.path("faults.json")):
        shutil.rmtree(world.path("spent"), ignore_errors=True)
    save(world.path("faults.json"), active)
    if not world.secrets:
        made = {name: prefix + secrets.token_hex(20) for name, prefix in SECRET_PREFIXES.items()}
        save(world.path("secrets.json"), made)

    for tree in (world.path("checkout"), world.path("existing")):
        world.install(f"{tree}/bin/nemoclaw.js", "nemoclaw")
        save(f"{tree}/package.json", {"name": "nemoclaw", "version": NEMOCLAW_VERSION})
        write(f"{tree}/nemoclaw-blueprint/blueprint.yaml", BLUEPRINT)
    world.install(world.path("checkout/install.sh"), "installer")
    link(world.path("bin/nemoclaw"), world.path("existing/bin/nemoclaw.js"))
    world.install(world.path("bin/openshell"), "openshell")
    for name in ("openshell-gateway", "openshell-sandbox"):
        world.install(world.path("bin", name), "host", "companion", name)
    for name in ("docker", "uname"):
        world.install(world.path("bin", name), "host", name)
    write(world.path("overlay/etc/os-release"), OS_RELEASE)

    return Machine(
        root=root,
        bin=root / "bin",
        checkout=root / "checkout",
        overlay=root / "overlay",
        docker_host=f"unix://{_socket_path(root)}",
        secrets=world.secrets,
    )


@contextlib.contextmanager
def serve_docker(machine: Machine) -> Generator[None]:
    """Answer on the machine's Docker socket, from a thread of this process."""
    path = Path(machine.docker_host.removeprefix("unix://"))
    path.unlink(missing_ok=True)  # a killed run leaves its socket behind
    with DockerServer(str(path), World(str(machine.root))) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
            path.unlink(missing_ok=True)


def _socket_path(root: Path) -> str:
    path = str(root / "docker.sock")
    # The address is read as a URL, in which these characters would end the path.
    if len(os.fsencode(path)) <= LONGEST_SOCKET_PATH and not set(path) & set("#?;"):
        return path
    return f"/tmp/seatrial-{hashlib.sha256(os.fsencode(root)).hexdigest()[:16]}.sock"
