"""What `ssh` is asked to do for an address. These tests connect to nothing."""

import shutil
import subprocess

import pytest

from seatrial.clients.targets import TransportError
from seatrial.clients.targets.ssh import config as ssh_config
from seatrial.clients.targets.ssh.config import SshAddress, ssh_command

needs_ssh = pytest.mark.skipif(not shutil.which("ssh"), reason="this machine has no ssh")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".ssh/cloud").mkdir(parents=True)
    return tmp_path / ".ssh"


def settings(folder, host="box"):
    argv = ssh_command(SshAddress.parse(host), folder.parent).argv("-G")
    lines = subprocess.check_output(argv, text=True).splitlines()
    return dict(line.split(" ", 1) for line in reversed(lines))


@needs_ssh
def test_the_config_its_includes_and_the_usual_files_follow_home(folder):
    (folder / "config").write_text("Include cloud/*.conf\nHost *\n  User everyone\n")
    (folder / "cloud/gpu.conf").write_text("Host box\n  HostName gpu.test\n  Port ssh\n")
    found = settings(folder)
    assert found["hostname"] == "gpu.test"
    assert found["user"] == "everyone"
    assert found["identityfile"] == f"{folder}/id_rsa"
    assert found["userknownhostsfile"] == f"{folder}/known_hosts {folder}/known_hosts2"


@needs_ssh
def test_a_tilde_is_home_and_other_paths_stay(folder):
    (folder / "config").write_text('UserKnownHostsFile "/pinned/a b" ~/%n\nIdentityFile ~/k/%h\n')
    found = settings(folder)
    assert found["userknownhostsfile"] == f"/pinned/a b {folder.parent}/box"
    assert found["identityfile"] == f"{folder.parent}/k/%h"


@needs_ssh
def test_the_system_config_applies_after_the_users(folder, monkeypatch):
    (folder / "system").write_text("User system\nPort 2200\n")
    monkeypatch.setattr(ssh_config, "_SYSTEM_CONFIG", str(folder / "system"))
    (folder / "config").write_text("User own\nHost other\n  Port 1\n")
    found = settings(folder)
    assert found["user"] == "own"
    assert found["port"] == "2200"


@needs_ssh
def test_time_limits_have_defaults_that_the_config_overrules(folder):
    (folder / "config").write_text("Host slow\nConnectTimeout 1m30s\nServerAliveInterval 2m\n")
    assert settings(folder)["connecttimeout"] == "20"
    assert settings(folder)["serveraliveinterval"] == "10"
    assert settings(folder, "slow")["connecttimeout"] == "90"
    assert settings(folder, "slow")["serveraliveinterval"] == "120"


@needs_ssh
def test_jump_hosts_are_listed_in_order(folder):
    (folder / "config").write_text("Host box\nProxyJump a,%r@10.0.0.2:2200\nHost a\nProxyJump z\n")
    route = ssh_command(SshAddress("box", "me"), folder.parent).route
    assert list(map(str, route)) == ["ssh://z", "ssh://a", "ssh://me@10.0.0.2:2200", "ssh://me@box"]


@needs_ssh
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Host box\nPort\n", "config line 2"),
        ("Host box\nPort many\n", "config line 2: Bad port"),
        ("Colour red\n", "Bad configuration option: colour"),
        ("Include config\n", "recursive"),
        ("Host box\nProxyJump a\nHost a\nProxyJump box\n", "form a loop"),
    ],
)
def test_a_bad_config_is_named(folder, text, message):
    (folder / "config").write_text(text)
    with pytest.raises(TransportError, match=message):
        settings(folder)


def test_a_missing_client_is_named(folder, monkeypatch):
    monkeypatch.setenv("PATH", str(folder))
    with pytest.raises(TransportError, match="Install an OpenSSH client"):
        settings(folder)


@pytest.mark.parametrize("text", ["ssh://me@box:2222", "ssh://box", "ssh://a@corp@[::1]:22"])
def test_an_address_reads_back(text):
    assert str(SshAddress.parse(text)) == text


@pytest.mark.parametrize("text", ["", "-oProxyCommand=x", "a;b", "me:pw@box", "box:0", "box/path"])
def test_an_invalid_address_is_refused(text):
    with pytest.raises(ValueError, match="write it as"):
        SshAddress.parse(text)
