"""The commands of NemoClaw's help for which the model has no operation, each with the reason."""

_BY_REASON = {
    "It changes nothing, and reports no fact that a walk varies": """
        agents list, profiles list, completion, resources, status, host probe, debug, tunnel status,
        <name> dashboard-url, <name> gateway-token, <name> share status, <name> sessions list,
        <name> sessions export, <name> policy get, <name> policy explain, <name> hosts-list,
        <name> channels list, <name> mcp status
    """,
    "It is interactive": "launch",
    "It is a deprecated name, or only prints advice": "setup, setup-spark, deploy, start, stop",
    "It runs the public installer, and the operation `install` runs the checkout's": "update",
    "It does what `agents add` and `agents delete` do, from a file": "<name> agents apply",
    "OpenShell's Docker driver does not support it": "<name> hosts-add, <name> hosts-remove",
    "It needs FUSE on the host": "<name> share mount, <name> share unmount",
    "It publishes the dashboard, and `suite.tunnel` covers it": "tunnel start, tunnel stop",
}
EXCUSED = {name.strip(): why for why, names in _BY_REASON.items() for name in names.split(",")}
