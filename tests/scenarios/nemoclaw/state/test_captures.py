"""Comparing, verifying and exporting captures, and what a capture may show."""

import json

import pytest

from seatrial.console.nemoclaw.state_views import difference_view
from seatrial.engine import InputError, UsageError
from seatrial.scenarios.nemoclaw.apply.desired_state import DesiredState
from seatrial.scenarios.nemoclaw.state.capture import PARTS, read_capture
from seatrial.scenarios.nemoclaw.state.difference import compare, group_changes
from seatrial.scenarios.nemoclaw.state.drift import find_drift, same_endpoint
from seatrial.scenarios.nemoclaw.state.export import export_manifest
from seatrial.scenarios.nemoclaw.state.normalisation import SecretFilter, settings_of

EMPTY_FILE = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"


def changes(before, after):
    return {change.name: change.kind for change in group_changes(compare(before, after)).changes}


def drift(path, capture):
    desired = DesiredState.read(path)
    return find_drift(desired.choices, desired.sandbox, capture)


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ({}, {}),
        ({"files": {"workspace/note.md": None}}, {"files.workspace/note.md": "lost"}),
        ({"files": {"workspace/note.md": EMPTY_FILE}}, {"files.workspace/note.md": "lost"}),
        ({"files": {"workspace/note.md": "b" * 64}}, {"files.workspace/note.md": "changed"}),
        ({"config": {"channels": None, "channels.a": "1"}}, {"config.channels.a": "added"}),
        ({"policy": {"network.pypi": None}}, {"policy.network.pypi": "lost"}),
        ({"policy": {"network.pypi": None}, "presets": {"pypi": None}}, {"presets.pypi": "lost"}),
        (
            {"inference": {"model": "two"}, "route": {"model": "three"}},
            {"inference.model": "changed", "route.model": "changed"},
        ),
    ],
)
def test_a_change_is_named_once_unless_the_places_disagree(capture, after, expected):
    assert changes(capture(), capture(**after)) == expected


def test_the_policy_summary_is_listed_under_a_preset_only_if_one_changed(capture):
    summary = "workspace/POLICY.md"
    before, rewritten = capture(files={summary: "a"}), {summary: "b"}
    after = capture(files=rewritten, presets={"npm": None})
    assert changes(before, after) == {"presets.npm": "lost"}
    assert changes(before, capture(files=rewritten)) == {f"files.{summary}": "changed"}
    assert f"files.{summary}" in changes(before, capture(presets={"npm": None}))


def test_a_runs_capture_compares_with_the_users_own(capture):
    def taken(host):
        return capture(inference={"endpoint": f"http://{host}"}, files={"workspace/10.0.0.1": "a"})

    shared = taken("10.0.0.1").redacted(lambda text: text.replace("10.0.0.1", "[private-host]"))
    assert "10.0.0.1" not in str(shared)
    assert changes(shared, taken("10.0.0.1")) == {}
    assert changes(taken("10.0.0.1"), shared) == {}
    assert changes(shared, taken("10.0.0.2")) == {"inference.endpoint": "changed"}


def test_two_unknowns_are_not_the_same_and_an_unknown_is_no_loss(capture):
    blind = capture(files="the sandbox is stopped")
    for difference in (compare(blind, blind), compare(capture(), blind)):
        assert difference.verdict == "unknown"
        assert difference.changes == []
        assert list(difference.unknown) == ["files"]


def test_losses_are_shown_first(capture):
    after = capture(programs={"nemoclaw": "0.0.115"}, files={"workspace/note.md": None})
    assert [line.text for line in difference_view(compare(capture(), after))] == [
        "Different: 2 changes, 1 of them a loss.",
        "LOST     files.workspace/note.md: was aaaaaaaaaaaa…",
        "changed  programs.nemoclaw: 0.0.114 -> 0.0.115",
    ]


