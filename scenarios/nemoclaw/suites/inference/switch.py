"""`nemoclaw inference set` changes the model everywhere, or nowhere."""

import secrets
from dataclasses import dataclass
from functools import partial

from .....clients.nemoclaw import CONFIG_FILES, Fields, Route
from .....clients.nemoclaw.gateway.inference import ROUTE_URL
from .....clients.nemoclaw.sandbox.agent import HERMES_ENV, HERMES_HASHES, ConfigHash
from .....clients.nemoclaw.sandbox.transcripts import read_transcript
from .....engine import Context, PollPolicy, Suite, check
from ...boundaries import AGENT, CLI, GATEWAY, PROVIDER, SANDBOX, STATE
from ...onboarding.expected_states import ANSWERING
from ...support.earlier_checks import require_earlier
from ...support.endpoints import ModelEndpoint
from ...support.features import block_removed, require_command
from ...support.instance import choices_of, clients
from ...support.models import another_model, block_for_one_model
from ...support.prompts import (
    TURN_POLICIES,
    ask_model,
    ask_openclaw,
    expect_agent_answers,
    expect_route_answers,
    live_route,
    route_check,
)
from ...support.retries import INFERENCE_PROBE
from .common import expect_arrival, expect_managed_provider, openclaw_config, requests_asking
from .set_route import SWITCH, defer_route_restore, switch_to

_EVERYWHERE = [CLI, GATEWAY, SANDBOX, AGENT, PROVIDER, STATE]
_NEVER_ONBOARDED = "anthropic-prod"
"""NemoClaw supports it, but no manifest can name it, so the gateway has no such provider."""


ROUTE_REFRESHED = PollPolicy(
    id="inference-route-refreshed",
    operation="The sandbox's requests go to the model that was set",
    owner="openshell",
    signature="The earlier model answers: a sandbox rereads its route every 5 s",
    attempts=5,
    delay=3,
)


@dataclass(frozen=True)
class SwitchPlan:
    """The two routes, and the agent's state before the switch."""

    old: Route
    new: Route
    config_hash: ConfigHash
    agent_process: int
    saved_sandbox: str | None
    """The sandbox whose onboarding is saved."""
    env_hash: str | None
    """The SHA-256 of Hermes's .env."""


@dataclass(frozen=True)
class SwitchDone:
    """The product said that the switch succeeded."""


@check(
    "switch.refused.changes-nothing",
    timeout=1800,
    boundaries=_EVERYWHERE,
    policies=[SWITCH, INFERENCE_PROBE],
)
def refusal_changes_nothing(ctx: Context) -> None:
    """A switch to an unknown provider or model fails, says why, and changes nothing."""
    stack = require_command(ctx, "inference set")
    old, agent = live_route(ctx), choices_of(ctx).agent
    absent = f"absent{secrets.token_hex(4)}"
    refusals = {"anthropic": Route(_NEVER_ONBOARDED, old.model)}
    if choices_of(ctx).provider != "ollama":  # for which the product verifies no model
        refusals[absent] = Route(old.provider, f"seatrial/{absent}")

    def observed() -> dict[str, object]:
        return _read_records(ctx) | {"the config's hashes": vars(stack.agent.config_hash(agent))}

    defer_route_restore(ctx, old)  # for the whole suite
    before = observed()
    for named, route in refusals.items():
        after = None
        try:
            result = stack.cli.set_route(route, ctx.secrets)
            after = observed()
            what = f"a switch to {route.provider} and {route.model}"
            ctx.expect(result.exit_code, f"the exit code of {what}").differs_from(0)
            ctx.expect(result.output, "the output").contains(named).lacks_match(r"(?m)^\s+at ")
            ctx.expect(ctx.secrets_in(result.output), "the secrets in the output").is_empty()
            ctx.expect(after, f"the records after {what}").equals(before)
        finally:
            if after != before:
                switch_to(ctx, old)
                _expect_recorded(ctx, old)
    expect_arrival(ctx, expect_route_answers(ctx, clients(ctx)), old.model)


