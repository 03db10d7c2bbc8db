"""Base environments: a platform, an install and a container runtime."""

from collections.abc import Sequence
from dataclasses import replace

from ...engine import Base, Step
from . import installs, requirements
from .instance import collect_logs, reserve_instance
from .profiles import SECRETS


def _ubuntu(
    id: str,
    description: str,
    *,
    docker: bool,
    install: Step,
    then: Sequence[Step] = (),
) -> Base:
    machine = [requirements.debian_family, *([requirements.docker_running] if docker else [])]
    runtime = "docker-running" if docker else "docker-missing"
    from_checkout = Base(
        id,
        description=description,
        axes={"platform": "ubuntu", "install": "repo-current", "runtime": runtime},
        requirements=[*machine, requirements.checkout_named, requirements.no_operator_install],
        actions=[reserve_instance, install, *then],
        collectors=[collect_logs],
        runner=["debian-family-linux", *(["docker"] if docker else [])],
        secrets=[secret.name for secret in SECRETS],
        negative=not docker,
    )
    # Onboarding looks at OpenShell only after Docker has answered.
    kept = [requirements.openshell_is_kept] if docker else []
    existing = replace(
        from_checkout,
        axes={**from_checkout.axes, "install": "existing"},
        requirements=[*machine, requirements.already_installed, *kept],
        actions=[reserve_instance, installs.use_existing, *then],
    )
    return replace(from_checkout, existing=existing)


UBUNTU_REPO_DOCKER = _ubuntu(
    "ubuntu-repo-docker",
    "A Debian-family Linux with Docker running, and NemoClaw from a checkout.",
    docker=True,
    install=installs.install_and_onboard,
)
UBUNTU_REPO_NO_DOCKER = _ubuntu(
    "ubuntu-repo-no-docker",
    "A Debian-family Linux on which the product can reach no Docker.",
    docker=False,
    install=installs.install_without_docker,
    then=[installs.remove_docker],
)
