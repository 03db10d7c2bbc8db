"""Loads and validates onboarding manifests, and translates them for the `nemoclaw` command."""

from .loader import load_manifest
from .manifest import Manifest
from .providers import Credential
from .translation import Translation, translate, with_endpoint

__all__ = ["Credential", "Manifest", "Translation", "load_manifest", "translate", "with_endpoint"]
