import pytest

from seatrial.scenarios.nemoclaw.durable.capture import Capture

_PRESETS = {"npm": "npm_yarn", "pypi": "pypi", "huggingface": "huggingface", "brew": "brew"}
_PARTS = {
    "programs": {"nemoclaw": "0.0.114", "openshell": "0.0.106"},
    "sandbox": {"name": "team", "agent": "openclaw", "gateway_port": "8080", "web_search": "off"},
    "image": {"id": "sha256:1"},
    "inference": {"provider": "nvidia-prod", "model": "one"},
    "route": {"provider": "nvidia-prod", "model": "one"},
    "presets": {"tier": "balanced", **dict.fromkeys(_PRESETS, "applied")},
    "policy": {f"network.{rule}": f"{rule}.example #1" for rule in _PRESETS.values()},
    "channels": {},
    "credentials": {"nvidia-prod.NVIDIA_INFERENCE_API_KEY": "held"},
    "config": {"agents.defaults.model.primary": "inference/one", "channels": "{}"},
    "files": {"workspace/note.md": "a" * 64},
}


@pytest.fixture
def capture():
    """Makes a sound capture, with changes. None removes a fact, and a text makes a part unknown."""

    def capture(**changes):
        unread = {part: why for part, why in changes.items() if isinstance(why, str)}
        parts = {
            part: {k: v for k, v in (facts | changes.get(part, {})).items() if v is not None}
            for part, facts in _PARTS.items()
            if part not in unread
        }
        return Capture("team", "2026-01-02T03:04:05+00:00", "local", parts, unread)

    return capture


@pytest.fixture
def manifest(tmp_path):
    """Writes the manifest of that capture, with other onboarding keys."""

    def manifest(more="", folder=tmp_path):
        path = folder / "team.yaml"
        onboarding = f"{{sandboxName: team, model: one, {more}}}"
        path.write_text(
            f"extends: cloud-nvidia-openclaw\nspec: {{state: , onboarding: {onboarding}}}\n"
        )
        return path

    return manifest
