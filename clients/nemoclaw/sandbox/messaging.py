"""The state of a sandbox's messaging channels, in the agent and on the gateway."""

import re
from dataclasses import dataclass, field

from ...targets.output import strip_escapes
from ..fields import Fields
from .agent import CONFIG_FILES, HERMES_ENV, parse_env_file
from .client import InSandboxClient

_ACCOUNT_FIELDS = {
    "telegram": {"TELEGRAM_BOT_TOKEN": "botToken"},
    "discord": {"DISCORD_BOT_TOKEN": "token"},
    "slack": {"SLACK_BOT_TOKEN": "botToken", "SLACK_APP_TOKEN": "appToken"},
}
_HERMES_STATUS = "/sandbox/.hermes/runtime/gateway_state.json"
_OPENCLAW_LOG = "/tmp/gateway.log"
_ENDED = re.compile("channel exited|channel startup failed")
_CONNECTED = {
    "telegram": "provider ready",
    "discord": "logged in to discord",
    "slack": "socket mode connected",
}


@dataclass(frozen=True)
class ChannelConfig:
    """The agent's settings for one channel."""

    enabled: bool
    tokens: dict[str, str] = field(repr=False)
    """The agent's value for each token, by variable. A missing one is empty."""
    users: list[str]
    """The users who may send the bot direct messages."""
    access: dict[str, str | None]
    """Who is answered in `direct` messages and in `groups`. Only OpenClaw has these settings."""


@dataclass(frozen=True)
class ClientProgress:
    """The state of the agent's channel client, according to the agent's own records."""

    started: bool
    connected: bool
    record: str
    ended: str = ""
    """What it recorded when it last stopped with an error, unless it has connected since."""


class MessagingClient(InSandboxClient):
    """Reads each channel's configuration and connection state."""

    def config(self, agent: str, channel: str) -> ChannelConfig:
        """The channel's settings in the agent's configuration."""
        text = self._sandbox.read_text(path := CONFIG_FILES[agent])
        if agent == "hermes":
            return _hermes_config(text, self._sandbox.read_text(HERMES_ENV), channel)
        config, block = Fields.parse(text, path), f"channels.{channel}"
        account = f"{block}.accounts.default"
        switches = (account, f"plugins.entries.{channel}")
        return ChannelConfig(
            config.maybe(f"{block}.enabled", bool) is True
            and all(config.maybe(f"{each}.enabled", bool) is not False for each in switches),
            {
                variable: config.maybe(f"{account}.{name}", str) or ""
                for variable, name in _ACCOUNT_FIELDS[channel].items()
            },
            config.strings(f"{account}.allowFrom", optional=True),
            {
                "direct": config.maybe(f"{account}.dmPolicy", str),
                "groups": config.maybe(f"{account}.groupPolicy", str),
            },
        )

    def progress(self, agent: str, channel: str) -> ClientProgress:
        """How far the channel's client has got, from the agent's log or status file."""
        if agent == "hermes":
            status = Fields.parse(self._sandbox.read_text(_HERMES_STATUS), _HERMES_STATUS)
            state = status.maybe(f"platforms.{channel}.state", str)
            record = f"{channel} is {state or 'not listed'} in {_HERMES_STATUS}"
            error = status.maybe(f"platforms.{channel}.error_message", str) or state
            ended = error if error and state == "fatal" else ""
            started = state not in (None, "disabled")
            return ClientProgress(started, state == "connected", record, ended)
        log = strip_escapes(self._sandbox.read_text(_OPENCLAW_LOG))
        lines = re.findall(rf"\[{channel}\].*", log)
        since_connected = "\n".join(lines).rpartition(_CONNECTED[channel])[2]
        runs = since_connected.split("starting provider")
        ended = next((run.strip() for run in reversed(runs) if _ENDED.search(run)), "")
        return ClientProgress(
            any("starting provider" in line for line in lines),
            not ended and any(_CONNECTED[channel] in line for line in lines),
            "\n".join(lines[-8:]) or f"no line about {channel} in {_OPENCLAW_LOG}",
            ended,
        )


def _hermes_config(text: str, env: str, channel: str) -> ChannelConfig:
    config = Fields.parse_yaml(text, CONFIG_FILES["hermes"])
    values = parse_env_file(env)
    return ChannelConfig(
        config.maybe(f"platforms.{channel}.enabled", bool) is True,
        {name: values.get(name, "") for name in _ACCOUNT_FIELDS[channel]},
        values.get(f"{channel.upper()}_ALLOWED_USERS", "").replace(",", " ").split(),
        {},
    )
