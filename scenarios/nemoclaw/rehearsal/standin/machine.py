"""Sets up the fake machine that a rehearsal runs on."""

import contextlib
import hashlib
import os
import secrets
import shutil
import threading
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .core import link, read_json, world, write, write_json
from .core.product import OLDEST_RELEASE
from .host.docker_api import DockerServer
from .host.platforms import PLATFORMS
from .installer.releases import clone, install_openshell

SECRET_PREFIXES = {
    "NVIDIA_INFERENCE_API_KEY": "nvapi-",
    "BRAVE_API_KEY": "BSA",
    "TAVILY_API_KEY": "tvly-",
    "COMPATIBLE_API_KEY": "sk-",
}
# This sudo gives no rights, so that nothing in a rehearsal can change the real machine.
SUDO = '#!/bin/sh\nwhile [ "${1#-}" != "$1" ]; do shift; done\nexec "$@"\n'
LONGEST_SOCKET_PATH = 100  # macOS has room for 103 bytes, Linux for 107


@dataclass(frozen=True)
class Machine:
    """The paths and the made-up secrets of a machine that `build` has set up."""

    root: Path
    bin: Path
    checkout: Path
    overlay: Path
    docker_host: str
    secrets: dict[str, str] = field(repr=False)
    faults_asked_in_setup: frozenset[str]

    def faults_asked_about(self) -> list[str]:
        """The faults looked up so far. The first call, which only `prove` makes, starts the log."""
        (file := self.root / "asked").touch()
        return [*self.faults_asked_in_setup, *file.read_text().split()]


def build(
    root: Path, faults: Sequence[str], platform: str | None = None, release: str = OLDEST_RELEASE
) -> Machine:
    """Set up `root` to simulate these faults, keeping whatever earlier commands left there.

    Only a new folder takes the `release`.
    """
    root = root.resolve()
    world.enter(str(root))

    active = dict.fromkeys(faults, True)
    if active != read_json(world.path("faults.json")):
        shutil.rmtree(world.path("spent"), ignore_errors=True)
    write_json(world.path("faults.json"), active)
    if not world.secrets():
        write(world.path("release"), release)
        made = {name: prefix + secrets.token_hex(20) for name, prefix in SECRET_PREFIXES.items()}
        write_json(world.path("secrets.json"), made)

    if platform or not world.platform():
        write_json(world.path("platform.json"), PLATFORMS.get(platform or "", PLATFORMS["ubuntu"]))
        for path in {path for other in PLATFORMS.values() for path in other["files"]}:
            # An empty file hides the real machine's.
            write(world.path("overlay", path), world.platform()["files"].get(path, ""))

    for tree in ("checkout", "existing"):
        kept_version = read_json(world.path(tree, "package.json")).get("version", "")
        clone("main", world.path(tree), kept_version)
    link(world.path("bin/nemoclaw"), world.path("existing/bin/nemoclaw.js"))
    install_openshell(world.path("bin"))
    for name in ("docker", "uname", "nvidia-smi", "ss", "systemctl"):
        world.install(world.path("bin", name), f"host {name.replace('-', '_')}")
    world.install(world.path("bin/ssh"), "ssh main")
    world.install(world.path("bin/curl"), "releases curl")
    world.install(world.path("bin/cloudflared"), "cloudflared main")
    write(world.path("bin/sudo"), SUDO, 0o755)
    if world.platform()["gpu"]:
        world.install(world.path("bin/ollama"), "local_models main")

    return Machine(
        root=root,
        bin=root / "bin",
        checkout=root / "checkout",
        overlay=root / "overlay",
        docker_host=f"unix://{_socket_path(root)}",
        secrets=world.secrets(),
        faults_asked_in_setup=frozenset(world.faults_asked.get()),
    )


@contextlib.contextmanager
def serve_docker(machine: Machine) -> Generator[None]:
    """Answer on the machine's Docker socket, from a thread of this process."""
    path = Path(machine.docker_host.removeprefix("unix://"))
    path.unlink(missing_ok=True)  # a killed run leaves its socket behind
    with DockerServer(str(path), str(machine.root)) as server:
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
