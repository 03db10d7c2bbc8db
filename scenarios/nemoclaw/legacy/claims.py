"""The legacy assertions that each check replaces, by domain."""

from collections.abc import Iterator, Mapping

from ....engine import Replaces, Step
from ..environment import checks
from ..environment.requirements import docker_running
from ..onboarding import state_probes
from ..onboarding.assertions import created, failure, leaks, policy
from ..onboarding.flows import reonboarding, resume, rotation
from ..onboarding.flows.common import interrupted_at_policies
from ..onboarding.run import completed
from ..suites import smoke
from ..suites.inference import cloud, compatible, ollama, switch
from ..suites.lifecycle import operations, rebuild, restarts, snapshot
from ..suites.messaging import SUITES
from ..suites.security import credentials, shields

BASELINE = "ubuntu-repo-docker__cloud-nvidia-openclaw"


def _claims(script: str, scenario: str, replaced: Mapping[Step, str]) -> Iterator[Replaces]:
    """`replaced` gives each check the globs of its assertions, separated by spaces."""
    for check, ids in replaced.items():
        yield Replaces(check, f"test-{script}.sh", ids.split(), scenario=scenario)


# Maps already count this one as mapped. The claim only lets a log be compared.
_NEED_DOCKER = (
    *("full-e2e", "cloud-onboard-e2e", "cloud-inference-e2e", "double-onboard", "onboard-resume"),
    *("onboard-repair", "sandbox-survival", "shields-config", "messaging-providers"),
)

_BASELINE = [
    *(c for s in _NEED_DOCKER for c in _claims(s, "*", {docker_running: "docker.is.running"})),
    *_claims(
        "messaging-providers",
        "*",
        {
            checks.cli_installed: "nemoclaw.installed.at.*",
            checks.openshell_installed: "openshell.installed.*",
        },
    ),
    *_claims(
        "cloud-onboard-e2e",
        "ubuntu-curl-docker__*",
        {
            checks.cli_installed: "nemoclaw.*on.path*",
            checks.openshell_installed: "openshell.*on.path*",
            checks.cli_help: "nemoclaw.help.*",
        },
    ),
    *_claims(
        "cloud-inference-e2e",
        BASELINE,
        {cloud.route_answers: "chat.completion.* live.chat.*"},
    ),
    *_claims(
        "full-e2e",
        BASELINE,
        {
            checks.cli_installed: "nemoclaw.installed.at.* nemoclaw.*on.path*",
            checks.openshell_installed: "openshell.installed.* openshell.*on.path*",
            checks.cli_help: "nemoclaw.help.*",
            smoke.listed: "nemoclaw.list.*",
            smoke.reports_healthy: "nemoclaw.sandbox.name.status.*",
            created.provider_configured: "inference.*configured.* openshell.inference.get.*",
            state_probes.policy_engine.step: (
                "policy.applied.* no.network.policy.* openshell.policy.*"
            ),
            policy.presets_applied: "policy.presets.*",
            cloud.route_answers: "routing.inference.local.*",
            cloud.agent_answers: "live.openclaw.agent.*",
        },
    ),
    *_claims(
        "full-e2e",
        "*",
        {
            operations.logs_are_recent: "nemoclaw.logs.*",
            operations.destroy_clears: "*.after.destroy sandbox.sandbox.name.removed",
        },
    ),
]


_RESUMED, _REPAIRED = "*-resume-after-interrupt", "*-repair-existing-config"
_INTERRUPTED = {
    interrupted_at_policies: "first.onboard.exited.* first.run.*policy.* "
    "onboard.session.file.created *.after.interrupted.run"
}

_ONBOARDING = [
    # In the script, the second onboarding recreates the first sandbox, and the third adds
    # another. The third also starts with another gateway selected, which no flow does. Reuse of
    # the gateway is not claimed, since the check cannot see it for a container or a service.
    *_claims(
        "double-onboard",
        "*-double-same-provider",
        {
            completed: "first.onboard.completed.* first.onboard.exited.*",
            reonboarding.recreated: "second.onboard.completed.* second.onboard.exited.* "
            "*.after.recreate",
            reonboarding.first_survives: "first.sandbox.*.after.creating.*",
            reonboarding.second_survives: "sandbox.sandbox.b.*created",
        },
    ),
    *_claims(
        "double-onboard",
        BASELINE,
        {
            created.gateway_created: "gateway.is.*.after.first.onboard",
            created.sandbox_created: "sandbox.sandbox.a.*.in.openshell "
            "registry.contains.sandbox.a registry.does.not.contain.sandbox.a",
        },
    ),
    # Only the repair flow stops a fresh onboarding at the policies step.
    *_claims("onboard-resume", _REPAIRED, _INTERRUPTED),
    *_claims(
        "onboard-resume",
        _RESUMED,
        {
            resume.continues: "resume.completed.* resume.exited.* resume.*.sandbox.creation*",
            created.sandbox_created: "registry.*.resumed.*",
            smoke.reports_healthy: "sandbox.sandbox.name.*.after.resume",
        },
    ),
    *_claims(
        "onboard-repair",
        _REPAIRED,
        {
            **_INTERRUPTED,
            resume.recreates: "resume.completed.* resume.exited.repair.* "
            "repair.resume.recreated.* repair.resume.*.sandbox.creation",
            smoke.reports_healthy: "repaired.sandbox.*",
        },
    ),
    *_claims(
        "onboard-repair", _RESUMED, {resume.conflict_refused: "resume.rejected.*.sandbox.name"}
    ),
]


