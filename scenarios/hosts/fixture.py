"""What the checks run against: the host, the corpus, and a model behind the recording proxy."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from ...clients.hosts import Host, Route
from ...clients.hosts.base import PLACEHOLDER_KEY
from ...clients.wire import Forwarder, ModelProxy, QuotingModel
from ...clients.wire.forwarder import is_loopback
from ...engine import Context, Tier
from ...engine.helpers import SHORTEST_SECRET
from . import faults
from .corpus import Corpus

URL_VARIABLE = "SKILLSEARCH_E2E_BASE_URL"
MODEL_VARIABLE = "SKILLSEARCH_E2E_MODEL"
KEY_VARIABLE = "SKILLSEARCH_E2E_API_KEY"

_SCRIPTED = "scripted"
_NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}


@dataclass(frozen=True)
class Endpoint:
    """The user's OpenAI-compatible endpoint."""

    url: str = field(repr=False)
    model: str
    key: str = field(repr=False)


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
    if played := sorted(faults.IN_MODEL.intersection(ctx.faults)):
        remedy = f"Unset {URL_VARIABLE} and {MODEL_VARIABLE}."
        ctx.block(f"The fault {played[0]} needs a scripted model.", remedy, code="fault-not-played")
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


class HostFixture:
    """Made during onboarding and shared with the checks. Its proxy runs until the scenario ends."""

    def __init__(self, ctx: Context, corpus: Corpus, host: Host) -> None:
        self.corpus, self.host, self._faults = corpus, host, ctx.faults
        cues = () if faults.IGNORES_SKILL in ctx.faults else corpus.facts
        self._scripted = QuotingModel(PLACEHOLDER_KEY, _SCRIPTED, cues)
        self.endpoint = choose_endpoint(ctx)
        if endpoint := self.endpoint:
            extra = _NO_THINKING if ctx.setting("hosts.no_thinking") else {}
            fields = {"model": endpoint.model, **extra}
            forwarder = Forwarder(endpoint.url, endpoint.key, fields, ctx.setting("hosts.timeout"))
            is_confined = ctx.disposable or ctx.is_container
            allowed = None if is_confined else (corpus.tool, host.file_reader[0])
            ctx.record_build(tools_allowed=", ".join(allowed) if allowed else "all")
            self.proxy = ModelProxy(forwarder, allowed)
        else:
            self.proxy = ModelProxy(self._scripted)
            ctx.remark(
                "The model was scripted: it calls the tool if it is offered, and repeats what it "
                "is sent. That proves the wiring, and no choice by a model."
            )
        listener = ctx.target.listen("127.0.0.1", self.proxy.recorder.serve)
        ctx.conceal(self.proxy.recorder.token)
        name = endpoint.model if endpoint else _SCRIPTED
        self.route = Route(self.proxy.base_url(listener.port), name)

    def expect_prompt(self, prompt: str) -> None:
        """Have the scripted model search for this prompt, word for word."""
        query = "zebra migration" if faults.OFF_TOPIC in self._faults else prompt
        script = {} if faults.NEVER_CALLS in self._faults else {self.corpus.tool: {"query": query}}
        if faults.FILE_ONLY in self._faults:
            reader, argument = self.host.file_reader
            script[reader] = {argument: f"{self.host.skills_folder}/{self.corpus.file}"}
        self._scripted.script = script
