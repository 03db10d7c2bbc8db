"""The operations that stop, start, repair and enter a sandbox."""

from contextlib import suppress
from dataclasses import replace

from ....clients.targets import DockerEngine
from ....engine import CHANGED, Call, CommandResult, Context, ProbeError, operation
from ....engine.disturbances import kill_own_processes
from ..support.instance import HostBaseline, clients, sandbox_containers
from .commands import EXISTS, HEALTHY, REACHABLE, UP, command, extended
from .facts import NOTE, in_workspace

GATEWAY_PROCESS = r"openshell-gateway\S*\[nemoclaw="


def kill_forward(ctx: Context) -> bool:
    """Kill the process on the host that forwards the agent's port."""
    port = clients(ctx).state.entry().agent_port
    return kill_own_processes(ctx, rf"(?:forward \w+ |ssh .*-L ?\S*?).*\b{port}\b")


def remove_containers(ctx: Context) -> None:
    """Remove the sandbox's containers by force."""
    for container in sandbox_containers(ctx):
        with suppress(ProbeError):  # the gateway may be removing it too
            DockerEngine(ctx.target, ctx.shared(HostBaseline).docker_host).remove(container)


def after_crash(ctx: Context, call: Call) -> Call:
    """Kill the sandbox's container with Docker, before the call is made."""
    for container in sandbox_containers(ctx):
        if container.state == "running":
            ctx.target.run(["docker", "kill", container.id]).succeeded()
    return call


@operation("kill-gateway", needs=UP, effect={"gateway": "down", "forward": "dead"}, is_set_up=True)
def gateway_dies(ctx: Context) -> None:
    """OpenShell's gateway dies, and with it the forward."""
    kill_forward(ctx)
    if not kill_own_processes(ctx, GATEWAY_PROCESS):
        reason = "The gateway is a service or a container, which a run does not kill."
        ctx.block(reason, "Use a host on which it is a plain process.", code="gateway-not-ours")


@operation("kill-forward", needs=UP, effect={"forward": "dead"}, is_set_up=True)
def forward_dies(ctx: Context) -> None:
    """The forward of the agent's port dies."""
    if not kill_forward(ctx) and ctx.target.port_is_open(clients(ctx).state.entry().agent_port):
        reason = "The forward is not a process that this run started, so it is left alone."
        ctx.block(reason, "Run it on a new instance, without --reuse.", code="forward-not-ours")


@operation("remove-dead-locks", is_set_up=True)
def remove_dead_locks(ctx: Context) -> None:
    """Remove the files that NemoClaw names when a killed command has left its sandbox locked."""
    folder = f"{clients(ctx).instance.state_folder}/state/mcp-lifecycle-locks"
    for file in ctx.target.files_under(folder):
        if (lock := file.removesuffix(".containment")) != file:
            ctx.target.run(["rm", "-f", lock, f"{lock}.reaper", f"{lock}.deadline", file])


def _prints_the_note(ctx: Context, call: Call) -> Call:
    def verify(result: CommandResult) -> None:
        ctx.expect(result.stdout, "what `exec` printed").contains(ctx.token)

    return extended(call, in_workspace(ctx, NOTE), verify=verify)


def _leaves_at_once(_: Context, call: Call) -> Call:
    """`--probe-only` would do, but it fails on purpose for a user who has no login session."""
    return replace(call, stdin="exit\n")


def _strictly(ctx: Context, call: Call) -> Call:
    """The installer backs up like this, and then trusts the newest folder."""
    backups = clients(ctx).backups
    earlier = backups.all_folders()

    def verify_failure(_: CommandResult) -> None:
        left = sorted(backups.all_folders() - earlier)
        ctx.expect(left, "the folders that the failed backup left").is_empty()

    def verify(_: CommandResult) -> None:
        new = backups.all_folders() - earlier
        if sandbox_containers(ctx):
            ctx.expect(len(new), "the number of new backups").equals(1)
        left = sorted(new - backups.labels().keys())
        ctx.expect(left, "the new folders that hold no whole backup").is_empty()

    env = {"NEMOCLAW_REQUIRE_ALL_SANDBOX_BACKUPS": "1"}
    return extended(call, env=env, verify=verify, verify_failure=verify_failure)


START = command("start", "<name> start", needs=REACHABLE, effect=HEALTHY, seconds=60)
RECOVER = command("recover", "<name> recover", needs=REACHABLE, effect=HEALTHY, seconds=70)
# `recover` leaves the gateway alone on purpose, since other sandboxes share it. `status` starts it,
# and exits 1 if the sandbox has not yet connected to it again.
START_GATEWAY = command(
    "status-starts-gateway",
    "<name> status",
    only_in={"installed": "yes", "gateway": "down"},
    needs=EXISTS,
    effect={"gateway": "up"},
    seconds=15,
    is_set_up=True,
)

OPERATIONS = [
    gateway_dies,
    forward_dies,
    command(
        "stop",
        "<name> stop",
        needs=REACHABLE,
        effect={"sandbox": "stopped", "forward": "normal"},
        seconds=5,
    ),
    START,
    RECOVER,
    command(
        "recover-after-crash",
        "<name> recover (after `docker kill`)",
        after_crash,
        only_in={**HEALTHY, "installed": "yes", "preset": "off", "customised": "no"},
        effect=HEALTHY,
        seconds=70,
    ),
    START_GATEWAY,
    command("gateway-restart", "<name> gateway restart", needs=UP, effect=HEALTHY, seconds=40),
    command("connect", "<name> connect", _leaves_at_once, needs=UP, effect=HEALTHY, seconds=12),
    command("backup-all", "backup-all", needs=REACHABLE, effect={"backups": CHANGED}, seconds=15),
    command(
        "backup-all-strict",
        "backup-all (as the installer runs it)",
        _strictly,
        needs=REACHABLE,
        may_change=["backups"],  # a sandbox whose container is gone has nothing to save
        seconds=15,
    ),
    command("exec", "<name> exec -- cat", _prints_the_note, needs=UP),
]
