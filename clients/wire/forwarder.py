"""Passes chat requests on to the operator's endpoint. Only here do its address and key meet."""

import json
from collections.abc import Iterator, Mapping
from ipaddress import ip_address
from itertools import islice
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from ..targets import clock
from .calls import Interrupted
from .model import error_response
from .recorder import Request, Response

if TYPE_CHECKING:
    import httpx

_CONNECT_SECONDS = 15
_MOST_ERROR_CHUNKS = 16
_RETRY_HEADERS = ("retry-after", "x-should-retry", "ratelimit", "x-ratelimit")
"""How the headers start that tell a client whether to ask again, and when."""


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Forwarder:
    def __init__(self, base_url: str, key: str, fields: Mapping[str, object], seconds: float):
        """`fields`, such as the model's name, are set in every request."""
        address = urlsplit(base_url)
        self._url = address._replace(path=f"{address.path.rstrip('/')}/chat/completions").geturl()
        self._is_near = is_loopback(address.hostname or "")
        self._key = key
        self._fields = fields
        self._seconds = seconds

    def __call__(self, request: Request) -> Response:
        import httpx

        give_up = clock.now() + self._seconds
        try:
            client = self._client()
        except OSError:
            return _unusable("SSL_CERT_FILE names no readable file of certificates")
        except ImportError:
            return _unusable("a SOCKS proxy is set, which needs `pip install socksio`")
        except (httpx.InvalidURL, ValueError):  # the text may quote a proxy's password
            return _unusable(
                "HTTP_PROXY, HTTPS_PROXY, ALL_PROXY or NO_PROXY has an entry that httpx cannot "
                "read, such as an unknown scheme, or an IPv6 range or brackets in NO_PROXY"
            )
        headers = {"Authorization": f"Bearer {self._key}", "Content-Type": "application/json"}
        content = json.dumps({**request.json, **self._fields}).encode()
        try:
            asking = client.build_request("POST", self._url, headers=headers, content=content)
            answer = client.send(asking, stream=True)
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            client.close()
            # The error's own text may name the address.
            return error_response(502, "no_answer", f"No answer came: {type(error).__name__}.")
        chunks = _chunks(client, answer, give_up)
        kind = answer.headers.get("content-type", "application/json")
        body = chunks if answer.is_success else self._without_key(chunks)
        return Response(answer.status_code, body, kind, headers=self._retry_headers(answer))

    def _retry_headers(self, answer: "httpx.Response") -> dict[str, str]:
        """No other header is passed on, since it may hold a cookie or the endpoint's address."""
        return {
            name: value
            for name, value in answer.headers.items()
            if name.startswith(_RETRY_HEADERS) and value.isascii() and self._key not in value
        }

    def _client(self) -> "httpx.Client":
        """It follows no redirect, which could take the conversation elsewhere."""
        import httpx

        # With a transport of its own, no proxy is asked. Plain HTTP needs no certificates either.
        is_secure = self._url.startswith("https:")
        return httpx.Client(
            timeout=httpx.Timeout(self._seconds, connect=min(_CONNECT_SECONDS, self._seconds)),
            transport=httpx.HTTPTransport(trust_env=is_secure) if self._is_near else None,
        )

    def _without_key(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """An endpoint may quote the key that it refuses, and hosts write errors to disk."""
        yield b"".join(islice(chunks, _MOST_ERROR_CHUNKS)).replace(self._key.encode(), b"[key]")


def _unusable(reason: str) -> Response:
    return error_response(502, "not_sent", f"The request was not sent: {reason}.")


def _chunks(client: "httpx.Client", answer: "httpx.Response", give_up: float) -> Iterator[bytes]:
    import httpx

    try:
        for chunk in answer.iter_bytes():
            yield chunk
            if clock.now() > give_up:
                raise Interrupted("the answer was not complete in time")
    except httpx.HTTPError as error:
        raise Interrupted(f"the answer broke off: {type(error).__name__}") from None
    finally:
        answer.close()
        client.close()
