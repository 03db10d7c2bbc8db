"""The route is the sandbox's only way to its provider, and the gateway decides what it carries."""

import re
import secrets
from urllib.parse import urlsplit

from .....clients.nemoclaw import Clients, Reply
from .....clients.nemoclaw.gateway.provider import ROUTE_URL, chat_request
from .....clients.nemoclaw.instance import HOST_ALIAS
from .....clients.nemoclaw.replies import chat_text
from .....engine import Context, Suite, check
from ...boundaries import CLI, GATEWAY, PROVIDER, SANDBOX, STATE
from ...environment.ollama import ollama
from ...onboarding.expected_states import ANSWERING
from ...support.endpoints import ModelEndpoint
from ...support.instance import clients, wanted
from ...support.prompts import Question, expect_route_answers, live_route
from ...support.retries import INFERENCE_PROBE, STATUS_PROBE, classify_probe, classify_status
from .common import requests_asking, requests_since
from .compatible import expect_arrival

_NVIDIA_URL = "https://integrate.api.nvidia.com/v1"


@check(
    "routing.provider-host.blocked",
    read_only=True,
    timeout=540,
    boundaries=[SANDBOX, GATEWAY, PROVIDER, STATE],
    policies=[INFERENCE_PROBE],
)
def provider_host_blocked(ctx: Context) -> None:
    """inference.local answers, while the policy keeps curl from the provider's own address."""
    stack, choices = _with_shared_route(ctx), wanted(ctx)
    url, tag = _provider_url(ctx), secrets.token_hex(6)
    if "personal-open-internet" in choices.required_presets and urlsplit(url).port is None:
        reason = "This policy opens the whole web, and so the provider's host."
        ctx.block(reason, "Choose another policy tier.", code="open-policy")
    expect_route_answers(ctx, stack)
    direct = stack.sandbox.http(f"{url}/models?{tag}")
    # The local-inference preset opens ports of the host on purpose. There the token is the guard.
    guarded = choices.provider == "ollama" and direct.status == 401
    found = "denied by the policy" if _is_denial(direct) or guarded else str(direct)
    ctx.expect(found, "a request straight to the provider").equals("denied by the policy")
    _expect_none_arrived(ctx, tag)


@check(
    "routing.caller.overridden",
    read_only=True,
    timeout=480,
    boundaries=[SANDBOX, GATEWAY, PROVIDER],
    policies=[INFERENCE_PROBE],
)
def caller_overridden(ctx: Context) -> None:
    """A request with a key and a model of the caller's own goes out with the gateway's instead."""
    sandbox, question = _with_shared_route(ctx).sandbox, Question.make()
    own = f"caller-{secrets.token_hex(8)}"  # no provider knows it, as a key or as a model

    def ask() -> Reply:
        body = chat_request(own, question.prompt)
        return sandbox.http(f"{ROUTE_URL}/chat/completions", json=body, bearer=own, timeout=120)

    reply = ctx.retry(INFERENCE_PROBE, ask, classify_probe)
    ctx.expect(chat_text(reply.body), "the model's answer").matches(question.answer_pattern)
    expect_arrival(ctx, question, live_route(ctx).model)
    if ours := ctx.shared_if_any(ModelEndpoint):
        arrived = requests_asking(ours, question.prompt)
        carrying = [name for r in arrived for name, value in r.headers.items() if own in value]
        ctx.expect(carrying, "the headers that carried the caller's key").is_empty()


@check(
    "routing.other-paths.refused", read_only=True, timeout=120, boundaries=[SANDBOX, GATEWAY, STATE]
)
def other_paths_refused(ctx: Context) -> None:
    """The route lends the key to inference alone, not to the rest of the provider's API."""
    tag = secrets.token_hex(6)
    reply = _with_shared_route(ctx).sandbox.http(f"{ROUTE_URL}/files/{tag}")
    ctx.expect(reply.status or str(reply), "the status of a request for a stored file").equals(403)
    _expect_none_arrived(ctx, tag)


@check(
    "routing.status.agrees",
    timeout=1320,
    boundaries=[CLI, GATEWAY, PROVIDER],
    policies=[STATUS_PROBE],
)
def status_agrees(ctx: Context) -> None:
    """`status` names the gateway's route, and calls it healthy only while it works."""
    route = live_route(ctx)  # first, because status repairs
    report = ctx.retry(STATUS_PROBE, clients(ctx).cli.status, classify_status)
    ctx.expect(report.live, "the route that it calls live").equals(route)
    ctx.expect(report.recorded, "the route that it has on record").equals(route)
    found = [report.drifted, report.inference_ok, report.exit_code]
    ctx.expect(found, "its drift, health and exit code").equals([False, True, 0])
    if (ours := ctx.shared_if_any(ModelEndpoint)) is None:
        ctx.remark("`status` was not tried on a broken route: a real provider cannot be broken.")
        return
    with ours.model.key_revoked():
        broken = clients(ctx).cli.status()
    ctx.expect(broken.inference_ok, "its health while the provider refuses the key").is_false()
    ctx.expect(broken.exit_code, "its exit code meanwhile").differs_from(0)


def _with_shared_route(ctx: Context) -> Clients:
    stack = clients(ctx)
    if stack.attached_provider():
        reason = "In this release the sandbox calls its provider directly, not inference.local."
        ctx.block(reason, "Add --allow-blocked removed-feature.", code="removed-feature")
    return stack


def _provider_url(ctx: Context) -> str:
    """As the sandbox would name it: `localhost` there is not the host's."""
    choices, ours = wanted(ctx), ctx.shared_if_any(ModelEndpoint)
    if choices.provider == "ollama":
        return f"http://{HOST_ALIAS}:{ollama(ctx).proxy_port}/v1"
    url = ours.base_url if ours else choices.endpoint_url or _NVIDIA_URL
    return re.sub(r"//(?:localhost|127\.0\.0\.1)(?=[:/])", f"//{HOST_ALIAS}", url.rstrip("/"))


def _is_denial(reply: Reply) -> bool:
    """In the proxy's words. A provider's own 403, or a host that is down, is no denial."""
    if reply.status == 403:
        return re.search(r"policy_denied|ssrf_denied", reply.body) is not None
    return "CONNECT tunnel failed, response 403" in reply.error


def _expect_none_arrived(ctx: Context, tag: str) -> None:
    if ours := ctx.shared_if_any(ModelEndpoint):
        arrived = [request.path for request in requests_since(ours, 0) if tag in request.path]
        ctx.expect(arrived, "what reached the provider all the same").is_empty()


INFERENCE_ROUTING = Suite(
    "suite.inference-routing",
    [provider_host_blocked, caller_overridden, other_paths_refused, status_agrees],
    aliases=["inference-routing", "model-router"],
    family="inference",
    requires_state=ANSWERING,
    description="Models are reached through the route alone, with the gateway's key and model.",
)
