"""The route is the sandbox's only way to its provider, and the gateway decides what it carries."""

import re
import secrets
from functools import partial
from urllib.parse import urlsplit

from .....clients.nemoclaw import HOST_ALIAS, Reply
from .....clients.nemoclaw.gateway.inference import PLACEHOLDER
from .....clients.nemoclaw.replies import chat_request
from .....clients.nemoclaw.sandbox.egress import Call, make_calls
from .....engine import Context, Suite, check
from ...boundaries import CLI, GATEWAY, PROVIDER, SANDBOX, STATE
from ...onboarding.expected_states import ANSWERING
from ...support.egress import DENIED
from ...support.endpoints import ModelEndpoint
from ...support.instance import choices_of, clients
from ...support.prompts import ask_model, expect_route_answers, live_route, route_check
from ...support.retries import STATUS_PROBE, classify_status
from .common import expect_arrival, requests_asking

_NVIDIA_URL = "https://integrate.api.nvidia.com/v1"
# In the words of curl, Node.js and Python.
_TUNNEL_REFUSED = re.compile(
    r"CONNECT tunnel failed, response 403|Proxy response \(403\)|Tunnel connection failed: 403"
)


@route_check(
    "routing.provider-host.blocked", timeout=660, boundaries=[SANDBOX, GATEWAY, PROVIDER, STATE]
)
def provider_host_blocked(ctx: Context) -> None:
    """The route answers, while the policy closes the rest of the provider's host, both to curl
    and to the program that runs the agent.
    """
    stack, choices, tag = clients(ctx), choices_of(ctx), secrets.token_hex(6)
    inference = stack.inference()
    url = inference.closed_url(_provider_url(ctx), ctx.target.free_ports(1)[0])
    if "personal-open-internet" in choices.required_presets and urlsplit(url).port is None:
        reason = "This policy opens the whole web, and so the provider's host."
        ctx.block(reason, "Choose another policy tier.", code="open-policy")
    expect_route_answers(ctx, stack)
    direct = stack.sandbox.http(f"{url}/models?{tag}")
    # The local-inference preset opens ports of the host on purpose. There the token is the guard.
    guarded = choices.provider == "ollama" and direct.status == 401
    found = DENIED if _is_denial(direct) or guarded else str(direct)
    ctx.expect(found, "a request straight to the provider").equals(DENIED)
    _expect_closed_to_agent(ctx, url, tag)
    _expect_none_arrived(ctx, tag)
    anything = [each for each in _programs_allowed(ctx, inference.url()) if not each.strip("/*")]
    ctx.expect(anything, "the patterns that open the route to every program").is_empty()


def _expect_closed_to_agent(ctx: Context, url: str, tag: str) -> None:
    """A rule names its programs, so a denial of curl says nothing about the agent."""
    choices, body = choices_of(ctx), chat_request(live_route(ctx).model, "Hello")
    headers = {"Content-Type": "application/json", "Authorization": "Bearer unused"}
    call = Call(f"{url}/chat/completions?{tag}", headers, body)
    [reply] = make_calls(clients(ctx).sandbox, choices.agent, [call])
    # NemoClaw's own policy opens these two to the agent, which must have no key for them.
    by_design = choices.provider == "ollama" or url == _NVIDIA_URL
    keyless = by_design and reply.status in (401, 403) and not _is_denial(reply)
    if keyless:
        ctx.remark("NemoClaw's policy opens the provider's host to the agent, which has no key.")
    found = DENIED if _is_denial(reply) or keyless else str(reply)
    ctx.expect(found, "the agent's own request straight to the provider").equals(DENIED)
    if not by_design:
        programs = _programs_allowed(ctx, url)
        ctx.expect(programs, "the programs that may go straight to the provider").is_empty()


def _programs_allowed(ctx: Context, url: str) -> list[str]:
    address = urlsplit(url)
    port = address.port or (443 if address.scheme == "https" else 80)
    return clients(ctx).gateway.programs_allowed(address.hostname or "", port)


