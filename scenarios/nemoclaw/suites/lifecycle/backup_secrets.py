"""Searches a backup for the credentials that it must leave out."""

import json
import secrets
from dataclasses import dataclass, field

from .....engine import Context
from .....engine.helpers import encoded_forms
from ...support.instance import clients
from .common import agent_token

_LOGIN_FILE = "login/auth-profiles.json"


@dataclass(frozen=True)
class BackupSecrets:
    """The sandbox's credentials at the time of a backup."""

    token: str = field(repr=False)
    fake_key: str = field(repr=False)
    """The key of a made-up login, since a sandbox need not have a real one."""

    @classmethod
    def gather(cls, ctx: Context) -> "BackupSecrets":
        """Read the agent's token, and make up a key."""
        return cls(agent_token(ctx), secrets.token_hex(20))

    @property
    def fake_login(self) -> dict[str, str]:
        """A workspace file with the made-up key, by its name."""
        profile = {"seatrial:manual": {"type": "api_key", "key": self.fake_key}}
        return {_LOGIN_FILE: json.dumps(profile)}

    def expect_none_in(self, ctx: Context, folder: str, known_text: str) -> None:
        """Search a backup. Finding `known_text` proves that the search works."""
        store = clients(ctx).backups
        reached = store.files_holding(folder, [known_text])
        ctx.expect(reached, "the backup's files with a text from the workspace").is_not_empty()
        sought = {
            **ctx.secrets,
            "the agent's gateway token": self.token,
            "the key of an auth profile": self.fake_key,
        }
        found = {name: store.files_holding(folder, _forms(value)) for name, value in sought.items()}
        leaks = {name: files for name, files in found.items() if files}
        ctx.expect(leaks, "the credentials in the backup").is_empty()


def _forms(secret: str) -> list[str]:
    return sorted(form for form in encoded_forms(secret) if "\n" not in form)