@check(
    "switch.set.recorded", timeout=1200, boundaries=_EVERYWHERE, policies=[SWITCH, INFERENCE_PROBE]
)
def switch_recorded(ctx: Context) -> None:
    """After a switch, the gateway, the agent's config, the registry and the session agree."""
    plan = _plan_switch(ctx)
    # The last check switches back, even if others fail.
    switch_to(ctx, plan.new, as_hermes=choices_of(ctx).agent == "hermes")
    ctx.share(SwitchDone())
    _expect_recorded(ctx, plan.new)
    stack = clients(ctx)
    agents, session = {stack.state.entry().agent}, stack.state.session()
    agents |= {session.agent} if session and session.sandbox == stack.instance.sandbox else set()
    ctx.expect(agents, "the agent on record").equals({choices_of(ctx).agent})
    if plan.saved_sandbox == stack.instance.sandbox:
        ctx.expect(_saved_sandbox(ctx), "the saved session's sandbox").equals(plan.saved_sandbox)
    if choices_of(ctx).agent == "openclaw":
        expect_managed_provider(ctx, openclaw_config(ctx), plan.new.model, renamed=True)
    elif stack.inference().shared_route():  # which needs no variable of Hermes's own
        ctx.expect(stack.agent.file_hash(HERMES_ENV), "the hash of .env").equals(plan.env_hash)
        _expect_hermes_on_route(ctx)


@route_check("switch.config.hash", timeout=300, boundaries=[SANDBOX])
def hash_verifies(ctx: Context) -> None:
    """The agent's config has changed, and every hash that NemoClaw keeps of its files matches."""
    stack, agent = clients(ctx), choices_of(ctx).agent
    before, now = _require_switch(ctx).config_hash, stack.agent.config_hash(agent)
    ctx.expect(now.actual, "the config's hash").differs_from(before.actual)
    if agent == "hermes" and stack.inference().shared_route():
        _expect_hashes_match(ctx, HERMES_HASHES)
        found = stack.sandbox.ownership(HERMES_HASHES)
        is_protected = found.owner.startswith("root:") and not found.mode & 0o222
        ctx.expect(is_protected, f"whether that list ({found}) is root's and read-only").is_true()
    if before.recorded is None and now.recorded is None:
        block_removed(ctx, "This release keeps no .config-hash.")
    ctx.expect(now.recorded, "the hash in .config-hash").equals(now.actual)
    _expect_hashes_match(ctx, f"{CONFIG_FILES[agent].rpartition('/')[0]}/.config-hash")


@route_check("switch.route.new-model", timeout=900, policies=[INFERENCE_PROBE, ROUTE_REFRESHED])
def route_has_new_model(ctx: Context) -> None:
    """A chat request from the sandbox is answered by the new model."""
    plan = _require_switch(ctx)
    _expect_served_by(ctx, plan.new.model, plan.old.model)


@check(
    "switch.agent.new-model",
    timeout=900,  # not read-only, so that it waits until the sandbox has reread its route
    boundaries=[AGENT, SANDBOX, GATEWAY, PROVIDER],
    policies=[INFERENCE_PROBE, *TURN_POLICIES],
)
def agent_has_new_model(ctx: Context) -> None:
    """The running agent, without a restart, asks for the new model and gets its answer."""
    plan = _require_switch(ctx)
    _expect_agent_on(ctx, plan.new.model)
    ctx.expect(clients(ctx).agent.running_pid(), "the agent's process").equals(plan.agent_process)
    if choices_of(ctx).agent == "hermes":  # the turn went past the relay that users' requests take
        health = clients(ctx).agent.health_inside()
        ctx.expect(str(health), "the answer of /health").matches(r'(?s)^HTTP 200.*"ok"')


@check(
    "switch.back.restored",
    timeout=2400,
    boundaries=_EVERYWHERE,
    policies=[SWITCH, INFERENCE_PROBE, ROUTE_REFRESHED, *TURN_POLICIES],
)
def switches_back(ctx: Context) -> None:
    """A second switch puts the first model back on every record, on the route and in the agent."""
    plan = _plan_switch(ctx)
    switch_to(ctx, plan.old)  # even after a failed switch, which may have been half made
    _expect_recorded(ctx, plan.old)
    _require_switch(ctx)
    hashes = clients(ctx).agent.config_hash(choices_of(ctx).agent)
    if hashes.recorded is not None or plan.config_hash.recorded is not None:
        ctx.expect(hashes.recorded, "the hash in .config-hash").equals(hashes.actual)
    _expect_served_by(ctx, plan.old.model, plan.new.model)
    _expect_agent_on(ctx, plan.old.model)


