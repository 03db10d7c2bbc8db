"""Messaging channels, and their tokens: the user's test tokens, or made-up ones."""

import secrets
from dataclasses import dataclass

from ....engine import Context, Probe, Tier, probe
from ..boundaries import AGENT, GATEWAY, STATE
from .instance import UserInstance, choices_of, clients

TOKEN_PREFIXES = {
    "TELEGRAM_BOT_TOKEN": "1000000001:",
    "DISCORD_BOT_TOKEN": "discord.",
    "SLACK_BOT_TOKEN": "xoxb-",
    "SLACK_APP_TOKEN": "xapp-",
}
RETIRED = "RETIRED_TOKEN"
"""The start of the names under which replaced tokens are still secrets of the run."""
# No service gives out IDs like these, so a bot with a real token answers nobody.
_USERS = {
    "telegram": ("TELEGRAM_ALLOWED_IDS", ["9000000000000001", "9000000000000002"]),
    "discord": ("DISCORD_USER_ID", ["9000000000000000001"]),
    "slack": ("SLACK_ALLOWED_USERS", ["U0000000001", "U0000000002"]),
}
_DISCORD_SERVER = {"DISCORD_SERVER_ID": "9000000000000000002"}


@dataclass(frozen=True)
class Rotated:
    """The token that the rotation flow replaced last, and every token's first hash."""

    variable: str
    hashes_before: dict[str, str | None]


@dataclass(frozen=True)
class AllowedUsers:
    """The users to whom onboarding was told to restrict each channel."""

    by_channel: dict[str, list[str]]


def made_up_token(name: str) -> str:
    """A random token with the prefix that this variable's service uses."""
    return TOKEN_PREFIXES[name] + secrets.token_hex(18)


def channel_env(ctx: Context, names: list[str]) -> dict[str, str]:
    """Make up any missing bot tokens, and return the variables that skip their validation."""
    for name in [name for name in names if name in TOKEN_PREFIXES and name not in ctx.secrets]:
        ctx.plant_secret(name, made_up_token(name))
        ctx.lower_tier(Tier.WIRING)
    skipped = {
        "TELEGRAM_BOT_TOKEN": "NEMOCLAW_SKIP_TELEGRAM_REACHABILITY",
        "SLACK_BOT_TOKEN": "NEMOCLAW_SKIP_SLACK_AUTH_VALIDATION",
    }
    return {variable: "1" for name, variable in skipped.items() if ctx.is_planted(name)}


def allowed_users_env(ctx: Context) -> dict[str, str]:
    """The variables that restrict a test's bots to made-up users. A user's own bots get none.

    Nor do a rotation's, whose tokens are never real. So onboarding is tested without users too.
    """
    channels, rotates = choices_of(ctx).channels, choices_of(ctx).lifecycle == "token-rotation"
    if not channels or rotates or ctx.shared_if_any(UserInstance):
        return {}
    ctx.share(AllowedUsers({name: _USERS[name][1] for name in channels}), lasting=True)
    env = {_USERS[name][0]: ",".join(_USERS[name][1]) for name in channels}
    # NemoClaw reads Discord's users only together with a server.
    return env | (_DISCORD_SERVER if "discord" in channels else {})


def without_channels(env: dict[str, str]) -> dict[str, str]:
    """These variables, less the bots' tokens and users."""
    dropped = {*TOKEN_PREFIXES, *_DISCORD_SERVER, *(variable for variable, _ in _USERS.values())}
    return {name: value for name, value in env.items() if name not in dropped}


def _presence(channel: str) -> Probe:
    @probe(f"messaging.{channel}", timeout=240, boundaries=[AGENT, GATEWAY, STATE])
    def presence(ctx: Context) -> str:
        """The agent has this channel enabled, and the registry and gateway have its tokens."""
        stack, config = clients(ctx), clients(ctx).messaging.config(choices_of(ctx).agent, channel)
        if not config.enabled:
            return "off in the agent's configuration"
        places = {
            "the registry": list(stack.state.entry().token_hashes),
            "the gateway": [key for keys in stack.gateway.providers().values() for key in keys],
        }
        missing = [
            f"{place} lacks {variable}"
            for place, known in places.items()
            for variable in config.tokens
            if variable not in known
        ]
        return ", ".join(missing) or "configured"

    return presence


_PRESENCE = {channel: _presence(channel) for channel in ("telegram", "discord", "slack")}


def channel_facts(*channels: str) -> dict[Probe, object]:
    """What an expected state says of these channels."""
    return {_PRESENCE[channel]: "configured" for channel in channels}
