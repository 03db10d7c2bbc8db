"""The identity of a NemoClaw instance, and the base class of its clients."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from threading import Lock

from ..targets import CommandResult, Target

DEFAULT_GATEWAY_PORT = 8080
HOST_ALIAS = "host.openshell.internal"
"""The host's name inside a sandbox."""

PRIVATE_RANGES = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"]

_HOST_LOCKS: dict[str, Lock] = {}


@dataclass(frozen=True)
class Route:
    """The provider and model to which inference requests go."""

    provider: str
    model: str


@dataclass(frozen=True)
class Instance:
    """A sandbox, its gateway and their home, from which NemoClaw derives names and paths."""

    sandbox: str
    gateway_port: int
    home: str

    @property
    def gateway(self) -> str:
        """The gateway's name in OpenShell."""
        return f"nemoclaw{self._suffix}"

    @property
    def gateway_container(self) -> str:
        """The gateway's container, which exists only if the host's C library is too old."""
        return f"nemoclaw-openshell-gateway{self._suffix}"

    @property
    def gateway_folder(self) -> str:
        """The folder with the gateway's database, log and pid file."""
        return f"{self.home}/.local/state/nemoclaw/openshell-docker-gateway{self._suffix}"

    @property
    def state_root(self) -> str:
        """NemoClaw's folder in the home."""
        return f"{self.home}/.nemoclaw"

    @property
    def state_folder(self) -> str:
        """The folder with this gateway's registry and onboarding session."""
        return (
            f"{self.state_root}/gateways/{self.gateway_port}" if self._suffix else self.state_root
        )

    @property
    def container_labels(self) -> dict[str, str]:
        """The Docker labels that select this sandbox's containers."""
        return {"openshell.ai/managed-by": "openshell", "openshell.ai/sandbox-name": self.sandbox}

    @property
    def image_prefix(self) -> str:
        """The tag of the image that onboarding builds, without its time stamp."""
        return f"nemoclaw-sandbox-local:{self.sandbox}-"

    @property
    def volume_pattern(self) -> str:
        """Matches the name of the Docker volume that holds this sandbox's agent's state."""
        return rf"nemoclaw-[a-z-]+-state-v\d+-{re.escape(self.sandbox)}"

    @property
    def _suffix(self) -> str:
        return "" if self.gateway_port == DEFAULT_GATEWAY_PORT else f"-{self.gateway_port}"


class InstanceClient:
    """A client of one instance on one target."""

    def __init__(self, target: Target, instance: Instance) -> None:
        self.target = target
        self._instance = instance

    def _nemoclaw(
        self,
        *arguments: str,
        timeout: float = 120,
        env: Mapping[str, str] | None = None,
        stdin: str | None = None,
    ) -> CommandResult:
        """Run `nemoclaw NAME ...` for this sandbox."""
        argv = ["nemoclaw", self._instance.sandbox, *arguments]
        with self._host_lock:
            return self.target.run(argv, env=env, stdin=stdin, timeout=timeout)

    @property
    def _host_lock(self) -> Lock:
        """Later releases run one command at a time in a home, and a second gives up after 12 s."""
        return _HOST_LOCKS.setdefault(self._instance.home, Lock())

    def _openshell(
        self, *arguments: str, timeout: float = 30, log_output: bool = True
    ) -> CommandResult:
        argv = ["openshell", *arguments, "-g", self._instance.gateway]
        return self.target.run(argv, timeout=timeout, log_output=log_output)
