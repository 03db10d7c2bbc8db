"""Files in the agent's workspace, by which a check tells what was kept, lost or brought back."""

import secrets
from collections.abc import Generator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from .....clients.nemoclaw.sandbox.agent import workspace
from .....engine import Context
from ...support.instance import clients, wanted

_WRITE = """
start=$1; shift; rm -rf "$start"*
while read -r name text; do
  file=$start$name; mkdir -p "${file%/*}" && echo "$text" > "$file" || exit
done
"""
_READ = 'find "$1" -type f -path "$1/$2*" -exec grep -H "" {} +'


def fresh(*names: str) -> dict[str, str]:
    """New content for each of these notes."""
    return {name: secrets.token_hex(12) for name in names}


@dataclass(frozen=True)
class Notes:
    """All the files whose names begin with one random prefix. Each holds one line."""

    prefix: str = field(default_factory=lambda: f"seatrial-{secrets.token_hex(4)}-")

    def write(self, ctx: Context, texts: Mapping[str, str]) -> None:
        """Make these the only notes. A name may have a folder in it."""
        argv = ["sh", "-c", _WRITE, "sh", f"{workspace(wanted(ctx).agent)}/{self.prefix}"]
        lines = "".join(f"{name} {text}\n" for name, text in texts.items())
        clients(ctx).sandbox.run(argv, stdin=lines).succeeded()

    def read(self, ctx: Context) -> dict[str, str]:
        argv = ["sh", "-c", _READ, "sh", workspace(wanted(ctx).agent), self.prefix]
        lines = clients(ctx).sandbox.observe(argv).succeeded().stdout.splitlines()
        found = (line.partition(self.prefix)[2].partition(":") for line in lines)
        return {name: text for name, _, text in found}

    @contextmanager
    def holding(self, ctx: Context, texts: Mapping[str, str]) -> Generator[None]:
        """Afterwards they are removed, with any that a restore brought back."""
        self.write(ctx, texts)
        try:
            yield
        finally:
            self.write(ctx, {})
