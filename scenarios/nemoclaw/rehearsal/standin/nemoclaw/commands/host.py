"""`nemoclaw host probe`"""

import json

from ...core import NotSimulated, say, world


def main(args: list[str]) -> None:
    if args != ["probe", "--json"]:
        raise NotSimulated("`nemoclaw host` except `probe --json`")
    present = world.platform()["capabilities"]
    capabilities = [{"id": name, "state": "present"} for name in present]
    say(json.dumps({"schemaVersion": "1.1.0", "status": "supported", "capabilities": capabilities}))
