"""Takes Docker away from the product alone."""

from .....clients.targets import DockerEngine
from .....engine import Context, Phase, Unreachable, action
from ...boundaries import CLI, DOCKER, HOST
from ...support.instance import put_first_on_path
from .actions import BUILDS, INSTALLS, UNINSTALLS
from .installer import checkout_source, run_installer

_NO_DAEMON = 'echo "Cannot connect to the Docker daemon. Is the docker daemon running?" >&2; exit 1'
# If a bare `docker info` fails, the installer reaches for sudo to install or start Docker.
_PACIFY_INSTALLER = '[ "$*" != info ] || exit 0'


@action(
    "base.install.cli-only",
    timeout=3600,
    boundaries=[HOST, CLI],
    phase=Phase.ENVIRONMENT,
    installs=INSTALLS.format("the checkout"),
    changes=BUILDS,
    removes=UNINSTALLS,
)
def install_without_docker(ctx: Context) -> None:
    """Run the checkout's install.sh, which stops before onboarding when it finds no Docker."""
    _replace_docker(ctx, f"{_PACIFY_INSTALLER}\n{_NO_DAEMON}")
    run_installer(ctx, checkout_source(ctx), {})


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
    put_first_on_path(ctx, "docker", script)
    ctx.set_env(DOCKER_HOST=f"unix:///tmp/seatrial-{ctx.token}-absent/docker.sock")
