"""Everyday operations, snapshots, rebuilding, and surviving a restart of the gateway."""

from ..onboarding.assertions import created
from ..suites import smoke
from ..suites.inference import cloud
from ..suites.lifecycle import logs, operations, rebuild, restarts, snapshot
from .common import BASELINE, claims

CLAIMS = [
    *claims(
        "sandbox-operations",
        "*",
        {
            operations.list_matches_gateway: "tc.sbx.01.*",
            operations.status_describes: "tc.sbx.03.*",
            logs.logs_are_recent: "tc.sbx.04.log.streaming*",
            logs.logs_are_followed: "tc.sbx.04.log.follow*",
            operations.destroy_clears: "tc.sbx.05.*",
        },
    ),
    # With NVIDIA's model, which the scenario that has the other operations does not use.
    *claims("sandbox-operations", BASELINE, {cloud.agent_answers: "tc.sbx.02.*"}),
    *claims(
        "snapshot-commands",
        "*",
        {
            snapshot.created_and_listed: "snapshot.create.exited.* snapshot.list.* "
            "second.snapshot.create.*",
            snapshot.newest_is_restored: "snapshot.restore.exited.* latest.*",
            snapshot.older_is_restored: "targeted.snapshot.restore.exited.* first.snapshot.*",
        },
    ),
    *claims(
        "sandbox-rebuild",
        "*",
        {
            rebuild.sandbox_is_replaced: "rebuild.failed rebuild.completed",
            rebuild.workspace_is_kept: "marker.file.*.rebuild*",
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
    # Its chat after the restart is with NVIDIA's model, and ours with a scripted one.
    *claims(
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
