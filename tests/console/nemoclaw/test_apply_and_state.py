"""`apply` and `state`, as a user types them, on a rehearsal that is kept."""

import hashlib
import json
import subprocess
from types import SimpleNamespace

import pytest
import yaml

from seatrial.scenarios.nemoclaw.rehearsal import stand_in
from support import User, text_under, wait_until

pytestmark = pytest.mark.slow

MODEL, OTHER_MODEL = "nvidia/nemotron-3-super-120b-a12b", "meta/llama-3.3-70b-instruct"
MANIFEST = f"""
extends: cloud-nvidia-openclaw-telegram
metadata: {{name: team}}
spec: {{onboarding: {{model: {MODEL}}}}}
"""
AWKWARD_NAME = "a b\\c\n[red]$(x).md"


class Machine:
    def __init__(self, user, name):
        self.user, self.folder = user, user.tmp / name
        self.target = ("--target", f"rehearsal://{self.folder}")

    def __call__(self, *arguments):
        return self.user(*arguments, *self.target)

    def nemoclaw(self, *arguments):
        [gateway] = (self.folder / "home/.nemoclaw/gateways").iterdir()
        env = {"HOME": f"{self.folder}/home", "NEMOCLAW_GATEWAY_PORT": gateway.name}
        with stand_in(self.folder / "nemoclaw", [], {}) as played:
            env |= {**played.environment, "PATH": f"{played.path[0]}:/usr/bin:/bin"}
            done = subprocess.run(["nemoclaw", *arguments], env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    @property
    def agent_folder(self):
        [folder] = self.folder.glob("nemoclaw/containers/*/fs/sandbox/.openclaw")
        return folder

    def files(self):
        """The content and modification time of each file in the user's home and the sandbox."""
        roots = (self.folder / "home", self.agent_folder.parent)
        files = (path for root in roots for path in root.rglob("*") if path.is_file())
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}

    def secrets(self):
        made_up = json.loads((self.folder / "nemoclaw/secrets.json").read_text())
        config = json.loads((self.agent_folder / "openclaw.json").read_text())
        return [*made_up.values(), config["gateway"]["auth"]["token"]]

    def mark_as_pending(self):
        """Leave the registry as the real product leaves a sandbox that it failed to replace."""
        [path] = self.folder.glob("home/.nemoclaw/gateways/*/sandboxes.json")
        registry = json.loads(path.read_text())
        registry["sandboxes"]["team"]["pendingRouteReservation"] = True
        path.write_text(json.dumps(registry))

    def remove(self):
        assert self("clean").code == 0


@pytest.fixture(scope="module")
def journey(tmp_path_factory):
    """The result of each command in one long sequence, which all these tests share."""
    user = User(tmp_path_factory.mktemp("journey"))
    here, there, journey = Machine(user, "here"), Machine(user, "there"), SimpleNamespace()
    file, journey.folder = user.write("team.yaml", MANIFEST), user.folder
    try:
        journey.unasked = here("apply", file)
        journey.exists_unasked = (here.folder / "home/.nemoclaw").exists()
        journey.applied = here("apply", file, "--yes")
        (workspace := here.agent_folder / "workspace").mkdir(exist_ok=True)
        (workspace / AWKWARD_NAME).write_text("mine")
        journey.secrets = here.secrets()

        journey.files_before = here.files()
        journey.verified = here("state", "verify", file)
        journey.captured = here("state", "capture", "-o", "a.json")
        journey.files_after = here.files()
        journey.again = here("apply", file)
        journey.files_after_again = here.files()

        here.nemoclaw("inference", "set", "--provider", "nvidia-prod", "--model", OTHER_MODEL)
        here.nemoclaw("team", "policy", "remove", "npm", "--yes")
        here("state", "capture", "-o", "b.json")
        journey.diff = user("state", "diff", "a.json", "b.json", "--json")
        journey.drifted = here("state", "verify", file, "--json")
        journey.refused = here("apply", file, "--yes")
        journey.beside_attached = here("apply", file, "--plan-only", "--sandbox", "second")

        journey.exported = here("state", "export", "-o", "export.yaml")
        older = ("--set", "nemoclaw.rehearsal_release=0.0.113")
        journey.failed = there("apply", "export.yaml", "--yes", "--fault", "key-rejected", *older)
        journey.elsewhere = there("apply", "export.yaml", "--yes")
        journey.verified_elsewhere = there("state", "verify", "export.yaml")
        journey.neighbour = there("apply", file, "--yes", "--sandbox", "second")

        journey.replaced = here("apply", file, "--yes", "--replace")
        here.nemoclaw("team", "stop")
        here.mark_as_pending()
        journey.stopped = here("state", "capture", "-o", "stopped.json")
    finally:
        here.remove()
        there.remove()
    journey.user = user
    return journey


def parts(journey, name):
    return json.loads((journey.folder / name).read_text())["parts"]


