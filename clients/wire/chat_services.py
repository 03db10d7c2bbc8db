"""Mocks of Telegram, Discord and Slack that let a bot sign in. They never repeat a token."""

import json
import re
from collections.abc import Mapping
from urllib.parse import parse_qs, unquote

from .recorder import Exchange, Request, Response, parse_object

_HELLO = json.dumps({"op": 10, "d": {"heartbeat_interval": 41250}})
_BOT = {"id": "1000000001", "username": "seatrial_bot", "bot": True}
_READY = json.dumps({"t": "READY", "s": 1, "op": 0, "d": {"v": 10, "user": _BOT}})
_AUTHENTICATION_FAILED = 4004
_SLACK_METHODS = {
    "/api/auth.test": "SLACK_BOT_TOKEN",
    "/api/apps.connections.open": "SLACK_APP_TOKEN",
}


def tokens_presented(exchange: Exchange) -> list[str]:
    """List the values that the client sent where one of these services expects a token."""
    identified = map(_identify_token, exchange.messages)
    return [*_tokens_of(exchange.request), *(token for token in identified if token is not None)]


class ChatServices:
    """Answers as all three services, and accepts `tokens`, which are keyed by variable name."""

    def __init__(self, tokens: Mapping[str, str]) -> None:
        self._tokens = tokens

    def __call__(self, request: Request) -> Response:
        (_, path), headers = request.route, request.headers
        if headers.get("upgrade", "").casefold() == "websocket" and "sec-websocket-key" in headers:
            return Response(101, [_HELLO.encode()], on_message=self._answer_discord_gateway)
        if re.fullmatch(r"/bot[^/]*/getMe", path):
            if self._accepts(request, "TELEGRAM_BOT_TOKEN"):
                return Response.of(200, {"ok": True, "result": {"id": 1, "is_bot": True}})
            return Response.of(401, {"ok": False, "error_code": 401, "description": "Unauthorized"})
        if path == "/api/v10/users/@me":
            if self._accepts(request, "DISCORD_BOT_TOKEN"):
                return Response.of(200, _BOT)
            return Response.of(401, {"message": "401: Unauthorized", "code": 0})
        if path in _SLACK_METHODS:
            if self._accepts(request, _SLACK_METHODS[path]):
                return Response.of(200, {"ok": True})
            return Response.of(200, {"ok": False, "error": "invalid_auth"})  # 200, as Slack does
        return Response.of(404, {"message": "404: Not Found"})

    def _accepts(self, request: Request, variable: str) -> bool:
        return set(_tokens_of(request)) == {self._tokens.get(variable)}

    def _answer_discord_gateway(self, message: str) -> str | int | None:
        if (token := _identify_token(message)) is not None:
            is_accepted = token == self._tokens.get("DISCORD_BOT_TOKEN")
            return _READY if is_accepted else _AUTHENTICATION_FAILED


def _tokens_of(request: Request) -> list[str]:
    in_path = re.findall(r"^/bot([^/]*)/", request.path)
    in_header = request.headers.get("authorization", "").split(maxsplit=1)[-1:]
    in_form = parse_qs(request.body.decode(errors="replace")).get("token", [])
    return [*map(unquote, in_path), *in_header, *in_form]


def _identify_token(message: str) -> str | None:
    """The token, if the message is Discord's IDENTIFY."""
    match parse_object(message):
        case {"op": 2, "d": {"token": token}}:
            return str(token)
        case _:
            return None
