"""Runs an installer, whose one exit code covers both installing and onboarding."""

from collections.abc import Mapping
from dataclasses import dataclass

from .....clients.nemoclaw.host import releases
from .....clients.nemoclaw.host.releases import Release
from .....engine import Context
from ...onboarding.run import OnboardingRun, run_monitored
from ...support.instance import clients
from .uninstall import defer_uninstall

_ONBOARDING_BANNER = "[3/3] Onboarding"


@dataclass(frozen=True)
class Installed:
    """The tree, commit and version that `nemoclaw` must now run."""

    tree: str
    commit: str | None = None
    version: str | None = None


@dataclass(frozen=True)
class Source:
    """An installer, its variables, and what it must install."""

    installer: str
    """A checkout's folder, or the URL of a script."""
    env: Mapping[str, str]
    result: Installed


def checkout_source(ctx: Context) -> Source:
    """The installer of the configured checkout."""
    checkout = ctx.setting("nemoclaw.checkout")
    return Source(checkout, {}, Installed(checkout))


def release_source(ctx: Context, release: Release, *, own_installer: bool = False) -> Source:
    """The public installer pinned to a release, or that release's own installer."""
    url = releases.file_url(release.ref, "install.sh") if own_installer else releases.INSTALLER_URL
    env = {} if release.ref == releases.DEFAULT_REF else {"NEMOCLAW_INSTALL_TAG": release.ref}
    tree = f"{clients(ctx).instance.state_root}/source"
    return Source(url, env, Installed(tree, release.commit, release.version))


def installer_timeout(ctx: Context) -> float:
    """Leave some of the phase's time, so that the base is checked if onboarding hangs."""
    left = ctx.seconds_left
    return min(ctx.setting("nemoclaw.timeout"), max(left - 120, left / 2))


def run_installer(ctx: Context, source: Source, env: Mapping[str, str]) -> OnboardingRun:
    """Run the installer. The step fails only if it never reached onboarding."""
    stack, end_stamp, given = clients(ctx), defer_uninstall(ctx), {**env, **source.env}
    had_session, timeout = stack.state.session() is not None, installer_timeout(ctx)
    ended = run_monitored(
        ctx, lambda: stack.cli.install(source.installer, given, end_stamp, timeout)
    )
    announced = ended.result is not None and _ONBOARDING_BANNER in ended.result.output
    if not announced and (had_session or stack.state.session() is None):
        ctx.fail(
            "the installer did not finish",
            expected="it installs, and reaches its onboarding step",
            observed=str(ended),
        )
    ctx.share(source.result, lasting=True)
    return ended
