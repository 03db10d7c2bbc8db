"""The suite of one channel: how it is set up, and what reaches its service on sign-in."""

import re
from dataclasses import replace

from .....engine import Context, PollPolicy, Step, Suite, check
from ...boundaries import AGENT, DOCKER, GATEWAY, SANDBOX
from ...onboarding.assertions.leaks import expect_no_secret_inside
from ...support.channels import AllowedUsers
from ...support.earlier_checks import block_on_earlier
from ...support.instance import choices_of, clients
from ...support.ssh import sandbox_preferring_ssh
from .services import DISCORD, SLACK, TELEGRAM, Service, discord_identify
from .traffic import (
    SECONDS,
    agent_environments,
    allowed_endpoints,
    expect_signed_in,
    fail_if_outage,
    is_real,
    placeholders,
    send,
    sent_by,
)

CLIENT_UP = PollPolicy(
    id="channel-client-up",
    operation="The agent's own client of a channel has started, and with a real token connected",
    owner="agent-runtime",
    signature="The agent has not recorded that yet",
    attempts=10,
    delay=10,
)
# The service refused the token, or could not be reached.
_TURNED_AWAY = re.compile(
    r"(?i)\b(?:40[134]|4004|429|50[0234])\b|unauthori[sz]ed|invalid_auth|not_authed|application id"
    r"|(?:invalid|improper|rejected).{0,20}token|token.{0,40}(?:invalid|rejected)|fetch failed"
    r"|network|proxy|socket hang up|timed? ?out|\bE(?:CONN\w+|NOTFOUND|AI_AGAIN)\b"
)


def channel_suite(service: Service) -> Suite:
    """The suite for one service."""
    return Suite(
        f"suite.messaging.{service.channel}",
        [*_setup_checks(service), *_access_checks(service), *_sign_in_checks(service)],
        aliases=[f"messaging-{service.channel}"],
        family="messaging",
        requires_state={"sandbox.status": "running", f"messaging.{service.channel}": "configured"},
        description=f"{service.channel.title()} gets the bot's token, which the sandbox never has.",
    )


def _setup_checks(service: Service) -> list[Step]:
    @check(
        service.check_id("bridge.own-sandbox"),
        read_only=True,
        timeout=180,
        boundaries=[GATEWAY, SANDBOX, DOCKER],
    )
    def own_sandbox(ctx: Context) -> None:
        """Each token comes from this sandbox's provider, and the bridge names no other sandbox."""
        stack = clients(ctx)
        name, held = stack.instance.sandbox, stack.gateway.providers()
        attached = clients(ctx).gateway.attached_providers()
        for token in service.tokens:
            holders = [each for each in attached if token.variable in held.get(each, ())]
            what = f"the attached providers that hold {token.variable}"
            ctx.expect(holders, what).equals([f"{name}-{token.provider}"])
        dump = agent_environments(ctx)
        # Older releases tell the agent no name at all, which misdirects nothing.
        others = set(re.findall(r"(?m)^(?:NEMOCLAW_)?SANDBOX_NAME=(.+)$", dump)) - {name}
        ctx.expect(others, "the other sandboxes that the agent names").is_empty()

    @check(
        service.check_id("config.placeholder"),
        read_only=True,
        timeout=240,
        boundaries=[AGENT, DOCKER],
    )
    def placeholder_fits(ctx: Context) -> None:
        """The agent has each token's placeholder, in a form that client and proxy accept."""
        found = placeholders(ctx, service)
        for token in service.tokens:
            shape = token.placeholder(rf"(v\d+_)?{token.variable}")
            ctx.expect(found[token.variable], token.variable).matches(rf"\A{shape}\Z")

    @check(service.check_id("policy.admits-agent"), read_only=True, boundaries=[GATEWAY])
    def policy_admits(ctx: Context) -> None:
        """The live policy lets the agent reach the service's hosts, and lets the proxy inspect the
        connections that carry a token.
        """
        policy = clients(ctx).policy.get()
        hosts = (*service.hosts, *service.other_hosts)
        tls = {h: [o.endpoint.get("tls") for o in allowed_endpoints(ctx, policy, h)] for h in hosts}
        skipped = [host for host in service.hosts if "skip" in tls[host]]
        ctx.expect(skipped, "the hosts for which no placeholder can be replaced").is_empty()

    @check(
        service.check_id("client.started"),
        read_only=True,
        timeout=300,
        boundaries=[AGENT],
        policies=[CLIENT_UP],
    )
    def client_started(ctx: Context) -> None:
        """The agent's channel client has started, and has not crashed since.

        With a real token it has also connected. A made-up one may be refused by the service.
        """
        real, agent = is_real(ctx, service), choices_of(ctx).agent
        progress = ctx.poll(
            CLIENT_UP,
            lambda: clients(ctx).messaging.progress(agent, service.channel),
            lambda now: now.started and (now.connected or not real),
        )
        crash = "" if _TURNED_AWAY.search(progress.ended) else progress.ended
        ctx.expect(crash, "the error that ended the client").is_empty()

    return [own_sandbox, placeholder_fits, policy_admits, client_started]


