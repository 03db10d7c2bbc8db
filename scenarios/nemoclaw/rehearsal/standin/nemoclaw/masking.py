"""How NemoClaw hides credentials in what it prints and stores."""

import re

from ..core import fault

_NVIDIA_OR_GITHUB = r"(?:nvapi-|ghp_)[\w-]{10,}"
_OTHERS = (
    r"(?:sk-|hf_|tvly-|xox[bp]-|xapp-)[\w-]{10,}|\d{8,10}:[\w-]{35}|\w{24}\.[\w-]{6}\.[\w-]{27,}"
    r"|(?<=_KEY=)\S+|(?<=Bearer )\S+"
)


def mask(text: str) -> str:
    """Replace whatever looks like a credential."""
    others = "" if fault("debug-output-leaks-other-keys") else f"|{_OTHERS}"
    return re.sub(_NVIDIA_OR_GITHUB + others, "<REDACTED>", text)
