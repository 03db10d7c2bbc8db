"""Claims about channels and their tokens.

The scripts also call the real services. By default the checks do not, so that is not claimed.
"""

from collections.abc import Iterator, Mapping

from .....engine import Replaces, Step
from ...onboarding import state_probes
from ...onboarding.assertions import created, leaks, policy
from ...onboarding.flows import rotation
from ...onboarding.run import completed
from ...suites import agent, health, smoke
from ...suites.inference import compatible
from ...suites.messaging import SUITES
from ...suites.security.policy import preset_takes_effect
from ...support.channels import channel_facts
from .common import COMPATIBLE, HERMES, claims, either

_CHECKS = {check.id: check for suite in SUITES for check in suite.checks}
_PROVIDERS = "messaging-providers"
_ROTATION = either("token-rotation")
_CURL = "m14.curl.to.* m14.curl.returned.*"
_AGENT_UP = state_probes.gateway_health.step
_ROUTE_UP = state_probes.inference_availability.step


def _scenario(script: str, channel: str) -> str:
    return f"{HERMES}-{channel}" if script.startswith("hermes") else either(channel)


def _channel(
    script: str, channel: str, replaced: Mapping[str, str], *earlier: Step
) -> Iterator[Replaces]:
    """Claims for checks of a channel's suite, and for `earlier` checks that would fail first."""
    for name, ids in replaced.items():
        checks = [*earlier, _CHECKS[f"messaging.{channel}.{name}"]]
        yield from claims(script, _scenario(script, channel), dict.fromkeys(checks, ids))


def _provider(script: str, channel: str, ids: str) -> Iterator[Replaces]:
    yield from _channel(
        script, channel, {"bridge.own-sandbox": ids}, created.credentials_in_gateway
    )
    if script == _PROVIDERS:  # it has three channels in one sandbox, as only the rotation does
        yield from claims(script, _ROTATION, {rotation.recorded: ids})


def _leaks(
    script: str, channel: str, *, env: str = "", argv: str, files: str
) -> Iterator[Replaces]:
    # A file of the shell's could set the environment. The last check also reads it over SSH.
    at_first = {leaks.not_in_sandbox_arguments: argv, leaks.not_in_sandbox_files: f"{files} {env}"}
    at_first |= {leaks.not_in_sandbox_env: env} if env else {}
    yield from claims(script, _scenario(script, channel), at_first)
    yield from _channel(script, channel, {"token.stays-outside": f"{env} {argv} {files}"})
    if script == _PROVIDERS:
        yield from claims(script, _ROTATION, at_first)


def _enabled(channel: str, ids: str) -> Iterator[Replaces]:
    return claims(_PROVIDERS, either(channel), {fact.step: ids for fact in channel_facts(channel)})


def _hermes(channel: str) -> Iterator[Replaces]:
    listed = "nemoclaw.list.does.not.contain.sandbox.name nemoclaw.list.failed.list.output.0.200"
    replaced = dict.fromkeys([created.sandbox_created, smoke.listed], listed)
    replaced |= dict.fromkeys([_AGENT_UP, health.api_is_healthy], "hermes.health.probe.*")
    return claims(f"hermes-{channel}-e2e", f"{HERMES}-{channel}", replaced)


