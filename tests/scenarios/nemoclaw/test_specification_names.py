"""The names of NemoClaw's test specification work wherever a user would type them."""

import json
import re

import pytest

from seatrial.engine import InputError, Suite, UsageError
from seatrial.engine.planning.catalog import load_catalog
from seatrial.engine.planning.matrix import Matrix
from seatrial.engine.planning.selection import select
from seatrial.onboarding import load_manifest, translate
from seatrial.onboarding.loader import PROFILES
from seatrial.scenarios.nemoclaw import pack
from support import SHARED, needs_shared

PLATFORMS = {
    "ubuntu-local": "ubuntu",
    "macos-local": "macos",
    "wsl-local": "wsl",
    "gpu-runner": "gpu",
    "brev-launchable": "brev",
    "dgx-spark": "spark",
}
PROFILE_IDS = {
    "cloud-openclaw": "cloud-nvidia-openclaw",
    "cloud-hermes": "cloud-nvidia-hermes",
    "cloud-nvidia-openclaw-with-brave": "cloud-nvidia-openclaw-brave",
    "onboard-local-ollama-openclaw": "local-ollama-openclaw",
}


@pytest.fixture(scope="module")
def catalog():
    return load_catalog()


def ids(catalog, *names, where=()):
    return [entry.id for entry in select(catalog, names, where)]


@pytest.mark.parametrize(
    ("key", "alias", "value"),
    [
        *(("platform", *pair) for pair in PLATFORMS.items()),
        *(("onboarding", *pair) for pair in PROFILE_IDS.items()),
        ("base", "base-macos-repo-docker", "macos-repo-docker"),
        ("runtime", "docker-missing", "docker-missing"),
    ],
)
def test_a_name_selects_the_same_alone_with_where_and_in_the_console(catalog, key, alias, value):
    wanted = ids(catalog, where=[f"{key}={value}"])
    assert ids(catalog, where=[f"{key}={alias}"]) == ids(catalog, alias.upper()) == wanted
    assert {entry.id for entry in Matrix(catalog).narrow(f"{key}={alias} ")} == set(wanted)
    assert Matrix(catalog).narrow(alias)


def test_the_parts_of_an_id_may_be_aliases(catalog):
    assert ids(catalog, "base-ubuntu-repo-docker__cloud-openclaw") == ids(
        catalog, "ubuntu-repo-cloud-openclaw"
    )
    assert ids(catalog, "wsl-repo-docker__cloud-hermes") == ["wsl-repo-docker__cloud-nvidia-hermes"]
    assert "macos-repo-docker__cloud-nvidia-openclaw" in ids(catalog, "*__cloud-openclaw")


@pytest.mark.parametrize(
    ("name", "advice"), [("smoke", "--where suite=smoke"), ("hermes", "--where agent=hermes")]
)
def test_a_wider_or_ambiguous_word_selects_nothing_and_names_the_option(catalog, name, advice):
    with pytest.raises(UsageError, match=advice):
        select(catalog, [name])


def manifest(tmp_path, parent, setup="{}"):
    (file := tmp_path / "mine.yaml").write_text(f"extends: {parent}\nspec:\n  setup: {setup}\n")
    return load_manifest(file)


def test_a_manifest_extends_a_profile_by_any_of_its_names(catalog, tmp_path):
    profiles = {entry.onboarding for entry in catalog.entries if entry.pack is pack}
    bundled = [each for each in profiles if (PROFILES / f"{each.id}.yaml").exists()]
    names = {alias: each for each in bundled for alias in each.aliases}
    assert names.keys() > PROFILE_IDS.keys()
    for alias, profile in names.items():
        assert manifest(tmp_path, alias) == load_manifest(profile.manifest)


def test_a_manifest_takes_the_names_of_a_base(tmp_path):
    def setup(text):
        return translate(manifest(tmp_path, "cloud-openclaw", text)).setup

    assert setup("{platform: Brev-Launchable, install: launchable, runtime: docker-running}") == {
        "os": "ubuntu",
        "execution_target": "remote",
        "install": "launchable",
        "daemon": "running",
    }
    assert setup("{platform: dgx-spark}")["gpu"] == "cdi"
    assert all("os" in setup(f"{{platform: {name}}}") for name in PLATFORMS)
    with pytest.raises(
        InputError, match=r"mine.yaml:3: spec.setup.platform: .* one of ubuntu-local"
    ):
        setup("{platform: ubuntu-locl}")


def test_a_job_matrix_takes_the_runner_requirements(user):
    words = "gpu-runner", "brev-launchable", "--without", "brev-api-token"
    ran = user("ci", "matrix", *words, "--runner", "self-hosted-gpu=a100")
    jobs = json.loads(ran.stdout)["include"]
    assert all(job["scenarios"].startswith("gpu-") and "a100" in job["runner"] for job in jobs)


@needs_shared
def test_every_name_in_the_specification_resolves(catalog):
    text = (SHARED / "spec/layered-e2e-model.txt").read_text()

    def section(start, end):
        return text.partition(start)[2].partition(end)[0]

    def listed(start, end):
        names = re.findall(r"(?m)^ *(?:[•-] )?([a-z][a-z0-9._-]+):?$", section(start, end))
        assert names
        return names

    dimensions = re.findall(r"• (\w+): (.*)", section("these dimensions:", "Current scenario IDs"))
    terms = [f"{key}={name}" for key, names in dimensions for name in names.split(", ")]
    terms += [
        f"runner={name}" for name in re.findall(r"- (\S+)", section("base_scenarios:\n", "This"))
    ]
    terms += [f"assertion={name}" for name in listed("groups:\n\nonboarding_assertions:", "Each")]
    assert len(terms) > 25
    for term in (*terms, "expected_state=cloud-openclaw-ready"):
        assert ids(catalog, where=[term])
    for name in (
        *listed("Current scenario IDs include:", "The current model"),
        *listed("Example base IDs:", "This layer"),
        *listed("Example onboarding IDs:", "This layer"),
    ):
        assert ids(catalog, name)
    suites = listed("should include at least:", "Feature") + listed("suite families:\n", "2. Move")
    for name in (*suites, "credentials", *(f"platform.{p}" for p in ("gpu", "brev", "spark"))):
        assert catalog.part(Suite, name, pack, "the test")
