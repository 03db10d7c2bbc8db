"""Blocks a check if this release lacks a feature. Version numbers cannot tell that."""

import re
from dataclasses import dataclass
from typing import NoReturn

from ....clients.nemoclaw import Clients
from ....engine import Context
from .instance import clients


@dataclass(frozen=True)
class _HelpText:
    text: str


def require_command(ctx: Context, command: str) -> Clients:
    """Block unless the help lists a command such as `<name> exec`. Returns the clients."""
    if (usage := ctx.shared_if_any(_HelpText)) is None:
        ctx.share(usage := _HelpText(clients(ctx).cli.help()))
    # A help that lists nothing is a defect, and not a release without this feature.
    ctx.expect(usage.text, "the help text").contains("nemoclaw onboard")
    if not re.search(rf"(?m)^\s*nemoclaw {re.escape(command)}(?![\w-])", usage.text):
        block_removed(ctx, f"This release has no `nemoclaw {command}`.")
    return clients(ctx)


def require_ssh(ctx: Context) -> None:
    """Block unless the target has `ssh`."""
    if not ctx.target.which("ssh"):
        ctx.block("There is no ssh on the target.", "Install an OpenSSH client.", code="no-ssh")


def block_removed(ctx: Context, reason: str) -> NoReturn:
    """Block because this release lacks the feature."""
    remedy = "Test another release, or add --allow-blocked removed-feature."
    ctx.block(reason, remedy, code="removed-feature")
