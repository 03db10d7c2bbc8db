"""The sandbox keeps its secrets and its bounds."""

from .credentials import CREDENTIALS

SUITES = [CREDENTIALS]
