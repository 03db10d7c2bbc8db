"""NemoClaw's model: its parts, the user's data, and how to make a fresh sandbox."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ....engine import Context, Model, ProbeError, TimedOut
from ..onboarding.flows.common import onboard_beside
from ..onboarding.run import expect_success, onboarding_env, run_onboarding
from ..suites.mcp.retries import QUICK_TUNNEL, QUICK_TUNNEL_READY
from ..support.instance import (
    SecondSandbox,
    clients,
    second_clients,
)
from ..support.prompts import TURN_POLICIES
from ..support.retries import INFERENCE_PROBE
from . import (
    arguments,
    customisations,
    installation,
    lifecycle,
    locks,
    mcp,
    provisioning,
    reports,
    settings,
)
from .commands import is_healthy, run
from .disturbances import DISTURBANCES, KEY_REFRESHED
from .facts import (
    CHANNEL,
    CREDENTIAL,
    DRAFT,
    MCP_SERVER,
    MISSING,
    NOTE,
    STATES,
    Facts,
    in_workspace,
    is_installed,
    observe,
    second_model,
    second_note,
)
from .invariants import INVARIANTS, check_fresh_sandbox

_ADVICE = (
    r"(?i)re-?run|retry|again|recover|resume|partly|partial|roll(?:ed|ing)? ?back|restor|manually"
    r"|incomplete|may remain|out of sync|run [`'\"]?nemoclaw"
)


def _put_files_in_place(ctx: Context, facts: Mapping[str, object]) -> Facts:
    """The file that must survive, and once there is a snapshot, one that is newer than that."""
    second_model(ctx)  # the first call is at the start, when all is well
    if not is_healthy(facts):
        return {}
    check_fresh_sandbox(ctx, facts["identity"])
    wanted = [NOTE, *([DRAFT] if facts["snapshot"] == "taken" else [])]
    missing = [name for name in wanted if facts["shields"] != "up" and facts.get(name) == MISSING]
    for name in missing:
        clients(ctx).sandbox.write_text(in_workspace(ctx, name), ctx.token)
    return dict.fromkeys(missing, ctx.token)


def _add_second_sandbox(
    changes: Mapping[str, str], ctx: Context, facts: Mapping[str, object]
) -> Facts:
    if ctx.shared_if_any(SecondSandbox):
        return _put_files_in_place(ctx, facts)
    # The tiers differ, so that a command which mixes up their settings is noticed.
    onboard_beside(ctx, {"NEMOCLAW_POLICY_TIER": "restricted", **changes})
    expect_success(ctx, "the second sandbox's onboarding")
    second_clients(ctx).sandbox.write_text(second_note(ctx), ctx.token)
    _put_files_in_place(ctx, facts)
    return observe(ctx)


def _reset(ctx: Context) -> None:
    """Remove the sandbox by force, with all that NemoClaw has on record of it, and onboard."""
    stack = clients(ctx)
    if not is_installed(ctx):
        stack.state.forget_sandbox()  # or the installer would not onboard
        run(ctx, installation.install_call(ctx)).succeeded()
        return
    with suppress(ProbeError, TimedOut):
        lifecycle.kill_forward(ctx)
    locks.kill_shields_timer(ctx)
    if ctx.target.port_is_open(stack.instance.gateway_port):
        stack.gateway.delete_sandbox()
    lifecycle.remove_containers(ctx)
    stack.state.forget_sandbox()
    run_onboarding(ctx, onboarding_env(ctx))
    expect_success(ctx, "the onboarding of a fresh sandbox")
    bridge = f"{stack.instance.sandbox}-{CHANNEL}-bridge"
    for name in stack.gateway.providers():
        if name in (CREDENTIAL, bridge) or MCP_SERVER in name:
            stack.gateway.delete_provider(name)


MODEL = Model(
    states=STATES,
    observe=observe,
    operations=[
        *lifecycle.OPERATIONS,
        *reports.OPERATIONS,
        *settings.OPERATIONS,
        *locks.OPERATIONS,
        *provisioning.OPERATIONS,
        *installation.OPERATIONS,
        *arguments.OPERATIONS,
        *customisations.OPERATIONS,
        *mcp.OPERATIONS,
    ],
    disturbances=DISTURBANCES,
    invariants=INVARIANTS,
    recovery=[
        lifecycle.remove_dead_locks,
        lifecycle.START_GATEWAY,
        lifecycle.RECOVER,
        lifecycle.START,
    ],
    reset=_reset,
    set_up=_put_files_in_place,
    repairs={"gateway": "up", "forward": "normal"},
    half_done=_ADVICE,
    programs=["openshell", "docker"],
    settle=45,
    policies=[*TURN_POLICIES, INFERENCE_PROBE, KEY_REFRESHED],
)
WITH_SECOND_SANDBOX = replace(MODEL, set_up=partial(_add_second_sandbox, {}))
"""The same beside a second sandbox, which every operation must leave alone."""
BESIDE_OPENCLAW = replace(
    MODEL, set_up=partial(_add_second_sandbox, {"NEMOCLAW_AGENT": "openclaw"})
)
"""The same for a sandbox of another agent."""
WITH_MCP_SERVER = replace(
    MODEL,
    operations=mcp.in_fewer_states(MODEL.operations),
    invariants=[*INVARIANTS, mcp.tool_answers],
    policies=[*MODEL.policies, QUICK_TUNNEL, QUICK_TUNNEL_READY],
)
"""The same for a sandbox that can reach an MCP server of ours."""
