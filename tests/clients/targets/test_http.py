"""What one HTTP request makes of a server that misbehaves."""

import socket
import ssl
import struct
import subprocess
import threading
import time
import traceback
from contextlib import closing, contextmanager

import pytest

from seatrial.clients.targets import LocalTarget, ProbeError, TimedOut, Unreachable
from seatrial.clients.targets.ssh.config import SshAddress
from seatrial.clients.targets.ssh.target import SshTarget

target = LocalTarget()
OK = b"HTTP/1.1 200 OK\r\n"


@contextmanager
def answering(answer, *, drip=b"", reset=False, scheme="http"):
    def serve(connection):
        connection.recv(2**16)
        connection.sendall(answer)
        for _ in range(200 if drip else 0):
            time.sleep(0.05)
            connection.sendall(drip)
        if reset:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    with closing(target.listen("127.0.0.1", serve)) as listener:
        yield f"{scheme}://127.0.0.1:{listener.port}/"


@pytest.mark.parametrize(
    ("start", "drip"),
    [
        (OK + b"Slow: ", b"x"),
        (b"", b"HTTP/1.1 102 Processing\r\n\r\n"),
        (OK + b"Transfer-Encoding: chunked\r\n\r\n1;", b"x"),
        (OK + b"\r\n", b"x"),
    ],
    ids=["head", "interim answers", "chunk size", "body that ends with the connection"],
)
def test_a_dripping_answer_ends_at_the_deadline(start, drip):
    with answering(start, drip=drip) as url:
        began = time.monotonic()
        with pytest.raises(TimedOut):
            target.http(url, timeout=0.5)
    assert time.monotonic() - began < 5


@pytest.mark.parametrize(
    ("answer", "scheme"),
    [
        (OK + b"Content-Length: 9\r\n\r\ncut", "http"),
        (OK + b"Content-Le", "http"),
        (OK + b"Content-Encoding: gzip\r\n\r\nthis is no gzip", "http"),
        (b"SSH-2.0-OpenSSH_9.2\r\n", "http"),
        (OK + b"\r\n", "https"),
    ],
    ids=["cut body", "cut head", "bad gzip", "no HTTP", "no TLS"],
)
def test_a_bad_answer_is_still_an_answer(answer, scheme):
    with answering(answer, scheme=scheme) as url, pytest.raises(ProbeError) as raised:
        target.http(url)
    assert not isinstance(raised.value, Unreachable)


@pytest.mark.parametrize("scheme", ["http", "https"])
@pytest.mark.parametrize("reset", [False, True])
def test_a_forwarded_port_with_nothing_behind_it_is_unreachable(reset, scheme):
    with answering(b"", reset=reset, scheme=scheme) as url, pytest.raises(Unreachable):
        target.http(url)


@pytest.mark.parametrize("end", ["\n", "\r\nOther: 1", "\0", " ", "é"])
def test_an_illegal_header_value_is_refused_and_not_quoted(end):
    headers = {"Authorization": f"Bearer hush-hush{end}"}
    with answering(OK + b"\r\n") as url, pytest.raises(ValueError, match="Authorization") as raised:
        target.http(url, headers=headers)
    assert "hush" not in "".join([repr(raised.value), *traceback.format_exception(raised.value)])


def test_a_request_that_cannot_be_sent_says_nothing_of_the_server():
    with answering(OK + b"\r\n") as url:
        assert target.http(url, headers={"Empty": "", "Spaced": "a b\tc"}).status == 200
        for address, method in [(url, "G T"), (url.replace("http", "htp"), "GET")]:
            with pytest.raises(ValueError, match="cannot be sent"):
                target.http(address, method=method)


@pytest.mark.parametrize(
    ("charset", "body"),
    [
        ("; charset=ISO-8859-1", "café".encode("latin-1")),
        ('; charset="utf-16"', "café".encode("utf-16")),
        ("; charset=no-such-charset", "café".encode()),
        ("", "café".encode()),
    ],
)
def test_the_text_follows_the_charset_of_the_answer(charset, body):
    with answering(OK + f"Content-Type: text/plain{charset}\r\n\r\n".encode() + body) as url:
        assert target.http(url).text == "café"


