"""The sandbox's small programs, in the forms that the checks use."""

import os
import sys
import time

from ..containers import Container
from ..containers.permissions import CONFIGS, is_locked, may_write, sandbox_path
from ..core import Exit, NotSimulated, fault, say, version_of, world
from ..host.programs import show_uname


def run_cuda_program(container: Container, args: list[str]) -> None:
    """`python3 -`, with a program that starts CUDA and lists its devices."""
    if args != ["-"] or "libcuda" not in sys.stdin.read():
        raise NotSimulated("`python3` except for a program that starts CUDA")
    if not world.platform()["gpu"] or fault("sandbox-without-gpu-driver"):
        raise Exit("OSError: libcuda.so.1: cannot open shared object file")
    denied = fault("sandbox-gpu-denied")
    say("cuInit 304" if denied else f"cuInit 0\ndevice {world.platform()['gpu']}")


def run_hermes(container: Container, args: list[str]) -> None:
    """`hermes --version`"""
    if args != ["--version"]:
        raise NotSimulated("`hermes` except `--version`")
    stale = fault("hermes-image-stale")
    say(f"Hermes Agent v{'0.8.0' if stale else version_of('hermes')} (2026.7.20)")


def run_id(container: Container, args: list[str]) -> None:
    """`id -un`"""
    if args != ["-un"]:
        raise NotSimulated("`id` except `-un`")
    say("root" if fault("exec-runs-as-root") else "sandbox")


def run_ps(container: Container, args: list[str]) -> None:
    """`ps`, which only tells when the container's first process started."""
    if args != ["-o", "lstart=", "-p", "1"]:
        raise NotSimulated("`ps` except `-o lstart= -p 1`")
    started = os.stat(container.agent.pid_file).st_mtime
    say(time.ctime(started + container.record.get("restarts", 0)))


def run_stat(container: Container, args: list[str]) -> None:
    """`stat -c FORMAT`"""
    if args[:1] != ["-c"]:
        raise NotSimulated("`stat` without -c")
    paths = [sandbox_path(word) for word in args[2:]]
    absent = [path for path in paths if not os.path.exists(container.fs + path)]
    for path in (path for path in paths if path not in absent):
        mode = "660" if path in CONFIGS else f"{os.stat(container.fs + path).st_mode & 0o7777:o}"
        if path == "/sandbox/.openclaw":
            closed = fault("config-folder-closed-to-group") and not container.record.get("repaired")
            mode = "700" if closed else "2770"
        mode, user = ("444", "root") if is_locked(container, path) else (mode, "sandbox")
        line = args[1].replace("%a", mode).replace("%U", user).replace("%G", user)
        say(line.replace("%n", path))
    if absent:
        raise Exit(
            "\n".join(f"stat: cannot statx '{p}': No such file or directory" for p in absent)
        )


def run_touch(container: Container, args: list[str]) -> None:
    """`touch`"""
    paths = [sandbox_path(word) for word in args if word != "-c"]
    refused = [path for path in paths if not may_write(container, path)]
    for path in paths:
        if path not in refused and "-c" not in args:
            os.makedirs(os.path.dirname(container.fs + path), exist_ok=True)
            os.close(os.open(container.fs + path, os.O_WRONLY | os.O_CREAT, 0o644))
    if refused:
        raise Exit("\n".join(f"touch: cannot touch '{p}': Permission denied" for p in refused))


def run_uname(container: Container, args: list[str]) -> None:
    """`uname`, which describes the machine that Docker runs on."""
    platform = world.platform()
    machine = "x86_64" if fault("spark-image-for-x86") else platform["docker"]["Architecture"]
    show_uname(platform["uname"] | {"s": "Linux", "m": machine}, args)


def run_unlink(container: Container, args: list[str]) -> None:
    """`unlink`. Unlike the machine's own `rm`, it cannot reach outside the container."""
    path = sandbox_path(args[0])
    if not (may_write(container, path) and os.path.isfile(container.fs + path)):
        raise Exit(f"unlink: cannot unlink '{path}'")
    os.unlink(container.fs + path)
