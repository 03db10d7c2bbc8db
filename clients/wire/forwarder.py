"""Forwards a host's requests to the user's endpoint, whose URL and key the host never learns."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from ipaddress import ip_address
from itertools import islice
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from ..targets import clock
from .completions import CHAT, error_response
from .events import AnswerInterrupted
from .messages import Prompt, ToolCall, new_call_id
from .protocols import CHAT_COMPLETIONS, protocol_of
from .recorder import Request, Response

if TYPE_CHECKING:
    import httpx

_CONNECT_SECONDS = 15
_MOST_ERROR_CHUNKS = 16
_NOT_SERVED = (401, 403, 404, 405, 501)
"""What an endpoint says to a protocol that it lacks, or to that protocol's header for the key."""
_RETRY_HEADERS = ("retry-after", "x-should-retry", "ratelimit", "x-ratelimit")
"""Prefixes of the headers that tell a client whether to retry, and when."""


def is_loopback(host: str) -> bool:
    """Tell whether a host name or address means this machine."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def http_client(url: str, seconds: float | None) -> "httpx.Client":
    """Make a client for this URL. It follows no redirect, which could take a secret elsewhere."""
    import httpx

    address = urlsplit(url)
    # An explicit transport uses no proxy, and for plain HTTP it loads no certificates.
    tls, is_direct = address.scheme == "https", is_loopback(address.hostname or "")
    return httpx.Client(
        timeout=httpx.Timeout(seconds, connect=min(_CONNECT_SECONDS, seconds or _CONNECT_SECONDS)),
        transport=httpx.HTTPTransport(verify=tls, trust_env=tls) if is_direct else None,
    )


class Forwarder:
    """Sends each request on with `key`, and with `fields`, such as the model's name, set in it.

    A request goes in the host's own protocol. If the endpoint serves only chat completions, it is
    translated, and so is the answer.
    """

    def __init__(self, base_url: str, key: str, fields: Mapping[str, object], seconds: float):
        self.translates = False
        self._address = urlsplit(base_url)
        self._key = key
        self._fields = fields
        self._seconds = seconds

    def __call__(self, request: Request) -> Response:
        if self.translates:
            return self._translate(request)
        response = self._send(request)
        if protocol_of(request) is CHAT_COMPLETIONS or response.status not in _NOT_SERVED:
            return response
        refusal = replace(response, chunks=list(response.chunks))
        if (translated := self._translate(request)).status == 404:
            list(translated.chunks)
            return refusal
        self.translates = translated.status == 200
        return translated

    def _translate(self, request: Request) -> Response:
        protocol = protocol_of(request)
        prompt = protocol.read_request(request)
        body = json.dumps(CHAT_COMPLETIONS.write_request(prompt)).encode()
        if (response := self._send(Request("POST", CHAT, {}, body))).status != 200:
            return response
        try:
            data = b"".join(response.chunks)
        except AnswerInterrupted as error:
            return protocol.error(502, f"No answer came: {error}.")
        answer = CHAT_COMPLETIONS.read_answer(200, data, [tool.name for tool in prompt.tools])
        if not (answer.finish_reason and all(call.is_complete for call in answer.tool_calls)):
            return protocol.error(502, f"The model gave {answer.problem}.")
        calls = [_as_offered(call, prompt) for call in answer.tool_calls]
        return protocol.write_answer(
            request, replace(answer, tool_calls=calls, reasoning={}, usage=None)
        )

    def _send(self, request: Request) -> Response:
        import httpx

        deadline = clock.now() + self._seconds
        try:
            client = http_client(self._address.geturl(), self._seconds)
        except OSError:
            return _not_sent("SSL_CERT_FILE names no readable file of certificates")
        except ImportError:
            return _not_sent("a SOCKS proxy is set, which needs `pip install socksio`")
        except (httpx.InvalidURL, ValueError):  # the text may quote a proxy's password
            return _not_sent(
                "HTTP_PROXY, HTTPS_PROXY, ALL_PROXY or NO_PROXY has an entry that httpx cannot "
                "read, such as an unknown scheme, or an IPv6 range or brackets in NO_PROXY"
            )
        address, protocol = self._address, protocol_of(request)
        sent = protocol.outgoing(request, address.path.rstrip("/"), self._key, self._fields)
        query = "&".join(filter(None, (address.query, sent.query)))
        url = address._replace(path=sent.path, query=query).geturl()
        headers = {**sent.headers, "Content-Type": "application/json"}
        content = json.dumps(sent.body).encode()
        try:
            outgoing = client.build_request("POST", url, headers=headers, content=content)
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

    def _without_key(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """An endpoint may quote the key that it refuses, and hosts write errors to disk."""
        yield b"".join(islice(chunks, _MOST_ERROR_CHUNKS)).replace(self._key.encode(), b"[key]")


def _as_offered(call: ToolCall, prompt: Prompt) -> ToolCall:
    """Give a call back the namespace and the kind of its tool, which chat completions lack."""
    call = replace(call, id=call.id or new_call_id(), extras={})
    tool = prompt.tool(call.name)
    return replace(call, namespace=tool.namespace, kind=tool.kind) if tool else call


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
