"""Sends one HTTP request, within a deadline for the whole answer."""

import os
import re
import socket
import ssl
from collections.abc import Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import cache
from threading import Lock, Thread
from typing import Any

import httpx

from .errors import ProbeError, TimedOut, Unreachable
from .models import READ_LIMIT, HttpRequest, HttpResponse

_HEADER_VALUE = re.compile(r"(?:[!-~](?:[\t -~]*[!-~])?)?")
# Early 3.11 releases, such as Debian 12's, raise the second for a handshake that met only EOF.
_HUNG_UP = (ssl.SSLEOFError, ssl.SSLZeroReturnError)


class _Connection:
    """Follows a request through httpx's trace, to do two things that httpx does not.

    It lets another thread close the connection. It also notes whether any byte came back, because
    httpx raises the same error for half a response head as for none.
    """

    def __init__(self) -> None:
        self.was_answered = False
        self._socket: socket.socket | None = None
        self._is_closed = False
        self._lock = Lock()

    def trace(self, event: str, info: dict[str, Any]) -> None:
        match event.partition(".")[2]:
            case "connect_tcp.complete" | "connect_unix_socket.complete":
                self._opened(info["return_value"].get_extra_info("socket"))
            case "start_tls.complete":
                self.was_answered = True
            case "start_tls.failed":
                cause = info["exception"].__cause__
                hung_up = isinstance(cause, _HUNG_UP)
                self.was_answered = isinstance(cause, ssl.SSLError) and not hung_up
            case "receive_response_headers.started" if self._socket and not self.was_answered:
                with suppress(OSError):
                    self.was_answered = bool(self._socket.recv(1, socket.MSG_PEEK))
            case _:
                pass

    def close(self) -> None:
        """End the request. If it has not connected yet, it is never sent."""
        with self._lock:
            self._is_closed = True
            if self._socket:
                with self._socket, suppress(OSError):
                    self._socket.shutdown(socket.SHUT_RDWR)

    def _opened(self, opened: socket.socket) -> None:
        with self._lock:
            if self._is_closed:
                opened.close()
                raise httpx.ConnectTimeout("connected after the deadline")
            self._socket = opened.dup()  # a copy, since TLS takes the original over


def send(
    request: HttpRequest, *, via: str | None = None, environment: Mapping[str, str] = os.environ
) -> HttpResponse:
    """Send the request, through the Unix socket `via` if that is given.

    `environment` may name the certificates to trust, which are files on this machine.
    """
    for name, value in request.headers.items():
        if not _HEADER_VALUE.fullmatch(value):  # httpx would quote it, and it may be a secret
            raise ValueError(
                f"{_title(request)} cannot be sent: the value of {name} must be one line of "
                "printable ASCII, with no space at either end"
            )
    transport = httpx.HTTPTransport(_ssl_context(request, environment), uds=via)
    connection, answer = _Connection(), Future[HttpResponse]()

    def work() -> None:
        try:
            answer.set_result(_exchange(request, transport, connection))
        except Exception as error:
            answer.set_exception(error)

    # In a thread, as httpx limits only each read, and nothing can interrupt a name look-up.
    Thread(target=work, name="seatrial-http", daemon=True).start()
    try:
        if not wait([answer], request.timeout).done:
            raise _timed_out(request)
    finally:
        connection.close()
    return answer.result()


def _exchange(
    request: HttpRequest, transport: httpx.HTTPTransport, connection: _Connection
) -> HttpResponse:
    what, body = _title(request), bytearray()
    try:
        with (
            # The user's proxy must not answer for the target's own ports.
            httpx.Client(transport=transport, trust_env=False) as client,
            client.stream(
                request.method,
                request.url,
                headers=dict(request.headers),
                content=request.body or None,
                timeout=request.timeout,
                extensions={"trace": connection.trace},
            ) as response,
        ):
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > READ_LIMIT:
                    raise ProbeError(f"{what} got an answer larger than 64 MiB")
    except (httpx.LocalProtocolError, httpx.UnsupportedProtocol, httpx.InvalidURL) as error:
        raise ValueError(f"{what} cannot be sent: {error}") from None
    except httpx.TimeoutException as error:
        raise _timed_out(request) from error
    except httpx.HTTPError as error:
        if connection.was_answered:
            raise ProbeError(f"{what} got an answer that cannot be read: {error}") from error
        raise Unreachable(f"{what} got no answer: {error}") from error
    try:
        text = body.decode(response.encoding or "utf-8", errors="replace")
    except (LookupError, ValueError) as error:  # Python has codecs, such as hex, that give no text
        raise ProbeError(f"{what} got an answer whose charset cannot be read: {error}") from error
    return HttpResponse(response.status_code, text, response.headers)


def _title(request: HttpRequest) -> str:
    return f"{request.method} {request.url}"


def _timed_out(request: HttpRequest) -> TimedOut:
    return TimedOut(f"{_title(request)} had not finished after {round(request.timeout, 1):g} s")


def _ssl_context(request: HttpRequest, environment: Mapping[str, str]) -> ssl.SSLContext:
    if not request.url.casefold().startswith("https:"):
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # never used, so it needs no certificates
    file, folder = (environment.get(name) or None for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"))
    if not (file or folder):
        return _default_ssl_context()
    try:
        return ssl.create_default_context(cafile=file, capath=folder)
    except OSError as error:
        raise ValueError(
            f"{_title(request)} cannot be sent: SSL_CERT_FILE names {file}, which is not a "
            f"readable file of certificates ({error.strerror})"
        ) from None


@cache
def _default_ssl_context() -> ssl.SSLContext:
    """Cached, because loading the certificates is slow."""
    return httpx.create_ssl_context(trust_env=False)
