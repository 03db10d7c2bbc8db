"""Installs an older release, gives it a sandbox, and installs the build under test over it."""

from dataclasses import dataclass

from .....clients.nemoclaw.host import programs
from .....engine import Context
from ...onboarding.run import first_onboarding, onboarding_env
from ...state.capture import Capture
from ...state.run_captures import save_capture
from ...support.instance import reserve_second_sandbox, second_clients
from ...support.marker_file import MarkerFile
from .actions import BUILDS, install_action
from .installer import Source, checkout_source, release_source, run_installer
from .release_lookup import choose_release


@dataclass(frozen=True)
class Earlier:
    """The older release's sandbox before the upgrade."""

    marker: MarkerFile
    capture: Capture


@dataclass(frozen=True)
class Upgrade:
    """What the upgrade suite inspects. The older sandbox is the run's second sandbox."""

    earlier: Earlier
    succeeded: bool
    summary: str


@install_action("earlier-release", "an older release")
def install_earlier(ctx: Context) -> None:
    """Install an older release with its own installer, and leave a file in its sandbox."""
    release = choose_release(ctx, "nemoclaw.upgrade_from", back=1)
    ctx.record_build(install="upgrade-from-version", upgraded_from=release.ref)
    ctx.export(E2E_INSTALL_METHOD="upgrade-in-place")
    source, other = release_source(ctx, release, own_installer=True), reserve_second_sandbox(ctx)
    first = first_onboarding(ctx, lambda env: run_installer(ctx, source, env), env=other.env)
    if not first.run.succeeded:
        ctx.share(first, cite=True)  # a bad key is an onboarding failure here too
        return
    if first.retried:
        ctx.conclude(first.retried)  # so that a retry shows
    marker = MarkerFile.create(ctx, second_clients(ctx))
    ctx.share(Earlier(marker, save_capture(ctx, second_clients(ctx), "before-upgrade")))


@install_action("upgrade", "the checkout or the newest release", BUILDS)
def install_over_it(ctx: Context) -> None:
    """Run the new installer over the older install. The upgrade suite checks the result."""
    other = second_clients(ctx).instance
    env = {
        **onboarding_env(ctx),
        **reserve_second_sandbox(ctx).env,
        "NEMOCLAW_ACCEPT_EXPERIMENTAL_OPENSHELL_UPGRADE": "1",
        "NEMOCLAW_CONFIRM_LEGACY_MANAGED_RECREATE": f'["{other.sandbox}"]',
    }
    ended = run_installer(ctx, _newer(ctx), env)
    if earlier := ctx.shared_if_any(Earlier):
        summary = ctx.redacted(str(ended))
        ctx.share(Upgrade(earlier, ended.succeeded, summary), cite=True, lasting=True)


def _newer(ctx: Context) -> Source:
    if checkout := ctx.setting("nemoclaw.checkout"):
        ctx.record_build(**programs.revision(ctx.target, checkout))
        return checkout_source(ctx)
    release = choose_release(ctx, "nemoclaw.release", back=0)
    ctx.record_build(ref=release.ref, commit=release.commit)
    return release_source(ctx, release)


UPGRADE = (install_earlier, install_over_it)
