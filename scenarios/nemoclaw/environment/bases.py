"""Base environments: a platform, an install and a container runtime."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ....engine import Base, Step
from ..onboarding.profiles import SECRETS
from ..support.instance import collect_logs, reserve_instance
from . import requirements
from .installs import actions as installs
from .installs.upgrade import UPGRADE
from .platforms import BREV, GPU, MACOS, RUNNER_ALIASES, SPARK, UBUNTU, WSL, Platform


@dataclass(frozen=True)
class Install:
    """One way to install NemoClaw, and what it needs."""

    name: str
    origin: str
    actions: Sequence[Step]
    needs: Step


_DOWNLOADS = requirements.can_download
_CHECKOUT = Install(
    "repo-current", "from a checkout", [installs.from_checkout], requirements.checkout_named
)
_CURL = Install("public-curl", "from the public installer", [installs.from_public_url], _DOWNLOADS)
_RELEASE = Install("release", "from a release", [installs.from_release], _DOWNLOADS)
_LAUNCHABLE = Install(
    "launchable", "from the launchable's script", [installs.from_launchable], _DOWNLOADS
)
_UPGRADE = Install("upgrade-from-version", "over an older release", UPGRADE, _DOWNLOADS)

INSTALLS = {install.name: install for install in (_CHECKOUT, _CURL, _RELEASE)}
"""The installs that `apply` can perform."""


def _base(
    id: str, machine: str, platform: Platform, install: Install, *, docker: bool = True
) -> Base:
    needs = [*platform.requirements, *([requirements.docker_running] if docker else [])]
    then = [] if docker else [installs.remove_docker]
    runtime = "gpu-docker-cdi" if "docker-cdi" in platform.runner else "docker-running"
    installing = Base(
        id,
        description=f"{machine}, and NemoClaw {install.origin}.",
        aliases=[f"base-{id}"],
        axes={
            "platform": platform.name,
            "install": install.name,
            "runtime": runtime if docker else "docker-missing",
        },
        requirements=[*needs, install.needs, requirements.no_user_install],
        actions=[reserve_instance, *install.actions, *then],
        collectors=[collect_logs],
        runner=[*platform.runner, *(["docker"] if docker else [])],
        secrets=[secret.name for secret in SECRETS],
        negative=not docker,
        value_aliases={platform.alias: platform.name, **RUNNER_ALIASES},
    )
    # Onboarding inspects OpenShell only after Docker has answered.
    needs += [requirements.already_installed, *([requirements.openshell_is_kept] if docker else [])]
    existing = replace(
        installing,
        axes={**installing.axes, "install": "existing"},
        requirements=[requirements.is_an_install] if install is _UPGRADE else needs,
        actions=[reserve_instance, installs.use_existing, *then],
    )
    return replace(installing, existing=existing)


_UBUNTU = "A Debian-family Linux with Docker running"
UBUNTU_REPO_DOCKER = _base("ubuntu-repo-docker", _UBUNTU, UBUNTU, _CHECKOUT)
UBUNTU_CURL = _base("ubuntu-curl-docker", _UBUNTU, UBUNTU, _CURL)
UBUNTU_RELEASE = _base("ubuntu-release-docker", _UBUNTU, UBUNTU, _RELEASE)
UBUNTU_UPGRADE = _base("ubuntu-upgrade-from-version-docker", _UBUNTU, UBUNTU, _UPGRADE)
MACOS_REPO = _base("macos-repo-docker", "A Mac with Docker Desktop or Colima", MACOS, _CHECKOUT)
WSL_REPO = _base("wsl-repo-docker", "Ubuntu in WSL 2 with Docker", WSL, _CHECKOUT)
GPU_REPO = _base("gpu-repo-docker-cdi", "A Linux with an NVIDIA GPU and CDI", GPU, _CHECKOUT)
BREV_LAUNCHABLE = _base("brev-launchable-remote", "A Brev instance", BREV, _LAUNCHABLE)
DGX_SPARK = _base("dgx-spark-repo-docker", "A DGX Spark", SPARK, _CHECKOUT)
UBUNTU_REPO_NO_DOCKER = _base(
    "ubuntu-repo-no-docker",
    "A Debian-family Linux on which the product can reach no Docker",
    UBUNTU,
    replace(_CHECKOUT, actions=[installs.install_without_docker]),
    docker=False,
)

BASES = (
    *(UBUNTU_REPO_DOCKER, UBUNTU_CURL, UBUNTU_RELEASE, UBUNTU_UPGRADE, MACOS_REPO, WSL_REPO),
    *(GPU_REPO, BREV_LAUNCHABLE, DGX_SPARK, UBUNTU_REPO_NO_DOCKER),
)
