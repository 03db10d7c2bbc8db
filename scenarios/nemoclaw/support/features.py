"""What this release offers, by its own word. A version number cannot tell."""

import re
from dataclasses import dataclass

from ....engine import Context
from .instance import clients


@dataclass(frozen=True)
class Usage:
    text: str


def require_command(ctx: Context, command: str) -> None:
    """Block unless the help offers it. Write it as the help does: `<name> snapshot create`."""
    if (usage := ctx.shared_if_any(Usage)) is None:
        ctx.share(usage := Usage(clients(ctx).cli.help()))
    # A help that lists nothing is a defect, and not a release without this feature.
    ctx.expect(usage.text, "the help text").contains("nemoclaw onboard")
    if not re.search(rf"(?m)^\s*nemoclaw {re.escape(command)}(?![\w-])", usage.text):
        ctx.block(
            f"This release has no `nemoclaw {command}`.",
            "Test a release that has it, or add --allow-blocked removed-feature.",
            code="removed-feature",
        )
