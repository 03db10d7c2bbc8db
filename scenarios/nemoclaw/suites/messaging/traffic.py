"""Sends calls from the sandbox to a messaging service, or to a recording endpoint in its place.

The endpoint is opened by a copy of the product's own rule for the service's host. So the calls meet
the same programs, paths and rewriting as the agent's client does.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlsplit

from .....clients.nemoclaw import Reply
from .....clients.nemoclaw.gateway.policy import AllowedEndpoint, Policy
from .....clients.nemoclaw.instance import PRIVATE_RANGES
from .....clients.nemoclaw.sandbox.egress import INTERPRETERS, Call, make_calls
from .....clients.wire import Exchange
from .....clients.wire.chat_services import ChatServices, tokens_presented
from .....engine import Cause, Context
from ...support.channels import TOKEN_PREFIXES
from ...support.earlier_checks import block_on_earlier
from ...support.endpoints import Address, Endpoint, require_reachable, serve
from ...support.instance import choices_of, clients, sandbox_containers
from ...support.ssh import sandbox_preferring_ssh
from .services import Service, Token

SECONDS = 900
"""The time limit for two policy changes and the calls between them."""

_LABEL = "seatrial_call"


@dataclass(frozen=True)
class CallResult:
    """The reply to one call, and what the recording endpoint received."""

    reply: Reply
    arrived: list[Exchange] | None
    """None for the real service, where only the reply is known."""

    @property
    def tokens(self) -> set[str]:
        """The tokens that arrived with this call."""
        return {token for exchange in self.arrived or () for token in tokens_presented(exchange)}


@dataclass(frozen=True)
class _Traffic:
    sender: str
    """The ID of the check that sent it."""
    outcomes: Mapping[str, CallResult]


def agent_environments(ctx: Context) -> str:
    """The environments of the agent's running processes."""
    sandbox = clients(ctx).sandbox
    dump = "".join(sandbox.running_environments(each.id) for each in sandbox_containers(ctx))
    parts = re.split(r"(?m)^process ", dump)
    own = [part for part in parts if re.match(r".*(openclaw|hermes|nemoclaw-start)", part)]
    ctx.expect(len(own), "the number of the agent's processes that could be read").at_least(1)
    return "\n".join(own)


def placeholders(ctx: Context, service: Service) -> dict[str, str]:
    """The agent's placeholder for each token. Fails if it has a real token instead."""
    found = clients(ctx).messaging.config(choices_of(ctx).agent, service.channel).tokens
    if not all(found.values()):  # what its configuration leaves out, it takes from its environment
        given = dict(re.findall(r"(?m)^(\w+)=(.*)$", agent_environments(ctx)))
        found = {name: value or given.get(name, "") for name, value in found.items()}
    ctx.expect([name for name in found if not found[name]], "the agent's empty tokens").is_empty()
    held = ctx.secrets_in("\n".join(found.values()))
    ctx.expect(held, "the real tokens that the agent is given").is_empty()
    return found


def is_real(ctx: Context, service: Service) -> bool:
    """Whether the user gave real tokens for this service. Blocks if only some are real."""
    made_up = [token.variable for token in service.tokens if ctx.is_planted(token.variable)]
    if 0 < len(made_up) < len(service.tokens):
        reason = f"Only some of {service.channel.title()}'s tokens are real."
        ctx.block(reason, f"Name a test token for {made_up[0]} too, or none.", code="mixed-tokens")
    return not made_up


def send(
    ctx: Context, sender: str, calls: Mapping[str, Call], *, real: bool
) -> Mapping[str, CallResult]:
    """Make the calls, and share their outcomes by label with the suite's later checks."""
    if real:
        replies = make_calls(clients(ctx).sandbox, choices_of(ctx).agent, list(calls.values()))
        outcomes = [CallResult(reply, None) for reply in replies]
    else:
        outcomes = _send_to_recorders(ctx, list(calls.values()))
    ctx.share(traffic := _Traffic(sender, dict(zip(calls, outcomes, strict=True))), cite=True)
    return traffic.outcomes


def sent_by(ctx: Context, sender: str) -> Mapping[str, CallResult]:
    """The outcomes of the calls that an earlier check sent."""
    traffic = ctx.shared_if_any(_Traffic)
    if traffic is None or traffic.sender != sender:
        block_on_earlier(ctx, f"a set of calls from {sender}")
    return traffic.outcomes


