"""Flows of `onboard --resume`: after an interruption, and after the sandbox is deleted."""

from dataclasses import dataclass

from .....engine import Context
from ...support.instance import SecondSandbox, choices_of, clients, reserve_second_sandbox
from ...support.retries import SANDBOX_GONE
from ..assertions.created import saved_session
from ..run import (
    Env,
    expect_success,
    fail_at_step,
    last_result,
    onboard,
    onboarding_env,
    run_monitored,
    run_onboarding,
)
from .common import (
    Flow,
    Interruption,
    SandboxBaseline,
    flow_action,
    flow_check,
    interrupted_at_policies,
    override_first_run,
    record_second_sandbox,
    second_sandbox_ready,
    second_sandbox_survives,
)

_UNNAMED = {"NEMOCLAW_SANDBOX_NAME": ""}
_OTHER_MODEL = "gpt-5.4"
_NOT_REPEATED = ("NEMOCLAW_PROVIDER", "NEMOCLAW_MODEL", "NEMOCLAW_ENDPOINT_URL", "NEMOCLAW_YES")
_STEPS = (
    "preflight",
    "gateway",
    "provider_selection",
    "inference",
    "sandbox",
    "openclaw",
    "policies",
)


@flow_action("resume.unnamed")
def resume_unnamed(ctx: Context) -> None:
    """Resume an onboarding that stopped before it had a sandbox name, and give it none."""
    # Stop it again if it continues, or it would take the default name.
    run_onboarding(ctx, onboarding_env(ctx) | _UNNAMED | fail_at_step("gateway"), ["--resume"])


@flow_check("resume.refusal-fails")
def refusal_fails(ctx: Context) -> None:
    """With no name to go by, a resume stops by itself, says why, and exits non-zero."""
    result = last_result(ctx)
    ctx.expect(result.output, "the output").lacks("failure at step").matches("(?i)sandbox name")
    ctx.expect(saved_session(ctx).status, "the session's status").differs_from("complete")
    ctx.expect(result.exit_code, "the exit code of `onboard --resume`").at_least(1)


@flow_action("resume.interrupt")
def resume_until_policies(ctx: Context) -> None:
    """Resume with a name, and stop again at the last step."""
    ctx.share(Interruption("failure at step 'policies'"))
    run_onboarding(ctx, onboarding_env(ctx) | fail_at_step("policies"), ["--resume"])


@flow_action("resume.conflict")
def resume_as_another(ctx: Context) -> None:
    """Leave a file in the sandbox, and try to resume under another name."""
    ctx.share(SandboxBaseline.record(ctx, clients(ctx)))
    other = reserve_second_sandbox(ctx, expected=False)
    _resume_without_key(ctx, other.env)


@flow_check("resume.conflict-refused")
def conflict_refused(ctx: Context) -> None:
    """The resume is refused, names both sandboxes, and makes no other."""
    stack, result = clients(ctx), last_result(ctx)
    name, other = stack.instance.sandbox, ctx.shared(SecondSandbox).name
    ctx.expect(result.exit_code, "the exit code").equals(1)
    ctx.expect(result.output, "the output").contains(
        f"Resumable state belongs to sandbox '{name}', not '{other}'."
    )
    ctx.expect(list(stack.gateway.sandboxes()), "the gateway's sandboxes").equals([name])


@flow_action("resume.other-provider")
def resume_with_another_provider(ctx: Context) -> None:
    """Try to resume with another provider and model. With no key, that provider is never called."""
    other = {"NEMOCLAW_PROVIDER": "openai", "NEMOCLAW_MODEL": _OTHER_MODEL, "OPENAI_API_KEY": ""}
    _resume_without_key(ctx, other)


@flow_check("resume.other-provider-refused")
def other_provider_refused(ctx: Context) -> None:
    """The resume is refused, and names the saved provider and model beside the new ones."""
    result, saved = last_result(ctx), saved_session(ctx)
    ctx.expect(result.exit_code, "the exit code").equals(1)
    ctx.expect(saved.provider, "the saved provider").equals(choices_of(ctx).gateway_provider)
    ctx.expect(result.output, "the output").matches(
        rf"Resumable state recorded provider '{saved.provider}', not '.+'\."
    ).contains(f"Resumable state recorded model '{saved.model}', not '{_OTHER_MODEL}'.")


@flow_action("resume.finish")
def resume_without_key(ctx: Context) -> None:
    """Resume with no provider or API key, which the session and the gateway hold by now."""
    _resume_without_key(ctx)