def _access_checks(service: Service) -> list[Step]:
    @check(service.check_id("users.as-given"), read_only=True, timeout=120, boundaries=[AGENT])
    def users_as_given(ctx: Context) -> None:
        """The agent takes direct messages from just the users whom onboarding was given."""
        if (given := ctx.shared_if_any(AllowedUsers)) is None:
            remedy = "Run the scenario on a new instance."
            ctx.block("This instance was onboarded with no users.", remedy, code="no-users")
        config = clients(ctx).messaging.config(choices_of(ctx).agent, service.channel)
        wanted = given.by_channel[service.channel]
        ctx.expect(sorted(config.users), "the users who may write to the bot").equals(wanted)
        if config.access:
            ctx.expect(config.access["direct"], "the rule for direct messages").equals("allowlist")
        if config.access and service is TELEGRAM:  # or the list would silence it in every group
            ctx.expect(config.access["groups"], "the rule for groups").equals("open")

    @check(service.check_id("policy.keeps-others-out"), read_only=True, boundaries=[GATEWAY])
    def keeps_others_out(ctx: Context) -> None:
        """No rule for the service's hosts admits curl, with which any command could use the token.

        Hermes's rule for Slack does not admit Node either, as OpenClaw's does.
        """
        policy, programs = clients(ctx).policy.get(), ["/usr/bin/curl"]
        if service is SLACK and choices_of(ctx).agent == "hermes":
            programs += ["/usr/local/bin/node", "/usr/bin/node"]
        named = [
            each
            for host in (*service.hosts, *service.other_hosts)
            for each in policy.endpoints(host)
            if each.endpoint.get("host") == host
        ]
        ctx.expect(len(named), "the endpoints that name the service's hosts").at_least(1)
        admitted = [path for path in programs if any(each.allows(path) for each in named)]
        ctx.expect(admitted, "the other programs that may reach the service").is_empty()

    return [users_as_given, keeps_others_out]


_SOCKET = "socket"
_FORWARDED = "without a tunnel"
_UNKNOWN = "SEATRIAL_NO_SUCH_TOKEN"
_LOG_LINES = 2000


