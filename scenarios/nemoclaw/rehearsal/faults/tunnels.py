"""Faults that the tunnel suites must catch."""

from .builders import KEY_FREE, FaultGroup, on

FAULTS = [
    *FaultGroup(on(f"{KEY_FREE}-mcp"), "suite.tunnel").simulated("""
    tunnel-status-omits-address: status does not show the address of the running tunnel.
    tunnel-publishes-gateway-port: The tunnel leads to OpenShell's gateway, not to the dashboard.
    tunnel-origin-not-allowed: The dashboard is not told to accept the tunnel's address.
    tunnel-stop-leaves-process: tunnel stop forgets cloudflared, which keeps running.
    tunnel-status-keeps-address: status still shows the address after tunnel stop.
    """),
    *FaultGroup(on(f"{KEY_FREE}-public-tunnels"), "suite.tunnel.public").simulated("""
    dashboard-refuses-tunnel: The dashboard answers HTTP 403 to a request through the tunnel.
    """),
    *FaultGroup(on(f"{KEY_FREE}-public-tunnels"), "suite.mcp").simulated("""
    cloudflare-refuses-tunnels: Cloudflare opens no tunnel, which is no fault of the product's.
    """),
]
