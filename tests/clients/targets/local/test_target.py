import json
import random
import socket
import sys
from hashlib import sha256

import pytest

from seatrial.clients.targets import (
    CUT_NOTICE,
    Command,
    DockerEngine,
    LocalTarget,
    Unreachable,
    processes,
)
from seatrial.clients.targets.output import OutputBuffer

target = LocalTarget()


def test_a_command_given_as_one_string_is_refused():
    with pytest.raises(TypeError, match="list of words"):
        target.run("echo ok")


def test_a_broken_program_is_not_skipped_for_a_later_one_on_the_path(tmp_path):
    for folder, interpreter in (("new", "/no/such/shell"), ("old", "/bin/sh")):
        target.write_file(f"{tmp_path}/{folder}/tool", f"#!{interpreter}\n".encode(), mode=0o700)
    assert target.run(["tool"], env={"PATH": f"{tmp_path}/new:{tmp_path}/old"}).exit_code == 127


def test_ps_and_proc_list_a_process_alike():
    if not target.which("ps"):
        pytest.skip("this machine has no ps")
    argv = ("sh", "-c", "sleep 301 >/dev/null 2>&1 & echo $!")
    pid = int(target.execute(Command(argv, target.environment, mark="t3.")).stdout)
    try:
        [found] = [p for p in processes._from_ps() if p.pid == pid]
        assert found.arguments == "sleep 301"
        assert found.mark == "t3."
        assert found in target.processes()
    finally:
        target.stop_marked("t3.")


def test_an_oversized_stream_keeps_both_ends_and_says_so():
    capture = OutputBuffer(whole=8, end=4)
    for chunk in (b"head", b"lost", b"gone", b"tail"):
        capture.add(chunk)
    assert capture.content() == f"head\n{CUT_NOTICE}\ntail".encode()


def test_docker_follows_the_current_context_and_a_missing_engine_raises(tmp_path):
    meta = tmp_path / ".docker/contexts/meta" / sha256(b"colima").hexdigest()
    meta.mkdir(parents=True)
    host = "unix:///nonexistent/colima.sock"
    (meta / "meta.json").write_text(json.dumps({"Endpoints": {"docker": {"Host": host}}}))
    (tmp_path / ".docker/config.json").write_text('{"currentContext": "colima"}')
    docker = DockerEngine(LocalTarget({"HOME": str(tmp_path)}))
    assert docker.host == host
    with pytest.raises(Unreachable):
        docker.containers({})


@pytest.mark.skipif(sys.platform != "linux", reason="ports are claimed on Linux only")
def test_a_port_that_nothing_listens_on_yet_is_not_given_out_twice(monkeypatch):
    [taken] = LocalTarget().free_ports(1)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        other = listener.getsockname()[1]
    monkeypatch.setattr(random.SystemRandom, "sample", lambda *_: [taken, other])
    assert LocalTarget().free_ports(1) == [other]
