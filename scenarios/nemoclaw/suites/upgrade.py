"""Checks a sandbox that an older release made, after the base has upgraded NemoClaw."""

import posixpath
import re

from ....engine import Context, Suite, check
from ..boundaries import AGENT, CLI, DOCKER, GATEWAY, PROVIDER, SANDBOX, STATE
from ..environment.checks import expect_declared_versions
from ..environment.installs.upgrade import Upgrade
from ..state.run_captures import changes_in, expect_settings_kept, save_capture
from ..support.features import require_command
from ..support.instance import second_clients
from ..support.prompts import agent_check, expect_agent_answers

_UP_TO_DATE = "All sandboxes are up to date"
# Other parts of the report name the sandboxes that it could not find, or could not check.
_STALE = r"Stale sandboxes:((?:\n {4}\S.*)+)"


@check("upgrade.installer.succeeded", read_only=True, boundaries=[CLI])
def installer_succeeded(ctx: Context) -> None:
    """The new installer succeeded over the older install."""
    upgrade = ctx.shared(Upgrade)
    ctx.expect("exit 0" if upgrade.succeeded else upgrade.summary, "the result").equals("exit 0")


@check("upgrade.sandbox.ready", read_only=True, boundaries=[GATEWAY])
def earlier_is_ready(ctx: Context) -> None:
    """The earlier sandbox is Ready on the new gateway."""
    ctx.expect(second_clients(ctx).gateway.phase(), "the earlier sandbox's phase").equals("Ready")


@check(
    "upgrade.sandbox.keeps-files",
    read_only=True,
    timeout=600,
    boundaries=[SANDBOX, STATE, GATEWAY, DOCKER],
)
def earlier_keeps_files(ctx: Context) -> None:
    """The earlier sandbox has lost no workspace file, and the marker file is unchanged."""
    earlier, after = (
        ctx.shared(Upgrade).earlier,
        save_capture(ctx, second_clients(ctx), "after-upgrade"),
    )
    own = posixpath.basename(earlier.marker.path)
    found = changes_in(ctx, earlier.capture, after, ["files"])
    seen = [posixpath.basename(path) for path in earlier.capture.parts["files"]]
    ctx.expect(seen, "the workspace's files before").contains(own)
    damaged = [str(each) for each in found if each.kind == "lost" or each.fact.endswith(own)]
    ctx.expect(damaged, "the lost or changed workspace files").is_empty()


@check("upgrade.sandbox.keeps-settings", read_only=True, boundaries=[STATE, GATEWAY])
def earlier_keeps_settings(ctx: Context) -> None:
    """The earlier sandbox has the same provider, model, endpoint, channels and credentials."""
    expect_settings_kept(ctx, ctx.shared(Upgrade).earlier.capture, second_clients(ctx))


@check("upgrade.versions.declared", read_only=True, timeout=300, boundaries=[GATEWAY, SANDBOX])
def versions_are_declared(ctx: Context) -> None:
    """OpenShell, and the earlier sandbox's agent, have the versions that the release declares."""
    expect_declared_versions(ctx, second_clients(ctx))


@agent_check("upgrade.agent.turn", boundaries=[AGENT, PROVIDER])
def earlier_agent_answers(ctx: Context) -> None:
    """The earlier sandbox's agent still answers."""
    expect_agent_answers(ctx, second_clients(ctx))


@check("upgrade.check.up-to-date", timeout=420, boundaries=[CLI])
def none_is_stale(ctx: Context) -> None:
    """`upgrade-sandboxes --check` finds nothing left to do."""
    result = require_command(ctx, "upgrade-sandboxes").cli.upgrade_report()
    ctx.expect(result.output, "the report").contains(_UP_TO_DATE)
    ctx.expect(result.exit_code, "the exit code").equals(0)


@check("upgrade.check.names-stale", timeout=420, boundaries=[CLI, STATE])
def stale_is_named(ctx: Context) -> None:
    """If the registry says that an old release built a sandbox, the check reports it stale."""
    stack = require_command(ctx, "upgrade-sandboxes")
    before = stack.state.amend_entry(nemoclawVersion="0.0.1", agentVersion="2020.1.1")
    try:
        report = stack.cli.upgrade_report().output
    finally:
        stack.state.amend_entry(**before)
    ctx.expect(report, "the report").lacks(_UP_TO_DATE).matches(_STALE)
    stale = re.findall(r"(?m)^ +(\S+)", "".join(re.findall(_STALE, report)))
    ctx.expect(stale, "the sandboxes reported as stale").contains(stack.instance.sandbox)


SUITES = [
    Suite(
        "suite.upgrade",
        [
            *(installer_succeeded, earlier_is_ready, earlier_keeps_files, earlier_keeps_settings),
            *(versions_are_declared, earlier_agent_answers, none_is_stale, stale_is_named),
        ],
        aliases=["upgrade"],
        family="lifecycle",
        requires_state={"sandbox.status": "running", "sandbox.earlier": "registered"},
        description="A sandbox from an older release survives the upgrade.",
    )
]
