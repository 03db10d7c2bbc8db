"""Installs an older release, gives it a sandbox, and installs the build under test over it."""

from dataclasses import dataclass

from .....clients.nemoclaw.host import programs
from .....engine import Context
from ...onboarding.run import first_onboarding, onboarding_env
from ...state.capture import Capture
from ...state.run_captures import record
from ...support.instance import add_bystander, bystander
from ...support.sentinels import Marker
from .actions import BUILDS, installing
from .installer import Source, checkout_source, release_source, run_installer
from .release_lookup import tagged


@dataclass(frozen=True)
class Earlier:
    marker: Marker
    capture: Capture


@dataclass(frozen=True)
class Upgrade:
    """What the upgrade suite inspects. The earlier sandbox is the scenario's bystander."""

    earlier: Earlier
    succeeded: bool
    summary: str


@installing("earlier-release", "an older release")
def install_earlier(ctx: Context) -> None:
    """Install an older release with its own installer, and leave a file in its sandbox."""
    release = tagged(ctx, "nemoclaw.upgrade_from", back=1)
    ctx.record_build(install="upgrade-from-version", upgraded_from=release.ref)
    ctx.export(E2E_INSTALL_METHOD="upgrade-in-place")
    source, other = release_source(ctx, release, own_installer=True), add_bystander(ctx)
    first = first_onboarding(ctx, lambda env: run_installer(ctx, source, env), env=other.env)
    if not first.attempt.succeeded:
        ctx.share(first, cite=True)  # a bad key is an onboarding failure here too
        return
    if first.retried:
        ctx.conclude(first.retried)  # so that a retry shows
    marker = Marker.leave(ctx, bystander(ctx))
    ctx.share(Earlier(marker, record(ctx, bystander(ctx), "before-upgrade")))


@installing("upgrade", "the checkout or the newest release", BUILDS)
def install_over_it(ctx: Context) -> None:
    """Run the new installer over the older install. The upgrade suite judges what it did."""
    other = bystander(ctx).instance
    env = {
        **onboarding_env(ctx),
        **add_bystander(ctx).env,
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
    release = tagged(ctx, "nemoclaw.release", back=0)
    ctx.record_build(ref=release.ref, commit=release.commit)
    return release_source(ctx, release)


UPGRADE = (install_earlier, install_over_it)
