"""The sandbox comes back whole from being stopped, and from a restart of its gateway."""

import random
from dataclasses import dataclass

from .....clients.targets import Process
from .....engine import CommandResult, Context, PollPolicy, Suite, check
from ...boundaries import AGENT, CLI, DOCKER, GATEWAY, HOST, PROVIDER, SANDBOX
from ...onboarding.expected_states import ANSWERING
from ...onboarding.state_probes import HEALTHY_STATUSES
from ...support.features import require_command
from ...support.instance import clients, sandbox_containers
from ...support.prompts import TURN_POLICIES, expect_agent_answers, expect_route_answers
from ...support.retries import INFERENCE_PROBE
from .common import (
    AGENT_BACK,
    PORT_RELEASED,
    SANDBOX_BACK,
    block_on_earlier,
    earlier,
    expect_forwarded,
    expect_released,
    expect_running,
    expect_success,
    operations,
)
from .workspace_files import Notes, fresh

GATEWAY_ENDED = PollPolicy(
    id="gateway-process-ended",
    operation="OpenShell's gateway ends after SIGTERM",
    owner="openshell",
    signature="Its process still runs",
    attempts=60,
    delay=2,
)


@dataclass(frozen=True)
class Before:
    """What a restart must not change."""

    sandbox_id: str
    notes: Notes
    texts: dict[str, str]

    @classmethod
    def note(cls, ctx: Context) -> "Before":
        before = cls(clients(ctx).gateway.sandbox_id(), Notes(), fresh("note"))
        before.notes.write(ctx, before.texts)
        return before

    def expect_kept(self, ctx: Context) -> None:
        found = self.notes.read(ctx)
        self.notes.write(ctx, {})
        ctx.expect(found, "the files left in the workspace").equals(self.texts)
        ctx.expect(clients(ctx).gateway.sandbox_id(), "the sandbox's ID").equals(self.sandbox_id)


@dataclass(frozen=True)
class Started:
    before: Before
    result: CommandResult


@dataclass(frozen=True)
class GatewayRestarted:
    before: Before


@check(
    "lifecycle.stop.halts",
    timeout=2100,
    boundaries=[CLI, DOCKER, HOST],
    policies=[PORT_RELEASED],
)
def stop_halts(ctx: Context) -> None:
    """`stop` ends the container and frees its port, and `status` then fails and says why."""
    require_command(ctx, "<name> stop")
    require_command(ctx, "<name> start")
    stack, before = clients(ctx), Before.note(ctx)
    port, states = stack.state.entry().agent_port, list[str]()
    try:
        stopped = operations(ctx).stop()
        states = [container.state for container in sandbox_containers(ctx)]
        expect_success(ctx, stopped, "stop")
        ctx.expect(states, "the sandbox's containers").equals(["exited"])
        expect_released(ctx, port)
        health = stack.cli.status()
        ctx.expect([health.exit_code, health.failure_layer], "what `status` says").equals(
            [1, "sandbox_container_stopped"]
        )
    finally:
        started = operations(ctx).start()
        if started.exit_code != 0:
            operations(ctx).recover()  # as its message advises; the next check judges the failure
        if states == ["exited"]:
            ctx.share(Started(before, started), cite=True)
        else:
            before.notes.write(ctx, {})


@check(
    "lifecycle.start.resumes",
    timeout=1200,
    boundaries=[CLI, GATEWAY, DOCKER, SANDBOX, AGENT, PROVIDER],
    policies=[SANDBOX_BACK, AGENT_BACK, *TURN_POLICIES],
)
def start_resumes(ctx: Context) -> None:
    """`start` brings back the same sandbox, with its files, its forward and a working agent."""
    require_command(ctx, "<name> start")
    started = earlier(ctx, Started, "a stopped sandbox")
    expect_success(ctx, started.result, "start")
    expect_running(ctx)
    started.before.expect_kept(ctx)
    expect_forwarded(ctx)
    expect_agent_answers(ctx, clients(ctx))


