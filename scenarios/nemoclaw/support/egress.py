"""Tells a denial by the network policy from any other failure of a request."""

from ....clients.nemoclaw import HOST_ALIAS, Reply
from ....engine import Context
from .instance import clients

DENIED = "denied by the policy"


def describe_answer(reply: Reply) -> str:
    """DENIED, or else the reply. Whatever its policy, the proxy refuses private addresses too."""
    return DENIED if reply.status == 403 and "policy_denied" in reply.body else str(reply)


def expect_unlisted_denied(ctx: Context) -> None:
    """Send a request to an unused port of the host, which no rule opens."""
    [port] = ctx.target.free_ports(1)
    reply = clients(ctx).sandbox.http(f"http://{HOST_ALIAS}:{port}/", timeout=20)
    ctx.expect(describe_answer(reply), "a request to an unlisted address").equals(DENIED)
