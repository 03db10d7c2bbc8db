"""Starts a program inside a sandbox."""

from ..containers import Container
from ..core import load_function

PROGRAMS = {
    "curl": "curl",
    "hermes": "utilities:run_hermes",
    "id": "utilities:run_id",
    "node": "channel_probe:run_node",
    "openclaw": "openclaw",
    "ps": "utilities:run_ps",
    "python": "channel_probe:run_python",
    "python3": "utilities:run_cuda_program",
    "stat": "utilities:run_stat",
    "touch": "utilities:run_touch",
    "uname": "utilities:run_uname",
    "unlink": "utilities:run_unlink",
}


def main(args: list[str]) -> None:
    container_id, program, *args = args
    load_function(__package__, PROGRAMS[program])(Container(container_id), args)
