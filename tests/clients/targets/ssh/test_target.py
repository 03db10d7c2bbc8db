"""How an ssh:// target finds, trusts and logs in to a real sshd."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from real.parts import USER, Server
from seatrial.clients.targets import (
    Command,
    DockerEngine,
    LocalTarget,
    ProbeError,
    TimedOut,
    TransportError,
    Unreachable,
)
from seatrial.clients.targets.processes import list_processes
from seatrial.clients.targets.ssh import target as ssh
from seatrial.clients.targets.ssh.config import SshAddress
from seatrial.clients.targets.ssh.target import SshTarget
from support import wait_until

pytestmark = pytest.mark.real

CONNECT = "from seatrial.clients.targets.ssh.target import SshTarget; target = SshTarget.at('box')"
FOLDER = re.compile(r"/tmp/seatrial-ssh-\w+")


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    return tmp_path


def open_target(address="box"):
    return closing(SshTarget(SshAddress.parse(address)))


def whoami(address="box"):
    with open_target(address) as target:
        return target.run(["id", "-un"]).stdout.strip()


def holder(target, name):
    with target.claim(name, "a visitor") as other:
        return other


def lose(target, tcp_relay):
    cut = Command(
        ("sh", "-c", "echo; sleep 1"), target.environment, on_output=lambda *_: tcp_relay.cut()
    )
    with pytest.raises(TransportError, match="was lost"):
        target.execute(cut)


def test_commands_get_the_login_path_without_the_login_banner(sshd, home, account):
    sshd.add_to_config(home, "box")
    with open_target() as target:
        assert target.environment["HOME"] == str(account)
        assert target.which("docker") == f"{account}/bin/docker"
        result = target.run(["echo", "alone"])
    assert result.stdout == "alone\n"
    assert result.stderr == ""


@pytest.mark.parametrize("limit", [10, 3])
def test_more_commands_run_than_the_server_has_sessions(parts, account, home, limit):
    with Server(parts, f"MaxSessions {limit}").running() as server, open_target() as target:
        server.add_to_config(home, "box")
        with ThreadPoolExecutor(30) as pool:
            codes = pool.map(lambda _: target.run(["sleep", "0.3"]).exit_code, range(30))
        assert list(codes) == [0] * 30


def test_one_connection_serves_commands_that_follow_each_other(sshd, home):
    sshd.add_to_config(home, "box")
    logins = sshd.logins
    with open_target() as target:
        for _ in range(25):
            target.run(["true"]).succeeded()
    assert sshd.logins == logins + 1


@pytest.mark.parametrize("limit", [1, 2])
def test_few_sessions_hinder_neither_a_timeout_nor_cleanup(parts, account, home, limit):
    with Server(parts, f"MaxSessions {limit}").running() as server, open_target() as target:
        server.add_to_config(home, "box")
        with target.claim("few", "us"), closing(target.listen("127.0.0.1", print)):
            with pytest.raises(TimedOut, match="`sleep` was still running"):
                target.run(["sleep", "186"], timeout=0.5)
            daemon = Command(("sh", "-c", "sleep 186 &"), target.environment, mark="few.1.")
            assert target.execute(daemon).still_open
            assert target.stop_marked("few.") == []
            assert [p for p in target.processes() if p.arguments == "sleep 186"] == []


def test_a_server_with_no_sessions_names_the_setting(parts, account, home):
    with Server(parts, "MaxSessions 0").running() as server:
        server.add_to_config(home, "box")
        with pytest.raises(TransportError, match="MaxSessions"):
            whoami()


def test_the_address_overrules_the_config(sshd, home):
    sshd.add_to_config(home, "box", "User nobody", "Port 1")
    assert whoami(f"{USER}@box:{sshd.port}") == USER


def test_an_unknown_host_key_is_refused_before_any_login(sshd, home):
    sshd.add_to_config(home, "box", known=False)
    logins = sshd.logins
    with pytest.raises(TransportError, match=r"is unknown: it is ssh-ed25519 SHA256:.*`ssh ssh://"):
        whoami()
    assert sshd.logins == logins
    assert not (home / ".ssh/known_hosts").exists()


@pytest.mark.parametrize("strict", ["yes", "accept-new", "no"])
def test_a_changed_host_key_is_always_refused(parts, sshd, home, strict):
    sshd.add_to_config(home, "box", f"StrictHostKeyChecking {strict}", known=False)
    other = parts.key(home / "other")
    (home / ".ssh/known_hosts").write_text(f"# old\n[127.0.0.1]:{sshd.port} {other}\n")
    with pytest.raises(TransportError, match=r"has changed.*known_hosts:2 has another"):
        whoami()


def test_a_revoked_host_key_is_refused(sshd, home):
    sshd.add_to_config(home, "box")
    with (home / ".ssh/known_hosts").open("a") as file:
        file.write(f"@revoked * {sshd.host_keys['ed25519']}\n")
    with pytest.raises(TransportError, match="is marked @revoked"):
        whoami()


@pytest.mark.parametrize("form", ["list", "krl"])
def test_a_key_in_revoked_host_keys_is_refused(parts, sshd, home, form):
    def revoke(key):
        (home / "list").write_text(f"{key}\n")
        parts.run("ssh-keygen", "-k", "-f", home / "krl", home / "list")

    sshd.add_to_config(home, "box", f"RevokedHostKeys {home / form}", "StrictHostKeyChecking no")
    with pytest.raises(TransportError, match=r"revoked keys file.*No such file"):
        whoami()
    revoke(parts.key(home / "other"))
    assert whoami() == USER
    revoke(sshd.host_keys["ed25519"])
    with pytest.raises(TransportError, match=f"is revoked by file {home / form}"):
        whoami()


def test_variables_and_tokens_in_paths_are_expanded(parts, sshd, home):
    shutil.copy(sshd.identity, home / f"key of {USER}")
    files = ('IdentityFile "${HOME}/key of %r"', "UserKnownHostsFile ${HOME}/%n.pinned")
    sshd.add_to_config(home, "box", *files, "StrictHostKeyChecking accept-new", known=False)
    assert whoami() == USER
    (home / "box.pinned").write_text(f"[127.0.0.1]:{sshd.port} {parts.key(home / 'other')}\n")
    with pytest.raises(TransportError, match="has changed"):
        whoami()


def test_the_usual_key_is_found_in_an_odd_home(sshd, home, monkeypatch):
    odd = home / 'a [b] 5% "c"'
    odd.mkdir()
    monkeypatch.setenv("HOME", str(odd))
    sshd.add_to_config(odd, "box", "IdentitiesOnly true")
    shutil.copy(sshd.identity, odd / ".ssh/id_ed25519")
    assert whoami() == USER


def test_settings_for_a_terminal_do_not_get_in_the_way(sshd, home):
    forward = f"LocalForward {sshd.port} 127.0.0.1:1", "ExitOnForwardFailure yes"
    shared = "ControlMaster auto", f"ControlPath {home}/%C", "ControlPersist yes"
    session = "RemoteCommand tmux", "RequestTTY force", "LogLevel QUIET", "StdinNull yes"
    sshd.add_to_config(home, "box", *forward, *shared, *session, "ForkAfterAuthentication yes")
    assert whoami() == USER


@pytest.mark.parametrize(
    ("only", "other"),
    [
        ("Ciphers chacha20-poly1305@openssh.com", "Ciphers aes128-ctr"),
        ("KexAlgorithms sntrup761x25519-sha512@openssh.com", "KexAlgorithms curve25519-sha256"),
    ],
)
def test_algorithms_are_those_of_ssh_and_of_the_config(parts, account, home, only, other):
    with Server(parts, only).running() as server:
        server.add_to_config(home, "box")
        server.add_to_config(home, "narrow", other)
        assert whoami() == USER
        with pytest.raises(TransportError, match=f"no matching.*{only.split()[1]}"):
            whoami("narrow")


def test_a_server_that_wants_two_keys_gets_them_or_says_so(parts, account, home):
    second = home / "pkcs8"
    parts.run("ssh-keygen", "-q", "-t", "ecdsa", "-m", "PKCS8", "-N", "", "-f", second)
    with Server(parts, "AuthenticationMethods publickey,publickey").running() as server:
        with server.authorized.open("a") as file:
            file.write((home / "pkcs8.pub").read_text())
        server.add_to_config(home, "one")
        server.add_to_config(
            home, "box", f"IdentityFile {server.identity}", f"IdentityFile {second}"
        )
        assert whoami() == USER
        with pytest.raises(TransportError, match="AuthenticationMethods ask for more"):
            whoami("one")


@pytest.mark.parametrize("means", ["namespace", "nss_wrapper"])
def test_a_uid_without_an_account_logs_in(parts, sshd, home, means):
    with Server(parts).running() as jump:
        sshd.add_to_config(home, "box", "ProxyJump jump")
        jump.add_to_config(home, "jump")
        env = {"HOME": str(home), "PATH": os.defpath}
        if means == "nss_wrapper":
            (home / "unshare").symlink_to(shutil.which("false"))
            env = parts.env | {"HOME": str(home), "PATH": f"{home}:{os.defpath}"}
        nobody = [shutil.which("unshare"), "--map-user=61999", "--map-group=61999"]
        program = f"{CONNECT}; print(target.run(['id', '-un']).stdout, end='')"
        said = subprocess.check_output([*nobody, sys.executable, "-c", program], env=env, text=True)
    assert said == f"{USER}\n"


def descendants_of(parent):
    table, found = list_processes(), {parent}
    while children := {process.pid for process in table if process.parent in found} - found:
        found |= children
    return found - {parent}


def local_pids(parent):
    """The parent's ssh processes, and whatever shares their sessions or descends from them."""
    table = list_processes()
    leaders = {p.pid for p in table if p.parent == parent and FOLDER.search(p.arguments)}
    members = {process.pid for process in table if process.leader in leaders}
    return members.union(*map(descendants_of, members))


