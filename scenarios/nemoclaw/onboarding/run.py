"""Runs onboarding, directly or through the installer, and records each run."""

import secrets
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from threading import Event, Thread

from ....engine import (
    Attempts,
    CommandResult,
    Context,
    ExpectedFailure,
    FailureClass,
    Phase,
    TargetError,
    TimedOut,
    TransportError,
    action,
    check,
)
from ..boundaries import CLI, GATEWAY, PROVIDER, SANDBOX, STATE
from ..support.channels import allowed_users_env, channel_env
from ..support.endpoints import KEY, ModelEndpoint, model_endpoint, require_reachable
from ..support.instance import choices_of, clients, sandbox_containers
from ..support.ollama import ollama_env
from ..support.private_ca import private_ca_env
from ..support.retries import (
    FIRST_ONBOARDING,
    LAUNCHABLE_ONBOARDING,
    OUTAGE_SKIP,
    STANDARD_ONBOARDING,
    TIMED_ONBOARDING,
    provider_was_unavailable,
)
from .diagnosis import fail_if_offline, keep_diagnostics, summarize_failure

Env = Mapping[str, str]

_SAMPLE_SECONDS = 0.1


@dataclass(frozen=True)
class OnboardingRun:
    """How one run of onboarding ended."""

    result: CommandResult | None
    exposed: Mapping[str, list[str]]
    """The programs that were seen with secrets as arguments while it ran."""
    monitor_error: str
    """Why its processes could not be listed, if that failed more often than it worked."""
    timeout: str = ""

    @property
    def succeeded(self) -> bool:
        """Whether it ended in time, with exit code 0."""
        return self.result is not None and self.result.exit_code == 0

    def __str__(self) -> str:
        return summarize_failure(self.result) if self.result else self.timeout


@dataclass(frozen=True)
class OnboardingHistory:
    """Every run of onboarding so far, for the leak checks to search."""

    runs: list[OnboardingRun] = field(default_factory=list[OnboardingRun])


@dataclass(frozen=True)
class FirstOnboarding:
    """The scenario's first onboarding, and its retries."""

    run: OnboardingRun
    retried: Attempts[OnboardingRun] | None
    """None if the run was not meant to succeed."""


@dataclass(frozen=True)
class FirstRunOverride:
    """The variables that a flow adds to the first onboarding."""

    env: Callable[[Context], Env]
    only_installs: bool = False
    """The flow runs onboarding itself, so only an installer's onboarding is stopped early."""


def fail_at_step(step: str) -> dict[str, str]:
    """The variables of NemoClaw's test hook that fails onboarding as that step begins."""
    return {"NEMOCLAW_E2E_FAILURE_INJECTION": "1", "NEMOCLAW_E2E_FORCE_FAIL_AT_STEP": step}


def run_monitored(ctx: Context, command: Callable[[], CommandResult]) -> OnboardingRun:
    """Run a command that onboards, while sampling the arguments of the processes that it starts."""
    exposed: dict[str, list[str]] = {}
    done, errors = Event(), list[str]()

    def watch() -> None:
        pause = _SAMPLE_SECONDS
        while ctx.secrets and not done.wait(pause):
            began = time.monotonic()
            try:
                processes, problem = ctx.own_processes(), ""
            except TransportError as error:
                processes, problem = [], str(error)
            errors.append(problem)
            for process in processes:
                if names := ctx.secrets_in(process.arguments):
                    exposed[process.arguments.split()[0]] = names
            # Listing processes is slow on a remote or busy machine, so back off there.
            pause = min(1, max(_SAMPLE_SECONDS, 5 * (time.monotonic() - began)))

    watcher = Thread(target=watch, daemon=True)
    watcher.start()
    try:
        result, timeout = command(), ""
    except TimedOut as error:
        result, timeout = None, str(error)
    finally:
        done.set()
        watcher.join()
    if result and result.exit_code != 0:
        keep_diagnostics(ctx, result)
    ended = OnboardingRun(
        result, exposed, max(errors) if 2 * errors.count("") < len(errors) else "", timeout
    )
    earlier = ctx.shared_if_any(OnboardingHistory) or OnboardingHistory()
    ctx.share(OnboardingHistory([*earlier.runs, ended]), cite=True)
    return ended


def last_result(ctx: Context) -> CommandResult:
    """The result of the latest onboarding. Fails if it timed out, or had no network."""
    ended = ctx.shared(OnboardingHistory).runs[-1]
    if ended.result is None:
        ctx.fail("onboarding did not end in time", expected="an exit", observed=ended.timeout)
    fail_if_offline(ctx, ended.result)
    return ended.result


def onboarding_env(ctx: Context) -> dict[str, str]:
    """The manifest's variables, and its secrets under each name that the product reads."""
    choices = choices_of(ctx)
    failure, env = ctx.shared_if_any(ExpectedFailure), dict(choices.env)
    if endpoint := model_endpoint(ctx, choices):
        env["NEMOCLAW_ENDPOINT_URL"] = endpoint.base_url
        env["NEMOCLAW_TRUSTED_PRIVATE_HOSTS"] = endpoint.address.host
    if choices.provider == "ollama":
        env |= ollama_env(ctx)
    env |= private_ca_env(ctx)
    env |= channel_env(ctx, [credential.name for credential in choices.credentials])
    env |= allowed_users_env(ctx)
    for credential in choices.credentials:
        if credential.name == KEY and choices.provider != "openai-compatible":
            continue  # the second provider's, which the first onboarding must not see
        if failure and not failure.reads_secrets and credential.name not in ctx.secrets:
            # Well formed, so that the key cannot be why it fails; unique, so it can be traced.
            ctx.plant_secret(credential.name, f"nvapi-{secrets.token_hex(24)}")
        env |= dict.fromkeys(credential.pass_as, ctx.secret(credential.name))
    return env


