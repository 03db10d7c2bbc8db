"""The machine that each base needs. On any other, the base is BLOCKED."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NoReturn

from ....engine import Context, Step, requirement
from ..boundaries import HOST

_CDI_SPECS = [
    f"{d}/nvidia.{kind}" for d in ("/etc/cdi", "/var/run/cdi") for kind in ("yaml", "json")
]
_FIRMWARE_NAMES = ("/sys/class/dmi/id/product_name", "/sys/firmware/devicetree/base/model")


@dataclass(frozen=True)
class Platform:
    """A kind of machine, with its CI runner labels and its requirements."""

    name: str
    runner: Sequence[str]
    requirements: Sequence[Step]
    alias: str
    """Its name in NemoClaw's own test specification."""


def _uname(ctx: Context, flag: str) -> str:
    return ctx.target.run(["uname", flag]).succeeded().stdout.strip()


def _block(ctx: Context, needs: str, found: str, runner: str) -> NoReturn:
    ctx.block(
        f"This needs {needs}, and the target {found}.",
        f"Use {runner}, perhaps with --target ssh://HOST, or try --target rehearsal.",
        code="wrong-platform",
    )


def _export(ctx: Context, os: str) -> None:
    ctx.export(E2E_PLATFORM_OS=os, E2E_EXECUTION_TARGET="remote" if ctx.is_remote else "local")


@requirement("requires.platform.ubuntu", boundaries=[HOST])
def debian_family(ctx: Context) -> None:
    """The target is a Linux of the Debian family."""
    lines = re.findall(r'(?m)^(\w+)="?([^"\n]*)', ctx.target.read_text("/etc/os-release") or "")
    release = dict(lines)
    name = release.get("PRETTY_NAME") or _uname(ctx, "-s")
    ctx.record_build(platform=name)
    family = f"{release.get('ID', '')} {release.get('ID_LIKE', '')}".split()
    if not {"debian", "ubuntu"} & set(family):
        _block(ctx, "Ubuntu or another Debian-family Linux", f"is {name}", "such a runner")
    _export(ctx, "wsl" if ctx.axes.get("platform") == "wsl" else "ubuntu")


@requirement("requires.platform.macos", boundaries=[HOST])
def macos(ctx: Context) -> None:
    """The target is a Mac with Apple silicon."""
    found = f"{_uname(ctx, '-s')} {_uname(ctx, '-m')}"
    ctx.record_build(platform=f"{found} {_uname(ctx, '-r')}")
    if found != "Darwin arm64":
        _block(ctx, "macOS on Apple silicon", f"is {found}", "a macOS runner")
    _export(ctx, "macos")


@requirement("requires.platform.wsl", boundaries=[HOST])
def wsl(ctx: Context) -> None:
    """The target is inside WSL 2."""
    kernel = _uname(ctx, "-r")
    if not re.search(r"(?i)microsoft.*WSL2|microsoft-standard", kernel):
        _block(ctx, "WSL 2", f"has the kernel {kernel}", "Ubuntu in WSL 2 on a Windows runner")


def require_gpus(ctx: Context) -> list[str]:
    """The names of the target's NVIDIA GPUs. The step is BLOCKED if it has none."""
    listed = ctx.target.run(["nvidia-smi", "-L"])
    if not (names := re.findall(r"(?m)^GPU \d+: ([^(\n]+)", listed.stdout)):
        _block(ctx, "an NVIDIA GPU", "has none in nvidia-smi", "a self-hosted GPU runner")
    return [name.strip() for name in names]


@requirement("requires.platform.gpu", boundaries=[HOST])
def gpu_with_cdi(ctx: Context) -> None:
    """The target has an NVIDIA GPU, and a CDI description of it."""
    ctx.record_build(gpu=require_gpus(ctx)[0])
    if not any("nvidia.com/gpu" in (ctx.target.read_text(path) or "") for path in _CDI_SPECS):
        remedy = "Run `sudo nvidia-ctk cdi generate --output=/etc/cdi/nvidia.yaml`."
        ctx.block("The GPU has no CDI description.", remedy, code="no-cdi")
    ctx.export(E2E_GPU_RUNTIME="cdi")


@requirement("requires.platform.brev", boundaries=[HOST])
def brev(ctx: Context) -> None:
    """The target is a Brev instance, on which this user has sudo."""
    marked = ctx.target.run(["test", "-d", "/etc/brev"]).exit_code == 0
    if not (marked or _uname(ctx, "-n").startswith("brev")):
        _block(ctx, "a Brev instance", "has no /etc/brev and no brev- name", "a Brev launchable")
    if ctx.target.run(["sudo", "-n", "true"]).exit_code != 0:
        remedy = "Log in as the instance's own user."
        ctx.block("The launchable's script needs sudo without a password.", remedy, code="no-sudo")


@requirement("requires.platform.spark", boundaries=[HOST])
def dgx_spark(ctx: Context) -> None:
    """The target's firmware calls it a DGX Spark."""
    model = next(filter(None, map(ctx.target.read_text, _FIRMWARE_NAMES)), "").strip("\0\n")
    if not re.search(r"DGX.*Spark", model):
        _block(ctx, "a DGX Spark", f"is {model or 'unnamed by its firmware'}", "a DGX Spark")
    ctx.record_build(hardware=model)


_LINUX = "debian-family-linux"
UBUNTU = Platform("ubuntu", [_LINUX], [debian_family], "ubuntu-local")
MACOS = Platform("macos", ["macos"], [macos], "macos-local")
WSL = Platform("wsl", [_LINUX, "wsl2"], [debian_family, wsl], "wsl-local")
GPU = Platform(
    "gpu", [_LINUX, "nvidia-gpu", "docker-cdi"], [debian_family, gpu_with_cdi], "gpu-runner"
)
BREV = Platform("brev", [_LINUX, "brev"], [debian_family, brev], "brev-launchable")
SPARK = Platform("spark", [*GPU.runner, "dgx-spark"], [*GPU.requirements, dgx_spark], "dgx-spark")
RUNNER_ALIASES = {
    "ubuntu-latest": _LINUX,
    "self-hosted-gpu": "nvidia-gpu",
    "brev-api-token": "brev",
    "launchable-image": "brev",
}
"""The specification's `runner_requirements`, each with what a base needs in its place."""
