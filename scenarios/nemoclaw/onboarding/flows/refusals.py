"""Onboardings that must be refused. The expected failure's assertions check how."""

import secrets
from collections.abc import Callable

from .....engine import Context
from ...support.endpoints import KEY, ModelEndpoint
from ...support.instance import choices_of, clients
from ..run import Env, fail_at_step, onboard, onboarding_env, run_monitored, run_onboarding
from .common import Flow, flow_action, override_first_run

_ACCEPT = "--yes-i-accept-third-party-software"
_STOP_SHORT = override_first_run("direct", lambda _: fail_at_step("preflight"), only_installs=True)


def _made_up_key(prefix: str) -> Callable[[Context], Env]:
    def env(ctx: Context) -> Env:
        credential = choices_of(ctx).credentials[0]
        ctx.plant_secret(credential.name, f"{prefix}{secrets.token_hex(24)}")
        return dict.fromkeys(credential.pass_as, ctx.secret(credential.name))

    return env


def _wrong_key(ctx: Context) -> Env:
    _require_validation(ctx)
    ctx.plant_secret(KEY, f"sk-{secrets.token_hex(20)}")  # the endpoint keeps the first one
    return {KEY: ctx.secret(KEY)}


def _closed_port(ctx: Context) -> Env:
    [port] = ctx.target.free_ports(1)
    return {"NEMOCLAW_ENDPOINT_URL": f"http://{_require_validation(ctx)}:{port}/v1"}


def _require_validation(ctx: Context) -> str:
    endpoint = ctx.shared_if_any(ModelEndpoint)
    if endpoint is None or endpoint.address.host != endpoint.address.listens_on:
        ctx.block(
            "NemoClaw validates our endpoint only where the host is on Docker's bridge.",
            "Use a Linux runner with a native Docker engine, and no endpointUrl in the manifest.",
            code="no-endpoint",
        )
    return endpoint.address.host


@flow_action("refusal.port-taken")
def onboard_on_taken_port(ctx: Context) -> None:
    """Hold the gateway's port, and run onboarding."""
    stack = clients(ctx)
    stack.state.forget_onboarding()
    holder = ctx.target.listen("127.0.0.1", lambda _: None, port=stack.instance.gateway_port)
    try:
        run_onboarding(ctx, onboarding_env(ctx))
    finally:
        holder.close()


@flow_action("refusal.no-notice")
def onboard_without_accepting(ctx: Context) -> None:
    """Run onboarding as someone who has not accepted the third-party notice."""
    stack = clients(ctx)
    stack.state.forget_onboarding()
    flags = [flag for flag in choices_of(ctx).flags if flag != _ACCEPT]
    env = onboarding_env(ctx) | {"NEMOCLAW_ACCEPT_THIRD_PARTY_SOFTWARE": ""}
    run_monitored(ctx, lambda: stack.cli.onboard(flags, env, ctx.setting("nemoclaw.timeout")))


REFUSED = Flow([onboard], "policy-custom-missing-presets-negative")
MALFORMED_KEY = Flow(
    [onboard],
    "invalid-provider-key-negative",
    [override_first_run("bad-key", _made_up_key("not-a-key-"))],
)
UNKNOWN_KEY = Flow(
    [onboard], "rejected-key-negative", [override_first_run("unknown-key", _made_up_key("nvapi-"))]
)
BAD_KEY = Flow([onboard], "rejected-key-negative", [override_first_run("wrong-key", _wrong_key)])
DEAD_ENDPOINT = Flow(
    [onboard], "dead-endpoint-negative", [override_first_run("dead-endpoint", _closed_port)]
)
PORT_TAKEN = Flow([onboard, onboard_on_taken_port], "gateway-port-conflict-negative", [_STOP_SHORT])
NO_NOTICE = Flow([onboard, onboard_without_accepting], "notice-negative", [_STOP_SHORT])
