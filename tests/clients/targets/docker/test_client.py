"""The ways to a Docker engine other than its own socket."""

import json
import shutil
import socket
import ssl
import subprocess
from contextlib import closing
from hashlib import sha256

import pytest

from seatrial.clients.targets import (
    DockerEngine,
    LocalTarget,
    ProbeError,
    TransportError,
    Unreachable,
)
from seatrial.clients.targets.container import ContainerTarget
from seatrial.engine.machine.environment import product_environment

VERSION = b'HTTP/1.0 200 OK\r\n\r\n{"ApiVersion": "1.44", "Version": "25.0"}'


def make_certificates(folder):
    """One certificate, which is the authority, the engine's and the client's."""
    if not shutil.which("openssl"):
        pytest.skip("this machine has no openssl")
    folder.mkdir()
    making = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=t"
    argv = [*making.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(argv, cwd=folder, check=True, capture_output=True)
    shutil.copy(folder / "cert.pem", folder / "ca.pem")
    return folder


@pytest.fixture
def over_tls(tmp_path):
    folder = make_certificates(tmp_path / ".docker")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=folder / "ca.pem")
    context.load_cert_chain(folder / "cert.pem", folder / "key.pem")
    context.verify_mode = ssl.CERT_REQUIRED

    def serve(connection):
        if connection.recv(3, socket.MSG_PEEK) == b"GET":
            connection.recv(2**16)
            connection.sendall(
                b"HTTP/1.0 400 Bad Request\r\n\r\nan HTTP request to an HTTPS server"
            )
            return
        with context.wrap_socket(connection, server_side=True) as secured:
            secured.recv(2**16)
            secured.sendall(VERSION)

    with closing(LocalTarget().listen("127.0.0.1", serve)) as listener:
        host = f"tcp://127.0.0.1:{listener.port}"
        yield {"HOME": str(tmp_path), "DOCKER_HOST": host, "DOCKER_TLS_VERIFY": "1"}


def version(environment):
    return DockerEngine(LocalTarget(environment)).version()


def test_tls_finds_its_certificates_where_the_docker_command_does(over_tls, tmp_path):
    assert version(over_tls) == "25.0"
    moved = str((tmp_path / ".docker").rename(tmp_path / "moved"))
    for name in ("DOCKER_CERT_PATH", "DOCKER_CONFIG"):
        assert version(product_environment(over_tls | {name: moved}, {}, [], [])) == "25.0"


def test_a_tls_failure_is_not_reported_as_a_missing_engine(over_tls, tmp_path):
    for change, reason in [
        (
            {"DOCKER_CERT_PATH": str(make_certificates(tmp_path / "other"))},
            "certificate verify failed",
        ),
        ({"DOCKER_CERT_PATH": str(tmp_path)}, "there is no .*ca.pem"),
        ({"DOCKER_TLS_VERIFY": ""}, "HTTPS server"),
    ]:
        with pytest.raises(ProbeError, match=reason) as raised:
            version(over_tls | change)
        assert not isinstance(raised.value, Unreachable)


def test_a_socket_needs_no_certificates(tmp_path):
    absent = {"HOME": str(tmp_path), "DOCKER_HOST": f"unix://{tmp_path}/none"}
    with pytest.raises(Unreachable):
        version(absent | {"DOCKER_TLS_VERIFY": "1"})


@pytest.fixture
def over_ssh(tmp_path, monkeypatch):
    """An address at which the server hangs up."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    monkeypatch.delenv("DOCKER_HOST", raising=False)
    # Should a test go wrong, it must not reach this machine's own engine.
    nowhere = f"unix://{tmp_path}/none"
    monkeypatch.setattr("docker.utils.utils.DEFAULT_UNIX_SOCKET", f"http+{nowhere}")
    monkeypatch.setattr("docker.ContextAPI.DEFAULT_CONTEXT", None)
    monkeypatch.setattr("seatrial.clients.targets.docker.engine.DEFAULT_HOST", nowhere)
    with closing(LocalTarget().listen("127.0.0.1", lambda near: near.recv(2**16))) as listener:
        yield f"ssh://127.0.0.1:{listener.port}"


@pytest.mark.parametrize("variable", ["DOCKER_HOST", "DOCKER_CONTEXT"])
def test_a_container_on_an_engine_over_ssh_is_refused(over_ssh, tmp_path, monkeypatch, variable):
    meta = tmp_path / "contexts/meta" / sha256(b"far").hexdigest()
    meta.mkdir(parents=True)
    context = {"Name": "far", "Metadata": {}, "Endpoints": {"docker": {"Host": over_ssh}}}
    (meta / "meta.json").write_text(json.dumps(context))
    monkeypatch.setenv(variable, over_ssh if variable == "DOCKER_HOST" else "far")
    with pytest.raises(TransportError, match=r"reached over SSH.*ssh -NL"):
        ContainerTarget("box").run(["true"])


def test_a_container_is_not_looked_for_elsewhere_when_its_context_is_gone(over_ssh, monkeypatch):
    monkeypatch.setenv("DOCKER_CONTEXT", "gone")
    with pytest.raises(TransportError, match="context 'gone' names no engine"):
        ContainerTarget("box").run(["true"])


def test_a_failed_login_to_an_engine_is_a_probe_error(over_ssh):
    with pytest.raises(ProbeError, match="cannot log in to the Docker engine"):
        version({"DOCKER_HOST": over_ssh})
