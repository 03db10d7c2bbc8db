"""Onboarding runs again with one messaging token changed, and then with none changed."""

from .....engine import Context
from ...support.channels import RETIRED, TOKEN_PREFIXES, Rotated, made_up_token
from ...support.instance import clients, wanted
from ..run import expect_success, onboarding_env, run_onboarding
from .bystander import bystander_ready, bystander_survives, note_bystander, onboard_bystander
from .common import PLAIN, Before, Flow, judges, onboards


@onboards("rotation.run")
def rotate(ctx: Context) -> None:
    """Leave a file in the second sandbox, and onboard the first with one token replaced."""
    note_bystander(ctx)
    variable = next(item.name for item in wanted(ctx).credentials if item.name in TOKEN_PREFIXES)
    ctx.share(Rotated(variable, clients(ctx).state.entry().token_hashes), lasting=True)
    ctx.plant_secret(RETIRED, ctx.secret(variable))
    ctx.plant_secret(variable, made_up_token(variable))
    run_onboarding(ctx, onboarding_env(ctx))


@judges("rotation.recorded")
def recorded(ctx: Context) -> None:
    """It completes, and the registry has a new fingerprint for that token and for no other."""
    expect_success(ctx, "onboarding with the new token")
    rotated, now = ctx.shared(Rotated), clients(ctx).state.entry().token_hashes
    ctx.expect(sorted(now), "the tokens on record").equals(sorted(rotated.hashes_before))
    ctx.expect([name for name in now if not now[name]], "those with no fingerprint").is_empty()
    changed = [name for name in now if now[name] != rotated.hashes_before[name]]
    ctx.expect(changed, "the tokens whose fingerprint changed").equals([rotated.variable])


@onboards("rotation.repeat")
def repeat(ctx: Context) -> None:
    """Leave a file in the sandbox, and onboard once more with the same tokens."""
    ctx.share(Before.note(ctx, clients(ctx)))
    run_onboarding(ctx, onboarding_env(ctx))


@judges("rotation.settles")
def settles(ctx: Context) -> None:
    """With no token changed, the sandbox is left as it is."""
    expect_success(ctx, "onboarding with the same tokens")
    ctx.shared(Before).expect_untouched(ctx, clients(ctx))


ROTATION = Flow(
    [
        *(*PLAIN.steps, onboard_bystander, bystander_ready),
        *(rotate, recorded, repeat, settles, bystander_survives("rotation")),
    ],
    "token-rotation",
)
