"""The filesystem policy, against what the sandbox's user can really write."""

import re

from .....clients.nemoclaw.host.presets import FilesystemPolicy, PresetClient
from .....clients.nemoclaw.sandbox.permissions import AccessClient
from .....engine import Context, check
from ...boundaries import CLI, GATEWAY, SANDBOX
from ...support.features import require_command
from ...support.instance import clients

# Anyone may write to these by their modes, so only the policy can keep them closed.
_OPEN_BY_MODE = ("/var/tmp", "/dev/shm")
_NO_LANDLOCK = re.compile(r"(?i)Landlock filesystem sandbox unavailable")


@check("policy.filesystem.read-only", timeout=480, boundaries=[CLI, SANDBOX])
def read_only_holds(ctx: Context) -> None:
    """No file can be made in any folder that the policy lists as read-only."""
    listed = _policy(ctx).read_only
    ctx.expect(listed, "the read-only paths").is_not_empty()
    writable = AccessClient(clients(ctx).sandbox).writable(listed)
    ctx.expect(writable, "the read-only folders in which a file was made").is_empty()


@check("policy.filesystem.unlisted", timeout=480, boundaries=[CLI, GATEWAY, SANDBOX])
def unlisted_is_closed(ctx: Context) -> None:
    """A folder that the policy does not open is closed, even though its mode lets anyone write."""
    stack, policy = clients(ctx), _policy(ctx)
    opened = tuple(f"{path.rstrip('/')}/" for path in policy.read_write)
    unlisted = [folder for folder in _OPEN_BY_MODE if not f"{folder}/".startswith(opened)]
    ctx.expect(unlisted, "the shared folders that the policy keeps closed").is_not_empty()
    writable = AccessClient(stack.sandbox).writable(unlisted)
    if (
        writable
        and policy.best_effort
        and _NO_LANDLOCK.search(stack.gateway.sandbox_log(2000).output)
    ):
        ctx.block(
            "This kernel has no Landlock, so OpenShell does not enforce the filesystem policy.",
            "Use a kernel with Landlock, or add --allow-blocked no-landlock.",
            code="no-landlock",
        )
    ctx.expect(writable, "the unlisted folders in which a file was made").is_empty()


def _policy(ctx: Context) -> FilesystemPolicy:
    if (policy := ctx.shared_if_any(FilesystemPolicy)) is None:
        require_command(ctx, "<name> policy get")
        policy = PresetClient(ctx.target, clients(ctx).instance).filesystem()
        ctx.share(policy, cite=True)
    return policy
