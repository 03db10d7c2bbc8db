"""Which tokens are in use after the rotation flow has replaced each in turn."""

import re

from .....clients.nemoclaw.sandbox.egress import Call
from .....engine import Context, Suite, check
from ...boundaries import DOCKER, GATEWAY, HOST, SANDBOX
from ...onboarding.assertions.leaks import expect_no_secret_on_host
from ...support.channels import RETIRED, Rotated
from ...support.earlier_checks import block_on_earlier
from ...support.instance import choices_of
from .channel import expect_no_token_inside
from .services import SERVICES, Service, Token
from .traffic import SECONDS, agent_environments, expect_signed_in, placeholders, send, sent_by

_SENDER = "messaging.rotation.new-token-arrives"


@check(_SENDER, timeout=SECONDS, boundaries=[SANDBOX, GATEWAY, DOCKER])
def new_token_arrives(ctx: Context) -> None:
    """A probe signs in to recording endpoints with the agent's placeholders, and the newest token
    arrives in place of the one that it replaced.
    """
    calls: dict[str, Call] = {}
    for service in _services(ctx):
        own = placeholders(ctx, service)
        calls |= {token.variable: token.sign_in(own[token.variable]) for token in service.tokens}
    rotated = _rotated(ctx)
    calls |= {value: rotated.sign_in(value) for value in _held_by_processes(ctx, rotated)}
    outcomes = send(ctx, _SENDER, calls, real=False)
    expect_signed_in(ctx, rotated, outcomes[rotated.variable])


@check("messaging.rotation.retired-token-never-arrives", read_only=True, boundaries=[SANDBOX])
def retired_never_arrives(ctx: Context) -> None:
    """No call carried a retired token, even with a placeholder that a process still holds."""
    outcomes = sent_by(ctx, _SENDER)
    retired = {value for name, value in ctx.secrets.items() if name.startswith(RETIRED)}
    ctx.expect(len(retired), "the number of retired tokens").at_least(1)
    stale = [label for label, each in outcomes.items() if retired & each.tokens]
    ctx.expect(stale, "the calls that brought a retired token").is_empty()
    if not outcomes[_rotated(ctx).variable].arrived:
        block_on_earlier(ctx, "a call of the rotated channel that arrived")


@check("messaging.rotation.others-unchanged", read_only=True, boundaries=[SANDBOX])
def others_unchanged(ctx: Context) -> None:
    """Every other token arrives as it was last given."""
    if not (others := [token for token in _tokens(ctx) if token is not _rotated(ctx)]):
        remedy = "Give the manifest a second channel."
        ctx.block("The sandbox has only the one token.", remedy, code="one-token")
    outcomes = sent_by(ctx, _SENDER)
    for token in others:
        expect_signed_in(ctx, token, outcomes[token.variable])


@check(
    "messaging.rotation.no-token-left",
    read_only=True,
    timeout=SECONDS,
    boundaries=[SANDBOX, GATEWAY, DOCKER, HOST],
)
def no_token_left(ctx: Context) -> None:
    """No token, retired or current, is in the sandbox, its log, or NemoClaw's host files."""
    expect_no_token_inside(ctx)
    expect_no_secret_on_host(ctx)


def _services(ctx: Context) -> list[Service]:
    return [SERVICES[channel] for channel in choices_of(ctx).channels]


def _tokens(ctx: Context) -> list[Token]:
    return [token for service in _services(ctx) for token in service.tokens]


def _rotated(ctx: Context) -> Token:
    return next(token for token in _tokens(ctx) if token.variable == ctx.shared(Rotated).variable)


def _held_by_processes(ctx: Context, token: Token) -> list[str]:
    """These placeholders name a revision of the provider, and an old one may still resolve."""
    dump = agent_environments(ctx)
    return sorted(set(re.findall(rf"openshell:resolve:env:v\d+_{token.variable}\b", dump)))


TOKEN_ROTATION = Suite(
    "suite.messaging.token-rotation",
    [new_token_arrives, retired_never_arrives, others_unchanged, no_token_left],
    aliases=["messaging-token-rotation"],
    family="messaging",
    requires_state={"sandbox.status": "running", "messaging.token": "rotated"},
    description="A replaced token is out of use, and no other has changed.",
    incremental=True,
)
