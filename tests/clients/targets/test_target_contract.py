"""The behaviour that all targets share, tested only through `Target`'s methods."""

import hashlib
import secrets
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from seatrial.clients.targets import (
    Cancelled,
    Command,
    LocalTarget,
    ProbeError,
    TimedOut,
    TransportError,
    Unreachable,
)
from seatrial.clients.targets.container import ContainerTarget
from seatrial.clients.targets.ssh.config import SshAddress
from seatrial.clients.targets.ssh.target import SshTarget
from support import wait_until

REMOTE = [pytest.param(kind, marks=pytest.mark.real) for kind in ("ssh", "userland", "busybox")]
AWKWARD = ["a b", "$(id) `id` $HOME", "'\"", "-n", "", "é\n;\r\t", "\\n\\0101\\c%s", "*", "\udc81"]


@pytest.fixture(params=["local", *REMOTE])
def kind(request):
    return request.param


@pytest.fixture
def lose():
    """The `target` fixture adds a function that disconnects a remote target."""
    return []


@pytest.fixture
def target(kind, lose, request, tmp_path, monkeypatch):
    if kind == "local":
        yield LocalTarget()
        return
    if kind == "ssh":
        tcp_relay = request.getfixturevalue("tcp_relay")
        request.getfixturevalue("sshd").add_to_config(tmp_path, "box", port=tcp_relay.port)
        monkeypatch.setenv("HOME", str(tmp_path))
        lose.append(tcp_relay.unplug)
        made = SshTarget(SshAddress("box"))
    else:
        monkeypatch.setenv("DOCKER_HOST", request.getfixturevalue("docker_host"))
        container = request.getfixturevalue("containers").start(kind)
        lose.append(container.kill)
        made = ContainerTarget(container.name)
    with closing(made):
        yield made


@pytest.fixture
def folder(target, kind):
    path = target.run(["mktemp", "-d", "/tmp/contract é.XXXXXX"]).succeeded().stdout.strip()
    yield path
    if kind in ("local", "ssh"):
        LocalTarget().script("remove it", 'chmod -R u+rwx "$1"; rm -rf "$1"', path)


@pytest.fixture
def mark():
    return f"{secrets.token_hex(5)}."


def sh(target, script, *arguments, **options):
    return target.execute(
        Command(("sh", "-c", script, "sh", *arguments), target.environment, **options)
    )


def alive(target, pids):
    return {process.pid for process in target.processes()} & set(map(int, pids))


def test_streams_and_exit_code_are_kept_apart(target):
    result = sh(target, "echo out; printf 'err\\001' >&2; exit 7")
    assert result.exit_code == 7
    assert result.stdout == "out\n"
    assert result.stderr == "err\x01"


def test_exit_codes_match_a_shells(target, folder):
    target.write_file(f"{folder}/plain", b"")
    assert target.run(["no-such-program"]).exit_code == 127
    assert target.run([f"{folder}/plain"]).exit_code == 126
    assert sh(target, "exit 255").exit_code == 255
    killed = sh(target, "kill -9 $$")
    assert killed.exit_code == 137
    assert killed.stderr == ""
    assert sh(target, "kill 0; sleep 9").exit_code == 143


def test_arguments_and_variables_arrive_as_they_are(target):
    expected = "".join(f"<{word}>" for word in AWKWARD).encode(errors="surrogateescape")
    assert target.run(["printf", "<%s>", *AWKWARD]).raw_stdout == expected
    env = {f"V{number}": word for number, word in enumerate(AWKWARD)}
    script = "printf '<%s>' " + " ".join(f'"${name}"' for name in env)
    assert target.run(["sh", "-c", script], env=env).raw_stdout == expected


def test_a_command_gets_just_the_environment_that_it_is_given(target):
    shown = target.execute(Command(("env",), {"PATH": "/usr/bin:/bin"}, mark="m.")).stdout
    variables = {line for line in shown.splitlines() if not line.startswith("SHLVL=")}
    assert variables == {"PATH=/usr/bin:/bin", "LC_SEATRIAL_MARK=m."}


