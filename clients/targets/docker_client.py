"""The Docker SDK's client, going straight to the engine."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from docker import APIClient
from docker.tls import TLSConfig
from paramiko import SSHException

from .docker_engine import config_folder
from .errors import ProbeError


class DirectClient(APIClient):
    def __init__(
        self, url: str, timeout: float, environment: Mapping[str, str] | None = None
    ) -> None:
        tls = _tls(environment or {}) if not url.startswith(("unix:", "ssh:")) else None
        try:
            super().__init__(url, "auto", max(1, int(timeout)), tls or False)
        except SSHException as error:  # the SDK lets paramiko's errors through
            raise ProbeError(f"cannot log in to the Docker engine at {url}: {error}") from error

    def mount(self, prefix: Any, adapter: Any) -> None:
        # No proxy of the operator's may answer for the engine, and looking for one is slow.
        # It is set here since the constructor already asks the engine for its version.
        self.trust_env = False
        super().mount(prefix, adapter)


def _tls(environment: Mapping[str, str]) -> TLSConfig | None:
    """As the `docker` command reads these variables. The SDK has other rules."""
    verify = bool(environment.get("DOCKER_TLS_VERIFY"))
    if not (verify or environment.get("DOCKER_TLS")):
        return None
    folder = Path(environment.get("DOCKER_CERT_PATH") or config_folder(environment))
    authority, certificate, key = (folder / f"{name}.pem" for name in ("ca", "cert", "key"))
    if verify and not authority.is_file():
        raise ProbeError(f"DOCKER_TLS_VERIFY is set, but there is no {authority}")
    own = (str(certificate), str(key)) if certificate.is_file() and key.is_file() else None
    return TLSConfig(own, str(authority), verify)
