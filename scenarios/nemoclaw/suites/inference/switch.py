"""`nemoclaw inference set` changes the model everywhere, or nowhere."""

import secrets

from .....clients.nemoclaw import Route
from .....clients.nemoclaw.fields import Fields
from .....clients.nemoclaw.replies import chat_text
from .....clients.nemoclaw.sandbox.transcripts import read_transcript
from .....engine import Context, Suite, check
from ...boundaries import AGENT, CLI, GATEWAY, PROVIDER, SANDBOX, STATE
from ...onboarding.expected_states import ANSWERING
from ...support.endpoints import ModelEndpoint
from ...support.features import require_command
from ...support.instance import clients, wanted
from ...support.prompts import (
    TURN_POLICIES,
    Question,
    expect_agent_answers,
    expect_route_answers,
    live_route,
    openclaw_turn,
)
from ...support.retries import INFERENCE_PROBE, classify_probe
from .common import requests_asking, routing
from .compatible import expect_arrival
from .switch_steps import (
    ROUTE_REFRESHED,
    SWITCH,
    Made,
    expect_recorded,
    keep_the_way_back,
    made,
    planned,
    records,
    switch_to,
)

_EVERYWHERE = [CLI, GATEWAY, SANDBOX, AGENT, PROVIDER, STATE]
_NEVER_ONBOARDED = "anthropic-prod"
"""NemoClaw supports it, but no manifest can name it, so the gateway has no such provider."""


@check(
    "switch.refused.changes-nothing",
    timeout=1800,
    boundaries=_EVERYWHERE,
    policies=[SWITCH, INFERENCE_PROBE],
)
def refusal_changes_nothing(ctx: Context) -> None:
    """A switch to a provider or a model that is not there fails, says so, and changes nothing."""
    require_command(ctx, "inference set")
    client, old, agent = routing(ctx), live_route(ctx), wanted(ctx).agent
    absent = f"absent{secrets.token_hex(4)}"
    refusals = {"anthropic": Route(_NEVER_ONBOARDED, old.model)}
    if wanted(ctx).provider != "ollama":  # for which the product verifies no model
        refusals[absent] = Route(old.provider, f"seatrial/{absent}")

    def observed() -> dict[str, object]:
        return records(ctx) | {"the config's hashes": vars(client.config_hash(agent))}

    keep_the_way_back(ctx, old)  # for the whole suite
    before = observed()
    for named, route in refusals.items():
        after = None
        try:
            result = client.switch(route, ctx.secrets)
            after = observed()
            what = f"a switch to {route.provider} and {route.model}"
            ctx.expect(result.exit_code, f"the exit code of {what}").differs_from(0)
            ctx.expect(result.output, "what it printed").contains(named).lacks_match(r"(?m)^\s+at ")
            ctx.expect(ctx.secrets_in(result.output), "the secrets that it printed").is_empty()
            ctx.expect(after, f"the records after {what}").equals(before)
        finally:
            if after != before:
                switch_to(ctx, old)
                expect_recorded(ctx, old)
    expect_arrival(ctx, expect_route_answers(ctx, clients(ctx)), old.model)


@check(
    "switch.set.recorded", timeout=1200, boundaries=_EVERYWHERE, policies=[SWITCH, INFERENCE_PROBE]
)
def switch_recorded(ctx: Context) -> None:
    """After a switch the gateway, the agent's config, the registry and the saved run agree."""
    plan = planned(ctx)
    switch_to(ctx, plan.new)  # the last check switches back, whatever becomes of those between
    ctx.share(Made())
    expect_recorded(ctx, plan.new)


