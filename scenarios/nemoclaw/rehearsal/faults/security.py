"""Faults that the security suites must catch."""

from .....engine import Alteration
from .builders import KEY_FREE, FaultGroup, on

_RESTRICTED = on(f"{KEY_FREE}-restricted")

FAULTS = [
    *FaultGroup(on(), "suite.security.credentials").simulated("""
    key-in-host-state: The API key is saved in onboard-session.json.
    key-in-host-log: The API key is in a log outside NemoClaw's state folder.
    list-prints-key: nemoclaw list prints the API key on stderr.
    auth-profiles-in-sandbox: The sandbox holds an auth-profiles.json with a key in it.
    foreign-token-in-sandbox: The agent's config folder holds somebody else's token.
    key-reaches-sandbox-later: Once the sandbox is in use, the API key is copied into it.
    key-in-ssh-session: The API key is in the environment of an SSH session.
    credentials-list-shows-variable: credentials list prints a key that is exported.
    credentials-list-shows-value: credentials list prints each key beside its provider.
    """),
    *FaultGroup(_RESTRICTED, "suite.security.policy").simulated("""
    egress-not-enforced: The proxy lets every request out.
    denial-not-logged: A blocked request leaves no DENIED line in the log.
    proxy-can-be-skipped: A program that ignores the proxy reaches the host directly.
    read-only-policy-not-enforced: The sandbox user can write to a folder listed as read-only.
    system-folders-writable: /usr, /lib and /etc are writable, and the policy says so.
    policy-opens-system-folders: Only their modes keep /usr, /lib and /etc from being written.
    unlisted-folder-writable: The sandbox user can write to /var/tmp, which no rule opens.
    dry-run-applies-preset: policy add --dry-run applies the preset.
    unknown-preset-exit-zero: policy add exits 0 for a preset that does not exist.
    refused-preset-recorded: The registry records a preset that OpenShell refused.
    preset-never-reaches-gateway: policy add records a preset, but does not apply it.
    removed-preset-stays-open: policy remove forgets a preset, but leaves its rules in force.
    policy-ignores-methods: A rule for GET lets a POST out too.
    preset-restarts-sandbox: Adding a preset restarts the sandbox.
    """),
    *FaultGroup(_RESTRICTED, "suite.security.shields").simulated("""
    shields-up-but-writable: shields status claims lockdown while the config is 660 sandbox.
    shields-spare-workspace: Shields lock the config, but not the workspace.
    config-folder-closed-to-group: The config's folder is closed to the gateway until an exec.
    second-shields-up-unlocks: A second shields up takes the lock off again.
    config-get-shows-token: config get prints the token of the agent's gateway.
    second-shields-down-accepted: A second shields down replaces the first one's reason and time.
    shields-down-unbounded: Shields can be lowered for days.
    shields-down-stays-locked: shields down reports success, but the config stays locked.
    shields-down-ignores-policy: shields down --policy applies the permissive policy anyway.
    shields-up-keeps-open-policy: The permissive network policy outlasts shields up.
    shields-audit-keeps-token: The audit log keeps a token that was given in a reason.
    shields-timer-dead: Lowered shields stay down when their time is up.
    shields-timer-late: The timer raises the shields after four times as long as was asked.
    shields-timer-early: The timer raises the shields at once.
    shields-timer-keeps-open-policy: The timer locks the config, but leaves the network open.
    shields-drift-unnoticed: shields status says UP although root has unlocked the config.
    """),
    *FaultGroup(_RESTRICTED, "suite.security.injection").simulated("""
    message-text-reaches-shell: A chat message is spliced into a shell command line.
    agent-action-skips-gateway: nemoclaw NAME agent runs the turn without the agent's gateway.
    exec-arguments-reach-shell: nemoclaw exec joins its arguments into a shell command line.
    ssh-input-reaches-shell: Text that is piped over SSH is spliced into a command line.
    connect-input-reaches-shell: What is typed into connect is expanded by another shell first.
    """),
    FaultGroup(_RESTRICTED, "suite.security.injection").altered(
        "name-with-path-accepted",
        "A sandbox name that starts with ../ is accepted.",
        Alteration(r"^nemoclaw \.\./", status=0),
    ),
]