@pytest.mark.parametrize(
    ("key", "change"),
    [
        ("sandboxName", {"image": {"id": None}}),
        ("sandboxName", {"sandbox": {"onboarding": "unfinished"}}),
        ("agent", {"sandbox": {"agent": "hermes"}}),
        ("provider", {"route": {"provider": "ollama-local"}}),
        ("model", {"inference": {"model": "two"}}),
        ("model", {"route": {"model": None}}),
        ("model", {"config": {"agents.defaults.model.primary": "inference/two"}}),
        ("policyTier", {"presets": {"tier": "open"}}),
        ("policyPresets", {"presets": {"mine": "custom #1"}}),
        ("policyPresets", {"policy": {"network.brew": None}}),
        ("policyPresets", {"policy": {"network.github": "github.com #1"}}),
        ("policyPresets", {"policy": {"network.anything": "** #1"}}),
        ("messaging", {"channels": {"slack": "enabled"}}),
        ("messaging", {"config": {"channels.slack.enabled": "true"}}),
        ("webSearch", {"sandbox": {"web_search": "brave"}}),
        ("credentialRefs", {"credentials": {"nvidia-prod.NVIDIA_INFERENCE_API_KEY": None}}),
    ],
)
def test_drift_in_any_one_place_fails(capture, manifest, key, change):
    assert drift(manifest(), capture()).verdict == "PASS"
    found = drift(manifest(), capture(**change))
    assert found.verdict == "FAIL"
    assert [finding.key for finding in found.findings if finding.drifted] == [key]


@pytest.mark.parametrize("part", [part for part in PARTS if part not in ("programs", "files")])
def test_a_part_that_was_not_read_never_verifies(capture, manifest, part):
    assert drift(manifest(), capture(**{part: "it is down"})).verdict == "BLOCKED"


@pytest.mark.parametrize(
    ("written", "recorded", "same"),
    [
        ("https://a.example:443/v1/", "https://a.example/v1", True),
        ("http://localhost:81/v1/chat/completions", "http://host.openshell.internal:81/v1", True),
        ("https://a.example:80/v1", "https://a.example/v1", False),
        ("https://a.example/v1", "https://a.example/v2", False),
    ],
)
def test_an_endpoint_is_compared_as_nemoclaw_records_it(written, recorded, same):
    assert same_endpoint(written, recorded) is same


def test_an_export_says_what_it_cannot_cover(capture):
    assert export_manifest(capture())[1] == []
    text, gaps = export_manifest(
        capture(presets={"mine": "custom #1"}, channels={"teams": "enabled"})
    )
    assert "mine" not in text
    assert "mine too" in str(gaps)
    assert "teams too" in str(gaps)
    for change in ({"inference": {"provider": "gemini-api"}}, {"channels": "it is damaged"}):
        with pytest.raises(UsageError, match="cannot be exported"):
            export_manifest(capture(**change))


def test_no_value_of_a_configuration_shows_unless_it_is_known_to_be_harmless(monkeypatch):
    long, shaped, ours = "q7" * 16, "nvapi-" + "z9" * 20, "plain words of mine"
    monkeypatch.setenv("MY_API_KEY", ours)
    document = {
        "env": {"DB_PW": "hunter2", "PIN": 904417, "OTHER": long, shaped: True},
        "servers": [{"args": ["--key", long], "baseUrl": "https://me:hunter2@a.example"}],
        "tokens": {"botToken": "openshell:resolve:env:v7_TELEGRAM_BOT_TOKEN", "apiKey": long},
        "model": {"name": shaped, "id": ours, "primary": "inference/one"},
    }
    hide = SecretFilter()
    facts = {hide(name): hide(value) for name, value in settings_of(document).items()}
    assert [s for s in ("hunter2", "904417", long, shaped, ours) if s in str(facts)] == []
    assert facts["env.DB_PW"] == "(hidden)", "its fingerprint could be guessed"
    assert facts["tokens.botToken"] == "(placeholder for TELEGRAM_BOT_TOKEN)"
    assert facts["model.primary"] == "inference/one"
    assert settings_of({"apiKey": long}) != settings_of({"apiKey": long.upper()})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_capture_is_read_back_however_a_shell_saved_it(capture, tmp_path, encoding):
    taken = capture(config="it is stopped")
    text = json.dumps(taken.document(), indent=1)
    (path := tmp_path / "a.json").write_text(text, encoding, newline="\r\n")
    assert read_capture(path) == taken


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"schema_version": 1', '"schema_version": 2', "Upgrade seatrial"),
        ("NemoClawState", "Other", "so it is no capture"),
        ('"parts": {', '"parts": {,', "a.json:1: this is not JSON"),
        ('"image"', '"route"', "a key is there twice"),
        ('"image"', '"picture"', "parts.picture: there is no such part"),
        ('{"facts": {}}', "{}", "parts.channels.facts: must be an object"),
        ('"held"', "1", "must be text"),
    ],
)
def test_a_damaged_capture_is_refused(capture, tmp_path, old, new, words):
    (path := tmp_path / "a.json").write_text(json.dumps(capture().document()).replace(old, new))
    with pytest.raises(InputError, match=words):
        read_capture(path)
