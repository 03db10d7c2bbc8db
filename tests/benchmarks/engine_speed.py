"""The engine beside its peers. Each round runs every contestant once, and medians are compared.

Give names of comparisons to run only those.
"""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import workloads

ROUNDS = int(os.environ.get("ROUNDS", 5))
BIN = Path(sys.executable).parent
PYTEST = ["pytest", "-q", "-p", "no:cacheprovider"]
FORMS = {
    "2,000 functions": (workloads.true_checks, workloads.true_tests),
    "one function, 2,000 times": (workloads.looped_checks, workloads.parametrized_test),
}


@dataclass
class Cost:
    wall: float
    cpu: float
    """With its children's."""
    megabytes: float


def measure(argv):
    env = {name: value for name, value in os.environ.items() if "BYTECODE" not in name}
    started = time.monotonic()
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen([BIN / argv[0], *argv[1:]], env=env, stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        if status:
            output.seek(0)
            sys.exit(f"{' '.join(argv)} failed:\n{output.read()[-3000:].decode()}")
    return Cost(time.monotonic() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def race(*contestants, rounds=ROUNDS):
    costs = [[measure(argv) for argv in contestants] for _ in range(rounds)]
    return [
        Cost(*map(median, zip(*(vars(cost).values() for cost in each), strict=True)))
        for each in zip(*costs, strict=True)
    ]


def ours(verb, text, *options):
    pack = tempfile.mkstemp(".py", "pack", ".")[1]
    Path(pack).write_text(text)
    return ["seatrial", verb, "bench", "--pack", pack, *options]


def written(name, text):
    Path(name).write_text(text)
    return name


def row(work, figure, goal, met):
    print(f"| {work} | {figure} | {goal} | {'yes' if met else 'NO'} |", flush=True)


def against_pytest(work, verb, *options):
    for form, (pack, tests) in FORMS.items():
        file = written(f"test_{tests.__name__}.py", tests(2000))
        seatrial, pytest = race(ours(verb, pack(2000)), [*PYTEST, *options, file])
        ratio = seatrial.cpu / pytest.cpu
        row(f"{work}, as {form}", f"{ratio:.2f}x pytest's CPU", "under 1x", ratio < 1)


def checks():
    against_pytest("Running 2,000 checks", "run")


def planning():
    against_pytest("Planning them", "plan", "--collect-only")


def overhead():
    bare, seatrial, robot = race(
        ["python", "-c", workloads.bare_loop(2000)],
        ours("run", workloads.true_checks(2000)),
        ["robot", written("it.robot", workloads.true_robot(2000))],
        rounds=min(3, ROUNDS),
    )
    us, peer = seatrial.cpu / bare.cpu, robot.cpu / bare.cpu
    figure = f"{us:.2f}x its CPU; Robot Framework {peer:.2f}x"
    row("The same run against a bare loop", figure, "at most 2x", us <= 2)


def version():
    seatrial, pytest = race(["seatrial", "--version"], ["pytest", "--version"], rounds=3 * ROUNDS)
    ratio = seatrial.wall / pytest.wall
    row("`--version`", f"{ratio:.2f}x `pytest --version`", "under 1x", ratio < 1)


def waiting():
    [seatrial] = race(ours("run", workloads.WAITING_CHECKS))
    work = "20 read-only checks that wait 0.5 s"
    row(work, f"{seatrial.wall:.1f} s", "under 3 s", seatrial.wall < 3)


def ssh():
    if "SEATRIAL_REAL_PARTS" not in os.environ:
        print("| 200 commands over SSH | not measured: it needs root | | |")
        return
    sys.path.append(str(Path(__file__).parent.parent))
    from real.parts import Server, fetched_parts, make_account

    with fetched_parts() as parts:
        # The tests' account greets on login, which the peer would take for output.
        (make_account(parts) / ".bashrc").unlink()
        with Server(parts).running() as server:
            server.add_to_config(Path.home(), "box")
            hosts = ["--hosts=paramiko://box", f"--ssh-config={Path.home()}/.ssh/config"]
            seatrial, testinfra = race(
                ours("run", workloads.true_checks(200), "--target", "ssh://box"),
                [
                    *PYTEST,
                    "-p",
                    "testinfra.plugin",
                    *hosts,
                    written("test_far.py", workloads.testinfra_tests(200)),
                ],
                rounds=min(3, ROUNDS),
            )
    ratio = testinfra.wall / seatrial.wall
    row("200 commands over SSH", f"{ratio:.1f}x as fast as testinfra", "at least 2x", ratio >= 2)


def growth():
    runs = (ours("run", workloads.true_checks(count)) for count in (2000, 20000))
    few, many = race(*runs, rounds=1)
    ratio = many.wall / few.wall
    figure = f"{ratio:.1f}x the time, {many.megabytes:.0f} MB"
    row("20,000 checks against 2,000", figure, "11x, 300 MB", ratio <= 11 and many.megabytes < 300)


def flood():
    [seatrial] = race(ours("run", workloads.FLOOD), rounds=1)
    figure = f"{seatrial.megabytes:.0f} MB; ends kept, cut marked, leak found"
    row("A command that prints 1 GB", figure, "under 200 MB", seatrial.megabytes < 200)


def main():
    comparisons = [checks, planning, overhead, version, waiting, ssh, growth, flood]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.update(HOME=folder, XDG_STATE_HOME=f"{folder}/state")
        os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        os.environ["PATH"] = os.defpath  # a long one costs a bare loop more than it costs us
        print("| Work | Measured | Goal | Met |\n|---|---|---|---|")
        for compare in comparisons:
            if compare.__name__ in sys.argv or not sys.argv[1:]:
                compare()


if __name__ == "__main__":
    main()
