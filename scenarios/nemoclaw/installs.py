"""The actions that put NemoClaw in place, and take Docker away from it."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass

from ...clients.targets import DockerEngine
from ...engine import Context, Phase, Unreachable, action, cleanup
from .boundaries import CLI, DOCKER, GATEWAY, HOST, SANDBOX
from .instance import clients
from .onboard import Attempt, attempt, onboarding_env

_PROGRAMS = ("nemoclaw", "nemohermes", "nemo-deepagents", "../lib/node_modules/nemoclaw")
_OPENSHELL = ("openshell", "openshell-gateway", "openshell-sandbox", "openshell-driver-vm")
_INSTALLS = "NemoClaw from the checkout, linked onto PATH; OpenShell and Node.js if missing."
_BUILDS = "Builds inside the checkout."
_UNINSTALLS = "The programs that the installer added to PATH."
_ONBOARDING_BANNER = "[3/3] Onboarding"

_NO_DAEMON = 'echo "Cannot connect to the Docker daemon. Is the docker daemon running?" >&2; exit 1'
# If a bare `docker info` fails, the installer reaches for sudo to install or start Docker.
_PACIFY_INSTALLER = '[ "$*" != info ] || exit 0'

_LIST_PRESENT = 'for path; do if [ -e "$path" ] || [ -L "$path" ]; then echo "$path"; fi; done'
_REMOVE_IF_MADE_BETWEEN = """
start=$1 end=$2 status=0; shift 2
[ -e "$start" ] || exit 0
for path; do
  [ -L "$path" ] || [ -f "$path" ] || continue
  [ -n "$(find "$path" -prune -newer "$start")" ] || continue
  if [ ! -e "$end" ]; then
    echo "left $path: the installer was killed, so it may not be what put it there"; status=1
  elif [ -z "$(find "$path" -prune -newer "$end")" ]; then
    rm -f -- "$path" && echo "removed $path" || status=1
  fi
done
exit $status
"""


@dataclass(frozen=True)
class Installed:
    checkout: str
    """The source tree that `nemoclaw` must now run."""


@action(
    "base.install.repo-current",
    timeout=3600,
    boundaries=[HOST, CLI, GATEWAY, SANDBOX],
    phase=Phase.ENVIRONMENT,
    installs=_INSTALLS,
    changes=_BUILDS,
    removes=_UNINSTALLS,
)
def install_and_onboard(ctx: Context) -> None:
    """Run the checkout's install.sh. It goes on to onboard, which the next phase judges."""
    ctx.share(_run_installer(ctx, onboarding_env(ctx)), cite=True)


@action(
    "base.install.cli-only",
    timeout=3600,
    boundaries=[HOST, CLI],
    phase=Phase.ENVIRONMENT,
    installs=_INSTALLS,
    changes=_BUILDS,
    removes=_UNINSTALLS,
)
def install_without_docker(ctx: Context) -> None:
    """Run the checkout's install.sh, which stops before onboarding when it finds no Docker."""
    _replace_docker(ctx, f"{_PACIFY_INSTALLER}\n{_NO_DAEMON}")
    _run_installer(ctx, {})


@action("base.install.existing", boundaries=[CLI], phase=Phase.ENVIRONMENT)
def use_existing(ctx: Context) -> None:
    """Use the NemoClaw that is already there. Nothing is installed."""
    program = ctx.target.which(ctx.setting("nemoclaw.command")) or ""
    if program != ctx.target.which("nemoclaw"):
        _put_first_on_path(ctx, "nemoclaw", f'exec {shlex.quote(program)} "$@"')


@action("base.runtime.remove-docker", boundaries=[DOCKER], phase=Phase.ENVIRONMENT)
def remove_docker(ctx: Context) -> None:
    """Hide Docker from the product alone. The machine's engine, if it has one, keeps running."""
    _replace_docker(ctx, _NO_DAEMON)
    ctx.expect(ctx.target.run(["docker", "info"]).exit_code, "`docker info`'s exit code").equals(1)
    try:
        version = DockerEngine(ctx.target).version()
    except Unreachable:
        version = None
    ctx.expect(version, "the Docker engine that the product can reach").equals(None)
    ctx.export(E2E_CONTAINER_ENGINE="docker", E2E_CONTAINER_DAEMON="missing")


def _replace_docker(ctx: Context, script: str) -> None:
    _put_first_on_path(ctx, "docker", script)
    ctx.set_env(DOCKER_HOST=f"unix:///tmp/seatrial-{ctx.token}-absent/docker.sock")


def _put_first_on_path(ctx: Context, name: str, script: str) -> None:
    content = f"#!/bin/sh\n{script}\n".encode()
    ctx.target.write_file(f"{ctx.scratch()}/bin/{name}", content, mode=0o700)


def _run_installer(ctx: Context, env: Mapping[str, str]) -> Attempt:
    """Fails only if the installer never got to onboarding, since one exit code covers both."""
    stack, checkout = clients(ctx), ctx.setting("nemoclaw.checkout")
    end_stamp = _defer_uninstall(ctx)
    # Some of the phase is kept back: if it is onboarding that hangs, the base is still judged.
    timeout = min(
        ctx.setting("nemoclaw.timeout"), max(ctx.seconds_left - 120, ctx.seconds_left / 2)
    )
    ended = attempt(ctx, lambda: stack.cli.install(checkout, env, end_stamp, timeout))
    announced = ended.result is not None and _ONBOARDING_BANNER in ended.result.output
    if not announced and stack.state.session() is None:
        ctx.fail(
            "the installer did not finish",
            expected="it installs, and reaches its onboarding step",
            observed=ended.result.summary() if ended.result else ended.timeout,
        )
    ctx.share(Installed(checkout))
    return ended


def _defer_uninstall(ctx: Context) -> str:
    """Most of an install lands in the private home. This covers what goes on the shared PATH."""
    scratch = ctx.scratch()
    folders = dict.fromkeys([*ctx.target.environment["PATH"].split(":"), "/usr/local/bin"])
    outside = [f for f in folders if f.startswith("/") and not f.startswith(scratch)]
    present = ctx.target.script("list the programs already there", _LIST_PRESENT, *_paths(outside))
    ctx.target.write_file(f"{scratch}/install-started", b"")
    ctx.defer(
        "remove the programs that the installer added",
        remove_installed_programs,
        folders=outside,
        kept=present.splitlines(),
        scratch=scratch,
    )
    return f"{scratch}/install-ended"


def _paths(folders: list[str]) -> list[str]:
    return [f"{folder}/{name}" for folder in folders for name in (*_PROGRAMS, *_OPENSHELL)]


@cleanup("nemoclaw.installed-programs")
def remove_installed_programs(
    ctx: Context, folders: list[str], kept: list[str], scratch: str
) -> None:
    """Remove programs that were absent before the installer ran, and appeared while it did."""
    added = [path for path in _paths(folders) if path not in kept]
    stamps = [f"{scratch}/install-started", f"{scratch}/install-ended"]
    ctx.target.script("remove what it added", _REMOVE_IF_MADE_BETWEEN, *stamps, *added)
