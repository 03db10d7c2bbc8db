"""Targets: the machines on which commands run, files are read and ports are reached.

`Target` is the interface. `local`, `ssh` and `container` implement it, the last two on `remote`.
"""

from .alterations import Alteration, Alterations
from .base import Target
from .docker.engine import Container, DockerEngine
from .effects import Effect, mutates, provisions
from .errors import (
    Cancelled,
    ProbeError,
    TargetError,
    TimedOut,
    TransportError,
    Unreachable,
    Unsupported,
)
from .listener import Listener
from .local.target import LocalTarget, RehearsalTarget, user_path
from .models import Command, CommandResult, HttpRequest, HttpResponse, Process
from .output import CUT_NOTICE, is_cut

__all__ = [
    "CUT_NOTICE",
    "Alteration",
    "Alterations",
    "Cancelled",
    "Command",
    "CommandResult",
    "Container",
    "DockerEngine",
    "Effect",
    "HttpRequest",
    "HttpResponse",
    "Listener",
    "LocalTarget",
    "ProbeError",
    "Process",
    "RehearsalTarget",
    "Target",
    "TargetError",
    "TimedOut",
    "TransportError",
    "Unreachable",
    "Unsupported",
    "is_cut",
    "mutates",
    "provisions",
    "user_path",
]
