"""Faults that the lifecycle suites must catch."""

from .....engine import Alteration
from .builders import KEY_FREE, FaultGroup, on

_OPEN = on(f"{KEY_FREE}-open")
_OPERATIONS = FaultGroup(_OPEN, "suite.sandbox.operations")

FAULTS = [
    *FaultGroup(_OPEN, "suite.sandbox.lifecycle").simulated("""
    stop-leaves-running: stop reports success, but the container still runs.
    stop-keeps-forward: stop ends the container, but its host port stays in use.
    status-overlooks-stop: status does not say that the container is stopped.
    start-forgets-forward: start brings the agent back without its port forward.
    start-loses-files: The workspace is empty after stop and start.
    start-drops-enforcement: After stop and start, the proxy lets every request out.
    gateway-stays-down: status does not start an OpenShell gateway that is down.
    gateway-restart-loses-files: The workspace is empty after the gateway's restart.
    gateway-restart-breaks-connect: After the gateway's restart, connect fails its handshake.
    gateway-restart-loses-state: The gateway's restart keeps the workspace, but nothing beside it.
    gateway-restart-breaks-ssh: After the gateway's restart, ssh fails its handshake.
    gateway-restart-hides-sandbox: After the gateway's restart, list leaves the sandbox out.
    gateway-restart-loses-route: The restarted gateway has forgotten its inference route.
    """),
    *FaultGroup(_OPEN, "suite.snapshot").simulated("""
    snapshot-saves-nothing: A snapshot is listed, but holds none of the workspace.
    snapshot-keeps-credentials: A snapshot holds auth-profiles.json and the gateway's token.
    snapshot-keeps-logins: A snapshot leaves out the token, but not auth-profiles.json.
    snapshot-needs-label: snapshot create fails without --name.
    snapshot-unconfirmed: A snapshot is made, but the command does not say so.
    snapshot-usage-omits-restore: The usage of snapshot does not mention restore.
    refused-snapshot-left-behind: A repeated label is refused after its backup was made.
    failed-restore-empties-workspace: restore clears the workspace before it finds no snapshot.
    restore-keeps-later-files: A file written after the snapshot survives a restore.
    restore-ignores-selector: restore takes the newest snapshot, whichever is asked for.
    """),
    *FaultGroup(_OPEN, "suite.rebuild").simulated("""
    refused-rebuild-empties-workspace: A rebuild that fails its preflight has deleted files.
    rebuild-refused-for-another-reason: rebuild calls a dead Docker running, and fails later.
    rebuild-without-dns: The host has no DNS, which is no fault of the product's.
    rebuild-does-nothing: rebuild reports success, but the old sandbox still runs.
    rebuild-loses-workspace: rebuild makes its backup, but does not restore it.
    rebuild-drops-presets: rebuild applies onboarding's presets, but not one added later.
    rebuild-drops-enforcement: The rebuilt sandbox's proxy lets every request out.
    rebuild-loosens-filesystem-policy: The rebuilt sandbox's policy opens /usr, /lib and /etc.
    rebuild-drops-filesystem-enforcement: The rebuilt sandbox can write to /var/tmp.
    rebuild-puts-key-in-sandbox: The rebuilt sandbox has the API key in a file.
    rebuild-prints-key: rebuild prints the API key.
    rebuild-presets-not-on-gateway: After a rebuild, an added preset is only in the registry.
    rebuild-backup-keeps-token: The backup of a rebuild holds the gateway's token.
    rebuild-keeps-token: The rebuilt agent has the old one's gateway token.
    rebuild-keeps-old-version: After a rebuild, the registry still has the old agent version.
    rebuild-forgets-forward: The rebuilt agent's port is not forwarded to the host.
    """),
    FaultGroup(_OPEN, "suite.rebuild").altered(
        "rebuild-forgets-endpoint",
        "After a rebuild, the registry no longer has the sandbox's endpoint.",
        Alteration("sandboxes.json", '"endpointUrl"', '"forgotten"'),
        begins="rebuild.settings.kept",
    ),
    *_OPERATIONS.simulated("""
    list-needs-registry: Without the registry file, list does not look on the gateway.
    status-ignores-ssh-session: In an SSH session, status does not say how to reach the dashboard.
    logs-omit-agent: logs shows OpenShell's events, but not the agent's own log.
    logs-follow-exits: logs --follow exits instead of waiting for new lines.
    logs-follow-stalls: logs --follow keeps running, but prints nothing new.
    logs-follow-ignores-sigterm: logs --follow keeps running when it is told to end.
    logs-cut-at-pipe-size: logs exits 0 after the first 64 KiB of its output.
    recover-leaves-agent-dead: recover reports success, but the killed agent stays dead.
    destroy-leaves-sandbox: destroy reports success, but removes nothing.
    destroy-leaves-container: destroy clears the registry and the gateway, but not Docker.
    sandbox-undeletable: Neither the product nor Docker can remove the sandbox's container.
    """),
    _OPERATIONS.altered(
        "list-shows-other-provider",
        "nemoclaw list names another provider than the gateway routes to.",
        Alteration("^nemoclaw list", "compatible-endpoint", "nvidia-prod"),
    ),
    _OPERATIONS.altered(
        "status-shows-other-model",
        "status names another model than the gateway routes to.",
        Alteration(r"^nemoclaw \S+ status$", r"Model: .*", "Model: unknown"),
    ),
    _OPERATIONS.altered(
        "logs-cut-short",
        "logs exits 0 before a long output has all been written.",
        Alteration("logs --tail 1000", r"(?s).{20}\Z", ""),
    ),
    _OPERATIONS.altered(
        "agent-answers-wrongly",
        "The agent's turn succeeds, with an answer to some other question.",
        Alteration("openclaw agent", r'"text": "[^"]*"', '"text": "Hello."'),
    ),
]