@pytest.mark.parametrize("charset", [b"hex", b"idna"])
def test_a_charset_that_gives_no_text_is_a_bad_answer(charset):
    answer = OK + b"Content-Type: text/plain; charset=" + charset + b"\r\n\r\nab"
    with answering(answer) as url, pytest.raises(ProbeError, match="charset"):
        target.http(url)


def test_a_slow_name_look_up_ends_at_the_deadline_and_nothing_is_sent_later(monkeypatch):
    release, look_up = threading.Event(), socket.getaddrinfo

    def slowly(_, *arguments):
        release.wait(60)
        return look_up("127.0.0.1", *arguments)

    with socket.create_server(("127.0.0.1", 0)) as server:
        monkeypatch.setattr(socket, "getaddrinfo", slowly)
        with pytest.raises(TimedOut):
            target.http(f"http://slow.test:{server.getsockname()[1]}/", method="POST", timeout=0.2)
        release.set()
        server.settimeout(20)
        with server.accept()[0] as late:
            assert late.recv(100) == b""


@pytest.fixture
def private_server(tmp_path):
    """The URL of a server whose self-signed certificate is trusted/server.pem."""
    certificate, key = tmp_path / "trusted/server.pem", tmp_path / "key.pem"
    certificate.parent.mkdir()
    make = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    argv = ["openssl", *make.split(), "-keyout", key, "-out", certificate]
    subprocess.run(argv, check=True, capture_output=True)
    name = subprocess.check_output(["openssl", "x509", "-noout", "-hash", "-in", certificate])
    certificate.with_name(f"{name.decode().strip()}.0").symlink_to(certificate)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)

    def serve(connection):
        with context.wrap_socket(connection.dup(), server_side=True) as secure:
            secure.recv(2**16)
            secure.sendall(OK + b"Content-Length: 2\r\n\r\nhi")

    with closing(target.listen("127.0.0.1", serve)) as listener:
        yield f"https://127.0.0.1:{listener.port}/"


@pytest.mark.parametrize(
    ("name", "path"), [("SSL_CERT_FILE", "trusted/server.pem"), ("SSL_CERT_DIR", "trusted")]
)
def test_a_private_certificate_is_trusted_only_when_named(private_server, tmp_path, name, path):
    assert LocalTarget({name: str(tmp_path / path)}).http(private_server).text == "hi"
    with pytest.raises(ProbeError, match="CERTIFICATE_VERIFY_FAILED"):
        LocalTarget({}).http(private_server)


@pytest.mark.parametrize("path", ["/no/such.pem", __file__])
def test_an_unusable_certificate_file_is_named_and_stops_only_https(path):
    misconfigured = LocalTarget({"SSL_CERT_FILE": path})
    with answering(OK + b"\r\n") as url:
        assert misconfigured.http(url).status == 200
        with pytest.raises(ValueError, match="SSL_CERT_FILE"):
            misconfigured.http(url.replace("http", "https"))


@pytest.mark.real
def test_trust_charset_and_deadline_hold_over_ssh(sshd, private_server, tmp_path, monkeypatch):
    sshd.add_to_config(tmp_path, "box")
    monkeypatch.setenv("HOME", str(tmp_path))
    with closing(SshTarget(SshAddress("box"))) as remote:
        with pytest.raises(ProbeError, match="CERTIFICATE_VERIFY_FAILED"):
            remote.http(private_server)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "trusted/server.pem"))
        assert remote.http(private_server).text == "hi"
        with answering(OK + b"Content-Type: text/plain; charset=latin-1\r\n\r\ncaf\xe9") as url:
            assert remote.http(url).text == "café"
        # A listener with a full queue lets a connection hang.
        with (
            socket.create_server(("127.0.0.1", 0), backlog=0) as full,
            socket.create_connection(full.getsockname()),
            pytest.raises(TimedOut),
        ):
            remote.http(f"http://127.0.0.1:{full.getsockname()[1]}/", timeout=0.5)
