"""How an ssh:// target finds, trusts and logs in to a real sshd."""

import shutil
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from real.parts import USER, Server
from seatrial.clients.targets import DockerEngine, ProbeError, TransportError, Unreachable
from seatrial.clients.targets.remote import SshAddress, SshTarget, ssh
from seatrial.clients.targets.remote.ssh_connection import connect
from support import wait_until

pytestmark = pytest.mark.real


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    return tmp_path


def reached(address="box"):
    return closing(SshTarget(SshAddress.parse(address)))


def whoami(address="box"):
    with reached(address) as target:
        return target.run(["id", "-un"]).stdout.strip()


def test_the_path_is_that_of_a_login_whose_greeting_is_left_out(sshd, home, account):
    sshd.introduce(home, "box")
    with reached() as target:
        assert target.environment["HOME"] == str(account)
        assert target.which("docker") == f"{account}/bin/docker"
        result = target.run(["echo", "alone"])
    assert (result.stdout, result.stderr) == ("alone\n", "")


@pytest.mark.parametrize("limit", [10, 3])
def test_one_connection_serves_more_commands_than_it_has_channels(parts, account, home, limit):
    with Server(parts, f"MaxSessions {limit}").running() as server, reached() as target:
        server.introduce(home, "box")
        with ThreadPoolExecutor(30) as pool:
            codes = pool.map(lambda _: target.run(["sleep", "0.3"]).exit_code, range(30))
        assert (list(codes), server.logins) == ([0] * 30, 1)


def test_the_address_overrules_the_config(sshd, home):
    sshd.introduce(home, "box", "User nobody", "Port 1")
    assert whoami(f"{USER}@box:{sshd.port}") == USER


def test_an_unknown_host_key_is_refused_before_any_login(sshd, home):
    sshd.introduce(home, "box", known=False)
    logins = sshd.logins
    with pytest.raises(TransportError, match=r"is unknown: it is ssh-ed25519 SHA256:.*`ssh ssh://"):
        whoami()
    assert (sshd.logins, (home / ".ssh/known_hosts").exists()) == (logins, False)


@pytest.mark.parametrize("strict", ["yes", "accept-new", "no"])
def test_a_changed_host_key_is_always_refused(parts, sshd, home, strict):
    sshd.introduce(home, "box", f"StrictHostKeyChecking {strict}", known=False)
    other = parts.key(home / "other")
    (home / ".ssh/known_hosts").write_text(f"# old\n[127.0.0.1]:{sshd.port} {other}\n")
    with pytest.raises(TransportError, match=r"has changed.*known_hosts:2 has another"):
        whoami()


def test_a_revoked_host_key_is_refused(sshd, home):
    sshd.introduce(home, "box")
    with (home / ".ssh/known_hosts").open("a") as file:
        file.write(f"@revoked * {sshd.host_keys['ed25519']}\n")
    with pytest.raises(TransportError, match=r"is revoked at .*known_hosts:2"):
        whoami()


def test_accept_new_remembers_the_key(sshd, home):
    sshd.introduce(home, "box", "StrictHostKeyChecking accept-new", known=False)
    assert whoami() == USER
    assert sshd.host_keys["ed25519"] in (home / ".ssh/known_hosts").read_text()


def test_a_new_key_is_never_added_to_the_global_file(sshd, home):
    shared = home / "global"
    files = ("UserKnownHostsFile none", f"GlobalKnownHostsFile {shared}")
    sshd.introduce(home, "box", "StrictHostKeyChecking accept-new", *files, known=False)
    with pytest.raises(TransportError, match=r"is unknown.*UserKnownHostsFile is none"):
        whoami()
    assert not shared.exists()
    shared.write_text(f"[127.0.0.1]:{sshd.port} {sshd.host_keys['ed25519']}\n")
    assert whoami() == USER


def test_a_hashed_entry_for_the_servers_second_key_is_enough(parts, sshd, home):
    sshd.introduce(home, "box", known=False)
    file = home / ".ssh/known_hosts"
    file.write_text(f"[127.0.0.1]:{sshd.port} {sshd.host_keys['ecdsa']}\n")
    parts.run("ssh-keygen", "-H", "-f", file)
    assert file.read_text().startswith("|1|")
    assert whoami() == USER


def test_a_key_with_a_passphrase_works_through_the_agent(parts, sshd, home, monkeypatch):
    locked, agent = home / "locked", parts.scratch / "agent"
    shutil.copy(sshd.identity, locked)
    parts.run("ssh-keygen", "-p", "-N", "a passphrase", "-f", locked)
    sshd.introduce(home, "box", f"IdentityFile {locked}")
    sshd.introduce(home, "named", f"IdentityAgent {agent}")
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
        server.introduce(home, "box", f"IdentityFile {key}", f"IdentityAgent {agent}")
        if held == "agent":
            parts.run("ssh-add", key, SSH_AUTH_SOCK=str(agent))
            key.unlink()
        for line in (public, f"cert-authority {trusted}"):
            server.authorized.write_text(f"{line}\n")
            assert whoami() == USER


