"""How OpenClaw's output shows that its gateway has refused a turn."""

import re

SCOPE_UPGRADE = re.compile(
    r"(?i)scope upgrade pending approval|pairing required: device is asking for more scopes"
)
PAIRING_PENDING = re.compile(rf"{SCOPE_UPGRADE.pattern}|pairing required")
FELL_BACK = "OpenClaw answered without its gateway"
_FALLBACK = re.compile(r'(?i)EMBEDDED FALLBACK|"fallbackFrom": *"gateway"|"transport": *"embedded"')


def signs_of_refusal(output: str) -> list[str]:
    """The lines of OpenClaw's output which show that its gateway did not take the turn."""
    lines = [line.strip() for line in output.splitlines()]
    return [line for line in lines if _FALLBACK.search(line) or PAIRING_PENDING.search(line)]
