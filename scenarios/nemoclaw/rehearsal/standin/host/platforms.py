"""The platforms that a rehearsal can imitate."""

from ..core import Json

_UBUNTU: Json = {
    "uname": {"s": "Linux", "n": "rehearsal", "r": "6.8.0-45-generic", "m": "x86_64"},
    "docker": {"OperatingSystem": "Ubuntu 24.04 LTS", "OSType": "linux", "Architecture": "x86_64"},
    "capabilities": ["host.platform.supported", "host.platform.linux_supported"],
    "files": {"etc/os-release": 'PRETTY_NAME="Ubuntu 24.04 LTS"\nID=ubuntu\nID_LIKE=debian\n'},
    "gpu": "",
}


def _extend(base: Json, gpu: str = "", capabilities: str = "", **more: Json) -> Json:
    merged = base | {key: base[key] | value for key, value in more.items()}
    return merged | {"gpu": gpu, "capabilities": base["capabilities"] + capabilities.split()}


_ARM: Json = {"Architecture": "aarch64"}
_GPU = _extend(
    _UBUNTU,
    gpu="NVIDIA L40S",
    docker={"CDISpecDirs": ["/etc/cdi", "/var/run/cdi"]},
    capabilities="host.gpu.nvidia_available host.gpu.cdi_healthy",
    files={"etc/cdi/nvidia.yaml": "kind: nvidia.com/gpu\n"},
)
PLATFORMS = {
    "ubuntu": _UBUNTU,
    "gpu": _GPU,
    "brev": _extend(_UBUNTU, uname={"n": "brev-rehearsal"}),
    "macos": _extend(
        _UBUNTU,
        uname={"s": "Darwin", "r": "24.5.0", "m": "arm64"},
        docker=_ARM | {"OperatingSystem": "Docker Desktop"},
        capabilities="host.platform.macos_apple_silicon",
    ),
    "wsl": _extend(
        _UBUNTU,
        uname={"r": "6.6.87.2-microsoft-standard-WSL2"},
        docker={"OperatingSystem": "Docker Desktop"},
        capabilities="host.platform.wsl_runtime_available",
        gpu="NVIDIA GeForce RTX 4090",
    ),
    "spark": _extend(
        _GPU,
        gpu="NVIDIA GB10",
        uname={"m": "aarch64"},
        docker=_ARM,
        capabilities="host.platform.dgx_spark",
        files={"sys/class/dmi/id/product_name": "NVIDIA_DGX_Spark\n"},
    ),
}
