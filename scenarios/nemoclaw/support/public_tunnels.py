"""What a step needs before it may publish a port of the target on the internet."""

from ....clients.nemoclaw.sandbox.tunnel import fetch_public
from ....engine import Context, requirement
from ..boundaries import HOST

SETTING = "nemoclaw.public_tunnels"


def require_public_tunnels(ctx: Context, purpose: str) -> str:
    """Block without the user's consent, cloudflared or the internet. Returns the program."""
    if not ctx.setting(SETTING):
        ctx.block(
            f"{purpose} needs a Cloudflare quick tunnel, which anyone on the internet can reach.",
            f"If this machine may open one, add --set {SETTING}=true.",
            code="public-tunnels-off",
        )
    if (program := ctx.target.which("cloudflared")) is None:
        remedy = "Install cloudflared, and put it on PATH."
        ctx.block("There is no cloudflared on the target.", remedy, code="no-cloudflared")
    if ctx.target.which("curl") is None:
        ctx.block("There is no curl on the target.", "Install curl.", code="no-curl")
    if fetch_public(ctx.target, "https://api.trycloudflare.com/", 15).status is None:
        remedy = "Use a machine with access to the internet."
        ctx.block("The target cannot reach trycloudflare.com.", remedy, code="no-internet")
    return program


@requirement("requires.public-tunnels", boundaries=[HOST])
def tunnels_allowed(ctx: Context) -> None:
    """The user allows public tunnels, and the target has cloudflared and the internet."""
    require_public_tunnels(ctx, "This scenario")
