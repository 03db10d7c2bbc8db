import json
from importlib.resources import files
from pathlib import Path

import pytest
from pydantic import ValidationError

from seatrial.engine.errors import InputError
from seatrial.onboarding import load_manifest, translate
from seatrial.onboarding.loader import PROFILES

UPSTREAM = Path(__file__).parents[3] / "shared" / "upstream" / "manifests"
HEAD = "extends: cloud-nvidia-openclaw\nspec:\n  onboarding:\n"
TAIL = "Zq81" * 9  # joined to a prefix at run time, so that secret scanners pass this file


def problems(path):
    with pytest.raises(InputError) as raised:
        load_manifest(path)
    return str(raised.value).splitlines()


@pytest.mark.parametrize("agent", ["openclaw", "hermes"])
def test_bundled_profiles_run_on_any_base(agent):
    manifest = load_manifest(files("seatrial.onboarding") / f"profiles/cloud-nvidia-{agent}.yaml")
    found = translate(manifest)
    assert manifest.metadata.name == f"cloud-nvidia-{agent}"
    assert found.agent == agent
    assert found.provider == "nvidia"
    assert found.policy_tier == "balanced"
    assert found.setup == {}
    assert found.lacks == ()
    assert found.warnings == ()


@pytest.mark.skipif(not UPSTREAM.is_dir(), reason="NemoClaw's manifests are not in ../shared")
def test_nemoclaws_manifests_load_and_only_the_incomplete_ones_lack_something():
    lacking = {path.stem for path in UPSTREAM.iterdir() if translate(load_manifest(path)).lacks}
    assert lacking == {
        "openclaw-nvidia-brev-launchable",
        "openclaw-nvidia-slack",
        "openclaw-nvidia-token-rotation",
        "openclaw-openai-compatible",
    }


def test_the_document_stands_alone_and_loads_as_the_same_manifest(variant, write):
    manifest = load_manifest(variant(messaging=["slack"], features={"own": {"depth": [1, "no"]}}))
    document = manifest.document()
    assert list(document) == ["apiVersion", "kind", "metadata", "spec"]
    assert document["spec"]["onboarding"]["features"] == {"own": {"depth": [1, "no"]}}
    assert load_manifest(write(json.dumps(document), "copy.json")) == manifest


def test_a_manifest_is_frozen(variant):
    with pytest.raises(ValidationError, match="frozen"):
        load_manifest(variant()).spec.onboarding.agent = "hermes"


def test_letter_case_of_values_does_not_matter(variant):
    def load(case):
        keys = {"agent": case("hermes"), "messaging": [case("slack")]}
        keys |= {"policyPresets": [case("npm")], "features": {"webSearch": case("tavily")}}
        return load_manifest(variant(state={"credentialRefs": [case("nvidia_api_key")]}, **keys))

    assert load(str.upper) == load(str.lower)
    assert load(str.title) == load(str.lower)


@pytest.mark.parametrize("model", ["3.10", "3.1", "7", "no", "22:22", "2026-05-14", "Qwen/Qwen3"])
def test_a_model_keeps_its_spelling(write, model):
    assert load_manifest(write(f"{HEAD}    model: {model}\n")).spec.onboarding.model == model


def test_maps_merge_lists_replace_and_blank_keys_remove(write):
    write(f"{HEAD}    model: a\n    messaging: [slack]\n    gateway: {{port: 9000}}", "in/base.yml")
    child = "spec: {onboarding: {model: , messaging: [discord], gateway: {own: 1}}}"
    onboarding = load_manifest(write(f"extends: base.yml\n{child}", "in/m.yaml")).spec.onboarding
    assert onboarding.model is None
    assert onboarding.messaging == ("discord",)
    assert onboarding.gateway.port == 9000
    assert onboarding.gateway.model_extra == {"own": 1}


def test_every_problem_is_listed_where_it_was_written(write):
    write(f"{HEAD}    provider: nvidai\n    agent: overridden\n", "base.yaml")
    child = "    agent: hermes\n    messaging:\n      - slack\n      - telgram\n    lifecylce: x\n"
    assert problems(write(f"extends: base.yaml\nspec:\n  onboarding:\n{child}")) == [
        "m.yaml:7: spec.onboarding.messaging[1]: unknown value telgram. Did you mean telegram?",
        "m.yaml:8: spec.onboarding.lifecylce: unknown key. Did you mean lifecycle?",
        "base.yaml:4: spec.onboarding.provider: unknown value nvidai. Did you mean nvidia?",
    ]


def test_a_loop_names_its_files(write):
    write("\nextends: m.yaml", "other.yaml")
    assert problems(write("extends: other.yaml")) == [
        "other.yaml:2: extends: these files form a loop: m.yaml -> other.yaml -> m.yaml"
    ]


