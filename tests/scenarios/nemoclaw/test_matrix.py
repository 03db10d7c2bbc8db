"""What the matrix holds, what it refuses, and where it cannot run."""

import json

import pytest
import yaml

from seatrial.engine import PlanError
from seatrial.engine.authoring.parts import Suite
from seatrial.engine.planning.catalog import Catalog
from seatrial.engine.planning.compiler import PlanOptions, compile_plan
from seatrial.engine.planning.selection import select
from seatrial.scenarios.nemoclaw import pack
from seatrial.scenarios.nemoclaw.environment import bases
from support import BASELINE, SHARED, needs_shared

CATALOG = Catalog([pack])
SUITES = [part for part in pack.parts if isinstance(part, Suite)]


def plan(name, **options):
    return compile_plan(CATALOG, select(CATALOG, [name]), PlanOptions(**options)).scenarios[0]


def test_every_base_profile_and_suite_is_in_a_scenario_and_no_pair_is_redundant():
    entries = [entry for entry in CATALOG.entries if "explore" not in entry.axes]
    profiles = {entry.onboarding for entry in entries}
    assert {entry.base for entry in entries} == set(bases.BASES)
    assert len(bases.BASES) == 10
    assert {suite for entry in entries for suite in entry.suites} == set(SUITES)
    assert len(entries) < len(bases.BASES) + len(profiles)


def test_every_scenario_that_must_succeed_ends_with_a_turn():
    reversible = [[s.id for s in entry.suites if not s.irreversible] for entry in CATALOG.entries]
    assert {suites[-1] for suites in reversible if suites} == {"suite.agent-turn"}


@pytest.mark.parametrize("suite", ["inference-switch", "sandbox.lifecycle", "rebuild"])
def test_a_suite_that_changes_the_sandbox_runs_on_both_agents(suite):
    entries = [e for e in CATALOG.entries if f"suite.{suite}" in [each.id for each in e.suites]]
    assert {entry.onboarding.axes["agent"] for entry in entries} == {"hermes", "openclaw"}


def test_no_check_is_in_two_suites():
    users = {}
    for suite in SUITES:
        assert suite.requires_state
        for step in suite.checks:
            users.setdefault(step.id, []).append(suite.id)
    assert {name: found for name, found in users.items() if len(found) > 1} == {}


@needs_shared
def test_the_specifications_and_upstreams_names_resolve():
    upstream = yaml.safe_load((SHARED / "upstream/scenarios.yaml").read_text())
    assert len(upstream["test_plans"]) == 19
    for name in upstream["test_plans"]:
        assert plan(name).id == name
    for name, row in upstream["setup_scenarios"].items():
        assert plan(name).id == row.get("alias_for_plan", plan(name).id)
    lines = (SHARED / "spec/layered-e2e-model.txt").read_text().split()
    specified = {word for word in lines if word.startswith("suite.") and word[-1].isalpha()}
    assert len(specified) >= 25
    assert specified - {suite.id for suite in SUITES} == set()
    for name in yaml.safe_load((SHARED / "upstream/suites.yaml").read_text())["suites"]:
        assert CATALOG.part(Suite, name, pack, "upstream") in SUITES


@needs_shared
@pytest.mark.parametrize(
    ("name", "manifest"),
    [
        ("gpu-repo-local-ollama-openclaw", "openclaw-ollama-gpu"),
        ("macos-repo-cloud-openclaw", "openclaw-nvidia-macos"),
        ("*__openai-compatible-openclaw", "openclaw-openai-compatible"),
        ("*-resume-after-interrupt", "openclaw-nvidia-resume"),
        ("ubuntu-invalid-nvidia-key-negative", "openclaw-nvidia-invalid-key"),
        ("*-missing-presets", "openclaw-nvidia-policy-custom-missing-presets"),
    ],
)
def test_upstreams_manifests_fit_their_scenarios(name, manifest):
    assert (
        plan(name, manifest=SHARED / f"upstream/manifests/{manifest}.yaml").manifest
        == f"{manifest}.yaml"
    )


def test_a_suite_can_be_named_without_its_prefix():
    for suite in SUITES:
        assert CATALOG.part(Suite, suite.id.removeprefix("suite."), pack, "--suite") is suite


def test_a_supported_pair_that_is_not_listed_can_be_asked_for():
    composed = plan("wsl-repo-docker__cloud-nvidia-hermes")
    assert composed.id not in [entry.id for entry in CATALOG.entries]
    assert {"suite.hermes-health", "suite.platform.wsl"} <= {suite.id for suite in composed.suites}


