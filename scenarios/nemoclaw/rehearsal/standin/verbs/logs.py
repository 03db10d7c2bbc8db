"""`nemoclaw <name> logs`: the agent's own log, and OpenShell's audit events."""

import os
import time

from ..flags import Flags
from ..request import REFUSAL
from ..sandbox import Sandbox
from ..world import read, say


def main(sandbox: Sandbox, args: list[str]) -> None:
    flags = Flags(args, "--follow --tail,-n=", REFUSAL)
    container, fault = sandbox.container, sandbox.world.fault
    own = [] if fault("logs-omit-agent") else read(f"{container.fs}/tmp/gateway.log").splitlines()
    events = container.log_lines()
    say("\n".join([*own, *events][-flags.number("--tail", 200) :]))
    if "--follow" not in flags or fault("logs-follow-exits"):
        return
    while os.path.isdir(container.folder):
        time.sleep(0.02)
        if (new := container.log_lines()[len(events) :]) and not fault("logs-follow-stalls"):
            say("\n".join(new))
            events += new
