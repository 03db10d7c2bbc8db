"""The gateways and the shell, each on its own."""

from ....engine import Suite

SUITES: list[Suite] = []