def test_the_local_processes_end_with_the_target(parts, sshd, home):
    sshd.add_to_config(home, "box", f"ProxyCommand {parts.program('busybox')} nc %h %p")
    with open_target() as target:
        assert local_pids(os.getpid()) == set()
        target.run(["true"])
        pids = local_pids(os.getpid())
        listed = [p.arguments for p in list_processes() if p.pid in pids]
    assert any(" -N " in arguments for arguments in listed)
    assert any("busybox nc" in arguments for arguments in listed)
    wait_until(lambda: not pids & {process.pid for process in list_processes()})


def test_ssh_and_its_folder_do_not_outlive_a_killed_seatrial(sshd, home):
    sshd.add_to_config(home, "box")
    program = f"{CONNECT}; target.environment; print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as process:
        process.stdout.readline()
        pids = local_pids(process.pid)
        [folder] = {
            m for p in list_processes() if p.pid in pids for m in FOLDER.findall(p.arguments)
        }
        process.kill()
    wait_until(lambda: not pids & {process.pid for process in list_processes()})
    assert not Path(folder).exists()


def test_the_lock_is_taken_again_after_a_lost_connection(sshd, home, tcp_relay):
    sshd.add_to_config(home, "box", port=tcp_relay.port)
    sshd.add_to_config(home, "direct")
    with open_target() as target, open_target("direct") as rival, target.claim("again", "us"):
        lose(target, tcp_relay)
        assert target.run(["true"]).exit_code == 0
        assert holder(rival, "again") == "us"


