"""What the sandbox's user may write, found out by trying."""

import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from ...targets import mutates
from .client import SandboxClient

_CONTROL = "/tmp"


@dataclass(frozen=True)
class Ownership:
    mode: int
    owner: str

    def __str__(self) -> str:
        return f"{self.mode:o} {self.owner}"


class AccessClient:
    def __init__(self, sandbox: SandboxClient) -> None:
        self.target = sandbox.target
        self._sandbox = sandbox

    def ownership(self, path: str) -> Ownership:
        result = self._sandbox.observe(["stat", "-c", "%a %U:%G", path]).succeeded()
        if not (found := re.fullmatch(r"([0-7]+) (\S+:\S+)\n", result.stdout)):
            raise result.unreadable("a mode and an owner")
        return Ownership(int(found[1], 8), found[2])

    @mutates
    def can_change(self, file: str) -> bool:
        """Only its time stamp is changed, which takes the right to write it, or owning it."""
        result = self._sandbox.run(["touch", "-c", file])
        if result.exit_code != 0 and not result.stderr.startswith("touch: "):
            raise result.unreadable("an answer from `touch`")
        return result.exit_code == 0

    @mutates
    def writable(self, folders: Sequence[str]) -> list[str]:
        """Those in which a new file could be made. The files are removed again."""
        name = f"seatrial-{secrets.token_hex(4)}"
        files = {f"{folder.rstrip('/')}/{name}": folder for folder in (_CONTROL, *folders)}
        script = 'touch "$@"; for f in $(stat -c %n "$@"); do echo "$f"; unlink "$f" || exit; done'
        result = self._sandbox.run(["sh", "-c", script, "sh", *files]).succeeded()
        made = [files[path] for path in result.stdout.splitlines() if path in files]
        if _CONTROL not in made:  # then a refusal elsewhere says nothing
            raise result.unreadable(f"that a file can be made in {_CONTROL}")
        return [folder for folder in folders if folder in made]