def expect_signed_in(ctx: Context, token: Token, outcome: CallResult, success: str = "") -> None:
    """Expect that the right token arrived, and that the service accepted it."""
    reply, name = outcome.reply, token.variable
    if outcome.arrived == []:
        ctx.fail(f"the call with {name} never arrived", expected="a request", observed=str(reply))
    if outcome.arrived:
        arrived = sorted(_name_of(ctx, value) for value in outcome.tokens)
        ctx.expect(arrived, f"what arrived for {name} ({reply})").equals([f"the secret {name}"])
    ctx.expect(str(reply), f"the answer to {name}").matches(success or token.success)
    ctx.expect(reply.ok, "whether the call succeeded").is_true()


def _name_of(ctx: Context, value: str) -> str:
    """Name a secret, since redaction would make all tokens look alike in a report."""
    return next((f"the secret {k}" for k, known in ctx.secrets.items() if known == value), value)


def fail_if_outage(ctx: Context, outcome: CallResult) -> None:
    """Fail as external if the real service is down. A WebSocket cannot show that."""
    reply = outcome.reply
    silent = reply.status is None and "403" not in reply.error  # 403 is the policy's refusal
    if outcome.arrived is None and (silent or reply.status in (429, 502, 503, 504)):
        ctx.fail("the service is unavailable", cause=Cause.EXTERNAL, observed=str(reply))


def _send_to_recorders(ctx: Context, calls: Sequence[Call]) -> list[CallResult]:
    sandbox, agent = sandbox_preferring_ssh(ctx), choices_of(ctx).agent
    live = clients(ctx).policy
    before, hosts = live.get(), [urlsplit(call.url).netloc for call in calls]
    services = ChatServices({k: v for k, v in ctx.secrets.items() if k in TOKEN_PREFIXES})
    # A port for each host, since a rule goes by host and port.
    endpoints = {host: serve(ctx, services) for host in dict.fromkeys(hosts)}
    require_reachable(ctx, endpoints[hosts[0]].address)
    copies = {
        f"seatrial_{endpoint.address.port}_{number}": _moved(allowed, endpoint.address)
        for host, endpoint in endpoints.items()
        for number, allowed in enumerate(allowed_endpoints(ctx, before, host))
    }
    routed = list(enumerate(zip(calls, (endpoints[host] for host in hosts), strict=True)))
    folder = ctx.scratch()
    try:
        live.set(before.with_rules(copies), folder)
        replies = make_calls(sandbox, agent, [_redirected(n, *pair) for n, pair in routed])
    finally:
        live.set(before, folder)
    ctx.expect(live.get() == before, "whether the policy is as it was before").is_true()
    return [CallResult(replies[n], _arrivals(n, endpoint)) for n, (_, endpoint) in routed]


def allowed_endpoints(ctx: Context, policy: Policy, host: str) -> list[AllowedEndpoint]:
    """The policy's endpoints that open this host to the agent. Each path may have its own."""
    program = INTERPRETERS[choices_of(ctx).agent]
    candidates = policy.endpoints(host)
    if not (found := [each for each in candidates if each.allows(program)]):
        admitted = ", ".join(path for each in candidates for path in each.programs)
        message = f"the policy does not open {host} to the agent"
        ctx.fail(message, expected=program, observed=admitted or "no rule for that host")
    return [each for each in found if each.endpoint.get("host") == host] or found


def _moved(allowed: AllowedEndpoint, address: Address) -> AllowedEndpoint:
    endpoint = _prefix_paths(f"/{address.token}", allowed.endpoint)
    endpoint.pop("ports", None)
    ranges = [f"{address.host}/32"] if address.host == address.listens_on else PRIVATE_RANGES
    endpoint |= {"host": address.host, "port": address.port, "allowed_ips": ranges}
    return replace(allowed, endpoint=endpoint)


def _prefix_paths(root: str, part: dict[str, Any]) -> dict[str, Any]:
    """An endpoint or one of its rules, with every path moved below the recorder's token."""
    moved = dict(part)
    if part.get("path", "").startswith("/"):
        moved["path"] = root + part["path"]
    if "allow" in part:
        moved["allow"] = _prefix_paths(root, part["allow"])
    for key in {"rules", "deny_rules"} & set(part):
        moved[key] = [_prefix_paths(root, rule) for rule in part[key]]
    return moved


def _redirected(number: int, call: Call, endpoint: Endpoint) -> Call:
    url = urlsplit(call.url)
    base = endpoint.address.url.replace("http", url.scheme.removesuffix("s"), 1)
    query = "&".join(filter(None, [url.query, f"{_LABEL}={number}"]))
    return replace(call, url=f"{base}{url.path}?{query}")


def _arrivals(number: int, endpoint: Endpoint) -> list[Exchange]:
    exchanges = endpoint.recorder.exchanges
    return [each for each in exchanges if each.request.path.endswith(f"{_LABEL}={number}")]
