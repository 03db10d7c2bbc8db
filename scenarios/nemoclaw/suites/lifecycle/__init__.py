"""Suites that check that a sandbox survives restarts, snapshots, rebuilds and daily use."""

from .backup import BACKUP
from .operations import OPERATIONS
from .rebuild import REBUILD
from .restarts import LIFECYCLE
from .snapshot import SNAPSHOT

SUITES = [LIFECYCLE, SNAPSHOT, REBUILD, BACKUP, OPERATIONS]
