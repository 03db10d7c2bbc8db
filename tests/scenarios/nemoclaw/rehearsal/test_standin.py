"""Compares the stand-in with captures of the real programs, and tests what it rejects."""

import json
import shlex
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

from seatrial.scenarios.nemoclaw.rehearsal import standin
from seatrial.scenarios.nemoclaw.rehearsal.standin import machine
from seatrial.scenarios.nemoclaw.rehearsal.standin.core import load_function
from seatrial.scenarios.nemoclaw.rehearsal.standin.entry_points import ENTRY_POINTS
from seatrial.scenarios.nemoclaw.rehearsal.standin.nemoclaw import backups, cli
from seatrial.scenarios.nemoclaw.rehearsal.standin.sandbox.launcher import PROGRAMS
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


class Shell:
    """Runs commands on a fake machine, with a private home and ports."""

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

    def run_in_sandbox(self, *argv: str, stdin: str = "") -> Done:
        return self.run("openshell", "sandbox", "exec", "-n", NAME, "--", *argv, stdin=stdin)

    def read_state(self, name: str) -> Any:
        return json.loads((self.state / name).read_text())


@contextmanager
def rehearsal(folder: Path, faults: Sequence[str] = ()) -> Generator[Shell]:
    built = machine.build(folder / "l'été à deux", faults)
    try:
        with machine.serve_docker(built):
            yield Shell(built)
    finally:
        shutil.rmtree(built.root, ignore_errors=True)


@pytest.fixture
def shell(tmp_path: Path) -> Generator[Shell]:
    with rehearsal(tmp_path) as shell:
        yield shell


@pytest.fixture(scope="module")
def installed(tmp_path_factory: pytest.TempPathFactory) -> Generator[Shell]:
    with rehearsal(tmp_path_factory.mktemp("installed")) as shell:
        shell.env |= shell.machine.secrets | BOT_TOKENS
        done = shell.run("bash", str(shell.machine.checkout / "install.sh"), ONBOARD[2], ACCEPT)
        assert done.returncode == 0, done.stderr
        yield shell


@pytest.fixture(scope="module")
def dead_gateway(tmp_path_factory: pytest.TempPathFactory) -> Generator[Shell]:
    with rehearsal(tmp_path_factory.mktemp("dead"), ["gateway-dies"]) as shell:
        shell.run(*ONBOARD)
        yield shell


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
def test_a_clean_host_answers_as_captured(shell: Shell, name: str) -> None:
    real = capture(name)
    done = shell.run(*real["argv"])
    assert done.returncode == real["exit_code"]
    # The captures are of an untagged build, which calls itself 0.1.0.
    assert done.stdout == real["stdout"].replace("v0.1.0", "v0.0.113")
    assert done.stderr.splitlines()[:1] == real["stderr"].splitlines()[:1]


@pytest.mark.parametrize(
    ("name", "flags"), [("inference-get", []), ("sandbox-get-missing", ["-o", "json"])]
)
def test_openshell_text_is_as_captured(installed: Shell, name: str, flags: list[str]) -> None:
    real = capture(f"openshell/standin-{name}")
    done = installed.run(*real["argv"], *flags)
    assert done.returncode == real["exit_code"]
    assert done.stdout == real["stdout"]
    assert done.stderr == real["stderr"]


@pytest.mark.parametrize(
    "name", ["status", "gateway-list", "sandbox-list", "sandbox-get", "provider-list"]
)
def test_openshell_json_has_the_captured_keys(installed: Shell, name: str) -> None:
    real = capture(f"openshell/standin-{name}-json")
    assert keys(installed.run(*real["argv"]).stdout) == keys(real["stdout"])


def test_nemoclaw_json_has_only_captured_keys(installed: Shell) -> None:
    real = capture("nemoclaw/standin-list-json")
    ours, theirs = json.loads(installed.run(*real["argv"]).stdout), json.loads(real["stdout"])
    assert set(ours["sandboxes"][0]) == set(theirs["sandboxes"][0])
    real = capture("nemoclaw/standin-sandbox-status-json")
    done = installed.run(*real["argv"])
    assert done.returncode == 0
    assert keys(done.stdout) <= keys(real["stdout"])


@pytest.mark.parametrize("name", ["status-json", "inference-get", "sandbox-exec"])
def test_a_dead_gateway_fails_as_captured(dead_gateway: Shell, name: str) -> None:
    real = capture(f"openshell/gateway-down-{name}")
    done = dead_gateway.run(*real["argv"])
    assert done.returncode == real["exit_code"]
    assert set(done.stderr.splitlines()) == set(real["stderr"].splitlines())


def test_onboarding_without_docker_fails_as_captured(shell: Shell) -> None:
    real = capture("nemoclaw/onboard-docker-socket-missing")
    done = shell.run(*ONBOARD, DOCKER_HOST=f"unix://{shell.home}/missing.sock")
    assert done.returncode == real["exit_code"]
    for phrase in ("Docker is not reachable.", "could not talk to the Docker daemon"):
        assert phrase in done.stderr
        assert phrase in real["stderr"]
    assert {file.name for file in shell.state.iterdir()} == {Path(p).name for p in real["files"]}
    ours = shell.read_state("onboard-session.json")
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
def test_onboarding_rejects(
    shell: Shell, env: dict[str, str], phrase: str, step: str | None
) -> None:
    done = shell.run(*ONBOARD, **env)
    assert done.returncode == 1
    assert phrase in done.stderr
    if phrase == "HTTP 401":  # the real command also leaves the session open
        assert shell.read_state("onboard-session.json")["steps"][step]["status"] == "in_progress"
    elif step:
        assert shell.read_state("onboard-session.json")["failure"]["step"] == step
    else:
        assert not shell.state.exists()


