"""What one HTTP request makes of a server that misbehaves."""

import socket
import struct
import time
import traceback
from contextlib import closing, contextmanager

import pytest

from seatrial.clients.targets import LocalTarget, ProbeError, TimedOut, Unreachable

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
