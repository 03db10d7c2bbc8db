"""`nemoclaw <name> config`"""

from ..sandbox import Sandbox
from ..usage import show_hidden
from ..world import NotPlayed


def main(sandbox: Sandbox, args: list[str]) -> None:
    if args[1:] != ["--help"]:
        raise NotPlayed("`config`, but for its help")
    show_hidden("config", args)
