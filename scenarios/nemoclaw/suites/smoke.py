"""The first things that a user tries after onboarding."""

from ....engine import Context, Suite, check
from ..boundaries import AGENT, CLI, GATEWAY, HOST, PROVIDER, SANDBOX, STATE
from ..environment.checks import VersionUnderTest, expect_supported_openshell
from ..onboarding.assertions.created import provider_configured
from ..onboarding.assertions.policy import presets_applied
from ..onboarding.expected_states import RUNNING, SANDBOX_UP
from ..onboarding.state_probes import HEALTHY_STATUSES, forwarded_status
from ..support.egress import expect_unlisted_denied
from ..support.instance import choices_of, clients
from ..support.retries import AGENT_HEALTHY, STATUS_PROBE, classify_status
from ..support.status import expect_status_ready


@check("smoke.cli.version", read_only=True, timeout=150, boundaries=[CLI])
def same_version(ctx: Context) -> None:
    """`nemoclaw --version` is still the build under test, and OpenShell is one that it supports."""
    version = ctx.expect(clients(ctx).cli.version(), "the CLI's version").is_not_empty()
    if tested := ctx.shared_if_any(VersionUnderTest):
        version.equals(tested.version)
    expect_supported_openshell(ctx)


@check(
    "smoke.gateway.health",
    read_only=True,
    timeout=150,
    boundaries=[AGENT, HOST],
    policies=[AGENT_HEALTHY],
)
def forwarded_health(ctx: Context) -> None:
    """The agent's gateway answers /health on the port that is forwarded to the host."""
    answer = ctx.poll(
        AGENT_HEALTHY, lambda: forwarded_status(ctx), lambda answer: answer in HEALTHY_STATUSES
    )
    # Hermes serves /health without a token, so a 401 there is some other program's.
    healthy = (200,) if choices_of(ctx).agent == "hermes" else HEALTHY_STATUSES
    ctx.expect(answer, "the status of /health").is_one_of(*healthy)


@check("smoke.sandbox.shell", read_only=True, timeout=90, boundaries=[SANDBOX])
def shell_works(ctx: Context) -> None:
    """A command runs in the sandbox, and its output and exit code come back."""
    result = clients(ctx).sandbox.observe(["sh", "-c", "echo $((6 * 7)); exit 3"])
    ctx.expect(result.stdout, "the command's output").equals("42\n")
    ctx.expect(result.exit_code, "the command's exit code").equals(3)


@check("smoke.egress.denied", read_only=True, timeout=90, boundaries=[SANDBOX, GATEWAY])
def unlisted_is_denied(ctx: Context) -> None:
    """The network policy is enforced: it denies a request to an address that no rule opens."""
    expect_unlisted_denied(ctx)


@check("smoke.sandbox.listed", timeout=300, boundaries=[CLI, STATE, GATEWAY])
def listed(ctx: Context) -> None:
    """`nemoclaw list` shows the sandbox's agent, provider and model, and OpenShell lists it too."""
    stack, choices = clients(ctx), choices_of(ctx)
    model = stack.state.entry().model
    row = stack.cli.sandboxes().get(stack.instance.sandbox)
    ctx.expect(row and [row.agent, row.provider, row.model], "the sandbox's row").equals(
        [choices.agent, choices.gateway_provider, model]
    )
    shown = stack.operations.listing().get(stack.instance.sandbox)
    ctx.expect(shown and shown.get("provider"), "the provider in the text").equals(
        choices.gateway_provider
    )
    ctx.expect(stack.gateway.table_row(), "its row in `openshell sandbox list`").is_not_empty()


@check("smoke.sandbox.status", timeout=2860, boundaries=[CLI, PROVIDER], policies=[STATUS_PROBE])
def reports_healthy(ctx: Context) -> None:
    """In JSON and in text, `nemoclaw NAME status` calls the sandbox and its inference healthy."""
    health = ctx.retry(STATUS_PROBE, clients(ctx).cli.status, classify_status)
    found = [health.phase, health.gateway_state, health.failure_layer]
    ctx.expect(found, "the phase, gateway and failure layer").equals(["Ready", "present", None])
    ctx.expect(health.inference_ok, "whether inference is reported healthy").is_true()
    ctx.expect(health.exit_code, "the exit code").equals(0)
    expect_status_ready(ctx)


SMOKE = Suite(
    "suite.smoke",
    # The read-only checks come first, because the last two can repair what they would find.
    [same_version, forwarded_health, shell_works, unlisted_is_denied, listed, reports_healthy],
    aliases=["smoke", "baseline-onboarding"],
    requires_state=RUNNING,
    description="The CLI, the agent's gateway and the shell respond, and the policy is enforced.",
)
ONBOARDING_STATE = Suite(
    "suite.onboarding-state",
    [provider_configured, presets_applied],
    aliases=["onboarding-state"],
    family="smoke",
    requires_state=SANDBOX_UP,
    description="After use, the chosen provider, model and presets are still on every record.",
)
SUITES = [SMOKE, ONBOARDING_STATE]
