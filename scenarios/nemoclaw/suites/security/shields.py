"""Shields lock the agent's configuration. Each check goes on from where the last one left them."""

import posixpath
import secrets
from dataclasses import dataclass

from .....clients.nemoclaw.host.presets import PresetClient
from .....clients.nemoclaw.host.shields import (
    DOWN,
    DRIFTED,
    NOT_CONFIGURED,
    UP,
    ShieldsClient,
    ShieldsStatus,
)
from .....clients.nemoclaw.sandbox.agent import CONFIG_FILES, workspace
from .....clients.nemoclaw.sandbox.permissions import AccessClient
from .....engine import Context, PollPolicy, Suite, check
from ...boundaries import AGENT, CLI, DOCKER, GATEWAY, SANDBOX, STATE
from ...onboarding.state_probes import HEALTHY_STATUSES
from ...support.decoys import Decoys
from ...support.instance import clients, sandbox_containers, wanted
from ...support.retries import AGENT_HEALTHY
from .presets import Records

RELOCKED = PollPolicy(
    id="shields-relocked",
    operation="The audit log says that the timer has raised the shields",
    owner="nemoclaw",
    signature="It has no such entry yet",
    attempts=60,
    delay=5,
)

_MINUTES = 20
_BRIEFLY = "60s"
"""Lowering them must itself be over by then."""
_PARTS = [CLI, SANDBOX]


@dataclass(frozen=True)
class Offered:
    """This release has shields."""


@dataclass(frozen=True)
class OwnPolicy:
    """The sandbox's policy before this suite lowered its shields."""

    records: Records
    document: str


@dataclass(frozen=True)
class Lowered:
    decoys: Decoys


@check("shields.status.truthful", timeout=540, boundaries=_PARTS)
def status_is_truthful(ctx: Context) -> None:
    """To begin with, the config is locked or writable just as `shields status` says."""
    posture = _status(ctx).posture
    ctx.expect(posture, "the posture").is_one_of(NOT_CONFIGURED, UP, DOWN)
    (_expect_locked if posture == UP else _expect_writable)(ctx)


@check("shields.up.locks", timeout=900, boundaries=_PARTS)
def up_locks(ctx: Context) -> None:
    """After `shields up` root owns the config, and neither it nor the workspace can be written."""
    _shields(ctx).up().succeeded()
    _expect_locked(ctx)
    ctx.expect(_status(ctx).posture, "the posture").equals(UP)


@check("shields.down.bounded", timeout=780, boundaries=[*_PARTS, GATEWAY])
def down_is_bounded(ctx: Context) -> None:
    """Shields cannot be lowered for days, and the refusal leaves the lock and the policy alone."""
    shields, own = _shields(ctx), _own_policy(ctx)
    result = shields.down("100h", "seatrial")
    ctx.expect(result.exit_code, "the exit code").differs_from(0)
    ctx.expect(result.output, "the complaint").matches(r"(?i)maximum|exceed")
    _expect_locked(ctx)
    own.records.expect_unchanged(ctx, "after the refusal")


@check("shields.down.unlocks", timeout=900, boundaries=_PARTS)
def down_unlocks(ctx: Context) -> None:
    """After `shields down` the config can be written, and status has the reason and time left."""
    shields, decoys = _shields(ctx), Decoys.make(ctx)
    _own_policy(ctx)  # while it is still in force
    ctx.expect(_owner(ctx), "the config's owner beforehand").equals("root:root")
    shields.down(f"{_MINUTES}m", f"{decoys.witness} {decoys.values['HF_TOKEN']}").succeeded()
    ctx.share(Lowered(decoys))
    _expect_writable(ctx)
    status = _status(ctx)
    ctx.expect(status.posture, "the posture").equals(DOWN)
    ctx.expect(status.reason, "the reason").contains(decoys.witness)
    ctx.expect(status.seconds_left, "the seconds left").at_most(_MINUTES * 60).at_least(
        _MINUTES * 30
    )


@check("shields.up.restores-policy", timeout=900, boundaries=[*_PARTS, GATEWAY])
def up_restores_policy(ctx: Context) -> None:
    """Raising lowered shields locks again, and brings back the network policy that was in force."""
    shields, own = _shields(ctx), _own_policy(ctx)
    _lowered(ctx)
    shields.up().succeeded()
    own.records.expect_unchanged(ctx, "from those before the shields were lowered")
    _expect_locked(ctx)


@check("shields.audit.complete", timeout=360, boundaries=[STATE])
def audit_is_complete(ctx: Context) -> None:
    """The audit log has the lowering with its reason, then the raising, and no credential."""
    shields, decoys = _shields(ctx), _lowered(ctx).decoys
    entries = shields.audit()
    ours = [n for n, entry in enumerate(entries) if decoys.witness in entry.reason]
    since = [entry.action for entry in entries[ours[0] :]] if ours else []
    ctx.expect(since, "the entries from our reason on").equals(["shields_down", "shields_up"])
    text = shields.audit_text()
    leaked = decoys.found_in(text) + (ctx.secrets_in(text) if ctx.secrets else [])
    ctx.expect(leaked, "the credentials in the audit log").is_empty()


