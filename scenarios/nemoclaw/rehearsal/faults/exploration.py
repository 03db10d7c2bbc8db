"""Faults that only a walk brings about, since each needs an unusual state or a failure."""

from .....engine import Fault, Layer
from .builders import BASELINE, HERMES, KEY_FREE, on


def _found_by(profile: str, walk: str, table: str) -> list[Fault]:
    """From lines of `name: the steps that prove tries first: description`."""
    rows = (line.strip().split(": ", 2) for line in table.strip().splitlines())
    scenario, suite = f"{on(profile)}__explore-{walk}", f"suite.explore.{walk}"
    return [
        Fault(name, about, scenario, layer=Layer.SUITE, suite=suite, check=f"explore.{steps}")
        for name, steps, about in rows
    ]


FAULTS = [
    *_found_by(KEY_FREE, "lifecycle", """
    recover-breaks-stopped-sandbox: recover.*: recover leaves a stopped sandbox unable to start.
    backup-all-leaves-sandbox-started: backup-all.*: backup-all starts a stopped sandbox for good.
    backup-all-fails-when-stopped: backup-all.*: backup-all cannot back up a stopped sandbox.
    doctor-overlooks-dead-gateway: doctor.gateway*: doctor exits 0 while the gateway is down.
    status-calls-reconnecting-sandbox-stuck: status.gateway*: status calls a healthy sandbox stuck.
    """),
    *_found_by(KEY_FREE, "shields", """
    shields-up-breaks-restart: start.*: With shields up, a stopped sandbox cannot be started.
    dead-shields-timer-unnoticed: shields-status*: The shields stay down once their timer has died.
    """),
    *_found_by(KEY_FREE, "settings", """
    rebuild-ignores-channel-changes: rebuild*: A rebuild does not apply a queued channel.
    paused-channel-looks-active: channels-status*: channels status overlooks a pause.
    reasoning-reaches-reply: agent-with-r*: The model's private reasoning is in the reply.
    model-error-becomes-reply: agent-with-m*: The provider's raw error is given as the reply.
    """),
    *_found_by(KEY_FREE, "arguments", """
    channel-dry-run-is-real: dry-run-channels*: channels add and remove ignore --dry-run.
    declined-prompt-goes-on: declined-destroy: destroy goes on after the answer no.
    """),
    *_found_by(KEY_FREE, "onboarding", """
    destroy-leaves-forward: destroy: The dashboard's port is still forwarded after destroy.
    """),
    *_found_by(BASELINE, "presets", """
    rebuild-drops-model-tuning: rebuild*customised*: A rebuild resets the user's maxTokens.
    rebuild-refuses-crashed-sandbox: rebuild-after*: A killed container cannot be rebuilt.
    onboard-restores-removed-preset: onboard.*customised*: Onboarding brings back a removed preset.
    onboard-ignores-shorter-preset-list: onboard-fewer*: A preset that is no longer listed stays.
    """),
    *_found_by(f"{BASELINE}-brave", "new-shell", """
    rebuild-needs-key-after-deleting: rebuild-without*: With no key set, rebuild loses the sandbox.
    rebuild-refuses-without-key: rebuild-without*: rebuild asks for a key that the gateway holds.
    rebuild-needs-search-key: rebuild-without*: With no search key set, rebuild loses the sandbox.
    """),
    *_found_by(f"{HERMES}-tavily", "agent-settings", """
    hermes-restart-never-returns: gateway-restart: gateway restart leaves Hermes down.
    logs-tail-prints-nothing: logs: logs --tail prints only a warning, and exits 0.
    logs-tail-prints-too-much: logs: logs --tail prints twice as many lines as were asked for.
    """),
    *_found_by(HERMES, "two-agents", """
    first-shields-down-fails: lower-unused*: shields down fails on a new Hermes sandbox.
    rebuild-takes-last-onboarded-agent: rebuild: rebuild uses the agent of another sandbox.
    restore-overwrites-other-sandbox: restore-onto*: --to overwrites a sandbox without --force.
    """),
    *_found_by(BASELINE, "recreation", """
    resume-refuses-half-made-sandbox: onboard.*kill: After a kill during creation, resume refuses.
    destroy-leaves-half-made-sandbox: onboard*then-destroy: destroy keeps what a kill left behind.
    bad-search-key-ends-onboarding: bad-key-brave*: A refused search key ends the onboarding.
    destroy-trusts-openshell: destroy.*skips*: destroy does not confirm that the container is gone.
    """),
    *_found_by(BASELINE, "failures", """
    status-overlooks-refused-key: status*key-refused: status exits 0 though the key is refused.
    status-hides-changed-route: status*route-changed: status shows the recorded model, not the live.
    paused-sandbox-stays-in-error: status*paused: After docker unpause, the phase stays Error.
    stale-lock-blocks-registry: *stale-lock: A dead process's lock stops each later change.
    """),
    *_found_by(BASELINE, "snapshot-failures", """
    incomplete-snapshot-stays: snapshot-create*unreadable: A snapshot that failed is still listed.
    backup-skips-unreadable-folder: backup-all*unreadable: A backup omits a folder, and exits 0.
    cloned-sandbox-is-empty: restore-to-new*: --to makes a sandbox without the snapshot's files.
    """),
    *_found_by(f"{KEY_FREE}-mcp", "mcp", """
    shields-block-destroy: destroy*shields-up*: With shields up, a sandbox cannot be destroyed.
    rebuild-drops-hash-file: rebuild*: After a rebuild, .config-hash is gone.
    rebuild-leaves-stale-hash: rebuild*: After a rebuild, .config-hash does not match the config.
    locked-mcp-config-crashes: destroy-with*up*: With shields up, MCP cleanup prints a stack trace.
    shields-up-restores-old-mcp-rules: mcp*lowered*: shields up undoes a change to the MCP servers.
    start-loses-mcp-token: start*: After stop and start, the MCP server no longer gets its token.
    rebuild-detaches-mcp-token: rebuild*: After a rebuild, the MCP server no longer gets its token.
    recreate-drops-mcp-server: onboard-recreate*: Recreating a sandbox loses its MCP server.
    mcp-add-cannot-resume: mcp-add*kill: After a kill, mcp add refuses to finish.
    """),
    *_found_by(BASELINE, "settings-failures", """
    applied-channel-cannot-be-removed: channels-remove*rebuilt: A channel in use cannot be removed.
    refused-bot-token-stored: bad-token-tel*: channels add keeps a token that was refused.
    """),
    *_found_by(HERMES, "agent", """
    recover-succeeds-without-container: recover.*lost*: recover exits 0 with nothing to recover.
    failed-backup-leaves-folder: backup-all-strict*: A backup that failed leaves an empty folder.
    hermes-switch-loses-process: use-second-model: After a switch, the Hermes process is gone.
    """),
    *_found_by(BASELINE, "install", """
    destroy-removes-gateway: destroy-by-default: destroy removes the gateway without being asked.
    destroy-ignores-cleanup-flag: destroy-with-gateway: --cleanup-gateway leaves the gateway up.
    uninstall-aborts: uninstall: uninstall refuses to remove the link that the installer made.
    uninstall-ignores-other-gateways: uninstall-one*: uninstall removes what another gateway needs.
    uninstall-trips-on-stray-file: uninstall*stray-files: A .DS_Store makes it keep the programs.
    uninstall-skips-missing-openshell: uninstall*missing: With no openshell, it leaves the sandbox.
    uninstall-deletes-backups: uninstall-keeping*: uninstall removes the backups unasked.
    installer-overlooks-lost-sandbox: install-over*: The installer calls a lost sandbox recovered.
    installer-refuses-stopped-sandbox: install-while*: A stopped sandbox ends the installer.
    installer-keeps-old-supervisor: install.*: openshell-sandbox is older than the release declares.
    """),
]  # fmt: skip
