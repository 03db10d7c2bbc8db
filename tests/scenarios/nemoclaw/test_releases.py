"""The scenarios on both releases that the stand-in plays. test_scenarios.py has NVIDIA's."""

import json

import pytest

from seatrial.engine.planning.catalog import Catalog
from seatrial.scenarios.nemoclaw import pack
from seatrial.scenarios.nemoclaw.rehearsal import releases, stand_in
from seatrial.scenarios.nemoclaw.rehearsal.releases import CURRENT, OLDER, default_release
from support import BASELINE, KEY_FREE

PATHS = {CURRENT: "attached-provider", OLDER: "shared-route"}


def playing(release):
    return "--set", f"nemoclaw.rehearsal_release={release}"


@pytest.mark.parametrize("release", PATHS)
@pytest.mark.slow
def test_the_key_free_baseline_passes_and_removes_only_its_own_volume(user, release):
    theirs = "nemoclaw-openclaw-state-v1-my-assistant"
    volumes = user.folder / "lab/nemoclaw/volumes"
    volumes.mkdir(parents=True)
    (volumes / theirs).touch()
    (user.folder / "lab/.seatrial-rehearsal").touch()
    ran = user("run", KEY_FREE, "--target", "rehearsal://lab", *playing(release))
    assert ran.code == 0
    build = ran.scenario["build"]
    assert build["nemoclaw"] == release
    assert build["inference"] == PATHS[release]
    assert build["image"].startswith("ghcr.io/" if release == CURRENT else "sha256:")
    assert ("runs a published image" in ran.stdout) == (release == CURRENT)
    assert [path.name for path in volumes.iterdir()] == [theirs]


@pytest.mark.slow
@pytest.mark.parametrize("release", PATHS)
def test_a_route_that_differs_from_the_registry_is_caught(user, release):
    ran = user("run", "--fault", "route-differs-from-registry", *playing(release))
    assert ran.scenario["build"]["nemoclaw"] == release
    assert list(ran.checks("FAIL")) == ["onboarding.provider.configured"]


@pytest.mark.slow
def test_a_suite_for_a_removed_feature_is_blocked(user):
    suites = ("--suite", "snapshot", "--suite", "security.shields")
    ran = user("run", BASELINE, "--target", "rehearsal", *suites, *playing(CURRENT))
    assert ran.code == 3
    assert {check["reason"] for check in ran.checks("BLOCKED").values()} == {"removed-feature"}


@pytest.mark.slow
def test_an_unknown_release_is_refused(user):
    ran = user("run", BASELINE, "--target", "rehearsal", *playing("0.0.7"))
    assert ran.code == 2
    assert "0.0.145 or 0.0.113" in ran.stderr


@pytest.mark.parametrize(
    ("faults", "suites", "agent", "release"),
    [
        ([], ["suite.smoke"], "openclaw", releases.DEFAULT),
        ([], ["suite.smoke", "suite.snapshot"], "openclaw", OLDER),
        ([], ["suite.inference-switch"], "openclaw", OLDER),
        ([], ["suite.inference-switch"], "hermes", releases.DEFAULT),
        (["route-keeps-callers-model"], [], "openclaw", OLDER),
        (["provider-not-attached"], ["suite.snapshot"], "openclaw", CURRENT),
    ],
)
def test_the_default_release_has_what_the_run_needs(faults, suites, agent, release):
    assert default_release(faults, suites, agent) == release


def test_what_only_one_release_has_is_a_fault_or_a_suite():
    known = {fault.name for fault in pack.faults} | {part.id for part in pack.parts}
    known |= {suite.id for entry in Catalog([pack]).entries for suite in entry.suites}
    named = {name.rpartition(":")[2] for text in releases._ONLY.values() for name in text.split()}
    assert named <= known


def version_played(folder, release):
    with stand_in(folder, [], {}, settings={releases.SETTING: release}):
        return json.loads((folder / "existing/package.json").read_text())["version"]


def test_a_folder_keeps_its_release(tmp_path):
    assert version_played(tmp_path, CURRENT) == CURRENT
    assert version_played(tmp_path, OLDER) == CURRENT


def test_a_folder_that_names_no_release_is_the_older_one(tmp_path):
    (tmp_path / "secrets.json").write_text('{"NVIDIA_INFERENCE_API_KEY": "nvapi-kept"}')
    assert version_played(tmp_path, CURRENT) == OLDER