@route_check("routing.caller.overridden")
def caller_overridden(ctx: Context) -> None:
    """The gateway replaces the caller's key or placeholder, and on a shared route its model."""
    stack, model = clients(ctx), live_route(ctx).model
    own = f"caller-{secrets.token_hex(8)}"  # no provider knows it, as a key or as a model
    named = stack.inference().model_to_name(model, own)
    question, _ = ask_model(ctx, partial(stack.provider.chat, named, own_key=own))
    expect_arrival(ctx, question, model)
    if ours := ctx.shared_if_any(ModelEndpoint):
        carrying = [
            name
            for request in requests_asking(ours, question.prompt)
            for name, value in request.headers.items()
            if own in value or PLACEHOLDER in value
        ]
        ctx.expect(carrying, "the headers that carried the caller's key").is_empty()


@check(
    "routing.other-paths.refused", read_only=True, timeout=120, boundaries=[SANDBOX, GATEWAY, STATE]
)
def other_paths_refused(ctx: Context) -> None:
    """The route allows only inference requests, not the rest of the provider's API."""
    tag = secrets.token_hex(6)
    reply = clients(ctx).provider.request(f"files/{tag}")
    ctx.expect(reply.status or str(reply), "the status of a request for a stored file").equals(403)
    ctx.expect(reply.body, "the refusal, which must be the gateway's").contains("policy")
    _expect_none_arrived(ctx, tag)


@check(
    "routing.status.agrees",
    timeout=1320,
    boundaries=[CLI, GATEWAY, PROVIDER],
    policies=[STATUS_PROBE],
)
def status_agrees(ctx: Context) -> None:
    """`status` names the live route, and reports it healthy only while it works."""
    # First, because status repairs.
    route, shared = live_route(ctx), clients(ctx).inference().shared_route()
    report = ctx.retry(STATUS_PROBE, clients(ctx).cli.status, classify_status)
    ctx.expect(report.live, "the reported shared route").equals(shared)
    ctx.expect(report.recorded, "the recorded route").equals(route)
    found = [report.drifted, report.inference_ok, report.exit_code]
    ctx.expect(found, "the drift, health and exit code").equals([False, True, 0])
    if (ours := ctx.shared_if_any(ModelEndpoint)) is None:
        ctx.remark("`status` was not tried on a broken route: a real provider cannot be broken.")
        return
    with ours.model.key_revoked():
        broken = clients(ctx).cli.status()
    ctx.expect(broken.inference_ok, "the health while the provider refuses the key").is_false()
    ctx.expect(broken.exit_code, "the exit code with a refused key").differs_from(0)


def _provider_url(ctx: Context) -> str:
    """The provider's URL as the sandbox would write it, with the host alias for localhost."""
    choices, ours = choices_of(ctx), ctx.shared_if_any(ModelEndpoint)
    if choices.provider == "ollama":
        return f"http://{HOST_ALIAS}:{clients(ctx).ollama.proxy_port}/v1"
    url = ours.base_url if ours else choices.endpoint_url or _NVIDIA_URL
    return re.sub(r"//(?:localhost|127\.0\.0\.1)(?=[:/])", f"//{HOST_ALIAS}", url.rstrip("/"))


def _is_denial(reply: Reply) -> bool:
    """Whether the proxy refused. A provider's own 403 or a dead host does not count."""
    if reply.status == 403:
        return re.search(r"policy_denied|ssrf_denied", reply.body) is not None
    return _TUNNEL_REFUSED.search(reply.error) is not None


def _expect_none_arrived(ctx: Context, tag: str) -> None:
    if ours := ctx.shared_if_any(ModelEndpoint):
        arrived = [
            each.request.path for each in ours.recorder.exchanges if tag in each.request.path
        ]
        ctx.expect(arrived, "the requests that reached the provider").is_empty()


INFERENCE_ROUTING = Suite(
    "suite.inference-routing",
    [provider_host_blocked, caller_overridden, other_paths_refused, status_agrees],
    aliases=["inference-routing", "model-router"],
    family="inference",
    requires_state=ANSWERING,
    description="Models are reached through the route alone, with the gateway's key.",
)
