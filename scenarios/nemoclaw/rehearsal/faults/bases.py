"""Faults of installs and platforms."""

from .....engine import Alteration, Fault, Layer
from .builders import altered, on, played

_MAC, _WSL = on(base="macos-repo-docker"), on(base="wsl-repo-docker")
_SPARK, _GPU = on(base="dgx-spark-repo-docker"), on("local-ollama-openclaw", "gpu-repo-docker-cdi")
_RELEASE, _UPGRADE = on(base="ubuntu-release-docker"), on(base="ubuntu-upgrade-from-version-docker")


def _unsupported(name: str, scenario: str, capability: str) -> Fault:
    absent = Alteration(
        "host probe", f'"{capability}", "state": "present"', f'"{capability}", "state": "absent"'
    )
    return altered(
        f"{name}-unrecognised", f"host probe misses {capability}.", scenario, Layer.BASE, absent
    )


FAULTS = [
    *played(
        on(),
        Layer.BASE,
        """
        install-fails: The installer fails before it reaches onboarding.
        install-links-nothing: The installer links no CLI and goes on with the one already on PATH.
        wrong-binary-on-path: The installer leaves an unrelated npm program as openshell.
        does-nothing: nemoclaw prints nothing, does nothing and exits 0.
        help-crashes: nemoclaw --help dies with a stack trace.
        """,
    ),
    *played(
        _RELEASE,
        Layer.BASE,
        """
        installer-ignores-ref: The installer takes the main branch, whichever release it is told.
        """,
    ),
    *played(
        on(base="brev-launchable-remote"),
        Layer.BASE,
        """
        launchable-never-ready: The launchable's script exits 0 without saying that it is ready.
        """,
    ),
    _unsupported("mac", _MAC, "host.platform.macos_apple_silicon"),
    _unsupported("wsl", _WSL, "host.platform.wsl_runtime_available"),
    _unsupported("cdi", _SPARK, "host.gpu.cdi_healthy"),
    _unsupported("spark", _SPARK, "host.platform.dgx_spark"),
    *played(
        _MAC,
        Layer.BASE,
        """
        docker-emulates-x86: Docker on a Mac runs an x86-64 machine.
        """,
    ),
    *played(
        _SPARK,
        Layer.BASE,
        """
        docker-without-cdi: Docker does not look for CDI devices.
        """,
    ),
    *played(
        _WSL,
        Layer.ONBOARDING,
        """
        wsl-gpu-mode-contradicts-preflight: Creation asks for a CDI device, and fails.
        """,
    ),
    altered(
        "windows-openshell-on-path",
        "openshell is the one on the Windows drive.",
        _WSL,
        Layer.BASE,
        Alteration(" sh openshell$", "(?s).+", "/mnt/c/Tools/openshell"),
        begins="base.cli.installed",
    ),
    altered(
        "sandbox-emulated",
        "The sandbox on a Mac is an x86-64 one.",
        _MAC,
        "suite.platform.macos",
        Alteration("exec .* uname", "aarch64", "x86_64"),
    ),
    altered(
        "windows-drive-in-sandbox",
        "The sandbox has drive C mounted.",
        _WSL,
        "suite.platform.wsl",
        Alteration("/proc/mounts", r"\Z", "C: /mnt/c 9p rw,aname=drvfs 0 0"),
    ),
    *played(
        _UPGRADE,
        "suite.upgrade",
        """
        upgrade-strands-sandboxes: After an upgrade, earlier sandboxes stay in Provisioning.
        upgrade-loses-workspace: An upgrade empties the workspace of earlier sandboxes.
        upgrade-fails: The installer cannot rebuild an earlier sandbox.
        stale-sandbox-unnoticed: upgrade-sandboxes --check calls every sandbox up to date.
        """,
    ),
    altered(
        "stale-sandbox-unchecked",
        "upgrade-sandboxes --check names a stale sandbox only as one that it could not check.",
        _UPGRADE,
        "suite.upgrade",
        Alteration("upgrade-sandboxes --check", "Stale sandboxes", "Unknown version"),
    ),
    altered(
        "upgrade-unregisters-sandbox",
        "The registry loses the earlier sandbox.",
        _UPGRADE,
        Layer.STATE,
        Alteration("sandboxes.json", '"st-other-', '"gone-'),
        begins="expected-state",
    ),
    Fault("github-flaky-once", "GitHub's first answer is a rate limit.", _RELEASE, tolerated=True),
]
