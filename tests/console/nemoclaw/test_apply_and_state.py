"""`apply` and `state`, as an operator types them, on a rehearsal that is kept."""

import hashlib
import json
import subprocess
from types import SimpleNamespace

import pytest
import yaml

from support import Operator, text_under, wait_until

MODEL, OTHER_MODEL = "nvidia/nemotron-3-super-120b-a12b", "meta/llama-3.3-70b-instruct"
MANIFEST = f"""
extends: cloud-nvidia-openclaw-telegram
metadata: {{name: team}}
spec: {{onboarding: {{model: {MODEL}}}}}
"""
AWKWARD_NAME = "a b\\c\n[red]$(x).md"


class Machine:
    def __init__(self, operator, name):
        self.operator, self.folder = operator, operator.tmp / name
        self.target = ("--target", f"rehearsal://{self.folder}")

    def __call__(self, *arguments):
        return self.operator(*arguments, *self.target)

    def nemoclaw(self, *arguments):
        [gateway] = (self.folder / "home/.nemoclaw/gateways").iterdir()
        env = {"HOME": f"{self.folder}/home", "NEMOCLAW_GATEWAY_PORT": gateway.name}
        program = self.folder / "nemoclaw/bin/nemoclaw"
        subprocess.run([program, *arguments], env=env, check=True, capture_output=True)

    @property
    def agent_folder(self):
        [folder] = self.folder.glob("nemoclaw/containers/*/fs/sandbox/.openclaw")
        return folder

    def files(self):
        """Of the operator's home and of the sandbox, down to when each was written."""
        roots = (self.folder / "home", self.agent_folder.parent)
        files = (path for root in roots for path in root.rglob("*") if path.is_file())
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}

    def secrets(self):
        made_up = json.loads((self.folder / "nemoclaw/secrets.json").read_text())
        config = json.loads((self.agent_folder / "openclaw.json").read_text())
        return [*made_up.values(), config["gateway"]["auth"]["token"]]

    def mark_as_pending(self):
        """As the real product leaves a sandbox that it failed to replace."""
        [path] = self.folder.glob("home/.nemoclaw/gateways/*/sandboxes.json")
        registry = json.loads(path.read_text())
        registry["sandboxes"]["team"]["pendingRouteReservation"] = True
        path.write_text(json.dumps(registry))

    def remove(self):
        assert self("clean").code == 0


@pytest.fixture(scope="module")
def saw(tmp_path_factory):
    """What each command of one long journey gave."""
    operator = Operator(tmp_path_factory.mktemp("journey"))
    here, there, saw = Machine(operator, "here"), Machine(operator, "there"), SimpleNamespace()
    file, saw.folder = operator.write("team.yaml", MANIFEST), operator.folder
    try:
        saw.unasked = here("apply", file)
        saw.exists_unasked = (here.folder / "home/.nemoclaw").exists()
        saw.applied = here("apply", file, "--yes")
        (workspace := here.agent_folder / "workspace").mkdir(exist_ok=True)
        (workspace / AWKWARD_NAME).write_text("mine")
        saw.secrets = here.secrets()

        saw.files_before = here.files()
        saw.verified = here("state", "verify", file)
        saw.captured = here("state", "capture", "-o", "a.json")
        saw.files_after = here.files()
        saw.again = here("apply", file)
        saw.files_after_again = here.files()

        here.nemoclaw("inference", "set", "--provider", "nvidia-prod", "--model", OTHER_MODEL)
        here.nemoclaw("team", "policy", "remove", "npm", "--yes")
        here("state", "capture", "-o", "b.json")
        saw.diff = operator("state", "diff", "a.json", "b.json", "--json")
        saw.drifted = here("state", "verify", file, "--json")
        saw.refused = here("apply", file, "--yes")
        saw.neighbour = here("apply", file, "--yes", "--sandbox", "second")

        saw.exported = here("state", "export", "-o", "export.yaml")
        saw.failed = there("apply", "export.yaml", "--yes", "--fault", "key-rejected")
        saw.elsewhere = there("apply", "export.yaml", "--yes")
        saw.verified_elsewhere = there("state", "verify", "export.yaml")

        saw.replaced = here("apply", file, "--yes", "--replace")
        here.nemoclaw("team", "stop")
        here.mark_as_pending()
        saw.stopped = here("state", "capture", "-o", "stopped.json")
    finally:
        here.remove()
        there.remove()
    saw.operator = operator
    return saw


def parts(saw, name):
    return json.loads((saw.folder / name).read_text())["parts"]


def test_apply_previews_and_does_nothing_unasked(saw):
    assert saw.unasked.code == 2
    assert saw.exists_unasked is False
    assert "Create the sandbox team" in saw.unasked.stdout and "--yes" in saw.unasked.stderr


