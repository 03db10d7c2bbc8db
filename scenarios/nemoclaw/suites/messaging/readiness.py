"""How a channel is set up: its bridge, its placeholders, its policy and the agent's client."""

import re

from .....clients.nemoclaw.gateway.policy import LivePolicyClient
from .....engine import Context, PollPolicy, Step, check
from ...boundaries import AGENT, DOCKER, GATEWAY, SANDBOX
from ...support.channels import messaging
from ...support.instance import clients, wanted
from .services import Service
from .traffic import agent_environments, is_real, openings_for, placeholders

CLIENT_UP = PollPolicy(
    id="channel-client-up",
    operation="The agent's own client of a channel has started, and with a real token connected",
    owner="agent-runtime",
    signature="The agent has not recorded that yet",
    attempts=10,
    delay=10,
)


def checks(service: Service) -> list[Step]:
    @check(
        service.check_id("bridge.own-sandbox"),
        read_only=True,
        timeout=180,
        boundaries=[GATEWAY, SANDBOX, DOCKER],
    )
    def own_sandbox(ctx: Context) -> None:
        """Each token is lent to this sandbox by the one provider that is named for it, and the
        processes that run the bridge know the sandbox by no other name."""
        stack = clients(ctx)
        name, held = stack.instance.sandbox, stack.gateway.providers()
        attached = messaging(ctx).attached_providers()
        for token in service.tokens:
            lenders = [each for each in attached if token.variable in held.get(each, ())]
            what = f"the attached providers that hold {token.variable}"
            ctx.expect(lenders, what).equals([f"{name}-{token.provider}"])
        dump = agent_environments(ctx)
        # Older releases tell the agent no name at all, which misdirects nothing.
        others = set(re.findall(r"(?m)^(?:NEMOCLAW_)?SANDBOX_NAME=(.+)$", dump)) - {name}
        ctx.expect(others, "the other sandboxes that its processes name").is_empty()

    @check(
        service.check_id("config.placeholder"),
        read_only=True,
        timeout=240,
        boundaries=[AGENT, DOCKER],
    )
    def placeholder_fits(ctx: Context) -> None:
        """For each token the agent has that token's own placeholder, in a shape that both the
        channel's client and the proxy accept."""
        found = placeholders(ctx, service)
        for token in service.tokens:
            shape = token.placeholder(rf"(v\d+_)?{token.variable}")
            ctx.expect(found[token.variable], f"its {token.variable}").matches(rf"\A{shape}\Z")

    @check(service.check_id("policy.admits-agent"), read_only=True, boundaries=[GATEWAY])
    def policy_admits(ctx: Context) -> None:
        """The live policy opens each of the service's hosts to the agent's program, and lets the
        proxy see into the connections that carry a token."""
        policy = LivePolicyClient(ctx.target, clients(ctx).instance).get()
        hosts = (*service.hosts, *service.other_hosts)
        tls = {h: [o.endpoint.get("tls") for o in openings_for(ctx, policy, h)] for h in hosts}
        blind = [host for host in service.hosts if "skip" in tls[host]]
        ctx.expect(blind, "the hosts for which no placeholder can be replaced").is_empty()

    @check(
        service.check_id("client.started"),
        read_only=True,
        timeout=300,
        boundaries=[AGENT],
        policies=[CLIENT_UP],
    )
    def client_started(ctx: Context) -> None:
        """By the agent's record, its own client of the channel has started. With a real token, it
        has also connected."""
        real, agent = is_real(ctx, service), wanted(ctx).agent
        progress = ctx.poll(
            CLIENT_UP,
            lambda: messaging(ctx).progress(agent, service.channel),
            lambda now: now.started and (now.connected or not real),
        )
        ctx.expect(progress.record, "the agent's record of it").contains(service.channel)

    return [own_sandbox, placeholder_fits, policy_admits, client_started]
