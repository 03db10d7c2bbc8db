"""Compares a capture with a manifest, in every place that records each choice."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from ....clients.nemoclaw import HOST_ALIAS
from ....engine import Json, Verdict
from ..onboarding.assertions.policy import OPEN_INTERNET, RENAMED_BREW, rule_names
from .capture import Capture, Facts
from .collection import APPLIED, ENABLED, UNFINISHED, live_presets, rules_of
from .normalisation import is_hidden

if TYPE_CHECKING:
    from ....onboarding import Translation

SCHEMA_VERSION = 1

_PLACES = {
    **dict.fromkeys(("route", "policy", "credentials"), "the gateway"),
    "config": "the agent",
    "image": "Docker",
}
_AGENT_MODEL = {"openclaw": "agents.defaults.model.primary", "hermes": "model.default"}


@dataclass(frozen=True)
class Finding:
    """The result for one manifest key."""

    key: str
    wanted: str
    drifted: list[str]
    """What was found instead, and where."""
    unknown: list[str]

    @property
    def state(self) -> Literal["drifted", "unknown", "matches"]:
        """The result. Drift in one place outweighs another that could not be read."""
        return "drifted" if self.drifted else "unknown" if self.unknown else "matches"


@dataclass(frozen=True)
class Drift:
    """How a sandbox differs from a manifest."""

    sandbox: str
    target: str
    findings: list[Finding]
    other_rules: list[str]
    """Live network rules that belong to no preset. They do not affect the verdict."""

    @property
    def verdict(self) -> Verdict:
        """FAIL for any drift, or else BLOCKED if anything is unknown."""
        states = {finding.state for finding in self.findings}
        if "drifted" in states:
            return Verdict.FAIL
        return Verdict.PASS if states == {"matches"} else Verdict.BLOCKED

    @property
    def problems(self) -> list[str]:
        """A line for each place that has drifted or could not be read."""
        return [f"{f.key}: {text}" for f in self.findings for text in (*f.drifted, *f.unknown)]

    def document(self) -> Json:
        """The drift as JSON."""
        return {
            "schema_version": SCHEMA_VERSION,
            "sandbox": self.sandbox,
            "target": self.target,
            "verdict": self.verdict.value,
            "findings": [{**vars(finding), "state": finding.state} for finding in self.findings],
            "other_rules": self.other_rules,
        }

    @classmethod
    def of_document(cls, document: Json) -> "Drift":
        """The reverse of `document`."""
        rows = document["findings"]
        findings = [Finding(r["key"], r["wanted"], r["drifted"], r["unknown"]) for r in rows]
        return cls(document["sandbox"], document["target"], findings, document["other_rules"])

    @classmethod
    def of_missing(cls, sandbox: str, target: str) -> "Drift":
        """The drift of a sandbox that does not exist."""
        finding = Finding("sandboxName", sandbox, ["the registry has no such sandbox"], [])
        return cls(sandbox, target, [finding], [])


Comparison = Callable[[Facts], str | None]
"""Returns what a part has instead of the wanted value, or None if it matches."""


def find_drift(choices: "Translation", sandbox: str, capture: Capture) -> Drift:
    """Check each of the manifest's choices against the capture."""
    from ....onboarding.presets import PRESETS

    of_presets = {rule for name in (*PRESETS, RENAMED_BREW) for rule in rule_names(name)}
    others = sorted(rules_of(capture.parts.get("policy", {})).keys() - of_presets)
    findings = list(_DriftFinder(choices, capture).findings(sandbox))
    return Drift(sandbox, capture.target, findings, others)


def same_endpoint(one: str | None, other: str | None) -> bool:
    """Compare URLs as NemoClaw records them: no default port or API path, and a host alias."""

    def base(url: str | None) -> str:
        url = re.sub(r"(/(chat/completions|completions|responses|models))?/*$", "", url or "")
        url = re.sub(r"^(?:(http://[^/]+):80|(https://[^/]+):443)(?=/|$)", r"\1\2", url)
        return re.sub(r"(?<=://)(localhost|127\.0\.0\.1)(?=[:/]|$)", HOST_ALIAS, url)

    return base(one) == base(other)


