"""`nemoclaw tunnel` publishes OpenClaw's dashboard, shows where, and takes it down again.

Only `suite.tunnel.public` runs the real cloudflared. `suite.tunnel` gives NemoClaw an imitation.
"""

import secrets
from dataclasses import dataclass
from urllib.parse import urlsplit

from ....clients.nemoclaw import Reply
from ....clients.nemoclaw.sandbox.tunnel import WatchedCloudflared, fetch_public, tunnel_url_in
from ....clients.targets import Process
from ....engine import Cause, Context, PollPolicy, Suite, check, cleanup
from ..boundaries import AGENT, CLI, HOST, SANDBOX
from ..onboarding.expected_states import RUNNING
from ..support.earlier_checks import require_earlier
from ..support.features import require_command
from ..support.instance import clients
from ..support.public_tunnels import require_public_tunnels
from .lifecycle.common import AGENT_BACK, expect_forwarded, expect_success

URL_SHOWN = PollPolicy(
    id="tunnel-lifecycle-observation",
    operation="`nemoclaw status` shows the address of a tunnel that has been started",
    owner="cloudflare",
    signature="It shows none",
    attempts=15,
    delay=1,
)
REACHABLE = PollPolicy(
    id="tunnel-lifecycle-observation.public",
    operation="The tunnel's public address answers with HTTP 200",
    owner="cloudflare",
    signature="Any other answer, or none",
    attempts=15,
    delay=2,
    backoff="linear",
    longest_delay=30,
)
URL_GONE = PollPolicy(
    id="tunnel-lifecycle-observation.stopped",
    operation="`nemoclaw status` shows no address once the tunnel has been stopped",
    owner="nemoclaw",
    signature="It fails, or still shows one",
    attempts=10,
    delay=1,
)

_DASHBOARD = r"(?i)<title>OpenClaw Control</title>|<openclaw-app"
_NO_ADDRESS = "no address"
_NEEDS = RUNNING | {"sandbox.agent": "openclaw"}


@dataclass(frozen=True)
class _Started:
    cloudflared: WatchedCloudflared
    url: str


@check(
    "tunnel.start.shows-address",
    timeout=1500,
    boundaries=[CLI, HOST],
    policies=[URL_SHOWN, AGENT_BACK],
)
def start_shows_address(ctx: Context) -> None:
    """`tunnel start` runs one cloudflared, and both status commands show the address it prints.

    An imitation of cloudflared is used, so nothing is published.
    """
    cloudflared = _new_cloudflared(ctx)
    url = f"https://seatrial-{secrets.token_hex(12)}.trycloudflare.com"
    cloudflared.imitate(ctx.target, url)
    _start(ctx, cloudflared)
    ctx.share(_Started(cloudflared, url), cite=True)
    shown = ctx.poll(URL_SHOWN, lambda: _shown_address(ctx), lambda text: bool(tunnel_url_in(text)))
    ctx.expect(shown, "the address in `nemoclaw status`").equals(url)
    ctx.expect(clients(ctx).tunnel.status().succeeded().output, "`tunnel status`").contains(url)
    ctx.expect(len(_running(ctx, cloudflared)), "the number of cloudflared processes").equals(1)


@check(
    "tunnel.dashboard.offered",
    timeout=300,
    boundaries=[HOST, AGENT, SANDBOX],
    policies=[AGENT_BACK],
)
def dashboard_is_offered(ctx: Context) -> None:
    """The port that cloudflared was given has this dashboard, which accepts the public address."""
    started, stack = _started(ctx), clients(ctx)
    _expect_dashboard_port(ctx, started.cloudflared)
    expect_forwarded(ctx)
    page = ctx.target.http(f"{stack.agent.forwarded_url()}/")
    ctx.expect(page.text, "the page on that port").matches(_DASHBOARD)
    ctx.expect(stack.tunnel.allowed_origins(), "the sites that it accepts").contains(started.url)


@check(
    "tunnel.stop.ends", timeout=1800, boundaries=[CLI, HOST, AGENT], policies=[URL_GONE, AGENT_BACK]
)
def stop_ends_tunnel(ctx: Context) -> None:
    """`tunnel stop` ends cloudflared, and the address is no longer shown."""
    _stop(ctx, _started(ctx).cloudflared)


@check(
    "tunnel.public.serves-dashboard",
    timeout=3000,
    boundaries=[CLI, HOST, AGENT],
    policies=[URL_SHOWN, REACHABLE, URL_GONE, AGENT_BACK],
)
def public_address_serves_dashboard(ctx: Context) -> None:
    """The dashboard is on the internet between `tunnel start` and `tunnel stop`.

    This is one check, so that the tunnel is open no longer than it must be.
    """
    program = require_public_tunnels(ctx, "Publishing the dashboard")
    cloudflared = _new_cloudflared(ctx)
    cloudflared.wrap(ctx.target, program)
    try:
        _start(ctx, cloudflared)
        _expect_dashboard_port(ctx, cloudflared)
        _expect_dashboard_at(ctx, _public_address(ctx, cloudflared))
        _stop(ctx, cloudflared)
    finally:
        _end_processes(ctx, cloudflared)


