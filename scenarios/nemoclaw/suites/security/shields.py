"""Shields lock the agent's configuration. Each check starts where the last one ended."""

import posixpath
import secrets
from dataclasses import dataclass

from .....clients.nemoclaw import CONFIG_FILES
from .....clients.nemoclaw.host.shields import (
    DOWN,
    DRIFTED,
    NOT_CONFIGURED,
    UP,
    ShieldsClient,
    ShieldsStatus,
)
from .....clients.nemoclaw.sandbox.agent import workspace
from .....clients.nemoclaw.sandbox.client import SandboxClient
from .....engine import Context, PollPolicy, Suite, check
from ...boundaries import AGENT, CLI, DOCKER, GATEWAY, SANDBOX, STATE
from ...onboarding.expected_states import SANDBOX_UP
from ...onboarding.state_probes import wait_for_agent
from ...support.earlier_checks import block_on_earlier, require_earlier
from ...support.fake_credentials import FakeCredentials
from ...support.features import block_removed
from ...support.instance import choices_of, clients, sandbox_containers
from ...support.prompts import TURN_POLICIES, expect_agent_answers
from ...support.retries import AGENT_HEALTHY
from .config_modes import ConfigModes
from .presets import PolicyRecords

RELOCKED = PollPolicy(
    id="shields-relocked",
    operation="The audit log says that the timer has raised the shields",
    owner="nemoclaw",
    signature="It has no such entry yet",
    attempts=25,
    delay=5,
)

_MINUTES = 20
_SHORT_SECONDS = 60
"""Long enough for `shields down` itself to finish."""
_PARTS = [CLI, SANDBOX]
_CREDENTIAL = r"nvapi-|\bsk-|sk-[\w-]{20}|Bearer "


@dataclass(frozen=True)
class ShieldsSupported:
    """This release has shields."""


@dataclass(frozen=True)
class OriginalPolicy:
    """The sandbox's policy before this suite lowered its shields."""

    records: PolicyRecords
    document: str


@check("shields.status.truthful", timeout=540, boundaries=_PARTS)
def status_is_truthful(ctx: Context) -> None:
    """A new sandbox has no shields, and its config is writable as `shields status` says."""
    posture = _status(ctx).posture
    earlier = (UP, DOWN) if ctx.is_kept else ()  # an earlier run may have been cut off
    ctx.expect(posture, "the posture").is_one_of(NOT_CONFIGURED, *earlier)
    if posture == NOT_CONFIGURED and (unrepaired := ctx.shared_if_any(ConfigModes)):
        unrepaired.expect_unlocked(ctx, " before the first `exec`")
    (_expect_locked if posture == UP else _expect_writable)(ctx)


@check("shields.up.locks", timeout=900, boundaries=_PARTS)
def up_locks(ctx: Context) -> None:
    """After `shields up` root owns the config, and neither it nor the workspace can be written."""
    said = _shields(ctx).up().succeeded().output
    _expect_locked(ctx)
    ctx.expect(_status(ctx).posture, "the posture").equals(UP)
    again = "|already active" if ctx.is_kept else ""
    ctx.expect(said, "the output of `shields up`").matches(f"Lockdown active{again}")


@check("shields.up.repeated", timeout=780, boundaries=_PARTS)
def up_again(ctx: Context) -> None:
    """A second `shields up` says that they are up already, and leaves the lock in place."""
    shields = _shields(ctx)
    _require_locked(ctx)
    ctx.expect(shields.up().output, "the output").contains("already active")
    ctx.expect(_owner(ctx), "the config's owner").equals("root:root")


@check("shields.config.readable", timeout=600, boundaries=[*_PARTS, AGENT])
def config_is_readable(ctx: Context) -> None:
    """`config get` shows the locked config, but no credential and not the gateway's settings."""
    shields = _shields(ctx)
    ctx.conceal(token := clients(ctx).agent.token(choices_of(ctx).agent))
    _require_locked(ctx)
    result = shields.config().succeeded()
    ctx.expect(result.output, "the output").lacks(token).lacks_match(_CREDENTIAL)
    if ctx.secrets:
        ctx.expect(ctx.secrets_in(result.output), "the secrets in the output").is_empty()
    if choices_of(ctx).agent == "openclaw":
        ctx.expect(result.output, "the output").contains('"models": {').lacks('"gateway"')


@check("shields.down.bounded", timeout=780, boundaries=[*_PARTS, GATEWAY])
def down_is_bounded(ctx: Context) -> None:
    """Shields cannot be lowered for days, and the refusal leaves the lock and the policy alone."""
    shields, own = _shields(ctx), _original_policy(ctx)
    _require_locked(ctx)
    result = shields.down("100h", "seatrial")
    ctx.expect(result.exit_code, "the exit code").differs_from(0)
    ctx.expect(result.output, "the error message").matches(r"(?i)maximum|exceed")
    _expect_locked(ctx)
    own.records.expect_unchanged(ctx, "after the refusal")


