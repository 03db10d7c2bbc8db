"""Faults that the latency scenario must catch, or get past."""

from .....engine import Fault
from .builders import BASELINE, FaultGroup, on

_SCENARIO = on(f"{BASELINE}-latency")

FAULTS = [
    *FaultGroup(_SCENARIO, "suite.agent-latency").simulated("""
    agent-answers-slowly: The agent's first answer is right, but comes after the time limit.
    """),
    Fault(
        "timed-install-flaky-once",
        "The provider's first answer is HTTP 503, so the install is cleaned up and repeated.",
        _SCENARIO,
        tolerated=True,
    ),
]
