"""SSH into a sandbox, which takes another way through the gateway than `sandbox exec` does."""

from ....clients.nemoclaw import Clients
from ....clients.nemoclaw.sandbox.client import SandboxClient
from ....engine import Context
from .features import require_ssh
from .instance import clients


def expect_ssh_works(ctx: Context, stack: Clients) -> None:
    """Expect `ssh` to run a command there, with the config that OpenShell prints."""
    require_ssh(ctx)
    result = stack.operations.ssh("echo $((6 * 7))", "", f"{ctx.scratch()}/ssh-config")
    answer = result.summary() if result.exit_code else result.stdout
    ctx.expect(answer, f"the output of `ssh` in {stack.instance.sandbox}").equals("42\n")


def sandbox_preferring_ssh(ctx: Context) -> SandboxClient:
    """The sandbox over SSH, or through `sandbox exec` if the target has no `ssh`."""
    if ctx.target.which("ssh"):
        return clients(ctx).sandbox_over_ssh
    ctx.remark("There is no ssh on the target, so `sandbox exec` was used in its place.")
    return clients(ctx).sandbox
