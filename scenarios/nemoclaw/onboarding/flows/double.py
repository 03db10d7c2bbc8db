"""Onboarding runs again with the same provider: for a second sandbox, then over the first."""

from .....engine import Context
from ...support.instance import add_bystander, bystander, clients
from ...support.prompts import expect_route_answers
from ...support.retries import INFERENCE_PROBE
from ..run import expect_success, onboarding_env, run_onboarding
from .bystander import bystander_survives, note_bystander
from .common import PLAIN, Before, Flow, judges, onboards


@onboards("double.second-sandbox")
def add_second(ctx: Context) -> None:
    """Leave a file in the sandbox, and onboard a second one on the same gateway."""
    ctx.share(Before.note(ctx, clients(ctx)))
    run_onboarding(ctx, onboarding_env(ctx) | add_bystander(ctx).env)


@judges("double.first-survives", [INFERENCE_PROBE])
def first_survives(ctx: Context) -> None:
    """The first sandbox is as it was and still gets answers, on the same gateway process."""
    expect_success(ctx, "the second onboarding")
    stack, before = clients(ctx), ctx.shared(Before)
    before.expect_untouched(ctx, stack)
    before.expect_same_gateway(ctx, stack)
    ports = [each.state.entry().agent_port for each in (stack, bystander(ctx))]
    ctx.expect(ports[1], "the second sandbox's port").differs_from(ports[0])
    expect_route_answers(ctx, stack)


@onboards("double.recreate")
def recreate_first(ctx: Context) -> None:
    """Leave a file in the second sandbox, and onboard the first again with --recreate-sandbox."""
    note_bystander(ctx)
    run_onboarding(ctx, onboarding_env(ctx), ["--recreate-sandbox"])


@judges("double.recreated")
def recreated(ctx: Context) -> None:
    """The first sandbox is a new one, on the same gateway process."""
    expect_success(ctx, "onboarding again")
    stack, before = clients(ctx), ctx.shared(Before)
    ctx.expect(stack.gateway.sandbox_id(), "the sandbox's ID").differs_from(before.sandbox_id)
    before.expect_same_gateway(ctx, stack)


second_survives = bystander_survives("double")

DOUBLE = Flow(
    [
        *(*PLAIN.steps, add_second, first_survives),
        *(recreate_first, recreated, second_survives),
    ],
    "double-same-provider",
)
