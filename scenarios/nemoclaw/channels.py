"""The tokens of messaging channels: the operator's test tokens, or ones that the run makes up."""

import secrets
from dataclasses import dataclass

from ...engine import Context, Step, Tier
from ...engine.steps import Probe

TOKEN_PREFIXES = {
    "TELEGRAM_BOT_TOKEN": "1000000001:",
    "DISCORD_BOT_TOKEN": "discord.",
    "SLACK_BOT_TOKEN": "xoxb-",
    "SLACK_APP_TOKEN": "xapp-",
}
ON_REUSE: tuple[Step, ...] = ()


RETIRED = "RETIRED_TOKEN"
"""The name under which the replaced token is still a secret of the run."""


@dataclass(frozen=True)
class Rotated:
    """What the token-rotation suite inspects."""

    variable: str
    hashes_before: dict[str, str | None]


def made_up_token(name: str) -> str:
    return TOKEN_PREFIXES[name] + secrets.token_hex(18)


def channel_env(ctx: Context, names: list[str]) -> dict[str, str]:
    """Plants a token for each of these that has none, and says what onboarding must then skip."""
    for name in [name for name in names if name in TOKEN_PREFIXES and name not in ctx.secrets]:
        ctx.plant_secret(name, made_up_token(name))
        ctx.lower_tier(Tier.WIRING)
    skipped = {
        "TELEGRAM_BOT_TOKEN": "NEMOCLAW_SKIP_TELEGRAM_REACHABILITY",
        "SLACK_BOT_TOKEN": "NEMOCLAW_SKIP_SLACK_AUTH_VALIDATION",
    }
    return {variable: "1" for name, variable in skipped.items() if ctx.is_planted(name)}


def channel_facts(*channels: str) -> dict[Probe, object]:
    """What an expected state says of these channels."""
    return {}
