"""Onboarding is cut off twice, and picks up where it stopped."""

from .....engine import Context
from ...support.instance import add_bystander, clients, wanted
from ..assertions.created import saved_session
from ..run import expect_success, last_result, onboard, onboarding_env, run_onboarding, stopping_at
from .common import Before, Flow, interrupted_at_policies, judges, onboards, varying

_UNNAMED = {"NEMOCLAW_SANDBOX_NAME": ""}


@onboards("resume.unnamed")
def resume_unnamed(ctx: Context) -> None:
    """Resume a run that was cut off before it had a sandbox name, still without one."""
    # It is stopped again in case it goes on, since it would take the default name.
    run_onboarding(ctx, onboarding_env(ctx) | _UNNAMED | stopping_at("gateway"), ["--resume"])


@judges("resume.refusal-fails")
def refusal_fails(ctx: Context) -> None:
    """A resume that does not complete exits non-zero."""
    ctx.expect(saved_session(ctx).status, "the session's status").differs_from("complete")
    ctx.expect(last_result(ctx).exit_code, "the exit code of `onboard --resume`").at_least(1)


@onboards("resume.interrupt")
def resume_until_policies(ctx: Context) -> None:
    """Resume with a name, and cut it off again at its last step."""
    run_onboarding(ctx, onboarding_env(ctx) | stopping_at("policies"), ["--resume"])


@onboards("resume.conflict")
def resume_as_another(ctx: Context) -> None:
    """Leave a file in the sandbox, and try to resume under another name."""
    ctx.share(Before.note(ctx, clients(ctx)))
    other = add_bystander(ctx, expected=False)
    run_onboarding(ctx, onboarding_env(ctx) | other.env, ["--resume"])


@judges("resume.conflict-refused")
def conflict_refused(ctx: Context) -> None:
    """It refuses, names the sandbox that the saved run is for, and makes no other."""
    stack, result = clients(ctx), last_result(ctx)
    name = stack.instance.sandbox
    ctx.expect(result.exit_code, "the exit code").at_least(1)
    ctx.expect(result.output, "the output").contains(f"belongs to sandbox '{name}'")
    ctx.expect(list(stack.gateway.sandboxes()), "the gateway's sandboxes").equals([name])


@onboards("resume.finish")
def resume_without_key(ctx: Context) -> None:
    """Resume with no API key, which the gateway holds by now."""
    keys = {name for credential in wanted(ctx).credentials[:1] for name in credential.pass_as}
    env = {name: value for name, value in onboarding_env(ctx).items() if name not in keys}
    run_onboarding(ctx, env, ["--resume"])


@judges("resume.continues")
def continues(ctx: Context) -> None:
    """It completes, with the same gateway process and the same sandbox."""
    expect_success(ctx, "`onboard --resume`")
    stack, before = clients(ctx), ctx.shared(Before)
    before.expect_untouched(ctx, stack)
    before.expect_same_gateway(ctx, stack)


RESUME = Flow(
    [
        *(onboard, resume_unnamed, refusal_fails),
        *(resume_until_policies, interrupted_at_policies),
        *(resume_as_another, conflict_refused),
        *(resume_without_key, continues),
    ],
    "resume-after-interrupt",
    [varying("resume", lambda _: _UNNAMED | stopping_at("preflight"))],
)