def test_neither_variables_nor_stdin_show_in_any_command_line(target, folder):
    secret = secrets.token_hex(16)
    script = 'cat /proc/[0-9]*/cmdline 2>/dev/null; [ "$(cat)" = "$KEY" ]'
    seen = target.run(["sh", "-c", script], env={"KEY": secret}, stdin=secret).succeeded().stdout
    assert "cmdline" in seen
    assert secret not in seen


def test_stdin_arrives_whole_and_ends(target):
    data = bytes(range(256)) * 12_000
    assert sh(target, "cat", stdin=data).raw_stdout == data
    assert sh(target, "cat").raw_stdout == b""
    assert sh(target, "echo unread", stdin=data).stdout == "unread\n"


def test_fifty_megabytes_on_both_streams_at_once(target):
    size = 50_000_000
    script = f"yes err | head -c {size} >&2 & yes output | head -c {size}; wait"
    result = sh(target, script, timeout=240)
    for stream, line in ((result.raw_stdout, b"output\n"), (result.raw_stderr, b"err\n")):
        expected = (line * (size // len(line) + 1))[:size]
        assert hashlib.sha1(stream).digest() == hashlib.sha1(expected).digest()


def test_a_command_runs_in_the_folder_named(target, folder):
    assert target.run(["pwd"], cwd=folder).stdout == f"{target.real_path(folder)}\n"
    with pytest.raises(TransportError, match="cannot enter the folder"):
        target.run(["true"], cwd=f"{folder}/missing")


def test_many_commands_run_at_once(target):
    with ThreadPoolExecutor(25) as pool:
        results = pool.map(lambda n: sh(target, f"sleep 0.2; echo {n}").stdout, range(25))
    assert list(results) == [f"{n}\n" for n in range(25)]


PROCESS_TREE = """
trap '' TERM
sleep 300 & child=$!
env -i setsid sleep 300 & unmarked=$!
orphan=$(setsid sleep 300 >/dev/null 2>&1 & echo $!)
echo $$ $child $unmarked $orphan
while :; do echo tick >&2; sleep 0.01; done
"""


def test_a_cancelled_command_dies_with_children_that_detach_or_ignore_sigterm(target, mark):
    cancel, pids, before = threading.Event(), [], []

    def on_output(stream, chunk):
        if stream == "stdout":
            pids.extend(chunk.split())
            before.extend(alive(target, pids))
            cancel.set()

    with pytest.raises(Cancelled):
        sh(target, PROCESS_TREE, mark=mark, cancel=cancel, on_output=on_output)
    assert len(before) == 4
    assert alive(target, pids) == set()


def test_a_timeout_kills_a_command_and_its_children_while_they_print(target, mark):
    printed = {"stdout": bytearray(), "stderr": bytearray()}
    with pytest.raises(TimedOut, match="`sh` was still running after 3 s"):
        sh(target, PROCESS_TREE, mark=mark, timeout=3, on_output=lambda s, c: printed[s].extend(c))
    pids = printed["stdout"].split()
    assert len(pids) == 4
    assert alive(target, pids) == set()


def test_daemons_that_hold_the_streams_do_not_block_and_are_not_killed(target, folder, mark):
    script = '(while echo log; do : > "$1"; sleep 0.2; done) & echo $! >&2'
    # More of them than sshd has sessions.
    pids = [sh(target, script, f"{folder}/{n}", mark=mark).stderr for n in range(11)]
    for _ in range(3):
        sh(target, 'rm -f "$1"/*', folder)
        wait_until(lambda: len(target.files_under(folder)) == len(pids))
    assert target.stop_marked(mark) == []
    assert alive(target, pids) == set()


def test_late_output_is_read_or_reported_as_still_open(target, mark):
    def late(seconds, linger):
        script = f"{{ sleep {seconds}; echo late; }} & echo early"
        command = Command(("sh", "-c", script), target.environment, linger=linger, mark=mark)
        result = target.execute(command)
        return result.stdout.split(), result.still_open

    assert late(1, linger=60) == (["early", "late"], False)
    assert late(100, linger=0.2) == (["early"], True)
    assert target.stop_marked(mark) == []


def test_either_stream_that_is_held_counts_as_open_and_a_detached_child_does_not(target, mark):
    assert sh(target, "sleep 100 >/dev/null &", mark=mark).still_open
    assert sh(target, "sleep 100 2>/dev/null &", mark=mark).still_open
    assert not sh(target, "sleep 100 >/dev/null 2>&1 &", mark=mark).still_open
    assert not sh(target, "head -c 3000000 /dev/zero", linger=0).still_open
    assert target.stop_marked(mark) == []


@pytest.mark.parametrize("kind", REMOTE)
def test_output_cut_by_a_lost_connection_is_reported_as_still_open(target, lose):
    def on_output(stream, chunk):
        if b"late" in chunk:
            lose[0]()

    with suppress(TransportError):
        script = "{ sleep 0.5; echo late; sleep 20; } &"
        assert sh(target, script, linger=60, on_output=on_output).still_open


HIDDEN = "env -i setsid sleep 302 </dev/null >/dev/null 2>&1 & echo $!"


@pytest.mark.parametrize("kind", REMOTE)
def test_a_daemon_without_the_variable_is_found_and_only_ours_is_ended(target, mark):
    marks = (f"{mark}1.", f"{mark}2.", f"x{mark}1.", "")
    first, second, rival, unmarked = pids = [int(sh(target, HIDDEN, mark=m).stdout) for m in marks]
    wait_until(
        lambda: sum(p.arguments == "sleep 302" for p in target.processes() if p.pid in pids) == 4
    )
    assert [p.mark for p in target.processes() if p.pid == first] == [f"{mark}1."]
    assert target.stop_marked(f"{mark}1.") == []
    assert alive(target, pids) == {second, rival, unmarked}
    # As `seatrial clean` would, which has started none of them.
    with closing(type(target).at(target.name.partition("://")[2])) as later:
        assert later.stop_marked(mark) == []
    assert alive(target, pids) == {rival, unmarked}
    sh(target, f"kill {rival} {unmarked}")


@pytest.mark.parametrize("kind", REMOTE[:2])
def test_a_daemon_that_sets_its_title_is_ended(target, mark):
    script = """perl -e '$0 = "worker"; sleep 300' >/dev/null 2>&1 & echo $!"""
    pid = int(sh(target, script, mark=f"{mark}1.").stdout)
    wait_until(lambda: [p for p in target.processes() if p.pid == pid and p.arguments == "worker"])
    assert target.stop_marked(mark) == []
    assert alive(target, [pid]) == set()


def test_processes_show_their_arguments_and_only_marked_ones_are_stopped(target, mark):
    script = "sleep $1 >/dev/null 2>&1 & echo $!"
    ours, other = (int(sh(target, script, "301", mark=m).stdout) for m in (mark, f"x{mark}"))
    expected = ("sleep 301", mark)
    wait_until(
        lambda: [expected] == [(p.arguments, p.mark) for p in target.processes() if p.pid == ours]
    )
    assert target.stop_marked(mark) == []
    assert alive(target, [ours, other]) == {other}
    target.stop_marked(f"x{mark}")


def test_files_are_written_read_and_listed(target, folder):
    path, content = f"{folder}/new/-a 'file'", bytes(range(256))
    target.write_file(path, b"longer than the next" * 100)
    target.write_file(path, content, mode=0o640)
    assert target.read_file(path) == content
    assert target.run(["ls", "-l", path]).stdout.startswith("-rw-r-----")
    assert target.files_under(folder) == [path]
    assert target.read_file(f"{folder}/no/such") is None
    assert target.read_file(f"{path}/below") is None
    with pytest.raises(ProbeError, match="not a regular file"):
        target.read_file(folder)
    with pytest.raises(TransportError, match="cannot write"):
        target.write_file(f"{path}/below", b"")


@pytest.mark.parametrize("kind", REMOTE)  # where the user is never root
@pytest.mark.parametrize("locked", ["inner", "inner/file"])
def test_an_unreadable_file_is_not_absent(target, folder, locked):
    target.write_file(f"{folder}/inner/file", b"")
    target.run(["chmod", "0", f"{folder}/{locked}"]).succeeded()
    with pytest.raises(ProbeError, match="Permission denied"):
        target.read_file(f"{folder}/inner/file")


def test_which_finds_programs_and_not_builtins(target):
    assert target.which("sh").endswith("/sh")
    assert [target.which(name) for name in ("no-such-program", "exit", "/tmp")] == [None] * 3


def test_a_closed_port_is_unreachable(target):
    [port] = target.free_ports(1)
    assert not target.port_is_open(port)
    with pytest.raises(Unreachable):
        target.http(f"http://127.0.0.1:{port}/")


def echo_or_trickle(connection):
    stream = connection.makefile("rb")
    head = b"".join(iter(lambda: stream.readline().strip(), b"")).decode()
    connection.sendall(b"HTTP/1.0 401 No\r\n\r\n")
    while "/slow" in head:
        connection.sendall(b"x")
        threading.Event().wait(0.05)
    connection.sendall(stream.read(1_000_000 if "POST" in head else 0))


def test_a_port_on_the_target_is_served_by_this_process(target, kind, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "http://127.0.0.1:1")
    if kind == "busybox":
        with pytest.raises(TransportError, match="has no python3"):
            target.listen("127.0.0.1", echo_or_trickle)
        return
    with closing(target.listen("127.0.0.1", echo_or_trickle)) as listener:
        url, body = f"http://127.0.0.1:{listener.port}", secrets.token_hex(500_000)
        assert target.port_is_open(listener.port)
        with ThreadPoolExecutor(4) as pool:
            answers = list(
                pool.map(lambda _: target.http(url, method="POST", body=body.encode()), range(4))
            )
        assert [(answer.status, answer.text == body) for answer in answers] == [(401, True)] * 4
        with pytest.raises(TimedOut):
            target.http(f"{url}/slow", timeout=2)
        with pytest.raises(TransportError, match="already in use"):
            target.listen("127.0.0.1", echo_or_trickle, port=listener.port)
    wait_until(lambda: not target.port_is_open(listener.port))
    assert not listener.lost


@pytest.mark.real
@pytest.mark.parametrize("kind", ["busybox"])
def test_http_reaches_a_port_that_only_the_container_has(target):
    target.write_file("/tmp/site/page", b"inside")
    target.run(["httpd", "-p", "127.0.0.1:8099", "-h", "/tmp/site"]).succeeded()
    assert target.port_is_open(8099) is True
    assert LocalTarget().port_is_open(8099) is False
    assert target.http("http://127.0.0.1:8099/page").text == "inside"


@pytest.mark.parametrize("kind", REMOTE[:2])
def test_a_response_cut_by_a_lost_connection_is_a_transport_error(target, lose):
    def begin(connection):
        connection.recv(2**16)
        connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\ncut")
        threading.Event().wait(0.5)
        lose[0]()

    listener = target.listen("127.0.0.1", begin)
    with pytest.raises(TransportError):
        target.http(f"http://127.0.0.1:{listener.port}/")


@pytest.mark.parametrize("kind", REMOTE)
def test_a_lost_connection_always_raises_a_transport_error(target, lose, kind):
    listener = None if kind == "busybox" else target.listen("127.0.0.1", echo_or_trickle)
    with pytest.raises(TransportError, match=r"was lost|has stopped"):
        sh(target, "echo begun; sleep 20", on_output=lambda *_: lose[0]())
    for ask in (
        lambda: target.run(["true"]),
        lambda: target.read_file("/no/such"),
        lambda: target.port_is_open(1),
        lambda: target.http("http://127.0.0.1:1/"),
        lambda: target.docker_api("unix:///no/such", 5).__enter__(),
        target.processes,
    ):
        with pytest.raises(TransportError):
            ask()
    if listener:
        wait_until(lambda: listener.lost)