@check(
    "shields.timer.relocks", timeout=1200, boundaries=[*_PARTS, GATEWAY, STATE], policies=[RELOCKED]
)
def timer_relocks(ctx: Context) -> None:
    """Lowered shields rise by themselves when their time is up, with the earlier network policy."""
    shields, own = _shields(ctx), _own_policy(ctx)
    ctx.expect(_owner(ctx), "the config's owner beforehand").equals("root:root")
    earlier = len(shields.audit())
    shields.down(_BRIEFLY, "seatrial waits for the timer").succeeded()
    # Not by asking `shields status`, which would lock them in place of a dead timer.
    ctx.poll(
        RELOCKED,
        lambda: [entry.action for entry in shields.audit()[earlier:]],
        lambda actions: "shields_auto_restore" in actions,
    )
    _expect_locked(ctx)
    own.records.expect_unchanged(ctx, "from those before the shields were lowered")
    ctx.expect(_status(ctx).posture, "the posture").equals(UP)


@check("shields.drift.reported", timeout=1200, boundaries=[*_PARTS, DOCKER])
def drift_is_reported(ctx: Context) -> None:
    """When root has let everybody write to the locked config, status fails as DRIFTED."""

    def chmod(mode: str) -> None:
        for container in sandbox_containers(ctx):
            _shields(ctx).chmod_as_root(container.id, CONFIG_FILES[wanted(ctx).agent], mode)

    ctx.expect(_status(ctx).posture, "the posture beforehand").equals(UP)
    chmod("o+w")
    try:
        ctx.expect(_status(ctx).posture, "the posture").equals(DRIFTED)
    finally:
        chmod("o-w")  # by design, neither `shields up` nor `down` touches such a config
    ctx.expect(_status(ctx).posture, "the posture once that is undone").equals(UP)


@check(
    "shields.config.writable-again",
    timeout=1500,
    boundaries=[*_PARTS, GATEWAY, STATE, AGENT],
    policies=[AGENT_HEALTHY],
)
def writable_again(ctx: Context) -> None:
    """Lowered under the sandbox's own policy, shields leave a writable config and a live agent."""
    stack, shields, own = clients(ctx), _shields(ctx), _own_policy(ctx)
    if _owner(ctx) != "root:root" and Records.read(ctx) != own.records:
        shields.up()  # an earlier check failed, and left them lowered under the permissive policy
    if _owner(ctx) == "root:root":
        file = f"{ctx.scratch()}/policy-{secrets.token_hex(4)}.yaml"
        ctx.target.write_file(file, own.document.encode())
        shields.down(f"{_MINUTES}m", "seatrial has finished", file).succeeded()
    _expect_writable(ctx)
    shields.forget()  # or the timer would lock a kept instance
    own.records.expect_unchanged(ctx, "under the sandbox's own policy")
    ctx.expect(_status(ctx).posture, "the posture").equals(NOT_CONFIGURED)
    ctx.poll(AGENT_HEALTHY, stack.agent.health_inside, lambda r: r.status in HEALTHY_STATUSES)


def _status(ctx: Context) -> ShieldsStatus:
    if (status := ShieldsClient(ctx.target, clients(ctx).instance).status()) is None:
        ctx.block(
            "This release has no `nemoclaw <name> shields`.",
            "Test a release that has it, or add --allow-blocked removed-feature.",
            code="removed-feature",
        )
    ctx.share(Offered())
    return status


def _shields(ctx: Context) -> ShieldsClient:
    if ctx.shared_if_any(Offered) is None:
        _status(ctx)
    return ShieldsClient(ctx.target, clients(ctx).instance)


def _lowered(ctx: Context) -> Lowered:
    return ctx.shared_if_any(Lowered) or ctx.fail("the shields could not be lowered beforehand")


def _own_policy(ctx: Context) -> OwnPolicy:
    if (own := ctx.shared_if_any(OwnPolicy)) is None:
        document = PresetClient(ctx.target, clients(ctx).instance).document()
        ctx.share(own := OwnPolicy(Records.read(ctx), document))
    return own


def _owner(ctx: Context) -> str:
    return AccessClient(clients(ctx).sandbox).ownership(CONFIG_FILES[wanted(ctx).agent]).owner


def _guarded(ctx: Context) -> tuple[AccessClient, str, list[str]]:
    """The config's folder counts too, since whoever can write there can replace the file."""
    agent = wanted(ctx).agent
    config = CONFIG_FILES[agent]
    return AccessClient(clients(ctx).sandbox), config, [posixpath.dirname(config), workspace(agent)]


def _expect_locked(ctx: Context) -> None:
    access, config, folders = _guarded(ctx)
    ctx.expect(str(access.ownership(config)), "the config's mode and owner").matches(
        r"^4[04][04] root:root$"
    )
    ctx.expect(access.can_change(config), "whether the config can be changed").is_false()
    # Hermes keeps running state beside its config, in a folder that is sticky instead of closed.
    closed = folders[1:] if wanted(ctx).agent == "hermes" else folders
    ctx.expect(access.writable(closed), "the locked folders in which a file was made").is_empty()


def _expect_writable(ctx: Context) -> None:
    access, config, folders = _guarded(ctx)
    mode = "660" if wanted(ctx).agent == "openclaw" else "6[046]0"
    ctx.expect(str(access.ownership(config)), "the config's mode and owner").matches(
        rf"^{mode} sandbox:sandbox$"
    )
    ctx.expect(access.can_change(config), "whether the config can be changed").is_true()
    ctx.expect(access.writable(folders), "the folders in which a file was made").equals(folders)


SHIELDS = Suite(
    "suite.security.shields",
    [
        *(status_is_truthful, up_locks, down_is_bounded, down_unlocks),
        *(up_restores_policy, audit_is_complete, timer_relocks),
        *(drift_is_reported, writable_again),
    ],
    aliases=["security-shields"],
    family="security",
    requires_state={"sandbox.status": "running"},
    # Only its last check unlocks the config, and no command undoes the first `shields up`.
    irreversible=True,
    description="Shields really lock the config, unlock it for a while, and keep a record.",
)
