"""The real answer to an unknown action. Any other that has no module here is just not played."""

from ..sandbox import Sandbox
from ..usage import COMMANDS, HIDDEN
from ..world import Exit


def main(sandbox: Sandbox, args: list[str]) -> None:
    actions = {name.split()[1] for name in COMMANDS | HIDDEN if name.startswith("<name> ")}
    valid = ", ".join(sorted({*actions, "policy-add", "policy-list"}))
    raise Exit(f"  Unknown action: no-such-action\n  Valid actions: {valid}")
