"""The actions that install NemoClaw where there was none."""

import shlex
from collections.abc import Callable

from .....clients.nemoclaw.host import releases
from .....engine import Context, Phase, Step, action
from ...boundaries import CLI, GATEWAY, HOST, SANDBOX
from ...onboarding.run import first_onboarding
from ...support.instance import clients, put_first_on_path
from ...support.retries import FIRST_ONBOARDING, RELEASE_LOOKUP
from .installer import (
    Installed,
    Source,
    checkout_source,
    release_source,
    run_installer,
    time_for_installer,
)
from .release_lookup import resolve, tagged
from .uninstall import defer_uninstall

INSTALLS = "NemoClaw from {}, linked onto PATH; OpenShell and Node.js if missing."
BUILDS = "Builds inside the checkout."
UNINSTALLS = "The programs that the installer added to PATH."


def installing(
    name: str, origin: str, changes: str = ""
) -> Callable[[Callable[[Context], None]], Step]:
    return action(
        f"base.install.{name}",
        timeout=3600,
        boundaries=[HOST, CLI, GATEWAY, SANDBOX],
        policies=[*FIRST_ONBOARDING, *([] if name == "repo-current" else [RELEASE_LOOKUP])],
        phase=Phase.ENVIRONMENT,
        installs=INSTALLS.format(origin),
        changes=changes,
        removes=UNINSTALLS,
    )


@installing("repo-current", "the checkout", BUILDS)
def from_checkout(ctx: Context) -> None:
    """Run the checkout's install.sh. It goes on to onboard, which the next phase judges."""
    _install(ctx, checkout_source(ctx))


@installing("public-curl", "NVIDIA's site")
def from_public_url(ctx: Context) -> None:
    """Pipe the public installer into bash. It goes on to onboard, which the next phase judges."""
    release = resolve(ctx, releases.DEFAULT_REF)
    _record(ctx, "public-curl", "curl-install-script", release)
    _install(ctx, release_source(ctx, release))


@installing("release", "a release")
def from_release(ctx: Context) -> None:
    """Pipe the public installer into bash, pinned to a release. It goes on to onboard."""
    release = tagged(ctx, "nemoclaw.release", back=0)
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
    removes=UNINSTALLS,
)
def from_launchable(ctx: Context) -> None:
    """Run the launchable's start-up script as root. It does not onboard."""
    release = resolve(ctx, ctx.setting("nemoclaw.launchable_ref"))
    _record(ctx, "launchable", "brev-launchable", release)
    folder = f"{ctx.scratch()}/launchable"
    ctx.target.run(["mkdir", folder]).succeeded()
    # It builds as root, and the folder could then not be removed.
    give_back = '[ ! -d "$1" ] || sudo -n chown -Rh "$(id -u)" "$1"'
    ctx.defer("take the build back from root", ["sh", "-c", give_back, "sh", ctx.scratch()])
    env = {
        "NEMOCLAW_REF": release.ref,
        "NEMOCLAW_CLONE_DIR": f"{folder}/NemoClaw",
        "LAUNCH_LOG": f"{folder}/launch.log",
    }
    url = releases.file_url(release.commit, "scripts/brev-launchable-ci-cpu.sh")
    end_stamp = defer_uninstall(ctx, as_root=True)
    result = clients(ctx).cli.launch(url, env, end_stamp, time_for_installer(ctx))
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
