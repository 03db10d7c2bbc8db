"""The actions that install NemoClaw, or adopt an existing install."""

import shlex
from collections.abc import Callable

from .....clients.nemoclaw.host import releases
from .....clients.targets import DockerEngine
from .....engine import Context, Phase, Step, Unreachable, action
from ...boundaries import CLI, DOCKER, GATEWAY, HOST, SANDBOX
from ...onboarding.run import first_onboarding
from ...support.instance import clients, put_first_on_path
from ...support.retries import FIRST_ONBOARDING, RELEASE_LOOKUP
from .installer import (
    Installed,
    Source,
    checkout_source,
    installer_timeout,
    release_source,
    run_installer,
)
from .release_lookup import choose_release, resolve_ref
from .uninstall import defer_uninstall

_INSTALLS = "NemoClaw from {}, linked onto PATH; OpenShell and Node.js if missing."
BUILDS = "Builds inside the checkout."
_UNINSTALLS = "The programs that the installer added to PATH."


def install_action(
    name: str, origin: str, changes: str = ""
) -> Callable[[Callable[[Context], None]], Step]:
    """Declare an action that runs an installer, which also onboards."""
    return action(
        f"base.install.{name}",
        timeout=3600,
        boundaries=[HOST, CLI, GATEWAY, SANDBOX],
        policies=[*FIRST_ONBOARDING, *([] if name == "repo-current" else [RELEASE_LOOKUP])],
        phase=Phase.ENVIRONMENT,
        installs=_INSTALLS.format(origin),
        changes=changes,
        removes=_UNINSTALLS,
    )


@install_action("repo-current", "the checkout", BUILDS)
def from_checkout(ctx: Context) -> None:
    """Run the checkout's install.sh. It also onboards, which the next phase checks."""
    _install(ctx, checkout_source(ctx))


@install_action("public-curl", "NVIDIA's site")
def from_public_url(ctx: Context) -> None:
    """Pipe the public installer into bash. It also onboards, which the next phase checks."""
    release = resolve_ref(ctx, releases.DEFAULT_REF)
    _record(ctx, "public-curl", "curl-install-script", release)
    _install(ctx, release_source(ctx, release))


@install_action("release", "a release")
def from_release(ctx: Context) -> None:
    """Pipe the public installer into bash, pinned to a release. It also onboards."""
    release = choose_release(ctx, "nemoclaw.release", back=0)
    _record(ctx, "release", "release-tarball", release)
    _install(ctx, release_source(ctx, release))


@action(
    "base.install.launchable",
    timeout=3600,
    boundaries=[HOST, CLI],
    policies=[RELEASE_LOOKUP],
    phase=Phase.ENVIRONMENT,
    installs="With sudo: system packages, Node.js, OpenShell and NemoClaw.",
    changes="Leaves the launchable's log and its ready file.",
    removes=_UNINSTALLS,
)
def from_launchable(ctx: Context) -> None:
    """Run the launchable's start-up script as root. It does not onboard."""
    release = resolve_ref(ctx, ctx.setting("nemoclaw.launchable_ref"))
    _record(ctx, "launchable", "brev-launchable", release)
    folder = f"{ctx.scratch()}/launchable"
    ctx.target.run(["mkdir", folder]).succeeded()
    # It builds as root, and the folder could then not be removed.
    give_back = '[ ! -d "$1" ] || sudo -n chown -Rh "$(id -u)" "$1"'
    ctx.defer("return the build's files to the user", ["sh", "-c", give_back, "sh", ctx.scratch()])
    env = {
        "NEMOCLAW_REF": release.ref,
        "NEMOCLAW_CLONE_DIR": f"{folder}/NemoClaw",
        "LAUNCH_LOG": f"{folder}/launch.log",
    }
    url = releases.file_url(release.commit, "scripts/brev-launchable-ci-cpu.sh")
    end_stamp = defer_uninstall(ctx, as_root=True)
    result = clients(ctx).cli.launch(url, env, end_stamp, installer_timeout(ctx))
    if result.exit_code != 0:
        ctx.fail("the launchable's script failed", expected="exit 0", observed=result.summary())
    ctx.share(Installed(env["NEMOCLAW_CLONE_DIR"], release.commit), lasting=True)


@action("base.install.existing", boundaries=[CLI], phase=Phase.ENVIRONMENT)
def use_existing(ctx: Context) -> None:
    """Use the NemoClaw that is already there. Nothing is installed."""
    program = ctx.target.which(ctx.setting("nemoclaw.command")) or ""
    if program != ctx.target.which("nemoclaw"):
        put_first_on_path(ctx, "nemoclaw", f'exec {shlex.quote(program)} "$@"')


def _install(ctx: Context, source: Source) -> None:
    ctx.share(first_onboarding(ctx, lambda env: run_installer(ctx, source, env)), cite=True)


def _record(ctx: Context, install: str, method: str, release: releases.Release) -> None:
    ctx.record_build(install=install, ref=release.ref, commit=release.commit)
    ctx.export(E2E_INSTALL_METHOD=method)


_NO_DAEMON = 'echo "Cannot connect to the Docker daemon. Is the docker daemon running?" >&2; exit 1'
# If a bare `docker info` fails, the installer uses sudo to install or start Docker.
_ALLOW_BARE_INFO = '[ "$*" != info ] || exit 0'


@action(
    "base.install.cli-only",
    timeout=3600,
    boundaries=[HOST, CLI],
    phase=Phase.ENVIRONMENT,
    installs=_INSTALLS.format("the checkout"),
    changes=BUILDS,
    removes=_UNINSTALLS,
)
def install_without_docker(ctx: Context) -> None:
    """Run the checkout's install.sh, which stops before onboarding when it finds no Docker."""
    _replace_docker(ctx, f"{_ALLOW_BARE_INFO}\n{_NO_DAEMON}")
    run_installer(ctx, checkout_source(ctx), {})


@action("base.runtime.remove-docker", boundaries=[DOCKER], phase=Phase.ENVIRONMENT)
def remove_docker(ctx: Context) -> None:
    """Hide Docker from NemoClaw only. Any engine on the machine keeps running."""
    _replace_docker(ctx, _NO_DAEMON)
    ctx.expect(ctx.target.run(["docker", "info"]).exit_code, "`docker info`'s exit code").equals(1)
    try:
        version = DockerEngine(ctx.target).version()
    except Unreachable:
        version = None
    ctx.expect(version, "the Docker engine that the product can reach").equals(None)
    ctx.export(E2E_CONTAINER_ENGINE="docker", E2E_CONTAINER_DAEMON="missing")


def _replace_docker(ctx: Context, script: str) -> None:
    put_first_on_path(ctx, "docker", script)
    ctx.set_env(DOCKER_HOST=f"unix:///tmp/seatrial-{ctx.token}-absent/docker.sock")
