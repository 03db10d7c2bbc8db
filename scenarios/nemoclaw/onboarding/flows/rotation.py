"""The flow that onboards again with each channel's tokens replaced in turn."""

import re
from dataclasses import dataclass

from .....engine import Context, Step
from ...support.channels import RETIRED, TOKEN_PREFIXES, Rotated, made_up_token
from ...support.earlier_checks import block_on_earlier
from ...support.instance import choices_of, clients
from ...support.marker_file import MarkerFile
from ..run import OnboardingRun, expect_success, onboarding_env, run_monitored
from .common import (
    PLAIN,
    Flow,
    flow_action,
    flow_check,
    onboard_second_sandbox,
    record_second_sandbox,
    second_sandbox_ready,
    second_sandbox_survives,
)

_PROVIDERS = {
    "telegram": ["telegram-bridge"],
    "discord": ["discord-bridge"],
    "slack": ["slack-app", "slack-bridge"],
}


@dataclass(frozen=True)
class _Sandbox:
    """The sandbox between two onboardings."""

    id: str
    phase: str | None
    hashes: dict[str, str | None]
    providers: list[str]

    @classmethod
    def read(cls, ctx: Context) -> "_Sandbox":
        stack = clients(ctx)
        hashes = stack.state.entry().token_hashes
        providers = sorted(stack.gateway.providers())
        return cls(stack.gateway.sandbox_id(), stack.gateway.phase(), hashes, providers)


@dataclass(frozen=True)
class _Onboarding:
    """One onboarding of the flow, and the sandbox on either side of it."""

    channel: str
    replaced: list[str]
    """The variables whose tokens were new."""
    run: OnboardingRun
    before: _Sandbox
    after: _Sandbox | None
    """None if it failed."""


@dataclass(frozen=True)
class _Onboardings:
    done: list[_Onboarding]

    @property
    def rotations(self) -> list[_Onboarding]:
        return [each for each in self.done if each.replaced]


@flow_action("rotation.prepare")
def prepare(ctx: Context) -> None:
    """Leave a file in each sandbox."""
    record_second_sandbox(ctx)
    ctx.share(MarkerFile.create(ctx, clients(ctx)))
    ctx.share(_Onboardings([]))


def _onboard_again(ctx: Context) -> OnboardingRun:
    """Onboard as a user's script does after it has exported a new token."""
    cli, env, timeout = clients(ctx).cli, onboarding_env(ctx), ctx.setting("nemoclaw.timeout")
    return run_monitored(ctx, lambda: cli.onboard_from_variables(env, timeout))


def _rotate(channel: str) -> Step:
    @flow_action(f"rotation.{channel}")
    def rotate(ctx: Context) -> None:
        """Onboard with this channel's tokens replaced, and then once more with the same tokens."""
        done = list(ctx.shared(_Onboardings).done)
        if channel not in choices_of(ctx).channels:
            return ctx.note(f"The manifest has no {channel.title()}.")
        if done and done[-1].after is None:
            return ctx.note("The onboarding before this one failed.")
        before = (done[-1].after if done else None) or _Sandbox.read(ctx)
        variables = [name for name in TOKEN_PREFIXES if name.startswith(channel.upper())]
        ctx.share(Rotated(variables[0], (done[0].before if done else before).hashes), lasting=True)
        for variable in variables:
            ctx.plant_secret(f"{RETIRED}_{variable}", ctx.secret(variable))
            ctx.plant_secret(variable, made_up_token(variable))
        for replaced in (variables, list[str]()):
            run = _onboard_again(ctx)
            after = _Sandbox.read(ctx) if run.succeeded else None
            done.append(_Onboarding(channel, replaced, run, before, after))
            if after is None:
                break
            before = after
        ctx.share(_Onboardings(done), cite=True)

    return rotate


@flow_check("rotation.recorded")
def recorded(ctx: Context) -> None:
    """Each rotation completes, and gives a new fingerprint to its own tokens and to no other.

    Every token has a fingerprint and a provider from the start, and the workspace is kept.
    """
    rotations = ctx.shared(_Onboardings).rotations
    ctx.expect(len(rotations), "the number of rotations").at_least(1)
    given = sorted(item.name for item in choices_of(ctx).credentials if item.name in TOKEN_PREFIXES)
    sandbox, channels = clients(ctx).instance.sandbox, choices_of(ctx).channels
    providers = {f"{sandbox}-{suffix}" for channel in channels for suffix in _PROVIDERS[channel]}

    def expect_whole(found: _Sandbox, when: str) -> None:
        known = sorted(variable for variable, value in found.hashes.items() if value)
        ctx.expect(known, f"the tokens on record {when}").equals(given)
        ctx.expect(providers - set(found.providers), f"the providers missing {when}").is_empty()

    for each in rotations:
        name = each.channel.title()
        expect_whole(each.before, f"before {name}'s rotation")
        if each.after is None:  # nothing ran after it
            return expect_success(ctx, f"onboarding with a new token for {name}")
        expect_whole(each.after, f"after {name}'s rotation")
        old, new = each.before.hashes, each.after.hashes
        changed = [variable for variable in given if new[variable] != old[variable]]
        ctx.expect(changed, f"the fingerprints changed for {name}").equals(sorted(each.replaced))
        ctx.expect(each.after.phase, f"the sandbox's phase after {name}'s rotation").equals("Ready")
    if ctx.shared(_Onboardings).done[-1].after:
        ctx.shared(MarkerFile).expect_in(ctx, clients(ctx))


@flow_check("rotation.announced")
def announced(ctx: Context) -> None:
    """Each rotation names just the providers whose tokens changed, and says that it rebuilds."""
    sandbox = clients(ctx).instance.sandbox
    for each in _completed_rotations(ctx):
        output, name = each.run.result.output if each.run.result else "", each.channel.title()
        lines = " ".join(re.findall(r"credential\(s\) rotated:(.*)", output))
        named = sorted(set(re.findall(rf"{sandbox}-([a-z-]+)", lines)))
        ctx.expect(named, f"the providers said to be rotated for {name}").equals(
            _PROVIDERS[each.channel]
        )
        ctx.expect(output, f"the output of {name}'s rotation").contains("Rebuilding sandbox")


@flow_check("rotation.settles")
def settles(ctx: Context) -> None:
    """After each rotation, onboarding with no token changed leaves the sandbox as it is."""
    _completed_rotations(ctx)
    expect_success(ctx, "onboarding with the same tokens")  # only the last one can have failed
    for each in ctx.shared(_Onboardings).done:
        if not each.replaced:
            what = f"the sandbox after onboarding again with {each.channel.title()}'s same token"
            ctx.expect(each.after, what).equals(each.before)


def _completed_rotations(ctx: Context) -> list[_Onboarding]:
    rotations = ctx.shared(_Onboardings).rotations
    if not all(each.after for each in rotations):
        block_on_earlier(ctx, "a rotation that completed")
    return rotations


ROTATIONS = [_rotate(channel) for channel in _PROVIDERS]
ROTATION = Flow(
    [
        *(*PLAIN.steps, onboard_second_sandbox, second_sandbox_ready),
        *(prepare, *ROTATIONS),
        *(recorded, announced, settles, second_sandbox_survives("rotation")),
    ],
    "token-rotation",
)
