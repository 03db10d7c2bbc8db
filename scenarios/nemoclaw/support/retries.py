"""The shared retry and poll policies, and the failures that count as transient."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import count
from typing import TypeVar

from ....clients.nemoclaw import Reply
from ....clients.nemoclaw.agent_refusals import FELL_BACK, SCOPE_UPGRADE
from ....clients.nemoclaw.host.cli import SandboxHealth
from ....engine import FailureClass, Idempotence, NoRetry, PollPolicy, RetryPolicy

T = TypeVar("T")

INFERENCE_PROBE = RetryPolicy(
    id="cloud-inference-probe",
    operation="A request from the sandbox through the inference route",
    owner="inference-provider",
    signature="HTTP 408, 429 or 5xx; or no status, with a timeout, reset, DNS or connect error",
    basis="it only asks the model a question",
    idempotence=Idempotence.READ_ONLY,
    attempts=3,
    attempts_setting="nemoclaw.inference_attempts",
    delay=5,
)
HERMES_TURN = RetryPolicy(
    id="agent-turn-probe.hermes",
    operation="One turn of Hermes",
    owner="inference-provider",
    signature="A failed turn that names HTTP 408, 429, 502, 503 or 504, or a network error",
    basis="each attempt asks a question in a new conversation",
    idempotence=Idempotence.READ_ONLY,
    attempts=3,
    delay=5,
)
OPENCLAW_TURN = replace(
    HERMES_TURN,
    id="agent-turn-probe",
    operation="One turn of OpenClaw",
    signature=f"{HERMES_TURN.signature}; or, once, a scope upgrade that is still pending",
    basis=f"{HERMES_TURN.basis}, and after a scope upgrade `nemoclaw NAME recover` must succeed",
    idempotence=Idempotence.RECONCILED_MUTATION,
    delay=15,
    backoff="linear",
    disposition="A wrong answer is terminal, and so is one that did not come through the gateway",
)
RELEASE_LOOKUP = RetryPolicy(
    id="github-publication-read",
    operation="Asking GitHub which commit a release or a moving ref is",
    owner="github-api",
    signature="No answer, HTTP 408 or 5xx, or a rate limit",
    basis="it only reads",
    idempotence=Idempotence.READ_ONLY,
    attempts=3,
    delay=1,
    backoff="linear",
    disposition="Waits as long as GitHub asks, up to 60 s. A longer wait is BLOCKED",
)
STANDARD_ONBOARDING = RetryPolicy(
    id="provider-install-standard",
    operation="Onboarding, which validates the provider",
    owner="inference-provider",
    signature="Endpoint validation failed on a timeout, a network error, or HTTP 429, 502, 503 or "
    "504, with no mention of credentials, policy or routing",
    basis="it resumes the same onboarding, which has not made a sandbox yet",
    idempotence=Idempotence.IDEMPOTENT,
    attempts=1,
    attempts_in_ci=3,
    delay=10,
    backoff="linear",
)
LAUNCHABLE_ONBOARDING = replace(
    STANDARD_ONBOARDING,
    id="provider-install-launchable",
    operation="Onboarding on a launchable",
    attempts=3,
    attempts_in_ci=None,
    delay=30,
)
OUTAGE_SKIP = replace(
    STANDARD_ONBOARDING,
    id="provider-ci-skip",
    operation="Onboarding in CI, with nemoclaw.skip_provider_outage",
    attempts_in_ci=None,
    disposition="No retry. The scenario is BLOCKED as provider-outage, and never passes",
)
TIMED_ONBOARDING = replace(
    STANDARD_ONBOARDING,
    id="provider-install-agent-turn",
    operation="The install or onboarding of a sandbox whose first turn is timed",
    basis="what the failed attempt left is removed before the same command runs again",
    idempotence=Idempotence.RECONCILED_MUTATION,
    attempts=2,
    attempts_in_ci=None,
    attempts_setting="nemoclaw.latency_install_attempts",
)
FIRST_ONBOARDING = (STANDARD_ONBOARDING, LAUNCHABLE_ONBOARDING, TIMED_ONBOARDING, OUTAGE_SKIP)
CONTAINER_REMOVAL = RetryPolicy(
    id="container-removal",
    operation="Removing the containers that `destroy` left",
    owner="docker",
    signature="Docker refuses, and still lists the container",
    basis="Docker's list shows whether it is still there",
    idempotence=Idempotence.RECONCILED_MUTATION,
    attempts=2,
    delay=10,
    disposition="Bounded retry; a failure is a cleanup failure",
)
STATUS_PROBE = RetryPolicy(
    id="status-inference-probe",
    operation="`nemoclaw NAME status`, which sends one model request",
    owner="inference-provider",
    signature="A Ready sandbox whose inference it calls unhealthy or unreachable",
    basis="status repairs only what is broken",
    idempotence=Idempotence.IDEMPOTENT,
    attempts=3,
    delay=5,
)
AGENT_HEALTHY = PollPolicy(
    id="agent-gateway-ready",
    operation="The agent's gateway answers /health with 200 or 401",
    owner="agent-runtime",
    signature="Any other answer, or none",
    attempts=10,
    delay=2,
)
AGENT_PAIRED = PollPolicy(
    id="agent-cli-paired",
    operation="OpenClaw's gateway accepts a turn from the `openclaw` command",
    owner="nemoclaw",
    signature="Pairing is required, which a watcher in a new sandbox takes some time to approve",
    attempts=10,
    delay=8,
)
SANDBOX_GONE = PollPolicy(
    id="sandbox-deleted",
    operation="The gateway no longer lists a deleted sandbox",
    owner="openshell",
    signature="It is still listed",
    attempts=60,
    delay=2,
)
CONTAINERS_GONE = PollPolicy(
    id="containers-removed",
    operation="Docker lists none of the run's containers",
    owner="docker",
    signature="A container is still listed",
    attempts=15,
    delay=2,
)

_NETWORK = (
    r"timeout|timed? out|ETIMEDOUT|ECONNRESET|connection reset|EAI_AGAIN|ENOTFOUND"
    r"|could not resolve|failed to connect|error sending request|too many requests|rate[ -]?limit"
)
_DENIED = re.compile(r"(?i)CONNECT tunnel failed, response 403|policy[ _]denied|denied by .*policy")
_REFUSED = re.compile(r"(?i)HTTP 40[13]\b|unauthorized|forbidden|invalid .*(?:credential|api key)")
_TRANSIENT = re.compile(rf"(?i){_NETWORK}|HTTP (?:408|429|50[234])\b")

_VALIDATION = re.compile(
    r"(?i)endpoint validation failed|failed to verify inference endpoint"
    r"|Chat Completions API validation"
)
_VALIDATION_DETAIL = re.compile(
    rf"(?i){_NETWORK}|curl failed \(exit (?:7|28|35|52|56)\)|HTTP (?:429|50[234])\b|quota|temporar"
)
_VALIDATION_VETO = re.compile(
    r"(?i)auth(?:orization|entication) failed|denied by network policy|hop-by-hop"
    r"|header stripping|malformed|(?:policy|routing|route|proxy) .*failed"
)


def classify_probe(reply: Reply) -> FailureClass | None:
    """Classify a request by its HTTP status if it has one, and never by its body."""
    if reply.ok:
        return None
    if reply.status == 401:
        return FailureClass.AUTHENTICATION
    if reply.status == 403:
        return FailureClass.AUTHORIZATION
    if reply.status in (408, 429) or (reply.status or 0) >= 500:
        return FailureClass.TRANSIENT_EXTERNAL
    if reply.status not in (None, 200) or "curl: (" not in reply.error:
        return FailureClass.DETERMINISTIC  # with no curl error, the exec itself failed
    return _classify_text(reply.error)


def classify_turn(reply: Reply) -> FailureClass | None:
    """Classify a turn. The agent's own 500 or closed port is not a provider outage."""
    if reply.ok:
        return None
    if SCOPE_UPGRADE.search(reply.error):
        return FailureClass.TRANSIENT_EXTERNAL
    local = rf"(?i)connect to (?:localhost|127\.0\.0\.1)|transport error|{FELL_BACK}"
    if re.search(local, reply.error):
        return FailureClass.DETERMINISTIC
    return _classify_text(str(reply))