CLAIMS = [
    *claims(_PROVIDERS, either("telegram"), {created.sandbox_created: "m0b.*"}),
    *claims(_PROVIDERS, _ROTATION, dict.fromkeys([completed, rotation.recorded], "m0b.*")),
    *_provider(_PROVIDERS, "telegram", "m1.provider.*"),
    *_provider(_PROVIDERS, "discord", "m2.provider.*"),
    *_enabled("telegram", "m10.telegram.channel.is.enabled"),
    *_enabled("discord", "m11.discord.channel.is.enabled"),
    *_leaks(_PROVIDERS, "telegram", env="m3.real.* m5a.*", argv="m5b.*", files="m5c.real.* m7.*"),
    *_leaks(_PROVIDERS, "discord", env="m4.real.* m5e.*", argv="m5f.*", files="m5g.real.* m9.*"),
    *_leaks(
        _PROVIDERS,
        "slack",
        env="m.s5a.* m.s5d.*",
        argv="m.s5b.* m.s5d2.*",
        files="m.s5c.real.* m.s5e.real.* m.s5f.*",
    ),
    *_channel(
        _PROVIDERS,
        "telegram",
        {"users.as-given": "m11b.* m11c.* m11d.*"},
    ),
    # Curl is kept out if no rule admits it, and OpenShell enforces a rule's programs.
    *_channel(_PROVIDERS, "telegram", {"policy.keeps-others-out": _CURL}, policy.presets_applied),
    *claims(_PROVIDERS, f"{COMPATIBLE}-restricted", {preset_takes_effect: _CURL}),
    # Discord's script opens its WebSocket with no tunnel, as no check does, so that is not claimed.
    *_channel(_PROVIDERS, "slack", {"config.placeholder": "m.s5f.*"}),
    # Slack's answers are not claimed, since they also depend on `openshell policy update`.
    *_channel(
        _PROVIDERS,
        "slack",
        {
            "token.arrives": (
                "m.s15.slack.api.* m.s15.openshell.* m.s15a.* m.s16.openshell.* m.s16a.*"
            ),
            "unknown-placeholder.stopped": "m.s15c.*.failed.closed.*",
        },
        created.credentials_in_gateway,
    ),
    *_channel(
        _PROVIDERS,
        "slack",
        {"token.arrives": "m.s15c.*.failed.closed.*", "token.stays-outside": "s1.gateway.*"},
    ),
    *claims(_PROVIDERS, _ROTATION, dict.fromkeys([completed, _AGENT_UP], "s1.gateway.*")),
    *claims(
        _PROVIDERS,
        either("slack"),
        dict.fromkeys(
            [_AGENT_UP, smoke.forwarded_health, agent.answers_through_gateway], "s1.gateway.*"
        ),
    ),
    # The script gives the agent's turn one unaided attempt, and a check waits for pairing and
    # retries. So only what arrives at the endpoint is claimed, and not that the turn succeeds.
    *claims(
        "messaging-compatible-endpoint",
        f"{COMPATIBLE}-telegram",
        {
            created.sandbox_created: "c4.gateway.*",
            created.provider_configured: "c2b.*",
            created.credentials_in_gateway: "c2b.*",
            _AGENT_UP: "c4.gateway.*",
            _ROUTE_UP: "c2.* c6.*",
            state_probes.inference_route.step: "c3.*.is.wrong",
            state_probes.inference_mode.step: "c3.*.is.wrong",
            **{fact.step: "c3.*.is.wrong" for fact in channel_facts("telegram")},
            compatible.request_arrives: "c2.* c6.*",
            compatible.turn_arrives: "c3.*.is.wrong c9.proxy.hop.headers.leaked.*",
            _CHECKS["messaging.telegram.token.stays-outside"]: "c8.*.could.not.get.ssh.config",
        },
    ),
    *_hermes("discord"),
    *_provider("hermes-discord-e2e", "discord", "discord.provider.*"),
    *_leaks(
        "hermes-discord-e2e",
        "discord",
        env="raw.discord.token.found.in.sandbox.environment",
        argv="raw.discord.token.*.process.list",
        files="raw.discord.token.*.hermes.config.* raw.discord.token.*.filesystem*",
    ),
    *_hermes("slack"),
    *_provider("hermes-slack-e2e", "slack", "slack.*.provider.*.in.gateway"),
    *_leaks(
        "hermes-slack-e2e",
        "slack",
        argv="raw.slack.*.process.list",
        files="raw.slack.*.hermes.config.files.*",
    ),
    *claims(
        "hermes-slack-e2e",
        f"{HERMES}-slack",
        {policy.presets_applied: "sandbox.policy.*.slack.network.policy openshell.policy.get.*"},
    ),
    *_channel(
        "hermes-slack-e2e",
        "slack",
        {
            "policy.keeps-others-out": "slack.policy.*.node",
            "policy.admits-agent": "slack.policy.*.socket.mode.websocket.hosts",
            "token.arrives": "slack.*.request.body.credential.rewrite*",
        },
        policy.presets_applied,
    ),
    # The script knows a reused sandbox by words that NemoClaw's own tests no longer expect. The
    # check compares its ID instead, so that one is not claimed.
    *claims(
        "token-rotation",
        _ROTATION,
        dict.fromkeys([rotation.ROTATIONS[0], rotation.recorded], "provider.* *.credential.hash.*"),
    ),
    # The flow ends at the first onboarding that fails, whereas the script goes on.
    *claims(
        "token-rotation",
        _ROTATION,
        dict.fromkeys([rotation.recorded, rotation.settles], "phase.*.onboard.failed.*"),
    ),
    *claims(
        "token-rotation",
        _ROTATION,
        dict.fromkeys(
            [rotation.recorded, rotation.announced, rotation.settles],
            "credential.rotation.* rotation.message.identifies.* rotation.message.did.not.* "
            "sandbox.rebuild.*",
        ),
    ),
]
