"""`run_legacy.py SCRIPT LOG` runs a legacy script, and keeps its markers for `parity compare`.

GitHub masks a secret in a job's log, but not in an artifact, and not once it is encoded.
"""

import math
import os
import sys
from pathlib import Path

from seatrial.clients.targets.local.spawn import spawn
from seatrial.clients.targets.models import Command, is_cut
from seatrial.console.output.terminal import Terminal
from seatrial.engine.enums import Verdict
from seatrial.engine.execution.shell_check import LINGER
from seatrial.engine.files.atomic import replace_file
from seatrial.engine.machine.environment import make_redactor
from seatrial.engine.planning.catalog import load_catalog
from seatrial.engine.redaction.redactor import RedactedStream
from seatrial.engine.shell_scripts.markers import read_markers

WORDS = {Verdict.PASS: "PASS", Verdict.FAIL: "FAIL", Verdict.NOT_EXECUTED: "SKIP"}


def main(script: str, log: str) -> int:
    redactor = make_redactor(load_catalog(), ["NVIDIA_API_KEY", "BRAVE_API_KEY"])
    stream, terminal = RedactedStream(redactor), Terminal.stdout()

    def show(text: str) -> None:
        if text:
            terminal.say("\n".join(f"| {line}" for line in text.removesuffix("\n").split("\n")))

    result = spawn(
        Command(
            ("bash", "-c", 'exec bash -- "$0" 2>&1', script),
            env=os.environ,
            timeout=math.inf,  # the job has its own
            linger=LINGER,
            mark=os.urandom(8).hex(),
            on_output=lambda _, chunk: show(stream.feed(chunk)),
        )
    )
    show(stream.close())
    if is_cut(result.output):
        terminal.say("Error: the script's output was too long to keep, so a FAIL may be lost.")
        return 1
    # Read before they are redacted, since a mask can reach to the line's end and cover a FAIL.
    markers = read_markers(result.output)
    lines = (f"{WORDS[marker.verdict]}: {redactor.redact(marker.text)}\n" for marker in markers)
    replace_file(Path(log), "".join(lines))
    return result.exit_code


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
