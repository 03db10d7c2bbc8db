"""Models answer, by the route that was chosen."""

from .cloud import CLOUD_INFERENCE
from .compatible import COMPATIBLE_INFERENCE

SUITES = [CLOUD_INFERENCE, COMPATIBLE_INFERENCE]
