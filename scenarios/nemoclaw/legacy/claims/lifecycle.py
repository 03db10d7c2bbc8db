"""Claims about everyday commands, snapshots, rebuilds and restarts."""

from ...environment.installs.actions import from_checkout
from ...onboarding import state_probes
from ...onboarding.assertions import created
from ...onboarding.flows import backup, reonboarding
from ...onboarding.run import completed
from ...suites import smoke, tunnels
from ...suites.inference import cloud
from ...suites.lifecycle import operations, rebuild, restarts, snapshot
from ...suites.lifecycle.backup import memory_is_restored, workspace_is_restored
from ...suites.security.injection import ssh_is_literal
from .common import BASELINE, claims, either

_OPENCLAW = either("*")
_SURVIVED = (
    "workspace.marker.survived.* workspace.marker.lost.* agent.data.marker.survived.restart "
    "agent.data.marker.lost.* nested.workspace.marker.survived.restart "
    "nested.workspace.marker.lost.* agent.data.directory.*"
)
_REBUILT = {
    rebuild.sandbox_is_replaced: (
        "rebuild.failed rebuild.completed failed.to.write.marker.file "
        "marker.file.verification.failed.got.verify marker.file.written.and.verified"
    ),
    (rebuild.sandbox_is_replaced, rebuild.workspace_is_kept): "marker.file.*.rebuild*",
    (rebuild.sandbox_is_replaced, rebuild.agent_is_renewed): "registry.agentversion.*",
}

