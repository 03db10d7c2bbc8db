"""Claims about shields, the network policy, injection and stored credentials."""

from ...onboarding import state_probes
from ...onboarding.assertions import leaks
from ...suites import smoke
from ...suites.inference import cloud
from ...suites.security import injection, policy, shields
from .common import BASELINE, COMPATIBLE, claims, either

_RESTRICTED = either("restricted")
_LOWERED = (shields.up_locks, shields.down_unlocks)
# A config that the sandbox's user cannot read stops the scenario at one of these.
_USE_CONFIG = (
    leaks.not_in_sandbox_files,
    state_probes.gateway_health.step,
    state_probes.sandbox_agent.step,
    state_probes.inference_route.step,
)

CLAIMS = [
    # The timer is not claimed: the script's ten seconds can end before `shields down` does.
    *claims(
        "shields-config",
        _RESTRICTED,
        {
            (*_USE_CONFIG, shields.status_is_truthful): (
                "config.file.mode.is.660.mutable.default "
                "config.file.should.start.as.mode.660.perms "
                "config.file.owned.by.sandbox.sandbox.mutable.default "
                "config.file.should.be.owned.by.sandbox.sandbox.perms "
                "config.directory.mode.is.2770.mutable.default "
                "config.directory.should.be.mode.2770.dir.perms "
                "config.directory.owned.by.sandbox.sandbox.mutable.default "
                "config.directory.should.be.owned.by.sandbox.sandbox.dir.perms"
            ),
            shields.status_is_truthful: (
                "fresh.sandbox.status.reports.default.mutable.state "
                "fresh.sandbox.status.should.report.not.configured.mutable.default.status.*"
            ),
            shields.up_locks: (
                "config.file.*.after.shields.up.* config.file.ownership.* "
                "config.file.should.be.immutable.* config.file.*.shields.up "
                "workspace.*.shields.up* shields.status.reports.up shields.status.should.show.up.* "
                "shields.up.succeeded shields.up.did.not.report.success.shields.up.output"
            ),
            # Each of the later checks needs the state that those named before it leave.
            (shields.up_locks, shields.up_again, shields.timer_relocks): (
                "double.shields.up.rejected double.shields.up.should.be.rejected.double.up"
            ),
            (shields.up_locks, shields.config_is_readable): (
                "config.get.returns.json config.get.did.not.return.json.config.get.output "
                "config.get.output.has.no.credential.leaks config.get.should.strip.gateway.section "
                "config.get.strips.gateway.section"
            ),
            _LOWERED: (
                "config.file.mode.is.660.restored.* config.file.*.perms.down "
                "config.file.*.after.shields.down workspace.*.shields.down* "
                "shields.status.reports.down shields.status.should.show.down.* "
                "shields.status.*.reason* shields.down.succeeded "
                "shields.down.did.not.report.success.shields.down.output "
                "config.directory.mode.is.2770.restored.to.mutable.default "
                "config.directory.should.be.mode.2770.after.shields.down.dir.perms.down "
                "config.directory.owned.by.sandbox.sandbox.after.shields.down "
                "config.directory.should.be.owned.by.sandbox.sandbox.dir.perms.down"
            ),
            (*_LOWERED, shields.down_again, shields.timer_relocks, shields.writable_again): (
                "double.shields.down.rejected double.shields.down.should.be.rejected.double.down"
            ),
            shields.writable_again: "cleanup.shields.down",
            (*_LOWERED, shields.up_restores_policy): (
                "shields.up.restored.* failed.to.restore.shields.up.*"
            ),
            (*_LOWERED, shields.audit_is_complete): (
                "audit.has.1.* expected.1.* audit.trail.* *audit.entries.are.* "
                "audit.file.not.found.* audit.has.2.shields.up.entries.got.up.count "
                "expected.2.shields.up.audit.entries.got.up.count"
            ),
        },
    ),
    # The script's other probes call public hosts, which no check does.
    *claims(
        "network-policy",
        f"{COMPATIBLE}-restricted",
        {
            policy.dry_run_opens_nothing: (
                "tc.net.04.dry.run.printed.endpoint.info tc.net.04.dry.run.output"
            ),
            policy.built_in_is_added_and_removed: "tc.net.02.setup",
        },
    ),
    *claims(
        "telegram-injection",
        BASELINE,
        {
            leaks.not_in_host_arguments: "t5.*.host.process.table t5.api.key.not.visible.*",
            leaks.not_in_sandbox_arguments: "t5.*.sandbox.process.table t5.api.key.not.visible.*",
        },
    ),
    # T6 and T7 call a function inside NemoClaw.
    *claims(
        "telegram-injection",
        _RESTRICTED,
        {
            injection.ssh_is_literal: (
                "t1.command.substitution.was.not.executed "
                "t1.command.substitution.was.executed.injection.successful "
                "t2.backtick.command.substitution.was.not.executed "
                "t2.backtick.command.substitution.was.executed.injection.successful "
                "t3.single.quote.breakout.was.not.exploitable "
                "t3.single.quote.breakout.was.executed.injection.successful "
                "t4.nvidia.api.key.expanded.to.actual.key.value.secret.leaked "
                "t4.nvidia.api.key.treated.as.literal.string.not.expanded "
                "t4.nvidia.api.key.did.not.expand.to.key.value.result.t4.result.0.100 "
                "t8.normal.message.passed.through.correctly "
                "t8.normal.message.was.not.echoed.back.correctly.got.t8.result.0.200 "
                "t8b.message.with.special.characters.processed.without.error "
                "t8b.message.with.special.characters.caused.empty.error.response"
            )
        },
    ),
    *claims(
        "sandbox-survival",
        _RESTRICTED,
        {
            injection.ssh_is_literal: (
                "could.not.get.ssh.config.for.sandbox ssh.config.obtained "
                "ssh.into.sandbox.works.baseline ssh.into.sandbox.failed.baseline.cannot.continue"
            )
        },
    ),
    *claims(
        "cloud-inference-e2e",
        _RESTRICTED,
        {injection.ssh_is_literal: ("openshell.sandbox.ssh.config.failed.for.sandbox.name")},
    ),
    # C6 wants no auth-profiles.json at all, while the check allows one that holds no key. C7 fails
    # on a bare prefix, and the check only on a whole token. The others test the script's own code.
    *claims(
        "credential-sanitization",
        BASELINE,
        {
            smoke.reports_healthy: "sandbox.sandbox.name.*running*",
            cloud.route_answers: "c?.sandbox.probe.failed.ssh.*",
        },
    ),
]
