"""The full network rules of the messaging presets, with what the proxy may rewrite."""

from ..containers import Container
from ..core import Json, fault
from .gateway import Gateway
from .policy import NODE, PYTHON

_BODY, _FRAMES = "request_body_credential_rewrite", "websocket_credential_rewrite"
_TELEGRAM = {"api.telegram.org": ""}
# Each rule's hosts, and what the proxy rewrites for each host besides the path and the headers.
_HOSTS = {
    "telegram": _TELEGRAM,
    "telegram_bot": _TELEGRAM,
    "discord": {"discord.com": "", "gateway.discord.gg": _FRAMES, "cdn.discordapp.com": ""},
    "slack": {
        "slack.com": _BODY,
        "api.slack.com": _BODY,
        "wss-primary.slack.com": _FRAMES,
        "wss-backup.slack.com": _FRAMES,
    },
}
# The host that each fault affects, and how it changes that host's endpoint.
_FAULTS: dict[str, tuple[str, Json]] = {
    "telegram-rule-allows-nothing": ("api.telegram.org", {"rules": []}),
    "discord-tunnel-not-inspected": ("discord.com", {"tls": "skip"}),
    "discord-identify-not-rewritten": ("gateway.discord.gg", {_FRAMES: False}),
    "slack-body-not-rewritten": ("slack.com", {_BODY: False}),
    "slack-socket-host-closed": ("wss-primary.slack.com", {"port": 80}),
}


def full_rules(gateway: Gateway, sandbox: str) -> Json:
    """A sandbox's `network_policies`, with each stored messaging rule expanded."""
    rules: Json = gateway.sandboxes[sandbox]["policies"]
    container = gateway.container(sandbox)
    return rules | {key: _rule(container, key) for key in rules if key in _HOSTS}


def _rule(container: Container, key: str) -> Json:
    program = PYTHON if "hermesApiPort" in container.record else NODE
    if key == "telegram_bot" and fault("telegram-closed-to-agent"):
        program = "/usr/bin/curl"
    endpoints = [_endpoint(host, rewrite) for host, rewrite in _HOSTS[key].items()]
    for endpoint in endpoints:
        for name, (host, change) in _FAULTS.items():
            endpoint |= change if host == endpoint["host"] and fault(name) else {}
    programs = [program, *["/usr/bin/curl"] * fault(f"{key.removesuffix('_bot')}-open-to-curl")]
    programs += [NODE] * (key == "slack" and fault("hermes-slack-open-to-node"))
    return {"name": key, "endpoints": endpoints, "binaries": [{"path": p} for p in programs]}


def _endpoint(host: str, rewrite: str) -> Json:
    protocol, send = ("websocket", "WEBSOCKET_TEXT") if rewrite == _FRAMES else ("rest", "POST")
    path = "/bot*/**" if host in _TELEGRAM else "/**"
    rules = [{"allow": {"method": method, "path": path}} for method in ("GET", send)]
    endpoint = {"host": host, "port": 443, "protocol": protocol, "enforcement": "enforce"}
    return endpoint | {"rules": rules} | ({rewrite: True} if rewrite else {})
