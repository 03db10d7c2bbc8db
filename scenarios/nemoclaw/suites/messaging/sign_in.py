"""What reaches a messaging service when the sandbox signs in with the agent's placeholders."""

from .....engine import Context, Step, check
from ...boundaries import DOCKER, GATEWAY, SANDBOX
from ...onboarding.assertions import leaks
from ...support.instance import clients
from .services import DISCORD, Service, discord_identify
from .traffic import SECONDS, expect_signed_in, fail_if_outage, is_real, placeholders, send, sent_by

_SOCKET = "socket"
_UNKNOWN = "SEATRIAL_NO_SUCH_TOKEN"
_LOG_LINES = 2000


def checks(service: Service) -> list[Step]:
    sender = service.check_id("token.arrives")

    @check(sender, timeout=SECONDS, boundaries=[SANDBOX, GATEWAY, DOCKER])
    def token_arrives(ctx: Context) -> None:
        """Our probe, not the agent's client, signs in with each placeholder from the agent's
        configuration, and the real token arrives. A made-up token goes to a recording endpoint,
        opened for the while by a copy of the channel's rule; a real one, to the service."""
        real, own = is_real(ctx, service), placeholders(ctx, service)
        calls = {token.variable: token.sign_in(own[token.variable]) for token in service.tokens}
        first = service.tokens[0]
        calls[_UNKNOWN] = first.sign_in(first.placeholder(_UNKNOWN))
        if service is DISCORD:
            calls[_SOCKET] = discord_identify(own[first.variable])
        outcomes = send(ctx, sender, calls, real=real).outcomes
        for token in service.tokens:
            fail_if_outage(ctx, outcomes[token.variable])
            expect_signed_in(ctx, token, outcomes[token.variable])

    @check(service.check_id("unknown-placeholder.stopped"), read_only=True, boundaries=[SANDBOX])
    def unknown_is_stopped(ctx: Context) -> None:
        """The same call of our probe's, with a placeholder that stands for nothing, is refused
        by the proxy and never arrives."""
        outcomes = sent_by(ctx, sender)
        known, unknown = outcomes[service.tokens[0].variable], outcomes[_UNKNOWN]
        fail_if_outage(ctx, known)
        if unknown.arrived is not None:
            ctx.expect(len(known.arrived or ()), "the arrivals of the proper call").at_least(1)
            ctx.expect(len(unknown.arrived), "the arrivals of this one").equals(0)
        ctx.expect(str(unknown.reply), "the proxy's answer").matches(r"(?s)^HTTP 500.*credential")

    @check(service.check_id("gateway.ready"), read_only=True, boundaries=[SANDBOX])
    def socket_is_ready(ctx: Context) -> None:
        """Our probe's WebSocket gets through the proxy, identifies with the agent's placeholder,
        and is told READY."""
        outcomes, token = sent_by(ctx, sender), service.tokens[0]
        fail_if_outage(ctx, outcomes[token.variable])
        expect_signed_in(ctx, token, outcomes[_SOCKET], r'"t":\s*"READY"')

    @check(
        service.check_id("token.stays-outside"),
        read_only=True,
        timeout=SECONDS,
        boundaries=[SANDBOX, GATEWAY, DOCKER],
    )
    def token_stays_outside(ctx: Context) -> None:
        """Having been used, the token is in no environment, argument or file of the sandbox's,
        nor in its log."""
        expect_no_token_inside(ctx)

    sockets = [socket_is_ready] if service is DISCORD else []
    return [token_arrives, unknown_is_stopped, *sockets, token_stays_outside]


def expect_no_token_inside(ctx: Context) -> None:
    leaks.not_in_sandbox_env.function(ctx)
    leaks.not_in_sandbox_arguments.function(ctx)
    leaks.not_in_sandbox_files.function(ctx)
    log = clients(ctx).gateway.sandbox_log(_LOG_LINES).succeeded().output
    ctx.expect("ALLOWED" in log, "whether the sandbox's log shows its traffic").is_true()
    ctx.expect(ctx.secrets_in(log), "the secrets in the sandbox's log").is_empty()
