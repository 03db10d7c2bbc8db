"""`openshell policy get`"""

import json

from ..channel_rules import in_full
from ..flags import Flags
from ..gateway import Gateway
from ..world import NotPlayed, say
from . import named_sandbox

FLAGS = "--base --full -o,--output="


def main(gateway: Gateway, flags: Flags) -> None:
    name = named_sandbox(gateway, flags.words)
    if "--base" not in flags and "--full" not in flags:
        raise NotPlayed("`openshell policy get` without --base or --full")
    policy = {"version": 1, "network_policies": in_full(gateway, name)}
    say(json.dumps({"scope": "sandbox", "sandbox": name, "policy": policy}, indent=2))