def test_a_damaged_certificate_does_not_hide_its_key(sshd, home):
    shutil.copy(sshd.identity, home / "key")
    (home / "key-cert.pub").write_text("damaged")
    sshd.introduce(home, "box", f"IdentityFile {home}/key")
    assert whoami() == USER


def test_a_login_that_gets_no_answer_is_not_a_refused_key(parts, account, home):
    slow = ("AuthorizedKeysCommand /usr/bin/sleep 6", f"AuthorizedKeysCommandUser {USER}")
    with Server(parts, *slow).running() as server:
        server.authorized.write_text("")
        server.introduce(home, "box", "ConnectTimeout 2")
        with pytest.raises(TransportError, match="did not answer the login in 2 s"):
            whoami()


@pytest.mark.parametrize("greeting", [b"", b"SSH-2.0-stuck\r\n"])
def test_a_handshake_that_stalls_says_so(sshd, home, greeting):
    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor() as pool:
        sshd.introduce(home, "box", "ConnectTimeout 1", port=server.getsockname()[1])
        asked = pool.submit(whoami)
        with server.accept()[0] as connection:
            connection.sendall(greeting)
            with pytest.raises(TransportError, match="did not finish the SSH handshake in 1 s"):
                asked.result()


def test_jump_hosts_are_passed_in_order_and_each_is_verified(parts, sshd, home):
    with Server(parts).running() as first, Server(parts).running() as second:
        sshd.introduce(home, "box", "ProxyJump first,second")
        first.introduce(home, "first")
        second.introduce(home, "second", "StrictHostKeyChecking yes", known=False)
        with pytest.raises(TransportError, match="key of ssh://second is unknown"):
            whoami()
        second.introduce(home, "second")
        assert whoami() == USER
        assert (first.logins, second.logins) == (2, 1)


def test_a_proxy_command_carries_the_connection_or_says_why_not(parts, sshd, home):
    sshd.introduce(home, "box", f"ProxyCommand {parts.program('busybox')} nc %h %p")
    sshd.introduce(home, "broken", f"ProxyCommand {sys.executable} -c 'exit(\"log in first\")'")
    assert whoami() == USER
    with pytest.raises(TransportError, match=r"cannot connect to ssh://broken.*log in first"):
        whoami("broken")


def test_a_link_that_goes_silent_is_lost_and_the_next_command_connects_again(sshd, home, cable):
    sshd.introduce(home, "box", "ServerAliveInterval 1", port=cable.port)
    with reached() as target:
        assert target.run(["true"]).exit_code == 0
        cable.is_silent = True
        with pytest.raises(TransportError, match="connection to ssh://box was lost"):
            target.run(["true"])
        cable.is_silent = False
        assert target.run(["true"]).exit_code == 0


def test_a_server_that_forwards_nothing_does_not_make_ports_look_closed(parts, account, home):
    with Server(parts, "AllowTcpForwarding no").running() as server, reached() as target:
        server.introduce(home, "box")
        with pytest.raises(TransportError, match="AllowTcpForwarding"):
            target.port_is_open(server.port)


def test_a_port_that_hangs_holds_up_nothing_and_never_looks_closed(sshd, home, monkeypatch):
    monkeypatch.setattr(ssh, "_OPEN_SECONDS", 5)
    sshd.introduce(home, "box")
    with (
        socket.create_server(("127.0.0.1", 0), backlog=0) as full,
        socket.create_connection(full.getsockname()),  # so the next one gets no reply
        reached() as target,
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
    with Server(parts, "PermitOpen 127.0.0.1:1").running() as server, reached() as target:
        server.introduce(home, "box")

        def state(port):
            try:
                return target.port_is_open(port)
            except TransportError:
                return "forbidden"

        with ThreadPoolExecutor(16) as pool:
            assert list(pool.map(state, [1, 2] * 100)) == [False, "forbidden"] * 100


def test_docker_is_reached_through_the_connection(sshd, home, docker_host, containers):
    sshd.introduce(home, "box")
    container = containers.start("busybox", labels={"seen": "over-ssh"})
    with reached() as target:
        found = DockerEngine(target, docker_host).containers({"seen": "over-ssh"})
        assert [(item.name, item.state) for item in found] == [(container.name, "running")]
        with pytest.raises(Unreachable):
            DockerEngine(target, "unix:///no/such.sock").version()


def test_an_end_of_input_that_comes_after_the_command_has_ended_is_harmless(sshd, home):
    sshd.introduce(home, "box")
    with closing(connect(SshAddress.parse("box"))) as connection:
        channel = connection.open(30)
        channel.exec_command("read word")
        with channel.lock:  # the two halves of `shutdown_write`, with the close between them
            late = channel._send_eof()
        connection.transport._send_user_message(late)
        wait_until(lambda: channel.closed)
        for _ in range(3):
            connection.require_answer()
            channel.transport._send_user_message(late)
        assert connection.transport.is_active()
