"""`nemoclaw host probe`"""

import json

from ..world import NotPlayed, World, say


def main(world: World, args: list[str]) -> None:
    if args != ["probe", "--json"]:
        raise NotPlayed("`nemoclaw host`, but for `probe --json`")
    present = world.platform["capabilities"]
    capabilities = [{"id": name, "state": "present"} for name in present]
    say(json.dumps({"schemaVersion": "1.1.0", "status": "supported", "capabilities": capabilities}))
