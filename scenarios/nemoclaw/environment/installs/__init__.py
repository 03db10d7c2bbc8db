"""The five ways in which NemoClaw gets onto a machine, each by the product's own installer."""

from .actions import from_checkout, from_launchable, from_public_url, from_release, use_existing
from .installer import Installed
from .no_docker import install_without_docker, remove_docker
from .uninstall import remove_installed_programs
from .upgrade import UPGRADE, Upgrade

__all__ = [
    "UPGRADE",
    "Installed",
    "Upgrade",
    "from_checkout",
    "from_launchable",
    "from_public_url",
    "from_release",
    "install_without_docker",
    "remove_docker",
    "remove_installed_programs",
    "use_existing",
]
