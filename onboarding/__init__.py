"""Onboarding manifests: what they say, and what that means to the `nemoclaw` command."""

from .catalog import Credential
from .loader import load_manifest
from .manifest import Manifest
from .translation import Translation, translate

__all__ = ["Credential", "Manifest", "Translation", "load_manifest", "translate"]
