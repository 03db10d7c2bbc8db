"""Faults that the security suites must catch."""

from .places import on, played

FAULTS = [
    *played(
        on(),
        "suite.security.credentials",
        """
        key-in-host-state: The API key is saved in onboard-session.json.
        key-in-host-log: The API key is in a log outside NemoClaw's state folder.
        list-prints-key: nemoclaw list prints the API key on stderr.
        auth-profiles-in-sandbox: The sandbox holds an auth-profiles.json with a key in it.
        foreign-token-in-sandbox: The agent's config folder holds somebody else's token.
        credentials-list-shows-value: credentials list prints each key beside its provider.
        """,
    ),
]