def test_apply_previews_and_changes_nothing_without_confirmation(journey):
    assert journey.unasked.code == 2
    assert journey.exists_unasked is False
    assert "Create the sandbox team" in journey.unasked.stdout
    assert "--yes" in journey.unasked.stderr


def test_an_applied_sandbox_is_asserted_and_verifies(journey):
    assert journey.applied.code == 0
    assert journey.verified.code == 0
    assert "PASS: onboarding.policy.applied" in journey.applied.stdout
    assert "matches  messaging: telegram" in journey.verified.stdout
    assert "rehearsal://" in journey.verified.stdout


def test_applying_again_changes_nothing(journey):
    assert journey.again.code == 0
    assert "onboarding.run" not in journey.again.stdout
    before, after = journey.files_before, journey.files_after_again
    changed = {path.name for path in before | after if before.get(path) != after.get(path)}
    assert changed == {"last_sandbox"}, "OpenShell's note of the sandbox that was last used"


def test_capturing_and_verifying_change_no_file(journey):
    assert journey.captured.code == 0
    assert "last_sandbox" in {path.name for path in journey.files_before}
    assert journey.files_after == journey.files_before


def test_a_capture_has_the_digest_of_a_file_of_any_name(journey):
    digest = hashlib.sha256(b"mine").hexdigest()
    assert parts(journey, "a.json")["files"]["facts"] == {f"workspace/{AWKWARD_NAME}": digest}


def test_the_difference_names_just_what_was_changed(journey):
    changes = json.loads(journey.diff.stdout)["changes"]
    assert journey.diff.code == 1
    assert [(c["name"], c["kind"], c["after"]) for c in changes] == [
        ("inference.model", "changed", OTHER_MODEL),
        ("presets.npm", "lost", None),
    ]


def test_verify_names_just_what_has_drifted(journey):
    findings = json.loads(journey.drifted.stdout)["findings"]
    assert journey.drifted.code == 1
    assert [f["key"] for f in findings if f["state"] != "matches"] == ["model", "policyPresets"]


def test_apply_changes_no_existing_sandbox_without_replace(journey):
    assert journey.refused.code == 3
    assert "(sandbox-exists)" in journey.refused.stderr
    assert journey.neighbour.code == 3
    assert "(shared-route)" in journey.neighbour.stderr
    assert journey.beside_attached.code == 0
    assert journey.replaced.code == 0
    assert "REPLACE the sandbox team" in journey.replaced.stdout
    assert f"inference.model: {OTHER_MODEL} -> {MODEL}" in journey.replaced.stdout


def test_a_failure_says_what_exists_now(journey):
    now = " ".join(journey.failed.stdout.partition("This exists now:")[2].split())
    assert journey.failed.code == 1
    assert "registry lacks team container none session in progress" in now


def test_an_export_applies_elsewhere_and_verifies(journey):
    onboarding = yaml.safe_load((journey.folder / "export.yaml").read_text())["spec"]["onboarding"]
    assert journey.exported.code == 0
    assert journey.elsewhere.code == 0
    assert journey.verified_elsewhere.code == 0
    assert onboarding["model"] == OTHER_MODEL
    assert onboarding["messaging"] == ["telegram"]
    assert "pypi" in onboarding["policyPresets"]
    assert "npm" not in onboarding["policyPresets"]
    assert "unfinished onboarding" in journey.elsewhere.stdout, "of the attempt that failed"


def test_what_a_stopped_sandbox_hides_is_unknown_and_not_empty(journey):
    unknown = {name for name, part in parts(journey, "stopped.json").items() if "facts" not in part}
    assert journey.stopped.code == 3
    assert unknown == {"config", "files"}
    assert parts(journey, "stopped.json")["sandbox"]["facts"]["onboarding"] == "unfinished"


def test_nothing_written_or_said_holds_a_secret(journey):
    said = [ran.stdout + ran.stderr for ran in vars(journey).values() if hasattr(ran, "stdout")]
    everything = "\n".join([*said, text_under(journey.folder)])
    assert len(journey.secrets) > 2
    assert "TELEGRAM_BOT_TOKEN" in everything
    assert [secret for secret in journey.secrets if secret in everything] == []


def test_nothing_outlives_a_rehearsal_that_is_cleaned(journey):
    wait_until(lambda: journey.user.leftovers() == [])  # its daemons notice within a moment


def test_apply_fails_a_sandbox_that_is_not_as_the_manifest_says(user):
    file = user.write("team.yaml", MANIFEST)
    ran = user("apply", file, "--yes", "--json", "--fault", "extra-preset-applied")
    [scenario] = json.loads(ran.stdout)["scenarios"]
    failed = [check["id"] for check in scenario["checks"] if check["verdict"] == "FAIL"]
    assert ran.code == 1
    assert "onboarding.manifest.matches" in failed
    assert list(scenario["captures"]) == ["after-apply"]
    assert user.leftovers() == []
