"""The modes of the agent's config as onboarding left them, which `nemoclaw NAME exec` repairs."""

import posixpath
from dataclasses import dataclass

from .....clients.nemoclaw import CONFIG_FILES
from .....engine import Context
from ...support.instance import choices_of, clients


@dataclass(frozen=True)
class ConfigModes:
    """The mode and owner of the config and of its folder, such as `660 sandbox:sandbox`."""

    file: str
    folder: str

    @classmethod
    def read(cls, ctx: Context) -> "ConfigModes":
        """The modes as they are now."""
        config, sandbox = CONFIG_FILES[choices_of(ctx).agent], clients(ctx).sandbox
        return cls(*(str(sandbox.ownership(path)) for path in (config, posixpath.dirname(config))))

    def expect_unlocked(self, ctx: Context, when: str = "") -> None:
        """Expect the modes of a config without shields."""
        openclaw = choices_of(ctx).agent == "openclaw"
        ctx.expect(self.file, f"the config's mode and owner{when}").matches(
            rf"^{'660' if openclaw else '6[046]0'} sandbox:sandbox$"
        )
        if openclaw:  # its gateway and its shell are two users of one group
            folder = ctx.expect(self.folder, f"the folder's mode and owner{when}")
            folder.equals("2770 sandbox:sandbox")
