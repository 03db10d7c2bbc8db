"""The sandbox survives being stopped, and a restart of its gateway."""

import random
import secrets
from dataclasses import dataclass

from .....clients.nemoclaw.sandbox.agent import workspace
from .....clients.targets import Process
from .....engine import CommandResult, Context, PollPolicy, Suite, check
from ...boundaries import AGENT, CLI, DOCKER, GATEWAY, HOST, PROVIDER, SANDBOX, STATE
from ...onboarding.expected_states import ANSWERING
from ...onboarding.state_probes import HEALTHY_STATUSES
from ...support.earlier_checks import block_on_earlier, require_earlier
from ...support.egress import expect_unlisted_denied
from ...support.features import require_command, require_ssh
from ...support.instance import choices_of, clients, find_own_process, sandbox_containers
from ...support.prompts import TURN_POLICIES, expect_agent_answers, expect_route_answers
from ...support.retries import INFERENCE_PROBE, STATUS_PROBE
from ...support.status import expect_status_ready
from .common import (
    AGENT_BACK,
    PORT_RELEASED,
    SANDBOX_BACK,
    expect_forwarded,
    expect_released,
    expect_running,
    expect_success,
)
from .workspace_files import WorkspaceFiles, random_texts

GATEWAY_ENDED = PollPolicy(
    id="gateway-process-ended",
    operation="OpenShell's gateway ends after SIGTERM",
    owner="openshell",
    signature="Its process still runs",
    attempts=60,
    delay=2,
)


@dataclass(frozen=True)
class BeforeRestart:
    """What a restart must not change."""

    sandbox_id: str
    files: WorkspaceFiles
    texts: dict[str, str]

    @classmethod
    def record(cls, ctx: Context) -> "BeforeRestart":
        """Note the sandbox's ID, and leave a file in its workspace."""
        before = cls(clients(ctx).gateway.sandbox_id(), WorkspaceFiles(), random_texts("note"))
        before.files.write(ctx, before.texts)
        return before

    def expect_kept(self, ctx: Context) -> None:
        """Expect the same sandbox and the same file, which is then removed."""
        found = self.files.read(ctx)
        self.files.write(ctx, {})
        ctx.expect(found, "the files left in the workspace").equals(self.texts)
        ctx.expect(clients(ctx).gateway.sandbox_id(), "the sandbox's ID").equals(self.sandbox_id)


@dataclass(frozen=True)
class _Started:
    before: BeforeRestart
    result: CommandResult


@dataclass(frozen=True)
class _GatewayRestarted:
    before: BeforeRestart
    state_files: dict[str, str]
    """The texts of the files left in the agent's own folder, outside the workspace."""


@check(
    "lifecycle.stop.halts",
    timeout=2100,
    boundaries=[CLI, DOCKER, HOST],
    policies=[PORT_RELEASED],
)
def stop_halts(ctx: Context) -> None:
    """`stop` ends the container and frees its port, and `status` then fails and says why."""
    require_command(ctx, "<name> stop")
    stack, before = require_command(ctx, "<name> start"), BeforeRestart.record(ctx)
    port, states = stack.state.entry().agent_port, list[str]()
    try:
        stopped = stack.operations.stop()
        states = [container.state for container in sandbox_containers(ctx)]
        expect_success(ctx, stopped, "stop")
        ctx.expect(states, "the sandbox's containers").equals(["exited"])
        expect_released(ctx, port)
        health = stack.cli.status()
        ctx.expect([health.exit_code, health.failure_layer], "what `status` says").equals(
            [1, "sandbox_container_stopped"]
        )
    finally:
        started = stack.operations.start()
        if started.exit_code != 0:
            stack.operations.recover()  # as its message advises; the next check reports the failure
        if states == ["exited"]:
            ctx.share(_Started(before, started), cite=True)
        else:
            before.files.write(ctx, {})


@check(
    "lifecycle.start.resumes",
    timeout=1200,
    boundaries=[CLI, GATEWAY, DOCKER, SANDBOX, AGENT, PROVIDER],
    policies=[SANDBOX_BACK, AGENT_BACK, *TURN_POLICIES],
)
def start_resumes(ctx: Context) -> None:
    """`start` brings back the same sandbox, with its files, policy, forward and a working agent."""
    require_command(ctx, "<name> start")
    started = require_earlier(ctx, _Started, "a stopped sandbox")
    expect_success(ctx, started.result, "start")
    expect_running(ctx)
    started.before.expect_kept(ctx)
    expect_unlisted_denied(ctx)
    expect_forwarded(ctx)
    expect_agent_answers(ctx, clients(ctx))