@check("shields.down.unlocks", timeout=900, boundaries=_PARTS)
def down_unlocks(ctx: Context) -> None:
    """After `shields down` the config can be written, and status has the reason and time left."""
    shields, fakes = _shields(ctx), FakeCredentials.make(ctx)
    _original_policy(ctx)  # while it is still in force
    _require_locked(ctx)
    result = shields.down(f"{_MINUTES}m", f"{fakes.marker} {fakes.values['HF_TOKEN']}").succeeded()
    ctx.share(fakes)
    ctx.expect(result.output, "the output of `shields down`").contains("Config unlocked")
    _expect_writable(ctx)
    status = _status(ctx)
    ctx.expect(status.posture, "the posture").equals(DOWN)
    ctx.expect(status.reason, "the reason").contains(fakes.marker)
    ctx.expect(status.seconds_left, "the seconds left").at_most(_MINUTES * 60).at_least(
        _MINUTES * 30
    )


@check("shields.down.repeated", timeout=780, boundaries=_PARTS)
def down_again(ctx: Context) -> None:
    """A second `shields down` is refused, and the first one's reason stays."""
    shields, fakes = _shields(ctx), _lowered(ctx)
    ctx.expect(shields.down("5m", "seatrial").output, "the output").contains("already unlocked")
    ctx.expect(_status(ctx).reason, "the reason").contains(fakes.marker)


@check("shields.up.restores-policy", timeout=900, boundaries=[*_PARTS, GATEWAY])
def up_restores_policy(ctx: Context) -> None:
    """Raising lowered shields locks again, and brings back the network policy that was in force."""
    shields, own = _shields(ctx), _original_policy(ctx)
    _lowered(ctx)
    shields.up().succeeded()
    own.records.expect_unchanged(ctx, "from the original ones")
    _expect_locked(ctx)


@check("shields.audit.complete", timeout=360, boundaries=[STATE])
def audit_is_complete(ctx: Context) -> None:
    """The audit log has both raisings, the lowering with its reason, and no credential."""
    shields, fakes = _shields(ctx), _lowered(ctx)
    entries = shields.audit()
    ours = [n for n, entry in enumerate(entries) if fakes.marker in entry.reason]
    since = [entry.action for entry in entries[ours[0] :]] if ours else []
    ctx.expect(since, "the entries since the shields went down").equals(
        ["shields_down", "shields_up"]
    )
    before = [entry.action for entry in entries[: ours[0]]]
    ctx.expect(before, "the entries before that").contains("shields_up")
    fakes.expect_masked(ctx, text := shields.audit_text(), "the audit log")
    ctx.expect(text, "the audit log").lacks_match(_CREDENTIAL)


@check(
    "shields.timer.relocks", timeout=1200, boundaries=[*_PARTS, GATEWAY, STATE], policies=[RELOCKED]
)
def timer_relocks(ctx: Context) -> None:
    """When their time is up, and no sooner, the shields go back up with the earlier policy."""
    shields, own = _shields(ctx), _original_policy(ctx)
    _require_locked(ctx)
    earlier = len(shields.audit())
    shields.down(f"{_SHORT_SECONDS}s", "seatrial waits for the timer").succeeded()
    # Not by asking `shields status`, which would lock them in place of a dead timer.
    ctx.poll(
        RELOCKED,
        lambda: [entry.action for entry in shields.audit()[earlier:]],
        lambda actions: "shields_auto_restore" in actions,
    )
    # Each entry is written when its work is done, which can take a good part of a minute.
    times = {entry.action: entry.time for entry in shields.audit()[earlier:]}
    lowered_for = times["shields_auto_restore"] - times.get("shields_down", 0)
    seconds = ctx.expect(round(lowered_for), "the seconds for which the shields were down")
    seconds.at_least(_SHORT_SECONDS / 2).at_most(_SHORT_SECONDS * 2)
    _expect_locked(ctx)
    own.records.expect_unchanged(ctx, "from the original ones")
    ctx.expect(_status(ctx).posture, "the posture").equals(UP)
    ctx.expect(shields.up().output, "what `shields up` says then").contains("already active")


@check("shields.drift.reported", timeout=1200, boundaries=[*_PARTS, DOCKER])
def drift_is_reported(ctx: Context) -> None:
    """If root makes the locked config world-writable, status fails as DRIFTED."""

    def chmod(mode: str) -> None:
        for container in sandbox_containers(ctx):
            _shields(ctx).chmod_as_root(container.id, CONFIG_FILES[choices_of(ctx).agent], mode)

    if _status(ctx).posture != UP:
        block_on_earlier(ctx, "a sandbox with its shields up")
    chmod("o+w")
    try:
        ctx.expect(_status(ctx).posture, "the posture").equals(DRIFTED)
    finally:
        chmod("o-w")  # by design, neither `shields up` nor `down` touches such a config
    ctx.expect(_status(ctx).posture, "the posture once that is undone").equals(UP)


