import http.server
import json
import socket
import sys
import threading
import time
from hashlib import sha256

import pytest

from seatrial.clients.targets import (
    CUT_NOTICE,
    Cancelled,
    Command,
    DockerEngine,
    LocalTarget,
    ProbeError,
    TimedOut,
    Unreachable,
    process_table,
)
from seatrial.clients.targets.capture import Capture
from support import is_alive, wait_until

target = LocalTarget()


def test_streams_and_exit_code_are_kept_apart():
    result = target.run(["sh", "-c", "echo out; echo err >&2; exit 7"])
    assert (result.exit_code, result.stdout, result.stderr) == (7, "out\n", "err\n")


@pytest.mark.parametrize("word", ["a b", "$(id)", "'\"", "-n", "", "é\n;"])
def test_an_argument_arrives_as_it_is(word):
    assert target.run(["printf", "%s", word]).stdout == word


def test_large_input_and_both_outputs_do_not_stall_each_other():
    result = target.run(["sh", "-c", "tee /dev/stderr"], stdin=b"x" * 3_000_000, timeout=60)
    assert len(result.stdout) == len(result.stderr) == 3_000_000


def test_a_command_that_reads_stdin_sees_its_end():
    assert target.run(["cat"], timeout=30).exit_code == 0


def test_codes_are_those_of_a_shell(tmp_path):
    (tmp_path / "plain").write_text("")
    assert target.run(["no-such-program"]).exit_code == 127
    assert target.run([tmp_path / "plain"]).exit_code == 126
    assert target.run(["sh", "-c", "kill -9 $$"]).exit_code == 137


def test_a_command_given_as_one_string_is_refused():
    with pytest.raises(TypeError, match="list of words"):
        target.run("echo ok")


CHILDREN = """
import os, signal, subprocess, sys
signal.signal(signal.SIGTERM, signal.SIG_IGN)
def child(**how): return subprocess.Popen(["/bin/sleep", "300"], **how).pid
orphan = subprocess.run(
    [sys.executable, "-c", "import subprocess as s; print(s.Popen(['sleep', '300'], "
     "start_new_session=True, stdout=s.DEVNULL).pid)"], stdout=subprocess.PIPE).stdout
print(os.getpid(), child(), child(env={}, start_new_session=True), int(orphan), flush=True)
signal.pause()
"""


def test_a_cancelled_command_dies_with_children_that_detach_or_ignore_sigterm():
    cancel, seen = threading.Event(), bytearray()

    def on_output(_stream, chunk):
        seen.extend(chunk)
        if seen.endswith(b"\n"):
            cancel.set()

    argv = (sys.executable, "-c", CHILDREN)
    command = Command(argv, target.environment, mark="t1.", cancel=cancel, on_output=on_output)
    with pytest.raises(Cancelled):
        target.execute(command)
    assert [is_alive(pid) for pid in seen.split()] == [False] * 4


def test_steady_output_does_not_put_off_the_deadline():
    with pytest.raises(TimedOut, match="`sh` was still running"):
        target.run(["sh", "-c", "while :; do echo tick; sleep 0.01; done"], timeout=0.3)


def test_a_daemon_that_keeps_the_pipes_neither_holds_us_up_nor_dies(tmp_path):
    script = f"(while :; do echo log; touch {tmp_path}/alive; sleep 0.05; done) & echo $! >&2"
    pid = target.execute(Command(("sh", "-c", script), target.environment, mark="t2.")).stderr
    for _ in range(3):
        wait_until((tmp_path / "alive").exists)
        (tmp_path / "alive").unlink()
    assert target.stop_marked("t2.") == []
    assert not is_alive(pid)


def test_the_ps_reading_of_processes_agrees_with_the_usual_one():
    if not target.which("ps"):
        pytest.skip("this machine has no ps")
    argv = ("sh", "-c", "sleep 301 >/dev/null 2>&1 & echo $!")
    pid = int(target.execute(Command(argv, target.environment, mark="t3.")).stdout)
    try:
        [found] = [p for p in process_table._from_ps() if p.pid == pid]
        assert (found.arguments, found.mark) == ("sleep 301", "t3.")
        assert found in target.processes()
    finally:
        target.stop_marked("t3.")


def test_an_oversized_stream_keeps_both_ends_and_says_so():
    capture = Capture(head=4, tail=4)
    for chunk in (b"head", b"lost", b"gone", b"tail"):
        capture.add(chunk)
    assert capture.content() == f"head\n{CUT_NOTICE}\ntail".encode()


def test_only_a_missing_file_reads_as_absent(tmp_path):
    assert target.read_file(f"{tmp_path}/missing") is None
    with pytest.raises(ProbeError):
        target.read_file(str(tmp_path))


def test_which_finds_programs_and_not_builtins(tmp_path):
    assert target.which("sh").endswith("/sh")
    assert [target.which(name) for name in ("no-such-program", "exit", str(tmp_path))] == [None] * 3


class Trickle(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(401)
        self.end_headers()
        try:
            for _ in range(600 if self.path == "/slow" else 1):
                self.wfile.write(b"x")
                time.sleep(0.05)
        except OSError:
            pass

    def log_message(self, *_):
        pass


def test_http_ignores_proxies_and_has_a_deadline_for_the_whole_answer(monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "http://127.0.0.1:1")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Trickle) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url, fresh = f"http://127.0.0.1:{server.server_port}", LocalTarget()
        assert fresh.http(url).status == 401
        with pytest.raises(TimedOut):
            fresh.http(f"{url}/slow", timeout=0.4)
        server.shutdown()


def test_ports():
    [port] = target.free_ports(1)
    assert not target.port_is_open(port)
    with pytest.raises(Unreachable):
        target.http(f"http://127.0.0.1:{port}/")
    with socket.create_server(("127.0.0.1", port)):
        assert target.port_is_open(port)


def test_docker_follows_the_current_context_and_absence_is_no_empty_list(tmp_path):
    meta = tmp_path / ".docker/contexts/meta" / sha256(b"colima").hexdigest()
    meta.mkdir(parents=True)
    host = "unix:///nonexistent/colima.sock"
    (meta / "meta.json").write_text(json.dumps({"Endpoints": {"docker": {"Host": host}}}))
    (tmp_path / ".docker/config.json").write_text('{"currentContext": "colima"}')
    docker = DockerEngine(LocalTarget({"HOME": str(tmp_path)}))
    assert docker.host == host
    with pytest.raises(Unreachable):
        docker.containers({})
