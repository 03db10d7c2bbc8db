"""`install.sh`, run in a checkout: it links the CLI, installs OpenShell and then onboards."""

import os
import re
import subprocess

from .flags import Flags
from .host import succeeds
from .world import Exit, NotPlayed, World, home, link, say, setting, write

ACCEPT = "--yes-i-accept-third-party-software"
IMPOSTOR = '#!/bin/sh\necho "openshell: opens a shell in the folder of an npm package"\n'


def main(world: World, args: list[str]) -> None:
    try:
        flags = Flags(args, f"--non-interactive {ACCEPT} --fresh", "Unknown option: {}")
    except Exit as refusal:
        raise _error(refusal.message) from None
    if ACCEPT not in flags and setting("NEMOCLAW_ACCEPT_THIRD_PARTY_SOFTWARE") != "1":
        if "--non-interactive" not in flags:
            raise NotPlayed("an interactive install")
        raise _error(f"Non-interactive installation requires {ACCEPT}.")
    if not succeeds("docker", "info"):
        raise _error("Docker is installed but not reachable. Try: systemctl start docker")

    say("\n[1/3] Node.js\n\n[2/3] NemoClaw CLI")
    if world.fault("install-fails"):
        raise _error("Installing NemoClaw dependencies failed.")
    _install(world)
    os.environ["PATH"] = os.pathsep.join([home(".local/bin"), os.environ["PATH"]])

    say("\n[3/3] Onboarding")
    if not succeeds("docker", "info", "--format", "{{json .}}"):
        raise _error("Skipping onboarding until the host prerequisites above are fixed.")
    fresh = ["--fresh"] if "--fresh" in flags else []
    if subprocess.call(["nemoclaw", "onboard", "--non-interactive", "--yes", ACCEPT, *fresh]):
        raise _error("Onboarding did not complete successfully.")
    say("\n[INFO]  === Installation complete ===")


def _install(world: World) -> None:
    if not world.fault("install-links-nothing"):
        cli = home(".npm-global/bin/nemoclaw")
        link(cli, world.path("checkout/bin/nemoclaw.js"))
        quoted = re.sub(r'([\\"$`])', r"\\\1", cli)
        write(home(".local/bin/nemoclaw"), f'#!/bin/sh\nexec "{quoted}" "$@"\n', 0o755)
    if world.fault("wrong-binary-on-path"):
        write(home(".local/bin/openshell"), IMPOSTOR, 0o755)
        return
    world.install(home(".local/bin/openshell"), "openshell")
    for name in ("openshell-gateway", "openshell-sandbox"):
        world.install(home(".local/bin", name), "host", "companion", name)


def _error(message: str) -> Exit:
    return Exit(f"[ERROR] {message}")
