"""Faults that the smoke suite must catch."""

from .builders import on, played

FAULTS = [
    *played(
        on(),
        "suite.smoke",
        """
        cli-replaced: Another version takes the place of the CLI after its first use.
        forward-missing: The agent's gateway runs, but its port is not forwarded to the host.
        exec-swallows-status: sandbox exec exits 0 whatever the command did.
        list-shows-stale-model: nemoclaw list names another model than the registry does.
        status-misreports: status calls a running sandbox stopped.
        status-kills-agent: status reports good health, and ends the agent's gateway.
        """,
    ),
]