@check(
    "shields.config.writable-again",
    timeout=2100,
    boundaries=[*_PARTS, GATEWAY, STATE, AGENT],
    policies=[AGENT_HEALTHY, *TURN_POLICIES],
)
def writable_again(ctx: Context) -> None:
    """Lowering the shields with the original policy unlocks the config, and the agent answers."""
    shields, own = _shields(ctx), _original_policy(ctx)
    if _owner(ctx) != "root:root" and PolicyRecords.read(ctx) != own.records:
        shields.up()  # an earlier check failed, and left them lowered under the permissive policy
    if _owner(ctx) == "root:root":
        file = f"{ctx.scratch()}/policy-{secrets.token_hex(4)}.yaml"
        ctx.target.write_file(file, own.document.encode())
        shields.down(f"{_MINUTES}m", "seatrial has finished", file).succeeded()
        again = shields.down("5m", "seatrial").output
        ctx.expect(again, "what a second `shields down` says then").contains("already unlocked")
    _expect_writable(ctx)
    shields.forget()  # or the timer would lock a kept instance
    own.records.expect_unchanged(ctx, "under the sandbox's own policy")
    ctx.expect(_status(ctx).posture, "the posture").equals(NOT_CONFIGURED)
    wait_for_agent(ctx)
    expect_agent_answers(ctx, clients(ctx))


def _status(ctx: Context) -> ShieldsStatus:
    if (status := clients(ctx).shields.status()) is None:
        block_removed(ctx, "This release has no `nemoclaw <name> shields`.")
    ctx.share(ShieldsSupported())
    return status


def _shields(ctx: Context) -> ShieldsClient:
    if ctx.shared_if_any(ShieldsSupported) is None:
        _status(ctx)
    return clients(ctx).shields


def _lowered(ctx: Context) -> FakeCredentials:
    """The fakes that were given in the reason for lowering the shields."""
    return require_earlier(ctx, FakeCredentials, "a lowering of the shields")


def _require_locked(ctx: Context) -> None:
    if _owner(ctx) != "root:root":
        block_on_earlier(ctx, "a locked config")


def _original_policy(ctx: Context) -> OriginalPolicy:
    if (own := ctx.shared_if_any(OriginalPolicy)) is None:
        document = clients(ctx).presets.document()
        ctx.share(own := OriginalPolicy(PolicyRecords.read(ctx), document))
    return own


def _owner(ctx: Context) -> str:
    return clients(ctx).sandbox.ownership(CONFIG_FILES[choices_of(ctx).agent]).owner


def _protected_paths(ctx: Context) -> tuple[SandboxClient, str, list[str]]:
    """The config's folder counts too, since whoever can write there can replace the file."""
    agent = choices_of(ctx).agent
    config = CONFIG_FILES[agent]
    return clients(ctx).sandbox, config, [posixpath.dirname(config), workspace(agent)]


def _expect_locked(ctx: Context) -> None:
    sandbox, config, folders = _protected_paths(ctx)
    ctx.expect(str(sandbox.ownership(config)), "the config's mode and owner").matches(
        r"^4[04][04] root:root$"
    )
    ctx.expect(sandbox.can_change(config), "whether the config can be changed").is_false()
    # Hermes keeps running state beside its config, in a folder that is sticky instead of closed.
    closed = folders[1:] if choices_of(ctx).agent == "hermes" else folders
    ctx.expect(sandbox.writable(closed), "the locked folders in which a file was made").is_empty()


def _expect_writable(ctx: Context) -> None:
    sandbox, config, folders = _protected_paths(ctx)
    ConfigModes.read(ctx).expect_unlocked(ctx)
    ctx.expect(sandbox.can_change(config), "whether the config can be changed").is_true()
    ctx.expect(sandbox.writable(folders), "the folders in which a file was made").equals(folders)


SHIELDS = Suite(
    "suite.security.shields",
    [
        *(status_is_truthful, up_locks, up_again, config_is_readable),
        *(down_is_bounded, down_unlocks, down_again),
        *(up_restores_policy, audit_is_complete, timer_relocks),
        *(drift_is_reported, writable_again),
    ],
    aliases=["security-shields"],
    family="security",
    requires_state=SANDBOX_UP,
    # Only its last check unlocks the config, and no command undoes the first `shields up`.
    irreversible=True,
    description="Shields really lock the config, unlock it for a while, and keep a record.",
    incremental=True,
)
