"""Suites that check that each channel sends the right token, which the sandbox never sees."""

from .channel import channel_suite
from .rotation import TOKEN_ROTATION
from .services import SERVICES

SUITES = [*map(channel_suite, SERVICES.values()), TOKEN_ROTATION]
