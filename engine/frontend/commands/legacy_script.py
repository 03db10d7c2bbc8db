"""`parity record`: runs a legacy script, and keeps its markers for `parity compare`."""

import math
import os
from collections.abc import Callable, Sequence

from ....clients.targets import Command, LocalTarget, is_cut
from ...enums import Verdict
from ...execution.scripts.shell_check import LINGER
from ...machine.environment import make_redactor
from ...planning.catalog import load_catalog
from ...redaction.redactor import RedactedStream
from ...shell_scripts.markers import read_markers

_WORDS = {Verdict.PASS: "PASS", Verdict.FAIL: "FAIL", Verdict.NOT_EXECUTED: "SKIP"}


def record_script(
    script: str, secrets: Sequence[str], show: Callable[[str], None]
) -> tuple[int, str | None]:
    """Run a script here, with no time limit, and pass its redacted output to `show`.

    Return its exit code and a log of its markers. The log is None if the output was cut.
    """
    redactor = make_redactor(load_catalog(), secrets)
    stream = RedactedStream(redactor)
    command = Command(
        ("bash", "-c", 'exec bash -- "$0" 2>&1', script),
        env=os.environ,
        timeout=math.inf,
        linger=LINGER,
        mark=os.urandom(8).hex(),
        on_output=lambda _, chunk: show(stream.feed(chunk)),
    )
    result = LocalTarget().execute(command)
    show(stream.close())
    if is_cut(result.output):
        return result.exit_code, None
    # Markers are read first, because a mask can reach to the end of a line and cover a FAIL.
    markers = read_markers(result.output)
    lines = (f"{_WORDS[marker.verdict]}: {redactor.redact(marker.text)}\n" for marker in markers)
    return result.exit_code, "".join(lines)
