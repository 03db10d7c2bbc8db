"""A file in the agent's workspace, by which a later step tells whether it was kept."""

import secrets
from dataclasses import dataclass

from ....clients.nemoclaw import Clients
from ....clients.nemoclaw.sandbox.agent import workspace
from ....engine import Context
from .instance import wanted


@dataclass(frozen=True)
class Marker:
    path: str
    text: str

    @classmethod
    def leave(cls, ctx: Context, stack: Clients) -> "Marker":
        name = f"seatrial-{secrets.token_hex(4)}.txt"
        marker = cls(f"{workspace(wanted(ctx).agent)}/{name}", secrets.token_hex(12))
        stack.sandbox.write_text(marker.path, marker.text)
        return marker

    def expect_in(self, ctx: Context, stack: Clients) -> None:
        found = stack.sandbox.observe(["cat", self.path])
        text = found.stdout if found.exit_code == 0 else found.summary()
        ctx.expect(text, f"the file left in {stack.instance.sandbox}'s workspace").equals(self.text)
