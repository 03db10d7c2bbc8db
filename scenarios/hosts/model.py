"""The model that a host talks to, through the recording proxy: the user's, or a scripted one."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from ...clients.hosts import PLACEHOLDER_KEY, Route
from ...clients.wire import Forwarder, ModelProxy, QuotingModel
from ...clients.wire.forwarder import is_loopback
from ...clients.wire.tool_filter import Allowance
from ...engine import Context, Setting, Tier, requirement
from ...engine.helpers import SHORTEST_SECRET

SETTINGS = (
    Setting("hosts.model_description", "What reports call the endpoint.", default="an endpoint"),
    Setting(
        "hosts.no_thinking",
        "Sends `chat_template_kwargs` that turn a model's reasoning off.",
        kind="flag",
        default=False,
    ),
    Setting("hosts.timeout", "Seconds for one turn.", kind="number", default=600),
)

URL_VARIABLE = "SKILLSEARCH_E2E_BASE_URL"
"""The endpoint of a real model for the host tests."""
MODEL_VARIABLE = "SKILLSEARCH_E2E_MODEL"
"""The model's name at that endpoint."""
KEY_VARIABLE = "SKILLSEARCH_E2E_API_KEY"
"""The key for that endpoint. The default is `EMPTY`."""

_SCRIPTED = "scripted"
_USUAL_NAME = "test-model"
"""Hosts choose how to offer tools by the name. One that they do not know gets the plainest way."""
_NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}


@dataclass(frozen=True)
class Endpoint:
    """The user's endpoint."""

    url: str = field(repr=False)
    model: str
    key: str = field(repr=False)


def model_tier() -> Tier:
    """The tier of a case that can use a real model. It is known before any step can fail."""
    is_named = any(os.environ.get(name, "").strip() for name in (URL_VARIABLE, MODEL_VARIABLE))
    return Tier.LIVE if is_named else Tier.WIRING


def choose_endpoint(ctx: Context) -> Endpoint | None:
    """Return the user's endpoint, or None for the scripted model, and record which it is."""
    names = (URL_VARIABLE, MODEL_VARIABLE, KEY_VARIABLE)
    url, model, key = (os.environ.get(name, "").strip() for name in names)
    if not (url or model):
        ctx.lower_tier(Tier.WIRING)
        ctx.record_build(model=_SCRIPTED)
        return None
    endpoint = Endpoint(url, model, key or PLACEHOLDER_KEY)
    if problem := _problem(endpoint):
        remedy = f"Correct it, or unset {URL_VARIABLE} and {MODEL_VARIABLE} for a scripted model."
        ctx.block(problem, remedy, code="bad-endpoint")
    for private in _private_parts(endpoint):
        ctx.conceal(private)
    thinking = ", reasoning off" if ctx.setting("hosts.no_thinking") else ""
    ctx.record_build(model=f"{ctx.setting('hosts.model_description')}, {model}{thinking}")
    return endpoint


def _problem(endpoint: Endpoint) -> str:
    """Say what is wrong, without quoting the address or the key."""
    if not (endpoint.url and endpoint.model):
        return f"Only one of {URL_VARIABLE} and {MODEL_VARIABLE} is set."
    try:
        address = urlsplit(endpoint.url)
        is_address = address.scheme in ("http", "https") and address.hostname and address.port != 0
    except ValueError:
        return f"{URL_VARIABLE} cannot be read as an address."
    if not is_address or len(endpoint.url.split()) > 1:
        return f"{URL_VARIABLE} must be an http:// or https:// address, usually ending in /v1."
    if address.username is not None:
        return f"{URL_VARIABLE} holds a login. The key belongs in {KEY_VARIABLE}."
    if not (endpoint.key.isascii() and endpoint.key.isprintable()):
        return f"{KEY_VARIABLE} has a character that HTTP headers do not allow."
    if len(endpoint.key) < SHORTEST_SECRET:
        return f"{KEY_VARIABLE} is too short to be redacted safely."
    return ""


def _private_parts(endpoint: Endpoint) -> list[str]:
    address = urlsplit(endpoint.url)
    host = address.hostname or ""
    parts = [endpoint.url.rstrip("/"), *([address.netloc] if address.port else [])]
    # A name with no dot may be an everyday word.
    parts += [host] if "." in host and not is_loopback(host) else []
    return parts + ([] if endpoint.key == PLACEHOLDER_KEY else [endpoint.key])


@requirement("requires.model", boundaries=["model"])
def model_is_named(ctx: Context) -> None:
    """The model's endpoint is either fully set or not set."""
    choose_endpoint(ctx)


class Model:
    """Serves a host's model requests until the scenario ends.

    Without an `endpoint`, `scripted` answers them. A real model's tool calls reach the host only
    if the `allowance` lets them. `name` is what the host is told, unless a setting says otherwise.
    """

    def __init__(
        self,
        ctx: Context,
        endpoint: Endpoint | None,
        allowance: Allowance | None = None,
        *,
        cues: Sequence[str] = (),
        name: str = "",
    ) -> None:
        self.scripted, self.is_real = QuotingModel(cues), endpoint is not None
        self.forwarder = None
        if endpoint:
            extra = _NO_THINKING if ctx.setting("hosts.no_thinking") else {}
            fields, seconds = {"model": endpoint.model, **extra}, ctx.setting("hosts.timeout")
            self.forwarder = Forwarder(endpoint.url, endpoint.key, fields, seconds)
        self.proxy = ModelProxy(self.forwarder or self.scripted, allowance if endpoint else None)
        listener = ctx.target.listen("127.0.0.1", self.proxy.recorder.serve)
        ctx.conceal(self.proxy.recorder.token)
        name = ctx.setting(f"hosts.{ctx.axes['host']}.model") or name or _USUAL_NAME
        self.route = Route(self.proxy.base_url(listener.port), name)
