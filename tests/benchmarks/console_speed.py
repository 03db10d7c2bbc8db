"""How the console scales: small against large, in one run. It needs Linux, for /proc.

A time runs from starting the process, or from sending a key, until the terminal gets the answer.
"""

import os
import tempfile
from pathlib import Path
from statistics import median

from terminal_session import Session

from seatrial.engine.planning.catalog import load_catalog

ROUNDS = 5
BUILT_IN = len(load_catalog().entries)

MANY = """
from seatrial.engine import Base, Onboarding, Pack, Scenario, Suite, check

suite = Suite("suite.many", [check("many.holds")(lambda ctx: ctx.expect(1).equals(1))])
bases = [Base(f"qb{{n}}", axes={{"platform": f"p{{n}}"}}) for n in range(10)]
profiles = [Onboarding(f"qrow{{n}}", axes={{"agent": f"q{{n % 5}}"}}) for n in range({count} // 10)]
pack = Pack("many", [Scenario(f"{{b.id}}__{{p.id}}").base(b).onboarding(p).suites(suite)
                     for p in profiles for b in bases])
"""
# A hundred commands, since the evidence keeps only a MiB or so of each.
LOUD = """
from contextlib import nullcontext
from pathlib import Path
from seatrial.engine import Pack, Scenario, StandIn, Suite, check

@check("loud.prints", timeout=3000)
def prints(ctx):
    script = "yes $0 of output, as a build prints thousands of | head -c {size}; sleep 0.1"
    printed = sum(len(ctx.target.run(["sh", "-c", script, "lines"]).stdout) for _ in range(100))
    Path("runner-status").write_text(Path("/proc/self/status").read_text())
    ctx.expect(printed).equals(100 * {size})

pack = Pack("loud", [Scenario("loud").suites(Suite("suite.loud", [prints]))],
            rehearsal=lambda *_: nullcontext(StandIn()))
"""


def browse(folder, count):
    total = count + BUILT_IN
    with Session(folder, MANY.format(count=count)) as session:
        times = {"first paint, ms": session.wait_for(f"{total} scenarios", "Runtime phase")}
        times["  CPU ms, until then"] = session.busy_time()
        session.pause(2)
        session.key("/q", f" {count} of")
        # What is typed already, the key that is timed, and how many scenarios it leaves.
        for name, before, key, left in (
            ("keeps all", "qrow0", "\x7f", count),
            ("keeps a tenth", "qb", "3", count // 10),
            ("ends a glob", "qb*w", "*", count),
            ("ends a term", "agent=q", "3", count // 5),
        ):
            session.key(f"\x15{before}", f"{before} ")
            session.wait_until_idle()
            began = session.busy_time()
            times[f"filter key that {name}, ms"] = session.key(key, f" {left} of {total}")
            times[f"  CPU ms, when it {name}"] = session.busy_time() - began
            session.pause(0.2)
        return times


def flood(folder, size):
    report, keys = folder / "runner-status", []
    report.unlink(missing_ok=True)
    with Session(folder, LOUD.format(size=size), "run", "loud") as session:
        session.wait_for("| lines of output")
        while not report.exists():
            # Zooming lays the output out anew. Only then does its pane start in column 1.
            for answer in (";1H╭─ Details", ";1H╭─ Steps"):
                keys.append(session.key("p", answer))
                session.pause(0.3)
        session.key("2", "Summary")
        session.pause(1)
        session.key("3", "Checks: 1 PASS")
        session.pause(1)
        session.key("j")
        session.pause(0.5)
        evidence = session.key("j", "Evidence")
        return {
            "zoom key, median ms": median(keys),
            "zoom key, worst ms": max(keys),
            "opening the evidence, ms": evidence,
            "console's peak memory, MB": peak_megabytes(session.status()),
            "runner's peak memory, MB": peak_megabytes(report.read_text()),
        }


def peak_megabytes(status):
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def medians(rounds):
    return {name: median(times[name] for times in rounds) for name in rounds[0]}


def table(title, columns):
    print(f"\n{title:<36}{''.join(f'{name:>9}' for name in columns)}    ratio")
    first, *_, last = columns.values()
    for label in first:
        figures = "".join(f"{column[label]:>9.0f}" for column in columns.values())
        print(f"{label:<36}{figures}{last[label] / first[label]:>9.2f}", flush=True)


def main():
    load = os.getloadavg()[0]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        browse(folder, 50)  # fills the caches
        # In turns, so that a change of load falls on both alike.
        rounds = [(browse(folder, 50), browse(folder, 10_000)) for _ in range(ROUNDS)]
        few, many = map(medians, zip(*rounds, strict=True))
        table("Scenarios", {"50": few, "10,000": many})
        sizes = {"10 kB": 100, "10 MB": 10**5, "100 MB": 10**6}
        table("Printed", {name: flood(folder, size) for name, size in sizes.items()})
    print(f"\n{os.cpu_count()} cores; load {load:.1f} before, {os.getloadavg()[0]:.1f} after")


if __name__ == "__main__":
    main()