class _DriftFinder:
    def __init__(self, choices: "Translation", capture: Capture) -> None:
        self._choices, self._capture = choices, capture

    def findings(self, sandbox: str) -> Iterator[Finding]:
        choices = self._choices
        yield self._finding(
            "sandboxName",
            sandbox,
            sandbox=lambda facts: (
                "an unfinished onboarding"
                if facts.get("onboarding") == UNFINISHED
                else _has("name", sandbox)(facts)
            ),
            image=lambda facts: None if facts else "no container",
        )
        yield self._recorded("agent", "agent", choices.agent)
        yield from self._inference()
        if (tier := self._capture.parts.get("presets", {}).get("tier")) is not None:
            wanted = choices.policy_tier
            yield self._finding("policyTier", wanted, presets=lambda _: _mismatch(tier, wanted))
        yield self._finding(
            "policyPresets",
            _listed(choices.required_presets),
            presets=self._recorded_presets,
            policy=self._live_presets,
        )
        yield self._finding(
            "messaging",
            _listed(choices.channels),
            channels=lambda facts: self._channels({k for k, v in facts.items() if v == ENABLED}),
            config=lambda facts: self._channels(_channels_turned_on(facts)),
        )
        yield self._recorded("webSearch", "web_search", choices.web_search or "off")
        names = _listed(tuple(credential.name for credential in choices.credentials))
        yield self._finding("credentialRefs", names, credentials=self._credentials)
        if choices.gateway_port:
            yield self._recorded("gateway.port", "gateway_port", str(choices.gateway_port))
        if address := choices.env.get("NEMOCLAW_DASHBOARD_BIND"):
            yield self._recorded("dashboardBindAddress", "dashboard_address", address)

    def _inference(self) -> Iterator[Finding]:
        choices, recorded = self._choices, self._capture.parts.get("inference", {})

        def routed(fact: str, wanted: str) -> Comparison:
            # With an attached provider, the gateway has no model.
            return lambda facts: (
                None if "attached" in facts and fact not in facts else _has(fact, wanted)(facts)
            )

        provider = choices.gateway_provider
        yield self._finding(
            "provider",
            choices.provider,
            inference=_has("provider", provider),
            route=routed("provider", provider),
        )
        if model := choices.model or recorded.get("model"):
            yield self._finding(
                "model",
                choices.model or f"any, if all agree on {model}",
                inference=_has("model", model),
                route=routed("model", model),
                config=lambda facts: _mismatch(self._agent_model(facts), model),
            )
        else:
            yield self._finding("model", "any", inference=lambda _: "none")
        if url := choices.endpoint_url:
            found = recorded.get("endpoint", "none")
            if is_hidden(found):
                yield Finding("endpointUrl", url, [], ["the capture hides the endpoint"])
            else:
                instead = None if same_endpoint(found, url) else found
                yield self._finding("endpointUrl", url, inference=lambda _: instead)

    def _agent_model(self, config: Facts) -> str:
        agent = self._choices.agent
        named = config.get(_AGENT_MODEL.get(agent, ""), "none")
        if agent != "openclaw" or "attached" not in self._capture.parts.get("route", {}):
            return named.removeprefix("inference/") if agent == "openclaw" else named
        return named.partition("/")[2]

    def _recorded_presets(self, facts: Facts) -> str | None:
        live = live_presets(self._capture.parts.get("policy", {}))
        if "tier" not in facts and facts.keys() in (set[str](), live):
            return None  # later releases leave the policy to the gateway
        names = {name for name in facts if name != "tier"}
        if facts.get(RENAMED_BREW) == APPLIED and "brew" in self._choices.allowed_presets:
            names = names - {RENAMED_BREW} | {"brew"}
        choices = self._choices
        return _describe_sets(
            set(choices.required_presets) - names, names - set(choices.allowed_presets)
        )

    def _live_presets(self, facts: Facts) -> str | None:
        choices, rules, live = self._choices, rules_of(facts), live_presets(facts)
        extra = live - set(choices.allowed_presets)
        extra -= {"pypi"} if choices.agent == "hermes" else set[str]()  # in its base policy
        extra |= {name for name, hosts in rules.items() if {"*", "**"} & set(hosts)}
        # That one rule takes the place of all the others.
        needed = set(choices.required_presets) - live if OPEN_INTERNET not in live else set[str]()
        return _describe_sets(needed, extra)

    def _channels(self, found: set[str]) -> str | None:
        wanted = set(self._choices.channels)
        return _describe_sets(wanted - found, found - wanted)

    def _credentials(self, facts: Facts) -> str | None:
        held = {name.rpartition(".")[2] for name in facts}
        needed = self._choices.credentials
        return _describe_sets({item.name for item in needed if not held & set(item.pass_as)}, set())

    def _recorded(self, key: str, fact: str, wanted: str) -> Finding:
        return self._finding(key, wanted, sandbox=_has(fact, wanted))

    def _finding(self, key: str, wanted: str, **comparisons: Comparison) -> Finding:
        finding = Finding(key, wanted, [], [])
        for part, compare in comparisons.items():
            place = _PLACES.get(part, "the registry")
            if why := self._capture.why_unknown(part):
                finding.unknown.append(f"{place} could not be read: {why}")
            elif instead := compare(self._capture.parts[part]):
                finding.drifted.append(f"{place} has {instead}")
        return finding


def _has(fact: str, wanted: str) -> Comparison:
    return lambda facts: _mismatch(facts.get(fact, ""), wanted)


def _mismatch(found: str, wanted: str) -> str | None:
    return None if found == wanted else found or "none"


def _describe_sets(missing: set[str], extra: set[str]) -> str | None:
    words = [*(f"no {name}" for name in sorted(missing)), *(f"{n} too" for n in sorted(extra))]
    return ", ".join(words) or None


def _listed(names: tuple[str, ...]) -> str:
    return ", ".join(names) or "none"


def _channels_turned_on(config: Facts) -> set[str]:
    switch = re.compile(r"(?:channels|platforms)\.(?!api_server\.)(\w+)\.enabled")
    return {found[1] for k, v in config.items() if v == "true" and (found := switch.fullmatch(k))}