def test_an_applied_sandbox_is_asserted_and_verifies(saw):
    assert saw.applied.code == 0
    assert saw.verified.code == 0
    assert "PASS: onboarding.policy.applied" in saw.applied.stdout
    assert "matches  messaging: telegram" in saw.verified.stdout
    assert "rehearsal://" in saw.verified.stdout


def test_applying_again_changes_nothing(saw):
    assert saw.again.code == 0 and "onboarding.run" not in saw.again.stdout
    before, after = saw.files_before, saw.files_after_again
    changed = {path.name for path in before | after if before.get(path) != after.get(path)}
    assert changed == {"last_sandbox"}, "OpenShell's note of the sandbox that was last used"


def test_capturing_and_verifying_change_no_file(saw):
    assert saw.captured.code == 0
    assert "last_sandbox" in {path.name for path in saw.files_before}
    assert saw.files_after == saw.files_before


def test_a_capture_has_the_digest_of_a_file_of_any_name(saw):
    digest = hashlib.sha256(b"mine").hexdigest()
    assert parts(saw, "a.json")["files"]["facts"] == {f"workspace/{AWKWARD_NAME}": digest}


def test_the_difference_names_just_what_was_changed(saw):
    changes = json.loads(saw.diff.stdout)["changes"]
    assert saw.diff.code == 1
    assert [(c["name"], c["kind"], c["after"]) for c in changes] == [
        ("inference.model", "changed", OTHER_MODEL),
        ("presets.npm", "lost", None),
    ]


def test_verify_names_just_what_has_drifted(saw):
    findings = json.loads(saw.drifted.stdout)["findings"]
    assert saw.drifted.code == 1
    assert [f["key"] for f in findings if f["state"] != "matches"] == ["model", "policyPresets"]


def test_apply_costs_no_sandbox_anything_unless_told_to(saw):
    assert saw.refused.code == 3 and "(sandbox-exists)" in saw.refused.stderr
    assert saw.neighbour.code == 3 and "(shared-route)" in saw.neighbour.stderr
    assert saw.replaced.code == 0 and "REPLACE the sandbox team" in saw.replaced.stdout
    assert f"inference.model: {OTHER_MODEL} -> {MODEL}" in saw.replaced.stdout


def test_a_failure_says_what_exists_now(saw):
    now = " ".join(saw.failed.stdout.partition("This exists now:")[2].split())
    assert saw.failed.code == 1
    assert "registry lacks team container none session in progress" in now


def test_an_export_applies_elsewhere_and_verifies(saw):
    onboarding = yaml.safe_load((saw.folder / "export.yaml").read_text())["spec"]["onboarding"]
    assert saw.exported.code == 0
    assert saw.elsewhere.code == 0
    assert saw.verified_elsewhere.code == 0
    assert onboarding["model"] == OTHER_MODEL
    assert onboarding["messaging"] == ["telegram"]
    assert "pypi" in onboarding["policyPresets"] and "npm" not in onboarding["policyPresets"]
    assert "unfinished onboarding" in saw.elsewhere.stdout, "of the attempt that failed"


def test_what_a_stopped_sandbox_hides_is_unknown_and_not_empty(saw):
    unknown = {name for name, part in parts(saw, "stopped.json").items() if "facts" not in part}
    assert saw.stopped.code == 3
    assert unknown == {"config", "files"}
    assert parts(saw, "stopped.json")["sandbox"]["facts"]["onboarding"] == "unfinished"


def test_nothing_written_or_said_holds_a_secret(saw):
    said = [ran.stdout + ran.stderr for ran in vars(saw).values() if hasattr(ran, "stdout")]
    everything = "\n".join([*said, text_under(saw.folder)])
    assert len(saw.secrets) > 2 and "TELEGRAM_BOT_TOKEN" in everything
    assert [secret for secret in saw.secrets if secret in everything] == []


def test_nothing_outlives_a_rehearsal_that_is_cleaned(saw):
    wait_until(lambda: saw.operator.leftovers() == [])  # its daemons notice within a moment


def test_apply_fails_a_sandbox_that_is_not_as_the_manifest_says(operator):
    file = operator.write("team.yaml", MANIFEST)
    ran = operator("apply", file, "--yes", "--json", "--fault", "extra-preset-applied")
    [scenario] = json.loads(ran.stdout)["scenarios"]
    failed = [check["id"] for check in scenario["checks"] if check["verdict"] == "FAIL"]
    assert ran.code == 1 and "onboarding.manifest.matches" in failed
    assert list(scenario["captures"]) == ["after-apply"]
    assert operator.leftovers() == []
