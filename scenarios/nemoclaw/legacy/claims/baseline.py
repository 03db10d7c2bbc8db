"""Claims about a sandbox that has just been onboarded: its records, its health and its answers.

A turn of the agent is not claimed. A script's is unaided, and ours waits for pairing.
"""

from ...onboarding import state_probes
from ...onboarding.assertions import created, leaks, policy
from ...suites import agent, health, smoke
from ...suites.inference import cloud
from ...suites.lifecycle import operations
from ...suites.security import credentials
from ...suites.troubleshooting import diagnostics
from .common import BASELINE, COMPATIBLE, HERMES, LAUNCHABLE, OLLAMA, claims, either
from .earlier import with_earlier

CLAIMS = [
    *with_earlier(
        "cloud-inference-e2e", BASELINE, {cloud.route_answers: "chat.completion.* live.chat.*"}
    ),
    *with_earlier(
        "full-e2e",
        BASELINE,
        {
            smoke.listed: "nemoclaw.list.*",
            smoke.reports_healthy: "nemoclaw.sandbox.name.status.*",
            created.provider_configured: "inference.*configured.* openshell.inference.get.*",
            state_probes.policy_engine.step: "policy.applied.* no.network.policy.*",
            policy.presets_applied: "policy.presets.* openshell.policy.get.failed.*",
            cloud.route_answers: "routing.inference.local.*",
        },
    ),
    *with_earlier(
        "full-e2e",
        "*",
        {
            operations.logs_are_recent: "nemoclaw.logs.*",
            operations.destroy_clears: "*.after.destroy sandbox.sandbox.name.removed",
        },
    ),
    *with_earlier(
        "launchable-smoke",
        LAUNCHABLE,
        {
            smoke.listed: (
                "nemoclaw.list.does.not.contain.sandbox.name nemoclaw.list.failed.list.output.0.200"
            ),
            smoke.reports_healthy: ("nemoclaw.sandbox.name.status.failed.status.output.0.200"),
            created.provider_configured: (
                "inference.not.configured.onboard.did.not.set.up.nvidia.prod.provider "
                "openshell.inference.get.failed.inf.check.0.200"
            ),
        },
    ),
    # The script goes on to kill the agent and ask `status` again, which no check does.
    *with_earlier(
        "device-auth-health",
        BASELINE,
        {
            smoke.listed: (
                "onboard.succeeded.sandbox.sandbox.name.registered "
                "sandbox.sandbox.name.not.found.in.nemoclaw.list.after.onboard"
            ),
            smoke.reports_healthy: (
                "status.reports.offline.2342.regression.401.treated.as.dead "
                "status.does.not.report.offline.gateway.correctly.detected.as.alive "
                "status.shows.positive.health.indicator.running.online.healthy"
            ),
            smoke.forwarded_health: (
                "host.port.forward.to.dashboard.is.live.http.host.health.code "
                "host.health.probe.returned.host.health.code.expected.200.or.401"
            ),
        },
    ),
    # It finds the agent by its process title, which no check reads.
    *with_earlier(
        "device-auth-health",
        COMPATIBLE,
        {health.agent_needs_token: "health.return*.200* returns.401.* returned.root.code.*"},
    ),
    *with_earlier(
        "issue-2478-crash-loop-recovery",
        BASELINE,
        {
            cloud.models_listed: (
                "initial.gateway.alive.but.not.serving.inference.recovery.is.incomplete.from.*"
            ),
        },
    ),
    # Its `debug --quick` runs before there is a sandbox, so that is not claimed.
    *with_earlier(
        "diagnostics",
        f"{BASELINE}-restricted",
        {
            diagnostics.full_archive_is_clean: (
                "tc.diag.01.setup tc.diag.01.debug.tarball.created tc.diag.01.extract "
                "tc.diag.01.no.api.key.found.in.debug.tarball tc.diag.01.credential.leak "
                "tc.diag.01.pattern.leak"
            )
        },
    ),
    *with_earlier(
        "diagnostics",
        BASELINE,
        {
            smoke.same_version: (
                "tc.diag.04.exit.code tc.diag.04.version.output.matches.semver.version.output "
                "tc.diag.04.format"
            ),
            state_probes.inference_route.step: (
                "tc.diag.05.config tc.diag.05.openclaw.json.readable.inside.sandbox"
            ),
            credentials.list_shows_no_value: "tc.diag.03.list tc.diag.03.value.leak",
        },
    ),
    *with_earlier(
        "diagnostics",
        either("double-same-provider"),
        {
            operations.status_describes: (
                "tc.diag.05.nemoclaw.status.shows.model.* tc.diag.05.status"
            )
        },
    ),
    *with_earlier(
        "hermes-e2e",
        HERMES,
        {
            smoke.listed: (
                "nemoclaw.list.does.not.contain.sandbox.name nemoclaw.list.failed.list.output.0.200"
            ),
            smoke.reports_healthy: ("nemoclaw.sandbox.name.status.failed.status.output.0.200"),
            created.session_complete: (
                "onboard.session.records.agent.hermes "
                "onboard.session.does.not.contain.agent.hermes session.file.not.found.session.file"
            ),
            created.provider_configured: (
                "inference.not.configured.onboard.did.not.set.up.nvidia.prod.provider "
                "openshell.inference.get.failed.inf.check.0.200"
            ),
            state_probes.policy_engine.step: "no.network.policy.found.on.sandbox",
            policy.presets_applied: "openshell.policy.get.failed.*",
            health.api_is_healthy: (
                "hermes.health.probe.returned.ok "
                "hermes.health.probe.did.not.return.ok.after.15.attempts"
            ),
            health.version_is_recorded: "hermes.binary.*",
            health.logs_are_shown: "nemoclaw.logs.*",
            health.home_is_writable: (
                "hermes.config.yaml.exists.at.sandbox.hermes.config.yaml "
                "hermes.config.yaml.not.found.at.sandbox.hermes.config.yaml "
                "hermes.config.directory.is.writable.mutable.default "
                "hermes.config.directory.is.read.only.should.be.writable.by.default "
                "hermes.config.state.directory.exists.at.sandbox.hermes "
                "hermes.config.state.directory.not.found.at.sandbox.hermes"
            ),
        },
    ),
    # These scripts leave `openshell` to find the active gateway, and only this check does so too.
    *(
        claim
        for script, scenario, ids in (
            ("full-e2e", BASELINE, "openshell.*.get.failed.*"),
            ("launchable-smoke", LAUNCHABLE, "openshell.inference.get.failed.*"),
            ("cloud-inference-e2e", BASELINE, "openshell.sandbox.ssh.config.failed.*"),
            ("inference-routing", COMPATIBLE, "tc.inf.09.ssh"),
            ("brave-search-e2e", f"{BASELINE}-brave", "b2a.*.failed.* *.could.not.*"),
            ("gpu-e2e", OLLAMA, "openshell.inference.get.failed.*"),
            ("gpu-double-onboard", OLLAMA, "openshell.sandbox.ssh.config.failed"),
            ("gpu-double-onboard", f"{OLLAMA}-recreate", "*.ssh.config.failed.after.re.onboard"),
        )
        for claim in claims(script, scenario, {smoke.listed: ids})
    ),
    # These scripts use SSH, where some checks above use `sandbox exec`. In the sandbox, both reach
    # the same SSH server and login shell, so one check of the connection is enough.
    *claims(
        "hermes-e2e",
        HERMES,
        {cloud.route_answers: ("could.not.get.ssh.config.* hermes.health.probe.* hermes.config.*")},
    ),
    *claims(
        "diagnostics",
        BASELINE,
        {cloud.route_answers: "tc.diag.05.config tc.diag.05.openclaw.json.readable.inside.sandbox"},
    ),
    *claims("brave-search-e2e", BASELINE, {cloud.route_answers: "b4a.*.could.not.get.ssh.config"}),
    *claims("launchable-smoke", "*", {operations.destroy_clears: "*.in.registry.after.destroy"}),
    # The script onboards with --fresh and goes on to search the web, and no check does either.
    *with_earlier(
        "brave-search-e2e",
        f"{BASELINE}-brave",
        {
            policy.presets_applied: (
                "b2a.openshell.policy.get.failed.exit.rc "
                "b2a.brave.preset.applied.api.search.brave.com.is.in.the.loaded.gateway.policy "
                "b2a.brave.preset.not.applied.api.search.brave.com.is.missing.from.the.*"
            ),
            agent.search_is_configured: (
                "b2b.could.not.read.openclaw.web.search.config.exit.config.rc "
                "b2b.brave.preset.wired.through.to.openclaw.tools.web.search.provider.brave.* "
                "b2b.openclaw.web.search.config.does.not.select.brave.got.printf.s"
            ),
            leaks.not_in_sandbox_files: (
                "b3a.security.real.brave.api.key.found.verbatim.in.sandbox.openclaw.openclaw.* "
                "b3b.security.*"  # a login shell's file could have set the variable
            ),
            leaks.not_in_sandbox_env: (
                "b3b.security.real.brave.api.key.visible.to.sandbox.shell.via.printenv"
            ),
        },
    ),
]