def _plan_switch(ctx: Context) -> SwitchPlan:
    """Choose the new model once for all checks. The step must declare INFERENCE_PROBE."""
    if (plan := ctx.shared_if_any(SwitchPlan)) is None:
        client, old = require_command(ctx, "inference set").agent, live_route(ctx)
        new = Route(old.provider, another_model(ctx, old.model) or block_for_one_model(ctx))
        agent = choices_of(ctx).agent
        env_hash = client.file_hash(HERMES_ENV) if agent == "hermes" else None
        plan = SwitchPlan(
            old, new, client.config_hash(agent), client.running_pid(), _saved_sandbox(ctx), env_hash
        )
        ctx.share(plan)
    return plan


def _require_switch(ctx: Context) -> SwitchPlan:
    plan = _plan_switch(ctx)
    require_earlier(ctx, SwitchDone, "a switch of model")
    return plan


def _saved_sandbox(ctx: Context) -> str | None:
    return session.sandbox if (session := clients(ctx).state.session()) else None


def _expect_hermes_on_route(ctx: Context) -> None:
    path = CONFIG_FILES["hermes"]
    config = Fields.parse_yaml(clients(ctx).sandbox.read_text(path), path)
    found = [config.maybe(f"model.{key}", str) for key in ("provider", "base_url")]
    ctx.expect(found, "Hermes's provider and its address").equals(["custom", ROUTE_URL])
    ctx.expect(config.has("models.providers"), "whether it has OpenClaw's providers").is_false()


def _expect_hashes_match(ctx: Context, listing: str) -> None:
    matches = clients(ctx).agent.verify_hashes(listing)
    config = CONFIG_FILES[choices_of(ctx).agent]
    ctx.expect(list(matches), f"the files in {listing}").contains(config)
    stale = [path for path, is_same in matches.items() if not is_same]
    ctx.expect(stale, f"the files that differ from {listing}").is_empty()


def _read_records(ctx: Context) -> dict[str, object]:
    """Each place that names the model, and what it says now."""
    stack = clients(ctx)
    route, entry, session = stack.route(), stack.state.entry(), stack.state.session()
    found: dict[str, object] = {
        "the gateway": route and [route.provider, route.model],
        "the registry": [entry.provider, entry.model],
        "the agent's config": stack.agent.route(choices_of(ctx).agent).model,
    }
    # Only the latest onboarding is saved, and it may be another sandbox's.
    if session is None or session.sandbox == stack.instance.sandbox:
        found["the saved session"] = session and [session.provider, session.model]
    return found


def _expect_recorded(ctx: Context, route: Route) -> None:
    for place, found in _read_records(ctx).items():
        expected = route.model if isinstance(found, str) else [route.provider, route.model]
        ctx.expect(found, f"the model in {place}").equals(expected)


def _expect_served_by(ctx: Context, model: str, earlier: str) -> None:
    stack, ours = clients(ctx), ctx.shared_if_any(ModelEndpoint)
    # Where a route chooses the model, asking for the earlier one shows that it did.
    asked = stack.inference().model_to_name(model, earlier)

    def served() -> str:
        question, reply = ask_model(ctx, partial(stack.provider.chat, asked))
        if ours is None:
            said = Fields.parse(reply.body, "the chat completion").need("model", str)
            return _which_of(said, model, earlier)
        arrived = requests_asking(ours, question.prompt)
        return str(arrived[-1].json.get("model")) if arrived else "another endpoint's model"

    found = ctx.poll(ROUTE_REFRESHED, served, lambda found: found != earlier)
    ctx.expect(found, "the model that answered").equals(model)


def _which_of(said: str, *models: str) -> str:
    """A provider may add a date to a model's name, or drop its maker."""
    named = [model for model in models if model.rpartition("/")[2].casefold() in said.casefold()]
    return max(named, key=len, default=said)


def _expect_agent_on(ctx: Context, model: str) -> None:
    stack = clients(ctx)
    if choices_of(ctx).agent != "openclaw":
        expect_arrival(ctx, expect_agent_answers(ctx, stack), model)
        return
    question, turn = ask_openclaw(ctx, stack)
    expect_arrival(ctx, question, model)
    # The route renames the model of every request, so only the transcript shows a stale agent.
    own = set(read_transcript(stack.sandbox, turn.session).models)
    ctx.expect(own, "the model in the agent's transcript").equals({model})


INFERENCE_SWITCH = Suite(
    "suite.inference-switch",
    [
        *(refusal_changes_nothing, switch_recorded, hash_verifies),
        *(route_has_new_model, agent_has_new_model, switches_back),
    ],
    aliases=["inference-switch"],
    family="inference",
    requires_state=ANSWERING,
    description="A switch of model reaches every record, the route and the agent, or none of them.",
    incremental=True,
)
