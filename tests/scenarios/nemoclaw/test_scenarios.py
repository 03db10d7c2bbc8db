"""Scenarios on the stand-in and on this machine."""

import base64
import json
import re
from pathlib import Path

import pytest

from seatrial.clients.targets import LocalTarget
from seatrial.scenarios.nemoclaw.rehearsal.standin.containers import Container
from seatrial.scenarios.nemoclaw.rehearsal.standin.core import world
from seatrial.scenarios.nemoclaw.rehearsal.standin.machine import build, serve_docker
from support import BASELINE, HERMES, NEGATIVE, SHARED, needs_shared, text_under

pytestmark = pytest.mark.slow

REHEARSAL = ("--target", "rehearsal")
EXISTING = ("--install", "existing")
RELEASE = Path("/etc/os-release")
needs_debian = pytest.mark.skipif(
    not (RELEASE.exists() and re.search("debian|ubuntu", RELEASE.read_text())),
    reason="these bases run on the local target only on a Debian-family Linux",
)


@pytest.mark.parametrize("install", [(), EXISTING])
@pytest.mark.parametrize("name", [BASELINE, HERMES, NEGATIVE])
def test_a_scenario_passes_as_a_rehearsal_and_runs_what_was_previewed(user, name, install):
    # Each scenario meets both releases, without twice as many runs.
    release = "0.0.113" if install else "0.0.145"
    ran = user("run", name, *REHEARSAL, *install, "--set", f"nemoclaw.rehearsal_release={release}")
    assert ran.code == 0
    assert ran.scenario["build"]["nemoclaw"] == release
    assert ran.scenario["tier"] == "rehearsal"
    assert re.match(r"Result: PASS .*REHEARSAL", ran.stdout.splitlines()[-1])
    plan = json.loads(user("plan", name, *install, "--json").stdout)
    assert plan == json.loads((ran.folder / "plan.json").read_text())
    stages = [stage for phase in plan["scenarios"][0]["phases"] for stage in phase["stages"]]
    previewed = [
        step["id"] for stage in stages for step in stage["steps"] if step["kind"] == "check"
    ]
    assert re.findall(r"(?m)^PASS: (\S+)", ran.stdout) == previewed
    assert ("No install was tested" in (ran.folder / "summary.md").read_text()) == bool(install)
    assert user.leftovers() == []
    if name == HERMES:
        assert_hermes_context_and_build(ran)


def assert_hermes_context_and_build(ran):
    lines = (ran.folder / ran.scenario["id"] / "context.env").read_text().splitlines()
    facts = dict(line.split("=", 1) for line in lines)
    assert facts["E2E_AGENT"] == "hermes"
    assert facts["E2E_PROVIDER"] == "nvidia"
    assert len(facts["E2E_SANDBOX_NAME"]) <= 19
    host, _, port = facts["E2E_GATEWAY_URL"].rpartition(":")
    assert host == "http://127.0.0.1"
    assert int(port) >= 32768  # the simulated API's port, and not the dashboard's lower one
    assert {"nemoclaw", "openshell", "hermes", "docker", "platform", "commit"} <= set(
        ran.scenario["build"]
    )


def test_checks_that_read_a_deliberately_failing_command_pass(user):
    suites = ("--suite", "diagnostics", "--suite", "docs-validation")
    passed = user("run", BASELINE, *REHEARSAL, *suites).checks("PASS")
    assert "diagnostics.errors.masked" in passed
    assert "docs.reference.covers-cli" in passed


@needs_shared
@pytest.mark.parametrize(
    ("name", "manifest"),
    [
        (BASELINE, "openclaw-nvidia"),
        (BASELINE, "openclaw-nvidia-brave"),
        (HERMES, "hermes-nvidia-discord"),
        (NEGATIVE, "openclaw-nvidia-no-docker-negative"),
    ],
)
def test_a_scenario_runs_on_upstreams_manifests(user, name, manifest):
    file = SHARED / f"upstream/manifests/{manifest}.yaml"
    assert user("run", name, *REHEARSAL, "--manifest", file).code == 0


def test_a_pass_on_retry_is_reported(user):
    ran = user("run", "--fault", "inference-flaky-once", "--until", "onboarding")
    assert ran.code == 0
    assert "PASS: state.inference.expected [rehearsal] passed-after-retry" in ran.stdout
    assert "passed on retry" in (ran.folder / "summary.md").read_text()


@pytest.fixture
def machine(user, tmp_path):
    """Puts the stand-in on the user's own PATH, as an install of theirs."""
    made = build(tmp_path / "machine", [])
    user.env |= {
        "PATH": f"{user.bin}:{made.bin}:/usr/bin:/bin",
        "DOCKER_HOST": made.docker_host,
    }
    with serve_docker(made):
        yield made


def reasons(ran):
    return {check["reason"] for check in ran.checks("BLOCKED").values() if "follows" not in check}


