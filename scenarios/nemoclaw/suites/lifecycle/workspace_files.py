"""Test files in the agent's workspace, which show what was kept, lost or restored."""

import hashlib
import secrets
from collections.abc import Generator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from .....clients.nemoclaw.sandbox.agent import workspace
from .....engine import Context
from ...state.capture import Capture
from ...state.run_captures import changes_in
from ...support.instance import choices_of, clients

_WRITE = """
start=$1; shift; rm -rf "$start"*
while read -r name text; do
  file=$start$name; mkdir -p "${file%/*}" && echo "$text" > "$file" || exit
done
"""
_READ = 'find "$1" -type f -path "$1/$2*" -exec grep -H "" {} +'


def random_texts(*names: str) -> dict[str, str]:
    """Random content for each of these files."""
    return {name: secrets.token_hex(12) for name in names}


@dataclass(frozen=True)
class WorkspaceFiles:
    """One-line files whose names begin with the same random prefix."""

    prefix: str = field(default_factory=lambda: f"seatrial-{secrets.token_hex(4)}-")

    def write(self, ctx: Context, texts: Mapping[str, str]) -> None:
        """Replace all the files with these. A name may include a folder."""
        argv = ["sh", "-c", _WRITE, "sh", f"{workspace(choices_of(ctx).agent)}/{self.prefix}"]
        lines = "".join(f"{name} {text}\n" for name, text in texts.items())
        clients(ctx).sandbox.run(argv, stdin=lines).succeeded()

    def read(self, ctx: Context) -> dict[str, str]:
        """The text of each file, by its name without the prefix."""
        argv = ["sh", "-c", _READ, "sh", workspace(choices_of(ctx).agent), self.prefix]
        lines = clients(ctx).sandbox.observe(argv).succeeded().stdout.splitlines()
        found = (line.partition(self.prefix)[2].partition(":") for line in lines)
        return {name: text for name, _, text in found}

    @contextmanager
    def holding(self, ctx: Context, texts: Mapping[str, str]) -> Generator[None]:
        """Write the files, and afterwards remove them and any that a restore brought back."""
        self.write(ctx, texts)
        try:
            yield
        finally:
            self.write(ctx, {})


def expect_files(
    ctx: Context, capture: Capture, files: WorkspaceFiles, texts: Mapping[str, str]
) -> None:
    """Expect these files in the capture, which proves that it saw the workspace."""
    ctx.expect(capture.why_unknown("files"), "why the workspace could not be read").is_empty()
    digests = capture.parts["files"].items()
    found = {path.partition(files.prefix)[2]: d for path, d in digests if files.prefix in path}
    written = {name: hashlib.sha256(f"{t}\n".encode()).hexdigest() for name, t in texts.items()}
    ctx.expect(found, "the digests of the test files").equals(written)


def expect_same_files(
    ctx: Context, before: Capture, after: Capture, files: WorkspaceFiles, ignored: Mapping[str, str]
) -> None:
    """Expect no lost file and no changed test file. The agent may add files of its own."""
    damaged = [
        str(change)
        for change in changes_in(ctx, before, after, ["files"])
        if (change.kind == "lost" or files.prefix in change.fact)
        and change.fact.partition(files.prefix)[2] not in ignored
    ]
    ctx.expect(damaged, "the lost or changed workspace files").is_empty()
