"""Hermes's twelve plugin scenarios with one job and with two, and seatrial's share of the CPU.

Give the path of a real `hermes`.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SEATRIAL = Path(sys.executable).with_name("seatrial")
# Stands where the host's program does, and notes the CPU time of the host and its children.
METER = """#!/bin/bash
TIMEFORMAT='%U %S'
{{ time "{hermes}" "$@" 2>&3; }} 3>&2 2>>"{log}"
"""


def measure(hermes, jobs):
    with tempfile.TemporaryDirectory() as folder:
        meter, log = Path(folder, "hermes"), Path(folder, "cpu")
        meter.write_text(METER.format(hermes=hermes, log=log))
        meter.chmod(0o755)
        settings = [f"hosts.hermes.command={meter}", f"hosts.hermes.python={hermes.parent}/python"]
        argv = [SEATRIAL, "run", "hermes__*__p?", "--jobs", str(jobs), "--out", f"{folder}/out"]
        started = time.monotonic()
        process = subprocess.Popen(
            [*argv, *(f"--set={setting}" for setting in settings)], stdout=subprocess.DEVNULL
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            sys.exit(f"The scenarios did not pass with --jobs {jobs}.")
        of_hosts = sum(map(float, log.read_text().split()))
        return time.monotonic() - started, usage.ru_utime + usage.ru_stime - of_hosts, of_hosts


walls = []
for jobs in (1, 2):
    wall, own, of_hosts = measure(Path(sys.argv[1]).absolute(), jobs)
    walls.append(wall)
    share = f"{own:.1f} s of CPU, {own / of_hosts:.1%} of the hosts' {of_hosts:.0f} s"
    print(f"--jobs {jobs}: {wall:.0f} s; seatrial used {share}", flush=True)
print(f"Two jobs are {walls[0] / walls[1]:.2f} times as fast as one.")
