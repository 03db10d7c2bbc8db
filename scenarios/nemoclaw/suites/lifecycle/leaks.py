"""Searches a backup for whatever must stay behind when a sandbox's state is copied."""

import json
import secrets
from dataclasses import dataclass, field

from .....engine import Context
from .....engine.helpers import encoded_forms
from .common import agent_token, backups

_DECOY = "login/auth-profiles.json"


@dataclass(frozen=True)
class Credentials:
    """Those of the sandbox, at the time of a backup."""

    token: str = field(repr=False)
    decoy: str = field(repr=False)
    """A sandbox need not have a stored login, so one is made up for the backup to leave out."""

    @classmethod
    def gather(cls, ctx: Context) -> "Credentials":
        return cls(agent_token(ctx), secrets.token_hex(20))

    @property
    def decoy_note(self) -> dict[str, str]:
        profile = {"seatrial:manual": {"type": "api_key", "key": self.decoy}}
        return {_DECOY: json.dumps(profile)}

    def expect_none_in(self, ctx: Context, folder: str, known_text: str) -> None:
        store = backups(ctx)
        reached = store.files_holding(folder, [known_text])
        ctx.expect(reached, "the backup's files with a text from the workspace").is_not_empty()
        wanted = {
            **ctx.secrets,
            "the agent's gateway token": self.token,
            "the key of an auth profile": self.decoy,
        }
        found = {name: store.files_holding(folder, _forms(value)) for name, value in wanted.items()}
        leaks = {name: files for name, files in found.items() if files}
        ctx.expect(leaks, "the credentials in the backup").is_empty()


def _forms(secret: str) -> list[str]:
    return sorted(form for form in encoded_forms(secret) if "\n" not in form)
