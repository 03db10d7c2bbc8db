"""The sandbox survives being stopped, and a restart of its gateway."""

import random
import secrets
from dataclasses import dataclass, replace
from functools import partial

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
from ...support.prompts import (
    TURN_POLICIES,
    ask_model,
    expect_agent_answers,
    expect_route_answers,
    live_route,
    route_check,
)
from ...support.retries import STATUS_PROBE
from ...support.ssh import expect_ssh_works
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
AGENT_STARTED = replace(
    AGENT_BACK,
    id="agent-ready-again",
    operation="After the gateway's restart, the agent answers /health inside the sandbox",
)


@dataclass(frozen=True)
class BeforeRestart:
    """What a restart must not change."""

    sandbox_id: str
    files: WorkspaceFiles
    texts: dict[str, str]
    state_files: dict[str, str]
    """The texts of the files left in the agent's own folder, outside the workspace."""

    @classmethod
    def record(cls, ctx: Context) -> "BeforeRestart":
        """Note the sandbox's ID, and leave files in its workspace and, over SSH, beside it."""
        require_ssh(ctx)
        folder, name = workspace(choices_of(ctx).agent).rpartition("/")[0], secrets.token_hex(4)
        beside = random_texts(f"{folder}/.seatrial-{name}", f"{folder}/seatrial-{name}/nested.txt")
        stack = clients(ctx)
        before = cls(stack.gateway.sandbox_id(), WorkspaceFiles(), random_texts("note"), beside)
        before.files.write(ctx, before.texts)
        for path, text in beside.items():
            stack.sandbox_over_ssh.write_text(path, text)
        before.expect_seen_over_ssh(ctx)
        return before

    def expect_seen_over_ssh(self, ctx: Context) -> None:
        """Expect that an SSH session reads the files beside the workspace."""
        found = clients(ctx).sandbox_over_ssh.read_texts([*self.state_files])
        ctx.expect(found, "the files read over SSH").equals(self.state_files)

    def expect_kept(self, ctx: Context) -> None:
        """Expect the same sandbox and the same files."""
        found, beside = self.files.read(ctx), clients(ctx).sandbox.read_texts([*self.state_files])
        ctx.expect(found, "the files left in the workspace").equals(self.texts)
        ctx.expect(beside, "the files left in the agent's own folder").equals(self.state_files)
        ctx.expect(clients(ctx).gateway.sandbox_id(), "the sandbox's ID").equals(self.sandbox_id)

    def remove_files(self, ctx: Context) -> None:
        """Remove the files that `record` left."""
        self.files.write(ctx, {})
        hidden, nested = self.state_files
        clients(ctx).sandbox.run(["rm", "-rf", hidden, nested.rpartition("/")[0]]).succeeded()


@dataclass(frozen=True)
class _Started:
    before: BeforeRestart
    result: CommandResult


@dataclass(frozen=True)
class _GatewayRestarted:
    before: BeforeRestart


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
            before.remove_files(ctx)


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
    try:
        started.before.expect_kept(ctx)
    finally:
        started.before.remove_files(ctx)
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
    before = BeforeRestart.record(ctx)
    try:
        ctx.target.run(["sh", "-c", 'kill -TERM "$1"', "sh", str(gateway.pid)]).succeeded()
        ctx.poll(GATEWAY_ENDED, lambda: gateway in ctx.own_processes(), lambda runs: not runs)
        expect_released(ctx, stack.instance.gateway_port)
    finally:
        result = stack.operations.status().result
    status = stack.gateway.status()
    ctx.expect([status.status, status.port], "the gateway's status and port").equals(
        ["connected", stack.instance.gateway_port]
    )
    ctx.share(_GatewayRestarted(before), cite=True)
    # It exits 1 while the sandbox is still starting.
    ctx.expect(result.exit_code, "the exit code of `status`").is_one_of(0, 1)


@check(
    "lifecycle.gateway.keeps-sandbox",
    timeout=420,
    boundaries=[GATEWAY, DOCKER, SANDBOX],
    policies=[SANDBOX_BACK],
)
def gateway_keeps_sandbox(ctx: Context) -> None:
    """After the gateway's restart the same sandbox is Ready, and has its files and its policy."""
    restarted = require_earlier(ctx, _GatewayRestarted, "a restart of the gateway")
    row, what = clients(ctx).gateway.table_row, "its row in `openshell sandbox list`"
    ctx.expect(row(), f"{what}, straight after the restart").is_not_empty()
    expect_running(ctx)
    ctx.expect(row(), what).contains("Ready")
    restarted.before.expect_kept(ctx)
    expect_unlisted_denied(ctx)


@check("lifecycle.gateway.ssh", timeout=360, boundaries=[GATEWAY, SANDBOX, HOST])
def ssh_works(ctx: Context) -> None:
    """After the gateway's restart, `ssh` runs a command, and reads the files that it wrote."""
    before = require_earlier(ctx, _GatewayRestarted, "a restart of the gateway").before
    try:
        expect_ssh_works(ctx, clients(ctx))
        before.expect_seen_over_ssh(ctx)
    finally:
        before.remove_files(ctx)


@route_check("lifecycle.gateway.route", timeout=960)
def route_answers(ctx: Context) -> None:
    """After the gateway's restart, the model answers a request from the sandbox, also over SSH."""
    require_earlier(ctx, _GatewayRestarted, "a restart of the gateway")
    expect_route_answers(ctx, clients(ctx))
    ask_model(ctx, partial(clients(ctx).provider_over_ssh.chat, live_route(ctx).model))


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
    policies=[AGENT_BACK, *TURN_POLICIES],
)
def chat_answers(ctx: Context) -> None:
    """After the gateway's restart, the forward is back, and the agent answers."""
    require_earlier(ctx, _GatewayRestarted, "a restart of the gateway")
    expect_forwarded(ctx)
    expect_agent_answers(ctx, clients(ctx))


@check(
    "lifecycle.gateway.still-known",
    timeout=2400,
    boundaries=[STATE, CLI, AGENT, PROVIDER],
    policies=[AGENT_STARTED, STATUS_PROBE],
)
def still_known(ctx: Context) -> None:
    """After the gateway's restart, the registry, `list` and `status` still know the sandbox."""
    require_earlier(ctx, _GatewayRestarted, "a restart of the gateway")
    stack, name = clients(ctx), clients(ctx).instance.sandbox
    # The file first, because `list` puts back an entry that is missing.
    ctx.expect(list(stack.state.entries()), "the registry's sandboxes").contains(name)
    ctx.expect(list(stack.operations.listing()), "the sandboxes listed").contains(name)
    ctx.observe(AGENT_STARTED, stack.agent.health_inside, lambda r: r.status in HEALTHY_STATUSES)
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
        *(gateway_restarts, gateway_keeps_sandbox, ssh_works, still_known, route_answers),
        # Only now, because `connect` repairs the registry, the route and the forward.
        *(connect_works, chat_answers),
    ],
    aliases=["sandbox-lifecycle"],
    family="lifecycle",
    requires_state=ANSWERING,
    description="The sandbox survives `stop` and `start`, and a restart of its gateway.",
    incremental=True,
)
