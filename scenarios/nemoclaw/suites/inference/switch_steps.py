"""Plans and makes a switch of model, and reads every place that records one."""

import re
from dataclasses import dataclass

from .....clients.nemoclaw import Route
from .....clients.nemoclaw.gateway.routing import ConfigHash
from .....engine import (
    CommandResult,
    Context,
    FailureClass,
    Idempotence,
    PollPolicy,
    RetryPolicy,
    cleanup,
)
from ...support.endpoints import OTHER_MODEL, ModelEndpoint
from ...support.features import require_command
from ...support.instance import clients, wanted
from ...support.prompts import live_route
from ...support.retries import INFERENCE_PROBE, classify_probe
from .common import routing

SWITCH = RetryPolicy(
    id="inference-switch-ts",
    operation="`nemoclaw inference set`, which verifies the new route",
    owner="inference-provider",
    signature="A timeout, a reset, a DNS, connect or request error, or 502, 503 or 504, with no "
    "word of credentials, policy, invalid input or a mismatch",
    basis="it sets the same provider and model again",
    idempotence=Idempotence.IDEMPOTENT,
    attempts=3,
    delay=5,
    backoff="linear",
    evidence_file="inference-switch-retry-evidence.json",
    disposition="HTTP 429 is terminal. Exhaustion never falls back to --no-verify",
)
ROUTE_REFRESHED = PollPolicy(
    id="inference-route-refreshed",
    operation="The sandbox's requests go to the model that was set",
    owner="openshell",
    signature="The earlier model answers: a sandbox rereads its route every 5 s",
    attempts=5,
    delay=3,
)

_TERMINAL = {
    FailureClass.AUTHENTICATION: r"authentication failed|unauthorized|\b401\b"
    r"|invalid .*(?:credential|api[_ -]?key)",
    FailureClass.AUTHORIZATION: r"authorization failed|forbidden|\b403\b",
    FailureClass.POLICY_DENIAL: r"denied by network policy|network policy denied"
    r"|policy (?:update |validation )?failed",
    FailureClass.MALFORMED_INPUT: r"malformed|invalid (?:provider|model|configuration|request)",
    FailureClass.DETERMINISTIC: r"(?:model|route|verification) mismatch"
    r"|expected (?:model|provider|route).*(?:got|found)",
}
_TRANSIENT = (
    r"timed? out|timeout|ETIMEDOUT|ECONNRESET|EAI_AGAIN|ENOTFOUND|failed to connect"
    r"|error sending request|\b50[234]\b"
)
_NOT_FOR_CHAT = re.compile(r"(?i)embed|rerank|retriev|guard|reward|safety|whisper|tts|image")


@dataclass(frozen=True)
class Plan:
    """Where the switch goes, and how things stood before it."""

    old: Route
    new: Route
    config_hash: ConfigHash
    agent_process: int


@dataclass(frozen=True)
class Made:
    """The product said that the switch succeeded."""


def classify_switch(result: CommandResult) -> FailureClass | None:
    if result.exit_code == 0:
        return None
    # OpenShell wraps its errors in a frame, even in the middle of a phrase.
    text = re.sub(r"\s*│\s*", " ", result.output)
    for failure, pattern in _TERMINAL.items():
        if re.search(pattern, text, re.IGNORECASE):
            return failure
    transient = re.search(_TRANSIENT, text, re.IGNORECASE)
    return FailureClass.TRANSIENT_EXTERNAL if transient else FailureClass.DETERMINISTIC


def switch_to(ctx: Context, route: Route) -> None:
    """The step must declare SWITCH."""
    client = routing(ctx)
    result = ctx.retry(
        SWITCH,
        lambda: client.switch(route, ctx.secrets),
        classify_switch,
        describe=CommandResult.summary,
    )
    ctx.expect(ctx.secrets_in(result.output), "the secrets that the switch printed").is_empty()


def keep_the_way_back(ctx: Context, old: Route) -> None:
    """An instance that outlives the run must get its model back, even if the suite is cut off."""
    if ctx.is_kept:
        ctx.defer(f"put the model {old.model} back", restore_route, **vars(old))


@cleanup("nemoclaw.route", timeout=600)
def restore_route(ctx: Context, provider: str, model: str) -> None:
    """Switch back, unless that has been done."""
    stack, old = clients(ctx), Route(provider, model)

    def routes() -> list[Route | None]:
        entry = stack.state.entry()
        return [stack.route(), Route(entry.provider or "", entry.model or "")]

    if routes() != [old, old]:
        routing(ctx).put_back(old).succeeded()
    ctx.expect(routes(), "the gateway's route and the registry's").equals([old, old])


def planned(ctx: Context) -> Plan:
    """The same for every check, or it blocks each alike. The step must declare INFERENCE_PROBE."""
    if (plan := ctx.shared_if_any(Plan)) is None:
        require_command(ctx, "inference set")
        old, client = live_route(ctx), routing(ctx)
        new = Route(old.provider, _another_model(ctx, old.model))
        plan = Plan(old, new, client.config_hash(wanted(ctx).agent), client.agent_process())
        ctx.share(plan)
    return plan


def made(ctx: Context) -> Plan:
    plan = planned(ctx)
    if ctx.shared_if_any(Made) is None:
        ctx.fail("the switch was not made", expected=plan.new.model, observed="a failed switch")
    return plan


def records(ctx: Context) -> dict[str, object]:
    """Each place that names the model, and what it says now."""
    stack = clients(ctx)
    route, entry, session = stack.route(), stack.state.entry(), stack.state.session()
    found: dict[str, object] = {
        "the gateway": route and [route.provider, route.model],
        "the registry": [entry.provider, entry.model],
        "the agent's config": stack.agent.route(wanted(ctx).agent).model,
    }
    # Only the latest onboarding is saved, and it may be another sandbox's.
    if session is None or session.sandbox == stack.instance.sandbox:
        found["the saved run"] = session and [session.provider, session.model]
    return found


def expect_recorded(ctx: Context, route: Route) -> None:
    for place, found in records(ctx).items():
        expected = route.model if isinstance(found, str) else [route.provider, route.model]
        ctx.expect(found, f"the model in {place}").equals(expected)


def _another_model(ctx: Context, current: str) -> str:
    if ctx.shared_if_any(ModelEndpoint):
        offered = [OTHER_MODEL, wanted(ctx).model or OTHER_MODEL]
    else:
        provider = clients(ctx).provider
        listed = provider.model_ids(ctx.retry(INFERENCE_PROBE, provider.models, classify_probe))
        offered = [model for model in listed if not _NOT_FOR_CHAT.search(model)]
        # A long list has retired models. The current one's maker is the likeliest to work.
        maker = current.partition("/")[0]
        offered.sort(key=lambda model: (not model.startswith(maker), "instruct" not in model))
    for model in offered:
        if model.removesuffix(":latest") != current.removesuffix(":latest"):
            return model
    ctx.block(
        "The provider lists no other chat model to switch to.",
        "Give it a second model, or use a scenario with seatrial's own endpoint.",
        code="no-second-model",
    )
