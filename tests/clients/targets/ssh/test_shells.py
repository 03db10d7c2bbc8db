"""Commands run under whatever shell and startup files the user has on the target."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from real.parts import Server
from seatrial.clients.targets import TimedOut, TransportError
from seatrial.clients.targets.remote import target as remote_target
from seatrial.clients.targets.ssh import target as ssh
from seatrial.clients.targets.ssh.target import SshTarget

pytestmark = pytest.mark.real

SET_PATH = "PATH=/from/profile:$PATH; export PATH"


@pytest.fixture
def logged_in(parts, shell_account, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))

    @contextmanager
    def log_in(shell, files, *settings):
        home = shell_account(shell, files)
        with Server(parts, f"SetEnv LD_LIBRARY_PATH={home}", *settings).running() as server:
            server.add_to_config(tmp_path, "box")
            with closing(SshTarget.at("box")) as target:
                yield target

    return log_in


def assert_commands_run(target):
    script = 'cat; printf %s "$1" >&2; exit 3'
    result = target.run(["sh", "-c", script, "sh", "a! '$b'\\"], stdin=b"one\n:two\n\0")
    assert result.raw_stdout == b"one\n:two\n\0"
    assert result.stderr == "a! '$b'\\"
    assert result.exit_code == 3
    assert not result.still_open


@pytest.mark.parametrize(
    ("shell", "files"),
    [
        ("dash", {".profile": SET_PATH}),
        ("ash", {".profile": SET_PATH}),
        ("zsh", {".zshenv": "echo hello", ".zprofile": SET_PATH}),
        ("tcsh", {".cshrc": "echo hello", ".login": "setenv PATH /from/profile:$PATH"}),
        ("fish", {".config/fish/config.fish": "status is-login; and set -p PATH /from/profile"}),
        ("dash", {".profile": f"{SET_PATH}; exec /bin/bash"}),
        ("bash", {".profile": f"read answer; {SET_PATH}; exec /bin/dash"}),
        ("bash", {".profile": f"cat >/dev/null; set -eu; cd /; printf hello; {SET_PATH}"}),
    ],
)
def test_the_path_is_that_of_the_login_shell(logged_in, shell, files):
    with logged_in(shell, files) as target:
        assert target.environment["PATH"].startswith("/from/profile:")
        assert_commands_run(target)


@pytest.mark.parametrize("profile", ["exit 0", "set -e; false", "exec >/dev/null", "sleep 300"])
def test_a_profile_that_runs_no_command_is_left_out(logged_in, profile, monkeypatch):
    monkeypatch.setattr(remote_target, "_PROFILE_SECONDS", 3)
    with logged_in("bash", {".bashrc": SET_PATH, ".profile": profile}) as target:
        assert target.environment["PATH"].startswith("/from/profile:")
        assert_commands_run(target)


@pytest.mark.parametrize(
    "bashrc",
    [
        "read answer; read another",
        "head -n 1 >/dev/null",
        "cat >/dev/null",
        "exec 2>&1",
        "exec 2>/dev/null",
        "read -n 1 key",
        "exec /bin/dash",
        "set -eux; cd /",
        "yes banner | head -c 3000000; yes banner | head -c 3000000 >&2",
        "PATH=/nowhere:/usr/bin",
        "sleep 5 &",
    ],
)
def test_startup_files_do_not_disturb_a_command(logged_in, bashrc):
    with logged_in("bash", {".bashrc": bashrc}) as target:
        assert_commands_run(target)


def test_startup_files_do_not_count_against_the_timeout(logged_in):
    with logged_in("bash", {".bashrc": "sleep 3"}) as target:
        assert target.run(["true"], timeout=2).exit_code == 0


def test_startup_files_that_read_stdin_to_its_end_lose_no_input(logged_in, monkeypatch):
    monkeypatch.setattr(ssh, "_TRIAL_SECONDS", 0.5)
    inputs = [bytes([number]) * 3_000_000 for number in range(4)]
    with logged_in("zsh", {".zshenv": "cat >/dev/null"}) as target, ThreadPoolExecutor() as pool:
        results = pool.map(lambda data: target.run(["cat"], stdin=data).raw_stdout, inputs)
        assert list(results) == inputs
        with pytest.raises(TimedOut):
            target.run(["sleep", "100"], timeout=0.5)


def test_without_forwarding_slow_startup_files_work_and_endless_ones_are_named(
    logged_in, monkeypatch
):
    monkeypatch.setattr(ssh, "_TRIAL_SECONDS", 0.5)
    with logged_in("bash", {".bashrc": "sleep 1"}, "AllowTcpForwarding no") as target:
        assert_commands_run(target)
        target.write_file(f"{target.environment['HOME']}/.bashrc", b"cat >/dev/null")
        monkeypatch.setattr(ssh, "_STARTUP_SECONDS", 1)
        with pytest.raises(TransportError, match="If they read stdin to its end"):
            target.run(["true"])


def test_a_shell_that_ends_before_the_command_says_so(logged_in):
    with (
        logged_in("bash", {".bashrc": "echo closed for today; exit 0"}) as target,
        pytest.raises(TransportError, match=r"ended without running the command.*closed for today"),
    ):
        target.run(["true"])
