"""Holds the stand-in to captures of the real programs, and to what they reject."""

import json
import shutil
import socket
import subprocess
import time
from collections.abc import Generator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import docker
import httpx
import pytest

from seatrial.scenarios.nemoclaw.rehearsal.standin import backups, machine
from seatrial.scenarios.nemoclaw.support.channels import TOKEN_PREFIXES, made_up_token
from support import SHARED

TRANSCRIPTS = SHARED / "transcripts"
ACCEPT = "--yes-i-accept-third-party-software"
ONBOARD = ("nemoclaw", "onboard", "--non-interactive", "--yes", ACCEPT)
NAME = "my-assistant"
KEY = "NVIDIA_INFERENCE_API_KEY"
BOT_TOKENS = {name: made_up_token(name) for name in TOKEN_PREFIXES}
CURL = ("curl", "-sS", "--max-time", "5", "-w", r"\n%{http_code}")
Done = subprocess.CompletedProcess[str]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class User:
    def __init__(self, built: machine.Machine) -> None:
        self.machine = built
        self.home = built.root / "my home"
        self.port = free_port()
        self.state = self.home / f".nemoclaw/gateways/{self.port}"
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{self.home}/.local/bin:{built.bin}:/usr/bin:/bin",
            "DOCKER_HOST": built.docker_host,
            "NEMOCLAW_GATEWAY_PORT": str(self.port),
            "NEMOCLAW_DASHBOARD_PORT": str(free_port()),
            "NEMOCLAW_SANDBOX_NAME": NAME,
            KEY: built.secrets[KEY],
        }

    def run(self, *argv: str, stdin: str = "", **env: str) -> Done:
        return subprocess.run(
            argv, env=self.env | env, input=stdin, capture_output=True, encoding="utf-8", timeout=60
        )

    def inside(self, *argv: str, stdin: str = "") -> Done:
        return self.run("openshell", "sandbox", "exec", "-n", NAME, "--", *argv, stdin=stdin)

    def saved(self, name: str) -> Any:
        return json.loads((self.state / name).read_text())


@contextmanager
def rehearsal(folder: Path, faults: Sequence[str] = ()) -> Generator[User]:
    built = machine.build(folder / "l'été à deux", faults)
    try:
        with machine.serve_docker(built):
            yield User(built)
    finally:
        shutil.rmtree(built.root, ignore_errors=True)


@pytest.fixture
def user(tmp_path: Path) -> Generator[User]:
    with rehearsal(tmp_path) as user:
        yield user


@pytest.fixture(scope="module")
def installed(tmp_path_factory: pytest.TempPathFactory) -> Generator[User]:
    with rehearsal(tmp_path_factory.mktemp("installed")) as user:
        user.env |= user.machine.secrets | BOT_TOKENS
        done = user.run("bash", str(user.machine.checkout / "install.sh"), ONBOARD[2], ACCEPT)
        assert done.returncode == 0, done.stderr
        yield user


def capture(name: str) -> Any:
    if not TRANSCRIPTS.is_dir():
        pytest.skip("the captures of the real programs are not beside this checkout")
    return json.loads((TRANSCRIPTS / f"{name}.json").read_text())


def keys(text: str) -> set[str]:
    data = json.loads(text)
    return set(data[0] if text.startswith("[") else data)


def stops_listening(port: int) -> bool:
    deadline = time.monotonic() + 10
    while time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)):
                return True
        time.sleep(0.02)
    return False


@pytest.mark.parametrize(
    "name",
    [
        "nemoclaw/version",
        "nemoclaw/empty-list-json",
        "nemoclaw/empty-list-unknown-flag",
        "nemoclaw/empty-unknown-sandbox-status",
        "openshell/version",
        "openshell/no-gateway-gateway-list-json",
        "openshell/no-gateway-status-json",
        "openshell/no-gateway-inference-get",
        "openshell/no-gateway-sandbox-exec",
        "openshell/usage-bad-value",
        "openshell/usage-gateway-start",
        "openshell/usage-unknown-flag",
        "openshell/usage-unknown-subcommand",
    ],
)
def test_a_clean_host_answers_as_captured(user: User, name: str) -> None:
    real = capture(name)
    done = user.run(*real["argv"])
    assert done.returncode == real["exit_code"]
    assert done.stdout == real["stdout"]
    assert done.stderr.splitlines()[:1] == real["stderr"].splitlines()[:1]