@needs_debian
@pytest.mark.parametrize(
    ("options", "reason", "remedy"),
    [((), "no-checkout", "--install existing"), (EXISTING, "no-nemoclaw", "nemoclaw.command")],
)
def test_with_no_nemoclaw_a_local_run_is_blocked_and_says_what_to_do(user, options, reason, remedy):
    ran = user("run", BASELINE, *options, "--set", "nemoclaw.command=absent")
    assert ran.code == 3
    assert ran.result["verdict"] == "BLOCKED"
    assert {reason, "missing-secret"} <= reasons(ran)
    assert remedy in ran.stdout
    assert "Export NVIDIA_INFERENCE_API_KEY or NVIDIA_API_KEY" in ran.stdout


@needs_debian
@pytest.mark.parametrize("name", [BASELINE, HERMES, NEGATIVE])
@pytest.mark.parametrize(
    "script",
    ["exit 0", "case $1 in --version) echo nemoclaw v1.2.3;; --help) echo nemoclaw onboard;; esac"],
)
def test_a_nemoclaw_that_does_nothing_passes_no_scenario(user, machine, name, script):
    user.install("nemoclaw", script)
    ran = user("run", name, *EXISTING, "--disposable", "local", NVIDIA_API_KEY="nvapi-abcdefgh")
    assert ran.code == 1
    assert ran.result["verdict"] == "FAIL"


@needs_debian
@pytest.mark.parametrize("variable", ["NVIDIA_API_KEY", "NVIDIA_INFERENCE_API_KEY"])
def test_a_run_beside_the_users_install_leaves_it_as_it_was(user, machine, variable):
    selected = user.home / ".config/openshell/active_gateway"
    registry = user.home / ".nemoclaw/sandboxes.json"
    for file, text in ((selected, "theirs"), (registry, '{"sandboxes": {"precious": {}}}')):
        file.parent.mkdir(parents=True)
        file.write_text(text)
    before, seen = text_under(user.home), user.folder / "seen"
    user.install("spy", f'[ "$1" != onboard ] || env > {seen}\nexec "{machine.bin}/nemoclaw" "$@"')
    key = machine.secrets["NVIDIA_INFERENCE_API_KEY"]
    shell = {
        variable: key,
        "NEMOCLAW_RECREATE_SANDBOX": "1",
        "TELEGRAM_BOT_TOKEN": "1:stray",
        "NEMOCLAW_MODEL": "stray",
    }
    ran = user(
        "run",
        BASELINE,
        *EXISTING,
        "--set",
        "nemoclaw.command=spy",
        "--until",
        "onboarding",
        **shell,
    )
    assert ran.code == 0
    assert text_under(user.home) == before
    assert user.leftovers() == []
    given = seen.read_text().splitlines()
    assert {f"NVIDIA_API_KEY={key}", f"NVIDIA_INFERENCE_API_KEY={key}"} <= set(given)
    assert {"NEMOCLAW_RECREATE_SANDBOX=1", "NEMOCLAW_DISABLE_TELEMETRY=1"} <= set(given)
    assert not any("stray" in line or line == "NEMOCLAW_GATEWAY_PORT=8080" for line in given)


@needs_debian
def test_the_temporary_files_of_an_onboarding_that_is_cut_off_are_removed(user, machine):
    made = user.folder / "made"
    dies = f"mktemp -d -t nemoclaw-build-XXXXXX > {made}; kill -9 $$"
    user.install("dying", f'[ "$1" = onboard ] || exec "{machine.bin}/nemoclaw" "$@"\n{dies}')
    options = ("run", BASELINE, *EXISTING, "--set", "nemoclaw.command=dying")
    assert user(*options, NVIDIA_API_KEY="nvapi-abcdefgh").code == 1
    folder = Path(made.read_text().strip())
    assert folder.name.startswith("nemoclaw-build-")
    assert not folder.exists()


@needs_debian
def test_a_key_that_the_product_prints_fails_the_run_and_is_shown_nowhere(user, machine):
    build(machine.root, ["onboard-prints-key"])
    key = machine.secrets["NVIDIA_INFERENCE_API_KEY"]
    ran = user("run", BASELINE, *EXISTING, NVIDIA_API_KEY=key)
    assert list(ran.checks("FAIL")) == ["onboarding.secrets.not-in-output"]
    written = ran.everything_written()
    assert "Using key [redacted" in written
    assert key[6:26] not in written
    assert base64.b64encode(key.encode()).decode()[8:28] not in written


@needs_debian
def test_installing_beside_the_users_install_needs_disposable(user, machine):
    options = ("run", NEGATIVE, "--set", f"nemoclaw.checkout={machine.checkout}")
    assert reasons(user(*options)) == {"operator-install"}
    assert user(*options, "--disposable", "rehearsal").code == 3
    assert user(*options, "--disposable", "local").code == 0


