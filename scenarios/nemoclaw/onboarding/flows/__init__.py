"""Onboarding flows: actions, with a check after each that judges what it did."""

from .common import PLAIN, Flow
from .double import DOUBLE
from .refusals import BAD_KEY, DEAD_ENDPOINT, MALFORMED_KEY, NO_NOTICE, PORT_TAKEN, REFUSED
from .repair import REPAIR
from .resume import RESUME
from .rotation import ROTATION
from .switch import SWITCH

__all__ = [
    "BAD_KEY",
    "DEAD_ENDPOINT",
    "DOUBLE",
    "MALFORMED_KEY",
    "NO_NOTICE",
    "PLAIN",
    "PORT_TAKEN",
    "REFUSED",
    "REPAIR",
    "RESUME",
    "ROTATION",
    "SWITCH",
    "Flow",
]
