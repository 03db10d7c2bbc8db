"""Writes the manifest that would set up what a capture shows."""

from typing import Any

import yaml
from pydantic import ValidationError

from ....engine import Json, UsageError
from ....onboarding import Manifest, Translation, translate
from ....onboarding.presets import PRESETS, TIERS
from ....onboarding.providers import CHANNEL_CREDENTIALS, PROVIDERS
from .capture import Capture
from .collection import APPLIED, ENABLED
from .drift import find_drift
from .normalisation import is_hidden

_NEEDED = ("sandbox", "inference", "presets", "channels")


def export_manifest(capture: Capture) -> tuple[str, list[str]]:
    """The file's text, and each way in which the instance is not known to match it."""
    for part in _NEEDED:
        if why := capture.why_unknown(part):
            raise UsageError(f"{capture.sandbox} cannot be exported: {why}.")
    onboarding = _onboarding(capture)
    onboarding |= _policy(capture, onboarding)
    document = _document(capture.sandbox, onboarding)
    choices = _translated(document)
    document["spec"]["state"] = {"credentialRefs": [item.name for item in choices.credentials]}
    gaps = [*choices.lacks, *find_drift(choices, capture.sandbox, capture).problems]
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, width=100), gaps


def _onboarding(capture: Capture) -> Json:
    sandbox, inference = capture.parts["sandbox"], capture.parts["inference"]
    by_gateway_name = {provider.gateway_name: name for name, provider in PROVIDERS.items()}
    if (recorded := inference.get("provider", "none")) not in by_gateway_name:
        raise UsageError(
            f"{capture.sandbox} cannot be exported: its provider is {recorded}, and a manifest "
            f"can name only {', '.join(by_gateway_name)}."
        )
    provider, channels = by_gateway_name[recorded], capture.parts["channels"]
    search, address = sandbox.get("web_search", "off"), sandbox.get("dashboard_address")
    stated: Json = {
        "sandboxName": capture.sandbox,
        "agent": sandbox.get("agent"),
        "provider": provider,
        "model": inference.get("model"),
        "endpointUrl": provider == "openai-compatible" and inference.get("endpoint"),
        "messaging": [name for name in CHANNEL_CREDENTIALS if channels.get(name) == ENABLED],
        "features": search != "off" and {"webSearch": search},
        "gateway": address == "0.0.0.0" and {"dashboardBindAddress": address},
    }
    return {key: value for key, value in stated.items() if value and not is_hidden(str(value))}


def _policy(capture: Capture, onboarding: Json) -> Json:
    """The tier alone if it gives exactly these presets, and otherwise the list as well."""
    recorded = capture.parts["presets"]
    active = {name for name in PRESETS if recorded.get(name) == APPLIED}
    tiers, in_base = [recorded.get("tier", "balanced")], set[str]()
    if "tier" not in recorded:  # the presets are those that the gateway has rules for
        tiers += TIERS
        in_base = {"pypi"} if onboarding.get("agent") == "hermes" else in_base
    for name in tiers:
        by_tier = _translated(_document(capture.sandbox, onboarding | {"policyTier": name}))
        if set(by_tier.allowed_presets) | in_base == active | in_base:
            return {"policyTier": name}
    tier, presets = {"policyTier": tiers[0]}, sorted(active - in_base)
    if not presets:
        return tier | {"policyMode": "skip"}
    return {**tier, "policyMode": "custom", "policyPresets": presets}


def _document(name: str, onboarding: Json) -> Json:
    return {
        "apiVersion": "nemoclaw.io/v1",
        "kind": "NemoClawInstance",
        "metadata": {"name": name},
        "spec": {"onboarding": onboarding},
    }


def _translated(document: Json) -> Translation:
    try:
        return translate(Manifest.model_validate(document))
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        cause = f"{first['loc'][-1]}: {first['msg'].removeprefix('Value error, ')}"
        raise UsageError(f"No manifest can describe this sandbox. {cause}") from None


class _Dumper(yaml.SafeDumper):
    """Lists stay on one line, as in the bundled manifests."""

    def represent_sequence(self, tag: str, sequence: Any, flow_style: Any = None) -> Any:
        return super().represent_sequence(tag, sequence, flow_style=True)
