"""Switches the model with retries, and switches it back in cleanup."""

import re
from dataclasses import replace
from functools import partial

from .....clients.nemoclaw import Route
from .....engine import (
    CommandResult,
    Context,
    FailureClass,
    Idempotence,
    RetryPolicy,
    ShellRetry,
    cleanup,
)
from ...support.instance import clients

SWITCH = RetryPolicy(
    id="inference-switch-ts",
    operation="`nemoclaw inference set`, which verifies the new route",
    owner="inference-provider",
    signature="A timeout, a reset, a DNS, connect or request error, or 502, 503 or 504, with no "
    "mention of credentials, policy, invalid input or a mismatch",
    basis="it sets the same provider and model again",
    idempotence=Idempotence.IDEMPOTENT,
    attempts=3,
    attempts_setting="nemoclaw.switch_attempts",
    delay=5,
    backoff="linear",
    evidence_file="inference-switch-retry-evidence.json",
    disposition="HTTP 429 is terminal. Exhaustion never falls back to --no-verify",
)

_TERMINAL = {
    FailureClass.AUTHENTICATION: r"authentication failed|unauthorized|\b401\b"
    r"|invalid .*(?:credential|api[_ -]?key)",
    FailureClass.AUTHORIZATION: r"authorization failed|forbidden|\b403\b",
    FailureClass.POLICY_DENIAL: r"denied by network policy|network policy denied"
    r"|policy (?:update |validation )?failed",
    FailureClass.MALFORMED_INPUT: r"malformed|invalid (?:provider|model|configuration|request)",
    FailureClass.DETERMINISTIC: r"(?:model|route|verification) mismatch"
    r"|expected (?:model|provider|route).*(?:got|found)",
}
_TRANSIENT = (
    r"timed? out|timeout|ETIMEDOUT|ECONNRESET|EAI_AGAIN|ENOTFOUND|failed to connect"
    r"|error sending request|\b50[234]\b"
)


def _classify(result: CommandResult) -> FailureClass | None:
    if result.exit_code == 0:
        return None
    # OpenShell wraps its errors in a frame, even in the middle of a phrase.
    text = re.sub(r"\s*│\s*", " ", result.output)
    for failure, pattern in _TERMINAL.items():
        if re.search(pattern, text, re.IGNORECASE):
            return failure
    transient = re.search(_TRANSIENT, text, re.IGNORECASE)
    return FailureClass.TRANSIENT_EXTERNAL if transient else FailureClass.DETERMINISTIC


SCRIPT_SWITCH = ShellRetry(
    "run_inference_set_with_retry",
    replace(
        SWITCH,
        id="inference-switch-shell",
        operation="`nemoclaw inference set` in a wrapped script",
        evidence_file="",
        disposition="On exhaustion the exit status stays failed. --no-verify is refused",
    ),
    _classify,
    attempts_variable="NEMOCLAW_SWITCH_SET_ATTEMPTS",
    refused_options=["--no-verify"],
)
"""Lets a wrapped script switch models under the same policy: give it to `shell_check(retries=)`."""


def switch_to(ctx: Context, route: Route, *, as_hermes: bool = False) -> None:
    """Run `inference set`, with `as_hermes` through `nemohermes`. The step must declare SWITCH."""
    cli = clients(ctx).cli
    set_route = partial(cli.set_hermes_route if as_hermes else cli.set_route, route, ctx.secrets)
    result = ctx.retry(SWITCH, set_route, _classify, describe=CommandResult.summary)
    ctx.expect(ctx.secrets_in(result.output), "the secrets that the switch printed").is_empty()


def defer_route_restore(ctx: Context, old: Route) -> None:
    """Make sure that a kept instance gets its model back, even if the suite is interrupted."""
    if ctx.is_kept:
        ctx.defer(f"put the model {old.model} back", restore_route, **vars(old))


@cleanup("nemoclaw.route", timeout=600)
def restore_route(ctx: Context, provider: str, model: str) -> None:
    """Switch back, unless that has been done."""
    stack, old = clients(ctx), Route(provider, model)

    def routes() -> list[Route | None]:
        entry = stack.state.entry()
        return [stack.route(), Route(entry.provider or "", entry.model or "")]

    if routes() != [old, old]:
        stack.cli.restore_route(old).succeeded()
    ctx.expect(routes(), "the gateway's route and the registry's").equals([old, old])
