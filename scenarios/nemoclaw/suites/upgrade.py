"""What became of a sandbox that an older release made. The base has done the upgrade."""

from ....engine import Context, Suite, check
from ..asking import TURN_POLICIES, expect_agent_answers
from ..boundaries import AGENT, CLI, GATEWAY, PROVIDER, SANDBOX, STATE
from ..features import require_command
from ..installs import Upgrade
from ..instance import bystander, clients

_UP_TO_DATE = "All sandboxes are up to date"


@check("upgrade.installer.succeeded", read_only=True, boundaries=[CLI])
def installer_succeeded(ctx: Context) -> None:
    """The new installer ended well, over the older install."""
    upgrade = ctx.shared(Upgrade)
    ctx.expect("exit 0" if upgrade.succeeded else upgrade.summary, "its end").equals("exit 0")


@check("upgrade.sandbox.ready", read_only=True, boundaries=[GATEWAY])
def earlier_is_ready(ctx: Context) -> None:
    """The earlier sandbox is Ready on the new gateway."""
    earlier = bystander(ctx)
    phase = earlier.gateway.sandboxes().get(earlier.instance.sandbox)
    ctx.expect(phase, "the earlier sandbox's phase").equals("Ready")


@check("upgrade.sandbox.keeps-files", read_only=True, timeout=90, boundaries=[SANDBOX])
def earlier_keeps_files(ctx: Context) -> None:
    """A file written to its workspace before the upgrade is still there."""
    ctx.shared(Upgrade).marker.expect_in(ctx, bystander(ctx))


@check(
    "upgrade.agent.turn",
    read_only=True,
    timeout=660,
    boundaries=[AGENT, PROVIDER],
    policies=TURN_POLICIES,
)
def earlier_agent_answers(ctx: Context) -> None:
    """Its agent still answers."""
    expect_agent_answers(ctx, bystander(ctx))


@check("upgrade.check.up-to-date", timeout=420, boundaries=[CLI])
def none_is_stale(ctx: Context) -> None:
    """`upgrade-sandboxes --check` finds nothing left to do."""
    require_command(ctx, "upgrade-sandboxes")
    result = clients(ctx).cli.upgrade_report()
    ctx.expect(result.output, "its report").contains(_UP_TO_DATE)
    ctx.expect(result.exit_code, "its exit code").equals(0)


@check("upgrade.check.names-stale", timeout=420, boundaries=[CLI, STATE])
def stale_is_named(ctx: Context) -> None:
    """With the registry saying that an old release built it, the same command names it."""
    require_command(ctx, "upgrade-sandboxes")
    stack = clients(ctx)
    before = stack.state.amend_entry(nemoclawVersion="0.0.1", agentVersion="2020.1.1")
    try:
        report = stack.cli.upgrade_report().output
    finally:
        stack.state.amend_entry(**before)
    ctx.expect(report, "its report").contains(stack.instance.sandbox).lacks(_UP_TO_DATE)


SUITES = [
    Suite(
        "suite.upgrade",
        [
            *(installer_succeeded, earlier_is_ready, earlier_keeps_files, earlier_agent_answers),
            *(none_is_stale, stale_is_named),
        ],
        aliases=["upgrade"],
        family="lifecycle",
        requires_state={"sandbox.status": "running", "sandbox.earlier": "registered"},
        description="A sandbox from an older release comes through the upgrade whole.",
    )
]