@check(
    "lifecycle.gateway.restarts",
    timeout=1200,
    boundaries=[HOST, CLI, GATEWAY],
    policies=[GATEWAY_ENDED, PORT_RELEASED],
)
def gateway_restarts(ctx: Context) -> None:
    """After the run's OpenShell gateway is stopped, `nemoclaw NAME status` restarts it."""
    stack, gateway = clients(ctx), _own_gateway(ctx)
    # The gateway takes its containers down with it, and OpenClaw, if stopped as it starts, stays
    # locked for minutes. That would be blamed on this restart.
    if stack.agent.health_inside().status not in HEALTHY_STATUSES:
        block_on_earlier(ctx, "a running agent")
    before, state_files = BeforeRestart.record(ctx), _leave_state_files(ctx)
    try:
        ctx.target.run(["sh", "-c", 'kill -TERM "$1"', "sh", str(gateway.pid)]).succeeded()
        ctx.poll(GATEWAY_ENDED, lambda: gateway in ctx.own_processes(), lambda runs: not runs)
        expect_released(ctx, stack.instance.gateway_port)
    finally:
        # Its result is ignored, since the sandbox may still be starting.
        stack.operations.status()
    status = stack.gateway.status()
    ctx.expect([status.status, status.port], "the gateway's status and port").equals(
        ["connected", stack.instance.gateway_port]
    )
    ctx.share(_GatewayRestarted(before, state_files), cite=True)


def _leave_state_files(ctx: Context) -> dict[str, str]:
    folder, name = workspace(choices_of(ctx).agent).rpartition("/")[0], secrets.token_hex(4)
    texts = random_texts(f"{folder}/.seatrial-{name}", f"{folder}/seatrial-{name}/nested.txt")
    for path, text in texts.items():
        clients(ctx).sandbox.write_text(path, text)
    return texts


@check(
    "lifecycle.gateway.keeps-sandbox",
    timeout=420,
    boundaries=[GATEWAY, DOCKER, SANDBOX],
    policies=[SANDBOX_BACK],
)
def gateway_keeps_sandbox(ctx: Context) -> None:
    """After the gateway's restart the same sandbox is Ready, and has its files and its policy."""
    restarted = require_earlier(ctx, _GatewayRestarted, "a restart of the gateway")
    expect_running(ctx)
    restarted.before.expect_kept(ctx)
    hidden, nested = restarted.state_files
    found = clients(ctx).sandbox.read_texts([hidden, nested])
    clients(ctx).sandbox.run(["rm", "-rf", hidden, nested.rpartition("/")[0]]).succeeded()
    ctx.expect(found, "the files left in the agent's own folder").equals(restarted.state_files)
    expect_unlisted_denied(ctx)


@check("lifecycle.gateway.ssh", timeout=240, boundaries=[GATEWAY, SANDBOX, HOST])
def ssh_works(ctx: Context) -> None:
    """After the gateway's restart, `ssh` runs a command with the config that OpenShell prints."""
    require_ssh(ctx)
    require_earlier(ctx, _GatewayRestarted, "a restart of the gateway")
    result = clients(ctx).operations.ssh("echo $((6 * 7))", "", f"{ctx.scratch()}/ssh-config")
    expect_success(ctx, result, "ssh")
    ctx.expect(result.stdout, "the command's output").equals("42\n")


@check("lifecycle.gateway.connect", timeout=750, boundaries=[CLI, GATEWAY, SANDBOX])
def connect_works(ctx: Context) -> None:
    """After the gateway's restart, `connect` opens a shell that runs what is typed."""
    require_command(ctx, "<name> connect")
    require_earlier(ctx, _GatewayRestarted, "a restart of the gateway")
    # The terminal repeats what is typed, so the sum must not be in it. HOME shows where it ran.
    first, second = random.randint(1000, 4000), random.randint(1000, 4000)
    result = clients(ctx).operations.connect(f'echo "sum $(({first} + {second})) in $HOME."')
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
    require_earlier(ctx, _GatewayRestarted, "a restart of the gateway")
    expect_forwarded(ctx)
    expect_route_answers(ctx, clients(ctx))
    expect_agent_answers(ctx, clients(ctx))


@check(
    "lifecycle.gateway.still-known",
    timeout=2050,
    boundaries=[STATE, CLI, PROVIDER],
    policies=[STATUS_PROBE],
)
def still_known(ctx: Context) -> None:
    """After the gateway's restart, the registry, `list` and `status` still know the sandbox."""
    require_earlier(ctx, _GatewayRestarted, "a restart of the gateway")
    stack, name = clients(ctx), clients(ctx).instance.sandbox
    # The file first, because `list` puts back an entry that is missing.
    ctx.expect(list(stack.state.entries()), "the registry's sandboxes").contains(name)
    ctx.expect(list(stack.operations.listing()), "the sandboxes listed").contains(name)
    expect_status_ready(ctx)


def _own_gateway(ctx: Context) -> Process:
    pid = clients(ctx).state.gateway_pid()
    return find_own_process(ctx, pid, "openshell-gateway") or ctx.block(
        "The OpenShell gateway is not a process that this run started, so it is left alone.",
        "Use a host where NemoClaw runs the gateway itself, and not as a service.",
        code="gateway-not-ours",
    )


LIFECYCLE = Suite(
    "suite.sandbox.lifecycle",
    [
        *(stop_halts, start_resumes),
        *(gateway_restarts, gateway_keeps_sandbox, connect_works, ssh_works),
        *(chat_answers, still_known),
    ],
    aliases=["sandbox-lifecycle"],
    family="lifecycle",
    requires_state=ANSWERING,
    description="The sandbox survives `stop` and `start`, and a restart of its gateway.",
    incremental=True,
)
