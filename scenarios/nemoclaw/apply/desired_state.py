"""A manifest, read as the description of one lasting sandbox."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ....engine import InputError, UsageError
from ....onboarding import Manifest, Translation, load_manifest, translate
from ....onboarding.fields import checked_sandbox_name


@dataclass(frozen=True)
class DesiredState:
    """A manifest's choices, and the name of the sandbox that they are for."""

    path: Path
    manifest: Manifest
    choices: Translation
    sandbox: str
    warnings: tuple[str, ...]

    @classmethod
    def read(cls, path: Path, sandbox: str | None = None) -> "DesiredState":
        """Load a manifest. `sandbox` overrides the name in it."""
        written = load_manifest(path)
        lifecycle, spec = written.spec.onboarding.lifecycle, written.spec
        if lifecycle and lifecycle.endswith("-negative"):
            raise InputError(f"{path}: its lifecycle, {lifecycle}, describes no working instance.")
        plain = spec.onboarding.model_copy(update={"lifecycle": None, "switch_to": None})
        manifest = written.model_copy(
            update={"spec": spec.model_copy(update={"onboarding": plain})}
        )
        choices = translate(manifest)
        if choices.lacks:
            raise InputError("\n  - ".join([f"{path} cannot run as written:", *choices.lacks]))
        notes = [f"The lifecycle {lifecycle} has no effect outside a test."] if lifecycle else []
        name = _checked_name(sandbox) if sandbox is not None else _own_name(manifest)
        if name is None:
            name = "hermes" if choices.agent == "hermes" else "my-assistant"
            notes.append(f"metadata.name is not a valid sandbox name, so {name} is used.")
        return cls(path, manifest, choices, name, (*notes, *choices.warnings))


def _checked_name(sandbox: str) -> str:
    try:
        return checked_sandbox_name(sandbox)
    except ValueError as error:
        raise UsageError(f"--sandbox: {error}") from None


def _own_name(manifest: Manifest) -> str | None:
    if name := manifest.spec.onboarding.sandbox_name:
        return name
    with suppress(ValueError):
        return checked_sandbox_name(manifest.metadata.name)
    return None
