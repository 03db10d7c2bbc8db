"""Faults of installs and platforms."""

from .....engine import Alteration, Fault, Layer
from .builders import HERMES, FaultGroup, on

_MAC, _WSL = on(base="macos-repo-docker"), on(base="wsl-repo-docker")
_SPARK, _BREV = on(base="dgx-spark-repo-docker"), on(base="brev-launchable-remote")
_GPU = on("local-ollama-openclaw", "gpu-repo-docker-cdi")
_RELEASE, _UPGRADE = on(base="ubuntu-release-docker"), on(base="ubuntu-upgrade-from-version-docker")


def _unrecognised(name: str, scenario: str, capability: str) -> Fault:
    state = f'"{capability}", "state": '
    absent = Alteration("host probe", f'{state}"present"', f'{state}"absent"')
    group = FaultGroup(scenario, Layer.BASE)
    return group.altered(f"{name}-unrecognised", f"host probe misses {capability}.", absent)


FAULTS = [
    *FaultGroup(on(), Layer.BASE).simulated("""
    install-fails: The installer fails before it reaches onboarding.
    install-links-nothing: The installer links no CLI, and uses the one already on PATH.
    install-writes-no-shim: The CLI is only in npm's own folder, which is not on PATH.
    installer-needs-consent-flag: The installer overlooks the variable that accepts its notice.
    wrong-binary-on-path: The installer leaves an unrelated npm program as openshell.
    does-nothing: nemoclaw prints nothing, does nothing and exits 0.
    help-crashes: nemoclaw --help dies with a stack trace.
    openshell-not-supported: The installer leaves an OpenShell older than the blueprint allows.
    """),
    *FaultGroup(on(HERMES), Layer.BASE).simulated(
        "install-omits-nemohermes: An install for Hermes leaves no nemohermes command."
    ),
    *FaultGroup(_RELEASE, Layer.BASE).simulated(
        "installer-ignores-ref: The installer installs main instead of the requested release."
    ),
    *FaultGroup(_BREV, Layer.BASE).simulated("""
    launchable-never-ready: The launchable's script exits 0 without saying that it is ready.
    launchable-builds-no-plugin: The launchable's script leaves the plugin unbuilt.
    """),
    _unrecognised("mac", _MAC, "host.platform.macos_apple_silicon"),
    _unrecognised("wsl", _WSL, "host.platform.wsl_runtime_available"),
    _unrecognised("cdi", _SPARK, "host.gpu.cdi_healthy"),
    _unrecognised("spark", _SPARK, "host.platform.dgx_spark"),
    *FaultGroup(_MAC, Layer.BASE).simulated(
        "docker-emulates-x86: Docker on a Mac runs an x86-64 machine."
    ),
    *FaultGroup(_SPARK, Layer.BASE).simulated(
        "docker-without-cdi: Docker does not look for CDI devices."
    ),
    *FaultGroup(_WSL, Layer.ONBOARDING).simulated(
        "wsl-gpu-mode-contradicts-preflight: Creating the sandbox fails on a CDI device."
    ),
    FaultGroup(_WSL, Layer.BASE).altered(
        "windows-openshell-on-path",
        "openshell is the one on the Windows drive.",
        Alteration(" sh openshell$", "(?s).+", "/mnt/c/Tools/openshell"),
        begins="base.cli.installed",
    ),
    FaultGroup(_MAC, "suite.platform.macos").altered(
        "sandbox-emulated",
        "The sandbox on a Mac is an x86-64 one.",
        Alteration("exec .* uname", "aarch64", "x86_64"),
    ),
    FaultGroup(_WSL, "suite.platform.wsl").altered(
        "windows-drive-in-sandbox",
        "The sandbox has drive C mounted.",
        Alteration("/proc/mounts", r"\Z", "C: /mnt/c 9p rw,aname=drvfs 0 0"),
    ),
    *FaultGroup(_GPU, "suite.platform.gpu").simulated("""
    sandbox-gpu-denied: The policy keeps the sandbox from opening the GPU's device files.
    sandbox-without-gpu-driver: The GPU's driver is not mounted in the sandbox.
    status-overlooks-host-gpu: status says that a host with a GPU has none.
    """),
    *FaultGroup(_SPARK, "suite.platform.spark").simulated(
        "spark-image-for-x86: The sandbox on a DGX Spark is made from an x86-64 image."
    ),
    *FaultGroup(_BREV, "suite.platform.brev").simulated("""
    status-ends-forward: status ends the forward through which the agent is reached from outside.
    dashboard-exposed: The dashboard's forward listens on every address, though nobody asked.
    """),
    *FaultGroup(_UPGRADE, "suite.upgrade").simulated("""
    upgrade-strands-sandboxes: After an upgrade, earlier sandboxes stay in Provisioning.
    upgrade-loses-workspace: An upgrade empties the workspace of earlier sandboxes.
    upgrade-keeps-old-agent: An upgrade rebuilds from a cached image, with the old agent.
    upgrade-fails: The installer cannot rebuild an earlier sandbox.
    stale-sandbox-unnoticed: upgrade-sandboxes --check calls every sandbox up to date.
    """),
    FaultGroup(_UPGRADE, "suite.upgrade").altered(
        "stale-sandbox-unchecked",
        "upgrade-sandboxes --check says that a stale sandbox's version is unknown.",
        Alteration("upgrade-sandboxes --check", "Stale sandboxes", "Unknown version"),
    ),
    FaultGroup(_UPGRADE, Layer.STATE).altered(
        "upgrade-unregisters-sandbox",
        "The registry loses the earlier sandbox.",
        Alteration("sandboxes.json", '"st-other-', '"gone-'),
    ),
    Fault("github-flaky-once", "GitHub's first answer is a rate limit.", _RELEASE, tolerated=True),
    FaultGroup(_UPGRADE, "suite.upgrade").altered(
        "upgrade-loses-credential",
        "After an upgrade, the gateway lists no key for the earlier sandbox's provider.",
        Alteration("provider list", '"NVIDIA_INFERENCE_API_KEY"', ""),
    ),
]
