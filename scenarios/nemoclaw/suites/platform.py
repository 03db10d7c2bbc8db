"""Problems that a running sandbox can have on only one kind of machine.

On another kind of machine, each check is BLOCKED.
"""

from ipaddress import ip_address

from ....clients.nemoclaw.sandbox.cuda import start_cuda
from ....engine import Context, Suite, check
from ..boundaries import AGENT, CLI, HOST, SANDBOX
from ..environment import platforms
from ..onboarding.expected_states import RUNNING, SANDBOX_UP
from ..onboarding.state_probes import HEALTHY_STATUSES, forwarded_status, wait_for_agent
from ..support.instance import choices_of, clients
from ..support.retries import AGENT_HEALTHY


def _expect_arm_sandbox(ctx: Context) -> None:
    inside = clients(ctx).sandbox.observe(["uname", "-sm"]).succeeded().stdout.split()
    ctx.expect(inside, "the sandbox").equals(["Linux", "aarch64"])


@check("platform.macos.native-sandbox", read_only=True, timeout=90, boundaries=[SANDBOX, HOST])
def native_on_mac(ctx: Context) -> None:
    """The sandbox is a Linux for the Mac's own processor, and not an emulated x86-64 one."""
    platforms.macos.function(ctx)
    _expect_arm_sandbox(ctx)


@check("platform.wsl.no-windows-drives", read_only=True, timeout=90, boundaries=[SANDBOX, HOST])
def no_windows_drives(ctx: Context) -> None:
    """The sandbox runs on WSL's kernel, and none of the Windows drives is mounted in it."""
    platforms.wsl.function(ctx)
    sandbox = clients(ctx).sandbox
    kernel = sandbox.observe(["uname", "-r"]).succeeded().stdout
    ctx.expect(kernel, "the sandbox's kernel").matches("(?i)microsoft")
    mounts = sandbox.read_text("/proc/mounts")
    ctx.expect(mounts, "the sandbox's mounts").contains(" / ").lacks_match(r"drvfs|\s/mnt/[a-z]\s")


@check("platform.gpu.cuda-starts", read_only=True, timeout=120, boundaries=[SANDBOX, HOST])
def cuda_starts(ctx: Context) -> None:
    """A program in the sandbox can start CUDA, and finds one of the host's GPUs."""
    on_host = tuple(platforms.require_gpus(ctx))
    cuda = start_cuda(clients(ctx).sandbox)
    ctx.expect(cuda.problem, "what kept CUDA from starting in the sandbox").is_empty()
    # A slice of a GPU has the GPU's name, and then its own.
    ctx.expect(cuda.devices, "the sandbox's GPUs").satisfies(
        lambda names: any(name.startswith(on_host) for name in names),
        f"one of the host's: {', '.join(on_host)}",
    )


@check("platform.gpu.status-reports", timeout=660, boundaries=[CLI, HOST])
def status_reports_gpu(ctx: Context) -> None:
    """`nemoclaw NAME status` says that the host has a GPU, and that the sandbox may use it."""
    platforms.require_gpus(ctx)
    fields = clients(ctx).operations.status().fields
    ctx.expect(fields.get("Host GPU"), "`Host GPU` in the status").equals("yes")
    ctx.expect(fields.get("Sandbox GPU"), "`Sandbox GPU` in the status").matches("^enabled")


@check("platform.spark.native-sandbox", read_only=True, timeout=90, boundaries=[SANDBOX, HOST])
def native_on_spark(ctx: Context) -> None:
    """The sandbox is a Linux for the Spark's Arm processor, and not an emulated x86-64 one."""
    platforms.dgx_spark.function(ctx)
    _expect_arm_sandbox(ctx)


@check(
    "platform.brev.reachable",
    read_only=True,
    timeout=420,
    boundaries=[AGENT, HOST],
    policies=[AGENT_HEALTHY],
)
def reachable_from_outside(ctx: Context) -> None:
    """From the machine that runs seatrial, the agent answers through an SSH port forward."""
    platforms.brev.function(ctx)
    if not ctx.is_rehearsal and (ctx.is_container or not ctx.is_remote):
        ctx.block(
            "seatrial runs on the Brev instance itself, so it cannot look from outside.",
            "Run it on another machine with --target ssh://INSTANCE, or add --allow-blocked "
            "not-outside.",
            code="not-outside",
        )
    inside = wait_for_agent(ctx)
    # On an ssh:// target, this request starts here and travels as `ssh -L` would send it.
    outside = ctx.poll(AGENT_HEALTHY, lambda: forwarded_status(ctx), HEALTHY_STATUSES.__contains__)
    ctx.expect(outside, "the status of /health from outside").equals(inside.status)


@check("platform.brev.exposed-as-chosen", read_only=True, timeout=90, boundaries=[HOST])
def exposed_as_chosen(ctx: Context) -> None:
    """The agent's port is open to the instance's network only if the manifest asks for that."""
    platforms.brev.function(ctx)
    if not ctx.target.which("ss"):
        ctx.block("There is no ss on the target.", "Install iproute2.", code="no-ss")
    port = clients(ctx).state.entry().agent_port
    sockets = ctx.target.run(["ss", "-Hltn", f"sport = :{port}"]).succeeded().stdout.splitlines()
    addresses = [line.split()[3].rpartition(":")[0] for line in sockets if line.strip()]
    ctx.expect(addresses, f"the addresses that listen on port {port}").is_not_empty()
    is_chosen = choices_of(ctx).env.get("NEMOCLAW_DASHBOARD_BIND") == "0.0.0.0"
    ctx.expect(addresses, f"the addresses that listen on port {port}").satisfies(
        lambda found: all(map(_is_loopback, found)) != is_chosen,
        "open to the network, as the manifest asks" if is_chosen else "loopback addresses only",
    )


def _is_loopback(address: str) -> bool:
    """`ss` writes `*` for every address, and may add brackets, an interface or an IPv6 prefix."""
    plain = address.partition("%")[0].strip("[]").removeprefix("::ffff:")
    return plain != "*" and ip_address(plain).is_loopback


SUITES = [
    Suite(
        f"suite.platform.{name}",
        checks,
        aliases=[f"platform-{name}"],
        requires_state=RUNNING if name == "brev" else SANDBOX_UP,
        description=description,
    )
    for name, checks, description in (
        ("macos", [native_on_mac], "The sandbox runs natively on a Mac."),
        ("wsl", [no_windows_drives], "The sandbox cannot see the Windows drives."),
        ("gpu", [cuda_starts, status_reports_gpu], "The sandbox can use the host's GPU."),
        ("spark", [native_on_spark], "The sandbox runs natively on a DGX Spark."),
        (
            "brev",
            [reachable_from_outside, exposed_as_chosen],
            "The agent can be reached from outside over SSH, and is not exposed by accident.",
        ),
    )
]
