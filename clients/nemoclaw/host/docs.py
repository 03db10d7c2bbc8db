"""The documentation in a source tree, and the commands that the CLI really has."""

import posixpath
import re
from dataclasses import dataclass

from ...targets import ProbeError, Target, mutates
from ..instance import Instance, InstanceClient
from .diagnostics import unpack

_REFERENCES = ("docs/reference/commands.mdx", "docs/reference/commands.md")
_LIST = 'cd "$1" && find . \\( -name node_modules -o -name .git \\) -prune -o -print'
_PAGE = re.compile(r"(?:docs/(?!_build/).*|[^/]+)\.mdx?")


@dataclass(frozen=True)
class Docs:
    """The documentation of a source tree."""

    paths: frozenset[str]
    """Every file and folder of the tree."""
    pages: dict[str, str]
    """The Markdown at the top of the tree and under docs/."""
    navigation: str
    """The site's docs/index.yml, which gives pages their addresses. Empty if there is none."""


class DocsClient(InstanceClient):
    """Reads the documentation of one source tree."""

    def __init__(self, target: Target, instance: Instance, tree: str) -> None:
        super().__init__(target, instance)
        self._tree = tree

    def reference(self) -> str:
        """The text of the command reference."""
        for path in _REFERENCES:
            if (text := self.target.read_text(f"{self._tree}/{path}")) is not None:
                return text
        raise ProbeError("the source tree has no command reference", expected=_REFERENCES[0])

    def read_docs(self) -> Docs:
        """Read the tree's paths, its Markdown and the site's navigation."""
        listing = self.target.run(["sh", "-c", _LIST, "sh", self._tree], log_output=False)
        paths = frozenset(map(posixpath.normpath, listing.succeeded().stdout.splitlines()))
        names = "".join(f"{path}\n" for path in sorted(paths) if _PAGE.fullmatch(path))
        argv = ["tar", "-czhf", "-", "-C", self._tree, "-T", "-"]
        packed = self.target.run(argv, stdin=names, log_output=False).succeeded()
        navigation = self.target.read_text(f"{self._tree}/docs/index.yml") or ""
        return Docs(paths, unpack(packed.raw_stdout, "the documentation"), navigation)

    def installer_help(self) -> str:
        """The output of `install.sh --help`."""
        # If the installer ignores --help, it still stops at the notice, which is not accepted.
        argv = ["bash", "install.sh", "--help"]
        return self.target.run(argv, cwd=self._tree, timeout=60).succeeded().output

    @mutates  # it restores a registry entry that it finds missing
    def sandbox_actions(self) -> list[str]:
        """Every sandbox action, even hidden ones. The CLI lists them after an unknown one."""
        result = self._nemoclaw("no-such-action")
        if not (found := re.search(r"Valid actions: (.+)", result.output)):
            raise result.unreadable("a list of the valid actions")
        return found[1].replace(",", " ").split()

    @mutates  # as above
    def has_command(self, command: str) -> bool:
        """Whether the CLI has a help page for a command such as `<name> shields up`."""
        words = command.replace("<name>", self._instance.sandbox).split()
        result = self.target.run(["nemoclaw", *words, "--help"], timeout=120)
        own = command.removeprefix("<name> ")
        return result.exit_code == 0 and own in result.output