def run_onboarding(ctx: Context, env: Env, flags: Sequence[str] = ()) -> OnboardingRun:
    """Run `nemoclaw onboard` with the manifest's flags. `env` may name another agent."""
    cli, words = clients(ctx).cli, [*choices_of(ctx).flags, *flags]
    if "NEMOCLAW_AGENT" in env and "--agent" in words:
        words[words.index("--agent") + 1] = env["NEMOCLAW_AGENT"]
    return run_monitored(ctx, lambda: cli.onboard(words, env, ctx.setting("nemoclaw.timeout")))


def first_onboarding(
    ctx: Context, start: Callable[[Env], OnboardingRun], env: Env | None = None
) -> FirstOnboarding:
    """Onboard with `start`, the installer or the CLI. After a provider outage, resume."""
    override = ctx.shared_if_any(FirstRunOverride)
    given = {**onboarding_env(ctx), **(env or {}), **(override.env(ctx) if override else {})}
    if override or ctx.shared_if_any(ExpectedFailure):
        return FirstOnboarding(start(given), None)
    runs = iter([start])

    def resume(env: Env) -> OnboardingRun:
        return run_onboarding(ctx, env, ["--resume"])

    policy = (
        LAUNCHABLE_ONBOARDING if ctx.axes.get("install") == "launchable" else STANDARD_ONBOARDING
    )
    if ctx.in_ci and ctx.setting("nemoclaw.skip_provider_outage"):
        policy = OUTAGE_SKIP
    elif "timed" in ctx.axes:  # a resumed onboarding is not what a new user's first turn follows
        retried = ctx.attempt(
            TIMED_ONBOARDING, lambda: start(given), _classify, reconcile=lambda: _clear_attempt(ctx)
        )
        return FirstOnboarding(retried.value, retried)
    retried = ctx.attempt(policy, lambda: next(runs, resume)(given), _classify)
    return FirstOnboarding(retried.value, retried)


def _clear_attempt(ctx: Context) -> bool:
    """Remove a failed onboarding's records. It validates the provider before it makes a sandbox."""
    clients(ctx).state.forget_sandbox()
    return not sandbox_containers(ctx)


def _classify(ended: OnboardingRun) -> FailureClass | None:
    if ended.succeeded:
        return None
    if ended.result and provider_was_unavailable(ended.result.output):
        return FailureClass.TRANSIENT_EXTERNAL
    refused = ended.result and "HTTP 401" in ended.result.output
    return FailureClass.AUTHENTICATION if refused else FailureClass.DETERMINISTIC


@action(
    "onboarding.run",
    timeout=3600,
    boundaries=[CLI, GATEWAY, SANDBOX, PROVIDER],
    policies=FIRST_ONBOARDING,
    phase=Phase.ONBOARDING,
    changes="Accepts NemoClaw's third-party notice. A complete onboarding starts a "
    "gateway, builds an image, runs a container, and makes a few model requests.",
)
def onboard(ctx: Context) -> None:
    """Run `nemoclaw onboard` as the manifest says, unless the installer already has."""
    export_choices(ctx)
    override = ctx.shared_if_any(FirstRunOverride)
    if ctx.shared_if_any(FirstOnboarding) is None and not (override and override.only_installs):
        ctx.share(first_onboarding(ctx, lambda env: run_onboarding(ctx, env)), cite=True)
    if endpoint := ctx.shared_if_any(ModelEndpoint):
        require_reachable(ctx, endpoint.address)


@check("onboarding.completed", read_only=True, boundaries=[CLI, STATE], phase=Phase.ONBOARDING)
def completed(ctx: Context) -> None:
    """Onboarding exits 0."""
    retried = ctx.shared(FirstOnboarding).retried
    assert retried is not None, "a flow that varies the first run has its own checks"
    if retried.log.policy == OUTAGE_SKIP and retried.failure is FailureClass.TRANSIENT_EXTERNAL:
        reason = "The provider was unavailable when onboarding validated it."
        ctx.block(reason, "Run it again when the provider is back.", code="provider-outage")
    if retried.value.result and retried.failure is FailureClass.DETERMINISTIC:
        fail_if_offline(ctx, retried.value.result)
    ctx.conclude(retried, message=f"onboarding failed{_at_step(ctx)}")
    expect_success(ctx, "onboarding")


def expect_success(ctx: Context, what: str) -> None:
    """Expect that the latest onboarding exited 0, and export its gateway URL and model."""
    result = last_result(ctx)
    if result.exit_code != 0:
        ctx.fail(
            f"{what} failed{_at_step(ctx)}", expected="exit 0", observed=summarize_failure(result)
        )
    ctx.expect(result.exit_code, f"the exit code of {what}").equals(0)
    stack = clients(ctx)
    # Without an entry there is nothing to export, and an assertion will say so.
    if entry := stack.state.entries().get(stack.instance.sandbox):
        ctx.export(E2E_GATEWAY_URL=stack.agent.forwarded_url(), E2E_ONBOARDING_MODEL=entry.model)


def export_choices(ctx: Context) -> None:
    """Write the manifest's choices to the scenario's context."""
    choices = choices_of(ctx)
    ctx.export(
        E2E_ONBOARDING_PATH=choices.path,
        E2E_AGENT=choices.agent,
        E2E_PROVIDER=choices.provider,
        E2E_INFERENCE_ROUTE="inference-local",
        E2E_ONBOARDING_REGISTRY_PROVIDER=choices.gateway_provider,
    )


def _at_step(ctx: Context) -> str:
    try:
        session = clients(ctx).state.session()
    except TargetError:
        return ""
    return f" at its {session.failed_step} step" if session and session.failed_step else ""
