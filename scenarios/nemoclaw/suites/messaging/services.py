"""The messaging services, and how a bot signs in to each. No call sends a message."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import urlencode

from .....clients.nemoclaw.sandbox.egress import Call


@dataclass(frozen=True)
class Token:
    """One of a bot's tokens, and the call that signs in with it."""

    variable: str
    provider: str
    """The gateway provider's name, after the sandbox's name."""
    sign_in: Callable[[str], Call]
    success: str
    """A pattern for the answer to a token that is accepted."""
    prefix: str = ""
    """The channel's client ignores a token that lacks this prefix."""

    def placeholder(self, key: str) -> str:
        """The placeholder for a credential, in the form that this token's client accepts."""
        start = f"{self.prefix}OPENSHELL-RESOLVE-ENV-" if self.prefix else "openshell:resolve:env:"
        return start + key


@dataclass(frozen=True)
class Service:
    """A channel's tokens and hosts."""

    channel: str
    tokens: tuple[Token, ...]
    hosts: tuple[str, ...]
    """Where the channel's client sends its tokens."""
    other_hosts: tuple[str, ...] = ()

    def check_id(self, name: str) -> str:
        """The ID of one of this channel's checks."""
        return f"messaging.{self.channel}.{name}"


def _telegram(token: str) -> Call:
    return Call(f"https://api.telegram.org/bot{token}/getMe")


def _discord(token: str) -> Call:
    headers = {"Authorization": f"Bot {token}", "User-Agent": "DiscordBot (seatrial, 1)"}
    return Call("https://discord.com/api/v10/users/@me", headers)


def discord_identify(token: str) -> Call:
    """Discord's WebSocket sign-in. It has no intents, so it receives no messages."""
    about = {"os": "linux", "browser": "seatrial", "device": "seatrial"}
    identify = {"op": 2, "d": {"token": token, "intents": 0, "properties": about}}
    return Call("wss://gateway.discord.gg/?v=10&encoding=json", body=json.dumps(identify))


def _slack(method: str) -> Callable[[str], Call]:
    def sign_in(token: str) -> Call:
        # Slack's own client sends its token both ways, and each is rewritten by itself.
        form = "application/x-www-form-urlencoded"
        headers = {"Authorization": f"Bearer {token}", "Content-Type": form}
        return Call(f"https://slack.com/api/{method}", headers, urlencode({"token": token}))

    return sign_in


_OK = r'"ok":\s*true'

TELEGRAM = Service(
    "telegram",
    (Token("TELEGRAM_BOT_TOKEN", "telegram-bridge", _telegram, _OK),),
    ("api.telegram.org",),
)
DISCORD = Service(
    "discord",
    (Token("DISCORD_BOT_TOKEN", "discord-bridge", _discord, r'"bot":\s*true'),),
    ("discord.com", "gateway.discord.gg"),
    ("cdn.discordapp.com",),
)
SLACK = Service(
    "slack",
    (
        Token("SLACK_BOT_TOKEN", "slack-bridge", _slack("auth.test"), _OK, "xoxb-"),
        Token("SLACK_APP_TOKEN", "slack-app", _slack("apps.connections.open"), _OK, "xapp-"),
    ),
    ("slack.com",),
    ("wss-primary.slack.com", "wss-backup.slack.com"),
)
SERVICES = {service.channel: service for service in (TELEGRAM, DISCORD, SLACK)}