def test_a_lock_that_the_server_still_keeps_for_us_is_taken_over(sshd, home, tcp_relay):
    sshd.add_to_config(home, "box", "ServerAliveInterval 1", port=tcp_relay.port)
    sshd.add_to_config(home, "direct")
    with open_target() as target, open_target("direct") as rival:
        with target.claim("kept", "us"):
            tcp_relay.is_silent = True
            with pytest.raises(TransportError, match="was lost"):
                target.run(["true"])
            tcp_relay.is_silent = False
            assert holder(rival, "kept") == "us"
            assert target.run(["true"]).exit_code == 0
            assert holder(rival, "kept") == "us"
        wait_until(lambda: holder(rival, "kept") is None)


def test_nothing_runs_while_another_run_has_the_lock_that_we_lost(sshd, home, tcp_relay):
    sshd.add_to_config(home, "box", port=tcp_relay.port)
    sshd.add_to_config(home, "direct")
    with open_target() as target, open_target("direct") as rival, target.claim("taken", "us"):
        lose(target, tcp_relay)
        wait_until(lambda: holder(rival, "taken") is None)
        wait_until(lambda: not [p for p in rival.processes() if p.mark.startswith("lock-")])
        with rival.claim("taken", "run 2") as other:
            assert other is None
            with pytest.raises(TransportError, match="run 2 has taken the target"):
                target.run(["true"])
            with pytest.raises(TransportError, match="run 2 has taken the target"):
                target.port_is_open(1)
        wait_until(lambda: not [p for p in rival.processes() if p.mark.startswith("lock-")])
        assert target.run(["true"]).exit_code == 0


