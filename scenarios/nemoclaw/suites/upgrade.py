"""What became of a sandbox that an older release made. The base has done the upgrade."""

import posixpath
import re

from ....engine import Context, Suite, check
from ..boundaries import AGENT, CLI, DOCKER, GATEWAY, PROVIDER, SANDBOX, STATE
from ..environment.installs import Upgrade
from ..state.run_captures import changes, expect_settings_kept, record
from ..support.features import require_command
from ..support.instance import bystander, clients
from ..support.prompts import TURN_POLICIES, expect_agent_answers

_UP_TO_DATE = "All sandboxes are up to date"
# Other parts of the report name the sandboxes that it could not find, or could not check.
_STALE = r"Stale sandboxes:((?:\n {4}\S.*)+)"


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


@check(
    "upgrade.sandbox.keeps-files",
    read_only=True,
    timeout=600,
    boundaries=[SANDBOX, STATE, GATEWAY, DOCKER],
)
def earlier_keeps_files(ctx: Context) -> None:
    """Its workspace has lost no file, and one written before the upgrade is as it was."""
    earlier, after = ctx.shared(Upgrade).earlier, record(ctx, bystander(ctx), "after-upgrade")
    own = posixpath.basename(earlier.marker.path)
    found = changes(ctx, earlier.capture, after, ["files"])
    seen = [posixpath.basename(path) for path in earlier.capture.parts["files"]]
    ctx.expect(seen, "the workspace's files before").contains(own)
    harmed = [str(each) for each in found if each.kind == "lost" or each.fact.endswith(own)]
    ctx.expect(harmed, "what became of the workspace's files").is_empty()


@check("upgrade.sandbox.keeps-settings", read_only=True, boundaries=[STATE, GATEWAY])
def earlier_keeps_settings(ctx: Context) -> None:
    """It has the same provider, model, endpoint, channels and credentials."""
    expect_settings_kept(ctx, ctx.shared(Upgrade).earlier.capture, bystander(ctx))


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
    """With the registry saying that an old release built it, the same command calls it stale."""
    require_command(ctx, "upgrade-sandboxes")
    stack = clients(ctx)
    before = stack.state.amend_entry(nemoclawVersion="0.0.1", agentVersion="2020.1.1")
    try:
        report = stack.cli.upgrade_report().output
    finally:
        stack.state.amend_entry(**before)
    ctx.expect(report, "its report").lacks(_UP_TO_DATE).matches(_STALE)
    stale = re.findall(r"(?m)^ +(\S+)", "".join(re.findall(_STALE, report)))
    ctx.expect(stale, "the sandboxes that it calls stale").contains(stack.instance.sandbox)


SUITES = [
    Suite(
        "suite.upgrade",
        [
            *(installer_succeeded, earlier_is_ready, earlier_keeps_files, earlier_keeps_settings),
            *(earlier_agent_answers, none_is_stale, stale_is_named),
        ],
        aliases=["upgrade"],
        family="lifecycle",
        requires_state={"sandbox.status": "running", "sandbox.earlier": "registered"},
        description="A sandbox from an older release comes through the upgrade whole.",
    )
]
