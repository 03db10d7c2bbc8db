"""What users have stored must open whole in every later version. The samples are never edited."""

import json
import shutil
from pathlib import Path

import pytest
import yaml

from seatrial.engine.frontend.request import Request
from seatrial.engine.journal.reader import read_run
from seatrial.engine.planning.sharding import read_timings
from seatrial.engine.reports.documents import result_document
from seatrial.onboarding.loader import load_manifest
from seatrial.scenarios.nemoclaw.state.capture import read_capture

SAMPLES = Path(__file__).with_name("formats-1")
PACK = ("--pack", SAMPLES / "sample_pack.py")


def cut_to(now, then):
    """Without the keys that have been added since."""
    if isinstance(then, dict):
        return {key: cut_to(now[key], then[key]) for key in then}
    if isinstance(then, list):
        return [cut_to(*pair) for pair in zip(now, then, strict=True)]
    return now


@pytest.mark.parametrize("name", ["shard", "checklist"])
def test_a_run_gives_the_result_that_it_gave_then(name):
    then = yaml.safe_load((SAMPLES / name / "result.yaml").read_text())
    assert cut_to(result_document(read_run(SAMPLES / name)), then) == then


def test_a_shard_merges_and_gives_timings(user):
    merged = user("merge", SAMPLES / "shard").result
    assert [s["verdict"] for s in merged["scenarios"]] == ["FAIL", "NOT_EXECUTED"]
    assert list(read_timings(SAMPLES / "checklist/result.yaml")) == ["sample__by-hand"]


def test_a_filled_in_form_imports(user):
    ran = user("checklist", "sample__by-hand", *PACK, "--import", SAMPLES / "form.md")
    assert ran.code == 0
    assert ran.checks("PASS")["sample.looks"]["observed"] == "It is lit."


def test_a_kept_instance_is_reused_and_cleaned_up(user):
    text = (SAMPLES / "ledger.jsonl").read_text().replace("/example/w", str(user.folder))
    run_id = json.loads(text.splitlines()[0])["run_id"]
    ledgers = Path(user.env["XDG_STATE_HOME"]) / "seatrial/ledgers"
    ledgers.mkdir(parents=True)
    (ledgers / f"{run_id}.jsonl").write_text(text.replace("/example/home", str(user.home)))
    shutil.copy(PACK[1], user.folder)
    thing = user.folder / user.write("thing", "")
    assert user("run", "--reuse", run_id).code == 0
    assert thing.exists()
    assert user("clean", run_id).code == 0
    assert not thing.exists()
    assert user.leftovers() == []


def test_settings_load(engine, user, monkeypatch):
    shutil.copy(SAMPLES / "settings.toml", user.folder / "seatrial.toml")
    monkeypatch.chdir(user.folder)
    settings = Request().settings
    names = ("install", "allow_blocked", "theme", "deadlines.cleanup", "nemoclaw.timeout")
    assert [settings.values[name] for name in names] == [
        "existing",
        ("no-docker",),
        "light",
        120,
        900,
    ]
    assert settings.values["hosts.hermes.command"] == "hermes-next"
    assert settings.warnings == []
    assert settings.keys == {"launch": "R"}
    assert settings.targets == {"gpu": "ssh://gpu-box"}
    assert settings.secrets == {"NVIDIA_INFERENCE_API_KEY": "KEY_FOR_TESTS"}


def test_a_manifest_loads():
    onboarding = load_manifest(SAMPLES / "manifest.yaml").spec.onboarding
    assert onboarding.agent == "openclaw"
    assert onboarding.provider == "nvidia"


def test_a_capture_keeps_every_fact():
    stored = json.loads((SAMPLES / "capture.json").read_text())["parts"]
    assert read_capture(SAMPLES / "capture.json").parts == {
        k: v["facts"] for k, v in stored.items()
    }
