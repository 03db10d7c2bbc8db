"""Faults that the lifecycle suites must catch."""

from .....engine import Alteration
from .builders import KEY_FREE, altered, on, played

_OPEN = on(f"{KEY_FREE}-open")
_OPERATIONS = "suite.sandbox.operations"

FAULTS = [
    *played(
        _OPEN,
        "suite.sandbox.lifecycle",
        """
        stop-leaves-running: stop reports success, and the container runs on.
        stop-keeps-forward: stop ends the container, and its port on the host stays taken.
        status-overlooks-stop: status does not say that the container is stopped.
        start-forgets-forward: start brings the agent back without its port forward.
        start-loses-files: The workspace is empty after stop and start.
        gateway-stays-down: status does not start an OpenShell gateway that has ended.
        gateway-restart-loses-files: The workspace is empty after the gateway's restart.
        gateway-restart-breaks-connect: After the gateway's restart, connect fails its handshake.
        gateway-restart-loses-route: The restarted gateway has forgotten its inference route.
        """,
    ),
    *played(
        _OPEN,
        "suite.snapshot",
        """
        snapshot-saves-nothing: A snapshot is listed, and holds none of the workspace.
        snapshot-keeps-credentials: A snapshot holds auth-profiles.json and the gateway's token.
        snapshot-keeps-logins: A snapshot leaves out the token, but not auth-profiles.json.
        refused-snapshot-left-behind: A repeated label is refused after its backup was made.
        failed-restore-empties-workspace: restore clears the workspace before it finds no snapshot.
        restore-keeps-later-files: A file written after the snapshot outlives its restore.
        restore-ignores-selector: restore takes the newest snapshot, whichever is asked for.
        """,
    ),
    *played(
        _OPEN,
        "suite.rebuild",
        """
        refused-rebuild-empties-workspace: A rebuild that fails its preflight has deleted files.
        rebuild-does-nothing: rebuild reports success, and the old sandbox runs on.
        rebuild-loses-workspace: rebuild makes its backup, and does not restore it.
        rebuild-drops-presets: rebuild applies onboarding's presets, and not one added since.
        rebuild-presets-not-on-gateway: After a rebuild, an added preset is only in the registry.
        rebuild-backup-keeps-token: The backup of a rebuild holds the gateway's token.
        rebuild-keeps-token: The rebuilt agent has the old one's gateway token.
        rebuild-keeps-old-version: After a rebuild, the registry still has the old agent version.
        rebuild-forgets-forward: The rebuilt agent's port is not forwarded to the host.
        """,
    ),
    *played(
        _OPEN,
        _OPERATIONS,
        """
        logs-omit-agent: logs shows OpenShell's events, and nothing of the agent's own log.
        logs-follow-exits: logs --follow prints what there is, and ends.
        logs-follow-stalls: logs --follow keeps running, and prints nothing new.
        recover-leaves-agent-dead: recover reports success, and the killed agent stays dead.
        destroy-leaves-sandbox: destroy reports success, and removes nothing.
        destroy-leaves-container: destroy clears the registry and the gateway, but not Docker.
        sandbox-undeletable: Neither the product nor Docker can remove the sandbox's container.
        """,
    ),
    altered(
        "list-shows-other-provider",
        "nemoclaw list names another provider than the gateway routes to.",
        _OPEN,
        _OPERATIONS,
        Alteration("^nemoclaw list", "compatible-endpoint", "nvidia-prod"),
    ),
    altered(
        "status-shows-other-model",
        "status names another model than the gateway routes to.",
        _OPEN,
        _OPERATIONS,
        Alteration(r"^nemoclaw \S+ status$", r"Model: .*", "Model: unknown"),
    ),
    altered(
        "logs-cut-short",
        "logs exits 0 before a long output has all been written.",
        _OPEN,
        _OPERATIONS,
        Alteration("logs --tail 1000", r"(?s).{20}\Z", ""),
    ),
    altered(
        "agent-answers-wrongly",
        "The agent's turn succeeds, with an answer to some other question.",
        _OPEN,
        _OPERATIONS,
        Alteration("openclaw agent", r'"text": "[^"]*"', '"text": "Hello."'),
    ),
]
