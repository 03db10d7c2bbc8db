"""The Docker SDK's client, without proxies."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from docker import APIClient
from docker.tls import TLSConfig

from ..errors import ProbeError
from .engine import config_folder


class DirectClient(APIClient):
    """A client for a unix:// or tcp:// address. `environment` has the TLS variables."""

    def __init__(self, url: str, timeout: float, environment: Mapping[str, str]) -> None:
        tls = None if url.startswith("unix:") else _tls(environment)
        super().__init__(url, "auto", max(1, int(timeout)), tls or False)

    def mount(self, prefix: Any, adapter: Any) -> None:
        # The user's proxy must not answer for the engine, and looking for one is slow.
        # This is set here because the constructor already sends a request.
        self.trust_env = False
        super().mount(prefix, adapter)


def _tls(environment: Mapping[str, str]) -> TLSConfig | None:
    """Read the TLS variables as the `docker` command does. The SDK has other rules."""
    verify = bool(environment.get("DOCKER_TLS_VERIFY"))
    if not (verify or environment.get("DOCKER_TLS")):
        return None
    folder = Path(environment.get("DOCKER_CERT_PATH") or config_folder(environment))
    authority, certificate, key = (folder / f"{name}.pem" for name in ("ca", "cert", "key"))
    if verify and not authority.is_file():
        raise ProbeError(f"DOCKER_TLS_VERIFY is set, but there is no {authority}")
    own = (str(certificate), str(key)) if certificate.is_file() and key.is_file() else None
    return TLSConfig(own, str(authority), verify)
