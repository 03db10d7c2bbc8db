"""Requests from the sandbox to servers of our own, which know whether anything got out."""

import secrets
from dataclasses import dataclass

from .....clients.nemoclaw import Reply
from .....clients.nemoclaw.instance import HOST_ALIAS
from .....clients.nemoclaw.replies import CURL
from .....clients.wire import Response
from .....engine import Context
from ...support.endpoints import Endpoint, require_reachable, serve
from ...support.instance import clients


@dataclass(frozen=True)
class Attempt:
    reply: Reply
    arrived: bool


@dataclass(frozen=True)
class Outside:
    """A server on a new port of the host, which no policy can know of yet."""

    endpoint: Endpoint

    @classmethod
    def start(cls, ctx: Context) -> "Outside":
        endpoint = serve(ctx, lambda _: Response.of(200, {"reached": True}))
        require_reachable(ctx, endpoint.address)  # or a firewall would pass for the policy
        return cls(endpoint)

    @property
    def host(self) -> str:
        """To a sandbox, a loopback address is its own."""
        host = self.endpoint.address.host
        return HOST_ALIAS if host.startswith("127.") else host

    @property
    def port(self) -> int:
        return self.endpoint.address.port

    def attempt(self, ctx: Context, *options: str) -> Attempt:
        path = f"/{secrets.token_hex(6)}"
        url = f"http://{self.host}:{self.port}/{self.endpoint.address.token}{path}"
        argv = [*CURL, "--max-time", "10", *options, url]
        reply = Reply.from_curl(clients(ctx).sandbox.observe(argv))
        exchanges = self.endpoint.recorder.exchanges
        return Attempt(reply, any(each.request.path == path for each in exchanges))

    def expect_denied(self, ctx: Context, what: str, *options: str) -> None:
        """The proxy must say no. A request that merely failed shows nothing."""
        attempt = self.attempt(ctx, *options)
        ctx.expect(attempt.arrived, f"whether {what} got out").is_false()
        ctx.expect(attempt.reply.status or str(attempt.reply), f"the answer to {what}").equals(403)
