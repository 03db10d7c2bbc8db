"""`openshell sandbox provider list`"""

from ..flags import Flags
from ..gateway import Gateway
from ..world import NotPlayed, say
from . import named_sandbox

FLAGS = ""


def main(gateway: Gateway, flags: Flags) -> None:
    if flags.words[:1] != ["list"]:
        raise NotPlayed("`openshell sandbox provider`, but for `list`")
    name = named_sandbox(gateway, flags.words[1:])
    if not (attached := gateway.container(name).record["providers"].values()):
        return say(f"No providers attached to sandbox {name}.")
    width = max(map(len, attached))
    say(f"{'NAME':<{width}}  TYPE     CREDENTIAL_KEYS   CONFIG_KEYS")
    for provider in attached:
        say(f"{provider:<{width}}  generic  1                 0")