def classify_status(health: SandboxHealth) -> FailureClass | None:
    """Classify only provider errors, and leave any other problem to the check."""
    outage = health.inference_failure in ("unhealthy", "unreachable")
    running = health.phase == "Ready" and health.failure_layer is None
    if outage and running:
        return FailureClass.TRANSIENT_EXTERNAL
    return FailureClass.AUTHENTICATION if health.inference_failure == "unauthorized" else None


def terminal_at_last(
    policy: RetryPolicy,
    classify: Callable[[T], FailureClass | None],
    failure: FailureClass = FailureClass.DETERMINISTIC,
) -> Callable[[T], FailureClass | None]:
    """For a failure inside the product: it may pass, but if it lasts, the product is to blame."""
    numbers = count(1)

    def classify_attempt(value: T) -> FailureClass | None:
        found, is_last = classify(value), next(numbers) == policy.attempts
        return failure if is_last and found is FailureClass.TRANSIENT_EXTERNAL else found

    return classify_attempt


def _classify_text(text: str) -> FailureClass:
    if _DENIED.search(text):
        return FailureClass.POLICY_DENIAL
    if _REFUSED.search(text):
        return FailureClass.AUTHENTICATION
    if _TRANSIENT.search(text):
        return FailureClass.TRANSIENT_EXTERNAL
    return FailureClass.DETERMINISTIC


def provider_was_unavailable(output: str) -> bool:
    """Whether onboarding stopped because the provider, not the product, failed to answer."""
    context = _VALIDATION.search(output)
    if context is None:
        return False
    after = output[context.start() :]
    vetoed = _VALIDATION_VETO.search(after) or _REFUSED.search(after)
    return bool(_VALIDATION_DETAIL.search(after)) and not vetoed


# The rows of upstream's retry inventory for which this pack has no retry, and why.
_WORKFLOWS = "seatrial starts no workflow and reruns no job"

NO_RETRIES = [
    NoRetry(
        "hosted-inference-budget",
        "Asking a reasoning model again with more tokens",
        "Every request has one budget of 2,048 tokens, and too few is a failure",
        performed=True,
    ),
    NoRetry(
        "eventual-consistency-polling",
        "Waiting for something to become ready",
        "Each poll has a row of its own",
        performed=True,
    ),
    NoRetry(
        "workflow-main-observer",
        "A completed workflow run, which `seatrial ci observe` records",
        "No automatic rerun. The outcome is passed-first-attempt, passed-after-retry, "
        "failed-no-retry or ignored. Each attempt's failed jobs, number of jobs that were not "
        "skipped, runner minutes and commit are kept",
        performed=True,
    ),
    NoRetry("hosted-runner-recovery", "Recovering from a lost hosted runner", _WORKFLOWS),
    NoRetry("pr-rerun-reconciliation", "Reconciling a pull request's dispatch", _WORKFLOWS),
    NoRetry("windows-sandbox-delete", "Deleting a Windows container", "No base runs one"),
]
