"""The platform suites, where a rehearsal cannot show what they do."""

import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

from seatrial.clients.nemoclaw.sandbox.cuda import Cuda, start_cuda
from seatrial.engine import CommandResult
from seatrial.scenarios.nemoclaw.suites import platform

DRIVER = r"""
#include <string.h>
int cuInit(unsigned flags) { return 0; }
int cuDeviceGetCount(int *count) { *count = 2; return 0; }
int cuDeviceGet(int *device, int number) { *device = number + 5; return 0; }
int cuDeviceGetName(char *name, int size, int device) {
  strncpy(name, device == 5 ? "NVIDIA GB10" : "NVIDIA L40S", size); return 0;
}
"""


@pytest.mark.slow
def test_on_another_kind_of_machine_every_check_is_blocked(engine, user):
    user.install("uname", "echo other")
    user.install("nvidia-smi", "exit 9")
    checks = [step for suite in platform.SUITES for step in suite.checks]
    assert {step.outcome.reason for step in engine.checks(*checks).checks} == {"wrong-platform"}


@pytest.mark.slow
def test_a_brev_instance_cannot_show_by_itself_that_it_is_reachable(engine, user):
    user.install("uname", "echo brev-box")
    user.install("sudo", "true")
    assert engine.check(platform.reachable_from_outside).outcome.reason == "not-outside"


@pytest.mark.parametrize(
    ("address", "is_loopback"),
    [
        *((each, True) for each in ("127.0.0.1", "[::1]", "127.0.0.53%lo", "[::ffff:127.0.0.1]")),
        *((each, False) for each in ("*", "0.0.0.0", "[::]", "10.0.0.7", "[fe80::1]%eth0")),
    ],
)
def test_the_addresses_of_ss_are_read(address, is_loopback):
    assert platform._is_loopback(address) == is_loopback


@pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("cc"), reason="it needs Linux and a C compiler"
)
def test_the_cuda_program_calls_a_library_with_the_drivers_interface(tmp_path):
    build = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "libcuda.so.1"]
    subprocess.run(build, input=DRIVER, text=True, check=True)

    def observe(argv, stdin):
        env = {"LD_LIBRARY_PATH": str(tmp_path)}
        ran = subprocess.run(
            [sys.executable, *argv[1:]], input=stdin.encode(), env=env, capture_output=True
        )
        return CommandResult(argv, ran.returncode, ran.stdout, ran.stderr)

    assert start_cuda(SimpleNamespace(observe=observe)) == Cuda("", ["NVIDIA GB10", "NVIDIA L40S"])
