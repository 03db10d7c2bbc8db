"""The documentation in a source tree, and the CLI's own word on which commands it has."""

import posixpath
import re
from dataclasses import dataclass

from ...targets import ProbeError, Target, mutates
from ..instance import Instance
from .diagnostics import unpack

_REFERENCES = ("docs/reference/commands.mdx", "docs/reference/commands.md")
_LIST = 'cd "$1" && find . \\( -name node_modules -o -name .git \\) -prune -o -print'
_PAGE = re.compile(r"(?:docs/(?!_build/).*|[^/]+)\.mdx?")


@dataclass(frozen=True)
class Manual:
    paths: frozenset[str]
    """Every file and folder of the tree."""
    pages: dict[str, str]
    """The Markdown at the top of the tree and under docs/."""
    navigation: str
    """The site's docs/index.yml, which gives pages their addresses. Empty if there is none."""


class ManualClient:
    def __init__(self, target: Target, instance: Instance, tree: str) -> None:
        self.target = target
        self._sandbox = instance.sandbox
        self._tree = tree

    def reference(self) -> str:
        for path in _REFERENCES:
            if (text := self.target.read_text(f"{self._tree}/{path}")) is not None:
                return text
        raise ProbeError("the source tree has no command reference", expected=_REFERENCES[0])

    def manual(self) -> Manual:
        listing = self.target.run(["sh", "-c", _LIST, "sh", self._tree], log_output=False)
        paths = frozenset(map(posixpath.normpath, listing.succeeded().stdout.splitlines()))
        names = "".join(f"{path}\n" for path in sorted(paths) if _PAGE.fullmatch(path))
        argv = ["tar", "-chf", "-", "-C", self._tree, "-T", "-"]
        packed = self.target.run(argv, stdin=names, log_output=False).succeeded()
        navigation = self.target.read_text(f"{self._tree}/docs/index.yml") or ""
        return Manual(paths, unpack(packed.raw_stdout, "the documentation"), navigation)

    def installer_help(self) -> str:
        # With no flag that accepts the notice, an installer that ignored this could not go on.
        argv = ["bash", "install.sh", "--help"]
        return self.target.run(argv, cwd=self._tree, timeout=60).succeeded().output

    @mutates  # it restores a registry entry that it finds missing
    def sandbox_actions(self) -> list[str]:
        """Those that the help hides too. The CLI names them when it is given a wrong one."""
        result = self.target.run(["nemoclaw", self._sandbox, "no-such-action"], timeout=120)
        if not (found := re.search(r"Valid actions: (.+)", result.output)):
            raise result.unreadable("a list of the valid actions")
        return found[1].replace(",", " ").split()

    @mutates  # as above
    def has_command(self, command: str) -> bool:
        """Whether the CLI has a help page for a command such as `<name> shields up`."""
        words = [self._sandbox if word == "<name>" else word for word in command.split()]
        result = self.target.run(["nemoclaw", *words, "--help"], timeout=120)
        own = command.removeprefix("<name> ")
        return result.exit_code == 0 and own in result.output
