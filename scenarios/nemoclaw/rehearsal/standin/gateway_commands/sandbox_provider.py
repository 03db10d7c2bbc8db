"""`openshell sandbox provider list`"""

import sys

from ..flags import Flags
from ..gateway import Gateway
from ..world import NotPlayed, say
from . import named_sandbox

# `list` is the one word that a command is allowed, so the name after it has to pass for a flag.
_NAME = sys.argv[sys.argv.index("list") + 1 :][:1] if "list" in sys.argv else []
FLAGS = "".join(_NAME)


def main(gateway: Gateway, flags: Flags) -> None:
    if flags.words != ["list"]:
        raise NotPlayed("`openshell sandbox provider`, but for `list`")
    name = named_sandbox(gateway, _NAME)
    if not (attached := gateway.container(name).record["providers"].values()):
        return say(f"No providers attached to sandbox {name}.")
    width = max(map(len, attached))
    say(f"{'NAME':<{width}}  TYPE     CREDENTIAL_KEYS   CONFIG_KEYS")
    for provider in attached:
        say(f"{provider:<{width}}  generic  1                 0")
