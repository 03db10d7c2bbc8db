"""The sandbox keeps its secrets and its bounds."""

from .credentials import CREDENTIALS
from .injection import INJECTION
from .policy import POLICY
from .shields import SHIELDS

SUITES = [CREDENTIALS, POLICY, INJECTION, SHIELDS]
