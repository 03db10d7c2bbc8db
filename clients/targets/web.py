"""Sends one HTTP request, within a deadline for the whole answer."""

import time
from functools import cache
from ssl import SSLContext

import httpx

from .errors import ProbeError, TimedOut, Unreachable
from .messages import READ_LIMIT, HttpRequest, HttpResponse


def send(request: HttpRequest, *, via: str | None = None) -> HttpResponse:
    """`via` names a Unix socket that leads to the URL's host."""
    what = f"{request.method} {request.url}"
    late = TimedOut(f"{what} had not finished after {round(request.timeout, 1):g} s")
    deadline = time.monotonic() + request.timeout
    body = bytearray()
    # No proxy of the operator's may answer for the target's own ports.
    client = httpx.Client(transport=httpx.HTTPTransport(_trust(), uds=via), trust_env=False)
    try:
        with (
            client,
            client.stream(
                request.method,
                request.url,
                headers=dict(request.headers),
                content=request.body or None,
                timeout=request.timeout,
            ) as response,
        ):
            # httpx limits each read, so a trickling answer needs a deadline of its own.
            for chunk in response.iter_bytes():
                body += chunk
                if time.monotonic() > deadline:
                    raise late
                if len(body) > READ_LIMIT:
                    raise ProbeError(f"{what} answered with over 64 MiB")
    except httpx.TimeoutException as error:
        raise late from error
    except httpx.HTTPError as error:
        raise Unreachable(f"{what} got no answer: {error}") from error
    return HttpResponse(response.status_code, body.decode(errors="replace"))


@cache
def _trust() -> SSLContext:
    """Loading the certificates is what makes a new client slow."""
    return httpx.create_ssl_context(trust_env=False)
