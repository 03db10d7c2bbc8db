"""The onboarding action."""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from threading import Event, Thread

from ...engine import (
    Cause,
    CommandResult,
    Context,
    ExpectedFailure,
    Phase,
    TargetError,
    TimedOut,
    TransportError,
    action,
)
from .boundaries import CLI, GATEWAY, PROVIDER, SANDBOX
from .instance import clients, wanted
from .policies import provider_was_unavailable

_SAMPLE_SECONDS = 0.1


@dataclass(frozen=True)
class Attempt:
    """How onboarding ended, whether the installer started it or we did."""

    result: CommandResult | None
    exposed: Mapping[str, list[str]]
    """The programs that were seen with secrets as arguments while it ran."""
    timeout: str = ""


def attempt(ctx: Context, command: Callable[[], CommandResult]) -> Attempt:
    """Run a command that onboards, while sampling the arguments of the processes that it starts."""
    exposed: dict[str, list[str]] = {}
    done = Event()

    def watch() -> None:
        while ctx.secrets and not done.wait(_SAMPLE_SECONDS):
            try:
                processes = ctx.own_processes()
            except TransportError:
                return  # the command fails for the same reason
            for process in processes:
                if names := ctx.secrets_in(process.arguments):
                    exposed[process.arguments.split()[0]] = names

    watcher = Thread(target=watch, daemon=True)
    watcher.start()
    try:
        return Attempt(command(), exposed)
    except TimedOut as error:
        return Attempt(None, exposed, str(error))
    finally:
        done.set()
        watcher.join()


def onboarding_result(ctx: Context) -> CommandResult:
    ended = ctx.shared(Attempt)
    if ended.result is None:
        ctx.fail("onboarding did not end in time", expected="an exit", observed=ended.timeout)
    return ended.result


def onboarding_env(ctx: Context) -> dict[str, str]:
    """The manifest's variables, and its secrets under each name that the product reads."""
    failure = ctx.shared_if_any(ExpectedFailure)
    env = dict(wanted(ctx).env)
    for credential in wanted(ctx).credentials:
        if failure and not failure.reads_secrets and credential.name not in ctx.secrets:
            # Well formed, so that the key cannot be why it fails; unique, so it can be traced.
            ctx.plant_secret(credential.name, f"nvapi-{secrets.token_hex(24)}")
        env |= dict.fromkeys(credential.pass_as, ctx.secret(credential.name))
    return env


@action(
    "onboarding.run",
    timeout=3600,
    boundaries=[CLI, GATEWAY, SANDBOX, PROVIDER],
    phase=Phase.ONBOARDING,
    changes="Accepts NemoClaw's third-party notice. Unless it must fail first, onboarding starts a "
    "gateway, builds an image, runs a container, and spends a few model requests on your key.",
)
def onboard(ctx: Context) -> None:
    """Run `nemoclaw onboard` as the manifest says, unless the installer already has."""
    stack, choices = clients(ctx), wanted(ctx)
    ctx.export(
        E2E_ONBOARDING_PATH=choices.path,
        E2E_AGENT=choices.agent,
        E2E_PROVIDER=choices.provider,
        E2E_INFERENCE_ROUTE="inference-local",
        E2E_ONBOARDING_REGISTRY_PROVIDER=choices.gateway_provider,
    )
    if ctx.shared_if_any(Attempt) is None:
        env, timeout = onboarding_env(ctx), ctx.setting("nemoclaw.timeout")
        ctx.share(attempt(ctx, lambda: stack.cli.onboard(choices.flags, env, timeout)), cite=True)
    result = onboarding_result(ctx)
    if ctx.shared_if_any(ExpectedFailure):
        return  # the assertions judge how it failed
    if result.exit_code != 0:
        ctx.fail(
            f"onboarding failed{_at_step(ctx)}",
            cause=Cause.EXTERNAL if provider_was_unavailable(result.output) else Cause.PRODUCT,
            expected="exit 0",
            observed=result.summary(),
        )
    # Without an entry there is nothing to export, and an assertion will say so.
    if entry := stack.state.entries().get(stack.instance.sandbox):
        ctx.export(E2E_GATEWAY_URL=stack.agent.forwarded_url(), E2E_ONBOARDING_MODEL=entry.model)


def _at_step(ctx: Context) -> str:
    try:
        session = clients(ctx).state.session()
    except TargetError:
        return ""
    return f" at its {session.failed_step} step" if session and session.failed_step else ""
