"""Claims about channels and their tokens.

The scripts also call the real services. By default the checks do not, so that is not claimed.
"""

from collections.abc import Iterator, Mapping

from .....engine import Replaces
from ...onboarding import state_probes
from ...onboarding.assertions import created, policy
from ...onboarding.flows import rotation
from ...onboarding.run import completed
from ...suites import agent, health, smoke
from ...suites.inference import compatible
from ...suites.messaging import SUITES
from .common import COMPATIBLE, HERMES, claims, either

_CHECKS = {check.id: check for suite in SUITES for check in suite.checks}


def _channel(script: str, channel: str, replaced: Mapping[str, str]) -> Iterator[Replaces]:
    by_check = {_CHECKS[f"messaging.{channel}.{name}"]: ids for name, ids in replaced.items()}
    scenario = f"{HERMES}-{channel}" if script.startswith("hermes") else either(channel)
    return claims(script, scenario, by_check)


CLAIMS = [
    *claims("messaging-providers", either("telegram"), {created.sandbox_created: "m0b.*"}),
    *_channel(
        "messaging-providers",
        "telegram",
        {
            "bridge.own-sandbox": "m1.provider.*",
            "config.placeholder": (
                "m7.* m6.could.not.read.openclaw.json.channels.channel.json.0.200"
            ),
            "users.as-given": (
                "m11b.telegram.dmpolicy.is.allowlist "
                "m11b.telegram.dmpolicy.is.tg.dm.policy.expected.allowlist "
                "m11c.telegram.allowfrom.contains.all.expected.user.ids.tg.allow.from "
                "m11c.telegram.allowfrom.tg.allow.from.is.missing.ids.missing.ids.expected.* "
                "m11d.telegram.grouppolicy.is.open "
                "m11d.telegram.grouppolicy.is.tg.group.policy.expected.open"
            ),
            "token.stays-outside": (
                "m3.real.* m5a.* m5b.* "
                "m5c.real.telegram.token.found.on.sandbox.filesystem.sandbox.fs.tg "
                "m5c.real.telegram.token.absent.from.sandbox.filesystem"
            ),
        },
    ),
    *_channel(
        "messaging-providers",
        "discord",
        {
            "bridge.own-sandbox": "m2.provider.*",
            "config.placeholder": "m9.*",
            "gateway.ready": "m13d.*",
            "token.stays-outside": (
                "m4.real.* m5e.* m5f.* "
                "m5g.real.discord.token.found.on.sandbox.filesystem.sandbox.fs.dc "
                "m5g.real.discord.token.absent.from.sandbox.filesystem"
            ),
        },
    ),
    *_channel(
        "messaging-providers",
        "slack",
        {
            "config.placeholder": "m.s5f.*",
            "token.arrives": "m.s15.*.ok.true.* m.s15.slack.api.* m.s15.openshell.* m.s15a.* "
            "m.s16.*.ok.true.* m.s16.openshell.* m.s16a.*",
            "unknown-placeholder.stopped": "m.s15c.*.failed.closed.*",
            "token.stays-outside": (
                "m.s5a.* m.s5b.* m.s5d.* m.s5d2.* "
                "m.s5c.real.slack.bot.token.found.on.sandbox.filesystem.sandbox.fs.sl "
                "m.s5c.real.slack.bot.token.absent.from.sandbox.filesystem "
                "m.s5e.real.slack.app.token.found.on.sandbox.filesystem.sandbox.fs.sapp "
                "m.s5e.real.slack.app.token.absent.from.sandbox.filesystem"
            ),
        },
    ),
    *claims(
        "messaging-providers",
        either("slack"),
        {
            agent.answers_through_gateway: (
                "s1.gateway.is.serving.on.port.18789.slack.auth.failure.did.not.crash.it "
                "s1.gateway.is.not.serving.on.port.18789.gw.port.0.200"
            )
        },
    ),
    *claims(
        "messaging-compatible-endpoint",
        f"{COMPATIBLE}-telegram",
        {
            completed: (
                "c1.onboard.cmd.desc.completed.for.compatible.endpoint.telegram "
                "c1.onboard.cmd.desc.failed.exit.onboard.exit"
            ),
            state_probes.gateway_health.step: (
                "c4.gateway.stayed.up.after.telegram.provider.initialization "
                "c4.gateway.is.not.serving.after.telegram.compatible.onboard.result.0.200"
            ),
            created.credentials_in_gateway: (
                "c2b.gateway.has.the.compatible.endpoint.provider "
                "c2b.gateway.is.missing.the.compatible.endpoint.provider"
            ),
            compatible.request_arrives: (
                "c6.compatible.mock.received.authenticated.chat.traffic "
                "c6.compatible.mock.did.not.record.authenticated.chat.traffic"
            ),
            compatible.turn_arrives: (
                "c8.openclaw.agent.turn.failed.with.provider.transport.error.exit.rc.raw.0.300 "
                "c8.openclaw.agent.completed.turn.via.compatible.endpoint.http.proxy.fix.js.* "
                "c8.openclaw.agent.turn.failed.exit.rc.reply.reply.0.200.raw.raw.0.200 "
                "c9.mock.logged.no.proxy.hop.headers.line.for.the.agent.turn.agent.did.not.*"
            ),
        },
    ),
    *claims(
        "hermes-discord-e2e",
        f"{HERMES}-discord",
        {
            smoke.listed: (
                "nemoclaw.list.does.not.contain.sandbox.name nemoclaw.list.failed.list.output.0.200"
            ),
            health.api_is_healthy: (
                "hermes.health.probe.returned.ok.with.discord.enabled "
                "hermes.health.probe.did.not.return.ok.after.15.attempts"
            ),
        },
    ),
    *_channel(
        "hermes-discord-e2e",
        "discord",
        {
            "bridge.own-sandbox": (
                "discord.provider.sandbox.name.discord.bridge.exists.in.gateway "
                "discord.provider.sandbox.name.discord.bridge.not.found.in.gateway"
            ),
            "token.stays-outside": (
                "raw.discord.token.absent.from.hermes.config.yaml.and.env "
                "raw.discord.token.found.in.hermes.config.files "
                "raw.discord.token.found.in.sandbox.environment "
                "raw.discord.token.found.in.sandbox.process.list "
                "raw.discord.token.absent.from.sandbox.process.list "
                "raw.discord.token.found.on.sandbox.filesystem.sandbox.fs.hits.0.200 "
                "raw.discord.token.absent.from.sandbox.filesystem"
            ),
        },
    ),
    *claims(
        "hermes-slack-e2e",
        f"{HERMES}-slack",
        {
            smoke.listed: (
                "nemoclaw.list.does.not.contain.sandbox.name nemoclaw.list.failed.list.output.0.200"
            ),
            health.api_is_healthy: (
                "hermes.health.probe.returned.ok.with.slack.enabled "
                "hermes.health.probe.did.not.return.ok.after.15.attempts"
            ),
            policy.presets_applied: (
                "sandbox.policy.contains.slack.network.policy "
                "sandbox.policy.missing.slack.network.policy"
            ),
        },
    ),
    *_channel(
        "hermes-slack-e2e",
        "slack",
        {
            "bridge.own-sandbox": (
                "slack.bot.provider.sandbox.name.slack.bridge.exists.in.gateway "
                "slack.bot.provider.sandbox.name.slack.bridge.not.found.in.gateway "
                "slack.app.provider.sandbox.name.slack.app.exists.in.gateway "
                "slack.app.provider.sandbox.name.slack.app.not.found.in.gateway"
            ),
            "policy.keeps-others-out": (
                "slack.policy.was.replaced.by.or.widened.to.node slack.policy.does.not.allow.node"
            ),
            "policy.admits-agent": (
                "slack.policy.includes.socket.mode.websocket.hosts "
                "slack.policy.missing.socket.mode.websocket.hosts"
            ),
            "token.arrives": (
                "slack.rest.policy.enables.openshell.request.body.credential.rewrite "
                "slack.policy.missing.request.body.credential.rewrite.for.rest.alias.rewrite"
            ),
            "token.stays-outside": (
                "raw.slack.tokens.absent.from.hermes.config.files.and.logs "
                "raw.slack.token.found.in.hermes.config.files.or.logs "
                "raw.slack.token.found.in.sandbox.process.list "
                "raw.slack.tokens.absent.from.sandbox.process.list"
            ),
        },
    ),
    *(
        claim
        for channel in ("telegram", "discord", "slack")
        for claim in _channel(
            "token-rotation", channel, {"bridge.own-sandbox": f"provider.sandbox.name.{channel}.*"}
        )
    ),
    # The script knows a reused sandbox by words that NemoClaw's own tests no longer expect. The
    # check compares its ID instead, so that one is not claimed.
    *claims(
        "token-rotation",
        either("token-rotation"),
        {
            rotation.recorded: (
                "telegram.credential.hash.stored.for.sandbox.name "
                "telegram.credential.hash.not.found.for.sandbox.name.in.registry "
                "discord.credential.hash.stored.for.sandbox.name "
                "discord.credential.hash.not.found.for.sandbox.name.in.registry "
                "slack.bot.credential.hash.stored.for.sandbox.name "
                "slack.bot.credential.hash.not.found.for.sandbox.name.in.registry "
                "slack.app.credential.hash.stored.for.sandbox.name "
                "slack.app.credential.hash.not.found.for.sandbox.name.in.registry "
                "phase.2.onboard.failed.exit.onboard.exit phase.4.onboard.failed.exit.onboard.exit "
                "phase.6.onboard.failed.exit.onboard.exit"
            ),
            rotation.announced: (
                "credential.rotation.detected credential.rotation.not.detected.in.onboard.output "
                "rotation.message.identifies.telegram.bridge "
                "rotation.message.did.not.identify.telegram.bridge "
                "rotation.message.did.not.name.discord.bridge.discord.unchanged "
                "rotation.message.did.not.name.slack.bridge.or.slack.app.slack.unchanged "
                "sandbox.rebuild.triggered.by.rotation sandbox.rebuild.not.triggered "
                "rotation.message.identifies.discord.bridge "
                "rotation.message.did.not.identify.discord.bridge "
                "rotation.message.did.not.name.telegram.bridge.telegram.unchanged "
                "rotation.message.identifies.slack.bridge "
                "rotation.message.did.not.identify.slack.bridge "
                "rotation.message.identifies.slack.app rotation.message.did.not.identify.slack.app "
                "sandbox.rebuild.triggered.by.slack.rotation"
            ),
            rotation.settles: (
                "phase.3.onboard.failed.exit.onboard.exit phase.5.onboard.failed.exit.onboard.exit "
                "phase.7.onboard.failed.exit.onboard.exit"
            ),
        },
    ),
]
