import pytest
import yaml


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file in a scratch folder, and returns its relative path as a user types it."""
    monkeypatch.chdir(tmp_path)

    def write(text, name="m.yaml"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path.relative_to(tmp_path)

    return write


@pytest.fixture
def variant(write):
    """Writes the bundled OpenClaw profile with other onboarding keys, and no credential list."""

    def variant(*, state=None, setup=None, **onboarding):
        spec = {"onboarding": onboarding, "state": state, "setup": setup}
        return write(yaml.safe_dump({"extends": "cloud-nvidia-openclaw", "spec": spec}))

    return variant
