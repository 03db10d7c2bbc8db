"""The registry's record of a sandbox's channels."""

import hashlib

from ..core import Json, fault, getenv

# Each channel's token variables, with the suffix of the provider and the prefix of the token.
CHANNELS = {
    "telegram": {"TELEGRAM_BOT_TOKEN": ("telegram-bridge", "")},
    "discord": {"DISCORD_BOT_TOKEN": ("discord-bridge", "")},
    "slack": {
        "SLACK_BOT_TOKEN": ("slack-bridge", "xoxb-"),
        "SLACK_APP_TOKEN": ("slack-app", "xapp-"),
    },
}
_USERS = {
    "telegram": "TELEGRAM_ALLOWED_IDS",
    "discord": "DISCORD_USER_ID",
    "slack": "SLACK_ALLOWED_USERS",
}


def allowed_users(channel: str) -> list[str]:
    """The users whom the environment allows to write to this channel's bot."""
    if channel == "discord" and not getenv("DISCORD_SERVER_ID"):
        return []
    users = getenv(_USERS[channel]).replace(",", " ").split()
    return users[:-1] if fault(f"{channel}-user-dropped") else users


def placeholder(variable: str) -> str:
    """What the sandbox gets in place of a credential. Slack's client needs the token's prefix."""
    if variable in CHANNELS["slack"]:
        return f"{CHANNELS['slack'][variable][1]}OPENSHELL-RESOLVE-ENV-{variable}"
    return f"openshell:resolve:env:{variable}"


def binding(provider: str, channel: str, variable: str) -> Json:
    """The registry's record of the token in this variable."""
    return {
        "channelId": channel,
        "providerName": provider,
        "providerEnvKey": variable,
        "placeholder": placeholder(variable),
        "credentialHash": hashlib.sha256(getenv(variable).encode()).hexdigest(),
    }


def messaging_record(bindings: list[Json], paused: list[str]) -> Json | None:
    """The registry's `messaging` field."""
    channels = [{"channelId": name} for name in dict.fromkeys(b["channelId"] for b in bindings)]
    plan: Json = {"channels": channels, "disabledChannels": paused, "credentialBindings": bindings}
    return {"schemaVersion": 1, "plan": plan} if bindings else None