@pytest.mark.parametrize(
    ("name", "flags"), [("inference-get", []), ("sandbox-get-missing", ["-o", "json"])]
)
def test_openshell_text_is_as_captured(installed: User, name: str, flags: list[str]) -> None:
    real = capture(f"openshell/standin-{name}")
    done = installed.run(*real["argv"], *flags)
    assert done.returncode == real["exit_code"]
    assert done.stdout == real["stdout"]
    assert done.stderr == real["stderr"]


@pytest.mark.parametrize(
    "name", ["status", "gateway-list", "sandbox-list", "sandbox-get", "provider-list"]
)
def test_openshell_json_has_the_captured_keys(installed: User, name: str) -> None:
    real = capture(f"openshell/standin-{name}-json")
    assert keys(installed.run(*real["argv"]).stdout) == keys(real["stdout"])


def test_nemoclaw_json_invents_no_key(installed: User) -> None:
    real = capture("nemoclaw/standin-list-json")
    ours, theirs = json.loads(installed.run(*real["argv"]).stdout), json.loads(real["stdout"])
    assert set(ours["sandboxes"][0]) == set(theirs["sandboxes"][0])
    real = capture("nemoclaw/standin-sandbox-status-json")
    done = installed.run(*real["argv"])
    assert done.returncode == 0
    assert keys(done.stdout) <= keys(real["stdout"])


@pytest.mark.parametrize("name", ["status-json", "inference-get", "sandbox-exec"])
def test_a_dead_gateway_fails_as_captured(tmp_path: Path, name: str) -> None:
    real = capture(f"openshell/gateway-down-{name}")
    with rehearsal(tmp_path, ["gateway-dies"]) as user:
        user.run(*ONBOARD)
        done = user.run(*real["argv"])
    assert done.returncode == real["exit_code"]
    assert set(done.stderr.splitlines()) == set(real["stderr"].splitlines())


def test_onboarding_without_docker_fails_as_captured(user: User) -> None:
    real = capture("nemoclaw/onboard-docker-socket-missing")
    done = user.run(*ONBOARD, DOCKER_HOST=f"unix://{user.home}/missing.sock")
    assert done.returncode == real["exit_code"]
    for phrase in ("Docker is not reachable.", "could not talk to the Docker daemon"):
        assert phrase in done.stderr
        assert phrase in real["stderr"]
    assert {file.name for file in user.state.iterdir()} == {Path(p).name for p in real["files"]}
    ours = user.saved("onboard-session.json")
    theirs = json.loads(real["files"]["~/.nemoclaw/onboard-session.json"]["content"])
    assert set(ours) <= set(theirs)
    assert ours["failure"] | {"recordedAt": ""} == theirs["failure"] | {"recordedAt": ""}
    for step, record in theirs["steps"].items():
        assert ours["steps"][step]["status"] == record["status"]


@pytest.mark.parametrize(
    ("env", "phrase", "step"),
    [
        ({"NEMOCLAW_SANDBOX_NAME": "a" * 20}, "too long (max 19 chars)", None),
        ({"NEMOCLAW_SANDBOX_NAME": "a--b"}, "Invalid sandbox name", None),
        ({"NEMOCLAW_SANDBOX_NAME": "list"}, "Reserved name", None),
        ({"NEMOCLAW_AGENT": "nope"}, "Unknown agent", None),
        ({"NEMOCLAW_POLICY_TIER": "nope"}, "Unknown policy tier: nope", None),
        ({"NEMOCLAW_PROVIDER": "nvidia"}, "Unsupported NEMOCLAW_PROVIDER", "preflight"),
        ({KEY: ""}, "is required for NVIDIA Endpoints", "provider_selection"),
        ({KEY: "nope"}, "Must start with nvapi-", "provider_selection"),
        ({KEY: "nvapi-nope"}, "HTTP 401", "provider_selection"),
        ({"NEMOCLAW_AGENT": "hermes", "NEMOCLAW_HERMES_API_PORT": "9000"}, "8652", "sandbox"),
        ({"NEMOCLAW_WEB_SEARCH_PROVIDER": "brave"}, "requires BRAVE_API_KEY", "sandbox"),
        ({"NEMOCLAW_POLICY_MODE": "custom"}, "NEMOCLAW_POLICY_PRESETS is required", "policies"),
        ({"NEMOCLAW_POLICY_PRESETS": "nope"}, "Unknown policy preset(s): nope", "policies"),
    ],
)
def test_onboarding_rejects(user: User, env: dict[str, str], phrase: str, step: str | None) -> None:
    done = user.run(*ONBOARD, **env)
    assert done.returncode == 1
    assert phrase in done.stderr
    if phrase == "HTTP 401":  # as the real one does, it leaves the session open
        assert user.saved("onboard-session.json")["steps"][step]["status"] == "in_progress"
    elif step:
        assert user.saved("onboard-session.json")["failure"]["step"] == step
    else:
        assert not user.state.exists()


