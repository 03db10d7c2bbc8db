"""`triage` over 200 made-up runs of the whole matrix, against reading one of them with `report`.

Each run has a few lasting failures and a few flaky ones, and every tenth has an outage.
"""

import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from fixtures.nights import write_night
from seatrial.engine.authoring.plan_document import steps_in
from seatrial.engine.frontend import Request

RUNS = int(os.environ.get("RUNS", "200"))


def write_runs(out):
    plan, chance = Request(everything=True).plan().document(), random.Random(1)
    steps = [(s["id"], step["id"]) for s in plan["scenarios"] for step in steps_in(s)]
    lasting, flaky = set(chance.sample(steps, 10)), set(chance.sample(steps, 20))
    for night in range(RUNS):
        down = {scenario["id"] for scenario in chance.sample(plan["scenarios"], 3)}

        def outcome(scenario, step, night=night, down=down):
            if night % 10 == 9 and scenario in down:
                return f"127.0.0.1:{chance.randrange(1024, 65536)}: Connection refused"
            is_flake = (scenario, step) in flaky and chance.random() < 0.2
            return (is_flake or (scenario, step) in lasting) and f"{step} is wrong"

        write_night(out, night, plan, outcome)
    return len(plan["scenarios"]), len(steps)


def measure(*arguments):
    """Seconds of CPU, and megabytes."""
    command = [Path(sys.executable).with_name("seatrial"), *arguments]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )


with tempfile.TemporaryDirectory() as folder:
    print(f"{RUNS} runs of %d scenarios and %d steps" % write_runs(Path(folder)))
    peer, _ = measure("report", "--out", folder)
    for title in ("triage, making the index", "triage, indexed"):
        seconds, size = measure("triage", "--out", folder)
        print(f"{title}: {seconds:.2f} s of CPU ({seconds / peer:.2f}x report), {size:.0f} MB")
