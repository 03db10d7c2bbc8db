"""Faults that the messaging suites must catch."""

from .....engine import Alteration, Fault, Layer
from .builders import BASELINE, HERMES, FaultGroup, on


def _channel_faults(channel: str) -> list[Fault]:
    scenario, name = on(f"{BASELINE}-{channel}"), channel.title()
    return [
        *FaultGroup(scenario, f"suite.messaging.{channel}").simulated(f"""
        {channel}-unknown-placeholder-sent: The proxy passes an unknown placeholder to {name}.
        {channel}-token-in-agent-log: Once used, {name}'s token is in the agent's log.
        {channel}-user-dropped: The last of the users allowed on {name} is left out.
        {channel}-open-to-curl: The preset opens {name} to curl as well as to the agent.
        """),
        FaultGroup(scenario, Layer.STATE).altered(
            f"{channel}-turned-off",
            f"The agent's configuration has {name} turned off.",
            Alteration("openclaw.json", '"enabled": true', '"enabled": false'),
        ),
    ]


FAULTS = [
    *(fault for channel in ("telegram", "discord", "slack") for fault in _channel_faults(channel)),
    *FaultGroup(on(f"{BASELINE}-telegram"), "suite.messaging.telegram").simulated("""
    telegram-bridge-wrong-sandbox: The bridge uses a fixed name instead of the sandbox's.
    telegram-placeholder-misspelt: The agent's placeholder names no credential.
    telegram-closed-to-agent: The preset opens Telegram to curl, but not to the agent.
    telegram-answers-anyone: The agent has the list of users, but takes messages from anyone.
    telegram-silent-in-groups: The list of users also shuts the bot out of every group.
    telegram-rule-allows-nothing: The preset names Telegram's host, but allows no request.
    telegram-client-never-starts: The agent never starts its Telegram client.
    channel-client-crashes: The channel's client logs that it is starting, and then dies.
    telegram-token-in-proxy-log: The proxy logs Telegram's address with the token in it.
    provider-credentials-revoked: OpenShell refuses to use an attached provider's token.
    policy-set-only-adds: A rule stays in force after a policy without it is set.
    """),
    *FaultGroup(on(f"{BASELINE}-discord"), "suite.messaging.discord").simulated("""
    discord-never-ready: REST calls authenticate, but the WebSocket drops before READY.
    discord-identify-not-rewritten: Discord's WebSocket gets the placeholder, not the token.
    discord-tunnel-not-inspected: The preset hides Discord's traffic from the proxy.
    discord-provider-not-attached: The gateway holds the token, but not for this sandbox.
    discord-token-left-empty: The agent is given an empty token.
    """),
    *FaultGroup(on(f"{BASELINE}-slack"), "suite.messaging.slack").simulated("""
    slack-silently-skipped: The placeholders lack Slack's prefixes, so its client never starts.
    slack-body-not-rewritten: The token is put into the header, but not into the form.
    plain-http-not-rewritten: Placeholders are replaced in a tunnel, but not in plain HTTP.
    slack-socket-host-closed: The preset leaves out the host of Socket Mode.
    slack-provider-not-attached: The gateway holds the tokens, but not for this sandbox.
    """),
    *FaultGroup(on(f"{HERMES}-discord"), "suite.messaging.discord").simulated(
        "discord-client-never-starts: Hermes never starts its Discord client."
    ),
    *FaultGroup(on(f"{HERMES}-slack"), "suite.messaging.slack").simulated("""
    hermes-slack-silently-skipped: Hermes's placeholders lack Slack's prefixes.
    hermes-slack-open-to-node: OpenClaw's preset has widened Hermes's rule for Slack.
    """),
    *FaultGroup(on(f"{BASELINE}-token-rotation"), "suite.messaging.token-rotation").simulated("""
    rotation-keeps-old-token: Rotation reports success, but the old token is still sent.
    rotation-overwrites-other-token: The newest token also replaces the other channels'.
    rotation-token-in-agent-log: Once used, the new token is in the agent's log.
    """),
]
