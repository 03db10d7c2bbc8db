"""The Docker SDK's client, going straight to the engine."""

from collections.abc import Generator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from docker import APIClient
from docker.tls import TLSConfig

from ..errors import ProbeError, TransportError
from .engine import config_folder


class DirectClient(APIClient):
    def __init__(
        self, url: str, timeout: float, environment: Mapping[str, str] | None = None
    ) -> None:
        self._link = ExitStack()
        with ExitStack() as link:
            if url.startswith("ssh:"):
                url = f"unix://{link.enter_context(_over_ssh(url))}"
            tls = _tls(environment or {}) if not url.startswith("unix:") else None
            super().__init__(url, "auto", max(1, int(timeout)), tls or False)
            self._link = link.pop_all()

    def close(self) -> None:
        with self._link:
            super().close()

    def mount(self, prefix: Any, adapter: Any) -> None:
        # No proxy of the operator's may answer for the engine, and looking for one is slow.
        # It is set here since the constructor already asks the engine for its version.
        self.trust_env = False
        super().mount(prefix, adapter)


@contextmanager
def _over_ssh(url: str) -> Generator[str]:
    """A socket that leads to the engine. The SDK's own SSH follows little of the SSH config."""
    from ..kinds import SshTarget

    parts = urlsplit(url)
    try:
        target = SshTarget.at(parts.netloc)
    except ValueError as error:
        raise ProbeError(f"the Docker engine's ssh:// address cannot be read: {error}") from None
    host = f"unix://{parts.path}" if parts.path.strip("/") else None
    try:
        with closing(target), target.docker_socket(host) as path:
            yield path
    except TransportError as error:
        raise ProbeError(f"cannot log in to the Docker engine at {url}: {error}") from error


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
