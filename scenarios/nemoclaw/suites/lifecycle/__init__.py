"""A sandbox survives what an operator does to it."""

from .operations import OPERATIONS
from .rebuild import REBUILD
from .restarts import LIFECYCLE
from .snapshot import SNAPSHOT

SUITES = [LIFECYCLE, SNAPSHOT, REBUILD, OPERATIONS]