def test_accept_new_remembers_the_key(sshd, home):
    sshd.add_to_config(home, "box", "StrictHostKeyChecking accept-new", known=False)
    assert whoami() == USER
    assert sshd.host_keys["ed25519"] in (home / ".ssh/known_hosts").read_text()


def test_a_new_key_is_never_added_to_the_global_file(sshd, home):
    shared = home / "global"
    files = ("UserKnownHostsFile none", f"GlobalKnownHostsFile {shared}")
    sshd.add_to_config(home, "box", "StrictHostKeyChecking accept-new", *files, known=False)
    with pytest.raises(TransportError, match=r"is unknown.*UserKnownHostsFile"):
        whoami()
    assert not shared.exists()
    shared.write_text(f"[127.0.0.1]:{sshd.port} {sshd.host_keys['ed25519']}\n")
    assert whoami() == USER


def test_a_hashed_entry_for_the_servers_second_key_is_enough(parts, sshd, home):
    sshd.add_to_config(home, "box", known=False)
    file = home / ".ssh/known_hosts"
    file.write_text(f"[127.0.0.1]:{sshd.port} {sshd.host_keys['ecdsa']}\n")
    parts.run("ssh-keygen", "-H", "-f", file)
    assert file.read_text().startswith("|1|")
    assert whoami() == USER


def test_a_key_with_a_passphrase_works_through_the_agent(parts, sshd, home, monkeypatch):
    locked, agent = home / "locked", parts.scratch / "agent"
    shutil.copy(sshd.identity, locked)
    parts.run("ssh-keygen", "-p", "-N", "a passphrase", "-f", locked)
    sshd.add_to_config(home, "box", f"IdentityFile {locked}")
    sshd.add_to_config(home, "named", f"IdentityAgent {agent}")
    with pytest.raises(TransportError, match=r"accepted no key.*it has a passphrase.*ssh-add"):
        whoami()
    with parts.daemon("ssh-agent", "-D", "-a", agent, ready=agent.exists):
        parts.run("ssh-add", sshd.identity, SSH_AUTH_SOCK=str(agent))
        assert whoami("named") == USER
        monkeypatch.setenv("SSH_AUTH_SOCK", str(agent))
        assert whoami() == USER


@pytest.mark.parametrize("kind", ["ed25519", "ecdsa", "rsa"])
@pytest.mark.parametrize("held", ["file", "agent"])
def test_a_key_and_its_certificate_are_both_offered(parts, account, home, kind, held):
    key, authority, agent = home / "key", home / "authority", parts.scratch / f"{kind}-{held}"
    public, trusted = parts.key(key, kind), parts.key(authority)
    parts.run("ssh-keygen", "-s", authority, "-I", "test", "-n", USER, f"{key}.pub")
    with (
        Server(parts).running() as server,
        parts.daemon("ssh-agent", "-D", "-a", agent, ready=agent.exists),
    ):
        server.add_to_config(home, "box", f"IdentityFile {key}", f"IdentityAgent {agent}")
        if held == "agent":
            parts.run("ssh-add", key, SSH_AUTH_SOCK=str(agent))
            key.unlink()
        for line in (public, f"cert-authority {trusted}"):
            server.authorized.write_text(f"{line}\n")
            assert whoami() == USER


def test_a_damaged_certificate_does_not_hide_its_key(sshd, home):
    shutil.copy(sshd.identity, home / "key")
    (home / "key-cert.pub").write_text("damaged")
    sshd.add_to_config(home, "box", f"IdentityFile {home}/key")
    assert whoami() == USER


def test_a_login_that_gets_no_answer_is_not_a_refused_key(parts, account, home):
    slow = ("AuthorizedKeysCommand /usr/bin/sleep 6", f"AuthorizedKeysCommandUser {USER}")
    with Server(parts, *slow).running() as server:
        server.authorized.write_text("")
        server.add_to_config(home, "box", "ServerAliveInterval 1")
        with pytest.raises(TransportError, match=r"cannot connect to ssh://box.*timed out"):
            whoami()


@pytest.mark.parametrize("greeting", [b"", b"SSH-2.0-stuck\r\n"])
def test_a_handshake_that_stalls_says_so(sshd, home, greeting):
    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor() as pool:
        settings = ("ConnectTimeout 1", "ServerAliveInterval 1")
        sshd.add_to_config(home, "box", *settings, port=server.getsockname()[1])
        asked = pool.submit(whoami)
        with server.accept()[0] as connection:
            connection.sendall(greeting)
            with pytest.raises(TransportError, match=r"cannot connect to ssh://box.*timed out"):
                asked.result()


