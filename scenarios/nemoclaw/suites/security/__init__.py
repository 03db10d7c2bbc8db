"""Suites that check that secrets stay out of the sandbox, and that its policy holds."""

from .credentials import CREDENTIALS
from .injection import INJECTION
from .policy import POLICY
from .shields import SHIELDS

SUITES = [CREDENTIALS, POLICY, INJECTION, SHIELDS]
