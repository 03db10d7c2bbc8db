"""Messaging channels carry the right token, and the sandbox never sees it."""

from .....engine import Suite

SUITES: list[Suite] = []