CLAIMS = [
    # Not claimed: the script gives `logs` ten seconds, allows the gateway no time to drop a
    # destroyed sandbox, and never retries a turn. It adds its second sandbox with other variables,
    # to a registry that `list` has had to rebuild.
    *claims(
        "sandbox-operations",
        either("double-same-provider"),
        {
            (created.sandbox_created, smoke.listed): "tc.sbx.01.*",
            operations.status_describes: "tc.sbx.03.*",
            operations.logs_are_followed: "tc.sbx.04.log.follow*",
            operations.destroy_clears: "tc.sbx.05.target.removed.from.nemoclaw.list",
            operations.list_without_registry: (
                "tc.sbx.07.registry.rebuilt.sandbox.a.found.after.deletion "
                "tc.sbx.07.registry.rebuild"
            ),
            reonboarding.isolated: (
                "tc.sbx.11.isolation.a.b tc.sbx.11.sandbox.a.cannot.reach.sandbox.b.echo "
                "tc.sbx.11.isolation.b.a tc.sbx.11.sandbox.b.cannot.reach.sandbox.a.echo"
            ),
        },
    ),
    *claims(
        "snapshot-commands",
        either("open"),
        {
            snapshot.created_and_listed: (
                "failed.to.parse.a.snapshot.timestamp.* "
                "snapshot.create.exited.* snapshot.list.* second.snapshot.create.* "
                "snapshot.create.succeeded "
                "snapshot.create.did.not.report.success.snapshot.output "
                "failed.to.modify.sandbox.state first.marker.should.be.deleted.but.got.gone "
                "state.modified.second.snapshot.created"
            ),
            # The script goes on after an installer that failed.
            (from_checkout, completed, created.sandbox_created, snapshot.created_and_listed): (
                "failed.to.write.marker.file marker.verification.failed.got.verify "
                "marker.file.written"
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
    # The script's sandbox has a tier's presets, as the second of these has, and is new, as in the
    # first.
    *claims("sandbox-rebuild", either("custom-policies"), _REBUILT),
    *claims("sandbox-rebuild", either("open"), _REBUILT),
    *claims(
        "sandbox-survival",
        BASELINE,
        {
            created.sandbox_created: "nemoclaw.registry.contains.* nemoclaw.registry.missing.*",
            (created.sandbox_created, smoke.listed): (
                "nemoclaw.list.shows.sandbox.name *.list.doesn.t.show.sandbox.name.list.* "
                "openshell.sandbox.list.shows.sandbox.name *.list.doesn.t.show.sandbox.name.os.*"
            ),
            (
                state_probes.gateway_health.step,
                state_probes.inference_availability.step,
                smoke.reports_healthy,
            ): ("*.status.exits.0 *.status.failed.status.*"),
            (state_probes.inference_availability.step, cloud.route_answers): "live.baseline.*",
        },
    ),
    # The script wants `status` to exit 0 while the agent may still be starting. The checks allow
    # it time, so that is not claimed.
    *claims(
        "sandbox-survival",
        _OPENCLAW,
        {
            restarts.gateway_restarts: (
                "gateway.runtime.* docker.driver.gateway.* gateway.*healthy.*"
            ),
            restarts.gateway_keeps_sandbox: "sandbox.pod.* openshell.sandbox.list.*.after.restart*",
            restarts.still_known: (
                "nemoclaw.registry.still.contains.sandbox.name.after.restart "
                "nemoclaw.registry.lost.sandbox.name.after.restart.486 "
                "nemoclaw.list.shows.sandbox.name.after.restart "
                "nemoclaw.list.doesn.t.show.sandbox.name.after.restart.list.output.0.200"
            ),
            restarts.ssh_works: (
                "could.not.get.ssh.config.after.restart.888.handshake.failure "
                "ssh.config.available.after.restart "
                "ssh.into.sandbox.works.after.restart.attempt.ssh.attempt.no.handshake.* "
                "ssh.into.sandbox.failed.after.restart.handshake.verification.likely.failed.*"
            ),
        },
    ),
    # Only here does `destroy` follow a restart of the gateway, with a rebuild between them.
    *claims(
        "sandbox-survival",
        either("open"),
        {
            (rebuild.sandbox_is_replaced, operations.destroy_clears): (
                "*.after.destroy sandbox.sandbox.name.cleaned.up"
            )
        },
    ),
    *claims("shields-config", either("open"), {operations.destroy_clears: "sandbox.destroyed"}),
    # Only this scenario restarts a gateway that routes OpenClaw to NVIDIA's model, in a sandbox
    # that nothing has repaired. `stop` and `start` come first, and leave the same files.
    *claims(
        "sandbox-survival",
        f"{BASELINE}-brave",
        {
            (restarts.stop_halts, restarts.gateway_restarts): (
                "planted.* could.not.plant.* "
                "workspace.marker.verified.before.restart workspace.marker.read.back.mismatch.*"
            ),
            (
                *(restarts.stop_halts, restarts.start_resumes),
                *(restarts.gateway_keeps_sandbox, restarts.ssh_works),
            ): _SURVIVED,
            (restarts.ssh_works, restarts.route_answers): "live.post.restart.*",
        },
    ),
    *claims(
        "double-onboard",
        _OPENCLAW,
        {restarts.gateway_restarts: "post.stop.status.exited.*"},
    ),
    # The script writes its files over SSH.
    *claims("deployment-services", either("restricted"), {ssh_is_literal: "tc.state.02.setup"}),
    # That the backup succeeds is not claimed, since the flow adds two files that later releases
    # require and the script does not write. Nor is its second onboarding, with the open tier.
    *claims(
        "deployment-services",
        either("backup-restore"),
        {
            backup.back_up: "tc.state.02.setup",
            backup.workspace_is_saved: "tc.state.02.backup.dir",
            backup.sandbox_is_destroyed: ("tc.state.02.destroy tc.state.02.sandbox.destroyed"),
            workspace_is_restored: (
                "tc.state.02.restore.completed.successfully tc.state.02.restore "
                "tc.state.02.verified.5.workspace.files.verified.with.correct.content "
                "tc.state.02.verified.5.workspace.files.verified.partial.tolerance.applied "
                "tc.state.02.verify"
            ),
            (workspace_is_restored, memory_is_restored): "tc.state.02.memory.note.restored.*",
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
