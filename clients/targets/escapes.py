"""Terminal escape sequences, which real programs print even into a pipe."""

import re

_SEQUENCE = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"  # colours and cursor movement
    r"|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)"  # titles, links and clipboard writes
    r"|\x1b[()][0-B]"  # character sets
)


def strip_escapes(text: str) -> str:
    return _SEQUENCE.sub("", text) if "\x1b" in text or "\x9b" in text else text
