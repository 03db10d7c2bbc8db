"""`nemoclaw <name> logs`: the agent's own log, and OpenShell's audit events."""

import os
import signal
import time

from ...core import Exit, fault, read, say
from ..sandbox import Sandbox
from ..usage import parse_flags


def main(sandbox: Sandbox, args: list[str]) -> None:
    flags = parse_flags(args, "--follow --tail,-n=")
    container = sandbox.container
    own = [] if fault("logs-omit-agent") else read(f"{container.fs}/tmp/gateway.log").splitlines()
    events = container.log_lines()
    tail = flags.number("--tail", 200) * (2 if fault("logs-tail-prints-too-much") else 1)
    text = "\n".join([*own, *events][-tail:]) + "\n"
    if "--tail" in flags and fault("logs-tail-prints-nothing"):
        raise Exit("  The logs could not be read.", 0)
    cut = "--follow" not in flags and fault("logs-cut-at-pipe-size")
    print(text[: 2**16] if cut else text, end="", flush=True)
    if "--follow" not in flags or fault("logs-follow-exits"):
        return
    if fault("logs-follow-ignores-sigterm"):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    while os.path.isdir(container.folder):
        time.sleep(0.02)
        if (new := container.log_lines()[len(events) :]) and not fault("logs-follow-stalls"):
            say("\n".join(new))
            events += new