def test_onboarding_needs_the_notice_and_known_flags(user: User) -> None:
    assert f"requires {ACCEPT}" in user.run(*ONBOARD[:-1]).stderr
    assert user.run(*ONBOARD, "--recreate").returncode == 2


def test_exec_passes_streams_and_status_and_maps_paths(installed: User) -> None:
    done = installed.inside("sh", "-c", "cat >/tmp/a; grep -l hi /tmp/a; pwd; exit 3", stdin="hi")
    assert done.returncode == 3
    assert done.stdout == "/tmp/a\n/sandbox\n"
    assert installed.inside("hermes", "--version").returncode == 127


def test_the_sandbox_sees_only_placeholders(installed: User) -> None:
    script = "env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline /sandbox/.openclaw/openclaw.json"
    seen = installed.inside("sh", "-c", script).stdout
    assert "HOME=/sandbox\n" in seen
    assert "openclaw\0gateway\0" in seen
    assert "openshell:resolve:env:BRAVE_API_KEY" in seen
    assert not [name for name, value in installed.machine.secrets.items() if value in seen]


def test_egress_is_per_host_and_per_program(installed: User) -> None:
    assert installed.inside(*CURL, "https://pypi.org/").stdout.endswith("\n200")
    for host in ("unlisted.example", "registry.npmjs.org"):
        done = installed.inside(*CURL, f"https://{host}/")
        assert done.returncode == 56
        assert done.stdout == "\n000"
    assert "DENIED" in installed.run("openshell", "logs", NAME, "-n", "1").stdout


def test_openclaw_answers(installed: User) -> None:
    done = installed.inside("openclaw", "agent", "--json", "-m", "What is 6 times 7?")
    assert json.loads(done.stdout)["result"]["payloads"][0]["text"] == "42"


def test_hermes_answers_only_with_its_key(user: User) -> None:
    user.run(*ONBOARD, NEMOCLAW_AGENT="hermes", NEMOCLAW_POLICY_TIER="restricted")
    port = user.saved("sandboxes.json")["sandboxes"][NAME]["hermesApiPort"]
    assert httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).status_code == 200
    body = json.dumps({"messages": [{"role": "user", "content": "What is 2 plus 3?"}]})
    chat = (
        *CURL,
        "-H",
        "@-",
        "--data-binary",
        body,
        f"http://localhost:{port}/v1/chat/completions",
    )
    assert user.inside(*chat).stdout.endswith("\n401")
    script = '. /sandbox/.hermes/.env; echo "Authorization: Bearer $API_SERVER_KEY" | "$@"'
    assert '"content": "5"' in user.inside("sh", "-c", script, "sh", *chat).stdout


def test_removing_the_container_ends_the_agent(user: User) -> None:
    user.run(*ONBOARD)
    with closing(docker.DockerClient(user.machine.docker_host, version="auto")) as client:
        assert not client.containers.list(filters={"label": "openshell.ai/sandbox-name=other"})
        (found,) = client.containers.list(filters={"label": f"openshell.ai/sandbox-name={NAME}"})
        found.remove(force=True)
    assert stops_listening(user.saved("sandboxes.json")["sandboxes"][NAME]["dashboardPort"])
    assert user.run("openshell", "sandbox", "list", "-o", "json").stdout == "[]\n"


def test_a_root_keeps_its_state_until_it_is_deleted(user: User) -> None:
    user.run(*ONBOARD)
    assert machine.build(user.machine.root, []) == user.machine
    assert user.run("nemoclaw", NAME, "destroy", "--yes").returncode == 0
    assert user.run("openshell", "status", "-o", "json").returncode == 0
    shutil.rmtree(user.machine.root)
    assert stops_listening(user.port)


def test_a_backup_is_stamped_from_one_reading_of_the_clock(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(time, "time", lambda: 86_401.125)
    assert backups.new_stamp() == "1970-01-02T00-00-01-125Z"
