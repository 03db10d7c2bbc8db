"""The names of NemoClaw's own test specification, and what each means in a manifest."""

from typing import get_args

from ..engine.yaml_files import Value
from .fields import InstallSource

PROFILE_ALIASES = {
    "cloud-openclaw": "cloud-nvidia-openclaw",
    "cloud-hermes": "cloud-nvidia-hermes",
    "cloud-nvidia-openclaw-with-brave": "cloud-nvidia-openclaw-brave",
}


def _platform(os: str, where: str = "local", **more: Value) -> dict[str, Value]:
    return {"platform": {"os": os, "executionTarget": where}, **more}


def _runtime(daemon: str, gpu: str | None = None) -> dict[str, Value]:
    return {"runtime": {"containerEngine": "docker", "containerDaemon": daemon, "gpuRuntime": gpu}}


SETUP_NAMES: dict[str, dict[str, dict[str, Value]]] = {
    "platform": {
        "ubuntu-local": _platform("ubuntu"),
        "macos-local": _platform("macos"),
        "wsl-local": _platform("wsl"),
        "gpu-runner": _platform("ubuntu", runtime={"gpuRuntime": "cdi"}),
        "brev-launchable": _platform("ubuntu", "remote"),
        "dgx-spark": _platform("ubuntu", runtime={"gpuRuntime": "cdi"}),
    },
    "install": {name: {"install": {"source": name}} for name in get_args(InstallSource)},
    "runtime": {
        "docker-running": _runtime("running"),
        "gpu-docker-cdi": _runtime("running", "cdi"),
        "docker-missing": _runtime("missing"),
    },
}
"""A key of `spec.setup` may hold one of these names in place of a map. Each gives these keys."""
