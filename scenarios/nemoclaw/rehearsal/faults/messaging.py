"""Faults that the messaging suites must catch."""

from .....engine import Alteration, Fault, Layer
from .builders import BASELINE, altered, on, played

_HERMES = "cloud-nvidia-hermes"


def _of_any_channel(channel: str) -> list[Fault]:
    scenario, name = on(f"{BASELINE}-{channel}"), channel.title()
    return [
        *played(
            scenario,
            f"suite.messaging.{channel}",
            f"""
            {channel}-unknown-placeholder-sent: The proxy passes an unknown placeholder to {name}.
            {channel}-token-in-agent-log: Once used, {name}'s token is in the agent's log.
            """,
        ),
        altered(
            f"{channel}-turned-off",
            f"The agent's configuration has {name} turned off.",
            scenario,
            Layer.STATE,
            Alteration("openclaw.json", '"enabled": true', '"enabled": false'),
            begins="expected-state",
        ),
    ]


FAULTS = [
    *(fault for channel in ("telegram", "discord", "slack") for fault in _of_any_channel(channel)),
    *played(
        on(f"{BASELINE}-telegram"),
        "suite.messaging.telegram",
        """
        telegram-bridge-wrong-sandbox: The bridge goes by a fixed name, and not by the sandbox's.
        telegram-placeholder-misspelt: The agent's placeholder names no credential.
        telegram-closed-to-agent: The preset opens Telegram to curl, and not to the agent.
        telegram-rule-allows-nothing: The preset names Telegram's host, and allows no request.
        telegram-client-never-starts: The agent never starts its Telegram client.
        telegram-token-in-proxy-log: The proxy logs Telegram's address with the token in it.
        provider-credentials-revoked: OpenShell will not lend an attached provider's token.
        policy-set-only-adds: A rule stays in force after a policy without it is set.
        """,
    ),
    *played(
        on(f"{BASELINE}-discord"),
        "suite.messaging.discord",
        """
        discord-never-ready: REST calls authenticate, but the WebSocket drops before READY.
        discord-identify-not-rewritten: Discord's WebSocket gets the placeholder for a token.
        discord-tunnel-not-inspected: The preset hides Discord's traffic from the proxy.
        discord-provider-not-attached: The gateway holds the token, but not for this sandbox.
        discord-token-left-empty: The agent is given nothing for its token.
        """,
    ),
    *played(
        on(f"{BASELINE}-slack"),
        "suite.messaging.slack",
        """
        slack-silently-skipped: The placeholders lack Slack's prefixes, so its client never starts.
        slack-body-not-rewritten: The token is put into the header, but not into the form.
        slack-socket-host-closed: The preset leaves out the host of Socket Mode.
        slack-provider-not-attached: The gateway holds the tokens, but not for this sandbox.
        """,
    ),
    *played(
        on(f"{_HERMES}-discord"),
        "suite.messaging.discord",
        "discord-client-never-starts: Hermes never starts its Discord client.",
    ),
    *played(
        on(f"{_HERMES}-slack"),
        "suite.messaging.slack",
        "hermes-slack-silently-skipped: Hermes's placeholders lack Slack's prefixes.",
    ),
    *played(
        on(f"{BASELINE}-token-rotation"),
        "suite.messaging.token-rotation",
        """
        rotation-keeps-old-token: Rotation reports success, and the old token still arrives.
        rotation-overwrites-other-token: The new token also replaces the other channel's.
        rotation-token-in-agent-log: Once used, the new token is in the agent's log.
        """,
    ),
]
