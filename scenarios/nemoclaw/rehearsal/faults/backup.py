"""Faults that the backup scenario must catch, or get past."""

from .....engine import Fault, Layer
from .builders import KEY_FREE, FaultGroup, on

_SCENARIO = on(f"{KEY_FREE}-backup-restore")

FAULTS = [
    *FaultGroup(_SCENARIO, Layer.ONBOARDING).simulated("""
    backup-omits-memory: The backup has the agent's files, but not its memory folder.
    destroy-always-fails: destroy exits with an error, and the sandbox stays.
    destroyed-files-come-back: A new sandbox has the workspace of a destroyed one of its name.
    """),
    *FaultGroup(_SCENARIO, "suite.backup").simulated("""
    restore-omits-a-file: The restore reports success, but leaves out USER.md.
    restore-stops-after-one-note: The restore brings back only one file of the memory folder.
    """),
    Fault(
        "destroy-fails-once",
        "The first destroy exits with an error, and the sandbox stays.",
        _SCENARIO,
        tolerated=True,
    ),
]
