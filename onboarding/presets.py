"""Which network policy presets NemoClaw leaves active after onboarding a new sandbox.

They are the presets of the policy tier, and those for web search, channels and local inference.
`brave` is active only with Brave search. `policyPresets` replaces all but the channels' presets and
`personal-open-internet`. `openclaw-pricing`, and Hermes's `nous-*` presets on the `open` tier, are
allowed but not required. So are that tier's presets for channels that were not chosen, with Hermes
or with a channel, since later releases can drop them. The other rules follow NemoClaw's source at
commit `a5486894c`.
"""

from dataclasses import dataclass

_PERSONAL = "personal-open-internet"
_PRICING = "openclaw-pricing"
_DIAGNOSTICS = "openclaw-diagnostics-otel-local"
_OBSERVABILITY = "observability-otlp-local"
_SEARCH = ("brave", "tavily")
_DEVELOPMENT = ("npm", "pypi", "huggingface", "brew", "brave")
_MESSAGING = ("slack", "discord", "telegram", "wechat", "whatsapp", "teams")
_HERMES_TOOLS = ("nous-web", "nous-image", "nous-audio", "nous-browser", "nous-code")
_OPENCLAW_ONLY = ("brave", _PRICING, _DIAGNOSTICS)

TIERS: dict[str, tuple[str, ...]] = {
    "restricted": (),
    "balanced": _DEVELOPMENT,
    "open": (*_DEVELOPMENT, "weather", "public-reference", *_MESSAGING, "jira", "outlook"),
    "personal": (_PERSONAL,),
}
PRESETS = frozenset({
    *TIERS["open"], *_SEARCH, *_HERMES_TOOLS, *_OPENCLAW_ONLY, _PERSONAL, _OBSERVABILITY,
    "claude-code", "github", "gmail", "googlechat", "local-inference", "local-memory",
})  # fmt: skip
_DROPPED_FOR_AGENT = {
    "openclaw": (*_HERMES_TOOLS, _OBSERVABILITY),
    "hermes": (*_OPENCLAW_ONLY, _OBSERVABILITY),
    # Observability is this agent's own, but is dropped unless a flag that we never pass is given.
    "langchain-deepagents-code": (*_OPENCLAW_ONLY, *_HERMES_TOOLS, *_SEARCH, _OBSERVABILITY),
}
_DROPPED_FOR_TIER = {"restricted": (_PRICING, _DIAGNOSTICS), "personal": (_PRICING,)}


@dataclass(frozen=True)
class Policy:
    """Everything that the product's choice of presets depends on."""

    agent: str
    tier: str
    mode: str
    listed: tuple[str, ...]
    channels: tuple[str, ...]
    web_search: str | None
    local_inference: bool

    @property
    def known(self) -> frozenset[str]:
        """The names that the product accepts for this agent, though it may drop some of them."""
        if self.agent == "langchain-deepagents-code":
            return PRESETS - {*_MESSAGING, "googlechat"}
        return PRESETS

    @property
    def needed(self) -> tuple[str, ...]:
        """The presets that the chosen search, provider and channels rely on."""
        search = (self.web_search,) if self.web_search else ()
        inference = ("local-inference",) if self.local_inference else ()
        return (*search, *inference, *self.channels)

    @property
    def required(self) -> tuple[str, ...]:
        """The presets that must be active."""
        if self.mode == "skip":
            # Only what the sandbox was created with remains.
            chosen = [name for name in self.channels if self.agent == "hermes" or name == "slack"]
        elif self.listed or self.mode == "custom":
            chosen = [*self.listed, *self.channels]
        else:
            dropped = _MESSAGING if self.channels or self.agent == "hermes" else ()
            chosen = [*(name for name in TIERS[self.tier] if name not in dropped), *self.needed]
        return self._without_dropped([_PERSONAL, *chosen] if self.tier == "personal" else chosen)

    @property
    def allowed(self) -> tuple[str, ...]:
        """The presets that may be active."""
        if self.mode == "skip":
            optional = self.channels  # if the agent's base policy already covers them
        elif self.listed or self.mode == "custom":
            optional = ()
        else:
            optional = (_PRICING, *((*_MESSAGING, *_HERMES_TOOLS) if self.tier == "open" else ()))
        return self._without_dropped([*self.required, *optional])

    def _without_dropped(self, names: list[str]) -> tuple[str, ...]:
        dropped = {*_DROPPED_FOR_AGENT[self.agent], *_DROPPED_FOR_TIER.get(self.tier, ())}
        if self.mode != "custom" and self.tier != "personal":
            # A search service that is not in use loses its preset, even where the tier lists it.
            dropped.update(name for name in _SEARCH if name != self.web_search)
            if self.web_search == "tavily":
                dropped.add("nous-web")
        usable = self.known - dropped
        return tuple(name for name in dict.fromkeys(names) if name in usable)
