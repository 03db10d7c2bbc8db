"""The Docker engine of a target, through the docker SDK."""

import hashlib
import json
import re
from collections.abc import Generator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from ipaddress import ip_network
from typing import Any, cast

from ..base import Target
from ..effects import mutates
from ..errors import ProbeError, Unreachable

DEFAULT_HOST = "unix:///var/run/docker.sock"


@dataclass(frozen=True)
class Container:
    """A container as the engine lists it."""

    id: str
    name: str
    state: str
    labels: Mapping[str, str]
    image_id: str


class DockerEngine:
    """The engine at `host`, or else the one that the target's `docker` command uses."""

    def __init__(self, target: Target, host: str | None = None) -> None:
        self.target = target
        self.host = host or _configured_host(target)

    def version(self) -> str:
        with self._api("version") as api:
            version = str(api.version()["Version"])
        self.target.record(f"docker version at {self.host}", version)
        return version

    def info(self) -> Mapping[str, Any]:
        with self._api("report its settings") as api:
            return api.info()

    def bridge_address(self) -> str:
        """The host's own address on the default network, which containers can reach."""
        with self._api("inspect its bridge") as api:
            ranges: list[dict[str, str]] = api.inspect_network("bridge")["IPAM"]["Config"] or []
        for row in ranges:
            if "." in row.get("Subnet", ""):  # a new engine does not name the gateway yet
                return row.get("Gateway") or str(ip_network(row["Subnet"])[1])
        raise ProbeError("Docker's default network has no IPv4 address")

    def containers(self, labels: Mapping[str, str], name: str = "") -> list[Container]:
        """The containers, running or not, with all of these labels, and this name if given."""
        wanted = [f"{key}={value}" for key, value in labels.items()]
        with self._api("list containers") as api:
            found = [
                Container(
                    row["Id"], _own_name(row), row["State"], row["Labels"] or {}, row["ImageID"]
                )
                for row in api.containers(all=True, filters={"label": wanted})
            ]
        found = [item for item in found if name in ("", item.name)]
        rows = "\n".join(f"{item.id[:12]} {item.name} {item.state}" for item in found)
        self.target.record(
            f"docker containers matching {' '.join([*wanted, name])}", rows or "(none)"
        )
        return found

    @mutates
    def remove(self, container: Container) -> None:
        self.target.record(f"docker remove {container.name}")
        with self._api(f"remove {container.name}") as api, self._unless_gone():
            api.remove_container(container.id, force=True)

    def image_tags(self, prefix: str) -> list[str]:
        with self._api("list images") as api:
            tags: list[str] = [tag for row in api.images() for tag in row["RepoTags"] or ()]
        found = [tag for tag in tags if tag.startswith(prefix) and tag != "<none>:<none>"]
        self.target.record(f"docker images named {prefix}*", "\n".join(found) or "(none)")
        return found

    def image_digests(self, image_id: str) -> list[str]:
        """Each `repository@digest` under which the engine knows an image."""
        digests: list[str] = []
        with self._api("inspect an image") as api, self._unless_gone():
            digests = api.inspect_image(image_id).get("RepoDigests") or []
        self.target.record(f"docker digests of {image_id}", "\n".join(digests) or "(none)")
        return digests

    def image_metadata(self, image_id: str) -> list[str]:
        """An image's build steps with their arguments, and last its configuration as JSON."""
        with self._api("read an image's history") as api:
            steps = [f"{row['CreatedBy']} {row['Comment']}" for row in api.history(image_id)]
            config = json.dumps(api.inspect_image(image_id).get("Config"))
        self.target.record(f"docker history of {image_id}", f"{len(steps)} steps")
        return [*steps, config]

    def volumes(self, pattern: str) -> list[str]:
        """The volumes whose whole name matches this regular expression."""
        with self._api("list volumes") as api:
            names: list[str] = [row["Name"] for row in api.volumes()["Volumes"] or ()]
        found = [name for name in names if re.fullmatch(pattern, name)]
        self.target.record(f"docker volumes matching {pattern}", "\n".join(found) or "(none)")
        return found

    @mutates
    def remove_volume(self, name: str) -> None:
        self.target.record(f"docker remove volume {name}")
        with self._api(f"remove {name}") as api, self._unless_gone():
            api.remove_volume(name)

    @mutates
    def untag(self, tag: str) -> None:
        """Remove a tag. Removing an image's last tag removes the image."""
        self.target.record(f"docker remove image {tag}")
        with self._api(f"remove {tag}") as api, self._unless_gone():
            api.remove_image(tag)

    @contextmanager
    def _unless_gone(self) -> Generator[None]:
        from docker.errors import APIError

        try:
            yield
        except APIError as error:
            if error.status_code == HTTPStatus.NOT_FOUND:
                self.target.record("it was already gone")
            elif "is already in progress" in str(error.explanation):
                self.target.record("Docker is already removing it")
            else:
                raise

    @contextmanager
    def _api(self, what: str) -> Generator[Any]:
        from docker.errors import APIError, DockerException

        try:
            with self.target.docker_api(self.host, 60) as api:
                yield api
        except APIError as error:
            raise ProbeError(f"Docker could not {what}: {error.explanation}") from error
        except (DockerException, OSError) as error:
            self.target.record(f"docker {what} at {self.host}", str(error))
            if reason := refusal_reason(error):
                raise ProbeError(f"the Docker engine at {self.host} refused: {reason}") from error
            raise Unreachable(f"no Docker engine answers at {self.host}") from error


def _own_name(row: Mapping[str, Any]) -> str:
    """Docker also lists each link to a container, as /OTHER/ALIAS. A dead one may have no name."""
    names: list[str] = [name.removeprefix("/") for name in row["Names"] or ()]
    return next((name for name in names if "/" not in name), "")


def config_folder(environment: Mapping[str, str]) -> str:
    """Where the `docker` command keeps its configuration."""
    return environment.get("DOCKER_CONFIG") or f"{environment.get('HOME', '')}/.docker"


def refusal_reason(error: BaseException | None) -> str:
    """Why an engine refused, or "" if none answered. The SDK raises the same error for both."""
    from ssl import SSLError

    from docker.errors import APIError

    while error is not None:
        if isinstance(error, SSLError):
            return f"TLS failed: {error}"
        if isinstance(error, APIError):
            return str(error.explanation or error)
        error = error.__cause__ or error.__context__
    return ""


def _configured_host(target: Target) -> str:
    environment = target.environment
    if host := environment.get("DOCKER_HOST"):
        return host
    folder = config_folder(environment)
    context = environment.get("DOCKER_CONTEXT") or _read_json(target, f"{folder}/config.json").get(
        "currentContext"
    )
    if not context or context == "default":
        return DEFAULT_HOST
    digest = hashlib.sha256(context.encode()).hexdigest()
    try:
        meta = _read_json(target, f"{folder}/contexts/meta/{digest}/meta.json")
        return meta["Endpoints"]["docker"]["Host"]
    except (KeyError, TypeError):
        raise Unreachable(f"the Docker context {context!r} names no engine") from None


def _read_json(target: Target, path: str) -> dict[str, Any]:
    try:
        content = json.loads(target.read_text(path) or "{}")
    except ValueError as error:
        raise ProbeError(f"{path} is not JSON: {error}") from error
    return cast(dict[str, Any], content) if isinstance(content, dict) else {}
