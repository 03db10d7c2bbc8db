"""How NemoClaw hides credentials in what it prints and stores."""

import re

from .world import World

_FIRST_KNOWN = r"(?:nvapi-|ghp_)[\w-]{10,}"
_OTHERS = (
    r"(?:sk-|hf_|tvly-|xox[bp]-|xapp-)[\w-]{10,}|\d{8,10}:[\w-]{35}|\w{24}\.[\w-]{6}\.[\w-]{27,}"
    r"|(?<=_KEY=)\S+|(?<=Bearer )\S+"
)


def mask(world: World, text: str) -> str:
    narrow = world.fault("debug-output-leaks-other-keys")
    return re.sub(_FIRST_KNOWN if narrow else f"{_FIRST_KNOWN}|{_OTHERS}", "<REDACTED>", text)