@needs_debian
def test_what_the_installer_adds_outside_its_home_is_removed_and_nothing_else(user, machine):
    user.install("openshell-sandbox", "# the user's")
    installer = machine.checkout / "install.sh"
    added = f"sleep 0.1; touch {user.bin}/nemohermes {user.bin}/openshell-sandbox"
    installer.write_text(installer.read_text().replace("\n", f"\n{added}\n", 1))
    ran = user(
        "run", NEGATIVE, "--set", f"nemoclaw.checkout={machine.checkout}", "--disposable", "local"
    )
    assert f"removed {user.bin}/nemohermes" in text_under(ran.folder)
    assert [path.name for path in user.bin.iterdir()] == ["openshell-sandbox"]


@needs_debian
def test_an_openshell_that_onboarding_would_replace_blocks_the_run(user, machine):
    user.install("openshell", "echo openshell 0.0.39")
    ran = user("run", BASELINE, *EXISTING, NVIDIA_API_KEY="nvapi-abcdefgh")
    assert reasons(ran) == {"operator-install"}
    assert "it is 0.0.39" in ran.stdout


@needs_debian
def test_the_later_rewrite_is_recognised(user, machine):
    user.install("nemoclaw", r"printf 'Commands:\n  plan   Preview\n  apply  Deploy\n'")
    assert reasons(user("run", NEGATIVE, *EXISTING)) == {"unsupported-release"}
    (machine.bin / "openshell").unlink()  # the rewrite has its own, which is not on PATH
    assert "unsupported-release" in user("doctor", NEGATIVE, *EXISTING, "--json").stdout


@needs_debian
def test_a_bot_token_comes_only_from_a_variable_named_for_tests(user, machine):
    spec = "{onboarding: {messaging: [telegram]}, state: {credentialRefs: null}}"
    options = (
        "doctor",
        BASELINE,
        *EXISTING,
        "--manifest",
        user.write("m.yaml", f"extends: cloud-nvidia-openclaw\nspec: {spec}"),
    )
    shell = {
        "NVIDIA_API_KEY": "nvapi-abcdefgh",
        "TELEGRAM_BOT_TOKEN": "1:in-real-use",
        "TEST_BOT": "1:spare",
    }
    assert user(*options, **shell).code == 0
    named = ("--set", "secrets.TELEGRAM_BOT_TOKEN=TEST_BOT")
    seen, both = user.folder / "seen", {}
    user.install(
        "spy",
        f'[ "$1" != onboard ] || {{ env > {seen}; exit 1; }}\nexec "{machine.bin}/nemoclaw" "$@"',
    )
    for more in ((), named):
        user("run", *options[1:], *more, "--set", "nemoclaw.command=spy", **shell)
        both[more] = re.search("TELEGRAM_BOT_TOKEN=(.*)", seen.read_text())[1]
    assert both[named] == "1:spare"
    assert both[()] not in shell.values()
    assert user(*options, *named, **shell | {"TEST_BOT": ""}).code == 3


@needs_debian
def test_a_search_that_never_ran_is_not_an_absence_of_leaks(user, machine):
    refuse = 'case "$*" in *nvapi-*|*auth-profiles*) echo transport error >&2; exit 1;; esac'
    user.install("openshell", f'{refuse}\nexec "{machine.bin}/openshell" "$@"')
    options = ("--disposable", "local", "--suite", "credentials")
    ran = user(
        "run",
        BASELINE,
        *EXISTING,
        *options,
        NVIDIA_API_KEY=machine.secrets["NVIDIA_INFERENCE_API_KEY"],
    )
    assert list(ran.checks("FAIL")) == [
        "credentials.sandbox.no-profile-keys",
        "credentials.sandbox.no-tokens",
    ]


@needs_debian
def test_a_container_that_has_the_gateways_name_is_never_removed(user, machine):
    [port] = LocalTarget().free_ports(1)
    world.enter(str(machine.root))
    theirs = Container("a" * 64)
    theirs.update({"name": f"nemoclaw-openshell-gateway-{port}", "sandbox": "", "sandbox_id": ""})
    manifest = user.write(
        "m.yaml",
        f"extends: cloud-nvidia-openclaw\nspec: {{onboarding: {{gateway: {{port: {port}}}}}}}",
    )
    assert reasons(user("run", NEGATIVE, *EXISTING, "--manifest", manifest)) == {"port-in-use"}
    assert (machine.root / "containers" / theirs.id).exists()


@pytest.mark.slow
@pytest.mark.parametrize("variant", ["discord", "token-rotation"])
def test_tokens_that_the_proxy_refuses_are_reported_as_only_that_defect(user, variant):
    scenario = f"ubuntu-repo-docker__openai-compatible-openclaw-{variant}"
    options = ("--fault", "provider-credentials-revoked", "--suite", f"messaging.{variant}")
    failures = user("run", scenario, *options).checks("FAIL")
    assert len(failures) == 2
    assert all("credential_unavailable" in check["observed"] for check in failures.values())
