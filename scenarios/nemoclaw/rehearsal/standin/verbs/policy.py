"""`nemoclaw <name> policy`"""

from .. import policy
from ..flags import Flags
from ..request import REFUSAL
from ..sandbox import Sandbox
from ..world import NotPlayed, say


def main(sandbox: Sandbox, args: list[str]) -> None:
    if Flags(args, "", REFUSAL, words=1).words != ["list"]:
        raise NotPlayed("`policy`, but for `list`")
    _list(sandbox)


def _list(sandbox: Sandbox) -> None:
    say(f"\n  Policy presets for sandbox '{sandbox.name}':")
    for preset in policy.PRESETS:
        if preset != policy.PRICING or sandbox.agent == "openclaw":
            say(f"    {_preset_row(sandbox, preset)}")
    if not sandbox.live:
        say("\n  ⚠ Could not query gateway — showing local state only.")


def _preset_row(sandbox: Sandbox, preset: str) -> str:
    recorded = preset in sandbox.entry.get("policies", [])
    about = f"— Access for {preset}"
    # As in the real CLI, a key of the agent's base policy passes for the preset of that name.
    active = (
        policy.key(preset, sandbox.agent) in sandbox.live["policies"] if sandbox.live else recorded
    )
    if not active:
        note = " (recorded locally, not active on gateway)" if recorded else ""
        return f"○ {preset} {about}{note}"
    if not sandbox.live:
        return f"● {preset} [source unverified (gateway unreachable)] {about}"
    if not recorded:
        note = "(active on gateway, missing from local state)"
        return f"● {preset} [source unverified] {about} {note}"
    tier = sandbox.entry["policyTier"]
    source = "from openclaw agent" if preset == policy.PRICING else "user-added"
    source = f"from {tier} tier" if preset in policy.TIERS[tier] else source
    return f"● {preset} [{source}] {about}"