@check(
    "switch.config.hash",
    read_only=True,
    timeout=300,
    boundaries=[SANDBOX],
    policies=[INFERENCE_PROBE],
)
def hash_verifies(ctx: Context) -> None:
    """The agent's config has changed, and .config-hash is that of the new one."""
    before, now = made(ctx).config_hash, routing(ctx).config_hash(wanted(ctx).agent)
    ctx.expect(now.actual, "the config's hash").differs_from(before.actual)
    if before.recorded is None and now.recorded is None:
        reason = "This release keeps no .config-hash."
        ctx.block(reason, "Add --allow-blocked removed-feature.", code="removed-feature")
    ctx.expect(now.recorded, "the hash in .config-hash").equals(now.actual)


@check(
    "switch.route.new-model",
    read_only=True,
    timeout=900,
    boundaries=[SANDBOX, GATEWAY, PROVIDER],
    policies=[INFERENCE_PROBE, ROUTE_REFRESHED],
)
def route_has_new_model(ctx: Context) -> None:
    """A chat request from the sandbox is answered by the new model."""
    plan = made(ctx)
    _expect_served_by(ctx, plan.new.model, plan.old.model)


@check(
    "switch.agent.new-model",
    timeout=900,  # not read-only, so that it waits until the sandbox has reread its route
    boundaries=[AGENT, SANDBOX, GATEWAY, PROVIDER],
    policies=[INFERENCE_PROBE, *TURN_POLICIES],
)
def agent_has_new_model(ctx: Context) -> None:
    """The running agent, without a restart, asks for the new model and gets its answer."""
    plan = made(ctx)
    _expect_agent_on(ctx, plan.new.model)
    ctx.expect(routing(ctx).agent_process(), "the agent's process").equals(plan.agent_process)


@check(
    "switch.back.restored",
    timeout=2400,
    boundaries=_EVERYWHERE,
    policies=[SWITCH, INFERENCE_PROBE, ROUTE_REFRESHED, *TURN_POLICIES],
)
def switches_back(ctx: Context) -> None:
    """A second switch puts the first model back on every record, on the route and in the agent."""
    plan = planned(ctx)
    switch_to(ctx, plan.old)  # even after a failed switch, which may have been half made
    expect_recorded(ctx, plan.old)
    made(ctx)
    hashes = routing(ctx).config_hash(wanted(ctx).agent)
    if hashes.recorded is not None or plan.config_hash.recorded is not None:
        ctx.expect(hashes.recorded, "the hash in .config-hash").equals(hashes.actual)
    _expect_served_by(ctx, plan.old.model, plan.new.model)
    _expect_agent_on(ctx, plan.old.model)


def _expect_served_by(ctx: Context, model: str, earlier: str) -> None:
    stack, ours = clients(ctx), ctx.shared_if_any(ModelEndpoint)
    # Where a route chooses the model, asking for the earlier one shows that it did.
    asked = model if stack.attached_provider() else earlier

    def served() -> str:
        question = Question.make()
        reply = ctx.retry(
            INFERENCE_PROBE, lambda: stack.provider.chat(asked, question.prompt), classify_probe
        )
        ctx.expect(chat_text(reply.body), "the model's answer").matches(question.answer_pattern)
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
    if wanted(ctx).agent != "openclaw":
        expect_arrival(ctx, expect_agent_answers(ctx, stack), model)
        return
    question = Question.make()
    answer, session = openclaw_turn(ctx, stack, question.prompt)
    ctx.expect(answer, "the agent's answer").matches(question.answer_pattern)
    expect_arrival(ctx, question, model)
    # The route renames the model of every request, so the endpoint cannot tell an agent that lags.
    own = set(read_transcript(stack.sandbox, session).models)
    ctx.expect(own, "the model that the agent believes it used").equals({model})


INFERENCE_SWITCH = Suite(
    "suite.inference-switch",
    [
        refusal_changes_nothing,
        switch_recorded,
        hash_verifies,
        route_has_new_model,
        agent_has_new_model,
        switches_back,
    ],
    aliases=["inference-switch"],
    family="inference",
    requires_state=ANSWERING,
    description="A switch of model reaches every record, the route and the agent, or none of them.",
)
