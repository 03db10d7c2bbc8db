"""How the console scales. It runs the real command on a pseudo-terminal, and prints ratios.

A time runs from starting the process, or from sending a key, until the terminal gets the answer.
"""

import os
import pty
import select
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 7
SEATRIAL = Path(sys.executable).with_name("seatrial")

MANY = """
from seatrial.engine import Base, Onboarding, Pack, Scenario, Suite, check

suite = Suite("suite.many", [check("many.holds")(lambda ctx: ctx.expect(1).equals(1))])
bases = [Base(f"b{{n}}", axes={{"platform": f"p{{n}}"}}) for n in range(10)]
profiles = [Onboarding(f"row{{n}}", axes={{"agent": f"a{{n % 7}}"}}) for n in range({count} // 10)]
pack = Pack("many", [Scenario(f"{{b.id}}__{{p.id}}").base(b).onboarding(p).suites(suite)
                     for p in profiles for b in bases])
"""
LOUD = """
from seatrial.engine import Pack, Scenario, Suite, check

@check("loud.prints", timeout=600)
def prints(ctx):
    line = "a line of output, as a build prints thousands of"
    script = f"for n in $(seq 100); do yes {{line}} | head -c {size}; sleep 0.05; done"
    ctx.expect(ctx.target.run(["sh", "-c", script]).exit_code).equals(0)

pack = Pack("loud", [Scenario("loud").suites(Suite("suite.loud", [prints]))])
"""


class Session:
    def __init__(self, folder, pack, *arguments):
        (folder / "pack.py").write_text(pack)
        self.master, slave = pty.openpty()
        env = {"HOME": str(folder), "PATH": os.environ["PATH"], "TERM": "xterm-256color"}
        self.seen, self.mark = b"", 0
        self.began = time.perf_counter()
        self.process = subprocess.Popen(
            [SEATRIAL, *arguments, "--pack", "pack.py", "--target", "rehearsal"],
            cwd=folder,
            env=env | {"COLUMNS": "200", "LINES": "50"},
            stdin=slave,
            stdout=slave,
            stderr=slave,
        )
        os.close(slave)

    def wait_for(self, text):
        while text.encode() not in self.seen[self.mark :]:
            assert select.select([self.master], [], [], 60)[0], f"never saw {text}"
            self.seen += os.read(self.master, 2**16)
        return time.perf_counter() - self.began

    def settle(self, seconds):
        until = time.perf_counter() + seconds
        while (left := until - time.perf_counter()) > 0:
            if select.select([self.master], [], [], left)[0]:
                self.seen += os.read(self.master, 2**16)

    def key(self, keys, answer):
        self.mark, self.began = len(self.seen), time.perf_counter()
        os.write(self.master, keys.encode())
        return self.wait_for(answer)

    def peak_megabytes(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024

    def close(self):
        self.process.terminate()
        while self.process.poll() is None:
            try:
                self.settle(0.05)
            except OSError:
                self.process.wait()
        os.close(self.master)


def browse(folder, count):
    session = Session(folder, MANY.format(count=count))
    painted = session.wait_for(f"{count + 3} scenarios")
    session.settle(2)
    os.write(session.master, b"/")
    session.settle(0.3)
    # One key that keeps the whole pack, one that keeps a tenth, and one that ends a term.
    keys = []
    for before, key, left in (("r", "o", count), ("b", "3", count // 10), ("agent=", "a", count)):
        os.write(session.master, f"\x15{before}".encode())
        session.settle(1)
        keys.append(session.key(key, f" {left} of"))
    session.close()
    return painted, max(keys)


def flood(folder, size):
    session = Session(folder, LOUD.format(size=size), "run", "loud")
    session.wait_for("a line of output")
    keys = []
    while b"Checks:" not in session.seen:
        keys.append(session.key("?", "Run help"))
        session.key("?", "Details")
        session.settle(0.2)
    session.key("\x1b[B\x1b[B", "loud.prints")
    session.settle(1)
    peak = session.peak_megabytes()
    session.close()
    return statistics.median(keys), max(keys), peak


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        browse(folder, 50)  # fills the caches
        rounds = [(browse(folder, 50), browse(folder, 10_000)) for _ in range(ROUNDS)]
        quiet, loud = flood(folder, 100), flood(folder, 1_000_000)
    few, many = (medians(side) for side in zip(*rounds, strict=True))
    print(f"{'':<22}{'50':>10}{'10,000':>10}  scenarios")
    compare("first paint, ms", few[0] * 1000, many[0] * 1000)
    compare("filter key, ms", few[1] * 1000, many[1] * 1000)
    print(f"{'':<22}{'10 kB':>10}{'100 MB':>10}  printed")
    compare("help key, median ms", quiet[0] * 1000, loud[0] * 1000)
    compare("help key, worst ms", quiet[1] * 1000, loud[1] * 1000)
    compare("console's memory, MB", quiet[2], loud[2])


def medians(rows):
    return [statistics.median(column) for column in zip(*rows, strict=True)]


def compare(label, small, large):
    print(f"{label:<22}{small:>10.0f}{large:>10.0f}  {large / small:.2f}x")


if __name__ == "__main__":
    main()
