"""A file in the agent's workspace, by which a later step tells whether it was kept."""

import secrets
from dataclasses import dataclass

from ....clients.nemoclaw import Clients
from ....clients.nemoclaw.sandbox.agent import workspace
from ....engine import Context
from .instance import choices_of


@dataclass(frozen=True)
class MarkerFile:
    """A file with random content."""

    path: str
    text: str

    @classmethod
    def create(cls, ctx: Context, stack: Clients) -> "MarkerFile":
        """Write a new file in that sandbox's workspace."""
        name = f"seatrial-{secrets.token_hex(4)}.txt"
        marker = cls(f"{workspace(choices_of(ctx).agent)}/{name}", secrets.token_hex(12))
        stack.sandbox.write_text(marker.path, marker.text)
        return marker

    def expect_in(self, ctx: Context, stack: Clients) -> None:
        """Expect the file in that sandbox, unchanged."""
        found = stack.sandbox.observe(["cat", self.path])
        text = found.stdout if found.exit_code == 0 else found.summary()
        ctx.expect(text, f"the file left in {stack.instance.sandbox}'s workspace").equals(self.text)