@check(
    "lifecycle.gateway.restarts",
    timeout=1200,
    boundaries=[HOST, CLI, GATEWAY],
    policies=[GATEWAY_ENDED, PORT_RELEASED],
)
def gateway_restarts(ctx: Context) -> None:
    """Once the run's own OpenShell gateway has been ended, `nemoclaw NAME status` starts it."""
    stack, gateway = clients(ctx), _own_gateway(ctx)
    # The gateway takes its containers down with it, and OpenClaw, if stopped as it starts, stays
    # locked for minutes. That would be blamed on this restart.
    if stack.agent.health_inside().status not in HEALTHY_STATUSES:
        block_on_earlier(ctx, "a running agent")
    before = Before.note(ctx)
    try:
        ctx.target.run(["sh", "-c", 'kill -TERM "$1"', "sh", str(gateway.pid)]).succeeded()
        ctx.poll(GATEWAY_ENDED, lambda: gateway in ctx.own_processes(), lambda runs: not runs)
        expect_released(ctx, stack.instance.gateway_port)
    finally:
        # Its verdict does not count: the sandbox may still be on its way up.
        operations(ctx).status()
    status = stack.gateway.status()
    ctx.expect([status.status, status.port], "the gateway's status and port").equals(
        ["connected", stack.instance.gateway_port]
    )
    ctx.share(GatewayRestarted(before), cite=True)


@check(
    "lifecycle.gateway.keeps-sandbox",
    timeout=420,
    boundaries=[GATEWAY, DOCKER, SANDBOX],
    policies=[SANDBOX_BACK],
)
def gateway_keeps_sandbox(ctx: Context) -> None:
    """After the gateway's restart the same sandbox is Ready, runs commands, and has its files."""
    restarted = earlier(ctx, GatewayRestarted, "a restart of the gateway")
    expect_running(ctx)
    restarted.before.expect_kept(ctx)


@check("lifecycle.gateway.connect", timeout=750, boundaries=[CLI, GATEWAY, SANDBOX])
def connect_works(ctx: Context) -> None:
    """After the gateway's restart, `connect` opens a shell that runs what is typed."""
    require_command(ctx, "<name> connect")
    earlier(ctx, GatewayRestarted, "a restart of the gateway")
    # The terminal repeats what is typed, so the sum must not be in it. HOME shows where it ran.
    first, second = random.randint(1000, 4000), random.randint(1000, 4000)
    result = operations(ctx).connect(f'echo "sum $(({first} + {second})) in $HOME."')
    expect_success(ctx, result, "connect")
    ctx.expect(result.output, "the shell's output").contains(f"sum {first + second} in /sandbox.")


@check(
    "lifecycle.gateway.chat",
    timeout=1300,
    boundaries=[GATEWAY, SANDBOX, AGENT, PROVIDER],
    policies=[AGENT_BACK, INFERENCE_PROBE, *TURN_POLICIES],
)
def chat_answers(ctx: Context) -> None:
    """After the gateway's restart, the forward is back, and the route and the agent answer."""
    earlier(ctx, GatewayRestarted, "a restart of the gateway")
    expect_forwarded(ctx)
    expect_route_answers(ctx, clients(ctx))
    expect_agent_answers(ctx, clients(ctx))


def _own_gateway(ctx: Context) -> Process:
    """A file can name any process, so it counts only if this run started that one."""
    pid = clients(ctx).state.gateway_pid()
    for process in ctx.own_processes():
        if str(process.pid) == pid and "openshell-gateway" in process.arguments:
            return process
    ctx.block(
        "The OpenShell gateway is not a process that this run started, so it is left alone.",
        "Use a host where NemoClaw runs the gateway itself, and not as a service.",
        code="gateway-not-ours",
    )


LIFECYCLE = Suite(
    "suite.sandbox.lifecycle",
    [
        *(stop_halts, start_resumes),
        *(gateway_restarts, gateway_keeps_sandbox, connect_works, chat_answers),
    ],
    aliases=["sandbox-lifecycle"],
    family="lifecycle",
    requires_state=ANSWERING,
    description="The sandbox comes back whole from `stop`, and from a restart of its gateway.",
)
