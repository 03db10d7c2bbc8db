"""Problems that a running sandbox can have on only one kind of machine."""

from ....engine import Context, Suite, check
from ..boundaries import HOST, SANDBOX
from ..onboarding.expected_states import SANDBOX_UP
from ..support.instance import clients


@check("platform.macos.native-sandbox", read_only=True, timeout=90, boundaries=[SANDBOX, HOST])
def native_sandbox(ctx: Context) -> None:
    """The sandbox is a Linux for the Mac's own processor, and not an emulated x86-64 one."""
    host = ctx.target.run(["uname", "-sm"]).succeeded().stdout.split()
    ctx.expect(host, "the host").equals(["Darwin", "arm64"])
    inside = clients(ctx).sandbox.observe(["uname", "-sm"]).succeeded().stdout.split()
    ctx.expect(inside, "the sandbox").equals(["Linux", "aarch64"])


@check("platform.wsl.no-windows-drives", read_only=True, timeout=90, boundaries=[SANDBOX])
def no_windows_drives(ctx: Context) -> None:
    """The sandbox runs on WSL's kernel, and none of the Windows drives is mounted in it."""
    sandbox = clients(ctx).sandbox
    kernel = sandbox.observe(["uname", "-r"]).succeeded().stdout
    ctx.expect(kernel, "the sandbox's kernel").matches("(?i)microsoft")
    mounts = sandbox.read_text("/proc/mounts")
    ctx.expect(mounts, "the sandbox's mounts").contains(" / ").lacks_match(r"drvfs|\s/mnt/[a-z]\s")


SUITES = [
    Suite(
        f"suite.platform.{name}",
        [step],
        aliases=[f"platform-{name}"],
        requires_state=SANDBOX_UP,
        description=description,
    )
    for name, step, description in (
        ("macos", native_sandbox, "The sandbox runs natively on a Mac."),
        ("wsl", no_windows_drives, "The sandbox cannot see the Windows drives."),
    )
]
