"""The `docker` command."""

from ..containers import Container
from ..containers.execute import execute
from ..core import Exit, Flags, Json, NotSimulated, fault, getenv, say, say_json, world

DOCKER_VERSION: Json = {"Version": "28.3.3", "ApiVersion": "1.51", "Os": "linux", "Arch": "amd64"}


def docker_info() -> Json:
    """What `docker info` reports."""
    info = {"ServerVersion": DOCKER_VERSION["Version"], **world.platform()["docker"]}
    if fault("docker-emulates-x86"):
        info["Architecture"] = "x86_64"
    if fault("docker-without-cdi"):
        info["CDISpecDirs"] = None
    return info


def main(args: list[str]) -> None:
    if args == ["--version"]:
        return say(f"Docker version {DOCKER_VERSION['Version']}")
    if args[:3] == ["exec", "-u", "0"]:
        raise Exit(status=_exec_as_root(args[3], args[4:]))
    if args[:1] in (["ps"], ["build"], ["stop"], ["kill"], ["start"], ["pause"], ["unpause"]):
        _require_daemon()
        return _manage(args[0], args[-1])
    if args[:1] not in (["info"], ["version"]):
        raise NotSimulated(f"`docker {' '.join(args)}`")
    template = Flags(args[1:], "--format,-f=", "unknown flag: {}").get("--format")
    _require_daemon()
    facts = docker_info() if args[0] == "info" else {"Server": DOCKER_VERSION}
    if template in ("", "json", "{{json .}}"):
        return say_json(facts)
    if template in ("{{.ServerVersion}}", "{{.Server.Version}}"):
        return say(DOCKER_VERSION["Version"])
    raise NotSimulated(f"the template {template}")


def run_systemctl(args: list[str]) -> None:
    """`systemctl restart docker`. Containers come back, but their forwards do not."""
    if args != ["restart", "docker"]:
        raise NotSimulated(f"`systemctl {' '.join(args)}`")
    for container in Container.all():
        container.stop_forwards()


def _manage(command: str, last_word: str) -> None:
    """`build` does nothing, since NemoClaw fills each container itself."""
    if command == "ps":
        return say("\n".join(container.name for container in Container.all()))
    if command == "build":
        return None
    if (container := Container.find(last_word)) is None:
        raise Exit(f"Error: No such container: {last_word}")
    if command.endswith("pause"):  # nothing is asked of a paused container, so it runs on
        if fault("paused-sandbox-stays-in-error"):
            container.update({"errored": True})
        return say(last_word)
    container.update({"stopped": command != "start"})
    if command != "start":
        container.agent.stop()
    elif "env" in container.record and not container.agent.alive:
        container.agent.launch("hermes" if "hermesApiPort" in container.record else "openclaw")
    say(last_word)


def _exec_as_root(name: str, command: list[str]) -> int:
    _require_daemon()
    if (container := Container.find(name)) is None:
        raise Exit(f"Error: No such container: {name}")
    if command[0] == "curl":  # the sandbox's policy does not apply to root
        import socket

        with socket.socket() as probe:
            port = int(command[-1].rstrip("/").rpartition(":")[2])
            return 7 if probe.connect_ex(("127.0.0.1", port)) else 0
    return execute(container, command, 0)


def _require_daemon() -> None:
    import socket

    # With no DOCKER_HOST the address is empty: a rehearsal never tries the machine's own engine.
    address = getenv("DOCKER_HOST")
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            connection.connect(address.removeprefix("unix://"))
        except OSError:
            problem = f"Cannot connect to the Docker daemon at {address}."
            raise Exit(f"{problem} Is the docker daemon running?") from None
