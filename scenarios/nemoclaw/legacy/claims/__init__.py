"""The legacy assertions that each check replaces, by area."""

from . import baseline, inference, installs, lifecycle, messaging, ollama, onboarding, security

CLAIMS = [
    claim
    for area in (installs, baseline, onboarding, lifecycle, messaging, security, inference, ollama)
    for claim in area.CLAIMS
]
