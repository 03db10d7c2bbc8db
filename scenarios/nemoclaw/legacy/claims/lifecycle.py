"""Claims about everyday commands, snapshots, rebuilds and restarts."""

from ...onboarding.assertions import created
from ...onboarding.flows import backup, reonboarding
from ...onboarding.run import completed
from ...suites import smoke, tunnels
from ...suites.inference import cloud
from ...suites.lifecycle import operations, rebuild, restarts, snapshot
from ...suites.lifecycle.backup import workspace_is_restored
from .common import BASELINE, claims, either

_OPENCLAW = either("*")

CLAIMS = [
    *claims(
        "sandbox-operations",
        _OPENCLAW,
        {
            operations.list_matches_gateway: "tc.sbx.01.*",
            operations.status_describes: "tc.sbx.03.*",
            operations.logs_are_recent: "tc.sbx.04.log.streaming*",
            operations.logs_are_followed: "tc.sbx.04.log.follow*",
            operations.destroy_clears: "tc.sbx.05.*",
            operations.list_without_registry: (
                "tc.sbx.07.registry.rebuilt.sandbox.a.found.after.deletion "
                "tc.sbx.07.registry.rebuild"
            ),
            reonboarding.both_listed: (
                "tc.sbx.10.multi.sandbox tc.sbx.10.both.sandboxes.visible.in.nemoclaw.list "
                "tc.sbx.10.both.sandboxes.have.non.empty.metadata tc.sbx.10.multi.sandbox.metadata"
            ),
            reonboarding.isolated: (
                "tc.sbx.11.isolation.a.b tc.sbx.11.sandbox.a.cannot.reach.sandbox.b.echo "
                "tc.sbx.11.isolation.b.a tc.sbx.11.sandbox.b.cannot.reach.sandbox.a.echo"
            ),
        },
    ),
    # The script's other assertions of this case are about its SSH config, which no turn uses.
    *claims("sandbox-operations", BASELINE, {cloud.agent_answers: "tc.sbx.02.agent.*"}),
    *claims(
        "snapshot-commands",
        _OPENCLAW,
        {
            snapshot.created_and_listed: (
                "snapshot.create.exited.* snapshot.list.* second.snapshot.create.* "
                "failed.to.write.marker.file marker.verification.failed.got.verify "
                "marker.file.written snapshot.create.succeeded "
                "snapshot.create.did.not.report.success.snapshot.output "
                "failed.to.modify.sandbox.state first.marker.should.be.deleted.but.got.gone "
                "state.modified.second.snapshot.created"
            ),
            snapshot.newest_is_restored: (
                "snapshot.restore.exited.* latest.* "
                "failed.to.perturb.sandbox.before.latest.restore "
                "snapshot.restore.did.not.report.success.restore.output"
            ),
            snapshot.older_is_restored: (
                "targeted.snapshot.restore.exited.* first.snapshot.* "
                "targeted.snapshot.restore.did.not.report.success.targeted.output"
            ),
            snapshot.repeated_label_refused: "backup.directory.missing.backup.dir",
            snapshot.usage_is_complete: (
                "snapshot.help.exited.with.code.capture.rc.help.output "
                "snapshot.help.shows.create.list.restore snapshot.help.incomplete.help.output"
            ),
        },
    ),
    *claims("sandbox-rebuild", BASELINE, {completed: "onboard.failed"}),
    *claims(
        "sandbox-rebuild",
        _OPENCLAW,
        {
            rebuild.sandbox_is_replaced: (
                "rebuild.failed rebuild.completed failed.to.write.marker.file"
            ),
            rebuild.workspace_is_kept: (
                "marker.file.*.rebuild* marker.file.verification.failed.got.verify "
                "marker.file.written.and.verified"
            ),
            rebuild.agent_is_renewed: "registry.agentversion.*",
        },
    ),
    *claims(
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
    *claims(
        "sandbox-survival",
        _OPENCLAW,
        {
            restarts.gateway_restarts: (
                "gateway.runtime.* docker.driver.gateway.* gateway.*healthy.* gateway.recovered.* "
                "planted.workspace.marker.sandbox.openclaw.survival.marker.workspace "
                "could.not.plant.workspace.marker "
                "planted.agent.data.marker.sandbox.openclaw.survival.marker "
                "could.not.plant.agent.data.marker "
                "planted.nested.marker.sandbox.openclaw.test.data.nested.marker.txt "
                "could.not.plant.nested.workspace.marker"
            ),
            restarts.gateway_keeps_sandbox: (
                "openshell.sandbox.list.*.after.restart* sandbox.pod.* workspace.marker.survived.* "
                "workspace.marker.lost.* workspace.marker.verified.before.restart "
                "workspace.marker.read.back.mismatch.expected.marker.value.got.readback "
                "agent.data.marker.survived.restart "
                "agent.data.marker.lost.expected.marker.value.got.agent.marker.empty.agent.* "
                "nested.workspace.marker.survived.restart "
                "nested.workspace.marker.lost.expected.marker.value.got.nested.marker.empty "
                "agent.data.directory.still.populated.after.restart "
                "agent.data.directory.is.empty.after.restart.koneisto.overlay.wipe"
            ),
            restarts.still_known: (
                "nemoclaw.registry.still.contains.sandbox.name.after.restart "
                "nemoclaw.registry.lost.sandbox.name.after.restart.486 "
                "nemoclaw.list.shows.sandbox.name.after.restart "
                "nemoclaw.list.doesn.t.show.sandbox.name.after.restart.list.output.0.200 "
                "nemoclaw.sandbox.name.status.failed.after.restart.exit.status.exit.status.*"
            ),
            restarts.ssh_works: (
                "could.not.get.ssh.config.after.restart.888.handshake.failure "
                "ssh.config.available.after.restart "
                "ssh.into.sandbox.works.after.restart.attempt.ssh.attempt.no.handshake.* "
                "ssh.into.sandbox.failed.after.restart.handshake.verification.likely.failed.*"
            ),
            operations.destroy_clears: "*.after.destroy sandbox.sandbox.name.cleaned.up",
        },
    ),
    # Only this scenario restarts a gateway that routes OpenClaw to NVIDIA's model.
    *claims(
        "sandbox-survival",
        f"{BASELINE}-brave",
        {
            restarts.chat_answers: (
                "live.post.restart.model.responded.with.pong.through.sandbox "
                "live.post.restart.expected.pong.after.3.attempts.got.post.content.0.200"
            )
        },
    ),
    *claims(
        "deployment-services",
        either("backup-restore"),
        {
            backup.back_up: "tc.state.02.setup",
            backup.workspace_is_saved: (
                "tc.state.02.backup.completed.successfully tc.state.02.backup "
                "tc.state.02.backup.dir"
            ),
            backup.sandbox_is_destroyed: ("tc.state.02.destroy tc.state.02.sandbox.destroyed"),
            backup.sandbox_is_recreated: (
                "tc.state.02.re.onboard tc.state.02.sandbox.re.onboarded"
            ),
            workspace_is_restored: (
                "tc.state.02.restore.completed.successfully tc.state.02.restore "
                "tc.state.02.verified.5.workspace.files.verified.with.correct.content "
                "tc.state.02.verified.5.workspace.files.verified.partial.tolerance.applied "
                "tc.state.02.verify tc.state.02.memory.note.restored.correctly"
            ),
        },
    ),
    # The script runs the real cloudflared, as only this check does.
    *claims(
        "deployment-services",
        either("public-tunnels"),
        {
            tunnels.public_address_serves_dashboard: (
                "tc.deploy.01a.start tc.deploy.01a.tunnel.url.found.in.status.tunnel.url "
                "tc.deploy.01b.tunnel.serves.openclaw.dashboard.http.200.marker.matched "
                "tc.deploy.01b tc.deploy.01c.stop.command tc.deploy.01c.stop "
                "tc.deploy.01c.tunnel.url.absent.after.stop"
            )
        },
    ),
]