def test_jump_hosts_are_passed_in_order_and_each_is_verified(parts, sshd, home):
    with Server(parts).running() as first, Server(parts).running() as second:
        sshd.add_to_config(home, "box", "ProxyJump first,second")
        first.add_to_config(home, "first")
        second.add_to_config(home, "second", "StrictHostKeyChecking yes", known=False)
        with pytest.raises(TransportError, match="key of ssh://second is unknown"):
            whoami()
        second.add_to_config(home, "second")
        assert whoami() == USER
        assert first.logins == 2
        assert second.logins == 1


def test_a_proxy_command_carries_the_connection_or_says_why_not(parts, sshd, home):
    sshd.add_to_config(home, "box", f"ProxyCommand {parts.program('busybox')} nc %h %p")
    sshd.add_to_config(home, "broken", f"ProxyCommand {sys.executable} -c 'exit(\"log in first\")'")
    assert whoami() == USER
    with pytest.raises(TransportError, match=r"cannot connect to ssh://broken.*log in first"):
        whoami("broken")


def test_a_link_that_goes_silent_is_lost_and_the_next_command_connects_again(sshd, home, tcp_relay):
    sshd.add_to_config(home, "box", "ServerAliveInterval 1", port=tcp_relay.port)
    with open_target() as target:
        assert target.run(["true"]).exit_code == 0
        tcp_relay.is_silent = True
        with pytest.raises(TransportError, match="connection to ssh://box was lost"):
            target.run(["true"])
        tcp_relay.is_silent = False
        assert target.run(["true"]).exit_code == 0


def test_a_server_that_forwards_nothing_does_not_make_ports_look_closed(parts, account, home):
    with Server(parts, "AllowTcpForwarding no").running() as server, open_target() as target:
        server.add_to_config(home, "box")
        with pytest.raises(TransportError, match="AllowTcpForwarding"):
            target.port_is_open(server.port)


def test_a_port_that_hangs_holds_up_nothing_and_never_looks_closed(sshd, home, monkeypatch):
    monkeypatch.setattr(ssh, "_OPEN_SECONDS", 5)
    sshd.add_to_config(home, "box")
    with (
        socket.create_server(("127.0.0.1", 0), backlog=0) as full,
        socket.create_connection(full.getsockname()),  # so the next one gets no reply
        open_target() as target,
        ThreadPoolExecutor(9) as pool,
    ):
        [closed] = target.free_ports(1)
        hanging = pool.submit(target.port_is_open, full.getsockname()[1])
        time.sleep(0.2)
        assert target.run(["true"]).exit_code == 0
        assert list(pool.map(target.port_is_open, [closed, sshd.port, closed] * 8)) == (
            [False, True, False] * 8
        )
        assert not hanging.done()
        with pytest.raises(ProbeError, match="cannot tell whether"):
            hanging.result()


def test_refusals_that_come_together_keep_their_own_reasons(parts, account, home):
    with Server(parts, "PermitOpen 127.0.0.1:1").running() as server, open_target() as target:
        server.add_to_config(home, "box")

        def state(port):
            try:
                return target.port_is_open(port)
            except TransportError:
                return "forbidden"

        with ThreadPoolExecutor(16) as pool:
            assert list(pool.map(state, [1, 2] * 100)) == [False, "forbidden"] * 100


def test_docker_is_reached_through_the_connection(sshd, home, docker_host, containers):
    sshd.add_to_config(home, "box")
    container = containers.start("busybox", labels={"seen": "over-ssh"})
    with open_target() as target:
        found = DockerEngine(target, docker_host).containers({"seen": "over-ssh"})
        assert [(item.name, item.state) for item in found] == [(container.name, "running")]
        with pytest.raises(Unreachable):
            DockerEngine(target, "unix:///no/such.sock").version()


def test_an_engine_at_an_ssh_address_is_reached_by_the_ssh_config(sshd, home, docker_host):
    sshd.add_to_config(home, "box")
    engine = DockerEngine(LocalTarget(), f"ssh://box{docker_host.removeprefix('unix://')}")
    assert engine.version() == DockerEngine(LocalTarget(), docker_host).version()
    (home / ".ssh/known_hosts").unlink()
    with pytest.raises(ProbeError, match=r"cannot log in to the Docker engine.*is unknown"):
        engine.version()
