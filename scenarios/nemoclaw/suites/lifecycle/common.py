"""The waits and expectations that the lifecycle suites share."""

from .....engine import CommandResult, Context, PollPolicy
from ...onboarding.diagnosis import fail_if_offline, summarize_failure
from ...onboarding.state_probes import HEALTHY_STATUSES, forwarded_status
from ...support.instance import choices_of, clients, sandbox_containers

SANDBOX_BACK = PollPolicy(
    id="sandbox-ready-again",
    operation="A restarted or rebuilt sandbox is Ready on the gateway",
    owner="openshell",
    signature="It is in any other phase",
    attempts=30,
    delay=5,
)
AGENT_BACK = PollPolicy(
    id="agent-forward-ready-again",
    operation="A restarted agent answers /health on its forwarded port",
    owner="agent-runtime",
    signature="Any answer but 200 or 401, or none",
    attempts=40,
    delay=3,
)
PORT_RELEASED = PollPolicy(
    id="port-released",
    operation="Nothing listens on the port of a stopped gateway or sandbox",
    owner="openshell",
    signature="The port still accepts connections",
    attempts=45,
    delay=2,
)


def agent_token(ctx: Context) -> str:
    """The token of the agent's gateway, concealed in all output."""
    ctx.conceal(token := clients(ctx).agent.token(choices_of(ctx).agent))
    return token


def expect_success(ctx: Context, result: CommandResult, command: str) -> None:
    """Expect exit 0, and show the cause otherwise."""
    fail_if_offline(ctx, result, f"`{command}`")
    ending = summarize_failure(result) if result.exit_code else "exit 0"
    ctx.expect(ending, f"the result of `{command}`").equals("exit 0")


def expect_refusal(ctx: Context, result: CommandResult, command: str, cause: str) -> None:
    """Expect exit 1 with this cause. Exit 2 would mean a usage error."""
    ctx.expect(result.exit_code, f"the exit code of {command}").equals(1)
    ctx.expect(result.output, "the error message").contains(cause)


def expect_running(ctx: Context) -> None:
    """Wait until the sandbox is Ready and running. The step must declare SANDBOX_BACK."""
    ctx.poll(SANDBOX_BACK, clients(ctx).gateway.phase, lambda phase: phase == "Ready")
    states = [container.state for container in sandbox_containers(ctx)]
    ctx.expect(states, "the sandbox's containers").equals(["running"])


def expect_forwarded(ctx: Context) -> None:
    """Wait for /health on the forwarded port. The step must declare AGENT_BACK."""
    ctx.poll(AGENT_BACK, lambda: forwarded_status(ctx), lambda answer: answer in HEALTHY_STATUSES)


def expect_released(ctx: Context, port: int) -> None:
    """Wait until the port is closed. The step must declare PORT_RELEASED."""
    ctx.poll(
        PORT_RELEASED,
        lambda: f"port {port} is {'open' if ctx.target.port_is_open(port) else 'closed'}",
        lambda state: state.endswith("closed"),
    )
