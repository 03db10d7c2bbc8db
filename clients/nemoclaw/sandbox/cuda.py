"""Asks the CUDA driver in the sandbox which GPUs it can use."""

import re
from dataclasses import dataclass

from .client import SandboxClient

# The image has no CUDA toolkit and may have no nvidia-smi, but CDI mounts the driver's library.
_LIST_DEVICES = """
import ctypes
cuda = ctypes.CDLL("libcuda.so.1")
count, device, name = ctypes.c_int(), ctypes.c_int(), ctypes.create_string_buffer(256)
print("cuInit", cuda.cuInit(0))
cuda.cuDeviceGetCount(ctypes.byref(count))
for number in range(count.value):
    cuda.cuDeviceGet(ctypes.byref(device), number)
    cuda.cuDeviceGetName(name, len(name), device)
    print("device", name.value.decode())
"""


@dataclass(frozen=True)
class Cuda:
    """What a program in the sandbox finds when it starts CUDA."""

    problem: str
    """Empty if the driver started."""
    devices: list[str]


def start_cuda(sandbox: SandboxClient) -> Cuda:
    """Load the driver as the agent's user, and list its devices by name."""
    result = sandbox.observe(["python3", "-"], stdin=_LIST_DEVICES)
    if missing := re.search(r"(?m)^OSError: (libcuda.*)", result.stderr):
        return Cuda(missing[1], [])
    if not (status := re.search(r"(?m)^cuInit (\d+)$", result.succeeded().stdout)):
        raise result.unreadable("the result of cuInit")
    problem = "" if status[1] == "0" else f"cuInit gave the error {status[1]}"
    return Cuda(problem, re.findall(r"(?m)^device (.+)$", result.stdout))
