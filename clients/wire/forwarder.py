"""Forwards chat requests to the user's endpoint, so that the host never learns its URL or key."""

import json
from collections.abc import Iterator, Mapping
from ipaddress import ip_address
from itertools import islice
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from ..targets import clock
from .answers import AnswerInterrupted
from .completions import error_response
from .recorder import Request, Response

if TYPE_CHECKING:
    import httpx

_CONNECT_SECONDS = 15
_MOST_ERROR_CHUNKS = 16
_RETRY_HEADERS = ("retry-after", "x-should-retry", "ratelimit", "x-ratelimit")
"""Prefixes of the headers that tell a client whether to retry, and when."""


def is_loopback(host: str) -> bool:
    """Tell whether a host name or address means this machine."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Forwarder:
    """Sends each request on with `key`, and with `fields`, such as the model's name, set in it."""

    def __init__(self, base_url: str, key: str, fields: Mapping[str, object], seconds: float):
        address = urlsplit(base_url)
        self._url = address._replace(path=f"{address.path.rstrip('/')}/chat/completions").geturl()
        self._is_loopback = is_loopback(address.hostname or "")
        self._key = key
        self._fields = fields
        self._seconds = seconds

    def __call__(self, request: Request) -> Response:
        import httpx

        deadline = clock.now() + self._seconds
        try:
            client = self._client()
        except OSError:
            return _not_sent("SSL_CERT_FILE names no readable file of certificates")
        except ImportError:
            return _not_sent("a SOCKS proxy is set, which needs `pip install socksio`")
        except (httpx.InvalidURL, ValueError):  # the text may quote a proxy's password
            return _not_sent(
                "HTTP_PROXY, HTTPS_PROXY, ALL_PROXY or NO_PROXY has an entry that httpx cannot "
                "read, such as an unknown scheme, or an IPv6 range or brackets in NO_PROXY"
            )
        headers = {"Authorization": f"Bearer {self._key}", "Content-Type": "application/json"}
        content = json.dumps({**request.json, **self._fields}).encode()
        try:
            outgoing = client.build_request("POST", self._url, headers=headers, content=content)
            answer = client.send(outgoing, stream=True)
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            client.close()
            # The error's own text may name the address.
            return error_response(502, "no_answer", f"No answer came: {type(error).__name__}.")
        chunks = _chunks(client, answer, deadline)
        kind = answer.headers.get("content-type", "application/json")
        body = chunks if answer.is_success else self._without_key(chunks)
        # No other header is passed on, since it may hold a cookie or the endpoint's address.
        retry_headers = {
            name: value
            for name, value in answer.headers.items()
            if name.startswith(_RETRY_HEADERS) and value.isascii() and self._key not in value
        }
        return Response(answer.status_code, body, kind, headers=retry_headers)

    def _client(self) -> "httpx.Client":
        """The client follows no redirect, which could take the conversation elsewhere."""
        import httpx

        # An explicit transport uses no proxy, and for plain HTTP it loads no certificates.
        tls = self._url.startswith("https:")
        return httpx.Client(
            timeout=httpx.Timeout(self._seconds, connect=min(_CONNECT_SECONDS, self._seconds)),
            transport=httpx.HTTPTransport(verify=tls, trust_env=tls) if self._is_loopback else None,
        )

    def _without_key(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """An endpoint may quote the key that it refuses, and hosts write errors to disk."""
        yield b"".join(islice(chunks, _MOST_ERROR_CHUNKS)).replace(self._key.encode(), b"[key]")


def _not_sent(reason: str) -> Response:
    return error_response(502, "not_sent", f"The request was not sent: {reason}.")


def _chunks(client: "httpx.Client", answer: "httpx.Response", deadline: float) -> Iterator[bytes]:
    import httpx

    try:
        for chunk in answer.iter_bytes():
            yield chunk
            if clock.now() > deadline:
                raise AnswerInterrupted("the answer was not complete in time")
    except httpx.HTTPError as error:
        raise AnswerInterrupted(f"the answer broke off: {type(error).__name__}") from None
    finally:
        answer.close()
        client.close()