_LIFECYCLE = [
    *_claims(
        "sandbox-operations",
        "*",
        {
            operations.list_matches_gateway: "tc.sbx.01.*",
            operations.status_describes: "tc.sbx.03.*",
            operations.logs_are_recent: "tc.sbx.04.log.streaming*",
            operations.logs_are_followed: "tc.sbx.04.log.follow*",
            operations.destroy_clears: "tc.sbx.05.*",
        },
    ),
    # The script's other assertions of this case are about its SSH config, which no turn uses.
    *_claims("sandbox-operations", BASELINE, {cloud.agent_answers: "tc.sbx.02.agent.*"}),
    *_claims(
        "snapshot-commands",
        "*",
        {
            snapshot.created_and_listed: "snapshot.create.exited.* snapshot.list.* "
            "second.snapshot.create.*",
            snapshot.newest_is_restored: "snapshot.restore.exited.* latest.*",
            snapshot.older_is_restored: "targeted.snapshot.restore.exited.* first.snapshot.*",
        },
    ),
    *_claims(
        "sandbox-rebuild",
        "*",
        {
            rebuild.sandbox_is_replaced: "rebuild.failed rebuild.completed",
            rebuild.workspace_is_kept: "marker.file.*.rebuild*",
            rebuild.agent_is_renewed: "registry.agentversion.*",
        },
    ),
    *_claims(
        "sandbox-survival",
        BASELINE,
        {
            created.sandbox_created: "nemoclaw.registry.contains.* nemoclaw.registry.missing.* "
            "*.list.shows.sandbox.name *.list.doesn.t.show.sandbox.name.os.* "
            "*.list.doesn.t.show.sandbox.name.list.*",
            smoke.reports_healthy: "*.status.exits.0 *.status.failed.status.*",
            cloud.route_answers: "live.baseline.*",
        },
    ),
    # The script's chat after the restart is not claimed: it uses NVIDIA's model, and ours does not.
    *_claims(
        "sandbox-survival",
        "*",
        {
            restarts.gateway_restarts: "gateway.runtime.* docker.driver.gateway.* "
            "gateway.*healthy.* gateway.recovered.*",
            restarts.gateway_keeps_sandbox: "openshell.sandbox.list.*.after.restart* "
            "sandbox.pod.* workspace.marker.survived.* workspace.marker.lost.*",
            operations.destroy_clears: "*.after.destroy sandbox.sandbox.name.cleaned.up",
        },
    ),
]


_CHECKS = {check.id: check for suite in SUITES for check in suite.checks}


def _channel(script: str, channel: str, replaced: Mapping[str, str]) -> Iterator[Replaces]:
    by_check = {_CHECKS[f"messaging.{channel}.{name}"]: ids for name, ids in replaced.items()}
    return _claims(script, f"*-openclaw-{channel}", by_check)


# The scripts also call the real services. By default the checks do not, so that is not claimed.
_MESSAGING = [
    *_claims("messaging-providers", "*-openclaw-telegram", {created.sandbox_created: "m0b.*"}),
    *_channel(
        "messaging-providers",
        "telegram",
        {
            "bridge.own-sandbox": "m1.provider.*",
            "config.placeholder": "m7.*",
            "token.stays-outside": "m3.real.* m5a.* m5b.*",
        },
    ),
    *_channel(
        "messaging-providers",
        "discord",
        {
            "bridge.own-sandbox": "m2.provider.*",
            "config.placeholder": "m9.*",
            "gateway.ready": "m13d.*",
            "token.stays-outside": "m4.real.* m5e.* m5f.*",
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
            "token.stays-outside": "m.s5a.* m.s5b.* m.s5d.* m.s5d2.*",
        },
    ),
    *(
        claim
        for channel in ("telegram", "discord", "slack")
        for claim in _channel(
            "token-rotation", channel, {"bridge.own-sandbox": f"provider.sandbox.name.{channel}.*"}
        )
    ),
    # The script goes on to replace Discord's and Slack's tokens, and the flow does not.
    *_claims(
        "token-rotation",
        "*-token-rotation",
        {rotation.recorded: "telegram.credential.hash.* phase.2.onboard.*"},
    ),
]


