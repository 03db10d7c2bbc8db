"""Sends one HTTP request, within a deadline for the whole answer."""

import re
import socket
import time
from contextlib import ExitStack, suppress
from functools import cache
from ssl import SSLContext, SSLEOFError, SSLError, SSLZeroReturnError
from threading import Timer
from typing import Any

import httpx

from .errors import ProbeError, TimedOut, Unreachable
from .messages import READ_LIMIT, HttpRequest, HttpResponse

_HEADER_VALUE = re.compile(r"(?:[!-~](?:[\t -~]*[!-~])?)?")
# Early 3.11 releases, such as Debian 12's, raise the second for a handshake that met only EOF.
_HUNG_UP = (SSLEOFError, SSLZeroReturnError)


class _Watch(ExitStack):
    """Follows a request through httpx's trace, for two things that httpx does not do.

    It cuts the connection at the deadline, as httpx limits only each read. And it notes whether
    anything came back, as httpx has the same error for half a head as for none.
    """

    def __init__(self, seconds: float) -> None:
        super().__init__()
        self.was_cut = False
        self.was_answered = False
        self._deadline = time.monotonic() + seconds

    def trace(self, event: str, info: dict[str, Any]) -> None:
        match event.partition(".")[2]:
            case "connect_tcp.complete" | "connect_unix_socket.complete":
                # A copy, since TLS takes the original over.
                self._socket = self.enter_context(
                    info["return_value"].get_extra_info("socket").dup()
                )
                timer = Timer(self._deadline - time.monotonic(), self._cut)
                timer.daemon = True
                timer.start()
                self.callback(timer.join)
                self.callback(timer.cancel)
            case "start_tls.complete":
                self.was_answered = True
            case "start_tls.failed":
                cause = info["exception"].__cause__
                self.was_answered = isinstance(cause, SSLError) and not isinstance(cause, _HUNG_UP)
            case "receive_response_headers.started" if not self.was_answered:
                with suppress(OSError):
                    self.was_answered = bool(self._socket.recv(1, socket.MSG_PEEK))
            case _:
                pass

    def _cut(self) -> None:
        self.was_cut = True
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)


def send(request: HttpRequest, *, via: str | None = None) -> HttpResponse:
    """`via` names a Unix socket that leads to the URL's host."""
    what = f"{request.method} {request.url}"
    for name, value in request.headers.items():
        if not _HEADER_VALUE.fullmatch(value):  # httpx would quote it, and it may be a secret
            raise ValueError(
                f"{what} cannot be sent: the value of {name} must be one line of printable ASCII, "
                "with no space at either end"
            )
    late = TimedOut(f"{what} had not finished after {round(request.timeout, 1):g} s")
    watch = _Watch(request.timeout)
    body = bytearray()
    # No proxy of the operator's may answer for the target's own ports.
    client = httpx.Client(transport=httpx.HTTPTransport(_trust(), uds=via), trust_env=False)
    try:
        with (
            watch,
            client,
            client.stream(
                request.method,
                request.url,
                headers=dict(request.headers),
                content=request.body or None,
                timeout=request.timeout,
                extensions={"trace": watch.trace},
            ) as response,
        ):
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > READ_LIMIT:
                    raise ProbeError(f"{what} answered with over 64 MiB")
    except (httpx.LocalProtocolError, httpx.UnsupportedProtocol, httpx.InvalidURL) as error:
        raise ValueError(f"{what} cannot be sent: {error}") from None
    except httpx.HTTPError as error:
        if watch.was_cut or isinstance(error, httpx.TimeoutException):
            raise late from error
        if watch.was_answered:
            raise ProbeError(f"{what} got an answer that cannot be read: {error}") from error
        raise Unreachable(f"{what} got no answer: {error}") from error
    if watch.was_cut:  # to a body with no stated length, the cut looks like its end
        raise late
    return HttpResponse(response.status_code, body.decode(errors="replace"))


@cache
def _trust() -> SSLContext:
    """Loading the certificates is what makes a new client slow."""
    return httpx.create_ssl_context(trust_env=False)
