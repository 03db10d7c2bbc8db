"""Telegram, Discord and Slack, as far as a bot signs in. None of them ever repeats a token."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import parse_qs, unquote

from .recorder import Exchange, Request, Response
from .websocket import WebSocket

_HELLO = {"op": 10, "d": {"heartbeat_interval": 41250}}
_BOT = {"id": "1000000001", "username": "seatrial_bot", "bot": True}
_READY = {"t": "READY", "s": 1, "op": 0, "d": {"v": 10, "user": _BOT}}
_AUTHENTICATION_FAILED = 4004
_SLACK_METHODS = {
    "/api/auth.test": "SLACK_BOT_TOKEN",
    "/api/apps.connections.open": "SLACK_APP_TOKEN",
}


def tokens_presented(exchange: Exchange) -> list[str]:
    """Whatever stood where one of these services looks for a token."""
    identified = map(_identifying, exchange.messages)
    return [*_tokens_of(exchange.request), *(token for token in identified if token is not None)]


class ChatServices:
    """Their paths differ, so one endpoint can be any of them."""

    def __init__(self, tokens: Mapping[str, str]) -> None:
        """The tokens that are accepted, by their variables' names."""
        self._tokens = tokens

    def __call__(self, request: Request) -> Response:
        path = request.path.partition("?")[0]
        if request.wants_websocket:
            return Response.upgrading(self._discord_gateway)
        if re.fullmatch(r"/bot[^/]*/getMe", path):
            if self._accepts(request, "TELEGRAM_BOT_TOKEN"):
                return Response.of(200, {"ok": True, "result": {"id": 1, "is_bot": True}})
            return Response.of(401, {"ok": False, "error_code": 401, "description": "Unauthorized"})
        if path == "/api/v10/users/@me":
            if self._accepts(request, "DISCORD_BOT_TOKEN"):
                return Response.of(200, _BOT)
            return Response.of(401, {"message": "401: Unauthorized", "code": 0})
        if path in _SLACK_METHODS:  # Slack refuses with status 200
            accepted = self._accepts(request, _SLACK_METHODS[path])
            return Response.of(
                200, {"ok": accepted} | ({} if accepted else {"error": "invalid_auth"})
            )
        return Response.of(404, {"message": "404: Not Found"})

    def _accepts(self, request: Request, variable: str) -> bool:
        return set(_tokens_of(request)) == {self._tokens.get(variable)}

    def _discord_gateway(self, socket: WebSocket) -> None:
        socket.send(json.dumps(_HELLO))
        while (message := socket.receive()) is not None:
            if (token := _identifying(message)) is None:
                continue
            if token != self._tokens.get("DISCORD_BOT_TOKEN"):
                return socket.close(_AUTHENTICATION_FAILED)
            socket.send(json.dumps(_READY))


def _tokens_of(request: Request) -> list[str]:
    in_path = re.findall(r"^/bot([^/]*)/", request.path)
    in_header = request.headers.get("authorization", "").split(maxsplit=1)[-1:]
    in_form = parse_qs(request.body.decode(errors="replace")).get("token", [])
    return [*map(unquote, in_path), *in_header, *in_form]


def _identifying(message: str) -> str | None:
    """The token, if this is Discord's IDENTIFY."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        document = json.loads(message)
        if document["op"] == 2:
            return str(document["d"]["token"])
    return None
