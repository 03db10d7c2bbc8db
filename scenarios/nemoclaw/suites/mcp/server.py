"""Serves a recording MCP server at an address that NemoClaw accepts.

It accepts only HTTPS, and neither loopback nor OpenShell's name for the host. That leaves Docker's
bridge, if the sandbox trusts our certificate authority, and a public tunnel.
"""

import secrets
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from .....clients.mcp.scripted import ScriptedServer
from .....clients.nemoclaw.sandbox.tunnel import TUNNEL_URL, fetch_public, tunnel_url_in
from .....clients.wire import Recorder, Request
from .....clients.wire.tls import with_tls
from .....engine import Cause, Context, FailureClass, Service, TransportError
from ...support.endpoints import Address, require_reachable
from ...support.private_ca import PrivateCa
from ...support.public_tunnels import require_public_tunnels
from .retries import QUICK_TUNNEL, QUICK_TUNNEL_READY

TOKEN = "SEATRIAL_MCP_TOKEN"

# cloudflared's log can quote requests, so nothing but the address leaves this pipe.
_PRINT_ADDRESS = f"\"$@\" 2>&1 | grep --line-buffered -oE '{TUNNEL_URL}'; true"
_READY, _EXITED = "ready", "cloudflared exited"


@dataclass(frozen=True)
class RecordingServer:
    """The running server, and its URL as the sandbox reaches it."""

    script: ScriptedServer
    recorder: Recorder
    url: str
    tunnel: Service | None = None

    @property
    def host(self) -> str:
        """The host of its URL."""
        return urlsplit(self.url).hostname or ""

    @property
    def count(self) -> int:
        """How many requests it has had."""
        return len(self.recorder.exchanges)

    def messages_since(self, count: int) -> list[Request]:
        """The MCP messages among the requests that came after the first `count`."""
        requests = (exchange.request for exchange in self.recorder.exchanges[count:])
        return [request for request in requests if request.method == "POST"]


def serve_mcp(ctx: Context) -> RecordingServer:
    """Start the server with a new token. The step must declare the quick tunnel's policies."""
    ctx.plant_secret(TOKEN, secrets.token_hex(24))
    recorder = Recorder(script := ScriptedServer(ctx.secret(TOKEN)))
    ctx.conceal(recorder.token)
    path = f"/{recorder.token}/mcp"
    if origin := _listen_on_bridge(ctx, recorder):
        return RecordingServer(script, recorder, origin + path)
    purpose = "Without a private address that the sandbox trusts, the recording MCP server"
    program = require_public_tunnels(ctx, purpose)
    tunnel = _open_tunnel(ctx, program, ctx.target.listen("127.0.0.1", recorder.serve).port, path)
    return RecordingServer(script, recorder, f"{tunnel_url_in(tunnel.output)}{path}", tunnel)


def fail_if_tunnel_is_down(ctx: Context, server: RecordingServer) -> None:
    """Call this before blaming the product for a request that did not arrive."""
    path = urlsplit(server.url).path
    if server.tunnel and (state := _tunnel_state(ctx, server.tunnel, path)) != _READY:
        ctx.fail("the tunnel to the MCP server is down", cause=Cause.EXTERNAL, observed=state)


def _listen_on_bridge(ctx: Context, recorder: Recorder) -> str | None:
    if (ca := ctx.shared_if_any(PrivateCa)) is None:
        return None
    serve, listener = with_tls(recorder.serve, ctx.target.read_text(ca.server_file) or ""), None
    with suppress(TransportError):  # the bridge is not the host's if Docker runs in a VM
        listener = ctx.target.listen(ca.address, serve)
    if listener is None:
        return None
    require_reachable(ctx, Address(ca.address, listener.port, recorder.token))
    return f"https://{ca.address}:{listener.port}"


def _open_tunnel(ctx: Context, program: str, port: int, path: str) -> Service:
    options = ["--no-autoupdate", "--protocol", "http2", "--url", f"http://127.0.0.1:{port}"]
    started = list[Service]()

    def attempt() -> str:
        started.append(ctx.start(["sh", "-c", _PRINT_ADDRESS, "sh", program, "tunnel", *options]))
        seen = ctx.observe(
            QUICK_TUNNEL_READY,
            lambda: _tunnel_state(ctx, started[-1], path),
            lambda state: state == _READY,
            terminal=lambda state: state == _EXITED,
        )
        if seen.value != _READY:
            started[-1].stop()
        return seen.value

    ctx.retry(
        QUICK_TUNNEL,
        attempt,
        lambda state: None if state == _READY else FailureClass.TRANSIENT_EXTERNAL,
        reconcile=lambda: started[-1].pid not in [each.pid for each in ctx.own_processes()],
    )
    return started[-1]


def _tunnel_state(ctx: Context, tunnel: Service, path: str) -> str:
    if tunnel.exit_code is not None:
        return _EXITED
    if (origin := tunnel_url_in(tunnel.output)) is None:
        return "cloudflared printed no address"
    for _ in range(3):  # Cloudflare's servers learn of a new tunnel one by one
        if (reply := fetch_public(ctx.target, origin + path, 5)).status != 405:
            return f"its address gave {f'HTTP {reply.status}' if reply.status else 'no answer'}"
    return _READY
