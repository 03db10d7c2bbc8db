"""Feature suites, a module for each family."""

from .inference import CLOUD_INFERENCE
from .security import CREDENTIALS
from .smoke import SMOKE

__all__ = ["CLOUD_INFERENCE", "CREDENTIALS", "SMOKE"]