def _new_cloudflared(ctx: Context) -> WatchedCloudflared:
    require_command(ctx, "tunnel start")
    cloudflared = WatchedCloudflared(f"{ctx.scratch()}/tunnel-{secrets.token_hex(4)}")
    ctx.defer("stop the tunnel", end_tunnel, folder=cloudflared.folder)
    return cloudflared


@cleanup("nemoclaw.tunnel")
def end_tunnel(ctx: Context, folder: str) -> None:
    """End the cloudflared that NemoClaw started, since no tunnel may outlive its run."""
    _end_processes(ctx, WatchedCloudflared(folder))


def _started(ctx: Context) -> _Started:
    require_command(ctx, "tunnel start")
    return require_earlier(ctx, _Started, "a tunnel that has been started")


def _start(ctx: Context, cloudflared: WatchedCloudflared) -> None:
    expect_forwarded(ctx)
    expect_success(ctx, clients(ctx).tunnel.start(cloudflared), "tunnel start")
    ctx.expect(len(cloudflared.tunnels(ctx.target)), "the number of tunnels started").equals(1)


def _expect_dashboard_port(ctx: Context, cloudflared: WatchedCloudflared) -> None:
    ports = [urlsplit(address).port for address in cloudflared.tunnels(ctx.target).values()]
    own = clients(ctx).state.entry().agent_port
    ctx.expect(ports, "the ports that are published").equals([own])


def _stop(ctx: Context, cloudflared: WatchedCloudflared) -> None:
    stack = clients(ctx)
    expect_success(ctx, stack.tunnel.stop(), "tunnel stop")
    left = [process.pid for process in _running(ctx, cloudflared)]
    ctx.expect(left, "the cloudflared processes that still run").is_empty()
    ctx.poll(URL_GONE, lambda: _shown_address(ctx), lambda text: text == _NO_ADDRESS)
    # As its manual says, `tunnel stop` also stops OpenClaw's gateway.
    expect_success(ctx, stack.operations.revive_agent(), "recover")
    expect_forwarded(ctx)


def _shown_address(ctx: Context) -> str:
    result = clients(ctx).tunnel.overview()
    failure = f"`nemoclaw status` exited {result.exit_code}" if result.exit_code else _NO_ADDRESS
    return tunnel_url_in(result.output) or failure


def _running(ctx: Context, cloudflared: WatchedCloudflared) -> list[Process]:
    pids = cloudflared.tunnels(ctx.target)
    return [p for p in ctx.own_processes() if p.pid in pids and "cloudflared" in p.arguments]


def _end_processes(ctx: Context, cloudflared: WatchedCloudflared) -> None:
    for process in _running(ctx, cloudflared):
        ctx.target.run(["sh", "-c", 'kill -KILL "$1"', "sh", str(process.pid)])


def _public_address(ctx: Context, cloudflared: WatchedCloudflared) -> str:
    shown = ctx.observe(URL_SHOWN, lambda: _shown_address(ctx), lambda t: bool(tunnel_url_in(t)))
    output = cloudflared.output(ctx.target)
    if (given := tunnel_url_in(output)) is None:
        ending = "\n".join(output.splitlines()[-10:])
        ctx.fail("Cloudflare gave the tunnel no address", cause=Cause.EXTERNAL, observed=ending)
    ctx.expect(shown.value, "the address in `nemoclaw status`").equals(given)
    return given


def _expect_dashboard_at(ctx: Context, url: str) -> None:
    def fetch() -> Reply:
        return fetch_public(ctx.target, url, 30)

    reply = ctx.observe(REACHABLE, fetch, lambda reply: reply.ok).value
    if not reply.ok and (reply.status is None or reply.status >= 502):
        # Cloudflare also answers 502 if the dashboard has died, which is NemoClaw's fault.
        expect_forwarded(ctx)
        message = "the tunnel was never reachable, although the dashboard is"
        ctx.fail(message, cause=Cause.EXTERNAL, expected="HTTP 200", observed=str(reply)[:500])
    ctx.expect(reply.status, "the HTTP status at the public address").equals(200)
    ctx.expect(reply.body, "the page at the public address").matches(_DASHBOARD)


TUNNEL = Suite(
    "suite.tunnel",
    [start_shows_address, dashboard_is_offered, stop_ends_tunnel],
    aliases=["tunnel", "tunnel-lifecycle"],
    family="lifecycle",
    requires_state=_NEEDS,
    description="NemoClaw starts, shows and stops the dashboard's tunnel. Nothing is published.",
    incremental=True,
)
PUBLIC_TUNNEL = Suite(
    "suite.tunnel.public",
    [public_address_serves_dashboard],
    aliases=["tunnel-public"],
    family="lifecycle",
    requires_state=_NEEDS,
    description="The dashboard can be reached from the internet through a real tunnel.",
)
SUITES = [TUNNEL, PUBLIC_TUNNEL]