def test_the_length_of_a_chain_is_limited(write):
    paths = [write(f"extends: {n + 1}.yaml", f"{n}.yaml") for n in range(20)]
    assert problems(paths[0]) == ["15.yaml:1: extends: more than 16 files extend one another."]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "m.yaml:1: manifest: the file is empty"),
        ("- a", "m.yaml:1: manifest: the file is not a map"),
        ("kind: NemoClawInstance", "m.yaml:1: apiVersion: this key is required."),
        ("\nextend: x", "m.yaml:2: extend: unknown key. Did you mean extends?"),
        ("extends: gone.yaml", "m.yaml:1: extends: gone.yaml: no such file."),
        ("extends: [a, b]", "m.yaml:1: extends: must be one path"),
        ("extends: cloud-nvidia-hermis", "Did you mean cloud-nvidia-hermes"),
        (f"{HEAD}    policy_tier: open", "policy_tier: unknown key. Did you mean policyTier"),
        (f"{HEAD}    switchTo: {{modle: x}}", "switchTo.modle: unknown key. Did you mean model?"),
        (f"{HEAD}    messaging: slack", "m.yaml:4: spec.onboarding.messaging: must be a list"),
        (f"{HEAD}    features: [a]", "features: must be a map"),
        (f"{HEAD}    features: {{webSearch: brav}}", "Did you mean brave?"),
        (f"{HEAD}    gateway: {{port: 80}}", "port: must be a whole number from 1024"),
        (f"{HEAD}    model: two words", "model: a model ID has only"),
        (f"{HEAD}    endpointUrl: localhost:8000", "endpointUrl: must be an http"),
        (f"{HEAD}    endpointUrl: http://a.test/?v=1", "endpointUrl: must be an http"),
        (f"{HEAD}    sandboxName: a--b", "sandboxName: must be 1 to 19"),
        (f"{HEAD}    sandboxName: status", "status is a nemoclaw command"),
        (f"{HEAD}    features: {{a: [{{suiteIds: []}}]}}", "a[0].suiteIds: this is test vocab"),
    ],
)
def test_a_mistake_is_explained(write, text, expected):
    assert expected in "\n".join(problems(write(text)))


@pytest.mark.parametrize(
    ("keys", "secret"),
    [
        ({"apiKey": "plainword"}, "plainword"),
        ({"features": {"deep": [{"BOT_TOKEN": "plainword"}]}}, "plainword"),
        ({"gateway": {"password": 918273}}, "918273"),
        ({"state": {"secret": ["plainword"]}}, "plainword"),
        ({"model": "nvapi-" + TAIL}, TAIL),
        ({"agent": "nvapi-plainword"}, "plainword"),
        ({"agent": TAIL}, TAIL),
        ({TAIL: "misplaced"}, TAIL),
        ({"features": {"nvapi-" + TAIL: True}}, TAIL),
        ({"features": {"note": "use xoxb-" + TAIL}}, TAIL),
        ({"features": {"bot": "123456789:" + TAIL}}, TAIL),
        ({"features": {"url": "https://a.test/?api_key=plainword"}}, "plainword"),
        ({"endpointUrl": "https://me:plainword@a.test/v1"}, "plainword"),
        ({"state": {"credentialRefs": ["nvapi-" + TAIL]}}, TAIL),
        ({"state": {"credentialRefs": [TAIL]}}, TAIL),
        ({"state": {"credentialRefs": ["BRAVE_API_KEY=plainword"]}}, "plainword"),
    ],
)
def test_a_secret_is_refused_once_and_never_repeated(variant, keys, secret):
    [problem] = problems(variant(**keys))
    assert problem.startswith("m.yaml:")
    assert secret not in problem


def test_a_secret_is_refused_even_where_another_file_overrides_it(write):
    write(f"{HEAD}    model: nvapi-{TAIL}", "base.yaml")
    [problem] = problems(write("extends: base.yaml\nspec: {onboarding: {model: fine}}"))
    assert problem.startswith("base.yaml:4: spec.onboarding.model: this value looks like a raw")


def test_what_only_resembles_a_secret_is_accepted(variant):
    features = {"maxToken": 4096, "token": " ", "job": "task-with-a-rather-long-name", "at": "a@b"}
    assert (
        load_manifest(variant(features=features)).spec.onboarding.features.model_extra == features
    )


def test_encodings_line_ends_and_letter_case_do_not_change_a_manifest(write):
    clean = (PROFILES / "cloud-nvidia-openclaw.yaml").read_text()
    path = write(clean)
    expected = load_manifest(path)
    shouted = clean.replace(": openclaw", ": OpenClaw").replace(": nvidia", ":\tNVIDIA ")
    assert shouted != clean
    for encoding in ("utf-8-sig", "utf-16", "utf-16-be"):
        path.write_text(shouted, encoding, newline="\r\n")
        assert load_manifest(path) == expected


def test_only_the_path_of_an_endpoint_keeps_its_case(variant):
    manifest = load_manifest(variant(endpointUrl="HTTPS://Models.Example/V1"))
    assert manifest.spec.onboarding.endpoint_url == "https://models.example/V1"
