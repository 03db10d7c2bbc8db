"""NemoClaw's model: its operations, what can go wrong, and what must always hold."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from ....clients.targets import DockerEngine
from ....engine import Call, Context, Model, ProbeError, TimedOut, Transition, disturbance
from ....engine import disturbances as generic
from ..onboarding.assertions.leaks import expect_no_secret_on_host, not_in_sandbox_env
from ..onboarding.flows.common import onboard_second_sandbox
from ..onboarding.run import expect_success, onboarding_env, run_onboarding
from ..support.egress import expect_unlisted_denied
from ..support.instance import (
    HostBaseline,
    SecondSandbox,
    choices_of,
    clients,
    sandbox_containers,
    second_clients,
)
from ..support.prompts import TURN_POLICIES, expect_agent_answers
from ..support.retries import INFERENCE_PROBE
from . import lifecycle, locks, provisioning, settings
from .commands import HEALTHY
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
)

_ADVICE = (
    r"(?i)re-?run|retry|again|recover|resume|partly|partial|roll(?:ed|ing)? ?back|restor|manually"
    r"|incomplete|out of sync|run [`'\"]?nemoclaw"
)


def _is_healthy(facts: Mapping[str, object]) -> bool:
    return HEALTHY.items() <= facts.items()


def _agent_answers(ctx: Context, ended: Transition) -> None:
    if _is_healthy(ended.after) and (ended.after != ended.before or ended.disturbance):
        expect_agent_answers(ctx, clients(ctx))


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
    if before.get("identity") != after["identity"]:
        is_on = clients(ctx).messaging.config(choices_of(ctx).agent, CHANNEL).enabled
        ctx.expect(is_on, f"whether the agent has {CHANNEL}").equals(after["channel"] == "added")


def _put_files_in_place(ctx: Context, facts: Mapping[str, object]) -> bool:
    """The file that must survive, and once there is a snapshot, one that is newer than that."""
    second_model(ctx)  # the first call is at the start, when all is well
    wanted = [NOTE, *([DRAFT] if facts["snapshot"] == "taken" else [])]
    is_writable = _is_healthy(facts) and facts["shields"] != "up"
    missing = [name for name in wanted if is_writable and facts.get(name) == MISSING]
    if NOTE in missing:
        # Or the first operation would take the blame for an agent that has never answered.
        expect_agent_answers(ctx, clients(ctx))
    for name in missing:
        clients(ctx).sandbox.write_text(in_workspace(ctx, name), ctx.token)
    return bool(missing)


def _add_second_sandbox(ctx: Context, facts: Mapping[str, object]) -> bool:
    is_new = ctx.shared_if_any(SecondSandbox) is None
    if is_new:
        onboard_second_sandbox.function(ctx)
        expect_success(ctx, "the second sandbox's onboarding")
        second_clients(ctx).sandbox.write_text(in_workspace(ctx, NOTE), ctx.token)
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
    for container in sandbox_containers(ctx):
        with suppress(ProbeError):  # the gateway may be removing it too
            DockerEngine(ctx.target, ctx.shared(HostBaseline).docker_host).remove(container)
    stack.state.forget_sandbox()
    run_onboarding(ctx, onboarding_env(ctx))
    expect_success(ctx, "the onboarding of a fresh sandbox")
    for name in stack.gateway.providers().keys() & {
        CREDENTIAL,
        f"{stack.instance.sandbox}-{CHANNEL}-bridge",
    }:
        stack.gateway.delete_provider(name)


@disturbance("forward-killed", changes=["forward"])
def _forward_killed(ctx: Context, call: Call) -> Call | None:
    """The forward of the agent's port has been killed."""
    is_registered = clients(ctx).instance.sandbox in clients(ctx).state.records()
    return call if is_registered and lifecycle.kill_forward(ctx) else None


_HANG_PRONE = ["stop", "status", "policy-add"]
_WITHOUT_DAEMONS = ["use-own", "policy-add", "policy-remove", "snapshot-create", "channels-*"]
_DISTURBANCES = [
    generic.kill(),
    generic.interrupt(),
    generic.repeat(),
    *(
        make(program)
        for program in ("openshell", "docker")
        for make in (
            generic.program_fails,
            generic.program_answers_nothing,
            generic.program_answers_rubbish,
        )
    ),
    generic.program_hangs("openshell", only=_HANG_PRONE[1:]),
    generic.program_hangs("docker", only=_HANG_PRONE[:1]),
    generic.unreadable_file("registry", lambda ctx: clients(ctx).state.registry_file),
    generic.unreadable_file(
        "session",
        lambda ctx: clients(ctx).state.session_file,
        only=["list", "use-*-model", "rebuild"],
    ),
    generic.full_disk(only=_WITHOUT_DAEMONS),
    generic.kill_helper(
        "gateway",
        lifecycle.GATEWAY_PROCESS,
        changes=["gateway", "forward", "sandbox"],
    ),
    _forward_killed,
    generic.restart_service(
        "docker",
        ["sudo", "-n", "systemctl", "restart", "docker"],
        changes=["sandbox", "forward"],
        only=["status", "recover", "list"],
    ),
    generic.conflicting_variables(
        {
            "NEMOCLAW_SANDBOX_NAME": "walk-other-name",
            "NEMOCLAW_MODEL": "seatrial/absent-model",
            "NEMOCLAW_AGENT": "no-such-agent",
            "OPENSHELL_GATEWAY": "no-such-gateway",
        },
        only=["st*", "recover", "policy-*", "use-*", "snapshot-*", "rebuild", "destroy", "exec"],
    ),
]

MODEL = Model(
    states=STATES,
    observe=observe,
    operations=[
        *lifecycle.OPERATIONS,
        *settings.OPERATIONS,
        *locks.OPERATIONS,
        *provisioning.OPERATIONS,
    ],
    disturbances=_DISTURBANCES,
    invariants=[_agent_answers, _keeps_secrets_out_of_files, _new_container_is_confined],
    recovery=[lifecycle.START_GATEWAY, lifecycle.RECOVER, lifecycle.START],
    reset=_reset,
    set_up=_put_files_in_place,
    repairs={"gateway": "up", "forward": "normal"},
    half_done=_ADVICE,
    programs=["openshell", "docker"],
    settle=45,
    policies=[*TURN_POLICIES, INFERENCE_PROBE],
)
WITH_SECOND_SANDBOX = replace(MODEL, set_up=_add_second_sandbox)
"""The same beside a second sandbox, which every operation must leave alone."""
