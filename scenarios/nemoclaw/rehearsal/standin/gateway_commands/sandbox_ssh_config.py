"""`openshell sandbox ssh-config`"""

from ..flags import Flags
from ..gateway import Gateway
from ..world import say

FLAGS = ""


def main(gateway: Gateway, flags: Flags) -> None:
    name = flags.words[0]
    proxy = f"openshell ssh-proxy --gateway-name {flags.get('-g')} --name {name}"
    say(f"Host openshell-{name}.default\n    User sandbox\n    ProxyCommand {proxy}")
