"""The installers: they link the CLI and install OpenShell. `install.sh` then onboards."""

import os
import re
import subprocess

from . import releases
from .flags import Flags
from .host import succeeds
from .state import Host
from .world import Exit, NotPlayed, World, home, link, say, setting, write

ACCEPT = "--yes-i-accept-third-party-software"
IMPOSTOR = '#!/bin/sh\necho "openshell: opens a shell in the folder of an npm package"\n'


def main(world: World, args: list[str]) -> None:
    """The first argument is the checkout that it is in, or `-` for one that was downloaded."""
    try:
        flags = Flags(args[1:], f"--non-interactive {ACCEPT} --fresh", "Unknown option: {}")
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
    tree = args[0]
    if tree == "-":
        ref = setting("NEMOCLAW_INSTALL_REF", setting("NEMOCLAW_INSTALL_TAG", "lkg"))
        releases.clone(
            world,
            "main" if world.fault("installer-ignores-ref") else ref,
            tree := home(".nemoclaw/source"),
        )
    _install(world, tree)
    os.environ["PATH"] = os.pathsep.join([home(".local/bin"), os.environ["PATH"]])

    say("\n[3/3] Onboarding")
    if not succeeds("docker", "info", "--format", "{{json .}}"):
        raise _error("Skipping onboarding until the host prerequisites above are fixed.")
    if Host().sandboxes:
        if subprocess.call(["nemoclaw", "upgrade-sandboxes", "--auto"]):
            raise _error(
                "Installation incomplete: one or more existing sandboxes failed to upgrade."
            )
        say("[INFO]  Existing sandboxes recovered; skipping generic onboarding.")
    elif subprocess.call(["nemoclaw", "onboard", "--non-interactive", "--yes", ACCEPT]):
        raise _error("Onboarding did not complete successfully.")
    say("\n[INFO]  === Installation complete ===")


def launchable(world: World, args: list[str]) -> None:
    """It links into the private home, as a rehearsal has no /usr/local of its own."""
    tree = setting("NEMOCLAW_CLONE_DIR", home("NemoClaw"))
    releases.clone(world, setting("NEMOCLAW_REF", "main"), tree)
    _install(world, tree)
    if not world.fault("launchable-never-ready"):
        write(world.path("overlay/var/run/nemoclaw-launchable-ready"), "")
        write(setting("LAUNCH_LOG", world.path("overlay/tmp/launch-plugin.log")), "=== Ready ===\n")


def _install(world: World, tree: str) -> None:
    if not world.fault("install-links-nothing"):
        cli = home(".npm-global/bin/nemoclaw")
        link(cli, f"{tree}/bin/nemoclaw.js")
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
