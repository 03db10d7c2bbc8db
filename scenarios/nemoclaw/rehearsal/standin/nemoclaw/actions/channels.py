"""`nemoclaw <name> channels`. A change reaches the agent only with the next rebuild."""

from ...core import Exit, Json, NotSimulated, fault, getenv, read_json, say
from ..calls import openshell
from ..messaging import CHANNELS, binding, messaging_record
from ..sandbox import Sandbox
from ..usage import parse_flags

_UNSIMULATED = ("wechat", "whatsapp", "teams", "googlechat")
_SKIPS_VALIDATION = {
    "telegram": "NEMOCLAW_SKIP_TELEGRAM_REACHABILITY",
    "slack": "NEMOCLAW_SKIP_SLACK_AUTH_VALIDATION",
}


def main(sandbox: Sandbox, args: list[str]) -> None:
    flags = parse_flags(args, "--dry-run", words=2)
    action, channel = (*flags.words, "", "")[:2]
    messaging: Json = sandbox.entry.get("messaging") or {}
    recorded: Json = messaging.get("plan", {})
    if args == ["status"]:
        return _show_status(recorded)
    if action not in ("add", "remove", "stop", "start") or channel in _UNSIMULATED:
        raise NotSimulated(f"`channels {' '.join(args)}`")
    if channel not in CHANNELS:
        raise Exit(f"  Unknown channel '{channel}'.")
    if "--dry-run" in flags and not fault("channel-dry-run-is-real"):
        return say(f"  --dry-run: would {action} channel '{channel}' for '{sandbox.name}'.")
    bindings = [b for b in recorded.get("credentialBindings", []) if b["channelId"] != channel]
    paused = [name for name in recorded.get("disabledChannels", []) if name != channel]
    if action in ("stop", "start"):
        if channel not in [each["channelId"] for each in recorded.get("channels", [])]:
            raise Exit(f"  Channel '{channel}' is not configured for '{sandbox.name}'.")
        bindings, paused = recorded["credentialBindings"], paused + [channel] * (action == "stop")
    elif action == "add":
        _validate(channel)
        sandbox.require_live()
        bindings += [
            _store_token(sandbox.name, channel, variable) for variable in CHANNELS[channel]
        ]
    else:
        sandbox.require_live()
        if fault("applied-channel-cannot-be-removed") and channel in _built_in(sandbox):
            raise Exit("  FailedPrecondition: the provider is attached to a sandbox.")
        for suffix, _ in CHANNELS[channel].values():
            if f"{sandbox.name}-{suffix}" in sandbox.gateway.state["providers"]:
                openshell("provider", "delete", f"{sandbox.name}-{suffix}")
    sandbox.update({"messaging": messaging_record(bindings, paused)})
    say(f"  Change queued. Run 'nemoclaw {sandbox.name} rebuild' to apply it.")


def _built_in(sandbox: Sandbox) -> Json:
    return read_json(f"{sandbox.state_folder}/openclaw.json").get("channels", {})


def _show_status(recorded: Json) -> None:
    names = [each["channelId"] for each in recorded.get("channels", [])]
    for name in names:
        is_paused = name in recorded["disabledChannels"] and not fault(
            "paused-channel-looks-active"
        )
        say(f"    Channel registration: {name} registered{' but currently paused' * is_paused}")
    if not names:
        say("    Configured channels: none")


def _validate(channel: str) -> None:
    for variable, (_, prefix) in CHANNELS[channel].items():
        if not (getenv(variable) and getenv(variable).startswith(prefix)):
            raise Exit(f"  {variable} is missing, or is not in the format of {channel}.")
    # The simulated services know no bot, so they refuse any token that they are asked about.
    is_asked = channel in _SKIPS_VALIDATION and not getenv(_SKIPS_VALIDATION[channel])
    if is_asked and not fault("refused-bot-token-stored"):
        raise Exit(f"  The {channel} token was rejected.")


def _store_token(sandbox: str, channel: str, variable: str) -> Json:
    """Give the gateway a bot's token, and return the registry's record of that."""
    provider = f"{sandbox}-{CHANNELS[channel][variable][0]}"
    openshell(
        "provider", "create", "--name", provider, "--type", "generic", "--credential", variable
    )
    return binding(provider, channel, variable)