def _resume_without_key(ctx: Context, changed: Env | None = None) -> None:
    keys = {name for credential in choices_of(ctx).credentials[:1] for name in credential.pass_as}
    left_out = {*keys, *_NOT_REPEATED}
    env = {name: value for name, value in onboarding_env(ctx).items() if name not in left_out}
    cli, timeout = clients(ctx).cli, ctx.setting("nemoclaw.timeout")
    run_monitored(ctx, lambda: cli.resume({**env, **(changed or {})}, timeout))


def _expect_said(ctx: Context, *lines: str) -> None:
    """Expect a resume to skip preflight and the gateway, and to say these lines too."""
    output = last_result(ctx).output
    wanted = ("Skipping preflight (cached)", "Skipping gateway (running)", *lines)
    missing = [line for line in wanted if f"[resume] {line}" not in output]
    ctx.expect(missing, "what the resume did not say").is_empty()


@flow_check("resume.continues")
def continues(ctx: Context) -> None:
    """The resume completes every step, with the same gateway process and the same sandbox."""
    expect_success(ctx, "`onboard --resume`")
    stack, before = clients(ctx), ctx.shared(SandboxBaseline)
    before.expect_untouched(ctx, stack)
    before.expect_same_gateway(ctx, stack)
    steps = saved_session(ctx).steps
    unfinished = {name: steps.get(name) for name in _STEPS if steps.get(name) != "complete"}
    ctx.expect(unfinished, "the steps that are not saved as complete").is_empty()


@flow_check("resume.skips-finished-steps")
def skips_finished_steps(ctx: Context) -> None:
    """The resume says that it skips preflight, the gateway and the sandbox."""
    _expect_said(ctx, f"Skipping sandbox ({clients(ctx).instance.sandbox})")


RESUME = Flow(
    [
        *(onboard, resume_unnamed, refusal_fails),
        *(resume_until_policies, interrupted_at_policies),
        *(resume_as_another, conflict_refused),
        *(resume_with_another_provider, other_provider_refused),
        *(resume_without_key, continues, skips_finished_steps),
    ],
    "resume-after-interrupt",
    [override_first_run("resume", lambda _: _UNNAMED | fail_at_step("preflight"))],
)


@dataclass(frozen=True)
class _DeletedSandbox:
    sandbox_id: str


@flow_action("repair.interrupt")
def onboard_until_policies(ctx: Context) -> None:
    """Leave a file in the second sandbox. Onboard the first with a policy that is refused."""
    record_second_sandbox(ctx)
    ctx.share(Interruption("NEMOCLAW_POLICY_PRESETS is required when NEMOCLAW_POLICY_MODE=custom"))
    no_presets = {"NEMOCLAW_POLICY_MODE": "custom", "NEMOCLAW_POLICY_PRESETS": ""}
    run_onboarding(ctx, onboarding_env(ctx) | no_presets)


@flow_action("repair.run", [SANDBOX_GONE])
def delete_and_resume(ctx: Context) -> None:
    """Delete the sandbox through OpenShell, unknown to NemoClaw, and resume with no API key."""
    stack = clients(ctx)
    ctx.share(_DeletedSandbox(stack.gateway.sandbox_id()))
    stack.gateway.delete_sandbox().succeeded()
    ctx.poll(SANDBOX_GONE, stack.gateway.sandboxes, lambda now: stack.instance.sandbox not in now)
    still_found = stack.gateway.find_sandbox() is not None
    ctx.expect(still_found, "whether `openshell sandbox get` still finds it").is_false()
    _resume_without_key(ctx)


@flow_check("repair.recreates")
def recreates(ctx: Context) -> None:
    """The resumed onboarding completes, and the gateway has a new sandbox of that name."""
    expect_success(ctx, "`onboard --resume`")
    stack = clients(ctx)
    ctx.expect(stack.gateway.phase(), "the sandbox's phase").equals("Ready")
    old_id = ctx.shared(_DeletedSandbox).sandbox_id
    ctx.expect(stack.gateway.sandbox_id(), "the sandbox's ID").differs_from(old_id)


@flow_check("repair.explained")
def repair_explained(ctx: Context) -> None:
    """The resume skips preflight and the gateway, and says why it creates the sandbox again."""
    _expect_said(ctx, "Recorded sandbox state is unavailable; recreating it.")
    ctx.expect(last_result(ctx).output, "the output").contains("Creating sandbox")


second_survives = second_sandbox_survives("repair")

REPAIR = Flow(
    [
        *(onboard, second_sandbox_ready),
        *(onboard_until_policies, interrupted_at_policies),
        *(delete_and_resume, recreates, repair_explained, second_survives),
    ],
    "repair-existing-config",
    # The second sandbox comes first, since only the latest onboarding can be resumed.
    [override_first_run("repair", lambda ctx: reserve_second_sandbox(ctx).env)],
)
