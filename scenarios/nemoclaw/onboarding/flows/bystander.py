"""A second sandbox on the same gateway, which a flow must leave alone."""

from dataclasses import dataclass

from .....engine import Context, Step
from ...support.channels import TOKEN_PREFIXES
from ...support.instance import add_bystander, bystander
from ...support.prompts import expect_route_answers
from ...support.retries import INFERENCE_PROBE
from ..run import expect_success, onboarding_env, run_onboarding
from .common import Before, judges, onboards


@dataclass(frozen=True)
class Bystanding:
    before: Before


@onboards("bystander.add")
def onboard_bystander(ctx: Context) -> None:
    """Onboard a second sandbox on the same gateway, with no channel."""
    # NemoClaw refuses to give one bot to two sandboxes.
    env = {name: value for name, value in onboarding_env(ctx).items() if name not in TOKEN_PREFIXES}
    run_onboarding(ctx, env | add_bystander(ctx).env)


@judges("bystander.ready")
def bystander_ready(ctx: Context) -> None:
    """The onboarding of the second sandbox completes, and the gateway has it Ready."""
    expect_success(ctx, "the second sandbox's onboarding")
    other = bystander(ctx)
    phase = other.gateway.sandboxes().get(other.instance.sandbox)
    ctx.expect(phase, "the second sandbox's phase").equals("Ready")


def note_bystander(ctx: Context) -> None:
    ctx.share(Bystanding(Before.note(ctx, bystander(ctx))))


def bystander_survives(flow: str) -> Step:
    """For a flow that has called `note_bystander`."""

    @judges(f"{flow}.bystander-survives", [INFERENCE_PROBE])
    def survives(ctx: Context) -> None:
        """The second sandbox is as it was, and still gets answers."""
        ctx.shared(Bystanding).before.expect_untouched(ctx, bystander(ctx))
        expect_route_answers(ctx, bystander(ctx))

    return survives
