"""The gateways and the shell, each on its own."""

from .gateway import GATEWAY_HEALTH
from .hermes import HERMES_HEALTH
from .shell import SANDBOX_SHELL

SUITES = [GATEWAY_HEALTH, SANDBOX_SHELL, HERMES_HEALTH]
