"""The host's small programs: `docker`, `uname` and OpenShell's companions."""

from .flags import Flags
from .quick_json import dumps
from .world import OPENSHELL_VERSION, Exit, Json, NotPlayed, World, say, setting

DOCKER_VERSION: Json = {"Version": "28.3.3", "ApiVersion": "1.51", "Os": "linux", "Arch": "amd64"}


def docker_info(world: World) -> Json:
    info = {"ServerVersion": DOCKER_VERSION["Version"], **world.platform["docker"]}
    if world.fault("docker-emulates-x86"):
        info["Architecture"] = "x86_64"
    if world.fault("docker-without-cdi"):
        info["CDISpecDirs"] = None
    return info


def docker(world: World, args: list[str]) -> None:
    if args == ["--version"]:
        return say(f"Docker version {DOCKER_VERSION['Version']}")
    if args[:3] == ["exec", "-u", "0"]:
        from .containers import Container
        from .execute import execute

        _reach_daemon()
        if (container := Container.find(world, args[3])) is None:
            raise Exit(f"Error: No such container: {args[3]}")
        if args[4] == "curl":  # as root, it is outside the sandbox's policy
            from .outside import send

            raise Exit(status=0 if send(args[-1], "")[0] else 7)
        raise SystemExit(execute(container, args[4:], 0))
    if args[:1] not in (["info"], ["version"]):
        raise NotPlayed(f"`docker {' '.join(args)}`")
    template = Flags(args[1:], "--format,-f=", "unknown flag: {}").get("--format")
    _reach_daemon()
    facts = docker_info(world) if args[0] == "info" else {"Server": DOCKER_VERSION}
    if template in ("", "json", "{{json .}}"):
        return say(dumps(facts))
    if template in ("{{.ServerVersion}}", "{{.Server.Version}}"):
        return say(DOCKER_VERSION["Version"])
    raise NotPlayed(f"the template {template}")


def _reach_daemon() -> None:
    import socket

    # With no DOCKER_HOST the address is empty: a rehearsal never tries the machine's own engine.
    address = setting("DOCKER_HOST")
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            connection.connect(address.removeprefix("unix://"))
        except OSError:
            problem = f"Cannot connect to the Docker daemon at {address}."
            raise Exit(f"{problem} Is the docker daemon running?") from None


def uname(world: World, args: list[str]) -> None:
    show_uname(world.platform["uname"], args)


def show_uname(facts: dict[str, str], args: list[str]) -> None:
    letters = "".join(args).replace("-", "").replace("a", "snrm") or "s"
    if not set(letters) <= set(facts):
        raise NotPlayed(f"`uname {' '.join(args)}`")
    say(" ".join(value for letter, value in facts.items() if letter in letters))


def nvidia_smi(world: World, args: list[str]) -> None:
    if not world.platform["gpu"]:
        raise Exit("NVIDIA-SMI has failed because it couldn't communicate with the driver.", 9)
    say(f"GPU 0: {world.platform['gpu']} (UUID: GPU-0)")


def companion(world: World, args: list[str]) -> None:
    if args[1:] != ["--version"]:
        raise NotPlayed(f"`{' '.join(args)}`")
    say(f"{args[0]} {OPENSHELL_VERSION}")


def succeeds(*command: str, printing: str = "") -> bool:
    """Run a program from PATH, where a scenario may have put another in its place."""
    import subprocess

    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError:
        return False
    return done.returncode == 0 and printing.encode() in done.stdout
