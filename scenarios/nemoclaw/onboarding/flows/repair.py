"""A recorded sandbox has gone, and onboarding makes it again."""

from dataclasses import dataclass

from .....engine import Context
from ...support.instance import add_bystander, clients
from ...support.retries import SANDBOX_GONE
from ..run import expect_success, onboard, onboarding_env, run_onboarding, stopping_at
from .bystander import bystander_ready, bystander_survives, note_bystander
from .common import Flow, interrupted_at_policies, judges, onboards, varying


@dataclass(frozen=True)
class Lost:
    sandbox_id: str


@onboards("repair.interrupt")
def onboard_until_policies(ctx: Context) -> None:
    """Leave a file in that sandbox. Onboard the run's own, and cut it off at its last step."""
    note_bystander(ctx)
    run_onboarding(ctx, onboarding_env(ctx) | stopping_at("policies"))


@onboards("repair.run", [SANDBOX_GONE])
def delete_and_resume(ctx: Context) -> None:
    """Delete the sandbox behind NemoClaw's back, and resume."""
    stack = clients(ctx)
    ctx.share(Lost(stack.gateway.sandbox_id()))
    stack.gateway.delete_sandbox().succeeded()
    ctx.poll(SANDBOX_GONE, stack.gateway.sandboxes, lambda now: stack.instance.sandbox not in now)
    run_onboarding(ctx, onboarding_env(ctx), ["--resume"])


@judges("repair.recreates")
def recreates(ctx: Context) -> None:
    """It completes, and the gateway has a new sandbox of that name."""
    expect_success(ctx, "`onboard --resume`")
    stack = clients(ctx)
    phase = stack.gateway.sandboxes().get(stack.instance.sandbox)
    ctx.expect(phase, "the sandbox's phase").equals("Ready")
    ctx.expect(stack.gateway.sandbox_id(), "its ID").differs_from(ctx.shared(Lost).sandbox_id)


REPAIR = Flow(
    [
        *(onboard, bystander_ready),
        *(onboard_until_policies, interrupted_at_policies),
        *(delete_and_resume, recreates, bystander_survives("repair")),
    ],
    "repair-existing-config",
    # The bystander comes first, since only the latest onboarding can be resumed.
    [varying("repair", lambda ctx: add_bystander(ctx).env)],
)