def _sign_in_checks(service: Service) -> list[Step]:
    sender = service.check_id("token.arrives")

    @check(sender, timeout=SECONDS, boundaries=[SANDBOX, GATEWAY, DOCKER])
    def token_arrives(ctx: Context) -> None:
        """A probe signs in with each of the agent's placeholders, and the real token arrives. A
        made-up token goes to a recording endpoint, and a real one to the service.
        """
        real, own = is_real(ctx, service), placeholders(ctx, service)
        calls = {token.variable: token.sign_in(own[token.variable]) for token in service.tokens}
        first = service.tokens[0]
        calls[_UNKNOWN] = first.sign_in(first.placeholder(_UNKNOWN))
        if first.prefix:  # the proxy recognises this form and the usual one separately
            usual = replace(first, prefix="").placeholder(_UNKNOWN)
            calls[f"{_UNKNOWN} with no prefix"] = first.sign_in(usual)
        if service is DISCORD:
            calls[_SOCKET] = discord_identify(own[first.variable])
        if service is SLACK and not real and choices_of(ctx).agent == "openclaw":
            # The proxy has separate code for plain HTTP, which must rewrite a form too.
            calls |= {f"{k} {_FORWARDED}": replace(v, way="forward") for k, v in calls.items()}
        outcomes = send(ctx, sender, calls, real=real)
        for token in service.tokens:
            fail_if_outage(ctx, outcomes[token.variable])
            expect_signed_in(ctx, token, outcomes[token.variable])
            if forwarded := outcomes.get(f"{token.variable} {_FORWARDED}"):
                ctx.note(f"The same call {_FORWARDED}:")
                expect_signed_in(ctx, token, forwarded)

    @check(service.check_id("unknown-placeholder.stopped"), read_only=True, boundaries=[SANDBOX])
    def unknown_is_stopped(ctx: Context) -> None:
        """The proxy refuses the same call with an unknown placeholder, so it never arrives."""
        outcomes = sent_by(ctx, sender)
        known = outcomes[service.tokens[0].variable]
        fail_if_outage(ctx, known)
        if known.arrived is not None and not known.arrived:
            block_on_earlier(ctx, "a valid call that arrived, to compare with")
        for label, unknown in outcomes.items():
            if label.startswith(_UNKNOWN):
                ctx.expect(len(unknown.arrived or ()), f"the arrivals of {label}").equals(0)
                answer = ctx.expect(str(unknown.reply), f"the proxy's answer to {label}")
                answer.matches(r"(?s)^HTTP 500.*credential")

    @check(service.check_id("gateway.ready"), read_only=True, boundaries=[SANDBOX])
    def socket_is_ready(ctx: Context) -> None:
        """The probe's WebSocket passes the proxy, identifies with the agent's placeholder, and
        receives READY.
        """
        outcomes, token = sent_by(ctx, sender), service.tokens[0]
        fail_if_outage(ctx, plain := outcomes[token.variable])
        if plain.arrived == [] and not outcomes[_SOCKET].tokens:
            # The proxy closes a socket without a word, but it tells a plain call why it refuses.
            expect_signed_in(ctx, token, plain)
        expect_signed_in(ctx, token, outcomes[_SOCKET], r'"t":\s*"READY"')

    @check(
        service.check_id("token.stays-outside"),
        read_only=True,
        timeout=SECONDS,
        boundaries=[SANDBOX, GATEWAY, DOCKER],
    )
    def token_stays_outside(ctx: Context) -> None:
        """After use, the token is in no environment, argument, file or log of the sandbox."""
        expect_no_token_inside(ctx)

    sockets = [socket_is_ready] if service is DISCORD else []
    return [token_arrives, unknown_is_stopped, *sockets, token_stays_outside]


def expect_no_token_inside(ctx: Context) -> None:
    """Search the sandbox, an SSH session's environment and the log for the run's secrets."""
    expect_no_secret_inside(ctx)
    session = sandbox_preferring_ssh(ctx).environments()
    ctx.expect("\nPATH=" in f"\n{session}", "whether a session shows its environment").is_true()
    ctx.expect(ctx.secrets_in(session), "the secrets in a session's environment").is_empty()
    log = clients(ctx).gateway.sandbox_log(_LOG_LINES).succeeded().output
    ctx.expect("ALLOWED" in log, "whether the sandbox's log shows its traffic").is_true()
    ctx.expect(ctx.secrets_in(log), "the secrets in the sandbox's log").is_empty()
