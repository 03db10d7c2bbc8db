"""NemoClaw's model: what must always hold, and how to make a fresh sandbox."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ....engine import Context, Model, ProbeError, TimedOut, Transition, fixture
from ..onboarding.assertions.leaks import expect_no_secret_on_host, not_in_sandbox_env
from ..onboarding.flows.common import onboard_beside
from ..onboarding.run import expect_success, onboarding_env, run_onboarding
from ..support.egress import expect_unlisted_denied
from ..support.instance import (
    SecondSandbox,
    choices_of,
    clients,
    second_clients,
)
from ..support.prompts import TURN_POLICIES, expect_agent_answers
from ..support.retries import INFERENCE_PROBE
from . import arguments, customisations, lifecycle, locks, provisioning, reports, settings
from .commands import HEALTHY
from .disturbances import DISTURBANCES, KEY_REFRESHED
from .facts import (
    CHANNEL,
    CREDENTIAL,
    DRAFT,
    MISSING,
    NOTE,
    STATES,
    in_workspace,
    is_installed,
    observe,
    second_model,
    second_note,
)

_ADVICE = (
    r"(?i)re-?run|retry|again|recover|resume|partly|partial|roll(?:ed|ing)? ?back|restor|manually"
    r"|incomplete|may remain|out of sync|run [`'\"]?nemoclaw"
)
_AGENT_NEEDS = {*HEALTHY, "identity", "model", "shields", "relocks"}


def _is_healthy(facts: Mapping[str, object]) -> bool:
    return HEALTHY.items() <= facts.items()


@fixture
def _followed_by_an_answer(_: Context) -> set[str]:
    return set()


def _agent_answers(ctx: Context, ended: Transition) -> None:
    """A turn is slow, so an operation that changes only a setting gets one just the first time."""
    changed = {key for key, value in ended.after.items() if ended.before.get(key) != value}
    operation, asked = ended.operation, _followed_by_an_answer(ctx)
    is_first = bool(operation.effect) and not ended.result.exit_code and operation.id not in asked
    if _is_healthy(ended.after) and (is_first or ended.disturbance or changed & _AGENT_NEEDS):
        expect_agent_answers(ctx, clients(ctx))
        asked.update([operation.id] if changed else [])


def _keeps_secrets_out_of_files(ctx: Context, ended: Transition) -> None:
    writes_files = ended.operation.effect or ended.operation.must_fail == {}
    if ctx.secrets and writes_files:
        expect_no_secret_on_host(ctx)


def _new_container_is_confined(ctx: Context, ended: Transition) -> None:
    before, after = ended.before, ended.after
    is_new = any(before.get(key) != after.get(key) for key in ("sandbox", "identity"))
    if not (is_new and _is_healthy(after)):
        return
    if after["shields"] != "down":
        expect_unlisted_denied(ctx)
    if ctx.secrets:
        not_in_sandbox_env.function(ctx)
    was_made_earlier = ended.disturbance and "identity" in ended.disturbance.changes
    if before.get("identity") != after["identity"] and not was_made_earlier:
        is_on = clients(ctx).messaging.config(choices_of(ctx).agent, CHANNEL).enabled
        ctx.expect(is_on, f"whether the agent has {CHANNEL}").equals(after["channel"] == "added")


@fixture
def _keeps_config_hash(ctx: Context) -> bool:
    """Whether the first sandbox has a .config-hash. Later releases keep none."""
    return clients(ctx).agent.config_hash(choices_of(ctx).agent).recorded is not None


def _new_config_has_its_hash(ctx: Context, ended: Transition) -> None:
    if _is_healthy(ended.after) and ended.before.get("identity") != ended.after["identity"]:
        hashes = clients(ctx).agent.config_hash(choices_of(ctx).agent)
        if hashes.recorded is not None or _keeps_config_hash(ctx):
            ctx.expect(hashes.recorded, "the hash in .config-hash").equals(hashes.actual)


def _put_files_in_place(ctx: Context, facts: Mapping[str, object]) -> bool:
    """The file that must survive, and once there is a snapshot, one that is newer than that."""
    # The first call is at the start, when all is well.
    second_model(ctx)
    _keeps_config_hash(ctx)
    wanted = [NOTE, *([DRAFT] if facts["snapshot"] == "taken" else [])]
    is_writable = _is_healthy(facts) and facts["shields"] != "up"
    missing = [name for name in wanted if is_writable and facts.get(name) == MISSING]
    if NOTE in missing:
        # Or the first operation would take the blame for an agent that has never answered.
        expect_agent_answers(ctx, clients(ctx))
    for name in missing:
        clients(ctx).sandbox.write_text(in_workspace(ctx, name), ctx.token)
    return bool(missing)


def _add_second_sandbox(
    changes: Mapping[str, str], ctx: Context, facts: Mapping[str, object]
) -> bool:
    is_new = ctx.shared_if_any(SecondSandbox) is None
    if is_new:
        # The tiers differ, so that a command which mixes up their settings is noticed.
        onboard_beside(ctx, {"NEMOCLAW_POLICY_TIER": "restricted", **changes})
        expect_success(ctx, "the second sandbox's onboarding")
        second_clients(ctx).sandbox.write_text(second_note(ctx), ctx.token)
    return _put_files_in_place(ctx, facts) or is_new


def _reset(ctx: Context) -> None:
    """Remove the sandbox by force, with all that NemoClaw has on record of it, and onboard."""
    stack = clients(ctx)
    if not is_installed(ctx):
        call = provisioning.install_call(ctx)
        ctx.target.run(call.argv, env=call.env, cwd=call.cwd, timeout=call.timeout).succeeded()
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
    for name in stack.gateway.providers().keys() & {
        CREDENTIAL,
        f"{stack.instance.sandbox}-{CHANNEL}-bridge",
    }:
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
        *arguments.OPERATIONS,
        *customisations.OPERATIONS,
    ],
    disturbances=DISTURBANCES,
    invariants=[
        _agent_answers,
        _keeps_secrets_out_of_files,
        _new_container_is_confined,
        _new_config_has_its_hash,
    ],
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