@pytest.mark.parametrize(
    "variant",
    [
        *("resume-after-interrupt", "repair-existing-config", "token-rotation"),
        *("double-same-provider", "double-provider-switch", "discord", "slack"),
        *("custom-policies", "policy-custom-missing-presets"),
    ],
)
def test_a_key_free_variant_has_the_suites_of_its_nvidia_profile(variant):
    key_free = plan(f"ubuntu-repo-docker__openai-compatible-openclaw-{variant}")
    assert key_free.id not in [entry.id for entry in CATALOG.entries]
    assert key_free.manifest.startswith("openai-compatible-openclaw")
    assert key_free.suites == plan(f"ubuntu-repo-docker__cloud-nvidia-openclaw-{variant}").suites


@pytest.mark.parametrize(
    ("name", "why"),
    [
        ("macos-repo-docker__local-ollama-openclaw", "needs a runner with nvidia-gpu"),
        (
            "ubuntu-repo-no-docker__cloud-nvidia-openclaw-token-rotation",
            "Choose a base with Docker",
        ),
        ("ubuntu-upgrade-from-version-docker__cloud-nvidia-openclaw-invalid-key", "has a sandbox"),
    ],
)
def test_an_unsupported_pair_is_refused_when_it_is_planned(name, why):
    with pytest.raises(PlanError, match=why):
        plan(name)


def test_no_suite_can_follow_the_one_that_destroys_the_sandbox():
    assert len(plan(BASELINE, suites=["security.shields", "sandbox.operations"]).suites) == 2
    with pytest.raises(PlanError, match=r"name it after suite\.security\.shields"):
        plan(BASELINE, suites=["sandbox.operations", "security.shields"])


def test_a_manifest_must_have_what_its_scenario_tests(tmp_path):
    (tmp_path / "m.yaml").write_text("extends: cloud-nvidia-openclaw\n")
    for name, lack in (
        ("*-openclaw-slack", "the channel slack"),
        ("*-provider-switch", "the lifecycle"),
    ):
        with pytest.raises(PlanError, match=f"lacks {lack}"):
            plan(name, manifest=tmp_path / "m.yaml")


def test_the_wrong_hardware_is_blocked_with_the_runner_that_is_needed(user):
    user.install("uname", "case $1 in -s) echo Linux;; -m) echo x86_64;; *) echo plain;; esac")
    user.install("nvidia-smi", "exit 9")
    ran = user("doctor", "--where", "platform=macos,wsl,gpu,brev,spark", "--json")
    remedies = {
        row["id"].partition("-")[0]: " ".join(
            p["remedy"] for p in row["problems"] if p["reason"] == "wrong-platform"
        )
        for row in json.loads(ran.stdout)["scenarios"]
    }
    runners = {
        "macos": "macOS runner",
        "wsl": "WSL 2",
        "gpu": "GPU runner",
        "brev": "Brev",
        "dgx": "DGX Spark",
    }
    assert ran.code == 3
    assert [name for name, runner in runners.items() if runner not in remedies[name]] == []


def test_a_base_passes_although_its_installer_fails_to_onboard(user):
    options = ("--fault", "key-rejected", "--until", "environment")
    assert user("run", "ubuntu-curl-docker__*", *options).code == 0


def test_a_moving_ref_is_resolved_once_in_a_run(user):
    names = ("ubuntu-curl-docker__cloud-nvidia-openclaw", "ubuntu-curl-docker__cloud-nvidia-hermes")
    ran = user("run", *names, "--target", "rehearsal", "--until", "environment", "--jobs", "1")
    assert [scenario["build"]["commit"] for scenario in ran.result["scenarios"]] == ["b" * 40] * 2
    assert sum(file.read_text().count("commits/lkg") for file in ran.folder.rglob("*.log")) == 1


LATER_RELEASE = f"""
from seatrial.engine import Alteration, Fault, Pack
changes = [
    Alteration("--help", r".*(shields|snapshot).*\\n", ""),
    Alteration("shields status", r"(?s).+", "Unknown action: shields", status=1),
    Alteration("sandboxes.json", r'"policies": \\[[^]]*\\]', '"other": 1'),
    Alteration("policy list", " brew ", " brew-balanced "),
]
pack = Pack("later", [], faults=[Fault("later-release", "", "{BASELINE}", alters=changes)])
"""


def test_in_a_later_release_removed_features_block_and_moved_facts_are_found(user):
    options = ("--pack", user.write("later.py", LATER_RELEASE), "--fault", "later-release")
    ran = user("run", *options, "--suite", "security-shields", "--suite", "snapshot")
    assert ran.code == 3
    assert "onboarding.policy.applied" in ran.checks("PASS")
    features = [c for c in ran.scenario["checks"] if c["suite"] and "state-intact" not in c["id"]]
    assert {(c["verdict"], c["reason"]) for c in features} == {("BLOCKED", "removed-feature")}