def test_onboarding_needs_the_notice_and_known_flags(shell: Shell) -> None:
    assert f"requires {ACCEPT}" in shell.run(*ONBOARD[:-1]).stderr
    assert shell.run(*ONBOARD, "--recreate").returncode == 2


def test_exec_passes_streams_and_status_and_maps_paths(installed: Shell) -> None:
    done = installed.run_in_sandbox(
        "sh", "-c", "cat >/tmp/a; grep -l hi /tmp/a; pwd; exit 3", stdin="hi"
    )
    assert done.returncode == 3
    assert done.stdout == "/tmp/a\n/sandbox\n"
    assert installed.run_in_sandbox("hermes", "--version").returncode == 127


def test_the_sandbox_sees_only_placeholders(installed: Shell) -> None:
    script = "env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline /sandbox/.openclaw/openclaw.json"
    seen = installed.run_in_sandbox("sh", "-c", script).stdout
    assert "HOME=/sandbox\n" in seen
    assert "openclaw\0gateway\0" in seen
    assert "openshell:resolve:env:BRAVE_API_KEY" in seen
    assert not [name for name, value in installed.machine.secrets.items() if value in seen]


def test_egress_is_per_host_and_per_program(installed: Shell) -> None:
    assert installed.run_in_sandbox(*CURL, "https://pypi.org/").stdout.endswith("\n200")
    for host in ("unlisted.example", "registry.npmjs.org"):
        done = installed.run_in_sandbox(*CURL, f"https://{host}/")
        assert done.returncode == 56
        assert done.stdout == "\n000"
    assert "DENIED" in installed.run("openshell", "logs", NAME, "-n", "1").stdout


def test_openclaw_answers_through_its_gateway_once_it_is_paired(installed: Shell) -> None:
    turn = ("openclaw", "agent", "--json", "-m", "What is 6 times 7?")
    first, done = installed.run_in_sandbox(*turn), installed.run_in_sandbox(*turn)
    assert "pairing required" in first.stderr
    assert json.loads(done.stdout)["result"]["payloads"][0]["text"] == "42"


def test_hermes_answers_only_with_its_key(shell: Shell) -> None:
    shell.run(*ONBOARD, NEMOCLAW_AGENT="hermes", NEMOCLAW_POLICY_TIER="restricted")
    port = shell.read_state("sandboxes.json")["sandboxes"][NAME]["hermesApiPort"]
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
    assert shell.run_in_sandbox(*chat).stdout.endswith("\n401")
    script = '. /sandbox/.hermes/.env; echo "Authorization: Bearer $API_SERVER_KEY" | "$@"'
    assert '"content": "5"' in shell.run_in_sandbox("sh", "-c", script, "sh", *chat).stdout


def test_removing_the_container_ends_the_agent(shell: Shell) -> None:
    shell.run(*ONBOARD)
    with closing(docker.DockerClient(shell.machine.docker_host, version="auto")) as client:
        assert not client.containers.list(filters={"label": "openshell.ai/sandbox-name=other"})
        (found,) = client.containers.list(filters={"label": f"openshell.ai/sandbox-name={NAME}"})
        found.remove(force=True)
    assert stops_listening(shell.read_state("sandboxes.json")["sandboxes"][NAME]["dashboardPort"])
    assert shell.run("openshell", "sandbox", "list", "-o", "json").stdout == "[]\n"


def test_a_machine_keeps_its_state_until_it_is_deleted(shell: Shell) -> None:
    shell.run(*ONBOARD)
    assert machine.build(shell.machine.root, []) == shell.machine
    assert shell.run("nemoclaw", NAME, "destroy", "--yes").returncode == 0
    assert shell.run("openshell", "status", "-o", "json").returncode == 0
    shutil.rmtree(shell.machine.root)
    assert stops_listening(shell.port)


def test_every_dynamically_loaded_function_exists() -> None:
    names = [
        *ENTRY_POINTS.values(),
        *(f"nemoclaw.commands.{command}" for command in cli.COMMANDS.values()),
        *(f"nemoclaw.actions.{action}" for action in cli.ACTIONS.values()),
        *(f"sandbox.{program}" for program in PROGRAMS.values()),
    ]
    for name in names:
        assert callable(load_function(standin.__name__, name)), name


def test_the_entry_points_in_kept_rehearsals_keep_their_names() -> None:
    kept = {
        "nemoclaw main",
        "openshell main",
        "installer main",
        "host companion",
        "containers run_program",
    }
    assert kept <= set(ENTRY_POINTS)


def test_the_most_frequent_command_imports_no_slow_module(installed: Shell) -> None:
    python, *rest = shlex.split((installed.machine.bin / "openshell").read_text())[2:-1]
    done = installed.run(python, "-Ximporttime", *rest, "sandbox", "exec", "-n", NAME, "--", "true")
    imported = {line.rpartition(" ")[2] for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "standin.containers.execute" in imported
    assert imported & {"pathlib", "shutil", "socket", "subprocess", "typing"} == set()


def test_a_backup_is_stamped_from_one_reading_of_the_clock(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(time, "time", lambda: 86_401.125)
    assert backups.new_stamp() == "1970-01-02T00-00-01-125Z"