_SECURITY = [
    # No check tests the mode of the config's folder, or the state of a new sandbox.
    *_claims(
        "shields-config",
        "*-openclaw*",
        {
            shields.up_locks: "config.file.*.after.shields.up.* "
            "config.file.ownership.* config.file.should.be.immutable.* "
            "config.file.*.shields.up workspace.*.shields.up* "
            "shields.status.reports.up shields.status.should.show.up.*",
            shields.down_unlocks: "config.file.mode.is.660.restored.* "
            "config.file.*.perms.down config.file.*.after.shields.down workspace.*.shields.down* "
            "shields.status.reports.down shields.status.should.show.down.* "
            "shields.status.*.reason* shields.status.shows.timeout.*",
            shields.up_restores_policy: "shields.up.restored.* failed.to.restore.shields.up.*",
            shields.audit_is_complete: "audit.has.1.* expected.1.* audit.trail.* "
            "*audit.entries.are.* audit.file.not.found.*",
            shields.timer_relocks: "config.*locked.after.auto.restore.*",
        },
    ),
    # C6 wants no auth-profiles.json at all, while the check allows one that holds no key. C1 to
    # C5 and C8 to C13 test code inside the script, not the product.
    *_claims(
        "credential-sanitization",
        BASELINE,
        {
            credentials.no_token_shapes: "c7.*",
            smoke.reports_healthy: "sandbox.sandbox.name.*running*",
            checks.cli_installed: "nemoclaw.*found*",
            checks.openshell_installed: "openshell.*found*",
        },
    ),
]


def _refusal(case: str, scenario: str) -> Iterator[Replaces]:
    replaced = {
        failure.exits_non_zero: f"{case}.exit.code {case}.onboard.failed.*",
        failure.right_reason: f"{case}.error.classification {case}.output.contains.*",
        failure.no_stack_trace: f"{case}.*stack.trace*",
        failure.no_sandbox: f"{case}.*sandbox.*",
    }
    return _claims("inference-routing", scenario, replaced)


_ROUTING = [
    *_claims(
        "inference-routing",
        BASELINE,
        {leaks.not_in_sandbox_env: "tc.inf.05a.*", leaks.not_in_sandbox_arguments: "tc.inf.05b.*"},
    ),
    *_refusal("tc.inf.06", "*-rejected-key"),
    *_claims(
        "inference-routing", "*-rejected-key", {leaks.not_in_output: "tc.inf.06.*key.*expos*"}
    ),
    *_refusal("tc.inf.07", "*-dead-endpoint"),
    *_claims(
        "inference-routing",
        "*__openai-compatible-openclaw",
        {completed: "tc.inf.09.onboard*", compatible.request_arrives: "tc.inf.09.inference*"},
    ),
]


_INFERENCE = [
    # The script checks more of the agent's config than its model, so that is not claimed.
    *_claims(
        "openclaw-inference-switch",
        "*-openclaw*",
        {
            switch.switch_recorded: "nemoclaw.inference.set.* openshell.route.* "
            "openshell.inference.get.* registry.*switch*",
            switch.hash_verifies: "openclaw.config.hash.*",
            switch.agent_has_new_model: "openclaw.gateway.process.* openclaw.agent.*switch*",
        },
    ),
    # The script makes the token and restarts the proxy by itself, which is its own set-up.
    *_claims(
        "ollama-auth-proxy-e2e",
        "*",
        {
            ollama.bad_tokens_refused: "unauthenticated.post.api.generate.401 "
            "expected.401.for.unauthenticated.post.got.* *wrong.token.* *correct.token.* "
            "*unauthenticated.get.api.tags.* inference.without.token.* "
            "expected.401.for.unauthenticated.inference.*",
            ollama.token_accepted: "inference.through.proxy.got.chat.* "
            "inference.through.proxy.invalid.response.* inference.through.proxy.empty.response",
            ollama.backend_hidden: "container.can*.reach.*",
        },
    ),
]


CLAIMS = [*_BASELINE, *_ONBOARDING, *_LIFECYCLE, *_MESSAGING, *_SECURITY, *_ROUTING, *_INFERENCE]
