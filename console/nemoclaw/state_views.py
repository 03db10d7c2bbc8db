"""Manifests, captures, differences and drift, for the console and the command line alike."""

import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from ...engine.enums import Verdict
from ...scenarios.nemoclaw.state.capture import PARTS, Capture
from ...scenarios.nemoclaw.state.difference import Change, Difference
from ...scenarios.nemoclaw.state.drift import Drift
from ..views import labels
from ..views.text import BLANK, Line, heading, labelled, line, paragraph

if TYPE_CHECKING:
    from ...onboarding import Manifest, Translation

_CHANGE_ROLES = {"lost": Verdict.FAIL, "changed": Verdict.BLOCKED, "added": Verdict.PASS}
_FINDING_ROLES = {"drifted": Verdict.FAIL, "unknown": Verdict.BLOCKED, "matches": Verdict.PASS}
_DIGEST = re.compile(r"\b([0-9a-f]{12})[0-9a-f]{52}\b")
_KIND = 9
_MOST_FACTS = 200


def manifest_view(manifest: "Manifest", choices: "Translation") -> Iterator[Line]:
    """What a manifest asks for, and the onboarding command that it becomes."""
    yield heading(manifest.metadata.name)
    optional = [name for name in choices.allowed_presets if name not in choices.required_presets]
    optionally = f"; optionally {', '.join(optional)}" if optional else ""
    rows = {
        "sandbox": manifest.spec.onboarding.sandbox_name or "",
        "agent": choices.agent,
        "provider": choices.provider,
        "model": choices.model or "NemoClaw's choice",
        "endpoint": choices.endpoint_url or "",
        "policy": f"{choices.policy_tier}: {_listed(choices.required_presets)}{optionally}",
        "channels": _listed(choices.channels),
        "search": choices.web_search or "off",
        "secrets": _listed(tuple(credential.name for credential in choices.credentials)),
        "gateway": f"port {choices.gateway_port}" if choices.gateway_port else "",
        "machine": ", ".join(f"{key} {value}" for key, value in choices.setup.items()),
        "lifecycle": choices.lifecycle or "",
    }
    for label, text in rows.items():
        yield from labelled(label, text)
    for lack in choices.lacks:
        yield from labelled("lacks", lack, Verdict.FAIL)
    for warning in choices.warnings:
        yield from labelled("warning", warning, Verdict.BLOCKED)
    yield from (BLANK, heading("How it is onboarded"))
    yield line(" ".join(["nemoclaw onboard", *choices.flags]), hang=2)
    yield from (line((f"{k}=", "muted"), v, hang=2) for k, v in choices.env.items())


def capture_title(capture: Capture) -> str:
    """The sandbox, the target and the time of a capture."""
    return f"{capture.sandbox} on {capture.target}, {capture.taken[:19].replace('T', ' ')} UTC"


def capture_view(capture: Capture) -> Iterator[Line]:
    """A capture's facts, part by part."""
    yield heading(capture_title(capture))
    yield from unknown_parts(capture.unknown)
    for part in filter(capture.parts.__contains__, PARTS):
        facts = list(capture.parts[part].items())
        yield from (BLANK, line((part, "strong"), ("" if facts else "  none", "muted")))
        width = min(24, max((len(name) for name, _ in facts), default=0))
        for name, value in facts[:_MOST_FACTS]:
            yield line((f"  {name.ljust(width)}  ", "muted"), _brief(value), hang=width + 4)
        if more := len(facts[_MOST_FACTS:]):
            yield line((f"  and {more} more in the file", "muted"))


def difference_view(difference: Difference, most: int | None = None) -> Iterator[Line]:
    """The verdict of a comparison, and then at most `most` changes, losses first."""
    yield _difference_verdict(difference)
    ordered = sorted(difference.changes, key=lambda change: change.kind != "lost")
    for change in ordered[:most]:
        label = (change.kind.upper() if change.kind == "lost" else change.kind).ljust(_KIND)
        role = _CHANGE_ROLES[change.kind]
        yield line((label, role), (change.name, "strong"), f": {_values(change)}", hang=_KIND)
        if change.related:
            also = f"related: {', '.join(echo.name for echo in change.related)}"
            yield from paragraph(also, "muted", _KIND)
    if most and (more := len(ordered[most:])):
        yield line((f"and {more} more, which `seatrial state diff` lists", "muted"))
    yield from unknown_parts(difference.unknown)


def drift_view(drift: Drift) -> Iterator[Line]:
    """The verdict of a verification, and then each setting, drifted ones first."""
    drifted = sum(finding.state == "drifted" for finding in drift.findings)
    sentence = {
        Verdict.PASS: "matches the manifest",
        Verdict.FAIL: f"differs from the manifest in {labels.plural(drifted, 'setting')}",
        Verdict.BLOCKED: "could not be read in full, so it is not verified",
    }[drift.verdict]
    yield line(
        (f"{drift.verdict}:", drift.verdict), f" {drift.sandbox} on {drift.target} {sentence}."
    )
    for finding in sorted(drift.findings, key=lambda f: list(_FINDING_ROLES).index(f.state)):
        label = (finding.state.ljust(_KIND), _FINDING_ROLES[finding.state])
        yield line(label, (finding.key, "strong"), f": {finding.wanted}", hang=_KIND)
        for text in (*(f"but {each}" for each in finding.drifted), *finding.unknown):
            yield from paragraph(text, indent=_KIND)
    if drift.other_rules:
        rules = ", ".join(drift.other_rules)
        yield from paragraph(
            f"Network rules outside the presets are not checked: {rules}.", "muted"
        )


def _difference_verdict(difference: Difference) -> Line:
    changes, losses = len(difference.changes), len(difference.losses)
    if difference.verdict == "same":
        return line(("Same:", Verdict.PASS), " every part was read, and none differs.")
    if difference.verdict == "unknown":
        rest = " no difference was found, but some parts could not be read."
        return line(("Unknown:", Verdict.BLOCKED), rest)
    lost = f"{losses} of them a loss" if losses == 1 else f"{losses or 'none'} of them losses"
    lost = ("a loss" if losses else "no loss") if changes == 1 else lost
    return line(("Different:", Verdict.FAIL), f" {labels.plural(changes, 'change')}, {lost}.")


def unknown_parts(reasons: Mapping[str, str]) -> Iterator[Line]:
    """The parts that could not be read, grouped by reason."""
    for why in dict.fromkeys(reasons.values()):
        parts = ", ".join(part for part in reasons if reasons[part] == why)
        label = ("unknown".ljust(_KIND), Verdict.BLOCKED)
        yield line(label, (parts, "strong"), f": {why}", hang=_KIND)


def _values(change: Change) -> str:
    if change.before is None or change.after is None:
        return _brief(change.after or f"was {change.before}")
    return f"{_brief(change.before)} -> {_brief(change.after)}"


def _brief(value: str) -> str:
    return _DIGEST.sub(r"\1…", value)


def _listed(names: tuple[str, ...]) -> str:
    return ", ".join(names) or "none"
