"""The schema, the examples of `new`, and completion."""

import subprocess
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from seatrial.console.cli.templates import MANIFEST
from seatrial.engine import InputError
from seatrial.onboarding import load_manifest, translate
from seatrial.onboarding.loader import PROFILES
from seatrial.onboarding.schema import manifest_schema
from support import BASELINE, SEATRIAL, SHARED, needs_shared

VALIDATOR = Draft202012Validator(manifest_schema())


def complaints(*paths):
    assert paths
    documents = (yaml.safe_load(path.read_text()) for path in paths)
    return [error.message for each in documents for error in VALIDATOR.iter_errors(each)]


def test_the_schema_is_one_and_takes_the_bundled_profiles():
    Draft202012Validator.check_schema(VALIDATOR.schema)
    assert complaints(*PROFILES.glob("*.yaml")) == []


@needs_shared
def test_the_schema_takes_nemoclaws_manifests():
    assert complaints(*SHARED.glob("upstream/manifests/*.yaml")) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("agent: openclaw", "agent: openclow"),
        ("agent: openclaw", "# no agent"),
        ("policyTier", "policyTeir"),
        ("# gateway: {port: 8180}", "gateway: {port: 80}"),
        ("# messaging: [telegram]", "messaging: telegram"),
        ("# messaging: [telegram]", "sandboxName: a-name-that-is-far-too-long"),
        ("# messaging: [telegram]", "endpointUrl: https://a.example/?x"),
        ("kind: NemoClawInstance", ""),
    ],
)
def test_the_schema_refuses_what_the_loader_does(tmp_path, old, new):
    (path := tmp_path / "m.yaml").write_text(MANIFEST.replace(old, new))
    assert complaints(path)
    with pytest.raises(InputError):
        load_manifest(path)


def test_the_example_manifest_runs_with_and_without_its_comments(tmp_path):
    whole = MANIFEST
    for key in ("policyPresets", "messaging", "features", "gateway", "state"):
        whole = whole.replace(f"# {key}:", f"{key}:")
    for text, channels in ((MANIFEST, ()), (whole, ("telegram",))):
        (path := tmp_path / "m.yaml").write_text(text)
        choices = translate(load_manifest(path))
        assert choices.channels == channels
        assert choices.lacks == ()
        assert choices.warnings == ()
        assert complaints(path) == []


def test_a_new_pack_is_proven_by_the_command_that_it_suggests(user):
    suggested = user("new", "pack", "My Shop").stdout.splitlines()[-1]
    assert suggested == "  seatrial prove --where pack=my-shop --pack 'My Shop.py'"
    proof = user("prove", "--where", "pack=my-shop", "--pack", "My Shop.py", "--jobs", "1")
    assert proof.code == 0
    assert "2 of 2 faults were caught" in proof.stdout
    user.write("My Shop.py", "mine")
    assert user("new", "pack", "My Shop").code == 2
    assert (user.folder / "My Shop.py").read_text() == "mine"


def test_bash_completes_commands_and_scenarios(user):
    script = """
    eval "$(seatrial completion bash)"
    offer() { COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMPREPLY=()
      _seatrial_completion seatrial; echo "${COMPREPLY[*]}"; }
    offer seatrial sta
    offer seatrial run ubuntu-repo-cloud-openc
    """
    env = user.env | {"PATH": f"{Path(SEATRIAL).parent}:{user.env['PATH']}"}
    ran = subprocess.run(["bash", "-c", script], env=env, capture_output=True, text=True)
    commands, scenarios = ran.stdout.splitlines()
    assert commands == "state"
    assert BASELINE in scenarios.split()
